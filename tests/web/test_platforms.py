from tests.client import AGENT
from tests.standins.cursor import Cursor


def test_a_platform_is_set_up_and_tested_from_its_form(dana, lee, agent, visit):
    browser, settings = visit(dana), f"/agents/{AGENT}/settings"
    with Cursor() as cursor:
        for key, verdict in [("wrong", "it answered 401"), (cursor.key, "Cursor accepted the key")]:
            form = {"name": "Support Agent", "access": "organization", "platform": "cursor"}
            saved = browser.post(settings, {**form, "cursor-api_key": key, "cursor-base_url": cursor.url})
            assert "Test connection" in saved.text and cursor.key not in saved.html
            assert verdict in browser.post(f"/agents/{AGENT}/test").text
    assert "shell, file and web tools cannot be switched off" in browser.get(f"/agents/{AGENT}/triggers").text
    assert visit(lee).post(f"/agents/{AGENT}/test").status == 403
