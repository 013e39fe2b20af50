"""Finds meeting links in text as people send it: Slack markup, mail, HTML, Markdown or bare."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import SplitResult, quote, unquote, urlsplit

from meetings.text.services import Service
from meetings.text.wrappers import parameter, unwrap
from willow.text import unescape

MAX_URL_CHARS = 8000
MAX_WRAPPERS = 5

URL_CHARACTERS = re.compile(r"[A-Za-z0-9\-._~:/?#@!$&'()*+,;=%]+")
BETWEEN_LINKS = re.compile(r"(?<=[,;()])(?=https?://)", re.I)
SCHEME = re.compile(r"(?:https?|zoommtg|zoomus|msteams)://", re.I)
# A word typed after a link without a space, as in "(link).Then", "link,thanks" or "link's".
RUN_ON = re.compile(r"(?:\)[.,;:!?]?|[,'])[A-Za-z]+$")
BEFORE_BARE_HOST = re.compile(r"[(*_~',;]*(?:[A-Za-z]+[:,(])?")
# Only whole ones: a parameter such as "&copy=1" is no entity.
ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#\d{2,4}|#x[0-9a-f]{2,4});", re.I)
# A browser's address bar shows Teams' context as bare JSON.
BARE_CONTEXT = re.compile(r'(?<=context=)\{[\w":,-]{1,300}\}')
MEETING_NUMBER = re.compile(r"(?<![\w-])(?:\d{3}[ -]?\d{3,4}[ -]?\d{3,4}|[a-z]{3}-[a-z]{4}-[a-z]{3})(?![\w-])")


@dataclass(frozen=True)
class Link:
    service: Service
    url: str
    # The same however the link is spelt.
    room: str

    @property
    def passcode(self) -> str:
        return unquote(parameter(urlsplit(self.url).query, "(?:pwd|p)"))


def find_link(text: str) -> Link | None:
    return next(find_links(text), None)


def find_links(text: str) -> Iterator[Link]:
    return filter(None, map(_read, _addresses(text)))


def names_a_place(text: str) -> bool:
    """Whether the text holds something meant as a link, usable or not."""
    return bool(MEETING_NUMBER.search(text) or next(_addresses(text), None))


def why_no_link(text: str) -> str:
    if next(_addresses(text), None):
        return "That is not a link to a call that I can join. Send a Zoom, Google Meet or Teams invitation link."
    if MEETING_NUMBER.search(text):
        return "A meeting number or code is not enough. Send the call's full invitation link, which holds its passcode."
    return "I need the call's link. Send the invitation link of a Zoom, Google Meet or Teams call."


def without_links(text: str) -> str:
    """A word that runs into a link stays."""

    def rest_of(run: re.Match[str]) -> str:
        rest = run[0]
        for address in _addresses(run[0]):
            rest = rest.replace(address if address in rest else address.removeprefix("https://"), " ", 1)
        return rest

    return URL_CHARACTERS.sub(rest_of, _unescaped(text))


def _unescaped(text: str) -> str:
    for _ in range(2):  # HTML that quotes HTML escapes twice
        text = ENTITY.sub(lambda entity: unescape(entity[0]), text)
    return BARE_CONTEXT.sub(lambda context: quote(context[0]), text)


def _addresses(text: str) -> Iterator[str]:
    for run in URL_CHARACTERS.findall(_unescaped(text)):
        for word in BETWEEN_LINKS.split(run) if "/" in run else ():
            if len(word) > MAX_URL_CHARS:
                continue
            start = scheme.start() if (scheme := SCHEME.search(word)) else BEFORE_BARE_HOST.match(word).end()  # type: ignore[union-attr]
            # A passcode may end in "_", so that goes only when it closes Slack's italics.
            address = word[start:].rstrip(".,;:!?)'*~" + "_" * ("_" in word[:start]))
            address = RUN_ON.sub("", address)
            if scheme:
                yield address
            elif re.match(r"[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}(:\d+)?/", address):
                yield f"https://{address}"


def _read(address: str, depth: int = 0) -> Link | None:
    try:
        url = urlsplit(address)
        if url.username is not None or url.port not in (None, 80, 443) or not SCHEME.match(address):
            return None
    except ValueError:
        return None
    if (inner := unwrap(url) or _teams_launcher(url)) is not None:
        return (
            _read(re.sub(r"[^!-~]|[\"<>\\{}]", lambda c: quote(c[0]), inner), depth + 1)
            if depth < MAX_WRAPPERS
            else None
        )
    host = (url.hostname or "").rstrip(".")
    for pattern, reader in READERS:
        if pattern.fullmatch(host):
            return reader(host, url.path.rstrip("/"), url.query)
    return None


def _url(host: str, path: str, query: str = "") -> str:
    return f"https://{host}{path}?{query}" if query else f"https://{host}{path}"


def _zoom(host: str, path: str, query: str) -> Link | None:
    if path in ("/join", "/start"):  # the app's own scheme
        passcode = parameter(query, "pwd")
        path, query = f"/j/{parameter(query, 'confno')}", passcode and f"pwd={passcode}"
    # "zak" signs its holder in as the host.
    query = "&".join(pair for pair in query.split("&") if not pair.startswith("zak="))
    if found := re.fullmatch(r"/(j|s|w|wc|wc/join)/(\d{9,11})(?:/join|/start)?", path, re.I):
        kind = "w" if found[1] == "w" else "j"
        return Link(Service.ZOOM, _url(host, f"/{kind}/{found[2]}", query), found[2])
    if found := re.fullmatch(r"/meetings/(\d{9,11})/invitations", path):
        return Link(Service.ZOOM, _url(host, path, query), found[1])
    if re.fullmatch(r"/my/[\w.-]+", path):
        return Link(Service.ZOOM, _url(host, path, query), path.lower())
    return None


def _meet(host: str, path: str, query: str) -> Link | None:
    if found := re.fullmatch(r"(?:/meet)?/([a-z]{3})-?([a-z]{4})-?([a-z]{3})", path, re.I):
        code = "-".join(found.groups()).lower()
        return Link(Service.GOOGLE_MEET, _url(host, f"/{code}"), code)
    if re.fullmatch(r"/lookup/[\w-]+", path):
        return Link(Service.GOOGLE_MEET, _url(host, path), path.lower())
    return None


def _teams(host: str, path: str, query: str) -> Link | None:
    if found := re.fullmatch(r"/l/meetup-join/(19:[^/]+@thread\.\w+)(?:/(\d+))?", unquote(path)):
        # Meetings in a channel share its thread, and differ by message.
        return Link(Service.MICROSOFT_TEAMS, _url(host, path, query), f"{found[1]}/{found[2] or 0}")
    if found := re.fullmatch(r"/meet/(\d{9,})", path):
        return Link(Service.MICROSOFT_TEAMS, _url(host, path, query), found[1])
    if path == "/light-meetings/launch" and (coordinates := parameter(query, "coords")):
        return Link(Service.MICROSOFT_TEAMS, _url(host, path, query), coordinates)
    return None


def _teams_launcher(url: SplitResult) -> str | None:
    """The pages that Teams shows on the way in hold the real path in a parameter or the fragment."""
    if not TEAMS_HOST.fullmatch(url.hostname or ""):
        return None
    if url.path == "/dl/launcher/launcher.html":
        inner = unquote(parameter(url.query, "url"))
        return f"https://{url.hostname}{inner}" if inner.startswith("/") else ""
    if url.path.rstrip("/") in ("", "/_", "/v2") and url.fragment.startswith("/"):
        return f"https://{url.hostname}{url.fragment}"
    return None


def _webex(host: str, path: str, query: str) -> Link | None:
    if path.endswith("/j.php") and (meeting := parameter(query, "MTID")):
        return Link(Service.WEBEX, _url(host, path, query), meeting)
    if re.fullmatch(r"/(meet|join)/[\w.-]+|/wbxmjs/joinservice/.+", path):
        return Link(Service.WEBEX, _url(host, path, query), host + path.lower())
    return None


TEAMS_HOST = re.compile(r"teams\.(microsoft\.com|live\.com|cloud\.microsoft)|((gov|dod)\.)?teams\.microsoft\.us")
READERS: list[tuple[re.Pattern[str], Callable[[str, str, str], Link | None]]] = [
    (re.compile(r"([a-z0-9-]+\.)*(zoom\.us|zoom\.com|zoomgov\.com|zoom-x\.de)"), _zoom),
    (re.compile(r"meet\.google\.com"), _meet),
    (TEAMS_HOST, _teams),
    (re.compile(r"([a-z0-9-]+\.)+webex\.com"), _webex),
]
