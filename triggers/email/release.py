"""Notes for the people whom an invitation copied. Outsiders get them only once the bringer releases them."""

from uuid import UUID

from django.utils import timezone

from agents.access import require_use
from agents.buttons import Button
from agents.messages import PATIENCE, notify, post
from agents.models import Message
from agents.triggers import Undeliverable
from meetings.core import access, lifecycle
from meetings.models import Meeting
from meetings.summary.recap import for_outsider
from meetings.summary.stored import notes_of
from triggers.calendar import versions
from triggers.calendar.models import Booking
from triggers.email import sending, threads
from triggers.email.composing import Draft
from triggers.email.models import TRIGGER, Copy, Policy
from willow.errors import Conflict, Refusal
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.jobs import Retry, job
from willow.outbox.transactions import atomic

ACTION = "release_notes"


def on_message_settled(message: Message, **_: object) -> None:
    """Follows the bringer's own summary."""
    session = message.session
    if message.kind != "summary" or session.trigger != TRIGGER:
        return
    bookings = Booking.objects.filter(request__session=session, request__meeting=UUID(message.subject))
    if not (booked := list(bookings.filter(request__meeting__bringer=message.member, request__standing=True))):
        return
    meeting = lifecycle.lock(message.subject)
    if meeting.erased or meeting.notes_held or meeting.mail_copies.exists():
        return
    addresses = {address for each in booked for address in versions.copied_on(each.invitation, each.slot)}
    members = {each.email: each for each in meeting.organization.members.filter(email__in=addresses)}
    always = Policy.objects.filter(organization_id=meeting.organization_id, release_always=True).exists()
    thread = threads.of(session)
    for address in sorted(addresses - {message.member.email}):
        if (member := members.get(address)) is None or member.is_active:
            copy = Copy.objects.create(meeting=meeting, thread=thread, address=address, member=member)
            if member or (always and _is_safe(meeting)):
                _release(copy)
    # In a mail of its own, since a summary gets forwarded.
    if outsiders := ", ".join(copy.address for copy in waiting(meeting)):
        text = f"Your invitation also went to people outside the organization: {outsiders}. They have no notes yet."
        text += " These notes were not reviewed, so they wait for you." * always
        post(session, message.member, text, buttons=_buttons(meeting), subject=str(meeting.pk), confidential=True)


def on_sent_again(meeting: Meeting, **_: object) -> None:
    is_safe, copies = _is_safe(meeting), list(meeting.mail_copies.filter(taken_back=False).exclude(released_at=None))
    for copy in copies:
        if copy.member_id or is_safe:
            _release(copy)
    if held := [copy.pk for copy in copies if not (copy.member_id or is_safe)]:
        meeting.mail_copies.filter(pk__in=held).update(released_at=None)
        text = "These notes were not reviewed, so people outside the organization get them only when you release them."
        notify(meeting.bringer, meeting.agent, text, buttons=_buttons(meeting), subject=str(meeting.pk))


def on_unshared(meeting: Meeting, reader: Member, **_: object) -> None:
    copies = meeting.mail_copies.filter(member=reader)
    copies.filter(settled=False).update(settled=True, failed=True)
    copies.update(taken_back=True)


def on_speaker_renamed(meeting: Meeting, old: str, new: str, **_: object) -> None:
    meeting.mail_copies.filter(present_as=old).update(present_as=new)


def _is_safe(meeting: Meeting) -> bool:
    """Only a review keeps what the agent knew from the brief out of its sentences."""
    return notes_of(meeting).basis != "unreviewed"


def _buttons(meeting: Meeting) -> list[Button]:
    look = Button(label="Preview or limit them", url=f"{meeting.page_url}/recaps")
    return [Button(label="Release the notes", action=ACTION, target=str(meeting.pk)), look]


def waiting(meeting: Meeting) -> list[Copy]:
    return list(meeting.mail_copies.filter(released_at=None).order_by("address"))


def release(member: Member, target: str, *, address: str | None = None, present_as: str = "") -> str:
    """To everyone who waits, or to one `address`. With `present_as`, only what was said while that name was there."""
    with atomic():
        meeting = lifecycle.lock(access.find_meeting(member, target).pk)
        access.require_bringer(member, meeting)
        require_use(member, meeting.agent)
        if not (copies := [copy for copy in waiting(meeting) if address in (None, copy.address)]):
            raise Conflict(f"Nobody{' at that address' if address else ''} is waiting for these notes.")
        for_outsider(meeting, present_as)  # it refuses a name that was not there
        for copy in copies:
            copy.present_as = present_as
            _release(copy)
        audit.record(member, "meeting.released", meeting.pk, people=len(copies))
    return f"The notes are on their way to {', '.join(copy.address for copy in copies)}."


def draft_for(copy: Copy) -> Draft:
    """What this one person is sent."""
    meeting, agent, bringer = copy.meeting, copy.meeting.agent, copy.meeting.bringer
    closing = "Reply to ask about this meeting." if copy.member else f"Replies go to {bringer.display_name}."
    text, notes = (meeting.summary, meeting.notes) if copy.member else for_outsider(meeting, copy.present_as)
    if copy.present_as and meeting.title == notes_of(meeting).title:
        meeting.title = ""  # the agent drew it from the whole call
    draft = Draft(
        identity=f"copy:{meeting.pk}:{copy.address}:{copy.released_at}",
        to=copy.address,
        subject=f"Notes: {meeting.title or copy.thread.subject}",
        text=text,
        notes=notes or {},
        signature=f"{agent.name}, an AI agent that {bringer.display_name} brought to the meeting. {closing}",
        links=[("Open", meeting.page_url)] if copy.member else [],
        headers=threads.reply_headers(copy.thread, None),
        reply_to="" if copy.member else bringer.email,
    )
    sending.title_notes(draft, meeting, copy.member or bringer)
    return draft


@job("email.send_copy", queue="mail", max_pause=60)
def send_copy(copy_id: str) -> None:
    due = Copy.objects.filter(pk=copy_id, settled=False, released_at__isnull=False)
    if not (copy := due.select_related("meeting__agent", "meeting__bringer", "member", "thread").first()):
        return
    meeting, failure = copy.meeting, ""
    try:
        require_use(meeting.bringer, meeting.agent)
        if meeting.notes_held:
            raise Undeliverable("They were written again, and are held until you send them.")
        if copy.member and not copy.member.is_active:
            raise Undeliverable("They are no longer a member.")
        if copy.member:
            with atomic():
                copy.meeting = lifecycle.lock(meeting.pk)
                lifecycle.add_reader(copy.meeting, copy.member)
        sending.send(meeting.agent, draft_for(copy), copy.thread)
    except (Undeliverable, Refusal) as why:
        failure = str(why)
    except Retry as why:
        if copy.released_at and timezone.now() - copy.released_at < PATIENCE:
            raise
        failure = str(why)
    with atomic():
        if due.update(settled=True, failed=bool(failure)) and failure:
            text = f"The notes could not be mailed to {copy.address}. {failure}"
            notify(meeting.bringer, meeting.agent, text, subject=str(meeting.pk))


def _release(copy: Copy) -> None:
    copy.released_at, copy.settled = timezone.now(), False
    copy.save(update_fields=["released_at", "settled", "present_as"])
    send_copy.enqueue(copy.pk, owner=copy.meeting.organization_id)
