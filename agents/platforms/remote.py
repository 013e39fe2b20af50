"""What platforms that keep their own conversations share: which conversation a turn runs in, and waiting for it."""

from django.db.models import QuerySet
from django.utils import timezone

from agents.briefing import Briefing, Later, Reply
from agents.kinds import turn_kinds
from agents.models import Turn
from agents.platform import Platform, PlatformError
from agents.platforms.erasure import erase_conversation, give_up
from agents.platforms.models import Conversation
from agents.tools.policy import transcript_read
from willow.outbox.transactions import atomic
from willow.text import digest

MAX_POLL_SECONDS = 10


class ConversationGone(PlatformError):
    def __init__(self) -> None:
        super().__init__("its conversation has ended")


class RunFailed(PlatformError):
    """The run is over, so only starting again can bring an answer."""


class RemotePlatform(Platform):
    # The shortest pause between polls, which the platform's rate limits set.
    poll_seconds: float

    def start(self, conversation: Conversation, briefing: Briefing, *, again: bool) -> None:
        """Opens the conversation if need be, and starts a run. With `again`, an earlier try may have done so."""
        raise NotImplementedError

    def look(self, conversation: Conversation, briefing: Briefing) -> Reply | Later | None:
        """None while the run goes on, to be polled at the usual pace."""
        raise NotImplementedError

    def run(self, briefing: Briefing) -> Reply | Later:
        try:
            return self._start(briefing)
        except ConversationGone:
            with atomic():
                give_up(_working_on(briefing.turn))
            return self._start(briefing)

    def poll(self, briefing: Briefing) -> Reply | Later:
        if not (conversation := _working_on(briefing.turn).filter(platform=self.name).first()):
            raise ConversationGone
        try:
            outcome = self.look(conversation, briefing)
        except PlatformError as error:
            if not error.passing or isinstance(error, RunFailed):
                raise
            return Later(2 * self.poll_seconds + 1)  # only the look failed, and the run goes on
        if outcome:
            conversation.set(run={**conversation.run, "ended": True})
        return outcome or self._later(briefing.turn)

    def is_unguarded(self, turn: Turn) -> bool:
        return not _working_on(turn).filter(guarded=True).exists()

    def release(self, turn: Turn) -> None:
        if not (conversation := _working_on(turn).first()):
            return
        # A turn can end before its run does, by a time-out or to ask for approval. That run must not go on.
        if not conversation.run.get("ended") or conversation.single_use:
            give_up(_working_on(turn))
        else:
            conversation.set(turn_id=None, run={}, told=conversation.run.get("told", {}), used_at=timezone.now())
        if turn_kinds[turn.kind].last_word:
            give_up(Conversation.objects.filter(subject=turn.subject, turn_id=None).exclude(session=None))

    def _start(self, briefing: Briefing) -> Reply | Later:
        turn = briefing.turn
        with atomic():
            conversation = self._conversation_for(briefing)
            again = conversation.turn_id == turn.public_id
            conversation.set(
                turn_id=turn.public_id, config=briefing.agent.config, run=conversation.run if again else {}
            )
        try:
            self.start(conversation, briefing, again=again)
            return self._later(turn)
        finally:
            _erase_again_if_given_up(conversation)

    def _conversation_for(self, briefing: Briefing) -> Conversation:
        turn, session = briefing.turn, briefing.turn.session
        # Whatever has met a transcript gets no tools and no memory that Willow's gateway cannot watch.
        guarded = bool(turn.subject or briefing.context or transcript_read(turn))
        single_use = not briefing.has_history
        terms = digest(
            *(self.name, sorted(self.shown_config(briefing.agent).items())),
            *(guarded, briefing.memory and not guarded, single_use and turn.public_id),
        )
        mine = session.remote_conversations
        give_up(mine.exclude(turn_id=None).exclude(turn_id=turn.public_id, terms=terms))
        fields = {"platform": self.name, "guarded": guarded, "subject": turn.subject, "single_use": single_use}
        return mine.get_or_create(terms=terms, defaults=fields)[0]

    def _later(self, turn: Turn) -> Later:
        waited = (timezone.now() - turn.created_at).total_seconds()
        return Later(min(max(waited / 5, self.poll_seconds), MAX_POLL_SECONDS))


def _working_on(turn: Turn) -> QuerySet[Conversation]:
    return Conversation.objects.filter(session_id=turn.session_id, turn_id=turn.public_id)


def _erase_again_if_given_up(conversation: Conversation) -> None:
    """An erasure that came while it was being opened could not know of what was made after it."""
    if not Conversation.objects.filter(pk=conversation.pk).exclude(session=None).exists():
        conversation.session, conversation.run, conversation.told, conversation.used_at = None, {}, {}, timezone.now()
        with atomic():
            conversation.save()
            erase_conversation.enqueue(conversation.pk)
