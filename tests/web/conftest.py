import shutil

import pytest
from django.core.cache import cache

from tests.web.visitor import PASSWORD, Visitor


@pytest.fixture(autouse=True)
def fresh_throttles():
    cache.clear()


@pytest.fixture
def visit(site):
    """`visit(dana)` is that member, signed in; `visit()` is nobody."""

    def visit(client=None):
        visitor = Visitor(site)
        if client:
            client.member.set_password(PASSWORD)
            client.member.save(update_fields=["password"])
            cache.clear()
            assert visitor.sign_in(client.member.email).path == "/meetings"
        return visitor

    return visit


@pytest.fixture
def finished(agent, bring, work):
    """Takes a meeting to its summary."""

    def finished(**fields):
        meeting, call = bring(**fields)
        call.speak("Priya", "We decided to launch the walrus page on Thursday.")
        call.write("Tom", "@Support Agent when do we launch?")
        work()
        call.end()
        call.finish_transcript()
        work(seconds=30)
        return f"/meetings/{meeting['id']}"

    return finished


@pytest.fixture
def page():
    """A page in Chromium. Any script error, or anything that the content security policy blocks, fails the test."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, faults = browser.new_context(timezone_id="Europe/Berlin").new_page(), []
        page.set_default_timeout(60_000)
        expect.set_options(timeout=60_000)
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
        yield page
        browser.close()
    assert not faults
