"""Takes a link out of the redirect that a mail filter or a calendar wrapped it in. Nothing is fetched."""

import base64
import re
import string
from urllib.parse import SplitResult, unquote

# Proofpoint v3 writes "*" for one hidden character, and "**" with one of these for a run of 2, 3, 4...
RUN_LENGTHS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_"
TEAMS_SAFE_LINKS = ("statics.teams.cdn.office.net", "teams.public.onecdn.static.microsoft")


def parameter(query: str, name: str) -> str:
    """As written, still escaped."""
    found = re.search(rf"(?:^|&){name}=([^&]*)", query)
    return found[1] if found else ""


def unwrap(url: SplitResult) -> str | None:
    host = url.hostname or ""
    if re.search(r"\.safelinks\.protection\.(outlook\.com|office365\.us)$", host) or (
        host in TEAMS_SAFE_LINKS and url.path.endswith("/atp-safelinks.html")
    ):
        return unquote(parameter(url.query, "url"))
    if re.fullmatch(r"(www\.)?google\.(com|[a-z]{2}|com?\.[a-z]{2})", host) and url.path == "/url":
        return unquote(parameter(url.query, "q") or parameter(url.query, "url"))
    if host in ("urldefense.proofpoint.com", "urldefense.com", "urldefense.us"):
        if url.path.startswith("/v3/"):
            return _proofpoint_v3(url.geturl())
        target = parameter(url.query, "u")
        return unquote(target.replace("-", "%").replace("_", "/") if url.path.startswith("/v2/") else target)
    return None


def _proofpoint_v3(url: str) -> str:
    target, _, trailer = url.partition("/v3/__")[2].rpartition("__;")
    try:
        hidden = iter(base64.urlsafe_b64decode(trailer.partition("!")[0] + "==").decode())
    except ValueError:
        return ""

    def restore(token: re.Match[str]) -> str:
        length = RUN_LENGTHS.index(token[1]) + 2 if token[1] else 1
        return "".join(next(hidden, "") for _ in range(length))

    return re.sub(r"^(https?:/)(?!/)", r"\1/", re.sub(r"\*(?:\*([A-Za-z0-9_-]))?", restore, target))
