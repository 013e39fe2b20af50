from django.apps import AppConfig


class OrgsConfig(AppConfig):
    name = "willow.orgs"
