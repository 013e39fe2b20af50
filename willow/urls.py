import sys

from django.apps import apps
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, URLResolver, include, path, re_path
from django.utils.module_loading import module_has_submodule
from django.views.defaults import server_error

from willow import disk
from willow.api.root import api
from willow.database import execute
from willow.doctor import proof
from willow.http import json_response, refusal_response


def health(request: HttpRequest) -> HttpResponse:
    try:
        execute("SELECT 1")
    except DatabaseError:
        return json_response({"detail": "The database does not answer."}, 503)
    if problem := disk.problem():
        return json_response({"detail": problem}, 503)
    if challenge := request.GET.get("challenge"):
        return json_response({"status": "ok", "proof": proof(challenge)})
    return json_response({"status": "ok"})


def handler500(request: HttpRequest) -> HttpResponse:
    return refusal_response(disk.refusal()) if disk.is_cause_of(sys.exception()) else server_error(request)


def unknown_call(request: HttpRequest) -> HttpResponse:
    return json_response({"detail": "There is no such call. /api/v1/docs lists them."}, 404)


urlpatterns: list[URLPattern | URLResolver] = [
    path("api/v1/", api.urls),
    *(
        path("", include(f"{app.name}.urls"))
        for app in apps.get_app_configs()
        if getattr(app, "serves_urls", False) and app.module and module_has_submodule(app.module, "urls")
    ),
    re_path("^api/v1/", unknown_call),
    path("healthz", health),
]
