import json
import time
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from django.db import DatabaseError

from meetings.core import controls
from meetings.features.trial_call import starting, steps
from meetings.features.trial_call.models import TrialCall
from meetings.models import Meeting
from triggers.web_chat.sessions import page_session
from willow.command import WillowCommand
from willow.doctor import Finding, checks
from willow.orgs.models import Member
from willow.outbox.transactions import atomic
from willow.server import processes


class Command(WillowCommand):
    help = "Checks each configured service and says how to mend what is wrong."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--call", metavar="LINK", help="instead, try a real call that you have open, step by step")
        parser.add_argument("--agent", metavar="SLUG", default="", help="the agent to send; the oldest unless told")
        parser.add_argument("--report", metavar="FILE", type=Path, help="save a report with no speech, link or secret")

    def handle(self, *args: Any, call: str | None, agent: str, report: Path | None, **options: Any) -> None:
        if call is None and (agent or report):
            raise CommandError("--agent and --report go with --call LINK.")
        if broken := self._check() if call is None else self._try_call(call, agent, report):
            raise CommandError(f"Needs mending: {', '.join(broken)}.")

    def _check(self) -> list[str]:
        broken = []
        for check in checks:
            try:
                finding = check.run()
            except DatabaseError:
                finding = Finding("broken", "It needs the database.", "Run `willow serve` once, to migrate it.")
            self.stdout.write(f"{finding.state:<7}{check.name}: {finding.detail} {finding.next_step}".rstrip())
            if finding.state == "broken":
                broken.append(check.name)
            if broken == ["Database"]:
                raise CommandError("Needs mending: Database. The other checks need it.")
        return broken

    def _try_call(self, link: str, slug: str, report: Path | None) -> list[str]:
        if not processes.running():
            raise CommandError("Willow is not running. Start `willow serve`, and run this beside it.")
        if not (operator := Member.objects.filter(is_operator=True, is_active=True).order_by("created_at").first()):
            raise CommandError("There is no organization yet. Open the set-up link that `willow serve` printed.")
        if report and (report.is_dir() or not report.parent.is_dir()):
            raise CommandError(f"The report cannot be written to {report}.")
        with atomic():
            trial = starting.start(page_session(starting.agent_for(operator, slug), operator), link)
        try:
            return self._follow(trial)
        except KeyboardInterrupt:
            if (meeting := Meeting.objects.get(pk=trial.pk)).state in Meeting.OPEN:
                controls.leave(operator, meeting)
            raise CommandError("Stopped. The agent leaves, and the recording is still deleted.") from None
        finally:
            if report:
                report.write_text(json.dumps(steps.report(trial), indent=2) + "\n")
                self.stdout.write(f"The report is in {report}.")

    def _follow(self, trial: TrialCall) -> list[str]:
        """Prints each step as it settles, and asks for one thing at a time."""
        shown: set[steps.Step] = set()
        while True:
            found = steps.steps(trial)
            over, current = steps.is_over(found), next((step for step in found if step.state == "waiting"), None)
            for step in found:
                if step not in shown and (over or step == current or step.state in ("ok", "broken")):
                    shown.add(step)
                    self.stdout.write(f"{step.state:<8}{step.name}{': ' * bool(step.detail)}{step.detail}")
            self.stdout.flush()
            if over:
                return [step.name for step in found if step.state == "broken"]
            time.sleep(0.5)
