"""read_range: lines of a file, or of several."""

import re
from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field, model_validator

from jade_mcp import limits
from jade_mcp.errors import BadArgument, JadeError
from jade_mcp.index.dependencies.model import PREFIX
from jade_mcp.index.dependencies.sources import DependencySources
from jade_mcp.index.skeleton import skeleton
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import encoding_note, line_range, provenance_of
from jade_mcp.tools.reply import Excerpt, Item, Reply
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.workspace import Workspace

_LINES = re.compile(r"L?([0-9]{1,12})?\s*(?:(-|–|,|:|\.\.|\s)\s*(?:L?([0-9]{1,12})|end|\$)?)?", re.IGNORECASE)
_PATH_WITH_LINES = re.compile(r"(.+):([0-9]+(?:-[0-9]*)?)")
_LINE_FIELDS = {"startline": 0, "endline": 1}


class Range(Arguments):
    path: str = ""
    lines: str = ""
    synonyms: ClassVar[Mapping[str, str]] = {"file": "path", "filePath": "path"}

    @model_validator(mode="before")
    @classmethod
    def _fold_line_fields(cls, given: object) -> object:
        """`startLine` and `endLine`, or a pair of numbers, say the same as `lines` without a place in the schema."""
        if not isinstance(given, Mapping):
            return {"path": given} if isinstance(given, str) else given
        rest, ends = {}, ["", ""]
        for key, value in given.items():
            if (end := _LINE_FIELDS.get(key.replace("_", "").lower())) is None:
                rest[key] = "-".join(map(str, value)) if key == "lines" and isinstance(value, list) else value
            elif value is not None:
                ends[end] = str(value)
        if any(ends):
            if rest.get("lines"):
                raise ValueError("send lines, or startLine and endLine, not both")
            rest["lines"] = "-".join(ends)
        return rest


class ReadRangeArguments(Range):
    lines: str = Field("", description="10-40, 10- or 10; default all")
    ranges: list[Range] = Field([], max_length=limits.RANGES_PER_READ, description="Several reads at once")
    mode: Literal["full", "skeleton"] = Field("full", description="skeleton hides bodies")


@tool(ReadRangeArguments, read_only=True, budget=5000)
def read_range(args: ReadRangeArguments, call: Call) -> Reply:
    """Read a file or some lines, verbatim. dep:<name>/<path> reads a dependency. For one declaration use find."""
    asked = [(each.path or args.path, each.lines) for each in args.ranges]
    if args.path and (args.lines or all(each.path for each in args.ranges)):
        asked.insert(0, (args.path, args.lines))
    if not asked:
        raise BadArgument("path or ranges is required")
    items: list[Item | Excerpt] = []
    outlines, failures = [], 0
    for path, lines in dict.fromkeys(asked):
        try:
            source, lines, state = _open(path, lines, call.worktree.workspace, call.worktree.reading.dependencies)
            first, last = _parse_lines(lines, source)
        except JadeError as error:
            if len(asked) == 1:
                raise
            failures += 1
            items.append(Item(f"not read: {error.cause}", data={"path": path, "error": error.cause}))
            continue
        excerpt = _excerpt(source, first, last, state)
        if args.mode == "skeleton" and last:
            outlines.append(call.worktree.reading.index.outline(source))
            # Not an excerpt: the caller has not seen the bodies.
            body, place = skeleton(source, outlines[-1], first, last), {"startLine": first, "endLine": last}
            items.append(Item(excerpt.label(first, last), body, {"path": source.path, **place, **(excerpt.data or {})}))
        else:
            items.append(
                excerpt if last else Item(excerpt.label(0, 0), data={"path": source.path, **(excerpt.data or {})})
            )
    provenance = provenance_of(outlines) if outlines else None
    return Reply("", items, provenance, unit="ranges", refused=failures == len(items))


def _open(
    path: str, lines: str, workspace: Workspace, sources: DependencySources
) -> tuple[Source, str, dict[str, str]]:
    if not path:
        raise BadArgument("a range needs a path")
    if not lines and (place := _PATH_WITH_LINES.fullmatch(path)) and not workspace.peek(path):
        path, lines = place.groups()
    if path.startswith(PREFIX):
        dependency, source = sources.read(path)
        return source, lines, {"version": dependency.version}
    source = workspace.read(path)
    return source, lines, {"revision": f"r{workspace.revision}", "digest": source.digest}


def _excerpt(source: Source, first: int, last: int, state: dict[str, str]) -> Excerpt:
    count = source.lines.count
    known = " · ".join(value if key == "revision" else f"{key}={value}" for key, value in state.items())

    def label(top: int, bottom: int) -> str:
        place = f":{line_range(top, bottom)} of {count}" if count else " is empty"
        return f"{source.path}{place} · {known}{encoding_note(source)}"

    guessed = {"encoding": source.encoding.name} if source.encoding.guessed else {}
    return Excerpt(source, first, last, label, data={**state, "lines": count, **guessed})


def _parse_lines(lines: str, source: Source) -> tuple[int, int]:
    count = source.lines.count
    match = _LINES.fullmatch(lines.strip().strip("[]"))
    if not match:
        raise BadArgument(f"lines={lines[:40]!r} is not a range", "Send 10-40, 10- or 10.")
    start, separator, end = match.groups()
    first = max(int(start or 1), 1)
    last = int(end) if end else first if start and not separator else max(count, first)
    if last < first:
        raise BadArgument(f"lines={lines} ends before it starts")
    if first > max(count, 1):
        raise BadArgument(f"{source.path} has {count:,} line{'s' * (count != 1)}, so there is no line {first}")
    return first, min(last, count)
