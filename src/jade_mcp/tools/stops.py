"""How `probe`, `debug` and `app` show a stop and an HTTP response."""

import re
from collections.abc import Mapping
from typing import Never, NotRequired, TypedDict

from jade_mcp.runtime.loopback import HttpResponse
from jade_mcp.runtime.snapshots import Snapshot
from jade_mcp.tools.reply import Item, dotted

# Characters for a local and for an expression that was asked for: in full, and when the budget is short.
_FULL, _BRIEF = (200, 2000), (50, 200)
_LOCALS_SHOWN = 30
_FRAMES_SHOWN = 12


class StopEntry(TypedDict):
    """One stop. `values` are those of the expressions that were asked for."""

    path: str
    line: int
    source: str
    stack: list[str]
    locals: dict[str, str]
    values: dict[str, str]
    exception: NotRequired[str]


def clipped(value: str, most: int) -> str:
    value = re.sub(r"\s*\n\s*", " ", value)
    return value if len(value) <= most else f"{value[:most]}… ({len(value):,} characters)"


def stop_item(snapshot: Snapshot, previous: Snapshot | None = None) -> Item[StopEntry]:
    """A stack that is the same as at the previous stop is left out."""
    head = f"{snapshot.path}:{snapshot.line}: {clipped(snapshot.source, _FULL[0])}".removesuffix(": ")
    stack = [] if previous and previous.stack == snapshot.stack else snapshot.stack

    def body(widths: tuple[int, int]) -> list[str]:
        lines = [f"raised {clipped(snapshot.exception, widths[1])}"] if snapshot.exception else []
        lines += [f"{name} = {clipped(value, widths[1])}" for name, value in snapshot.values.items()]
        others = {name: value for name, value in snapshot.locals.items() if name not in snapshot.values}
        if others:
            lines.append(f"locals: {_joined(others, widths[0])}")
        if stack:
            more = [f"{len(stack) - _FRAMES_SHOWN} more"] if len(stack) > _FRAMES_SHOWN else []
            # The head has the innermost frame's place already.
            inner = stack[0].removesuffix(f" {snapshot.path}:{snapshot.line}")
            lines.append("in " + " ← ".join([inner, *stack[1:_FRAMES_SHOWN], *more]))
        return [f"  {line}" for line in lines]

    data: StopEntry = {
        "path": snapshot.path,
        "line": snapshot.line,
        "source": clipped(snapshot.source, _FULL[0]),
        "stack": snapshot.stack[:_FRAMES_SHOWN],
        "locals": {name: clipped(value, _FULL[0]) for name, value in list(snapshot.locals.items())[:_LOCALS_SHOWN]},
        "values": {name: clipped(value, _FULL[1]) for name, value in snapshot.values.items()},
    }
    if snapshot.exception:
        data["exception"] = clipped(snapshot.exception, _FULL[1])
    full, brief = ("\n".join([head, *body(widths)]) for widths in (_FULL, _BRIEF))
    return Item(full, data=data, brief=brief if brief != full else "")


def response_line(response: HttpResponse) -> str:
    parts = [f"{response.status} {response.reason}".strip(), response.headers.get("content-type", "").partition(";")[0]]
    parts += [f"location {response.headers['location']}"] if "location" in response.headers else []
    size = f"{len(response.body):,} bytes" + (", cut" if response.cut else "")
    return dotted(*parts, size, f"{response.milliseconds:,} ms")


def response_items(response: HttpResponse) -> list[Item[Never]]:
    if b"\0" in response.body[:1024]:
        return [Item("(binary)")]
    return [Item("", response.body.decode("utf-8", "replace"))] if response.body else []


def _joined(values: Mapping[str, str], width: int) -> str:
    parts = [f"{name}={clipped(value, width)}" for name, value in list(values.items())[:_LOCALS_SHOWN]]
    more = [f"and {len(values) - _LOCALS_SHOWN} more"] if len(values) > _LOCALS_SHOWN else []
    return ", ".join(parts + more)
