"""Where things go: to the thread, or by direct message when another company could read them there."""

from contextlib import suppress

from agents.access import may_use, require_use
from agents.buttons import Button
from agents.messages import notify, pass_on
from agents.models import Message, Notice
from agents.triggers import Undeliverable
from meetings.core import access
from meetings.models import Meeting
from triggers.slack import audience, markup
from triggers.slack.client import Json, Refused
from triggers.slack.install import KIND, Install
from triggers.slack.layout import lay_out, pack
from triggers.slack.people import user_for
from triggers.slack.posting import Posting, note
from willow.errors import NotFound
from willow.orgs import audit
from willow.orgs.models import Member
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

RELEASE = "slack_post"


def to_thread(message: Message) -> None:
    install, place = Install.find(message.session.agent_id), message.session.place
    if not install or install.team_id != place["team"]:
        raise Undeliverable("The agent is no longer connected to that Slack workspace.")
    released = "released" in message.receipt
    if "held_for" in message.receipt and not released:
        return
    try:
        if message.confidential and not released and (channel := _shared_channel(install, place["channel"])):
            _hold(install, message, channel)
        else:
            Posting(install, message, place["channel"], place["thread"]).send(lay_out(message))
            audience.on_posted(message)
    except Refused as refused:
        install.report(f"A post to the channel {place['channel']} failed. {refused}")
        raise
    install.report("")


def to_member(notice: Notice) -> bool:
    if not (install := Install.find(notice.agent_id)) or not (user := user_for(install, notice.member)):
        return False
    channel = install.call("conversations.open", users=user)["channel"]["id"]
    Posting(install, notice, channel, None).send(lay_out(notice))
    return True


def _shared_channel(install: Install, channel_id: str) -> Json | None:
    """Asked at each sending, since a channel can be shared at any time. If Slack will not say, nothing is posted."""
    if channel_id.startswith("D"):  # a direct message with the agent
        return None
    channel: Json = install.call("conversations.info", channel=channel_id)["channel"]
    unexplained = channel.get("is_shared") and not channel.get("is_org_shared")
    return channel if channel.get("is_ext_shared") or channel.get("is_pending_ext_shared") or unexplained else None


def _meeting_of(message: Message) -> Meeting | None:
    return next((each for each in access.asked_in(message.session) if str(each.pk) == message.subject), None)


def _hold(install: Install, message: Message, channel: Json) -> None:
    """Gives the message to the bringer, who decides whether the channel gets it."""
    session, meeting = message.session, _meeting_of(message)
    bringer = meeting.bringer if meeting else message.member
    is_summary, name = message.kind == "summary", f"#{channel['name']}" if "name" in channel else "the conversation"
    why = (
        f"This channel is shared with another company, so I sent the {'summary' if is_summary else 'answer'} "
        f"to {bringer.display_name}, who can post it here."
    )
    with suppress(Refused):
        posting = Posting(install, message, session.place["channel"], session.place["thread"], slot="explanation")
        posting.send(pack([markup.literal(why)]))

    turn = None if is_summary else message.turn
    preface = f"{turn.author_name} asked in {name}: {turn.text}\n\n" if turn else ""
    release = Button(label=f"Post in {name}", action=RELEASE, target=str(message.pk))
    readers = {bringer: [*message.buttons, release]}
    if meeting and access.may_read(message.member, meeting):
        readers.setdefault(message.member, message.buttons)
    with atomic():
        if note(message, "held_for", str(bringer.pk)):
            for reader, buttons in readers.items():
                pass_on(message, reader, preface=preface, buttons=buttons)


@atomic()
def press_release(member: Member, target: str) -> str:
    held = Message.objects.filter(session__trigger=KIND, receipt__held_for=str(member.pk))
    is_id = target.isdecimal() and len(target) < 19
    if not is_id or not (message := held.select_for_update(of=["self"]).filter(pk=target).first()):
        raise NotFound("That is not yours to post, or its meeting has been erased.")
    require_use(member, message.session.agent)
    if "released" in message.receipt:
        return "You have already posted it."
    note(message, "released", True)
    audit.record(member, "slack.released", message.subject)
    post_released.enqueue(message.pk, owner=member.organization_id)
    return "I'm posting it in the thread."


@job("slack.post_released", max_pause=60)
def post_released(message_id: str) -> None:
    if not (message := Message.objects.filter(pk=message_id).select_related("session__agent").first()):
        return
    bringer, agent = Member.objects.get(pk=message.receipt["held_for"]), message.session.agent
    try:
        if not may_use(bringer, agent):
            raise Undeliverable("You may no longer use this agent.")
        to_thread(message)
    except Undeliverable as why:
        with atomic():
            del message.receipt["released"]  # so that the button works again
            note(message, "held_for", str(bringer.pk))
            notify(bringer, agent, f"{agent.name} could not post it. {why}")
