import sys
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from django.core.management import CommandError, CommandParser

from meetings.transcript.files import EXTENSIONS, content_of, read_file
from willow.api.client import Unreachable, call
from willow.command import WillowCommand
from willow.errors import Refusal

SPEAKERS_SHOWN = 12
# What became of a file, and the lines that say more.
type Outcome = tuple[str, list[str]]


class Command(WillowCommand):
    help = "Makes a private meeting of each transcript file, on the server at WILLOW_BASE_URL, as WILLOW_API_KEY."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="FILE", help="or a folder, with all that is in it")
        parser.add_argument("--agent", default="", metavar="SLUG", help="needed if you have several for meetings")
        parser.add_argument("--title", default="", help="in place of the file's own")
        parser.add_argument("--started-at", type=datetime.fromisoformat, metavar="TIME", help="as in 2031-03-04T15:00")
        parser.add_argument("--dry-run", action="store_true", help="only show the speakers that were found")
        parser.add_argument("--yes", action="store_true", help="at a terminal, do not show them first and ask")

    def handle(self, *args: Any, paths: list[Path], dry_run: bool, yes: bool, **options: Any) -> None:
        if not (files := list(dict.fromkeys(file for path in paths for file in _files_at(path)))):
            raise CommandError(f"There are no transcripts there ({', '.join(EXTENSIONS)}).")
        given = {"agent": options["agent"], "title": options["title"]}
        if options["started_at"]:
            given["started_at"] = options["started_at"].astimezone().isoformat()
        if dry_run or (sys.stdin.isatty() and sys.stdout.isatty() and not yes):
            outcomes = self._go_through(files, _preview)
            if not dry_run and outcomes["readable"] and input("Import them? [y/N] ").lower() in ("y", "yes"):
                outcomes = self._go_through(files, lambda file: _send(file, given))
        else:
            outcomes = self._go_through(files, lambda file: _send(file, given))
        if outcomes["refused"]:
            raise CommandError(f"{outcomes['refused']} of {len(files)} could not be imported.")

    def _go_through(self, files: list[Path], act: Callable[[Path], Outcome]) -> Counter[str]:
        outcomes: Counter[str] = Counter()
        for number, file in enumerate(files, 1):
            try:
                outcome, details = act(file)
            except Unreachable:
                raise
            except Refusal as why:
                outcome, details = "refused", [str(why)]
            outcomes[outcome] += 1
            self.stdout.write("\n    ".join([f"[{number}/{len(files)}] {file}: {outcome}", *details]))
            self.stdout.flush()
        self.stdout.write(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()) + ".")
        return outcomes


def _files_at(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for file in sorted(path.rglob("*")):
        hidden = any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)  # ~$ is Word's lock
        if file.suffix.lower() in EXTENSIONS and file.is_file() and not hidden:
            yield file


def _preview(file: Path) -> Outcome:
    transcript = read_file(content_of(file))
    return "readable", [_listed(transcript.speakers), *transcript.remarks]


def _send(file: Path, given: dict[str, str]) -> Outcome:
    content = content_of(file)
    query = given | {"filename": f"{file.absolute().parent.name}/{file.name}"}
    if (saved_at := datetime.fromtimestamp(file.stat().st_mtime, UTC)).year > 2000:  # some archives keep no times
        query["saved_at"] = saved_at.isoformat()
    meeting = call("POST", f"/imports?{urlencode(query, errors='replace')}", content)
    began = datetime.fromisoformat(meeting["starts_at"]).astimezone()
    heading = f"{meeting['title']}, {began:%Y-%m-%d %H:%M %Z} ({meeting['id']})"
    if not meeting["new"]:
        return "already there", [heading]
    return "imported", [heading, _listed(meeting["speakers"]), *meeting["remarks"]]


def _listed(speakers: dict[str, int]) -> str:
    shown = [f"{name} ({lines})" for name, lines in speakers.items()]
    others = [f"and {len(shown) - SPEAKERS_SHOWN} more"] if shown[SPEAKERS_SHOWN:] else []
    return "Speakers: " + ", ".join(shown[:SPEAKERS_SHOWN] + others)
