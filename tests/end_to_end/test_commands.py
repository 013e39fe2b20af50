import json
import os
import subprocess

from tests.client import Client
from tests.process import Installation


def test_rehearse_plays_the_sample_and_reports_the_reversed_decision_as_it_finally_stood(tmp_path):
    installation = Installation(tmp_path, shared=False)
    output = installation.run("rehearse", "--ask", "what about resellers?").stdout
    chat, summary = output.split("Summary\n")
    assert "I'm an AI" in chat and "3.9 at fifteen" in chat and "discount" in chat
    assert "Thursday the 11th" in summary and "Tuesday the 9th" not in summary
    assert not (installation.folder / "data" / "willow.sqlite3").exists()


def test_rehearse_names_a_file_that_it_cannot_read(installation):
    assert "Cannot read nothing.vtt" in installation.run("rehearse", "nothing.vtt", check=False).stderr


def test_explain_gives_a_line_for_each_line_even_a_bad_one(installation):
    done = installation.run(
        "explain", "link", stdin='{"text": "meet.google.com/abc-defg-hij"}\nnope\n{"text": ""}\n', check=False
    )
    first, bad, last = map(json.loads, done.stdout.splitlines())
    assert first == {"platform": "google_meet", "url": "https://meet.google.com/abc-defg-hij"}
    assert bad["error"].startswith("line 2") and last == {"platform": None, "url": None} and done.returncode == 1
    asked = json.dumps({"agent_name": "Sam", "platform": "zoom", "text": "@sam why?"})
    assert json.loads(installation.run("explain", "mention", stdin=asked).stdout) == {
        "addressed": True,
        "question": "why?",
    }


def test_explain_prints_json_whatever_the_locale(installation):
    asked = json.dumps({"agent_name": "Sam", "platform": "zoom", "text": "@sam café 🙂?"}).encode()
    variables = installation.variables | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run(
        [*installation.command, "explain", "mention"], input=asked, capture_output=True, env=variables
    )
    assert json.loads(done.stdout)["question"] == "café 🙂?"


def test_a_command_whose_reader_has_gone_stops_without_a_traceback(installation):
    reading, writing = os.pipe()
    os.close(reading)
    command, line = [*installation.command, "explain", "link"], b'{"text": ""}'
    done = subprocess.run(command, input=line, stdout=writing, stderr=subprocess.PIPE, env=installation.variables)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_an_operator_sets_up_makes_keys_switches_the_beta_and_checks(installation):
    installation.set_up()
    assert (
        "already has an account"
        in installation.run("setup", "--org", "B", "--admin", "dana@acme.example", check=False).stderr
    )
    dana = Client(installation.url, installation.run("apikey", "Dana@acme.example").stdout.strip())
    installation.run("beta", "off", "dana@acme.example")
    installation.serve()
    dana.post("/agents", {"name": "A", "platform": "willow"})
    dana.put("/agents/a/triggers/meetings", {}, expect=409)

    assert "ok     Meeting provider" in installation.run("doctor").stdout
    wrong = installation.run("doctor", check=False, RECALL_API_KEY="wrong")
    assert wrong.returncode == 1 and "RECALL_REGION" in wrong.stdout
    assert (
        "another secret key"
        in installation.run("apikey", "dana@acme.example", check=False, WILLOW_SECRET_KEY="x" * 50).stderr
    )
