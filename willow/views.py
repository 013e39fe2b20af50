import sys

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.views.defaults import server_error

from willow.database import disk
from willow.database.connection import renew_pool_after, select
from willow.doctor import proof
from willow.net.http_server import json_response, refusal_response


def health(request: HttpRequest) -> HttpResponse:
    try:
        select("SELECT 1")
    except DatabaseError as error:
        renew_pool_after(error)
        return json_response({"detail": "The database does not answer."}, 503)
    if problem := disk.problem():
        return json_response({"detail": problem}, 503)
    if challenge := request.GET.get("challenge"):
        return json_response({"status": "ok", "proof": proof(challenge)})
    return json_response({"status": "ok"})


def handler500(request: HttpRequest) -> HttpResponse:
    renew_pool_after(sys.exception())
    return refusal_response(disk.refusal()) if disk.is_cause_of(sys.exception()) else server_error(request)


def unknown_call(request: HttpRequest) -> HttpResponse:
    return json_response({"detail": "There is no such call. /api/v1/docs lists them."}, 404)
