"""The ways in which a server fails to answer."""

from jade_mcp.errors import Unavailable


class NoServer(Unavailable):
    """None is known for the language, or none is installed."""


class NotReady(Unavailable):
    """The server lives, but did not answer in time."""


class Crashed(Unavailable):
    """The server ended, or could not be started."""


class Declined(Unavailable):
    """The server answered with an error."""

    def __init__(self, cause: str, code: object = None) -> None:
        super().__init__(cause)
        self.code = code


class OffProtocol(Declined):
    """The server's answer is not one that the protocol allows."""

    def __init__(self, server_name: str) -> None:
        super().__init__(f"{server_name} sent a reply that breaks the protocol")
