from django.urls import path

from triggers.slack.webhooks import slack_webhook

urlpatterns = [path("hooks/slack/<uuid:agent_id>", slack_webhook)]
