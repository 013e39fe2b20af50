"""An assistant that connects to /mcp by OAuth."""

from benchmarks.bench import Figure, timed
from tests.standins.assistant import Assistant
from tests.web.visitor import PASSWORD, Visitor

CHOOSE_PASSWORD = f"""
from willow.orgs.models import Member
dana = Member.objects.get()
dana.set_password({PASSWORD!r})
dana.save()
"""


def run(bench):
    with bench.serving() as willow:
        willow.shell(CHOOSE_PASSWORD)
        (browser := Visitor(willow.url)).sign_in("dana@acme.example")
        took = timed(lambda: Assistant(willow.url).connect(browser), bench.repeats(100))
        yield Figure("An assistant registers, is allowed, and gets its tokens", took.summary())
        assistant = Assistant(willow.url).connect(browser)
        took = timed(lambda: assistant.renew().raise_for_status(), bench.repeats(500))
        yield Figure("It refreshes them", took.summary())
        for name, token in (("an OAuth token", assistant.access), ("an API key", willow.dana.key)):
            took = timed(lambda token=token: assistant.rpc("tools/list", token).raise_for_status(), bench.repeats(500))
            yield Figure(f"List the tools at /mcp, with {name}", took.summary())
