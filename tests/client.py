"""Willow's API, as one member calls it over HTTP."""

import requests

MEET = "https://meet.google.com/abc-defg-hij"
ZOOM = "https://acme.zoom.us/j/85288040723?pwd=s3cretPasscode.1"
TEAMS = "https://teams.microsoft.com/meet/9857762668694?p=b9Mt8sCG3CRKbKeyv6"
AGENT = "support-agent"


class Client:
    def __init__(self, base_url, key, member=None):
        self.base_url, self.key, self.member = base_url, key, member
        self.http = requests.Session()
        self.http.trust_env = False
        self.http.headers["Authorization"] = f"Bearer {key}"

    def request(self, method, path, body=None, **options):
        return self.http.request(method, f"{self.base_url}/api/v1{path}", json=body, timeout=30, **options)

    def call(self, method, path, body=None, expect=None):
        """Returns the JSON, and fails unless the status is a success or the one expected."""
        response = self.request(method, path, body)
        assert response.status_code == expect if expect else response.ok, (response.status_code, response.text)
        return response.json() if response.content else None

    def get(self, path, expect=None):
        return self.call("GET", path, expect=expect)

    def post(self, path, body=None, expect=None):
        return self.call("POST", path, body, expect)

    def put(self, path, body, expect=None):
        return self.call("PUT", path, body, expect)

    def patch(self, path, body, expect=None):
        return self.call("PATCH", path, body, expect)

    def delete(self, path, expect=None):
        return self.call("DELETE", path, expect=expect)

    def add_agent(self, name="Support Agent", harness=None, meetings=None, **fields):
        platform = {"platform": "custom", "config": {"url": harness.url}} if harness else {"platform": "willow"}
        agent = self.post("/agents", {"name": name, **platform, **fields})
        if harness:
            harness.secret = agent["signing_secret"]
        self.put(f"/agents/{agent['slug']}/triggers/meetings", meetings or {})
        return agent

    def send(self, text, session_id=None, agent=AGENT):
        return self.post(f"/agents/{agent}/messages", {"text": text, "session_id": session_id})["session_id"]

    def book(self, url=MEET, agent=AGENT, expect=None, **fields):
        return self.post("/meetings", {"agent": agent, "url": url, **fields}, expect)

    def meeting(self, meeting):
        return self.get(f"/meetings/{meeting['id']}")

    def transcript(self, meeting):
        return self.get(f"/meetings/{meeting['id']}/transcript")["items"]

    def messages(self, session, **having):
        """`session` is an id, or a meeting that was asked for there."""
        session_id = session if isinstance(session, str) else session["session_id"]
        found = self.get(f"/sessions/{session_id}/messages")["items"]
        return [message for message in found if having.items() <= message.items()]

    def texts(self, session, **having):
        return [message["text"] for message in self.messages(session, **having)]
