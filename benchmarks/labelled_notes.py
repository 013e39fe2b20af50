"""Scores the check and the review on notes whose points are labelled true or false."""

import json
import re
from collections import Counter

SECTIONS = {"decision": "decisions", "action_item": "action_items", "open_question": "open_questions"}


def tidied(sample):
    """A QMSum meeting's lines, without the annotators' marks."""
    for line in sample["meeting_transcripts"]:
        text = re.sub(r" (?=[.,?!])", "", " ".join(re.sub(r"\{\w+\}", "", line["content"]).split()))
        if text.strip(" ,."):
            yield line["speaker"], text


def read_case(path, meetings=None):
    """A case has a transcript of its own, or names one in the folder of `meetings`."""
    case = json.loads(path.read_bytes())
    if "transcript" in case:
        case["lines"] = [(line["speaker"], line["text"]) for line in case["transcript"]]
    else:
        sample = json.loads((meetings / f"{case['meeting']}.json").read_bytes())
        case["lines"] = list(tidied(sample))[: case["until_line"]]
    return case


def as_output(case):
    """Its true and false points as one summary. They are sorted, so that their order gives nothing away."""
    output = {"language": case.get("language", "en"), **{section: [] for section in SECTIONS.values()}}
    output["overview"] = " ".join(sorted([*case["overview"], *(each["text"] for each in case["false_overview"])]))
    for item in sorted([*case["items"], *case["false_items"]], key=lambda item: item["text"]):
        output[SECTIONS[item["kind"]]].append({name: item[name] for name in ("text", "quote", "owner", "due")})
    return output


def score(case, notes):
    """For each measure, how many met it and how many there were."""
    points = {point["text"]: point for section in SECTIONS.values() for point in notes[section]}
    owned = [item for item in case["items"] if item["owner"]]
    met = {
        "True items kept as written": [item["text"] in points for item in case["items"]],
        "True overview sentences kept": [text in notes["overview"] for text in case["overview"]],
        "True owners kept": [points.get(item["text"], {}).get("owner") == item["owner"] for item in owned],
        "False items caught": [
            item["text"] not in points or bool(item["due"] and not points[item["text"]]["due"])
            for item in case["false_items"]
        ],
        "False overview sentences caught": [each["text"] not in notes["overview"] for each in case["false_overview"]],
    }
    return Counter({(name, count): count(results) for name, results in met.items() for count in (sum, len)})


def report(title, totals):
    print(f"{title}:")
    for name in dict.fromkeys(name for name, _ in totals):
        print(f"  {name}: {totals[name, sum]} of {totals[name, len]}", flush=True)
