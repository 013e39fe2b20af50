from django.apps import AppConfig


class WebConfig(AppConfig):
    name = "web"
    serves_urls = True
