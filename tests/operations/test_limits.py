from datetime import UTC, datetime, timedelta

from tests.client import AGENT, MEET, TEAMS, ZOOM


def in_hours(hours):
    return (datetime.now(UTC) + timedelta(hours=hours)).isoformat()


def test_an_organization_has_only_so_many_bots_at_once(dana, outsider, agent, settings, work):
    settings.LIMIT_LIVE_BOTS = 2
    first, _ = dana.book(MEET), dana.book(ZOOM)
    assert "limit of 2 agents" in dana.book(TEAMS, expect=429)["detail"]
    assert dana.book(MEET)["id"] == first["id"]

    dana.book(TEAMS, join_at=in_hours(24))
    dana.book(MEET, join_at=in_hours(24.5))
    dana.book(ZOOM, join_at=in_hours(24.2), expect=429)

    outsider.add_agent()
    outsider.book(TEAMS)
    dana.post(f"/meetings/{first['id']}/leave")
    dana.book(TEAMS)
    settings.LIMIT_LIVE_BOTS = 0
    dana.book(MEET)


def test_questions_past_a_limit_are_refused_once_and_commands_still_work(dana, custom_agent, bring, work, settings):
    settings.LIMIT_PARTICIPANT_QUESTIONS, settings.LIMIT_MEETING_QUESTIONS = 2, 3
    meeting, call = bring()
    for number, name in enumerate(["Tom"] * 5 + ["Priya"] * 2 + ["Mina"]):
        call.write(name, f"@Support Agent what is item {number}?")
        work()
    first, second, enough_from_tom, priyas, enough = call.answers
    assert ["item 0" in first, "item 1" in second, "item 5" in priyas] == [True] * 3
    assert "2 questions from one person" in enough_from_tom and "3 questions in one meeting" in enough

    call.write("Tom", "@Support Agent opt out")
    work()
    assert dana.meeting(meeting)["state"] == "cancelled"


def test_at_the_transcripts_limit_the_agent_leaves_and_summarizes(dana, custom_agent, bring, work, settings):
    settings.LIMIT_TRANSCRIPT_CHARACTERS = 100
    meeting, call = bring()
    for number in range(8):
        call.speak("Priya", f"This sentence is number {number} of many.")
        work()
    work(seconds=30)
    assert "size limit" in call.answers[-1]
    assert "limit of 100 characters" in dana.meeting(meeting)["reason"]
    assert dana.texts(meeting, kind="summary")[0].startswith("Summary of 3 lines.")


def test_a_member_past_the_api_rate_is_told_when_to_come_back(dana, lee, settings):
    settings.LIMIT_API_CALLS_PER_MINUTE = 2
    answers = [dana.request("GET", "/me") for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert 0 < int(answers[2].headers["Retry-After"]) <= 30 and "2 API calls a minute" in answers[2].text
    assert dana.http.post(f"{dana.base_url}/mcp", json={"id": 1, "method": "ping"}).status_code == 429
    lee.get("/me")


def test_a_large_body_is_refused_at_every_door(site, dana, agent, settings):
    settings.LIMIT_BODY_BYTES = 1000
    for path in (f"/api/v1/agents/{AGENT}/messages", "/hooks/recall", "/mcp", "/sign-in"):
        answer = dana.http.post(site + path, json={"text": "x" * 1000})
        assert answer.status_code == 413 and "limit of 1,000 bytes" in answer.text, path
