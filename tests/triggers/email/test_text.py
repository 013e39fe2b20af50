import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.client import ZOOM
from triggers.email.reading.body import Body
from triggers.email.reading.headers import Mail
from triggers.email.reading.quotes import forwarded, split

TEAMS_BLOCK = f"Join this\n\n{'_' * 80}\nMicrosoft Teams meeting\nhttps://teams.microsoft.com/meet/9857762668694"
OPENINGS = [
    "Em ter., 4 de mar. de 2031 às 09:58, Agent <a@b.example> escreveu:",
    "Agent <a@b.example> 于2031年3月4日周二 09:58写道：",
    "在 2031年3月4日，09:58，Agent 写道：",
    "El mar, 4 mar 2031 a las 09:58, Agent (<a@b.example>) escribió:",
    "Le mar. 4 mars 2031 à 09:58, Agent <\na@b.example> a écrit\xa0:",
    "2031年3月4日(火) 09:58 Agent <a@b.example>:",
    "вт, 4 мар. 2031 г. в 09:58, Agent <a@b.example>:",
    "Op di 4 mrt 2031 om 09:58 schreef Agent <a@b.example>:",
    "On 3/4/31 09:58, Agent wrote:",
    "De: Agent <a@b.example>\nEnviada em: terça-feira, 4 de março de 2031 09:58\nPara: Dana\nAssunto: x",
    "------ 原始邮件 ------\n发件人：Agent\n发送时间：2031年3月4日 09:58\n收件人：Dana\n主题：x",
    "---------- Forwarded message ---------\nFrom: Agent <a@b.example>\nDate: Tue, 4 Mar 2031 at 09:58\nSubject: x\n",
    "Begin forwarded message:\n\n> From: Agent <a@b.example>\n> Subject: x\n> Date: 4 March 2031 at 09:58\n>",
    "*From:* Agent <a@b.example>\n*Sent:* Tuesday 09:58\n*To:* Dana\n",
]
ALL_ONES_OWN = [
    "Join\nData: the Q1 figures\nIt is on Thursday at 3pm.",
    f"Join\n\nSubject: Kickoff\nDate: 13 March 2031\nFrom: 3pm\nTo: 4pm\nLink: {ZOOM}",
    f"Join on 13 March 2031 at 15:00:\n{ZOOM}",
    f"Priya <p@b.example> has one on 13 March 2031 at 15:00:\n{ZOOM}",
    f"Join at 15:00\nThis is what Priya wrote:\n{ZOOM}",
    "Join\n\nDana Reyes is inviting you at 4pm",
    "Join\n\nInvitee:\n\nDana Reyes\nAt 4pm",
    "Thanks!\n\nCancel",
]


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("Why?\n\nOn Mon, 4 Jan 2027 at 10:00, Agent <a@b.example>\nwrote:\n\n> Notes", "Why?"),
        ("Warum?\n\nAm 04.01.2027 um 10:00 schrieb Agent <a@b.example>:\n> Notes", "Warum?"),
        (f"Why?\n\n{'_' * 32}\nFrom: Agent <a@b.example>\nSent: Monday\nTo: Dana\nSubject: Re: x\n\nNotes", "Why?"),
        ("Warum?\n\nVon: Agent <a@b.example>\nGesendet: Montag\nAn: Dana\nBetreff: x\n\nNotes", "Warum?"),
        ("On Mon, 4 Jan 2027, Agent <a@b.example> wrote:\n> Notes\n\nWhy?", "Why?"),
        ("On Mon, 4 Jan 2027, Agent <a@b.example> wrote:\n> Notes\n\nWhy?\n-- \nDana", "Why?"),
        ("Hi,\n\nThanks, and what about the price?\n\nBest regards\nDana", "Hi,\n\nThanks, and what about the price?"),
        ("Hi,\n\nThanks!\n\nWhat about the price?", "Hi,\n\nThanks!\n\nWhat about the price?"),
        (f"Why?\n-- \nDana\n{ZOOM}", "Why?"),
        (f"join {ZOOM}_", f"join {ZOOM}_"),
        (TEAMS_BLOCK, TEAMS_BLOCK),
        *((f"Why?\n\n{opening}\nThe link was {ZOOM}", "Why?") for opening in OPENINGS),
        *((f"Hi,\n\n{opening}\n> Notes\n>\n> More\n\ncancel", "Hi,\n\ncancel") for opening in OPENINGS[:9]),
        ("Priya wrote:\n> When?\nAt 4pm\n> Where?\n\nHere", "At 4pm\n\nHere"),
        (f"Why?\n\nDana Reyes | Acme\nMy room: {ZOOM}", "Why?"),
        ("cancel\n\nSent from my iPhone", "cancel"),
        ("Join\n\n-Dana\n\nP.S. It is at 4pm", "Join\n\nP.S. It is at 4pm"),
        *((text, text) for text in ALL_ONES_OWN),
    ],
)
def test_own_words_are_told_from_quotations_and_signatures(text, own):
    assert split(text, ["dana@acme.example"])[0] == own


@pytest.mark.parametrize("opening", OPENINGS)
def test_a_forwarded_mail_keeps_the_meetings_date_and_loses_its_own(opening):
    body = f"Date: 13 March 2031\nTime: 3:00 PM\n{ZOOM}"
    quoted = forwarded(split(f"Join this.\n\n{opening}\n{body}")[1])
    assert quoted.endswith(body) and "09:58" not in quoted


def test_a_signature_is_not_what_the_sender_pointed_at():
    for signature in ("-- \nDana\n\n", "Thanks,\nDana\n", "Dana Reyes, Acme\n"):
        assert split(f"Please join\n\n{signature}My room: {ZOOM}", ["Dana"]) == ("Please join", "")
    assert split(f"Please join\n\nThanks,\nDana\n\n{ZOOM}") == ("Please join", ZOOM)


@given(st.sampled_from(OPENINGS[:9]), *[st.text(st.sampled_from("ab é中?,.:\n"), max_size=40).map(str.strip)] * 3)
def test_no_word_above_or_below_a_quotation_is_lost(opening, above, quoted, below):
    marked = "".join(f"> {line}\n" for line in quoted.split("\n"))
    assert split(f"{above}\n\n{opening}\n{marked}\n{below}")[0] == f"{above}\n\n{below}".strip()


@pytest.mark.parametrize(
    ("kind", "body", "text"),
    [
        (
            "text/html",
            f'<style>p{{}}</style><p>Join <a href="{ZOOM}">here</a></p>A &amp; B',
            f"Join {ZOOM} here\nA & B",
        ),
        ("text/plain; format=flowed; delsp=yes", f"join {ZOOM[:30]} \r\n{ZOOM[30:]}", f"join {ZOOM}"),
        ("text/plain; format=flowed", "> a \r\n> b \r\n> \r\nc \r\nd\r\n-- \r\nDana", "> a b \nc d\n-- \nDana"),
        ("text/html", "Hi<blockquote>a<p>b</p></blockquote>cancel", "Hi\n> a\n> b\ncancel"),
        ("text/plain; charset=iso-8859-1", "Grüße", "Grüße"),
        ("text/plain; charset=unheard-of", "hello\0", "hello"),
    ],
)
def test_the_text_of_a_mail(kind, body, text):
    assert Body(Mail(f"Content-Type: {kind}\r\n\r\n{body}".encode("latin-1"))).text == text


@given(
    st.sampled_from(["From", "To", "Subject", "Date", "References"]), st.text('<>@,;:"()=?\\ \tabq8-.\0é', max_size=60)
)
def test_any_header_reads_as_one_storable_line(name, value):
    mail = Mail(f"{name}: {value}\r\n\r\n".encode())
    read = "".join([mail.author, mail.subject, *mail.addresses("to"), *mail.ancestors, str(mail.date)])
    assert not set(read) & set("\0\r\n")
