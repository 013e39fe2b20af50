"""Posts and clicks: stored while Slack waits, and turned into turns and presses afterwards."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import timedelta

from django.utils import timezone

from agents.access import require_use
from agents.buttons import press
from agents.messages import PATIENCE
from agents.models import Agent, Session
from agents.sessions import hear, session_for
from meetings.core import access, controls
from meetings.models import Meeting
from triggers.slack import markup
from triggers.slack.client import Refused
from triggers.slack.install import KIND, Install
from triggers.slack.models import Event
from triggers.slack.people import member_for
from triggers.slack.threads import link_above, points_at_a_link, was_posted
from willow.errors import Refusal
from willow.orgs.models import Member
from willow.outbox import rows
from willow.outbox.jobs import Retry, job
from willow.outbox.transactions import atomic
from willow.text import digest

# Slack's last retry comes within a day.
REMEMBERED = timedelta(days=2)


@dataclass(frozen=True)
class Act:
    user: str
    channel: str
    thread: str | None


@dataclass(frozen=True)
class Post(Act):
    ts: str
    text: str
    addressed: bool


@dataclass(frozen=True)
class Click(Act):
    action: str
    target: str


@dataclass(frozen=True)
class Whisper(Act):
    """An answer that is owed to this user alone."""

    text: str


ACTS = {kind.__name__: kind for kind in (Post, Click, Whisper)}


def store(install: Install, key: str, act: Act) -> None:
    """A key that is known already changes nothing."""
    lane = digest(install.agent_id, act.channel, (act.thread or act.ts) if isinstance(act, Post) else act.user)
    event = Event(agent_id=install.agent_id, key=key, lane=lane, payload=[type(act).__name__, asdict(act)])
    with atomic():
        if rows.insert_if_new(event):
            handle_events.enqueue(lane, owner=install.agent_id)


def is_own_thread(install: Install, channel: str, thread: str) -> bool:
    # In this order, since an event stops waiting in the transaction that makes its session.
    waiting = Event.objects.filter(lane=digest(install.agent_id, channel, thread), payload__isnull=False)
    return waiting.exists() or _session(install, channel, thread) is not None


def _session(install: Install, channel: str, thread: str) -> Session | None:
    return Session.objects.filter(agent_id=install.agent_id, key=install.session_key(channel, thread)).first()


@job("slack.handle_events", max_pause=30)
def handle_events(lane: str) -> None:
    for event in Event.objects.filter(lane=lane, payload__isnull=False).select_related("agent").order_by("pk"):
        if install := Install.find(event.agent_id):
            try:
                _handle(install, event)
            except Retry as why:
                if timezone.now() - event.created_at < PATIENCE:
                    raise
                install.report(f"A message to the agent had to be dropped. {why}")
        if event.payload:
            _finish(event)


def _finish(event: Event) -> None:
    with atomic():
        rows.update(event, payload=None)


def _handle(install: Install, event: Event) -> None:
    act = ACTS[event.payload[0]](**event.payload[1])
    try:
        if isinstance(act, Post):
            _hear(install, event, act)
        elif isinstance(act, Click):
            member = _user_of_agent(install, event.agent, act)
            with atomic():
                _answer(install, event, act, press(member, act.action, act.target))
        elif isinstance(act, Whisper):
            with suppress(Refused):
                text = markup.literal(act.text)
                install.call("chat.postEphemeral", channel=act.channel, thread_ts=act.thread, user=act.user, text=text)
    except (Refusal, Refused) as why:
        with atomic():
            _answer(install, event, act, str(why))


def _answer(install: Install, event: Event, act: Act, text: str) -> None:
    # Someone who only chats in the agent's thread is refused once, not at every post.
    chatting = isinstance(act, Post) and not act.addressed
    key = f"answer:{act.channel}:{act.thread}:{act.user}" if chatting else f"answer:{event.key}"
    store(install, key, Whisper(act.user, act.channel, act.thread, text))
    _finish(event)


def _user_of_agent(install: Install, agent: Agent, act: Act) -> Member:
    member = member_for(install, agent, act.user)
    require_use(member, agent)
    return member


def _hear(install: Install, event: Event, post: Post) -> None:
    agent, thread = event.agent, post.thread or post.ts
    session = _session(install, post.channel, thread)
    if not post.addressed and not session:
        return
    member = _user_of_agent(install, agent, post)
    # There the agent reads from all of the member's meetings.
    if post.channel.startswith("D") and not was_posted(
        install, post.channel, post.thread, post.ts, post.user, post.text
    ):
        raise Refusal("I could not find that message in Slack, so I did nothing.")
    text = markup.read(post.text, install.bot_user_id, agent.name)
    if not text and not post.addressed:
        return  # a file, with no words
    link = ""
    if post.thread and points_at_a_link(text) and not _has_open_meeting(session):
        link = link_above(install, post.channel, thread, post.ts)
    with atomic():
        if not session:
            place = {"team": install.team_id, "channel": post.channel, "thread": thread}
            session = session_for(agent, member, KIND, install.session_key(post.channel, thread), place)
            if post.thread and post.channel.startswith("D"):
                _take_up_notice(session, member)
        hear(session, member, text or f"@{agent.name}", quoted=link)
        _finish(event)


def _has_open_meeting(session: Session | None) -> bool:
    return session is not None and access.asked_in(session).filter(state__in=Meeting.OPEN).exists()


def _take_up_notice(session: Session, member: Member) -> None:
    """A reply under a summary that came by direct message is about that meeting."""
    notices = member.notices.filter(agent_id=session.agent_id, receipt__slack__channel=session.place["channel"])
    for notice in notices.filter(confidential=True).only("subject", "receipt", "member_id"):
        if session.place["thread"] in notice.receipt[KIND]["posts"]:
            with suppress(Refusal):
                controls.discuss_in(member, access.find_meeting(member, notice.subject), session)


def forget_old_events() -> None:
    Event.objects.filter(payload__isnull=True, created_at__lt=timezone.now() - REMEMBERED).delete()
