import ninja

from meetings.features.search.finding import Hit, Query, find
from willow.api.auth import ApiRequest
from willow.api.paging import Page

router = ninja.Router(tags=["search"])


@router.get("/search", response=Page[Hit])
def search_meetings(request: ApiRequest, query: ninja.Query[Query]) -> Page[Hit]:
    """What was said in the finished meetings that you may read, the best match first."""
    return Page(items=find(request.auth, query))
