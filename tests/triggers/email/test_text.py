import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.client import ZOOM
from triggers.email.reading.body import Body
from triggers.email.reading.headers import Mail
from triggers.email.reading.quotes import split

TEAMS_BLOCK = f"Join this\n\n{'_' * 80}\nMicrosoft Teams meeting\nhttps://teams.microsoft.com/meet/9857762668694"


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
    ],
)
def test_own_words_are_told_from_quotations_and_signatures(text, own):
    assert split(text)[0] == own


@pytest.mark.parametrize(
    ("kind", "body", "text"),
    [
        (
            "text/html",
            f'<style>p{{}}</style><p>Join <a href="{ZOOM}">here</a></p>A &amp; B',
            f"Join {ZOOM} here\nA & B",
        ),
        ("text/plain; format=flowed; delsp=yes", f"join {ZOOM[:30]} \r\n{ZOOM[30:]}", f"join {ZOOM}"),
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
