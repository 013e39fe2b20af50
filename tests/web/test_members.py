"""Signing in, invitations, and a member's own settings."""

import re

import pytest

from tests.client import ZOOM, Client
from tests.standins.harness import writing
from tests.standins.smtp import Smtp
from tests.web.visitor import PASSWORD
from web.accounts import Accounts
from willow.orgs.keys import create_key
from willow.orgs.links import link_for
from willow.orgs.models import Member
from willow.settings.environment import SMTP

WELCOME = {"name": "Sam", "time_zone": "Asia/Tokyo", "password": PASSWORD}


@pytest.fixture
def smtp(settings):
    with Smtp() as standin:
        settings.MAILERS = {"default": {"OPTIONS": {"host": "127.0.0.1", "port": standin.port}, "BACKEND": SMTP}}
        settings.DEFAULT_FROM_EMAIL = "willow@acme.example"
        yield standin


@pytest.fixture
def mailed_link(smtp, work):
    def mailed_link(to):
        work()
        assert smtp.sent[-1]["To"] == to
        return re.search(r"http\S+", smtp.sent[-1].text)[0]

    return mailed_link


def invite(admin, email="sam@acme.example"):
    return admin.post("/settings/members", {"email": email, "role": "member"})


def test_guessing_is_throttled_even_for_the_right_password(dana, visit):
    visit(dana)
    guesser = visit()
    for _ in range(5):
        assert "not correct" in guesser.sign_in("dana@acme.example", "a wrong guess").text
    assert "Too many" in guesser.sign_in("dana@acme.example").text
    assert guesser.get("/meetings").path == "/sign-in"


def test_behind_a_proxy_a_guesser_locks_out_only_themselves(dana, visit):
    def sign_in(address, email="dana@acme.example", password=PASSWORD):
        browser = visit()
        browser.http.headers["X-Forwarded-For"] = address
        return browser.sign_in(email, password)

    visit(dana)
    for number in range(10):
        assert "not correct" in sign_in(f"198.51.100.{number}, 203.0.113.9", f"{number}@acme.example", "guess").text
    assert "Too many" in sign_in("203.0.113.9").text
    assert sign_in("198.51.100.1").path == sign_in("2001:db8::1").path == sign_in("unknown").path == "/meetings"


@pytest.mark.parametrize(("peer", "stated"), [("93.184.216.34", False), ("127.0.0.1", True)])
def test_only_a_proxy_is_believed_about_who_is_calling(rf, settings, peer, stated):
    settings.PROXY_COUNT_IS_STATED = stated
    assert Accounts().get_client_ip(rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR="203.0.113.9")) == peer


def test_an_invitation_link_works_once(dana, visit):
    link, sam = invite(visit(dana)).to_copy, visit()
    refused = sam.post(link, {**WELCOME, "password": "password123"})
    assert refused.error("password") == "Password must not be a commonly used one."
    assert 'value="Sam"' in refused.html and "password123" not in refused.html
    assert sam.post(link, WELCOME).path == "/meetings"
    profile = sam.get("/settings").html
    assert 'value="Sam"' in profile and 'value="Asia/Tokyo" selected' in profile
    assert visit().post(link, WELCOME).status == 404
    assert visit().sign_in("Sam@Acme.example").path == "/meetings"


def test_an_invitation_expires_and_is_no_password_link(dana, visit, work):
    link = invite(visit(dana)).to_copy
    assert visit().get(link.replace("/invitation/", "/password/")).status == 404
    work(days=6)
    assert visit().get(link).status == 200
    work(days=2)
    assert visit().get(link).status == 404


def test_an_invitation_never_opens_an_account_that_is_in_use(dana, agent, visit):
    admin = visit(dana)
    invited = invite(admin)
    sam = Member.objects.get(email="sam@acme.example")
    create_key(sam)
    assert visit().post(invited.to_copy, WELCOME).status == 404
    assert admin.get(invited.path).to_copy is None


def test_a_share_spares_an_invitation_but_gives_an_admin_no_way_in(dana, lee, agent, visit):
    admin, sam = visit(dana), visit()
    invited = invite(admin)
    danas, lees = dana.book(title="Budget"), lee.book(ZOOM, title="Grievance")
    for bringer, meeting in ((dana, danas), (lee, lees)):
        bringer.post(f"/meetings/{meeting['id']}/share", {"member_id": invited.path.rpartition("/")[2]})
    assert admin.get(invited.path).to_copy
    page = sam.post(invited.to_copy, WELCOME)
    assert "Budget" in page.text and "Grievance" not in page.text + sam.get("/inbox").text
    (again,) = lee.get("/inbox")["items"][0]["buttons"]
    lee.post("/buttons", {"action": again["action"], "target": again["target"]})
    assert "Grievance" in sam.get("/meetings").text


def test_reactivating_revives_no_session_key_or_link(dana, lee, visit):
    member, link = visit(lee), link_for(Member.objects.get(pk=lee.member.pk), "password")
    assert visit().get(link).status == 200
    for active in (False, True):
        dana.patch(f"/members/{lee.member.pk}", {"is_active": active})
    assert member.get("/meetings").path == "/sign-in" and visit().get(link).status == 404
    lee.get("/me", expect=401)
    assert member.sign_in("lee@acme.example").path == "/meetings"


def test_only_an_operator_makes_one_and_the_last_one_stays(dana, lee, visit):
    danas, lees = f"/members/{dana.member.pk}", f"/members/{lee.member.pk}"
    dana.patch(lees, {"role": "admin"})
    lee.patch(lees, {"is_operator": True}, expect=403)
    assert "only operator" in lee.patch(danas, {"is_active": False}, expect=409)["detail"]
    operator = visit(dana)
    operator.post(f"/settings{lees}", {"role": "admin", "is_active": "on", "is_operator": "on"})
    operator.post("/settings/members/organization", {"name": "Acme Group"})
    lee.patch(danas, {"is_active": False})
    log = visit(lee).get("/settings/audit-log").text
    for said in ("Lee deactivated Dana.", "Dana made Lee an operator.", "Dana made Lee an admin.", "to Acme Group."):
        assert said in log


def test_an_address_that_has_an_account_cannot_be_invited(dana, outsider, visit):
    page = invite(visit(dana), "olga@other.example")
    assert page.error("email") == "olga@other.example already has an account." and page.to_copy is None


def test_a_member_is_invited_by_mail_and_later_resets_their_password(dana, visit, mailed_link, smtp):
    invite(visit(dana))
    sam, phone = visit(), visit()
    assert sam.post(mailed_link("sam@acme.example"), WELCOME).path == "/meetings"

    assert "If nobody@acme.example has" in phone.post("/forgotten-password", {"email": "nobody@acme.example"}).text
    assert "If sam@acme.example has" in phone.post("/forgotten-password", {"email": "sam@acme.example"}).text
    link = mailed_link("sam@acme.example")
    assert len(smtp.sent) == 2
    assert phone.post(link, {"password": "another long phrase"}).path == "/meetings"
    assert sam.get("/meetings").path == "/sign-in"
    assert visit().get(link).status == 404


def test_deactivating_signs_a_member_out(dana, lee, visit):
    member, admin = visit(lee), visit(dana)
    assert "Deactivated" in admin.post(f"/settings/members/{lee.member.pk}", {"role": "member"}).text
    assert member.get("/meetings").path == "/sign-in"
    assert member.sign_in("lee@acme.example").path == "/deactivated"
    last = admin.post(f"/settings/members/{dana.member.pk}", {"role": "member", "is_active": "on"})
    assert "needs an active admin" in last.text


def test_changing_a_password_takes_the_current_one(dana, visit):
    member, change = visit(dana), {"current": "wrong", "new": "another long phrase"}
    assert member.post("/settings/profile", change).error("current") == "That is not your current password."
    assert "Password changed" in member.post("/settings/profile", {**change, "current": PASSWORD}).text
    assert visit().sign_in("dana@acme.example", change["new"]).path == "/meetings"


def test_a_key_is_shown_once_and_can_be_revoked(site, lee, visit):
    member = visit(lee)
    key = member.post("/settings/keys", {"name": "Scripts"}).to_copy
    assert Client(site, key).get("/me")["email"] == "lee@acme.example"
    assert key not in member.get("/settings/keys").html
    member.post(f"/settings/keys/{lee.member.api_keys.get(name='Scripts').pk}/revoke")
    Client(site, key).get("/me", expect=401)


def test_the_operator_adds_an_organization_and_switches_its_beta(dana, visit):
    operator, admin = visit(dana), visit()
    link = operator.post("/settings/organizations", {"name": "Other", "admin": "olga@other.example"}).to_copy
    other = Member.objects.get(email="olga@other.example").organization
    assert link and admin.post(operator.get(f"/settings/organizations/{other.pk}").to_copy, WELCOME).path == "/meetings"
    assert operator.get(f"/settings/organizations/{other.pk}").to_copy is None
    operator.post(f"/settings/organizations/{other.pk}/beta", {"beta": "off"})
    page = admin.post("/agents/+new", {"name": "Helper", "platform": "willow", "access": "organization"})
    assert "Meetings can't be added. The Meetings beta is off" in page.text
    assert admin.post("/agents/helper/triggers/meetings").status == 409
    log = admin.get("/settings/audit-log").text
    assert "Dana created the organization Other." in log and "Dana switched the Meetings beta off for Other." in log


def test_a_form_from_another_site_is_refused(dana, visit):
    page = visit(dana).post("/settings/keys", {"name": "x", "csrfmiddlewaretoken": ""})
    assert page.status == 403 and "That form has expired" in page.text


@pytest.mark.parametrize(("refusal", "arrives"), [("451 Try later", 1), ("550 No such user", 0)])
def test_an_invitation_is_mailed_again_only_if_that_can_help(dana, visit, smtp, work, refusal, arrives):
    smtp.refusals["sam@acme.example"] = refusal
    admin = visit(dana)
    invited = invite(admin)
    work()
    assert ("Not sent" if arrives else "Not delivered") in admin.get(invited.path).text
    smtp.refusals.clear()
    work(minutes=1)
    assert len(smtp.sent) == arrives == admin.get(invited.path).text.count("The mail server took a link")


def test_a_task_in_shared_notes_spares_an_invitation_and_goes_with_the_share(
    at_ten, dana, lee, custom_agent, harness, bring, visit, work
):
    task = "I will send the walrus contract."
    sam = dana.post("/members", {"email": "sam@acme.example", "name": "Sam Ortiz"})
    item = {"text": "Send the walrus contract", "owner": "Sam Ortiz", "quote": task}
    harness.answer = writing({"overview": "A call.", "action_items": [item]})
    meeting, call = bring(by=lee)
    call.speak("Sam Ortiz", task)
    call.end()
    call.finish_transcript()
    work(seconds=30)
    lee.post(f"/meetings/{meeting['id']}/share", {"member_id": sam["id"]})
    work(minutes=16)
    work(hours=24)
    assert Member.objects.get(pk=sam["id"]).notices.filter(text__contains="walrus").exists()
    holder = visit()
    assert holder.post(visit(dana).get(f"/settings/members/{sam['id']}").to_copy, WELCOME).path == "/meetings"
    assert "walrus" not in holder.get("/inbox").text + holder.get("/action-items").text


def test_an_admin_cannot_bring_back_an_operator(dana, lee):
    sam = f"/members/{dana.post('/members', {'email': 'sam@acme.example'})['id']}"
    dana.patch(f"/members/{lee.member.pk}", {"role": "admin"})
    dana.patch(sam, {"is_operator": True})
    dana.patch(sam, {"is_active": False})
    assert not lee.patch(sam, {"is_active": True})["is_operator"]
