from django.urls import path

from agents.tools import mcp
from agents.tools.connections import client_metadata
from agents.tools.oauth import discovery, endpoints

urlpatterns = [
    path("mcp", mcp.endpoint),
    path(discovery.RESOURCE, discovery.resource),
    path(discovery.RESOURCE.removesuffix("/mcp"), discovery.resource),
    path(discovery.SERVER, discovery.server),
    path(discovery.REGISTER, endpoints.register),
    path(discovery.TOKEN, endpoints.token),
    path(discovery.REVOKE, endpoints.revoke),
    path(client_metadata.PATH, client_metadata.endpoint),
]
