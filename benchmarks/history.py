"""Fills a database with finished meetings of seeded, made-up speech. Call it through `willow.shell`."""

import itertools
import json
import random
import uuid
from datetime import timedelta

SPEAKERS = ["Priya", "Marcus", "Elena", "Tom", "Mina", "Tomas"]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class Talk:
    """Words with the long-tailed frequencies of real speech."""

    def __init__(self, seed=0):
        self.chance = random.Random(seed)
        words = random.Random(0)
        self.words = ["".join(words.choices(SYLLABLES, k=words.randint(1, 3))) for _ in range(20_000)]
        self.weights = list(itertools.accumulate(1 / rank for rank in range(1, len(self.words) + 1)))

    def line(self):
        words = self.chance.choices(self.words, cum_weights=self.weights, k=self.chance.randint(3, 20))
        return self.chance.choice(SPEAKERS), " ".join(words).capitalize() + "."


def add_lines(meeting_ids, count, seed=0):
    """Gives each meeting `count` lines, 3.6 seconds apart: 2,000 are two hours."""
    from django.db import connection, transaction

    talk = Talk(seed)
    pool = [talk.line() for _ in range(min(20_000, count * len(meeting_ids)))]
    rows = (
        (str(meeting_id).replace("-", ""), f"seeded{number}", *talk.chance.choice(pool), number * 3.6, number * 3.6 + 3)
        for meeting_id in meeting_ids
        for number in range(count)
    )
    into = "meetings_line (meeting_id, fingerprint, speaker, text, start, finish)"
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            cursor.execute("ANALYZE")
        else:
            cursor.executemany(f"INSERT INTO {into} VALUES (%s, %s, %s, %s, %s, %s)", rows)


def settle():
    """Does now what the database would have done bit by bit, had all this come in an hour and not in seconds."""
    from django.db import connection

    with connection.cursor() as cursor:
        for sql in (
            ["VACUUM ANALYZE", "CHECKPOINT"]
            if connection.vendor == "postgresql"
            else ["PRAGMA wal_checkpoint(TRUNCATE)"]
        ):
            cursor.execute(sql)


def fill(count, lines_each=0, by="", hours_ago=2):
    """The first agent's owner brought them all, unless `by` names another. Returns the meetings, the latest first."""
    from django.utils import timezone

    from agents.models import Agent, Message, Notice, Session, Turn
    from meetings.models import Bot, Meeting, Request, Stage
    from willow.orgs.models import AuditEntry, Member

    agent, now, talk = Agent.objects.earliest("created_at"), timezone.now(), Talk()
    member = Member.objects.get(email=by) if by else agent.owner
    meetings = Meeting.objects.bulk_create(
        Meeting(
            organization_id=agent.organization_id,
            agent=agent,
            bringer=member,
            state="done",
            service="zoom",
            url="",
            room=uuid.uuid4().hex,
            provider="recall",
            language="en",
            **dict.fromkeys(("starts_at", "joined_at", "ended_at"), now - timedelta(hours=number + hours_ago)),
            limit_minutes=120,
            summary=talk.line()[1],
        )
        for number in range(count)
    )
    sessions = Session.objects.bulk_create(
        Session(agent=agent, member=member, key=f"api:{meeting.pk}", trigger="api") for meeting in meetings
    )
    pairs = list(zip(meetings, sessions, strict=True))
    Request.objects.bulk_create(Request(meeting=meeting, member=member, session=session) for meeting, session in pairs)
    sent = {"member": member, "role": "agent", "kind": "summary", "confidential": True}
    Message.objects.bulk_create(
        Message(session=session, text=meeting.summary, subject=meeting.pk, **sent) for meeting, session in pairs
    )
    Turn.objects.bulk_create(
        Turn(session=session, kind="message", member=member, author_verified=True, state="done") for session in sessions
    )
    Notice.objects.bulk_create(Notice(member=member, agent=agent, text=meeting.summary) for meeting in meetings)
    AuditEntry.objects.bulk_create(
        AuditEntry(organization_id=agent.organization_id, actor=member, action="meeting.requested", subject=meeting.pk)
        for meeting in meetings
    )
    Bot.objects.bulk_create(
        Bot(meeting=meeting, name=agent.name, stage=Stage.ENDED, collection="all", recording_deleted_at=now)
        for meeting in meetings
    )
    add_lines([meeting.pk for meeting in meetings], lines_each)
    return meetings


def fill_live(count, lines_each):
    """Meetings that are being recorded, each with the job that watches its bot. Prints their ids by bot."""
    from django.db import transaction
    from django.utils import timezone

    from meetings.bots.ordering import tend_bot
    from meetings.models import Bot, Meeting, Stage
    from meetings.providers.base import providers
    from willow.models import Mark

    now = timezone.now()
    began = now - timedelta(seconds=lines_each * 3.6)
    # In parts: a server that cannot write for a minute takes that for an outage, and replaces every bot.
    ids = [each.pk for first in range(0, count, 250) for each in fill(min(250, count - first), lines_each)]
    with transaction.atomic():
        Meeting.objects.filter(pk__in=ids).update(state="live", starts_at=began, joined_at=began, ended_at=None)
        Mark.touch(providers["recall"].mark("status-webhooks"))
        # Not before the stand-in has been told of these bots, however long their lines took to store.
        bots, first_check = list(Bot.objects.filter(meeting__in=ids)), timezone.now() + timedelta(seconds=20)
        for number, bot in enumerate(bots):
            bot.set(stage=Stage.RECORDING, remote_id=str(bot.pk), recording_since=began, collection="awaited")
            bot.set(recording_deleted_at=None, check_at=first_check + timedelta(seconds=300 * number / count))
            tend_bot.enqueue(bot.pk, at=bot.check_at)
    settle()
    print(json.dumps({str(bot.pk): str(bot.meeting_id) for bot in bots}))
