import ninja

from meetings.features.search.finding import Hit, Query, find
from willow.api.auth import ApiRequest
from willow.api.paging import Page

router = ninja.Router(tags=["search"])


@router.get("/search", response=Page[Hit])
def search_meetings(request: ApiRequest, query: ninja.Query[Query]) -> Page[Hit]:
    """Titles, notes and lines of the finished meetings that you may read."""
    return find(request.auth, query)
