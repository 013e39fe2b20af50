"""What a meeting leaves behind, in the logs and in the database."""

import json
import logging

import requests

from meetings.features.search.models import Passage
from tests.client import ZOOM
from tests.operations.history import ASKED, KEY, PASSCODE, SPEECH, WORDS
from tests.operations.tables import tables_holding
from tests.standins.post import soon
from willow import logs


def test_logs_hold_no_secret_and_deleting_a_meeting_leaves_no_copy(records, history):
    dana = history.dana
    lines = [formatter.format(record) for record in records for formatter in (logs.Text(), logs.Json())]
    tokens = [turn["tools"]["token"] for turn in history.harness.turns]
    secrets = [KEY, dana.key, history.recall.key, history.harness.secret, history.receiver.secret, "dana-token"]
    secrets += [history.assistant.access, history.assistant.refresh]
    assert not [
        (word, line) for word in [*WORDS.values(), PASSCODE, *secrets, *tokens] for line in lines if word in line
    ]
    logged = [json.loads(logs.Json().format(record)) for record in records]
    assert [line["state"] for line in logged if line.get("meeting") == history.meeting["id"]][-1] == "done"
    assert any("will be retried" in line["message"] for line in logged)

    assert all(map(tables_holding, WORDS.values())) and dana.get("/search?q=walrus")["items"]
    dana.delete(history.path)
    history.work(minutes=1)
    assert {word: tables for word in WORDS.values() if (tables := tables_holding(word))} == {}
    assert not dana.get("/search?q=walrus")["items"] and not Passage.objects.exists()
    again = dana.request("POST", "/meetings", ASKED, headers={"Idempotency-Key": "first"})
    assert again.status_code == 404 and "erased" in again.text
    assert not tables_holding(PASSCODE)


def test_the_message_that_gave_the_link_goes_with_the_last_meeting_on_it(dana, agent, work):
    session = dana.send(f"join {ZOOM} and watch the marmot")
    dana.send("Thanks.", session)
    work()
    (first,) = dana.get("/meetings")["items"]
    second = dana.book(ZOOM, join_at=soon(days=1).isoformat(), session_id=session)
    dana.delete(f"/meetings/{first['id']}")
    assert PASSCODE in dana.texts(session, role="user")[0]
    dana.delete(f"/meetings/{second['id']}")
    assert dana.texts(session, role="user") == ["(Deleted with its meeting.)", "Thanks."]
    assert not tables_holding(PASSCODE) and not tables_holding("marmot")


def test_neither_an_error_nor_a_library_can_put_words_in_a_log(site, caplog, monkeypatch, settings):
    from willow import views

    def crash(_):
        raise ValueError(SPEECH)

    monkeypatch.setattr(views, "select", crash)
    assert requests.get(f"{site}/healthz?token=walrus", timeout=30).status_code == 500
    logging.getLogger("urllib3").warning("Retrying %s", ZOOM)
    logging.getLogger("slack_bolt").warning(f"Unhandled request {SPEECH}")
    text = "\n".join(each.format(record) for record in caplog.records for each in (logs.Text(), logs.Json()))
    assert "walrus" not in text and PASSCODE not in text
    assert "GET /healthz answered 500" in text and "builtins.ValueError" in text and "in crash" in text
