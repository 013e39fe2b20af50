import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.triggers.email.conftest import smtp  # noqa: F401
from tests.web.visitor import PASSWORD
from web.inviting import read_people
from willow.orgs.models import Member
from willow.validation import Invalid

PAGE = "/settings/members/invite"
BOTH = [("sam@acme.example", "Sam Ortiz"), ("kim@acme.example", "")]


@pytest.mark.parametrize(
    "pasted",
    [
        "Sam Ortiz <Sam@Acme.example>, kim@acme.example",
        '"Sam Ortiz" <sam@acme.example>; <kim@acme.example>; ',
        "\ufeffSam\tOrtiz\tsam@acme.example\r\n\t\t\r\n\t\tkim@acme.example\r\n",
        "sam@acme.example,Sam Ortiz\n\nmailto:kim@acme.example",
        'Sam Ortiz (sam@acme.example)\n"kim@acme.example" <kim@acme.example>',
    ],
)
def test_a_list_is_read_as_people_copy_it(pasted):
    assert list(dict.fromkeys((each.email, each.name) for each in read_people(pasted))) == BOTH


@pytest.mark.parametrize(
    "line", ["Kim", "kim@", "a@acme.example, kim.acme.example, b@acme.example", "a@acme.example, kim.acme.example"]
)
def test_a_line_that_would_leave_someone_out_is_named(line):
    with pytest.raises(Invalid, match="line 2"):
        read_people(f"sam@acme.example\n{line}")


@given(st.lists(st.sampled_from(["a@b.example", "c@d.example", "Sam", *' ,;\t\n<>"@']), max_size=12).map("".join))
def test_every_address_that_was_pasted_is_read_or_the_list_is_refused(pasted):
    try:
        people = read_people(pasted)
    except Invalid:
        return
    assert len(people) == pasted.count("@")


def test_many_are_invited_at_once_and_each_link_works(dana, lee, outsider, visit):
    admin = visit(dana)
    refused = admin.post(PAGE, {"people": "kim@acme.example\nolga@other.example"})
    assert "olga@other.example already has an account" in refused.error("people") and Member.objects.count() == 3
    page = admin.post(PAGE, {"people": "Sam <sam@acme.example>, kim@acme.example, lee@acme.example, KIM@acme.example"})
    assert "Invited 2 people. Members already: lee@acme.example." in page.text
    links = re.findall(r'id="link-\d+">(.*?)<', page.html)
    assert len(links) == 2  # Lee's account is in use
    for link in links:
        assert visit().post(html.unescape(link), {"name": "Someone", "password": PASSWORD}).path == "/meetings"
    assert visit(lee).post(PAGE, {"people": "x@acme.example"}).status == 403


def test_each_is_mailed_a_link(dana, lee, request, work):
    server, people = request.getfixturevalue("smtp"), [{"email": f"{name}@acme.example"} for name in ("a", "b", "lee")]
    lee.post("/invitations", {"members": people}, expect=403)
    invited = dana.post("/invitations", {"members": people}, expect=201)
    work()
    assert len(invited["items"]) == len(server.sent) == 2 and invited["already_members"] == ["lee@acme.example"]
