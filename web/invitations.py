"""Getting a member into their account: by a link that an admin copies, or by mail."""

import logging
from smtplib import SMTPRecipientsRefused

from django.core.mail import send_mail
from django.db.models import ManyToOneRel
from django.template.loader import render_to_string

from agents.models import Agent
from willow.database.connection import release_connection
from willow.orgs.links import link_for
from willow.orgs.models import AuditEntry, Member
from willow.outbox.jobs import Retry, job

log = logging.getLogger(__name__)


def is_unused(member: Member) -> bool:
    """A member who never signed in may still have used Slack, mail or the API, and so have something to read."""
    if member.last_login or member.has_usable_password():
        return False
    return not any(
        relation.related_model._base_manager.filter(**{relation.field.name: member}).exists()
        for relation in Member._meta.get_fields(include_hidden=True)
        if isinstance(relation, ManyToOneRel) and relation.related_model not in (AuditEntry, Agent.members.through)
    )


def link_to_copy(member: Member) -> str | None:
    return link_for(member, "invitation") if member.is_active and is_unused(member) else None


@job("web.mail_link")
def mail_link(member_id: str) -> None:
    """An invitation, or for someone who has signed in before, a way to a new password."""
    if not (member := Member.objects.select_related("organization").filter(pk=member_id, is_active=True).first()):
        return
    subject = "Choose a new Willow password" if member.last_login else f"Join {member.organization.name} on Willow"
    body = render_to_string("web/mail/link.txt", {"member": member, "link": link_for(member, "password")})
    release_connection()
    try:
        send_mail(subject, body.strip(), None, [member.email])
    except SMTPRecipientsRefused as refused:
        if all(code < 500 for code, _ in refused.recipients.values()):
            raise Retry("the mail server asked to wait") from None
        log.warning("The mail server refused member %s's address", member.pk)
    except OSError as error:  # which SMTP's and Anymail's connection errors are
        raise Retry(f"the mail was not accepted ({type(error).__name__})") from None
