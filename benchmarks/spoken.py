"""How well spoken questions are told from talk: `python -m benchmarks.spoken [QMSUM_FOLDER]`.

cases/speech.jsonl is model-written and model-labelled. Tune no rule on it; tests/cases/speech.jsonl is for that.
QMSum (https://github.com/Yale-LILY/QMSum) has no agent in its meetings, so every trigger there is a false one.
"""

import argparse
import json
import os
import re
from pathlib import Path

import django

NAMES = ("Support Agent", "Willow", "Notetaker", "Assistant", "Juniper", "Max", "Ada", "Otto", "Sam", "Scout")
# QMSum has no times, so its length is reckoned from its words.
WORDS_AN_HOUR = 150 * 60


def labelled(read, form):
    cases = list(map(json.loads, (Path(__file__).parent / "cases/speech.jsonl").read_text().splitlines()))
    for label, alone in [("By name", False), ("Alone with the agent", True)]:
        chosen = [case for case in cases if case.get("alone", False) == alone]
        fired = [case["addressed"] for case in chosen if read(case["agent_name"], form(case["text"]), alone=alone)]
        right, asked = sum(fired), sum(case["addressed"] for case in chosen)
        print(
            f"{label}, {len(chosen)} lines: precision {right / len(fired):.2f} ({right}/{len(fired)}), "
            f"recall {right / asked:.2f} ({right}/{asked})"
        )


def bare(text):
    """As a transcriber that writes neither capitals nor punctuation would give it."""
    return " ".join(re.findall(r"[\w']+", text.lower()))


def false_triggers(read, folder):
    meetings = [json.loads(path.read_text())["meeting_transcripts"] for path in sorted(folder.glob("*.json"))]
    said = [re.sub(r"\{\w+\}", "", line["content"]) for meeting in meetings for line in meeting]
    hours = sum(len(bare(text).split()) for text in said) / WORDS_AN_HOUR
    print(f"QMSum, {len(meetings)} meetings, about {hours:.1f} hours. False triggers as written, and unpunctuated:")
    for name in NAMES:
        counts = [sum(bool(read(name, form(text))) for text in said) for form in (str, bare)]
        print(f"  {name:14} {counts[0]:3} {counts[1]:3}   at worst {10 * max(counts) / hours:.1f} in ten hours")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition(":")[0])
    parser.add_argument("qmsum", nargs="?", type=Path, help="a folder of QMSum's .json meetings")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "willow.settings")
    django.setup()
    from meetings.features.spoken_questions.questions import read_speech

    for heading, form in ("As written:", str), ("In lower case, without punctuation:", bare):
        print(heading)
        labelled(read_speech, form)
    if options.qmsum:
        false_triggers(read_speech, options.qmsum)


if __name__ == "__main__":
    main()
