"""What an admin and the bringer can do about the agent's voice."""

from pydantic import BaseModel, Field

from agents.access import require_manage, trigger_settings
from agents.models import Agent, Trigger
from meetings.core import access, controls, lifecycle
from meetings.core.booking import RoomBrief
from meetings.core.eligibility import TRIGGER, settings_of
from meetings.features.spoken_questions import switch
from meetings.features.voice import permits, speech, wording
from meetings.features.voice.models import Voice
from meetings.features.voice.playing import play_clips
from meetings.features.voice.speaking import make_clips
from meetings.models import Meeting, State
from meetings.providers.base import providers
from willow.errors import Conflict
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.transactions import atomic
from willow.validation import Input, Invalid


class Change(Input):
    silenced: bool | None = Field(None, description="True keeps its answers to the chat, for this call")
    stands_in: bool | None = Field(None, description="Whether it stands in for its bringer")
    objective: RoomBrief | None = Field(None, description="A stand-in needs one. It is the meeting's `room_brief`")


class Standing(BaseModel):
    has_voice: bool
    silenced: bool
    stands_in: bool
    objective: str
    problem: str | None = Field(description="Why it last failed to speak, unless it has spoken since")


def has_voice(meeting: Meeting) -> bool:
    """Speak applies to the calls that the agent joins after it is turned on."""
    if not settings_of(meeting.agent).speak:
        return False
    return meeting.state in (State.SCHEDULED, State.JOINING, State.WAITING) or switch.is_voiced(meeting)


def standing(member: Member, meeting: Meeting) -> Standing:
    access.require_bringer(member, meeting)
    voice = Voice.objects.filter(meeting=meeting).first() or Voice()
    return Standing(
        has_voice=has_voice(meeting),
        silenced=voice.silenced,
        stands_in=switch.stands_in(meeting),
        objective=meeting.room_brief,
        problem=voice.problem or None,
    )


def change(member: Member, meeting: Meeting, wanted: Change) -> None:
    with atomic():
        locked = lifecycle.lock(meeting.pk)
        access.require_bringer(member, locked)
        if locked.state not in Meeting.OPEN:
            raise Conflict("The meeting is over.")
        if not has_voice(locked):
            raise Conflict(f"{locked.agent.name} has no voice in this call. An admin can turn on Speak for later ones.")
        voice, _ = Voice.objects.get_or_create(meeting=locked)
        stood_in = switch.stands_in(locked)
        if wanted.objective is not None:
            controls.open_to_the_room(member, locked, wanted.objective)
        if wanted.stands_in and not locked.room_brief:
            raise Invalid({"objective": "a stand-in needs an objective, which the room may know"})
        if wanted.stands_in is not None:
            switch.stand_in(locked, wanted.stands_in)
        if switch.stands_in(locked) and not stood_in:
            rows.update(voice, introduced=False)
            make_clips.enqueue(locked.pk, owner=locked.organization_id)
        if wanted.silenced is not None:
            rows.update(voice, silenced=wanted.silenced)
            play_clips.enqueue(locked.pk, owner=locked.organization_id)
        audit.record(member, "meeting.voice", locked.pk, **wanted.model_dump(exclude={"objective"}, exclude_none=True))
    meeting.refresh_from_db()


def preview(member: Member, agent: Agent, voice: str) -> bytes:
    """Its first words, as MP3."""
    require_manage(member, agent)
    permits.require_choose(member, agent)
    return speech.make(wording.introduction(agent.name, member.display_name, stands_in=False), voice).mp3


def on_saving_trigger(instance: Trigger, raw: bool, **_: object) -> None:
    """A bot that was booked without a voice may be unable to gain one, so it is booked again."""
    if raw or instance.kind != TRIGGER or not instance.settings.get("speak"):
        return
    if (trigger_settings(instance.agent_id, TRIGGER) or {}).get("speak"):
        return
    names = [provider.name for provider in providers if provider.books_sound_ahead]
    booked = Meeting.objects.filter(agent=instance.agent_id, state=State.SCHEDULED, provider__in=names)
    for meeting_id in lifecycle.lock_all(booked):
        lifecycle.rebook(lifecycle.read(meeting_id))


def on_state_changed(meeting: Meeting, **_: object) -> None:
    if meeting.state == State.LIVE and meeting.followed and switch.is_voiced(meeting):
        Voice.objects.get_or_create(meeting=meeting)
        make_clips.enqueue(meeting.pk, owner=meeting.organization_id)


def on_erased(meeting: Meeting, **_: object) -> None:
    meeting.clips.all().delete()
