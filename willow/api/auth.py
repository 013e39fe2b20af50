from django.http import HttpRequest
from ninja.security import HttpBearer

from willow.api import rate
from willow.net.http_server import bearer_token
from willow.orgs.keys import member_with_key
from willow.orgs.models import Member


class ApiRequest(HttpRequest):
    auth: Member


def caller(request: HttpRequest) -> Member | None:
    if "willow.caller" not in request.META:
        request.META["willow.caller"] = member_with_key(bearer_token(request))
    member: Member | None = request.META["willow.caller"]
    return member


class ApiKeyAuth(HttpBearer):
    def __call__(self, request: HttpRequest) -> Member | None:
        if member := caller(request):
            rate.count_call(member.pk)
        return member

    def authenticate(self, request: HttpRequest, token: str) -> Member | None:
        return caller(request)
