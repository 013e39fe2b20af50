"""Slack's front door. A listener stores what matters and returns; if it fails, Slack is told so and tries again."""

import re
from collections.abc import Mapping

from slack_bolt import Ack, App, BoltContext, BoltRequest, BoltResponse
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.signature import SignatureVerifier

from agents.models import Session
from triggers.slack import hearing
from triggers.slack.client import REMOVED, Json, web_client
from triggers.slack.install import Install
from triggers.slack.layout import read_button
from willow.errors import Refusal
from willow.net.http_server import Malformed
from willow.outbox.transactions import atomic

# What a person's new post can be. Edits, deletions and joins have other subtypes.
WRITTEN = (None, "file_share", "thread_broadcast", "me_message")


class BadSignature(Refusal):
    status = 401


def over_http(install: Install, body: bytes, headers: Mapping[str, str]) -> BoltResponse:
    """An App holds one secret and parses before it verifies, so the signature is checked here."""
    try:
        signed = install.signing_secret and SignatureVerifier(install.signing_secret).is_valid(
            body, headers.get("X-Slack-Request-Timestamp", ""), headers.get("X-Slack-Signature", "")
        )
    except ValueError, TypeError, OverflowError:
        signed = False
    if not signed:
        if "X-Slack-Signature" in headers:
            install.saw("unsigned")
        raise BadSignature("The signature does not match.")
    try:
        request = BoltRequest(body=body.decode(), headers={"content-type": headers.get("Content-Type", "")})
    except ValueError, TypeError, AttributeError, KeyError:
        request = None
    if not request or not isinstance(request.body, dict) or not isinstance(request.body.get("event", {}), dict):
        raise Malformed("The body is not one of Slack's.")
    return dispatch(install, request)


def dispatch(install: Install, request: BoltRequest) -> BoltResponse:
    install.saw("heard")
    # An app that its owner went on to install elsewhere signs that workspace's events with the same secret.
    same_grid = install.enterprise_id and request.context.enterprise_id == install.enterprise_id
    if "event" in request.body and request.context.team_id not in (None, install.team_id) and not same_grid:
        return BoltResponse(status=200)
    request.context["install"] = install
    answer = app.dispatch(request)
    return BoltResponse(status=200) if answer.status == 404 else answer  # failures get a subscription switched off


def _authorize(context: BoltContext) -> AuthorizeResult:
    install = context["install"]
    return AuthorizeResult(
        enterprise_id=install.enterprise_id,
        team_id=install.team_id,
        bot_id=install.bot_id,
        bot_user_id=install.bot_user_id,
    )


# One App serves every agent: each request brings its install along.
app = App(
    name="willow",
    client=web_client(None),
    authorize=_authorize,
    process_before_response=True,
    request_verification_enabled=False,
)


@app.event("app_mention")
@app.event("message")
def on_post(event: Json, context: BoltContext) -> None:
    # Two agents that heard each other would talk for ever.
    if event.get("subtype") not in WRITTEN or event.get("bot_id") or event.get("edited") or not event.get("user"):
        return
    install, text = context["install"], event.get("text") or ""
    channel, thread = event["channel"], event.get("thread_ts")
    mentioned = re.findall(r"<@(\w+)[|>]", text)
    addressed = event["type"] == "app_mention" or event.get("channel_type") == "im" or install.bot_user_id in mentioned
    # In the agent's own thread a post is for the agent, unless it opens by naming someone else.
    if addressed or (thread and not text.startswith(("<@", "<!")) and hearing.is_own_thread(install, channel, thread)):
        post = hearing.Post(event["user"], channel, thread, event["ts"], text, addressed)
        hearing.store(install, f"{channel}:{post.ts}", post)


@app.action(re.compile(""))
def on_click(ack: Ack, body: Json, action: Json, context: BoltContext) -> None:
    if pressed := read_button(action):  # a link's button is reported too
        user, thread = body["user"]["id"], body.get("message", {}).get("thread_ts")
        click = hearing.Click(user, body["channel"]["id"], thread, *pressed)
        hearing.store(context["install"], f"click:{user}:{action.get('action_ts') or body['trigger_id']}", click)
    ack()


@app.event("app_uninstalled")
@app.event("tokens_revoked")
def on_removed(event: Json, context: BoltContext) -> None:
    install = context["install"]
    if event["type"] == "app_uninstalled" or install.bot_user_id in event["tokens"].get("bot", ()):
        install.report(REMOVED)


@app.event("channel_id_changed")
def on_channel_renumbered(event: Json, context: BoltContext) -> None:
    """A private channel gets a new id when it is first shared."""
    install, old, new = context["install"], event["old_channel_id"], event["new_channel_id"]
    with atomic():
        for session in Session.objects.filter(agent_id=install.agent_id, key__startswith=install.session_key(old, "")):
            session.key, session.place["channel"] = install.session_key(new, session.place["thread"]), new
            session.save(update_fields=["key", "place"])


@app.event(re.compile(""))
def on_anything_else() -> None:
    """Bolt would otherwise log a warning for each."""
