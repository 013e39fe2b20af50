"""Whether an agent's Slack app works, for its block and for `willow doctor`."""

from agents.models import Trigger
from triggers.slack import client
from triggers.slack.install import KIND, Install, events_url
from triggers.slack.manifest import SCOPES
from willow.doctor import Finding
from willow.outbox.jobs import Retry

# Someone is waiting for the page.
TIMEOUT_SECONDS = 4


def check(install: Install) -> Finding:
    try:
        granted = install.call("auth.test", timeout=TIMEOUT_SECONDS)["granted"]
    except client.Refused as refused:
        return Finding("broken", str(refused))
    except Retry as why:
        return Finding("broken", str(why), "Check again in a moment. If it lasts, check WILLOW_SLACK_API_URL.")
    if granted and (missing := sorted(set(SCOPES) - set(granted.replace(",", " ").split()))):
        mend = "Add them under OAuth & Permissions, and install the app again."
        return Finding("broken", f"The app lacks the scopes {', '.join(missing)}.", mend)

    connected = f"Connected to {install.workspace}"
    if install.has_seen("heard"):
        return Finding("ok", f"{connected}, and Slack's events arrive.")
    if install.app_token:
        step = "Send the app a direct message. Where Willow's roles run apart, the live role must be running."
    elif install.has_seen("unsigned"):
        mend = "Paste the Signing Secret from Basic Information again; it is not the Client Secret."
        return Finding("broken", f"{connected}, but events arrive with a signature that does not match.", mend)
    else:
        step = (
            "Send the app a direct message. If it stays silent, open Event Subscriptions in Slack and press Retry "
            f"beside {events_url(install.agent_id)}."
        )
    return Finding("ok", f"{connected}. No event has arrived yet.", step)


def check_all() -> Finding:
    findings = []
    for trigger in Trigger.objects.filter(kind=KIND).select_related("agent").order_by("created_at"):
        found = check(Install.of(trigger))
        if trigger.problem and found.state == "ok":
            found = Finding("broken", trigger.problem, "This clears with the next post that gets through.")
        findings.append(Finding(found.state, f"{trigger.agent.name}: {found.detail}", found.next_step))
    if not findings:
        return Finding("off", "No agent is connected to Slack.", "Add the Slack trigger on an agent's page.")
    shown = [each for each in findings if each.state == "broken"] or findings
    steps = dict.fromkeys(each.next_step for each in shown if each.next_step)
    return Finding(shown[0].state, " ".join(each.detail for each in shown), " ".join(steps))
