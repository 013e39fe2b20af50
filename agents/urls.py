from django.urls import path

from agents.replies import late_reply

urlpatterns = [
    path("hooks/turns/<uuid:turn_id>", late_reply),
]
