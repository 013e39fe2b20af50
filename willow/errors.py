class Refusal(Exception):
    """Willow will not do this. The message says why, in words meant for whoever asked."""

    status = 422


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409
