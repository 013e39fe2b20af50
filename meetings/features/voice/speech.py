"""Turns a sentence into MP3, at an OpenAI-compatible speech server or at ElevenLabs."""

import io
from typing import NamedTuple
from urllib.parse import quote

import orjson
from django.conf import settings
from tinytag import TinyTag, TinyTagException

from meetings.providers.base import MAX_CLIP_BYTES
from willow.doctor import Finding
from willow.errors import Refusal
from willow.net import http_client

TIMEOUT_SECONDS = 15
NOT_SET_UP = "No speech server is set up: the operator must set WILLOW_SPEECH_URL or ELEVENLABS_API_KEY."


class SpeechFailed(Refusal):
    """The message is a sentence for the bringer or an admin."""


class Sound(NamedTuple):
    mp3: bytes
    seconds: float


def is_set_up() -> bool:
    return bool(settings.SPEECH_URL or settings.ELEVENLABS_API_KEY)


def voices() -> list[tuple[str, str]]:
    """Those that the operator offers, each with its label. Servers have no common way to list them."""
    return [(each.rpartition("=")[2].strip(), each.partition("=")[0].strip()) for each in settings.SPEECH_VOICES]


def require_voice(chosen: str) -> str:
    if not is_set_up():
        raise SpeechFailed(NOT_SET_UP)
    if voice := chosen or next((name for name, _ in voices()), "alloy" if settings.SPEECH_URL else ""):
        return voice
    raise SpeechFailed("Choose a voice: ElevenLabs needs the id of one.")


def make(text: str, chosen_voice: str) -> Sound:
    voice = require_voice(chosen_voice)
    if settings.SPEECH_URL:
        url = f"{settings.SPEECH_URL}/audio/speech"
        headers = {"Authorization": f"Bearer {settings.SPEECH_API_KEY}"} if settings.SPEECH_API_KEY else {}
        body = {"model": settings.SPEECH_MODEL or "tts-1", "input": text, "voice": voice, "response_format": "mp3"}
    else:
        url = f"{settings.ELEVENLABS_BASE_URL}/v1/text-to-speech/{quote(voice, safe='')}?output_format=mp3_44100_64"
        headers = {"xi-api-key": settings.ELEVENLABS_API_KEY}
        body = {"model_id": settings.SPEECH_MODEL or "eleven_multilingual_v2", "text": text}
    try:
        answer = http_client.send(
            "POST",
            url,
            trusted=True,
            follow=False,
            body=orjson.dumps(body),
            headers={"Content-Type": "application/json", **headers},
            timeout=TIMEOUT_SECONDS,
            max_bytes=MAX_CLIP_BYTES,
        )
    except http_client.Unanswered as why:
        raise SpeechFailed(f"The speech server failed: {why}.") from None
    if answer.status in (401, 403):
        raise SpeechFailed("The speech server did not accept Willow's key; tell the operator.")
    if not answer.ok:
        advice = "; check the voice and WILLOW_SPEECH_MODEL" if answer.status in (400, 404, 422) else ""
        raise SpeechFailed(f"The speech server answered {answer.status}{advice}.")
    return Sound(answer.body, _seconds(answer.body))


def _seconds(mp3: bytes) -> float:
    try:
        read = TinyTag.get(file_obj=io.BytesIO(mp3), tags=False)
    except TinyTagException:
        read = None
    if not read or not read.duration or read.mime_type != "audio/mpeg":
        raise SpeechFailed("The speech server's answer was not MP3.")
    return read.duration


def check() -> Finding:
    if not is_set_up():
        return Finding("off", "Agents cannot be given a voice.", "See docs/voice.md.")
    if not (settings.SPEECH_URL or voices()):
        return Finding("ok", "ElevenLabs, untried.", "List a voice in WILLOW_SPEECH_VOICES to have it tried.")
    try:
        make("Hello.", "")
    except SpeechFailed as why:
        return Finding("broken", str(why), "See docs/voice.md.")
    return Finding("ok", f"It speaks as {require_voice('')}.")
