import pytest
import requests

from tests.process import Installation, free_port
from willow import doctor, secrets
from willow.models import Mark


def test_the_deployment_checks_pass_behind_https(tmp_path):
    willow = Installation(tmp_path, shared=False, WILLOW_BASE_URL="https://willow.example")
    assert "no issues (0 silenced)" in willow.run("check", "--deploy", "--fail-level", "WARNING").stdout


@pytest.mark.parametrize(("scheme", "status"), [("https", 200), ("http", 301), (None, 200)])
def test_only_a_request_known_to_be_plain_is_redirected(site, dana, settings, scheme, status):
    from django.test import Client

    settings.SECURE_SSL_REDIRECT, settings.SECURE_HSTS_SECONDS = True, 60
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    answer = Client(headers={"X-Forwarded-Proto": scheme} if scheme else {}).get("/sign-in")
    assert answer.status_code == status and ("Strict-Transport-Security" in answer) == (status == 200)


def test_the_doctor_says_why_the_database_does_not_answer_and_stops(tmp_path):
    address = f"postgresql://willow:hunter2@127.0.0.1:{free_port()}/willow"
    done = Installation(tmp_path, shared=False, DATABASE_URL=address).run("doctor", check=False)
    (line,) = done.stdout.splitlines()
    assert done.returncode == 1 and "refused" in line and "hunter2" not in line + done.stderr


def test_the_doctor_tells_this_server_from_another_and_from_none(site, settings, monkeypatch, recall):
    from tests.standins.server import Response

    def finding(address):
        settings.BASE_URL = address
        monkeypatch.setenv("WILLOW_BASE_URL", address)
        return doctor.checks["Public address"].run()

    Mark.touch(f"process:1:web:{secrets.fingerprint(settings.SECRET_KEY)}")
    assert "reaches this server" in finding(site).detail
    assert "answers 401" in finding(recall.url).detail
    recall.fail("GET", "/healthz", Response(200, requests.get(f"{site}/healthz?challenge=1", timeout=30).json()))
    assert (wrong := finding(recall.url)).state == "broken" and "another server" in wrong.detail
    recall.fail("GET", "/healthz", Response(502))
    assert finding(recall.url).state == "broken"
    assert "No worker or scheduler" in doctor.checks["Processes"].run().detail
    for name in ("process:b:worker:key", "process:c:scheduler:key", "work:rest"):
        Mark.touch(name)
    assert "No worker does `--work chat`" in doctor.checks["Processes"].run().detail
