"""Takes one person out of one meeting. Callers hold the meeting's lock.

Code cannot tell whose words shaped a sentence that a model wrote. So no such sentence stays: a point is kept as the
quote that it rests on, if others said all of that, and the bringer can have the notes written again.
"""

import re
from collections.abc import Collection

from django.db.models import Max, Min, Q

from agents.briefing import HISTORY_MESSAGES
from agents.erasure import erase_subject
from agents.models import Message, Notice, Role, Session, Turn
from agents.tools.models import Note
from meetings.core import access, lifecycle
from meetings.features.action_items import series
from meetings.features.advisors import actions as advisors
from meetings.features.digests.sending import take_back
from meetings.features.private_questions import actions as private_questions
from meetings.features.search import index
from meetings.features.steps import running as steps
from meetings.models import Meeting, State
from meetings.summary import stored
from meetings.summary.gaps import gaps_in
from meetings.summary.notes import ActionItem, Notes, Placed, Point, Progress
from meetings.transcript.corrections import swapped
from meetings.transcript.lines import OWN
from operations.privacy.names import is_theirs
from triggers.web_chat import sessions as page_questions
from willow.outbox import rows

SOMEONE = "Someone"
# How a quote marks a change of speaker.
OTHER_SPEAKER = re.compile(r"\[(.+?)\] ")
OVERVIEW = (
    "One person's words were erased from this meeting on request, and with them the agent's answers and the record "
    "of its tool calls. These notes were cut down to quotes."
)
# As a private message is stored. Its fingerprint stays, so that the provider's copy is known for a repeat.
BLANK = {"private": True, "sender": "", "text": "", "gist": ""}
# These erase what features made of a meeting. Each would do the same if the whole meeting were erased.
DRAWN_FROM_IT = (
    advisors.on_erased,
    index.on_erased,
    page_questions.erase_questions,
    private_questions.erase_questions,
    series.on_erased,
    steps.on_erased,
    take_back,
)


def remove_words(meeting: Meeting, names: set[str], labels: set[str]) -> None:
    """Renaming a speaker leaves the provider's label in why the agent left, so their `labels` go from there too."""
    meeting.lines.filter(speaker__in=names).exclude(fingerprint__startswith=OWN).delete()
    meeting.chat.filter(sender__in=names, from_agent=False).update(**BLANK)
    meeting.presence.filter(name__in=names).delete()
    # Without the name they would get the whole notes; without the row, they would be new to the next sending.
    copies = meeting.mail_copies.filter(present_as__in=names)
    copies.filter(settled=False).update(settled=True, failed=True)
    copies.update(present_as="", taken_back=True)
    index.on_changed(meeting)
    if (reason := _without(meeting.reason, names | labels)) != meeting.reason:
        for model in Message, Notice:
            about = model.objects.filter(subject=str(meeting.pk), confidential=False)
            for pk, text in about.values_list("pk", "text"):
                about.filter(pk=pk).update(text=_without(text, names | labels))
        rows.update(meeting, reason=reason)


def remove_what_was_drawn(meeting: Meeting, keys: set[str]) -> None:
    for later in _rooms_that_were_told_of(meeting):
        _remove_answers(later)
    _remove_answers(meeting)
    sent = list(Message.objects.filter(subject=str(meeting.pk), kind="summary").select_related("member"))
    remove_from_conversations(str(meeting.pk))
    Note.objects.filter(drawn_from__contains=str(meeting.pk)).delete()
    for erase in DRAWN_FROM_IT:
        erase(meeting=meeting)
    Session.objects.filter(bot__meeting=meeting).delete()
    Session.objects.filter(agent_id=meeting.agent_id, key=f"review:{meeting.pk}").delete()
    rows.update(meeting, corrections=_corrections_left(meeting))
    if meeting.summary:
        if meeting.title == (meeting.notes or {}).get("title"):
            meeting.title = ""
        stored.save(meeting, cut := _cut_down(meeting, keys), [])
        for message in sent:  # the receipt must still say where the notes went
            # They may have changed since they were held, or taken back from this member.
            notes = cut if access.may_read_notes(message.member, meeting) else Notes(overview=OVERVIEW)
            message.text, message.data, message.turn = notes.as_text(), notes.model_dump(mode="json"), None
        Message.objects.bulk_create(sent)
    else:
        stored.notes_saved.send(None, meeting=meeting)
    if meeting.state == State.ENDED and meeting.bots.exists():
        meeting.wake()  # its summary is begun again
    elif meeting.state == State.ENDED:  # an import, whose first notes were being written
        lifecycle.move(meeting, State.DONE)


def remove_from_conversations(subject: str) -> None:
    """Also the answers that had it only in their history, as one to "Shorter, please" has."""
    read = Turn.objects.filter(readings__subject=subject).values("pk")
    about = Turn.objects.filter(subject=subject).values("pk")
    holding = Message.objects.filter(Q(turn__in=read.union(about)) | Q(subject=subject, confidential=True))
    for session_id, first, last in holding.values_list("session_id").annotate(Min("pk"), Max("pk")):
        said = Message.objects.filter(session_id=session_id, pk__gt=first, replaced=False).exclude(kind="status")
        in_reach = list(said.filter(pk__gt=last).order_by("pk").values_list("pk", flat=True)[: HISTORY_MESSAGES + 1])
        said.filter(pk__lte=max([last, *in_reach]), role=Role.AGENT, kind="text", turn__isnull=False).delete()
    erase_subject(subject)


def _rooms_that_were_told_of(meeting: Meeting) -> list[Meeting]:
    told = Turn.objects.filter(readings__subject=str(meeting.pk), kind="meeting_chat").exclude(subject=str(meeting.pk))
    return list(Meeting.objects.filter(pk__in=set(told.values_list("subject", flat=True))))


def _remove_answers(meeting: Meeting) -> None:
    """What the agent told a room may repeat anything that it had heard."""
    meeting.lines.filter(fingerprint__startswith=OWN).delete()
    meeting.chat.filter(from_agent=True).exclude(text__in=meeting.bots.values("notice")).update(**BLANK)
    meeting.clips.all().delete()
    Message.objects.filter(session__bot__meeting=meeting, role=Role.AGENT).delete()
    if meeting.notes and meeting.notes.get("chat"):
        notes = Notes.model_validate({**meeting.notes, "chat": []})
        rows.update(meeting, notes=notes.model_dump(mode="json"), summary=notes.as_text())
    for model in Message, Notice:
        sent = model.objects.filter(subject=str(meeting.pk), kind="summary")
        for pk, data in sent.values_list("pk", "data"):
            if data.get("chat"):  # each stays as it was sent, since its reader may have no right to later notes
                notes = Notes.model_validate({**data, "chat": []})
                sent.filter(pk=pk).update(data=notes.model_dump(mode="json"), text=notes.as_text())
    index.on_changed(meeting)


def _corrections_left(meeting: Meeting) -> list[dict[str, str]]:
    """One that only their lines needed is a piece of them."""
    left = "\n".join(meeting.lines.values_list("text", flat=True)) if meeting.corrections else ""
    return [each for each in meeting.corrections if "speaker" in each or each["replace"] in left]


def _cut_down(meeting: Meeting, keys: set[str]) -> Notes:
    notes = stored.notes_of(meeting)
    cut = Notes(overview=OVERVIEW, basis="excerpts", language=notes.language, page_url=notes.page_url)
    cut.caveats = gaps_in(meeting, lifecycle.bots_of(meeting))
    for placed in notes.points():
        if point := _what_stays(placed.point, keys):
            cut.add(Placed(section=placed.section, point=point))
    return cut


def _what_stays(point: Point, keys: set[str]) -> Point | None:
    """It keeps its id, so an action item keeps its state."""
    if evidence := point.evidence:
        if any(is_theirs(name, keys) for name in (evidence.speaker, *OTHER_SPEAKER.findall(evidence.quote))):
            return None
        point = point.model_copy(update={"text": evidence.quote, "edited": False, "later": None})
    elif not point.edited or isinstance(point, Progress):  # otherwise the bringer wrote it
        return None
    if isinstance(point, ActionItem):
        if point.owner and is_theirs(point.owner, keys):
            point.owner = point.owner_id = None
        if evidence and point.due and point.due.casefold() not in evidence.quote.casefold():
            point.due = None
    return point


def _without(text: str, names: Collection[str]) -> str:
    for name in sorted(names, key=len, reverse=True):
        text = swapped(text, name, SOMEONE, any_case=False)
    return text
