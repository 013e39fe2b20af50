"""Reads the transcript and chat of a bot that has left. Any part of a recording may be null, for now or for good."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from urllib.parse import quote

from django.utils import timezone

from meetings.models import Bot
from meetings.providers.base import ProviderDown, Recording, Speech
from meetings.providers.fields import dig, loaded, moment, text
from meetings.providers.recall import client, payloads, transcribers
from meetings.transcript.lines import has_lines

# How long a transcript that Recall does not list is expected, by whether anything may have been said.
UNLISTED_WAIT = {True: timedelta(hours=1), False: timedelta(seconds=15)}
REFUSED = "refused"


def read(bot: Bot, recordings: list[Any], *, heard_at_once: bool) -> Recording:
    maybe_speech = not heard_at_once or bot.deaf or has_lines(bot.meeting_id)
    awaited = timezone.now() < bot.stage_at + UNLISTED_WAIT[maybe_speech]
    parts = [_read_one(bot, each, first=each is recordings[0], awaited=awaited) for each in recordings]
    chat = [message for part in parts for message in part.chat]
    pending = any(part.pending for part in parts)
    if any(part.pending and part.passages is None for part in parts):
        return Recording(None, chat, pending)  # the transcript is merged once, so it must be whole
    began, passages = moment(dig(recordings[0], "started_at")), []
    for recording, part in zip(recordings, parts, strict=True):
        later = ((moment(dig(recording, "started_at")) or began) - began).total_seconds() if began else 0
        passages += [[_moved(word, later) for word in words] if later else words for words in part.passages or ()]
    return Recording(passages if any(part.passages is not None for part in parts) else None, chat, pending)


def again(bot: Bot, recordings: list[Any], terms: Sequence[str]) -> Recording:
    """Willow pauses but never stops, so a bot with several recordings is rare, and keeps the transcript that it has."""
    if not bot.redone_transcript and len(recordings) == 1:
        if _state(recordings[0]) in ("processing", "paused"):
            return Recording(pending=True)
        _transcribe_again(bot, recordings[0], terms)
        return Recording(pending=True)
    transcript = _by_id(bot.redone_transcript)
    if url := _link(transcript):
        return Recording([payloads.words(passage) for passage in client.download(url)])
    return Recording(pending=transcript is not None and _state(transcript) not in ("failed", "deleted"))


def _moved(word: Speech, seconds: float) -> Speech:
    start, finish = (None if at is None else at + seconds for at in (word.start, word.finish))
    return word._replace(start=start, finish=finish)


def _state(artifact: object) -> str:
    return text(dig(artifact, "status", "code"))


def _link(transcript: object) -> str:
    return text(dig(transcript, "data", "download_url")) if _state(transcript) in ("done", "") else ""


def _read_one(bot: Bot, recording: object, *, first: bool, awaited: bool) -> Recording:
    events = dig(recording, "media_shortcuts", "participant_events")
    chat_url = dig(events, "data", "participant_events_download_url")
    try:
        happened = client.download(chat_url) if chat_url else []
    except ProviderDown:
        if bot.deaf:  # only that file can show an `opt out`
            raise
        happened = None
    chat = [payloads.chat(event) for event in happened or () if dig(event, "action") == "chat_message"]
    listed = dig(recording, "media_shortcuts", "transcript")
    # Willow pauses but never stops, so a transcript that it knows by id is the first recording's.
    transcript = _best_transcript(bot, recording, listed) if first else listed
    url = _link(transcript)
    passages = [payloads.words(passage) for passage in client.download(url)] if url else None
    if transcript is not None:
        coming = _state(transcript) not in ("failed", "deleted")
    else:
        coming = listed is None and _state(recording) == "done" and awaited
    unfinished = _state(recording) in ("processing", "paused")
    more_chat = happened is None or _state(events) == "processing"
    return Recording(passages, chat, (not url and (coming or unfinished)) or more_chat)


def _best_transcript(bot: Bot, recording: object, listed: object) -> object:
    if _link(listed):
        return listed
    if _state(listed) == "failed":
        if not bot.redone_transcript and _state(recording) == "done":
            _transcribe_again(bot, recording)
        return _by_id(bot.redone_transcript)
    return _by_id(bot.announced_transcript or (text(dig(listed, "id")) if _state(listed) == "done" else "")) or listed


def _by_id(transcript_id: str) -> object:
    return None if transcript_id in ("", REFUSED) else client.read(f"/transcript/{quote(transcript_id, safe='')}/")


def _transcribe_again(bot: Bot, recording: object, terms: Sequence[str] = ()) -> None:
    """From the audio. With no idempotency key: a second transcript does no harm, and a replayed failure would."""
    body = transcribers.afterwards(bot.meeting.language, terms)
    path = f"/recording/{quote(text(dig(recording, 'id')), safe='')}/create_transcript/"
    answer = client.call("POST", path, body, expect=[400, 404])
    bot.set(redone_transcript=text(dig(loaded(answer.body), "id"), 100) or REFUSED)
