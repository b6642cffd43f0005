"""The ways in which a server fails to answer."""

from jade_mcp.errors import Unavailable


class NoServer(Unavailable):
    """None is known for the language, or none is installed."""


class NotReady(Unavailable):
    """The server lives, but did not answer in time."""


class Crashed(Unavailable):
    """The server ended, or could not be started."""


class Declined(Unavailable):
    """The server answered with an error, or with something that the protocol does not allow."""

    def __init__(self, cause: str, code: object = None) -> None:
        super().__init__(cause)
        self.code = code
