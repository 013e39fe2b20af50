from tests.client import MEET, TEAMS, ZOOM
from tests.operations.tables import tables_holding


def test_meetings_are_deleted_after_their_organizations_period(dana, lee, outsider, agent, bring, work, visit):
    def hold(url, word, by=dana):
        meeting, call = bring(url, by=by)
        call.speak("Priya", f"We decided on the {word}.")
        call.end()
        work(seconds=30)
        return meeting

    outsider.add_agent()
    old, _ = hold(MEET, "walrus"), hold(TEAMS, "heron", outsider)
    work(days=20)
    hold(ZOOM, "otter")
    lee.put("/retention", {"days": 1}, expect=403)
    dana.put("/retention", {"days": 0}, expect=422)

    dana.put("/retention", {"days": 3})
    work(minutes=30)
    assert "starting in an hour" in visit(dana).post("/settings/retention", {"days": "30"}).text  # 3 was a slip
    work(days=9)
    assert lee.get("/retention") == {"days": 30} and dana.meeting(old)["state"] == "done"

    work(days=2)
    dana.get(f"/meetings/{old['id']}", expect=404)
    assert not tables_holding("walrus") and tables_holding("heron") and tables_holding("otter")
    assert [each["subject"] for each in dana.get("/audit?action=meeting.expired")["items"]] == [old["id"]]

    assert "Meetings are kept" in visit(dana).post("/settings/retention", {"days": ""}).text
    work(days=100)
    assert tables_holding("otter")
