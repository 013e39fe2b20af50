"""Turns an answer into clips as it is written. No sentence is said twice, however often the model starts again."""

import time
from uuid import UUID

from agents.briefing import LOOK_SECONDS
from agents.models import Turn
from meetings.features.spoken_questions.listening import is_whole
from meetings.features.voice import speaking, wording
from meetings.features.voice.models import Clip
from meetings.models import Meeting
from willow.database.connection import release_connection
from willow.outbox import rows
from willow.outbox.transactions import atomic
from willow.text import digest

# In a turn's data: the digest of each sentence that it has queued, and the transcript's last line by then.
SAID, HEARD = "said", "heard"


class Speaker:
    """The `Listener` of a turn that was asked aloud."""

    def __init__(self, turn: Turn, *, is_silent: bool) -> None:
        self.turn, self.is_silent = turn, is_silent

    def hear(self, so_far: str) -> bool:
        sentences = wording.spoken_so_far(so_far)
        if list(map(digest, sentences)) != self.turn.data.get(SAID, []):
            self.say(sentences, whole=False)
        return len(sentences) < wording.SURE_SENTENCES and len(so_far) < wording.SURE_SENTENCES * wording.MAX_CHARS

    def is_wanted(self) -> bool | None:
        return is_whole(self.turn)

    def wait_until_known(self, answer: str) -> None:
        """The sound is made meanwhile."""
        if self.is_wanted() is None:
            self.say(wording.spoken_part(answer), whole=True)
            while self.is_wanted() is None:
                release_connection()
                time.sleep(LOOK_SECONDS)

    def say(self, sentences: list[str], *, whole: bool) -> None:
        if self.is_silent:
            return
        turn = self.turn
        with atomic():
            rows.lock(Meeting, UUID(turn.subject))
            if Turn.objects.filter(public_id=turn.public_id, state__in=Turn.UNDER_WAY).exists():
                say(turn, sentences, whole=whole)


def say(turn: Turn, sentences: list[str], *, whole: bool = True) -> None:
    """Takes the answer from its first sentence on. The caller holds the meeting's lock."""
    said, wanted = turn.data.get(SAID, []), list(map(digest, sentences))
    if wanted == said or digest(wording.CHANGED) in said:
        return
    if wanted[: len(said)] != said:
        unsent, _ = Clip.objects.filter(turn=turn, ends_at=None).delete()
        said = said[: len(said) - unsent]
    more = sentences[len(said) :]
    if wanted[: len(said)] != said:  # the room has heard the beginning of another answer
        more = [wording.CHANGED] if whole and sentences else []
    heard = speaking.queue(turn, more)
    rows.update(turn, data=turn.data | {SAID: [*said, *map(digest, more)], HEARD: heard})
