"""Deleting a member. What they shared stays with its readers; all else of theirs goes."""

from datetime import datetime, timedelta

from django.db import models
from django.db.models import Q
from django.utils import timezone

from agents import actions as agents
from agents.erasure import blanked
from agents.models import Access, Message, Notice, Session, Turn
from meetings.core import controls
from meetings.features.advisors import actions as advisors
from meetings.features.preparation.models import Plan
from meetings.models import Meeting, Request, State
from meetings.transcript.corrections import swapped
from operations import scrubbing
from operations.leaving.handing import shared_by
from operations.leaving.models import Offer
from operations.privacy import listing, sweeping
from operations.privacy.models import Kind, PrivacyRequest
from triggers.calendar.models import Invitation, Version
from triggers.email.models import Thread
from willow.api.idempotency import erase_responses
from willow.orgs import audit, deleted
from willow.orgs.actions import MemberChange, access_changed, change_member, require_admin
from willow.orgs.models import Member
from willow.outbox.jobs import job
from willow.outbox.transactions import atomic

# Every other row that would go with the member's own is deleted, so a new table needs no line here.
DEALT_WITH_APART = (Meeting, Session, Offer)


@atomic()
def delete_member(actor: Member, member: Member) -> None:
    require_admin(actor)
    change_member(actor, member, MemberChange(is_active=False))
    request = PrivacyRequest.objects.create(organization=member.organization, kind=Kind.MEMBER, keys=str(member.pk))
    audit.record(actor, "member.deleted", member.pk)
    _take_the_name(member)
    delete_account.enqueue(request.pk, owner=member.organization_id)


def _take_the_name(member: Member) -> None:
    old, new = member.email, f"{member.pk.hex}{deleted.DOMAIN}"
    # An invitation goes on under the new address for as long as a colleague may take it over.
    Version.objects.filter(agent__organization=member.organization_id, sender=old).update(sender=new)
    Invitation.objects.filter(agent__organization=member.organization_id, organizer=old).update(organizer=new)
    # They would otherwise count as an outsider, to whom notes may be released.
    for version in Version.objects.filter(agent__organization=member.organization_id).defer("event"):
        if old in (version.copied or ()):
            version.copied.remove(old)
            version.save(update_fields=["copied"])
    naming = Notice.objects.filter(member__organization=member.organization_id, text__contains=old)
    for pk, text in naming.values_list("pk", "text"):
        naming.filter(pk=pk).update(text=swapped(text, old, deleted.NAME.lower()))
    plans = Plan.objects.filter(meeting__organization=member.organization_id)
    for plan in plans.filter(Q(people__icontains=old) | Q(event_people__icontains=old)):
        lists = {name: [each for each in getattr(plan, name) if each != old] for name in ("people", "event_people")}
        plans.filter(pk=plan.pk).update(**lists)
    member.email, member.name, member.time_zone, member.last_login = new, deleted.NAME, "UTC", None
    member.is_active = member.is_operator = False
    member.set_unusable_password()
    member.save()


@job("operations.delete_account")
def delete_account(request_id: str) -> datetime | None:
    if not (request := PrivacyRequest.objects.filter(pk=request_id, done_at=None).first()):
        return None
    if not request.searched:
        listing.append(listing.stored(pk=request.pk))
    if not (member := Member.objects.filter(pk=request.keys).first()):
        return None  # they joined after the backup that this database came from
    with atomic():
        PrivacyRequest.objects.filter(pk=request.pk).update(searched=True)
        if not member.email.endswith(deleted.DOMAIN):  # that backup brought them back
            _take_the_name(member)
            access_changed.send(None, organization_id=member.organization_id)
        for agent in member.owned_agents.filter(access=Access.PERSONAL, deleted=False).order_by("pk"):
            agents.retire(agent)
    offers = Offer.objects.filter(giver=member, expires_at__gt=timezone.now())
    _clear_meetings(member, offers, request.restored)
    if member.brought_meetings.filter(state__in=(*Meeting.OPEN, State.ENDED)).exists():
        return timezone.now() + timedelta(minutes=1)  # a shared call's summary needs the conversation that asked
    with atomic():
        _delete_rows(member, offers)
        scrubbing.ask()
        if offers.exists():
            return timezone.now() + timedelta(days=1)
        PrivacyRequest.objects.filter(pk=request.pk).update(done_at=timezone.now())
    return None


def _clear_meetings(member: Member, offers: models.QuerySet[Offer], restored: bool) -> None:
    """A backup does not know what was held, shared or handed over since. What was deleted is listed by itself."""
    brought = member.brought_meetings.filter(deleted=False).exclude(offers__in=offers)
    staying = set((brought if restored else shared_by(member).exclude(joined_at=None)).values_list("pk", flat=True))

    def clear(meeting: Meeting) -> None:
        if meeting.pk not in staying:
            controls.wipe(meeting, "The member who brought the agent was deleted.")
        else:  # only its bringer saw these
            Meeting.objects.filter(pk=meeting.pk).update(instructions="", left_out=[])
            Meeting.objects.filter(pk=meeting.pk, joined_at=None).update(url="", title="", room_brief="")
            advisors.on_erased(meeting=meeting)
            erase_responses(str(meeting.pk))

    if failure := sweeping.in_each(brought.values_list("pk", flat=True), clear):
        raise failure


def _delete_rows(member: Member, offers: models.QuerySet[Offer]) -> None:
    erase_responses(str(member.pk))
    spoken_in = set(Turn.objects.filter(member=member).values_list("session_id", flat=True))
    for relation in Member._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ManyToOneRel) and relation.related_model not in DEALT_WITH_APART:
            theirs = relation.related_model._base_manager.filter(**{relation.field.name: member})
            if relation.on_delete is models.CASCADE:
                theirs.delete()
    Offer.objects.filter(giver=member).exclude(pk__in=offers).delete()
    # A thread that they began may hold what colleagues wrote and asked for.
    unused = member.sessions.exclude(invitations__offers__in=offers)
    for model in Message, Turn, Request:
        unused = unused.filter(~models.Exists(model.objects.filter(session=models.OuterRef("pk"))))
    threads = set(Thread.objects.filter(sessions__in=unused).values_list("pk", flat=True))
    Invitation.objects.filter(session__member=member).exclude(offers__in=offers).delete()
    unused.delete()
    Thread.objects.filter(pk__in=threads, sessions=None).update(subject="")
    in_use = Invitation.objects.filter(agent=models.OuterRef("agent"), key=models.OuterRef("key"))
    Version.objects.filter(~models.Exists(in_use), sender=member.email).delete()
    for session in Session.objects.filter(pk__in=spoken_in):
        blanked.send(None, session=session)  # a platform's copy of it holds their words
