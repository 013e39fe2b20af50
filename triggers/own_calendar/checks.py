from triggers.own_calendar.connecting import accounts
from triggers.own_calendar.sources.base import redirect_uri
from willow.doctor import Finding
from willow.outbox.jobs import Retry


def check_clients() -> Finding:
    if not (set_up := accounts()):
        return Finding("off", "Members can connect only an iCal address.", "For accounts, see docs/own-calendar.md.")
    try:
        found = " ".join(each.check() for each in set_up)
    except Retry as why:
        return Finding("broken", f"{why}.", "Check the WILLOW_CALENDAR_ variables; see docs/own-calendar.md.")
    return Finding("ok", found, f"The redirect address must be {redirect_uri()}.")
