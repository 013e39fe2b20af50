import pytest

from tests.client import ZOOM
from tests.operations.tables import tables_holding
from tests.standins.harness import writing
from tests.triggers.slack.conftest import slack, workspace  # noqa: F401
from willow.orgs.actions import NewMember, add_member

WALRUS, OTTER = "Lee: I'll send the walrus contract tomorrow.", "Lee: I'll feed the otter."

pytestmark = pytest.mark.usefixtures("at_ten")


@pytest.fixture
def hold_with_lee(dana, lee, hold, work):
    def hold_with_lee(*lines, **fields):
        meeting = hold(*lines, **fields)
        dana.post(f"/meetings/{meeting['id']}/share", {"member_id": str(lee.member.pk)})
        work(minutes=16)
        return meeting

    return hold_with_lee


def reminders(client):
    return [each for each in client.get("/inbox")["items"] if each["kind"] == "reminder"]


def press(client, notice, label, expect=None):
    (button,) = (each for each in notice["buttons"] if each["label"] == label)
    return client.post("/buttons", {"action": button["action"], "target": button["target"]}, expect)


def test_an_item_reaches_its_owner_and_again_on_its_day_in_one_message_a_day(dana, lee, agent, hold_with_lee, work):
    hold_with_lee(WALRUS, title="Zoo review")
    (first,) = reminders(lee)
    assert "walrus contract" in first["text"] and "From “Zoo review”" in first["text"] and not reminders(dana)
    second_meeting = hold_with_lee(OTTER, url=ZOOM)
    work(hours=21)  # 07:30
    assert reminders(lee) == [first]
    work(hours=1)
    second, _ = reminders(lee)
    assert "1. I'll send the walrus contract tomorrow.\nDue today." in second["text"] and "otter" in second["text"]
    press(lee, second, "1. Done")
    assert [item["text"] for item in dana.get("/action-items")["items"]] == [OTTER[5:]]
    work(days=1)
    work(days=1)
    assert len(reminders(lee)) == 2
    dana.delete(f"/meetings/{second_meeting['id']}")
    assert not tables_holding("otter") and reminders(lee) == [first]


def test_a_name_opens_nothing_and_one_that_fits_two_readers_is_nobodys(dana, lee, agent, hold, work):
    meeting = hold(WALRUS)
    work(minutes=16)
    assert not reminders(lee)
    namesake = add_member(dana.member, NewMember(email="park@acme.example", name="Lee Park"))
    for reader in lee.member, namesake:
        dana.post(f"/meetings/{meeting['id']}/share", {"member_id": str(reader.pk)})
    work(minutes=16)
    assert not reminders(lee) and not namesake.notices.filter(kind="reminder").exists()
    (item,) = dana.get("/action-items")["items"]
    dana.patch(f"/meetings/{meeting['id']}/points/{item['point_id']}", {"owner_id": str(lee.member.pk)})
    work(minutes=16)
    assert len(reminders(lee)) == 1


def test_not_mine_tells_the_bringer_and_ends_the_reminders(dana, lee, outsider, agent, hold_with_lee, work):
    meeting = hold_with_lee(WALRUS)
    (notice,) = reminders(lee)
    press(outsider, notice, "Not mine", expect=404)
    press(dana, notice, "Not mine", expect=409)
    assert "Dana has been told" in press(lee, notice, "Not mine")["text"]
    assert "Lee says that this action item is not theirs" in dana.get("/inbox")["items"][0]["text"]
    (item,) = dana.get("/action-items")["items"]
    dana.patch(f"/meetings/{meeting['id']}/points/{item['point_id']}", {"text": "Send the contract."})
    work(days=1)
    assert reminders(lee) == [notice] and not lee.get("/action-items?mine=true")["items"]
    dana.patch(f"/meetings/{meeting['id']}/points/{item['point_id']}", {"owner_id": str(lee.member.pk)})
    work(minutes=16)
    assert len(reminders(lee)) == 2 and lee.get("/action-items?mine=true")["items"]


def test_a_closed_item_and_a_member_who_turned_them_off_get_no_reminder(dana, lee, agent, hold_with_lee, work, visit):
    visit(lee).post("/settings/before-and-after", {"briefs": "on"})
    hold_with_lee(WALRUS, "Dana: I'll order the heron tomorrow.")
    press(dana, reminders(dana)[0], "Done")
    work(days=1)
    assert not reminders(lee) and len(reminders(dana)) == 1 and lee.get("/digests")["reminders"] is False


def test_notes_that_are_held_remind_nobody_until_they_are_sent(dana, lee, slack, harness, hold_with_lee, work):
    task = {"text": "Feed the otter.", "quote": "I'll feed the otter", "owner": "Lee"}
    false = [{"text": f"Wrong {number}.", "quote": "feed the otter"} for number in range(4)]
    harness.answer = writing({"overview": "Wrong.", "action_items": [task], "decisions": false}, ["Wrong"])
    meeting = hold_with_lee(OTTER)
    assert not reminders(lee)
    dana.post("/buttons", {"action": "send_notes", "target": meeting["id"]})
    work(minutes=16)
    assert "Feed the otter." in reminders(lee)[0]["text"] and "Not mine" in str(vars(slack))


def test_the_bringer_has_a_quarter_of_an_hour_even_if_a_message_was_due_sooner(dana, agent, hold, work):
    hold("Dana: I'll feed the otter.")
    work(minutes=14)
    hold("Dana: I'll order the heron.", url=ZOOM)
    work(minutes=2)
    assert not reminders(dana)
    work(minutes=14)
    (notice,) = reminders(dana)
    assert "otter" in notice["text"] and "heron" in notice["text"]
