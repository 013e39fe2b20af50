"""Tells what a sender wrote from what they quoted or forwarded, and from their signature."""

import re
from collections.abc import Iterable

MAX_CHARS = 20_000
WROTE = (
    "wrote|schrieb|escribió|a écrit|ha scritto|schreef|escreveu|napisał|skrev|napsal"
    "|писал|写道|寫道|書きました|작성|كتب"
)
FROM = "From|Von|De|Da|Van|Od|Från|Fra|От|发件人|寄件者|寄件人|差出人|보낸 사람|من"
SENT = (
    "Date|Sent|Datum|Gesendet|Envoyé|Fecha|Enviad[oa](?: el| em)?|Data|Inviato|Verzonden|Wysłano|Skickat|Sendt|Dato"
    "|Дата|Отправлено|发送时间|寄件日期|日期|时间|送信日時|日付|보낸 날짜|التاريخ|تاريخ الإرسال"
)
DATED = r"(?:\b20\d\d|\d:\d\d|\d[./]\d\d\b)"
COLON = r"[:：] *+$"
# "On <date>, <name> wrote:". In a language that is not listed, a date and then an address before the colon.
ATTRIBUTION = (
    rf"(?=.{{0,200}}?{DATED})"
    rf"(?:.{{1,200}}+\n(?!>|.*{DATED})(?=.{{0,60}}@|\s?(?:{WROTE})))?"  # wrapped
    rf"(?=.{{0,300}}?(?:{WROTE}|@[\w.-]++ ?>\)? ?{COLON})).{{0,300}}{COLON}"
    rf"|(?=.{{0,300}}?(?:{WROTE})).{{1,300}}{COLON}(?=\n\n?>)"
)
# A sender, and more headers. "From: 3pm" is none.
FIELD = r"\n[> *]*+[^\n:：>]{1,25}[:：].*"
HEADERS = rf"[> *]*+(?:{FROM}) ?[:：][ *]*+(?:(?=.*@).*(?:{FIELD})+|[^\d\n].*(?:{FIELD}){{2,}})"
MARK = (
    r"-{2,20} ?(?:Forwarded|Original) \w+ ?-{2,}|Begin forwarded message:"
    rf"|(?:-{{2,}}[^\n-]{{1,60}}-{{2,}}|_{{10,}})(?=\n+{HEADERS})"
)
QUOTATION = re.compile(rf"^(?:(?P<headed>{MARK}|(?!>){HEADERS})|(?!>)(?:{ATTRIBUTION})(?P<marked>\n++>)?|>)", re.M)
MARKED_LINES = re.compile(r".*(?:\n++>.*)*+")
SENT_AT = re.compile(rf"\n[> *]*+(?:{SENT}) ?[:：].*")
# A closing, then a name. "Thanks, and what about the price?" is none.
CLOSING = r"(?i:(?:(?:best|kind|warm) )?(?:regards|wishes)|(?:many )?thanks|thank you|best|cheers|sincerely),? *"
NAME = r"[A-ZÀ-Þ][\w'.-]{0,30}+"
A_TIME = re.compile(r"\d ?[ap]m\b|\d:\d\d|\btomorrow\b", re.I)
POSTSCRIPT = re.compile(r"^P\.? ?S\b.*(?:\n.+)*", re.M | re.I)


def split(text: str, names: Iterable[str] = ()) -> tuple[str, str]:
    """The sender's own words, and what they pointed at. `names` are the sender's, by which a signature is known."""
    text, own, quoted, at = text[:MAX_CHARS], [], [], 0
    while at < len(text):
        opening = QUOTATION.search(text, at)
        start = end = opening.start() if opening else len(text)
        if opening:
            # Only lines that are marked show where a quotation ends, and an answer below it begins.
            is_marked = opening[0] == ">" or opening["marked"]
            end = MARKED_LINES.match(text, opening.end()).end() if is_marked else len(text)  # type: ignore[union-attr]
        words, below = _without_signature(text[at:start], names)
        own.append(words)
        quoted += [below, text[start:end].strip()]
        at = end
    return "\n\n".join(filter(None, own)), "\n\n".join(filter(None, quoted))


def forwarded(quoted: str) -> str:
    """Without the lines that say when a mail was sent, which would be taken for the meeting's time."""
    quoted = re.sub(rf"(?m)^{HEADERS}", lambda headers: SENT_AT.sub("", headers[0], count=1), quoted)
    return re.sub(rf"(?m)^(?:{ATTRIBUTION})", "", quoted).strip()


def _without_signature(text: str, names: Iterable[str]) -> tuple[str, str]:
    """The words above it, with any postscript; and what was pasted below it."""
    first_names = "|".join(re.escape(first[0]) for name in names if (first := re.match(r"\w{2,}", name))) or "(?!)"
    signed = (
        rf"(?:(?<=[^:\s]\n\n)|(?<=[.!?]\n))[-–—]? ?(?i:{first_names})(?:(?: {NAME}){{1,2}}(?:,.*)?)?(?: [|·–-] .*| *)$"
    )
    opening = rf"(?<=\n){CLOSING}\n\n?{NAME}(?: {NAME}){{0,2}} *$|{signed}|Sent from my .{{1,30}}$"
    opening += rf"|{CLOSING}(?i:{first_names})(?: {NAME}){{0,2}}\.? *$"
    if not (signature := re.search(rf"(?m)^(?:-- ?$(?s:.*)|(?:{opening})(?:\n.+)*)", text)):
        return text.strip(), ""
    below = text[signature.end() :]
    own = [text[: signature.start()].strip(), *POSTSCRIPT.findall(text, signature.start())]
    return "\n\n".join(own).strip(), POSTSCRIPT.sub("", below).strip()
