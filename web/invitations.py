"""Getting a member into their account: by a link that an admin copies, or by mail."""

from smtplib import SMTPRecipientsRefused

from django.core.mail import send_mail
from django.db.models import ManyToOneRel, Q, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from agents.buttons import Button
from agents.messages import notify
from agents.models import Agent, Notice
from meetings.core import access, lifecycle, sharing, teams
from meetings.features.action_items.models import Listing
from meetings.features.digests.models import Source, Subscription
from meetings.features.reminders.models import Reminder
from meetings.models import Meeting, Team
from willow.database.connection import release_connection
from willow.mail import for_header
from willow.orgs import audit
from willow.orgs.links import FIRST_TIME, link_for
from willow.orgs.models import AuditEntry, Member, Role
from willow.outbox.jobs import Retry, job
from willow.outbox.models import Job
from willow.outbox.transactions import atomic

MAILED, REFUSED = "member.mailed", "member.mail_refused"
# These hold nothing of the member's own. What a share gave is taken back when a copied invitation is accepted.
NOT_THEIR_OWN = (AuditEntry, Agent.members.through, Meeting.readers.through, Listing, Notice, Reminder, Subscription)
OF_TEAMS = (Team.members.through, Team.waiting.through)


def is_unused(member: Member) -> bool:
    """A member who never signed in may still have used Slack, mail or the API, and so have something to read."""
    return bool(unused_among([member]))


def unused_among(members: list[Member]) -> set[Member]:
    unused = {
        each.pk: each for each in members if not (each.last_login or each.has_usable_password() or each.is_operator)
    }
    for relation in Member._meta.get_fields(include_hidden=True):
        if unused and isinstance(relation, ManyToOneRel) and relation.related_model not in NOT_THEIR_OWN + OF_TEAMS:
            theirs = relation.related_model._base_manager.filter(**{f"{relation.field.name}__in": unused})
            for pk in theirs.values_list(relation.field.name, flat=True).distinct():
                del unused[pk]
    notices = Notice.objects.exclude(key__startswith=teams.NOTICE)
    told = set(notices.filter(member__in=unused).values_list("member_id", flat=True))
    return {each for each in unused.values() if each.pk not in told or not _own(notices, each).exists()}


def _own(notices: QuerySet[Notice], member: Member) -> QuerySet[Notice]:
    shared = map(str, member.shared_meetings.values_list("pk", flat=True))
    quoting = Source.objects.filter(meeting__readers=member).values("notice_id")
    return notices.filter(member=member).exclude(subject__in=shared, confidential=False).exclude(pk__in=quoting)


def link_to_copy(member: Member) -> str | None:
    return link_for(member, "invitation") if member.is_active and is_unused(member) else None


def hold_back_shares(member: Member) -> None:
    """Any admin may have kept the link for themselves, so a share that one of them could not read is asked for anew."""
    admins = list(_lately_admins(member).exclude(pk=member.pk))
    audit.record(member, sharing.CAME_BY_COPIED_LINK, member.pk)
    for team in member.teams.order_by("pk"):
        teams.agree_again(team, member, admins)
    for meeting in map(lifecycle.lock, lifecycle.lock_all(Meeting.objects.filter(pk__in=member.shared_meetings.all()))):
        if admins and all(access.may_read(admin, meeting) for admin in admins):
            continue
        lifecycle.remove_reader(meeting, member)
        if not meeting.erased:
            text = (
                f"{member.email} has joined Willow through a link that an admin passed on. Once you know that it was "
                "them, share your meeting with them again."
            )
            again = Button(label="Share it again", action="share", target=f"{meeting.pk}:{member.pk}")
            notify(meeting.bringer, meeting.agent, text, subject=str(meeting.pk), buttons=[again])


def _lately_admins(member: Member) -> QuerySet[Member]:
    """One who has stepped down may still hold a link."""
    entries = AuditEntry.objects.filter(organization=member.organization_id, at__gt=timezone.now() - FIRST_TIME)
    former = entries.filter(action="member.changed", detail__role=Role.MEMBER).values_list("subject", flat=True)
    return member.organization.members.filter(Q(role=Role.ADMIN) | Q(pk__in=list(former)))


def mailing(member: Member) -> dict[str, object]:
    """How the latest mail with a link has fared."""
    if owed := Job.objects.filter(key=f"{mail_link.name}:{member.pk}").first():
        return {"is_owed": owed.wake_at is not None, "error": owed.error}
    last = AuditEntry.objects.filter(subject=member.pk, action__in=(MAILED, REFUSED)).order_by("pk").last()
    return {"at": last.at, "refused": last.action == REFUSED} if last else {}


@job("web.mail_link")
def mail_link(member_id: str) -> None:
    """An invitation, or for someone who has signed in before, a way to a new password."""
    if not (member := Member.objects.select_related("organization").filter(pk=member_id, is_active=True).first()):
        return
    subject = "Choose a new Willow password" if member.last_login else f"Join {member.organization.name} on Willow"
    body = render_to_string("web/mail/link.txt", {"member": member, "link": link_for(member, "password")})
    release_connection()
    outcome = MAILED
    try:
        send_mail(for_header(subject), body.strip(), None, [member.email])
    except SMTPRecipientsRefused as refused:
        if all(code < 500 for code, _ in refused.recipients.values()):
            raise Retry("the mail server asked to wait") from None
        outcome = REFUSED
    except OSError as error:  # which SMTP's and Anymail's connection errors are
        raise Retry(f"the mail was not accepted ({type(error).__name__})") from None
    with atomic():
        audit.record_in(member.organization_id, None, outcome, member.pk)
