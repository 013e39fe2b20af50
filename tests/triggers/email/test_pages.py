from django.core.cache import cache

from tests.standins.letters import AGENT
from tests.web.visitor import PASSWORD, Visitor


def signed_in(site, client):
    cache.clear()
    client.member.set_password(PASSWORD)
    client.member.save()
    visitor = Visitor(site)
    visitor.sign_in(client.member.email)
    return visitor


def test_the_block_shows_the_address_to_all_and_only_an_admin_chooses_to_release_always(post, site, dana, lee):
    admin, member = signed_in(site, dana), signed_in(site, lee)
    assert AGENT in member.get("/agents/support-agent/triggers").text
    saved = admin.post("/agents/support-agent/triggers/email", {"email-way": "server", "email-address": "notes"})
    assert "notes@agents.acme.example" in saved.text

    assert member.post("/settings/mail", {"release_always": "on"}).status == 403
    assert dana.get("/mail-policy") == {"release_always": False}
    admin.post("/settings/mail", {"release_always": "on"})
    assert dana.get("/mail-policy") == {"release_always": True}
