"""Mails a session's messages to their member, and nobody else."""

from django.conf import settings

from agents.messages import is_markdown
from agents.models import Agent, Message, Notice
from agents.triggers import Undeliverable
from meetings.core import status
from meetings.models import Meeting
from meetings.text import markdown
from triggers.calendar import answers
from triggers.email import threads
from triggers.email.composing import Draft, compose
from triggers.email.links import links_for, needs_sign_in
from triggers.email.models import Mailbox, Thread
from triggers.email.transports import server
from triggers.email.transports.base import Broken, transport_of
from willow import mail
from willow.orgs.models import Member
from willow.outbox.transactions import atomic

PRIVATE = "Its buttons act as you, so don't forward it."


def deliver(message: Message) -> None:
    agent, member, thread = message.session.agent, message.member, threads.of(message.session)
    if not member.is_active:
        raise Undeliverable("You are no longer a member.")
    draft = _draft(message, agent, f"Re: {thread.subject or agent.name}")
    if message.kind == answers.KIND:
        draft.to, draft.calendar = message.data["to"], message.data["calendar"]
        draft.subject, draft.signature = f"Accepted: {message.data['title']}", f"{agent.name}, an AI agent."
    else:
        draft.headers = threads.reply_headers(thread, member)
    send(agent, draft, thread)


def send_privately(notice: Notice) -> bool:
    draft = _draft(notice, notice.agent, f"A message from {notice.agent.name}")
    # By the server if possible: whoever can open an agent's own account can read what it has sent.
    if mail.is_on():
        server.send(compose(draft, settings.DEFAULT_FROM_EMAIL))
    else:
        send(notice.agent, draft)
    return True


def send(agent: Agent, draft: Draft, thread: Thread | None = None) -> None:
    """From the agent's own address. Raises Retry or Undeliverable."""
    if not (mailbox := Mailbox.objects.filter(agent=agent).select_related("agent", "trigger").first()):
        raise Undeliverable(f"{agent.name} no longer has the Email trigger.")
    transport = transport_of(mailbox)
    if why := transport.why_unready():
        raise Undeliverable(why)
    composed = compose(draft, mailbox.sender)
    try:
        replaced_id = transport.send(mailbox, composed)
    except Broken as why_not:
        mailbox.report("Sending", str(why_not))
        raise
    with atomic():
        mailbox.report("Sending", "")
        for message_id in filter(None, [composed.extra_headers["Message-ID"], replaced_id]):
            if thread:
                threads.note_sent(thread, message_id)


def title_notes(draft: Draft, meeting: Meeting, reader: Member) -> None:
    draft.heading = meeting.title or f"{meeting.get_service_display()} call"
    draft.byline = f"Notes from {status.local_time(meeting.joined_at or meeting.starts_at, reader)}"


def _draft(content: Message | Notice, agent: Agent, subject: str) -> Draft:
    acts = any("action" in button and not needs_sign_in(content.member, button["action"]) for button in content.buttons)
    draft = Draft(
        identity=f"{type(content).__name__}:{content.pk}:{content.created_at.timestamp()}",
        to=content.member.email,
        subject=subject,
        text=markdown.unescape(content.text) if is_markdown(content) else content.text,
        signature=f"{agent.name}, an AI agent. This mail went only to you. {PRIVATE * acts}".strip(),
        links=links_for(content),
    )
    if content.kind == "summary" and (meeting := Meeting.objects.filter(pk=content.subject).first()):
        title_notes(draft, meeting, content.member)
        draft.notes = content.data
        if isinstance(content, Message):
            draft.signature = f"{agent.name}, an AI agent. Reply to ask about this meeting."
    return draft
