import json
import re
import subprocess
import sys

import pytest

from tests.process import ROOT
from tests.standins.models import reviewing, structured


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
    models.script = [structured(overview="A short call.", decisions=claims), reviewing(), "Blue."]
    command = [sys.executable, "-m", "benchmarks.evaluation", tmp_path, "--model", "openai-chat:gpt-4o"]
    report = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True, timeout=300).stdout
    assert "1 questions: 50.0%" in report and "Points written: 3\nPoints left out: 1" in report
    assert "summaries: 100.0 / 100.0 / 100.0" in report and "answers: 0.0 / 0.0 / 0.0" in report


@pytest.mark.own_setup
def test_the_evaluation_scores_code_alone_and_a_reviewer_on_labelled_notes(tmp_path, models):
    models.script = [reviewing("Zebra", "Brandschutz")] * 2
    (tmp_path / "none.json").write_text('{"meeting_transcripts": []}')
    options = ["--notes", ROOT / "tests/cases/notes", "--model", "openai-chat:gpt-4o"]
    command = [sys.executable, "-m", "benchmarks.evaluation", tmp_path, *options]
    report = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True, timeout=300).stdout
    alone, reviewed = map(int, re.findall(r"False items caught: (\d+)", report))
    assert reviewed == alone + 2 and "Notes that ended reviewed: 2" in report
