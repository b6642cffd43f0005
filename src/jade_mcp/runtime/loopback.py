"""Every connection that Jade opens. The host is never an argument."""

import contextlib
import http.client
import socket
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from jade_mcp import limits
from jade_mcp.errors import BadArgument, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.ports import is_taken

HOST = "127.0.0.1"
# A server that binds "localhost" may get either.
_HOSTS = (HOST, "::1")


@dataclass(frozen=True)
class HttpRequest:
    """What to send to an app."""

    method: str
    path: str
    headers: Sequence[tuple[str, str]] = ()
    body: str | None = None

    @classmethod
    def parse(cls, line: str, headers: Sequence[str] = (), body: str | None = None) -> "HttpRequest":
        """`line` is `/path` or `METHOD /path`."""
        words = line.split()
        method, path = words if len(words) == 2 else ("GET" if body is None else "POST", line.strip())
        if not (method.isalpha() and path.startswith("/") and path.isascii() and path.isprintable()) or " " in path:
            raise BadArgument(
                f"request {line!r} is not a method and a percent-encoded path",
                "Send it as 'GET /items?id=1'; it always goes to the app on loopback.",
            )
        pairs = []
        for header in headers:
            name, colon, value = header.partition(":")
            if not (colon and name.strip() and header.isascii() and header.isprintable()):
                raise BadArgument(f"header {header!r} is not 'Name: value'")
            pairs.append((name.strip(), value.strip()))
        return cls(method.upper(), path, pairs, body)


@dataclass(frozen=True)
class HttpResponse:
    """An app's answer. `cut` means that the body is not all of it."""

    status: int
    reason: str
    headers: dict[str, str]
    body: bytes
    cut: bool
    milliseconds: int


def connect(port: int) -> socket.socket:
    for host in _HOSTS:
        try:
            connection = socket.create_connection((host, port), timeout=2)
        except OSError:
            continue
        connection.settimeout(None)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection
    raise Unavailable(f"nothing is listening on port {port}")


def is_listening(port: int) -> bool:
    with contextlib.suppress(Unavailable), connect(port):
        return True
    return False


def is_bound(port: int) -> bool:
    """Asks without connecting, since a debug port takes any visitor for its one client."""
    return is_taken(HOST, port)


def free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return int(server.getsockname()[1])


def send(port: int, request: HttpRequest, seconds: float) -> HttpResponse:
    """One exchange. `http.client` knows no proxies and follows no redirects."""
    deadline = Deadline(seconds)
    connected = connect(port)
    connected.settimeout(seconds)
    connection = http.client.HTTPConnection(HOST, port)
    connection.sock = connected
    headers = dict(request.headers)
    if (request.body or "").lstrip().startswith(("{", "[")) and "content-type" not in map(str.lower, headers):
        headers["Content-Type"] = "application/json"
    try:
        connection.request(request.method, request.path, request.body and request.body.encode(), headers)
        with connection.getresponse() as answer:
            body, whole = _read_body(answer, connected, deadline)
            elapsed = round((seconds - deadline.remaining) * 1000)
            named = {name.lower(): value for name, value in answer.getheaders()}
            return HttpResponse(answer.status, answer.reason, named, body, not whole, elapsed)
    except TimeoutError:
        raise Unavailable(f"no response from port {port} in {seconds:g} s") from None
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise Unavailable(f"the request to port {port} failed: {error}") from error
    finally:
        connection.close()


def send_in_background(port: int, request: HttpRequest) -> Future[HttpResponse]:
    """For a request that is meant to stop at a breakpoint."""
    future: Future[HttpResponse] = Future()

    def exchange() -> None:
        try:
            future.set_result(send(port, request, limits.JOB_SECONDS))
        except Unavailable as error:
            future.set_exception(error)

    threading.Thread(target=exchange, daemon=True).start()
    return future


def _read_body(answer: http.client.HTTPResponse, connected: socket.socket, deadline: Deadline) -> tuple[bytes, bool]:
    body = b""
    while len(body) <= limits.HTTP_BODY_BYTES and (left := deadline.remaining):
        if answer.isclosed():
            return body, not answer.length
        connected.settimeout(left)
        try:
            data = answer.read1(65536)
        except (TimeoutError, http.client.IncompleteRead):
            break
        if not data:
            return body, not answer.length
        body += data
    return body[: limits.HTTP_BODY_BYTES], False
