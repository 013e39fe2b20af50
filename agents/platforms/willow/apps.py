from django.apps import AppConfig


class WillowAgentsConfig(AppConfig):
    name = "agents.platforms.willow"
    label = "willow_agents"
