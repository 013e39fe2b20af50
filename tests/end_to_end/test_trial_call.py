import json

import pytest

from tests.client import MEET
from tests.process import eventually

pytestmark = pytest.mark.own_setup


def test_doctor_leads_through_a_call(installation, tmp_path):
    dana, recall = installation.set_up(), installation.recall
    recall.fragments = True
    installation.serve()
    dana.add_agent()
    doctor = installation.start("doctor", "--call", MEET, "--report", "trial.json")

    def asked(words):
        eventually(lambda: words in installation.log.read_text(), 60)

    asked("Let Support Agent in.")
    call = recall.bot.admit()
    asked("Say a sentence aloud.")
    call.speak("Priya", "We decided to ship on Friday.")
    asked("@Support Agent what did I say?")
    call.write("Priya", "@Support Agent what did I say?")
    asked("@Support Agent leave")
    call.write("Priya", "@Support Agent leave")
    assert doctor.wait(90) == 0 and call.media_deleted
    assert list(json.loads((tmp_path / "trial.json").read_text())["steps"].values()) == ["ok"] * 9
