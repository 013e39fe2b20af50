class ServerFailed(Exception):
    """The message is a clause for people, such as "it answered 500"."""

    def __init__(self, why: str, *, may_have_run: bool = False) -> None:
        super().__init__(why)
        self.may_have_run = may_have_run


class Unauthorized(ServerFailed):
    """The server turned the credential down, so nothing ran. `scope` is what more it wants, if it said."""

    def __init__(self, scope: str = "") -> None:
        super().__init__("it did not accept the token")
        self.scope = scope


class SignInNeeded(ServerFailed):
    """The member has no credential of their own that works."""

    def __init__(self) -> None:
        super().__init__("it needs your own token or sign-in")
