"""A speech server, with OpenAI's address and ElevenLabs', and what the providers' stand-ins make of its MP3.

The sound is real MP3 of the length that the words would take. Its title tag holds them, for a test to read.
"""

import base64
import binascii
import re
import time
from dataclasses import dataclass
from functools import cache

import lameenc
import miniaudio

from tests.standins.server import Response, StandIn

SECONDS_A_WORD = 0.4
RATE = 24_000


@cache
def hum(seconds):
    encoder = lameenc.Encoder()
    encoder.set_in_sample_rate(RATE)
    encoder.set_channels(1)
    encoder.set_bit_rate(48)
    encoder.set_quality(7)
    wave = (b"\x00\x10" * 60 + b"\x00\xf0" * 60) * int(seconds * RATE / 120)
    return bytes(encoder.encode(wave) + encoder.flush())


def _sized(content):
    return bytes(len(content) >> shift & 0x7F for shift in (21, 14, 7, 0))


def mp3_of(text):
    title = b"\x03" + text.encode()
    frame = b"TIT2" + _sized(title) + b"\0\0" + title
    return b"ID3\x04\0\0" + _sized(frame) + frame + hum(len(text.split()) * SECONDS_A_WORD)


@dataclass
class Clip:
    mp3: bytes
    seconds: float
    start: float
    stopped_at: float | None = None

    @property
    def text(self):
        return self.mp3[21 : 20 + (self.mp3[16] << 7 | self.mp3[17])].decode()

    @property
    def end(self):
        return min(self.start + self.seconds, self.stopped_at or float("inf"))


def read_clip(encoded, most_chars):
    """None unless it is standard base64, within the limit, of MP3 that decodes."""
    try:
        mp3 = base64.b64decode(encoded, validate=True)
        return Clip(mp3, miniaudio.mp3_get_info(mp3).duration, time.time()) if len(encoded) <= most_chars else None
    except binascii.Error, miniaudio.DecodeError:
        return None


class Speech(StandIn):
    key = "speech-test-key"
    voices = ("alloy", "nova", "JBFqnCBsd6RMkjVDRZzb")

    def __init__(self):
        super().__init__()
        self.make = mp3_of

    def environment(self):
        return {"WILLOW_SPEECH_URL": f"{self.url}/v1", "WILLOW_SPEECH_API_KEY": self.key}

    def handle(self, request):
        if request.method != "POST" or request.headers["Content-Type"] != "application/json":
            return Response(405, {"detail": "Method Not Allowed"})
        if request.path == "/v1/audio/speech":
            return self._as_openai(request, request.json)
        if found := re.fullmatch(r"/v1/text-to-speech/(\w+)", request.path):
            return self._as_elevenlabs(request, request.json, found[1])
        return Response(404, {"detail": "Not Found"})

    def _as_openai(self, request, body):
        if request.headers.get("Authorization") != f"Bearer {self.key}":
            return Response(401, {"error": {"code": "invalid_api_key"}})
        known = body.keys() <= {"model", "input", "voice", "response_format", "speed", "instructions"}
        if not (known and body.get("model") and body.get("voice") in self.voices and 0 < len(body["input"]) <= 4096):
            return Response(400, {"error": {"type": "invalid_request_error"}})
        assert body.get("response_format", "mp3") == "mp3"
        return Response(200, self.make(body["input"]), {"Content-Type": "audio/mpeg"})

    def _as_elevenlabs(self, request, body, voice):
        if request.headers.get("xi-api-key") != self.key:
            return Response(401, {"detail": {"status": "invalid_api_key"}})
        if voice not in self.voices:
            return Response(404, {"detail": {"status": "voice_not_found"}})
        is_mp3 = re.fullmatch(r"mp3_(22050_32|44100_(32|64|96|128))", request.query["output_format"])
        if not (is_mp3 and body.keys() <= {"text", "model_id"} and body["model_id"].startswith("eleven_")):
            return Response(422, {"detail": [{"type": "value_error"}]})
        return Response(200, self.make(body["text"]), {"Content-Type": "audio/mpeg"})
