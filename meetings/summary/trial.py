"""`willow doctor` has the default model write notes. A vendor that answers a greeting may still refuse their schema."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from agents.briefing import Briefing
from agents.models import Turn
from agents.platforms.willow.config import Config
from agents.platforms.willow.platform import check_default_model
from meetings.summary import prompts
from meetings.summary.claims import Review, Summary
from willow.doctor import Finding

TIME_LIMIT = timedelta(seconds=60)


class _SampleCall:
    def as_data(self) -> dict[str, Any]:
        return {}

    def as_text(self) -> str:
        return "Transcript:\n[0:04] Host: Then we ship on Friday.\n[0:09] Guest: Agreed. I'll write the release notes."


def check_model(candidate: Config | None = None) -> Finding:
    turn = Turn(text="Write the notes.", author_verified=True, deadline=timezone.now() + TIME_LIMIT)
    briefing = Briefing(
        turn,
        prompts.SETTING.format(bringer="the host"),
        prompts.WRITE,
        has_history=False,
        context=_SampleCall(),
        output=Summary,
        outputs=(Summary, Review),
    )
    return check_default_model(briefing, candidate)
