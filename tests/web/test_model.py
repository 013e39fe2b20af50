from agents.models import Agent
from tests.client import AGENT
from tests.standins.models import structured
from tests.standins.receiver import Receiver
from willow.doctor import checks


def test_the_operator_connects_a_local_model_from_a_rehearsal(dana, lee, agent, models, visit, work, settings):
    settings.ALLOW_PRIVATE_HOSTS = []
    operator = visit(dana)
    room = operator.post("/meetings/rehearse", {"agent": AGENT})
    path = f"/settings/model?meeting={room.path.rpartition('/')[2]}"
    assert path in room.html and visit(lee).get(path).status == 403
    assert operator.post(path, {"vendor": "openai", "model": "x"}).error("api_key") == "OpenAI needs an “API key”."

    form = {"vendor": "server", "base_url": f"{models.url}/v1", "model": "llama"}
    assert "Nothing was saved" in operator.post(path, {**form, "api_key": "wrong"}).text
    models.script += [structured(overview="They ship on Friday.")] * 2
    page = operator.post(path, {**form, "api_key": models.key})
    assert page.path == room.path and "has no model" not in page.text and checks["Model"].run().state == "ok"
    assert models.key not in operator.get(path).html

    models.script.append("In its own words.")
    session = lee.send("Hello")
    work()
    assert lee.texts(session, role="agent") == ["In its own words."]
    # Only the operator's word makes a private address usable.
    dana.patch(f"/agents/{AGENT}", {"config": {"model": "llama", "base_url": form["base_url"]}}, expect=422)
    operator.post("/settings/model/remove")
    assert "has no model" in operator.get(room.path).text


def test_a_saved_key_does_not_follow_the_address_to_another_server(dana, agent, models, visit):
    operator, address = visit(dana), f"{models.url}/v1"
    models.script.append(structured(overview="They ship on Friday."))
    operator.post("/settings/model", {"vendor": "server", "base_url": address, "model": "llama", "api_key": models.key})
    with Receiver() as other:
        page = operator.post("/settings/model", {"vendor": "server", "base_url": other.url, "model": "llama"})
        assert "must be typed again" in (page.error("api_key") or "") and not other.requests

        config = {"model": "llama", "base_url": address, "api_key": models.key}
        dana.patch(f"/agents/{AGENT}", {"config": config})
        path = f"/agents/{AGENT}/settings"
        form = {"name": "Support Agent", "platform": "willow", "access": "organization", "willow-model": "llama"}
        assert operator.post(path, {**form, "willow-base_url": address}).status == 200
        assert operator.post(path, {**form, "willow-base_url": other.url}).error("willow-api_key")
        assert Agent.objects.get().config == config
        operator.post(path, {**form, "willow-base_url": other.url, "willow-api_key-clear": "on"})
        assert Agent.objects.get().config == {"model": "llama", "base_url": other.url}

    dana.patch(f"/agents/{AGENT}", {"config": {"model": "anthropic:one", "api_key": "own"}})
    assert operator.post(path, {**form, "willow-model": "openai:one"}).error("willow-api_key")
    operator.post(path, {**form, "willow-model": "anthropic:two"})
    assert Agent.objects.get().config == {"model": "anthropic:two", "api_key": "own"}
