"""What the reader of a meeting's notes should know was missed."""

from meetings.models import Bot, Meeting, Orders
from meetings.providers import endings
from meetings.providers.base import providers


def live_feed_falls_short(meeting: Meeting, bots: list[Bot]) -> bool:
    provider = providers[meeting.provider]
    unsure = provider.loses_events or not provider.hears_at_once(meeting.language)
    return any(
        (unsure or bot.deaf or bot.unheard_until) and bot.recording_since and not bot.has_final_transcript
        for bot in bots
    )


def gaps_in(meeting: Meeting, bots: list[Bot]) -> list[str]:
    recorded = [bot for bot in bots if bot.recording_since]
    ended = {bot.ending for bot in recorded}
    gaps = {
        "The final transcript was not available, so this may be partial.": live_feed_falls_short(meeting, bots),
        "The bot was withdrawn during the call, so part of it was missed.": any(
            b.deaf and b.orders == Orders.DISMISSED for b in bots
        ),
        "The bot dropped out early, so this may be partial.": ended & {endings.Ending.CRASHED, endings.Ending.UNKNOWN},
        "The provider ran out of credit, so the rest was missed.": endings.Ending.OUT_OF_CREDIT in ended,
        "The provider failed to transcribe some of the call.": any(bot.transcription_error for bot in bots),
        "The agent was removed from the call, so the rest was missed.": endings.Ending.REMOVED in ended,
        "The agent left at its time limit, so the rest was missed.": endings.Ending.TIME_LIMIT in ended,
        "Recording was paused for part of the call.": meeting.paused_seconds or any(bot.paused_at for bot in bots),
        f"The agent left before the call ended. {meeting.reason}": meeting.reason,
    }
    return [sentence for sentence, applies in gaps.items() if applies]
