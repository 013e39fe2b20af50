"""Willow Agents: Willow runs the model itself, through pydantic-ai."""

from django.conf import settings
from django.utils import timezone

from agents.briefing import Briefing, Reply
from agents.models import Agent
from agents.platform import NoModel, Platform
from agents.platforms.willow.config import Config
from agents.platforms.willow.default_model import config_of, connected
from willow.database.connection import release_connection
from willow.doctor import Finding


class WillowAgents(Platform):
    name = "willow"
    label = "Willow Agents"
    noun = "model"
    falls_back = True
    Config = Config

    def destination(self, agent: Agent) -> list[str]:
        """Another model of the same vendor, on the same account, is no other destination."""
        config = Config.model_construct(**agent.config)
        vendor = (config.model or settings.MODEL).partition(":")[0].removesuffix("-chat")
        if config.base_url:
            return [config.base_url]
        if config.api_key:
            return [vendor, "on the agent's own key"]
        return (
            ["this server's default"] if vendor == settings.MODEL.partition(":")[0].removesuffix("-chat") else [vendor]
        )

    def warm_up(self, agent: Agent) -> None:
        if (config := config_of(agent)).model or settings.MODEL:
            release_connection()
            from agents.platforms.willow.thinking import warm_up

            warm_up(config)

    def run(self, briefing: Briefing) -> Reply:
        config = config_of(briefing.agent)
        if not (config.model or settings.MODEL):
            raise NoModel("no model is set up")
        # Only conversation stops: a call that is under way keeps its answers and its notes.
        if briefing.turn.kind == "message" and briefing.agent.organization.is_capped_at(timezone.now()):
            raise NoModel("this month's spending cap has been reached")
        # Imported on first use: it costs a second and tens of megabytes.
        from agents.platforms.willow.thinking import think

        return think(briefing, config)


def check_default_model(briefing: Briefing, candidate: Config | None = None) -> Finding:
    config = candidate or connected() or Config()
    if not (name := config.model or settings.MODEL):
        return Finding(
            "off",
            "None is set, so agents answer by quoting the transcript.",
            "Set WILLOW_MODEL, such as anthropic:claude-sonnet-5-6, and that vendor's key, or use Settings > Model.",
        )
    from agents.platforms.willow.thinking import try_default_model

    if why := try_default_model(briefing, config):
        mend = "Mend it under Settings > Model." if config.model else "Check WILLOW_MODEL and that vendor's key."
        return Finding("broken", f"{name} failed: {why}.", mend)
    return Finding("ok", f"{name} wrote the notes of a sample call.")
