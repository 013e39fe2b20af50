"""Willow Agents, through each vendor's own SDK."""

import pytest

from agents.platforms.willow.config import Config
from agents.platforms.willow.vendors import model_for
from tests.client import MEET
from tests.standins.models import UseTool, reviewing, structured
from tests.standins.server import Response
from willow import doctor

MODELS = [
    "anthropic:claude-sonnet-5-6",
    "openai:gpt-6.2-sol",
    "openai-chat:gpt-4o",
    "openai-chat:gpt-6.2-sol",
    "google:gemini-3.8-flash",
    "bedrock:global.anthropic.claude-sonnet-5-6",
]


@pytest.mark.parametrize("model", MODELS)
def test_the_whole_loop(dana, agent, recall, models, settings, work, model):
    settings.MODEL = model
    models.script = [UseTool("join_meeting", {"url": MEET}), "On my way."]
    session = dana.send(f"private remark; please sit in on {MEET}")
    work()
    assert dana.texts(session)[-1] == "On my way." and "I'm joining" in models.prompt()

    call = recall.bot.admit()
    call.speak("Priya", "We ship on Friday.")
    models.script = ["Friday."]
    call.write("Tomas", "@Support Agent when?")
    work()
    assert call.answers == ["Friday."] and "Priya: We ship on Friday." in models.prompt()
    assert "private remark" not in models.prompt() and "join_meeting" not in models.prompt()

    models.script = [
        structured(overview="A short call.", decisions=[{"text": "Ship on Friday.", "quote": "ship on Friday"}]),
        reviewing(),
    ]
    call.end()
    work()
    (summary,) = dana.texts(session, kind="summary")
    assert summary.startswith("A short call.\n\nDecisions\n- Ship on Friday. (0:0") and "not reviewed" not in summary
    assert "private remark" not in models.prompt()
    assert {each.json.get("store") for each in models.requests} == {False if "gpt-6" in model else None}


@pytest.mark.parametrize("model", ["openai:gpt-6.2-sol", "openai-chat:gpt-4o"])
def test_openai_is_told_to_store_nothing_under_an_agents_own_key_too(model):
    built = model_for(Config(model=model, api_key="its-own"))
    assert (built.settings, built.client.api_key) == ({"openai_store": False}, "its-own")


def test_an_openai_compatible_server_gets_only_the_agents_own_key(dana, recall, models, monkeypatch, work):
    monkeypatch.setenv("OPENAI_API_KEY", "the-servers-own")
    monkeypatch.setenv("OPENAI_ORG_ID", "the-servers-own")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", " X-Gateway-Key : the-servers-own\nauthorization: the-servers-own")
    agent = dana.add_agent(config={"model": "llama:8b", "base_url": f"{models.url}/v1", "api_key": models.key})
    dana.add_agent("Keyless", config={"model": "llama", "base_url": f"{models.url}/v1"})
    session = dana.send("hello")
    dana.send("hello", agent="keyless")
    work()
    assert dana.texts(session)[-1] == "OK." and "api_key" not in agent["config"]
    assert len(models.requests) == 2 and not any("the-servers-own" in str(each.headers) for each in models.requests)


def test_anthropic_gets_none_of_the_servers_headers_under_an_agents_own_key(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Gateway-Key: the-servers-own\nx-api-key: the-servers-own")
    headers = model_for(Config(model=MODELS[0], api_key="only-its-own")).client.default_headers
    assert "the-servers-own" not in headers.values() and headers["X-Api-Key"] == "only-its-own"


def test_a_model_server_on_a_private_address_is_not_reached(dana, recall, models, settings, work):
    dana.add_agent(config={"model": "llama", "base_url": f"{models.url}/v1"})
    settings.ALLOW_PRIVATE_HOSTS = []
    session = dana.send("hello")
    work(seconds=10)
    assert not models.requests and "private address" in dana.texts(session)[-1]


def test_an_agent_cannot_spend_the_servers_credentials_on_a_model_that_was_not_shared(dana, settings):
    body = {"name": "A", "platform": "willow", "config": {"model": "bedrock:anything"}}
    assert "api_key" in dana.post("/agents", body, expect=422)["detail"]
    settings.SHARED_MODELS = ["bedrock:anything"]
    dana.post("/agents", body, expect=201)


def test_while_the_model_is_down_the_agent_quotes_and_says_so(dana, agent, models, settings, bring, work):
    settings.MODEL = "openai-chat:gpt-4o"
    models.script = [Response(503, {}, {"x-should-retry": "false"})] * 50
    meeting, call = bring()
    call.speak("Priya", "We decided to ship on Friday.")
    call.write("Tomas", "@Support Agent when do we ship?")
    work(seconds=6)
    assert "because I can't reach my model" in call.answers[0] and "Friday" in call.answers[0]
    call.end()
    work(minutes=1)
    assert dana.meeting(meeting)["state"] == "ended"
    work(minutes=4)
    assert "because the model failed (it answered 503)" in dana.meeting(meeting)["summary"]


@pytest.mark.parametrize("model", [*MODELS, "ollama:qwen3"])
def test_the_doctor_has_the_model_write_notes(site, models, settings, model):
    settings.MODEL, models.script = model, [structured(overview="They ship on Friday.")]
    assert doctor.checks["Model"].run().state == "ok" and "open_questions" in models.prompt()
    finding = doctor.checks["Model"].run()  # now it says only "OK."
    assert finding.state == "broken" and "made no sense" in finding.detail


def test_the_doctor_names_the_variable_that_a_vendor_needs(site, models, settings, monkeypatch):
    settings.MODEL = "ollama:qwen3"
    monkeypatch.delenv("OLLAMA_BASE_URL")
    assert "has not set OLLAMA_BASE_URL" in doctor.checks["Model"].run().detail


@pytest.mark.parametrize(
    ("model", "error", "told"),
    [
        (MODELS[0], {"type": "invalid_request_error", "message": "tools.0.name: walrus"}, "about tools.0.name"),
        (MODELS[1], {"code": "unknown_parameter", "param": "store", "message": "walrus"}, "parameter, about store"),
        (MODELS[4], {"code": 400, "status": "INVALID_ARGUMENT", "message": "walrus"}, "INVALID_ARGUMENT"),
        (MODELS[5], {}, "ValidationException"),
    ],
)
def test_a_refusal_is_told_and_logged_without_its_words(dana, agent, models, settings, caplog, model, error, told):
    settings.MODEL = model
    body = {"error": error} if error else {"message": "walrus"}
    models.script = [Response(400, body, {"x-amzn-ErrorType": "ValidationException"})]
    detail = dana.post("/agents/support-agent/test")["detail"]
    assert told in detail and told.split()[-1] in caplog.text and "walrus" not in detail + caplog.text
