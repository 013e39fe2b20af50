import json
import subprocess
import sys

import pytest

from tests.process import ROOT
from tests.standins.models import structured


@pytest.mark.own_setup
def test_the_evaluation_scores_a_model_on_a_folder_of_meetings(tmp_path, models):
    talk = ["We decided to paint the remote yellow."] + ["Nice weather we are having today."] * 9
    sample = {
        "meeting_transcripts": [{"speaker": "Designer", "content": line} for line in talk],
        "general_query_list": [{"answer": "A short call. Paint the remote yellow."}],
        "specific_query_list": [{"query": "Which paint?", "answer": "Yellow.", "relevant_text_span": [["0", "1"]]}],
    }
    (tmp_path / "one.json").write_text(json.dumps(sample))
    claims = [{"text": "Paint the remote yellow.", "quote": quote} for quote in (talk[0], "Nobody said this.")]
    models.script = [structured(overview="A short call.", decisions=claims), "Blue."]
    command = [sys.executable, "-m", "benchmarks.evaluation", tmp_path, "--model", "openai-chat:gpt-4o"]
    report = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True, timeout=300).stdout
    assert "1 questions: 50.0%" in report and "Share that passed: 50%" in report
    assert "summaries: 100.0 / 100.0 / 100.0" in report and "answers: 0.0 / 0.0 / 0.0" in report
