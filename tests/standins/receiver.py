"""A customer's webhook receiver. It accepts only events that are signed with its secret."""

from standardwebhooks import Webhook

from tests.standins.server import Response, StandIn


class Receiver(StandIn):
    def __init__(self):
        super().__init__()
        self.secret, self.events = None, []

    def handle(self, request):
        self.events.append(Webhook(self.secret).verify(request.body, dict(request.headers)))
        return Response(200, {})
