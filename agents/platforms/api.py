from ninja import Router
from ninja.decorators import decorate_view

from agents.access import find_agent
from agents.platforms.connection import Verdict, test_connection
from willow.api.auth import ApiRequest
from willow.api.idempotency import calls_out

router = Router(tags=["agents"])


@router.post("/agents/{slug}/test", response=Verdict)
@decorate_view(calls_out)
def test_agent(request: ApiRequest, slug: str) -> Verdict:
    """Tries the agent's platform with its saved settings. A failure is a 200 with `ok` false."""
    return test_connection(request.auth, find_agent(request.auth, slug))
