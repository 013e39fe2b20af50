from django.urls import re_path

from meetings.webhooks import provider_webhook

urlpatterns = [re_path(r"^hooks/(?P<provider_name>\w+)/?$", provider_webhook)]
