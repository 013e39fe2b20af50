from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from triggers.slack.install import Install
from willow.errors import NotFound, Refusal
from willow.net.http_server import read_body, refusal_response


@csrf_exempt
@require_POST
def slack_webhook(request: HttpRequest, agent_id: UUID) -> HttpResponse:
    """Takes both events and clicks."""
    try:
        if not (install := Install.find(agent_id)):
            raise NotFound("No Slack app is connected here. Paste its token and signing secret into Willow first.")
        from triggers.slack import receiving

        answer = receiving.over_http(install, read_body(request), request.headers)
    except Refusal as refusal:
        return refusal_response(refusal)
    return HttpResponse(answer.body, answer.first_headers().get("content-type"), answer.status)
