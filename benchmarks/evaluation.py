"""Scores search, summaries and answers on a folder of QMSum meetings. docs/summaries.md has the method and figures.

python -m benchmarks.evaluation FOLDER [--model NAME [--base-url URL]] [--notes FOLDER] [--shortest N]
"""

import argparse
import json
import os
import statistics
import tempfile
from collections import Counter, defaultdict
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import django

from benchmarks import labelled_notes


def read_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=os.environ.get("WILLOW_MODEL", ""), help="WILLOW_MODEL unless given")
    parser.add_argument("--base-url", help="an OpenAI-compatible server that offers the model")
    parser.add_argument("--context-tokens", type=int, help="the model's window")
    parser.add_argument("--notes", type=Path, help="score the check and the review on these labelled notes instead")
    parser.add_argument("--shortest", type=int, help="only this many meetings, the shortest first")
    parser.add_argument("--questions", type=int, help="answer at most this many questions about each meeting")
    parser.add_argument("--show", action="store_true", help="print what was written, and what was delivered")
    arguments = parser.parse_args()
    if not list(arguments.folder.glob("*.json")):
        parser.error(f"{arguments.folder} holds no .json files")
    return arguments


def spoken(sample):
    return [(line["speaker"], line["content"]) for line in sample["meeting_transcripts"]]


def word_count(sample):
    return sum(len(text.split()) for _, text in spoken(sample))


def evidence_found(sample):
    """For each question, the share of its annotated lines that search returns within a sixth of the words."""
    from meetings.text.ranking import search

    for query in sample["specific_query_list"]:
        wanted = {index for first, last in query["relevant_text_span"] for index in range(int(first), int(last) + 1)}
        yield len(wanted.intersection(search(spoken(sample), query["query"], word_count(sample) // 6))) / len(wanted)


class Evaluation:
    """Each turn gets one attempt, briefed and run as the service would."""

    def __init__(self, arguments):
        from rouge_score.rouge_scorer import RougeScorer

        from agents.actions import NewAgent, create_agent
        from agents.triggers import put_trigger
        from willow.orgs.actions import NewOrganization, create_organization

        self.arguments, self.scores, self.counts = arguments, defaultdict(list), Counter()
        self.scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)
        self.member = create_organization(NewOrganization(name="Evaluation", admin="evaluation@willow.example"))
        config = {"model": arguments.model, "base_url": arguments.base_url, "context_tokens": arguments.context_tokens}
        self.agent = create_agent(self.member, NewAgent(name="Willow", platform="willow", config=config))
        put_trigger(self.member, self.agent, "meetings", {})

    def rehearse(self, lines):
        from agents.sessions import own_session
        from meetings.rehearsal.calls import Rehearsal
        from willow.outbox.scheduler import drain

        session = own_session(self.agent, self.member, "api", None)
        rehearsal = Rehearsal.begin(session, self.member)
        drain()
        for speaker, text in lines:
            rehearsal.speak(speaker, text)
        return session, rehearsal

    def run(self, sample):
        session, rehearsal = self.rehearse(labelled_notes.tidied(sample))
        self.summarize(session, rehearsal.meeting, sample["general_query_list"][0]["answer"])
        for query in sample["specific_query_list"][: self.arguments.questions]:
            briefing = self.briefing(session, rehearsal.meeting, "meeting_chat", query["query"])
            self.score("answers", query["answer"], self.ask(briefing).text)

    def briefing(self, session, meeting, kind, text, **data):
        from django.utils import timezone

        from agents.kinds import turn_kinds

        turn = session.turns.create(
            kind=kind,
            member=self.member,
            text=text,
            author_verified=True,
            subject=str(meeting.pk),
            data=data,
            state="running",
            deadline=timezone.now() + timedelta(hours=1),
        )
        return turn_kinds[kind].brief(turn)

    def ask(self, briefing):
        from agents.kinds import turn_kinds
        from agents.platform import NoModel, PlatformError, platforms

        try:
            return platforms["willow"].run(briefing)
        except PlatformError as error:
            if not isinstance(error, NoModel):
                self.counts[f"Turns that the model failed: {error}"] += 1
            return turn_kinds[briefing.turn.kind].without_model(briefing, str(error))

    def review(self, session, meeting, check):
        reply = self.ask(
            self.briefing(session, meeting, "meeting_review", "Review these claims.", claims=check.claims())
        )
        return reply.output.verdicts if reply.output else []

    def summarize(self, session, meeting, reference):
        from meetings.summary.checking import Check
        from meetings.summary.excerpts import quoted_notes

        briefing = self.briefing(session, meeting, "meeting_summary", "Summarize this meeting.")
        if summary := self.ask(briefing).output:
            self.show("Written", summary.model_dump_json(indent=1))
            check = Check(summary, briefing.context.record)
            notes, left_out = check.notes(self.review(session, meeting, check))
            self.counts.update({"Points written": len(check.points), "Points left out": len(left_out)})
        else:
            notes = quoted_notes(briefing.context.record)
        self.show("Delivered", notes.as_text())
        self.score("summaries", reference, " ".join([notes.overview, *(each.point.text for each in notes.points())]))

    def score_notes(self, cases):
        from meetings.core.context import MeetingContext
        from meetings.summary.checking import DOUBTED, Check
        from meetings.summary.claims import Summary

        totals = defaultdict(Counter)
        for case in cases:
            session, rehearsal = self.rehearse(case["lines"])
            check = Check(Summary(**labelled_notes.as_output(case)), MeetingContext(rehearsal.meeting).record)
            totals["Code alone"].update(labelled_notes.score(case, check.notes()[0].model_dump()))
            if self.arguments.model:
                notes, left_out = check.notes(self.review(session, rehearsal.meeting, check))
                totals["With the review"].update(labelled_notes.score(case, notes.model_dump()))
                self.counts[f"Notes that ended {'doubted' if DOUBTED in notes.caveats else notes.basis}"] += 1
                self.show(
                    f"Left out of {case['meeting']}", "\n".join(f"{e.point.text} ({e.left_out})" for e in left_out)
                )
        for title, counted in totals.items():
            labelled_notes.report(title, counted)

    def score(self, what, reference, text):
        self.scores[what].append([100 * each.fmeasure for each in self.scorer.score(reference, text).values()])

    def show(self, title, text):
        if self.arguments.show:
            print(f"{title}:\n{text}\n", flush=True)

    def report(self):
        for what, scores in self.scores.items():
            means = " / ".join(f"{statistics.mean(column):.1f}" for column in zip(*scores, strict=True))
            print(f"ROUGE-1/2/L F1 of {len(scores)} {what}: {means}")
        for what, count in self.counts.items():
            print(f"{what}: {count}")


def main():
    arguments = read_arguments()
    samples = [json.loads(path.read_bytes()) for path in sorted(arguments.folder.glob("*.json"))]
    samples = sorted(samples, key=word_count)[: arguments.shortest]
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            DJANGO_SETTINGS_MODULE="willow.settings",
            WILLOW_DATA_DIR=folder,
            WILLOW_MODEL="" if arguments.base_url else arguments.model,
            WILLOW_ALLOW_PRIVATE_HOSTS=urlsplit(arguments.base_url or "").hostname or "",
        )
        django.setup()
        from willow.server.scratch import scratch_database

        print(f"Model: {arguments.model or 'none (quoting)'}")
        with scratch_database():
            evaluation = Evaluation(arguments)
            if arguments.notes:
                cases = [labelled_notes.read_case(path, arguments.folder) for path in arguments.notes.glob("*.json")]
                cases.sort(key=lambda case: sum(len(text) for _, text in case["lines"]))
                evaluation.score_notes(cases[: arguments.shortest])
            else:
                shares = [share for sample in samples for share in evidence_found(sample)]
                print(
                    f"Evidence lines found, mean of {len(shares)} questions: {statistics.mean(shares):.1%}", flush=True
                )
                for sample in samples:
                    evaluation.run(sample)
            evaluation.report()


if __name__ == "__main__":
    main()
