from django.urls import path

from agents.replies import late_reply
from agents.tools import mcp

urlpatterns = [
    path("mcp", mcp.endpoint),
    path("hooks/turns/<uuid:turn_id>", late_reply),
]
