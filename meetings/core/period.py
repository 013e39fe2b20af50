"""A stretch of days that narrows a list of meetings."""

import re
from datetime import date, datetime, time, tzinfo
from typing import Annotated

from django.db.models import Q
from pydantic import BaseModel, Field, PlainValidator

from willow.validation import Invalid


def _day_or_moment(given: object) -> date:
    text = str(given).strip()
    try:
        # The plus sign of an offset arrives as a space, unless the caller escaped it.
        moment = datetime.fromisoformat(re.sub(r"(?<=:\d\d) |(?<=\.\d{6}) ", "+", text))
    except ValueError:
        raise ValueError("must be a date such as 2031-03-04") from None
    if not 1970 <= moment.year < 3000:
        raise ValueError("must be between 1970 and 2999")
    return moment if text[10:] else moment.date()


Day = Annotated[date, PlainValidator(_day_or_moment, json_schema_input_type=str)]


class Period(BaseModel):
    since: Day | None = Field(None, description="The first day, as YYYY-MM-DD in the member's time zone")
    until: Day | None = Field(None, description="The last day, itself included")

    def starting_in(self, zone: tzinfo) -> Q:
        """The meetings that start in it. Either end may also be a moment."""
        ends = {"starts_at__gte": (self.since, time.min), "starts_at__lte": (self.until, time.max)}
        moments = {test: _moment(end, at, zone) for test, (end, at) in ends.items() if end}
        if list(moments.values()) != sorted(moments.values()):
            raise Invalid({"until": "must not be before the first day"})
        return Q(**moments)


def _moment(end: date, at: time, zone: tzinfo) -> datetime:
    moment = end if isinstance(end, datetime) else datetime.combine(end, at)
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)
