from django.urls import path

from agents.tools import mcp
from agents.tools.connections import client_metadata

urlpatterns = [
    path("mcp", mcp.endpoint),
    path(client_metadata.PATH, client_metadata.endpoint),
]
