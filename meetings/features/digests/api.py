from ninja import Router

from meetings.features.digests import choices
from meetings.features.digests.choices import Digests
from willow.api.auth import ApiRequest

router = Router(tags=["before and after"])


@router.get("/digests", response=Digests)
def get_digests(request: ApiRequest) -> Digests:
    """Which private messages you get before and after meetings."""
    return choices.digests_of(request.auth)


@router.patch("/digests", response=Digests)
def change_digests(request: ApiRequest, body: Digests) -> Digests:
    choices.choose(request.auth, body)
    return choices.digests_of(request.auth)
