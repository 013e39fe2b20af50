import pytest
from django.core.management import CommandError, call_command
from standardwebhooks import Webhook, WebhookVerificationError

from tests.client import AGENT, ZOOM
from tests.operations.tables import everything
from tests.standins.claude import Claude
from tests.standins.harness import reply_later
from tests.standins.models import UseTool
from tests.standins.receiver import Receiver
from tests.standins.server import Response
from willow import secrets
from willow.errors import Refusal
from willow.models import Mark, pepper
from willow.server.migrate import migrate

NEW = "n" * 64


def test_the_secret_key_changes_in_mid_meeting_and_nothing_is_lost(
    dana, custom_agent, harness, bring, work, settings, visit
):
    migrate()
    browser, old = visit(dana), settings.SECRET_KEY
    meeting, call = bring(ZOOM)
    call.speak("Priya", "We decided on the walrus.")
    answer, harness.answer = harness.answer, lambda turn: Response(202)
    call.write("Tom", "@Support Agent what did we decide?")
    work()
    before, indexed_with = everything(), pepper()

    settings.SECRET_KEY, settings.SECRET_KEY_IS_GENERATED = NEW, False
    with pytest.raises(Refusal, match="another secret key"):
        migrate()
    settings.SECRET_KEY_FALLBACKS = [old]
    Mark.touch(straggler := f"process:1:worker:{secrets.fingerprint(old)}")
    with pytest.raises(CommandError, match="still writes with another key"):
        call_command("rotatekey")
    Mark.objects.filter(name=straggler).delete()
    call_command("rotatekey")

    settings.SECRET_KEY_FALLBACKS = []
    migrate()
    assert {**everything(), "willow.Mark": None} == {**before, "willow.Mark": None}

    # What the old key signed works for as long as that key is listed.
    settings.SECRET_KEY_FALLBACKS = [old]
    assert browser.get("/inbox").path == "/inbox"
    assert reply_later(harness.turns[-1], {"text": "The walrus."}).ok
    settings.SECRET_KEY_FALLBACKS, harness.answer = [], answer
    work()
    call.end()
    work(seconds=30)
    assert call.answers == ["The walrus."] and dana.texts(meeting, kind="summary") == ["Summary of 1 lines."]
    assert pepper() == indexed_with  # or every word in the search index would be lost
    assert browser.get("/inbox").path == "/inbox"

    settings.SECRET_KEY = old
    with pytest.raises(Refusal, match="another secret key"):
        migrate()


def test_a_claude_conversation_keeps_its_tools_when_the_old_key_goes(dana, recall, work, settings):
    with Claude() as claude:
        migrate()
        dana.add_agent(platform="claude_managed", config=claude.config())
        session = dana.send("hello")
        for _ in range(3):
            work(seconds=3)
        settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], NEW
        settings.SECRET_KEY_IS_GENERATED = False
        call_command("rotatekey")
        settings.SECRET_KEY_FALLBACKS, claude.script = [], [UseTool("join_meeting", {"url": ZOOM})]
        dana.send(f"join {ZOOM}", session)
        for _ in range(3):
            work(seconds=3)
        assert len(recall.bots) == 1 and len(claude.calls("POST", "/sessions$")) == 2


def is_signed(request, secret):
    try:
        return bool(Webhook(secret).verify(request.body, dict(request.headers)))
    except WebhookVerificationError:
        return False


def test_turns_carry_both_signatures_during_an_overlap(dana, lee, outsider, custom_agent, harness, work, visit):
    def accepted(*candidates):
        dana.send("hello")
        work()
        return [is_signed(harness.requests[-1], secret) for secret in candidates]

    path, first = f"/agents/{AGENT}/signing-secret", harness.secret
    lee.post(path, {}, expect=403)
    outsider.post(path, {}, expect=404)
    second = dana.post(path, {})["signing_secret"]
    assert first != second and accepted(first, second) == [True, True]
    harness.secret = second
    work(hours=25)
    assert accepted(first, second) == [False, True]

    browser = visit(dana)
    assert "It leaked" in browser.get(f"/agents/{AGENT}/settings").text
    harness.secret = third = browser.post(path, {"overlap_hours": "0"}).to_copy
    assert accepted(second, third) == [False, True]


def test_outgoing_webhooks_carry_both_signatures_during_an_overlap(dana, lee, agent, bring, work, visit):
    def accepted(*candidates):
        receiver.secret = candidates[-1]
        bring(f"https://zoom.us/j/1234567890{len(receiver.requests)}")
        return [is_signed(receiver.requests[-1], secret) for secret in candidates]

    with Receiver() as receiver:
        webhook = dana.post("/webhooks", {"url": receiver.url, "events": ["meeting.joined"]})
        path, first = f"/webhooks/{webhook['id']}/secret", webhook["secret"]
        lee.post(path, {}, expect=404)
        second = dana.post(path, {})["secret"]
        assert first != second and accepted(first, second) == [True, True]
        work(hours=25)
        assert accepted(first, second) == [False, True]

        browser = visit(dana)
        assert "It leaked" in browser.get(f"/settings/webhooks/{webhook['id']}").text
        third = browser.post(f"/settings{path}", {"overlap_hours": "0"}).to_copy
        assert accepted(second, third) == [False, True]
