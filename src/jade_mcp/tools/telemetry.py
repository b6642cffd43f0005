"""Local usage counts. A record holds a tool's name, numbers, a refusal's class and a short hash: never any text."""

import contextlib
import hashlib
import json
import os
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from jade_mcp import limits
from jade_mcp.tools.catalog import Profile, bare_name
from jade_mcp.workspace.state import make_private

if TYPE_CHECKING:
    from jade_mcp.tools.session import Answer

_TARGET_ARGUMENTS = ("path", "symbolid", "file", "query", "queries", "name", "target", "edits", "ranges")
# A later call on the same target is new work, not a reaction to the last one.
_REACTION_SECONDS = 120


class UsageRecord(NamedTuple):
    """One call, as a line of the file."""

    at: int
    tool: str
    refusal: str
    size: int
    milliseconds: float
    target: str


@dataclass
class Usage:
    """One tool's counts. A retry or a switch is charged to the tool whose answer led to it."""

    calls: int = 0
    refusals: Counter[str] = field(default_factory=Counter)
    size: int = 0
    milliseconds: float = 0
    retries: int = 0
    switches: int = 0


def is_enabled() -> bool:
    return os.environ.get("JADE_TELEMETRY", "").strip().lower() not in ("0", "false", "no", "off")


def _target(value: object) -> str:
    """The file, name or query that arguments are about."""
    if isinstance(value, list):
        return _target(value[0]) if value else ""
    if isinstance(value, Mapping):
        given = {str(key).replace("_", "").lower(): item for key, item in value.items() if item}
        return next((_target(given[key]) for key in _TARGET_ARGUMENTS if key in given), "")
    return value.partition("::")[0].removeprefix("./") if isinstance(value, str) else ""


class Telemetry:
    """Two files of one JSON line a call, shared by all servers on a root. The older is dropped when the newer fills."""

    def __init__(self, folder: Path, profile: Profile) -> None:
        self._older, self._newer = folder / "telemetry.1.jsonl", folder / "telemetry.jsonl"
        self._tools = profile.modules

    def record(self, tool: str, arguments: Mapping[str, Any], answer: "Answer", seconds: float) -> None:
        if not is_enabled() or tool == "telemetry":
            return
        # Counting is never worth a failed call.
        with contextlib.suppress(OSError, RecursionError):
            target = _target(arguments).encode(errors="replace")
            record = UsageRecord(
                int(time.time()),
                # An unknown name is the caller's own text.
                tool if tool in self._tools else "unknown",
                answer.kind,
                len(answer.text.encode()),
                round(seconds * 1000, 1),
                hashlib.sha256(target).hexdigest()[:8] if target else "",
            )
            self._append(json.dumps(record, separators=(",", ":")).encode() + b"\n")

    def usage(self) -> dict[str, Usage]:
        """Each tool's counts, the most called first."""
        reads = {bare_name(tool["name"]) for tool in Profile().listing() if tool["annotations"].get("readOnlyHint")}
        usages: dict[str, Usage] = {}
        latest: dict[str, UsageRecord] = {}
        for record in self._records():
            usage = usages.setdefault(record.tool, Usage())
            usage.calls += 1
            usage.size += record.size
            usage.milliseconds += record.milliseconds
            usage.refusals.update(filter(None, [record.refusal]))
            before = latest.get(record.target)
            latest[record.target] = record
            if before is None or record.at - before.at > _REACTION_SECONDS:
                continue
            if before.tool == record.tool:
                usage.retries += bool(before.refusal)
            # Reading a file and then editing it is the normal course, not a switch.
            elif record.target and (before.refusal or (before.tool in reads) == (record.tool in reads)):
                usages[before.tool].switches += 1
        return dict(sorted(usages.items(), key=lambda entry: (-entry[1].calls, entry[0])))

    def reset(self) -> None:
        for file in (self._older, self._newer):
            file.unlink(missing_ok=True)

    def _append(self, line: bytes) -> None:
        make_private(self._newer.parent)
        descriptor = os.open(self._newer, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, line)
            if os.fstat(descriptor).st_size > limits.TELEMETRY_BYTES // 2:
                self._newer.replace(self._older)
        finally:
            os.close(descriptor)

    def _records(self) -> Iterator[UsageRecord]:
        for file in (self._older, self._newer):
            with contextlib.suppress(FileNotFoundError, NotADirectoryError), file.open("rb") as lines:
                for line in lines:
                    # A crash or a full disk can leave half a line.
                    with contextlib.suppress(ValueError, TypeError):
                        at, tool, refusal, size, milliseconds, target = json.loads(line)
                        yield UsageRecord(int(at), str(tool), str(refusal), int(size), float(milliseconds), str(target))
