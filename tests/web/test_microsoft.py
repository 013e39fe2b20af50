"""Signing in with Microsoft, on a real process, since providers are installed at start."""

from tests.standins.openid import Entra
from tests.standins.server import Response
from tests.web.visitor import PASSWORD, Visitor

DANA, LEE = "dana@acme.example", "lee@acme.example"
OTHER_TENANT = "https://sts.windows.net/9188040d-6c67-4c5b-b112-36a304b66dad/"


def test_a_microsoft_account_is_known_by_its_id_and_never_by_an_address_that_it_carries(installation):
    def signed_in_as(oid, name, **claims):
        entra.person, browser = {"sub": f"sub-{oid}", "oid": oid, "preferred_username": name, **claims}, Visitor(url)
        page = browser.post("/sign-in/microsoft")
        if page.path != "/meetings":
            assert "No account for that address" in page.text
            return None
        return next(email for email in (DANA, LEE) if email in browser.get("/settings").html)

    url = installation.url
    with Entra() as entra:
        installation.variables |= entra.environment()
        dana = installation.set_up()
        installation.serve()
        dana.post("/members", {"email": LEE})

        assert not signed_in_as("guest", DANA, email=DANA, idp=OTHER_TENANT)
        assert not signed_in_as("guest", DANA, email=DANA, acct=1, xms_edov=True)
        assert not signed_in_as("colleague", "sam@acme.example", email=DANA)
        assert signed_in_as("dana", "Dana@Acme.example", idp=f"https://sts.windows.net/{entra.tenant}/") == DANA
        assert signed_in_as("lee", "l123@acme.example", email=LEE, xms_edov=True) == LEE

        assert signed_in_as("dana", LEE, email=LEE) == DANA
        assert not signed_in_as("successor", DANA, email=DANA)
        link = installation.run("password", DANA).stdout.strip()
        assert Visitor(url).post(link, {"password": PASSWORD}).path == "/meetings"
        assert signed_in_as("made-anew", DANA) == DANA

        for answer in (Response(503, {}), Response(200, {"error": "maintenance"})):
            entra.fail("GET", "openid-configuration", answer)
            assert "provider is not answering" in Visitor(url).post("/sign-in/microsoft").text
