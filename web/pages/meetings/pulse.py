"""What a live meeting's page asks every second or two. Rendering the page that often would swamp the server.

The page holds a short-lived ticket that says how things stood when it was rendered. While nothing but the transcript
has changed, one query answers, outside all middleware. Anything else sends the browser for the whole page.
"""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.signing import BadSignature, TimestampSigner
from django.http import HttpRequest, HttpResponse

from meetings.models import Meeting, State
from meetings.transcript.lines import Said
from web.pages.meetings.transcript import as_html
from willow.database import execute
from willow.orgs.models import Member
from willow.text import digest

# The whole page is fetched this often in any case, for changes that the query does not watch.
TICKET_SECONDS = 300

STANDING = """
SELECT (SELECT max(id) FROM meetings_line WHERE meeting_id = meeting.id),
       muted, paused_until, instructions, member.password,
       (SELECT "on" FROM aloud_listening WHERE meeting_id = meeting.id),
       (SELECT count(*) FROM meetings_chatline WHERE meeting_id = meeting.id),
       (SELECT count(*) FROM meetings_presence WHERE meeting_id = meeting.id),
       (SELECT count(*) FROM bridge_attachment WHERE meeting_id = meeting.id),
       (SELECT max(id) FROM agents_notice WHERE member_id = member.id),
       (SELECT count(*) FROM agents_message WHERE session_id IN
           (SELECT session_id FROM meetings_request WHERE meeting_id = meeting.id))
FROM meetings_meeting AS meeting, orgs_member AS member
WHERE meeting.id = %s AND state = %s AND member.id = %s AND member.is_active
  AND EXISTS (SELECT 1 FROM django_session WHERE session_key = %s)
  AND (bringer_id = member.id
       OR EXISTS (SELECT 1 FROM meetings_meeting_readers WHERE meeting_id = meeting.id AND member_id = member.id))
"""
LINES = (
    "SELECT id, speaker, text, start, finish FROM meetings_line WHERE meeting_id = %s AND id > %s ORDER BY start, id"
)


def _signer(request: HttpRequest) -> TimestampSigner:
    """A ticket works only beside the cookie that it was given to."""
    return TimestampSigner(salt=f"web.pulse:{_session_key(request)}")


def _session_key(request: HttpRequest) -> str:
    return request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")


def _standing(request: HttpRequest, meeting_id: str, member_id: str) -> tuple[int, str]:
    """The latest line's id, and a digest of the rest, which is empty unless the member may still watch the call."""
    for last_line, *rest in execute(STANDING, [meeting_id, State.LIVE.value, member_id, _session_key(request)]):
        return last_line or 0, digest(*rest)
    return 0, ""


def ticket(request: HttpRequest, member: Member, meeting: Meeting) -> str:
    """Take it before reading what the page shows, so that a change in between is noticed."""
    _, standing = _standing(request, meeting.pk.hex, member.pk.hex)
    return standing and _signer(request).sign(f"{meeting.pk.hex}.{member.pk.hex}.{standing}")


@login_not_required
def pulse(request: HttpRequest) -> HttpResponse:
    """200 with any new lines, or 205 for "fetch the page"."""
    after = request.META.get("HTTP_WILLOW_AFTER", "")[:18]
    try:
        signed = _signer(request).unsign(request.META.get("HTTP_WILLOW_TICKET", ""), max_age=TICKET_SECONDS)
    except BadSignature:
        return HttpResponse(status=205)
    meeting_id, member_id, shown = signed.split(".")
    last_line, standing = _standing(request, meeting_id, member_id)
    if standing != shown or not after.isdecimal():
        return HttpResponse(status=205)
    lines = list(map(Said._make, execute(LINES, [meeting_id, int(after)]))) if last_line > int(after) else []
    latest = max([int(after), *(line.id for line in lines)])
    return HttpResponse(as_html(lines), headers={"Willow-After": latest, "Cache-Control": "no-store"})
