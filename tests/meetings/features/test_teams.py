import pytest
from django.urls import reverse

from meetings.core import access
from meetings.features.action_items.models import Listing
from meetings.features.preparation.models import Plan
from meetings.features.reminders.models import Reminder
from meetings.models import Audience, Bot, Meeting, Presence
from tests.client import MEET, ZOOM, Client
from tests.meetings.features.test_asking import over_mcp
from tests.standins.post import soon
from tests.web.visitor import PASSWORD
from web.pages.meetings import changes
from willow.orgs.actions import NewMember, add_member
from willow.orgs.keys import create_key

TALK = "Sam: I'll send the walrus contract tomorrow."
CUSTOMER = "priya@globex.example"


@pytest.fixture
def sam(site, dana):
    member = add_member(dana.member, NewMember(email="sam@acme.example", name="Sam"))
    return Client(site, create_key(member), member)


@pytest.fixture
def sales(dana, sam, agent):
    """The admin made it, and only Sam is in it."""
    return f"/teams/{dana.post('/teams', {'name': 'Sales', 'members': [str(sam.member.pk)]}, 201)['id']}"


def id_of(path):
    return path.rpartition("/")[2]


def share(bringer, meeting, team, expect=None):
    bringer.post(f"/meetings/{meeting['id']}/share", {"team_id": id_of(team)}, expect)


def add(actor, team, newcomer, expect):
    actor.post(f"{team}/members", {"member_id": str(newcomer.member.pk)}, expect)


def finds(client, meeting):
    """Every way to a meeting's words gives the same answer."""
    ways = [
        client.request("GET", f"/meetings/{meeting['id']}/transcript").ok,
        "walrus" in str(client.get("/meetings")),
        bool(client.get("/search?q=walrus")["items"]),
        bool(client.get("/action-items")["items"]),
        Listing.objects.filter(member=client.member).exists(),
        client.member.pk in access.reader_ids(Meeting.objects.get(pk=meeting["id"])),
    ]
    assert len(set(ways)) == 1, ways
    return ways[0]


def test_a_team_reads_what_is_shared_with_it_until_that_is_taken_back(dana, lee, sam, outsider, sales, hold, work):
    meeting = hold(TALK, by=lee)
    assert not finds(sam, meeting)
    share(dana, meeting, sales, expect=403)
    share(lee, meeting, outsider.post("/teams", {"name": "Sales"})["id"], expect=404)
    lee.post(f"/meetings/{meeting['id']}/share", {}, expect=422)
    share(lee, meeting, sales)
    work()
    assert finds(sam, meeting) and not finds(dana, meeting) and not finds(outsider, meeting)
    assert not Reminder.objects.exists()  # nothing says that the Sam in the call is the one in the team
    assert [each["id"] for each in sam.get(f"/meetings?team_id={id_of(sales)}")["items"]] == [meeting["id"]]
    (team,) = sam.get(f"/meetings/{meeting['id']}/readers")["teams"]
    assert team["name"] == "Sales" and [each["name"] for each in team["members"]] == ["Sam"]
    dana.get(f"/meetings/{meeting['id']}/readers", expect=403)

    sam.delete(f"/meetings/{meeting['id']}{sales}", expect=403)
    lee.delete(f"/meetings/{meeting['id']}{sales}")
    assert not finds(sam, meeting)


def test_a_share_by_name_and_one_with_a_team_each_outlast_the_other(lee, sam, sales, hold, work):
    meeting = hold(TALK, by=lee)
    path = f"/meetings/{meeting['id']}"
    share(lee, meeting, sales)
    for taken_back in (f"/share/{sam.member.pk}", sales):
        lee.post(f"{path}/share", {"member_id": str(sam.member.pk)})
        lee.delete(path + taken_back)
        work()
        assert finds(sam, meeting)


def test_only_someone_in_a_team_lets_anyone_in(dana, lee, sam, sales, hold, work):
    meeting = hold(TALK, by=lee)
    share(lee, meeting, sales)
    add(lee, sales, dana, expect=403)
    for _ in range(2):
        add(dana, sales, dana, expect=202)
    work()
    assert not finds(dana, meeting) and dana.get(sales)["waiting"] == [str(dana.member.pk)]
    (notice,) = sam.get("/inbox")["items"]
    assert "Dana (dana@acme.example) asks to join Sales" in notice["text"]
    assert not any(button.get("action") for button in notice["buttons"])

    add(sam, sales, dana, expect=200)
    work()
    assert finds(dana, meeting) and not sam.get("/inbox")["items"] and not dana.get(sales)["waiting"]
    lee.delete(f"{sales}/members/{dana.member.pk}", expect=403)
    sam.delete(f"{sales}/members/{dana.member.pk}")
    dana.get(f"/meetings/{meeting['id']}/transcript", expect=403)
    work()
    assert not finds(dana, meeting)


def test_an_admin_gains_nothing_by_emptying_a_team_or_making_it_anew(dana, lee, sam, sales, hold, work):
    meeting = hold(TALK, by=lee)
    share(lee, meeting, sales)
    lee.put(f"{sales}/standing-choice", {"calls": "all"})
    dana.patch(f"/members/{sam.member.pk}", {"is_active": False})
    add(dana, sales, dana, expect=409)
    dana.delete(f"{sales}/members/{sam.member.pk}")
    add(dana, sales, dana, expect=409)
    dana.post("/teams", {"name": " sales "}, expect=422)
    lee.delete(sales, expect=403)
    dana.delete(sales)
    assert dana.post("/teams", {"name": "Sales"})["members"] == [str(dana.member.pk)]
    hold(TALK, by=lee, url=ZOOM)
    assert not finds(dana, meeting) and finds(lee, meeting)


def test_an_invitation_that_an_admin_has_seen_opens_no_teams_past(dana, lee, sam, sales, hold, visit, work):
    new = dana.post("/members", {"email": "kim@acme.example"})
    sam.post(f"{sales}/members", {"member_id": new["id"]})
    empty = dana.post("/teams", {"name": "Support", "members": [new["id"]]})
    meeting = hold(TALK, by=lee, title="Grievance")
    share(lee, meeting, sales)
    work(hours=25)
    holder, link = visit(), visit(dana).get(f"/settings/members/{new['id']}").to_copy
    assert "Grievance" not in holder.post(link, {"name": "Kim", "password": PASSWORD}).text
    assert holder.get(f"/meetings/{meeting['id']}").status == 404
    assert "walrus" not in holder.get("/action-items").text
    assert dana.get(f"/teams/{empty['id']}")["members"] == [new["id"]]
    assert "check that it was them" in sam.get("/inbox")["items"][0]["text"]
    sam.post(f"{sales}/members", {"member_id": new["id"]})
    assert "Grievance" in holder.get("/meetings").text


def test_an_admin_who_kept_an_invitation_gains_nothing_by_stepping_down(dana, lee, sam, sales, hold, visit):
    new = dana.post("/members", {"email": "kim@acme.example"})
    link = visit(dana).get(f"/settings/members/{new['id']}").to_copy
    sam.post(f"{sales}/members", {"member_id": new["id"]})
    share(lee, hold(TALK, by=lee, title="Grievance"), sales)
    for member, role in (sam, "admin"), (dana, "member"):
        dana.patch(f"/members/{member.member.pk}", {"role": role})
    assert "Grievance" not in visit().post(link, {"name": "Kim", "password": PASSWORD}).text


@pytest.mark.parametrize(
    ("calls", "plan", "is_shared"),
    [
        ("external", {"event_people": [CUSTOMER]}, True),
        ("external", {"event_people": ["not-a-member@acme.example"]}, False),
        ("external", {}, False),
        ("all", {}, True),
        ("all", {"event_people": [CUSTOMER], "event_is_private": True}, False),
    ],
)
def test_a_standing_choice_shares_a_call_as_it_ends(lee, sam, sales, bring, work, calls, plan, is_shared):
    assert lee.put(f"{sales}/standing-choice", {"calls": calls})["standing_choice"] == calls
    meeting, call = bring(by=lee)
    Plan.objects.create(meeting_id=meeting["id"], bringer=lee.member, **plan)
    call.speak(*TALK.split(": "))
    assert bool(lee.get(f"/meetings/{meeting['id']}/readers")["when_it_ends"]) == is_shared
    assert not finds(sam, meeting)
    call.end()
    call.finish_transcript()
    work(seconds=30)
    assert finds(sam, meeting) == is_shared


def test_a_standing_choice_spares_what_came_before_it_and_what_was_kept_back(lee, sam, sales, hold, bring, work, visit):
    earlier = hold(TALK, by=lee)
    member = visit(lee)
    assert "Saved" in member.post(f"{sales}/standing-choice", {"calls": "all"}).text
    meeting, call = bring(ZOOM, by=lee)
    path = f"/meetings/{meeting['id']}"
    assert "When it ends, it is shared with Sales, by your standing choice" in member.get(path).text
    assert "When it ends" not in member.post(f"{path}/keep-private").text
    call.speak(*TALK.split(": "))
    call.end()
    work(seconds=30)
    taken_back = hold(TALK, by=lee, url=ZOOM.replace("852", "853"))
    lee.delete(f"/meetings/{taken_back['id']}{sales}")
    for each in earlier, meeting, taken_back:
        Meeting.objects.filter(pk=each["id"]).update(summary="", notes=None)  # so that writing them ends it again
        lee.post(f"/meetings/{each['id']}/summary", {})
    work(seconds=30)
    assert not sam.get("/meetings")["items"]


def test_leaving_a_team_ends_the_standing_choice_and_leaves_what_was_shared(lee, sam, sales, hold):
    add(sam, sales, lee, expect=200)
    lee.put(f"{sales}/standing-choice", {"calls": "all"})
    meeting = hold(TALK, by=lee)
    lee.delete(f"{sales}/members/{lee.member.pk}")
    assert lee.get(sales)["standing_choice"] is None and finds(sam, meeting)


def test_what_the_bringer_chose_moves_with_them_and_not_to_who_takes_over(dana, lee, sam, sales):
    for bringer in lee, dana:
        meeting = bringer.book(MEET, join_at=soon(days=1).isoformat())
    path = f"/meetings/{meeting['id']}"
    share(lee, meeting, sales)
    lee.post(f"{path}/keep-private")
    moved = lee.patch(path, {"join_at": soon(days=2).isoformat()})
    assert [each["id"] for each in sam.get("/meetings")["items"]] == [moved["id"]] != [meeting["id"]]
    assert dict(Meeting.objects.values_list("bringer__name", "follows_choices")) == {"Lee": False, "Dana": True}


def test_a_summary_carries_over_only_what_the_team_may_read(lee, sam, sales, bring, work):
    def weekly(line):
        meeting, call = bring(by=lee)
        lee.patch(f"/meetings/{meeting['id']}/plan", {"series": "Weekly"})
        call.speak("Lee", line)
        call.end()
        call.finish_transcript()
        work(seconds=30)
        return meeting

    weekly("I'll send the walrus contract tomorrow.")
    second = weekly("I'll order the pelican tomorrow.")
    assert "walrus" in lee.meeting(second)["summary"]
    share(lee, second, sales)
    lee.put(f"{sales}/standing-choice", {"calls": "all"})
    third = weekly("Hello.")
    assert "pelican" in sam.meeting(third)["summary"] and "walrus" not in str(sam.get("/meetings"))


def test_someone_in_the_team_who_also_asked_gets_the_notes_and_can_follow_up(lee, sam, sales, bring, work):
    meeting, call = bring(by=lee)
    asked = sam.book()
    call.speak("Tom", "We decided to buy the walrus.")
    call.end()
    work(seconds=30)
    for _ in range(2):
        share(lee, meeting, sales)
    assert len(sam.messages(asked, kind="summary")) == 1
    assert access.readable_in(sam.member.requests.get().session).exists()


def test_a_first_name_in_a_teams_meeting_is_someone_elses(lee, sam, sales, hold, work):
    sam.patch(f"/members/{sam.member.pk}", {"name": "Sam Ortiz"})
    meeting = hold(TALK, "Sam Ortiz: I'll order the pelican tomorrow.", by=lee)
    share(lee, meeting, sales)
    for mine in str(sam.get("/action-items?mine=true")), over_mcp(sam, "list_action_items", mine=True):
        assert "pelican" in mine and "walrus" not in mine
    Presence.objects.create(meeting_id=meeting["id"], bot=Bot.objects.get(), name="Sam Ortiz", present=True, at=soon())
    assert "walrus" in str(sam.get("/action-items?mine=true"))


def test_nobody_is_asked_to_share_with_someone_who_reads_it_through_a_team(lee, sam, sales, work):
    share(lee, lee.book(), sales)
    session = sam.send(f"join {MEET}")
    work()
    assert "It is shared with you" in sam.texts(session)[-1] and not lee.get("/inbox")["items"][0]["buttons"]


def test_an_open_page_is_cut_off_on_leaving_the_team(lee, sam, sales, bring, visit):
    meeting, _ = bring(by=lee)
    share(lee, meeting, sales)
    session = visit(sam).http.cookies["sessionid"]
    viewer = changes.Viewer(meeting["id"].replace("-", ""), sam.member.pk.hex, session)
    assert changes.standings([viewer]) != [None]
    sam.delete(f"{sales}/members/{sam.member.pk}")
    assert changes.standings([viewer]) == [None]


def test_teams_on_the_pages(dana, lee, sam, agent, hold, visit):
    admin, member = visit(dana), visit(lee)
    team = member.post("/teams", {"name": "<b>Sales", "members": [lee.member.pk, sam.member.pk]}).path
    assert admin.post("/teams", {"name": "<B>sales"}).error("name") == "Name is taken by another team."
    path = f"/meetings/{hold(TALK, by=lee, title='Globex')['id']}"
    assert member.get(path).text.count("Only Lee") == 2  # the page and its receipt
    page = member.post(f"{path}/share", {"share-member": id_of(team)})
    assert "The team <b>Sales: Lee, Sam" in page.text and "<b>Sales" not in page.html

    assert "has to agree" in admin.post(f"{team}/members", {"members": dana.member.pk}).text
    assert "Let in" not in admin.get(team).text and "Globex" not in admin.get("/meetings").text
    assert "1 waiting" in member.get("/teams").text and "Let in" in member.get(team).text
    assert member.post(f"{team}/members").error("members") == "Choose someone first."
    member.post(f"{team}/members", {"members": dana.member.pk})
    dana.book(ZOOM, title="Budget")
    listed = admin.get(f"/meetings?whose={id_of(team)}").text
    assert "Globex" in listed and "Budget" not in listed
    assert "Renamed" in member.post(f"{team}/name", {"name": "Sales"}).text
    assert "Lee let Dana into the team Sales." in admin.get(reverse("audit_log")).text
    assert "no longer shared with Sales" in member.post(f"{path}{team}/remove").text
    assert "This meeting is private" in admin.get(path).text
    assert "No teams yet" in admin.post(f"{team}/delete").text


def test_retention_leaves_no_share_behind(dana, lee, sam, sales, hold, work):
    meeting = hold(TALK, by=lee)
    share(lee, meeting, sales)
    Audience.objects.create(meeting_id=meeting["id"], place="T:C", name="#sales", people=["U0SAM"])
    dana.put("/retention", {"days": 1})
    work(days=2)
    assert not finds(sam, meeting) and not access.TeamShares.objects.exists() and not Audience.objects.exists()


def test_a_meeting_counts_as_shared_once_anyone_else_can_open_it(lee, sam, sales):
    by_name, with_team, in_channel, alone = (lee.book(ZOOM.replace("852", f"85{n}")) for n in range(4))
    lee.post(f"/meetings/{by_name['id']}/share", {"member_id": str(sam.member.pk)})
    share(lee, with_team, sales)
    share(lee, alone, lee.post("/teams", {"name": "Just me"})["id"])
    Audience.objects.create(meeting_id=in_channel["id"], place="T:C", name="#sales")
    private = Meeting.objects.exclude(access.open_to_others_than(lee.member))
    assert [str(each.pk) for each in private] == [alone["id"]]
