"""Scores search, summaries and answers on a folder of QMSum meetings. docs/summaries.md has the method and figures.

python -m benchmarks.evaluation FOLDER [--model NAME [--base-url URL]] [--shortest N]
"""

import argparse
import json
import os
import statistics
import tempfile
from collections import defaultdict
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import django


def read_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=os.environ.get("WILLOW_MODEL", ""), help="WILLOW_MODEL unless given")
    parser.add_argument("--base-url", help="an OpenAI-compatible server that offers the model")
    parser.add_argument("--context-tokens", type=int, help="the model's window")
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
    from meetings.quoting.search import search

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

        self.arguments, self.scores, self.counts = arguments, defaultdict(list), defaultdict(int)
        self.scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True)
        self.member = create_organization(NewOrganization(name="Evaluation", admin="evaluation@willow.example"))
        config = {"model": arguments.model, "base_url": arguments.base_url, "context_tokens": arguments.context_tokens}
        self.agent = create_agent(self.member, NewAgent(name="Willow", platform="willow", config=config))
        put_trigger(self.member, self.agent, "meetings", {})

    def run(self, sample):
        from agents.sessions import own_session
        from meetings.rehearsal import Rehearsal
        from willow.outbox.scheduler import drain

        session = own_session(self.agent, self.member, "api", None)
        rehearsal = Rehearsal.begin(session, self.member)
        drain()
        for speaker, text in spoken(sample):
            rehearsal.speak(speaker, text)
        self.summarize(session, rehearsal.meeting, sample["general_query_list"][0]["answer"])
        for query in sample["specific_query_list"][: self.arguments.questions]:
            briefing = self.briefing(session, rehearsal.meeting, "meeting_chat", query["query"])
            self.score("answers", query["answer"], self.ask(briefing).text)

    def briefing(self, session, meeting, kind, text):
        from django.utils import timezone

        from agents.kinds import turn_kinds

        turn = session.turns.create(
            kind=kind,
            member=self.member,
            text=text,
            author_verified=True,
            subject=str(meeting.pk),
            state="running",
            deadline=timezone.now() + timedelta(hours=1),
        )
        return turn_kinds[kind].brief(turn)

    def ask(self, briefing):
        from agents.kinds import turn_kinds
        from agents.platforms.base import NoModel, PlatformError, platforms

        try:
            return platforms["willow"].run(briefing)
        except PlatformError as error:
            if not isinstance(error, NoModel):
                self.counts[f"Turns that fell back to quoting: {error}"] += 1
            return turn_kinds[briefing.turn.kind].without_model(briefing, str(error))

    def summarize(self, session, meeting, reference):
        from meetings.summary.checking import Check
        from meetings.summary.structure import Notes

        briefing = self.briefing(session, meeting, "meeting_summary", "Summarize this meeting.")
        material, objection = briefing.material, briefing.material.objection

        def count_claims(summary):
            """Every structure passes through here, even one that is then thrown away."""
            check = Check(summary, material.record)
            self.count_items(check.passed, check.passed + len(check.rejected))
            self.show("Written", summary.model_dump_json(indent=1))
            return objection(summary)

        material.objection = count_claims
        notes = self.ask(briefing).output
        if not isinstance(notes, Notes):
            notes = Check(notes, material.record).notes
        points = [*notes.decisions, *notes.action_items, *notes.open_questions]
        if not self.arguments.model:
            self.count_items(sum(bool(material.record.find(point.evidence.quote)) for point in points), len(points))
        self.show("Delivered", notes.as_text())
        self.score("summaries", reference, " ".join([notes.overview, *(point.text for point in points)]))

    def count_items(self, passed, written):
        self.counts["Items written"] += written
        self.counts["Items that passed the quote check"] += passed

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
        if written := self.counts["Items written"]:
            print(f"Share that passed: {self.counts['Items that passed the quote check'] / written:.0%}")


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
        from willow.scratch import scratch_database

        shares = [share for sample in samples for share in evidence_found(sample)]
        print(f"{len(samples)} meetings; model: {arguments.model or 'none (quoting)'}")
        print(f"Evidence lines found, mean of {len(shares)} questions: {statistics.mean(shares):.1%}", flush=True)
        with scratch_database():
            evaluation = Evaluation(arguments)
            for sample in samples:
                evaluation.run(sample)
            evaluation.report()


if __name__ == "__main__":
    main()
