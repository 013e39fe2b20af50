"""Whose token a call carries: the connection's shared one, or the acting member's own and nobody else's."""

import time
from collections.abc import Callable
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from agents.messages import notify
from agents.models import Turn
from agents.tools.connections import oauth
from agents.tools.connections.errors import SignInNeeded, Unauthorized
from agents.tools.models import Auth, Connection, Credential
from willow.database.connection import release_connection
from willow.errors import Refusal
from willow.net import web_threads
from willow.orgs.models import Member
from willow.outbox.transactions import atomic

REFRESH_EARLY = timedelta(seconds=30)
REFRESH_TAKES = timedelta(seconds=15)
REMIND_AFTER = timedelta(hours=1)


def credential_of(connection: Connection, member: Member) -> QuerySet[Credential]:
    return Credential.objects.filter(connection=connection, member=member)


def is_signed_in(connection: Connection, member: Member) -> bool:
    return connection.auth == Auth.SHARED or credential_of(connection, member).exists()


def was_turned_down(connection: Connection, member: Member) -> bool:
    """They have been asked to connect their account, and have not done so since."""
    return member.notices.filter(key=f"sign-in:{connection.pk}", replaced=False).exists()


def using[T](connection: Connection, member: Member, work: Callable[[str], T]) -> T:
    """Gives `work` the token, and a fresh one if the server turns that down. Raises ServerFailed."""
    if connection.auth == Auth.SHARED:
        return work(connection.token)
    if not (credential := credential_of(connection, member).first()):
        raise SignInNeeded
    lapsing = credential.expires_at is not None and credential.expires_at < timezone.now() + REFRESH_EARLY
    try:
        if not (lapsing and credential.refresh_token):
            try:
                return work(credential.token)
            except Unauthorized as refusal:
                if refusal.scope or not credential.refresh_token:
                    raise
        return work(_refreshed(connection, credential))
    except Unauthorized as refusal:
        if refusal.scope:
            credential_of(connection, member).update(wanted_scope=refusal.scope[:1000])
        raise SignInNeeded from None


def _refreshed(connection: Connection, stale: Credential) -> str:
    row = Credential.objects.filter(pk=stale.pk)
    with web_threads.waiting():
        while not row.filter(refreshing_until__lte=timezone.now()).update(
            refreshing_until=timezone.now() + REFRESH_TAKES
        ):
            if not row.exists():
                raise SignInNeeded
            release_connection()
            time.sleep(0.05)
        try:
            if not (credential := row.first()):
                raise SignInNeeded
            if credential.token != stale.token:
                return str(credential.token)  # another call has just refreshed it
            tokens = oauth.refresh(connection, credential.refresh_token)
            row.update(**tokens)
            return tokens["token"]
        except Unauthorized:
            row.delete()
            raise
        finally:
            row.update(refreshing_until=timezone.now())


def require_signed_in(turn: Turn, connection: Connection) -> None:
    if not is_signed_in(connection, turn.member):
        raise ask_to_sign_in(turn, connection)


def ask_to_sign_in(turn: Turn, connection: Connection) -> Refusal:
    """The link goes to the member alone. The refusal returned, which the model sees, holds none."""
    member, agent, key = turn.member, turn.session.agent, f"sign-in:{connection.pk}"
    with atomic():
        if not member.notices.filter(key=key, replaced=False, created_at__gt=timezone.now() - REMIND_AFTER).exists():
            text = f"{agent.name} needs you to connect your {connection.name} account. Then ask it again."
            notify(member, agent, text, key=key, buttons=[{"label": "Connect", "url": connection.page_url}])
    return Refusal(
        f"{member.display_name} has to connect their {connection.name} account, and has been told privately."
    )
