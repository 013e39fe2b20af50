from datetime import datetime, timedelta
from urllib.parse import quote

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone

from meetings.models import Bot, Stage
from meetings.providers.attendee import captions, client, order, payloads, webhooks
from meetings.providers.base import (
    BotEvent,
    Caption,
    Chat,
    Provider,
    ProviderDown,
    ProviderRefused,
    Recording,
    Status,
)
from meetings.providers.endings import Ending
from meetings.providers.fields import dig, items, loaded, moment, text
from meetings.text.links import Link
from meetings.text.services import Service
from willow.doctor import Finding, has_public_address
from willow.net.refusals import refused_fields

FINAL = ("ended", "fatal_error", "data_deleted")
GONE = ("leaving", "post_processing", *FINAL)
PROJECT_TROUBLES = {
    "credit": "The Attendee account is out of credit; ask Willow's operator to top it up.",
    "zoom": "Attendee has no Zoom app set up; ask Willow's operator to add its credentials to the project.",
    "concurrent": "Attendee is running all the bots that it allows; ask again later.",
}


class Attendee(Provider):
    name = "attendee"
    label = "Attendee"
    loses_events = True
    reads_chat_while_paused = True
    longest_lead = timedelta(days=2 * 365)
    least_lead = timedelta(minutes=2)

    def why_unready(self) -> str | None:
        if not settings.ATTENDEE_API_KEY:
            return "No meeting provider is set up: the operator must set ATTENDEE_API_KEY."
        if not webhooks.keys():
            return "The operator must set ATTENDEE_WEBHOOK_SECRET to the project's webhook secret, as it is shown."
        if not settings.ATTENDEE_BASE_URL and not (has_public_address() and settings.BASE_URL.startswith("https://")):
            return "Attendee cannot reach this server: the operator must set WILLOW_BASE_URL to a public https name."
        return None

    def why_unsupported(self, link: Link) -> str | None:
        return order.why_unsupported(link)

    def check(self) -> Finding:
        if why := self.why_unready():
            return Finding("broken" if settings.ATTENDEE_API_KEY else "off", "Agents cannot join real calls.", why)
        try:
            client.read("/bots", deduplication_key="willow-none")
        except (ProviderDown, ProviderRefused) as why_not:
            return Finding("broken", f"{str(why_not).rstrip('.')}.", "See docs/attendee.md.")
        return Finding("ok", f"Attendee at {client.base_url()}.")

    def webhook_secrets(self) -> list[str]:
        return list(settings.ATTENDEE_WEBHOOK_SECRETS)

    def languages(self) -> set[str]:
        return {"auto", *(captions.language_of(each) for codes in captions.CODES.values() for each in codes)}

    def transcribes(self, language: str, service: str | None) -> bool:
        services = [service] if service in captions.CODES else captions.CODES
        return language == "auto" or any(captions.nearest(language, each) for each in services if each)

    def read_webhook(self, request: HttpRequest) -> BotEvent | None:
        return webhooks.read_webhook(request)

    def create(self, bot: Bot, join_at: datetime | None) -> str:
        answer = client.call("POST", "/bots", order.order(bot, join_at), expect=[400])
        if answer.ok and (remote_id := text(dig(loaded(answer.body), "id"), 100)):
            return remote_id
        error = text(dig(loaded(answer.body), "error")).casefold()
        if answer.ok or error.startswith("deduplication key"):
            raise ProviderDown("Attendee has the bot already", 0)  # the next try finds it
        if dig(loaded(answer.body), "join_at") and join_at and join_at < timezone.now() + self.least_lead:
            raise ProviderDown("Attendee took the start to be past", did_nothing=True)
        fields = ", ".join(refused_fields(answer.body)) or "it named no field"
        otherwise = (
            f"Attendee did not accept the order for a bot ({fields}); check the link, or tell Willow's operator."
        )
        raise ProviderRefused(next((why for word, why in PROJECT_TROUBLES.items() if word in error), otherwise))

    def find(self, bot: Bot) -> str | None:
        found = client.read_all("/bots", deduplication_key=order.deduplication_key(bot))
        return next((text(dig(each, "id"), 100) for each in found), None)

    def statuses(self, bot: Bot) -> list[Status]:
        if (remote := client.read(_path(bot))) is None:
            return [Status(Stage.ENDED, bot.stage_at, Ending.UNKNOWN, "bot_not_found")]
        return payloads.statuses(remote)

    def heard_since(self, bot: Bot, since: datetime | None) -> tuple[list[Caption], list[Chat]]:
        query = {"updated_after": since.isoformat()} if since else {}
        lines = map(payloads.caption, items(client.read(_path(bot, "/transcript"), **query)))
        chat = map(payloads.chat, client.read_all(_path(bot, "/chat_messages"), **query))
        return list(filter(None, lines)), list(chat)

    def withdraw(self, bot: Bot) -> bool:
        if bot.stage < Stage.JOINING and (gone := client.call("DELETE", _path(bot), expect=[400, 404])).status != 400:
            return gone.ok
        if (left := client.call("POST", _path(bot, "/leave"), expect=[400, 404])).status != 400:
            return left.ok
        if (remote := client.read(_path(bot))) is None or dig(remote, "state") in GONE:
            return False
        # In the minutes before its start a bot takes no orders, so it is sent away as it begins to join.
        until_start = ((moment(dig(remote, "join_at")) or timezone.now()) - timezone.now()).total_seconds()
        raise ProviderDown("Attendee can neither cancel nor dismiss the bot yet", min(max(until_start - 2, 1), 30))

    def say(self, bot: Bot, text: str, to: str | None = None) -> None:
        body = {"to": "everyone", "message": order.message(bot.meeting, text)}
        if to is not None:
            if bot.meeting.service != Service.ZOOM:
                return  # elsewhere it would go to everyone
            body |= {"to": "specific_user", "to_user_uuid": to}
        if not client.call("POST", _path(bot, "/send_chat_message"), body, expect=[400]).ok:
            if _state(bot) in ("joining_breakout_room", "leaving_breakout_room"):
                raise ProviderDown("The bot is between rooms", 2, did_nothing=True)
            raise ProviderRefused("Attendee would not post it.")

    def play(self, bot: Bot, mp3: str) -> None:
        if not client.call("POST", _path(bot, "/output_audio"), {"type": "audio/mp3", "data": mp3}, expect=[400]).ok:
            raise ProviderRefused("Attendee would not play it.")

    def set_paused(self, bot: Bot, paused: bool) -> None:
        answer = client.call("POST", _path(bot, "/pause_recording" if paused else "/resume_recording"), expect=[400])
        # It waits only a second for the bot, so the change may have happened all the same.
        if not answer.ok and _state(bot) not in ("joined_recording_paused" if paused else "joined_recording", *GONE):
            raise ProviderDown("Attendee did not change the recording")

    def recording(self, bot: Bot) -> Recording:
        # The state first: only what is read after it became final is whole.
        if (state := _state(bot)) in (None, "data_deleted"):
            return Recording()
        lines, chat = self.heard_since(bot, None)
        if state not in FINAL:
            return Recording(None, chat, pending=True)
        return Recording([[each.as_speech(bot.recording_since or lines[0].at)] for each in lines], chat)

    def delete_recording(self, bot: Bot) -> None:
        refused = client.call("POST", _path(bot, "/delete_data"), expect=[400, 404]).status == 400
        if refused and _state(bot) not in (None, "data_deleted"):
            raise ProviderDown("Attendee is still processing the bot")


def _path(bot: Bot, command: str = "") -> str:
    return f"/bots/{quote(bot.remote_id, safe='')}{command}"


def _state(bot: Bot) -> str | None:
    """None for a bot that Attendee no longer has."""
    remote = client.read(_path(bot))
    return None if remote is None else text(dig(remote, "state"))
