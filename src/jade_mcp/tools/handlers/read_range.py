"""read_range: lines of a file, or of several."""

import re
from collections.abc import Mapping
from typing import ClassVar, Literal, Never, TypedDict

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from jade_mcp import limits
from jade_mcp.errors import BadArgument, JadeError
from jade_mcp.index.dependencies import PREFIX
from jade_mcp.index.folds import line_range, skeleton
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import encoding_note, parse_lines, provenance_of
from jade_mcp.tools.focusing import focused_excerpt
from jade_mcp.tools.reply import Excerpt, Item, Reply, dotted
from jade_mcp.workspace.text import as_shown

_PATH_WITH_LINES = re.compile(r"(.+):([0-9]+(?:-[0-9]*)?)")
_SIGNATURE_ROOM = 800
_LINE_FIELDS = {"startline": 0, "endline": 1}


class RangeArguments(Arguments):
    path: str = ""
    lines: str = ""
    focus: SkipJsonSchema[str] = ""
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


class ReadRangeArguments(RangeArguments):
    lines: str = Field("", description="10-40, 10- or 10; default all")
    ranges: list[RangeArguments] = Field([], max_length=limits.RANGES_PER_READ, description="Several reads at once")
    mode: Literal["full", "skeleton", "outputs"] = Field("full", description="skeleton hides bodies")
    focus: str = Field("", description="Plain words; folds the rest")


class RangeEntry(TypedDict, total=False):
    """Lines of a file, or the `error` that kept them from being read. A dependency has a `version` and no digest."""

    path: str
    startLine: int
    endLine: int
    lines: int
    revision: str
    digest: str
    version: str
    encoding: str
    error: str
    focus: str


@tool(ReadRangeArguments, read_only=True, budget=5000)
def read_range(args: ReadRangeArguments, call: Call) -> Reply[Never, RangeEntry]:
    """Read a file or some lines, verbatim. dep:<name>/<path> reads a dependency. For one declaration use find."""
    asked = [(each.path or args.path, each.lines, each.focus or args.focus) for each in args.ranges]
    if args.path and (args.lines or all(each.path for each in args.ranges)):
        asked.insert(0, (args.path, args.lines, args.focus))
    if not asked:
        raise BadArgument("path or ranges is required")
    items: list[Item[RangeEntry] | Excerpt[RangeEntry]] = []
    outlines, failures = [], 0
    for path, lines, focus in dict.fromkeys(asked):
        try:
            excerpt = excerpt_at(path, lines, call)
        except JadeError as error:
            if len(asked) == 1:
                raise
            failures += 1
            items.append(Item(f"not read: {error.cause}", data={"path": path, "error": error.cause}))
            continue
        source, first, last = excerpt.source, excerpt.first, excerpt.last
        if not last:
            items.append(Item(excerpt.label(0, 0), data=excerpt.data))
        elif focus.strip():
            outline = call.worktree.reading.index.outline(source)
            room = 0 if call.profile.terse else _SIGNATURE_ROOM
            items.append(focused_excerpt(call, excerpt, outline, focus, room))
        elif args.mode == "skeleton":
            outlines.append(call.worktree.reading.index.outline(source))
            # Not an excerpt: the caller has not seen the bodies.
            body = skeleton(source, outlines[-1], first, last)
            items.append(Item(excerpt.label(first, last), body, excerpt.data))
        else:
            items.append(excerpt)
            if args.mode == "outputs" and (container := source.encoding.container):
                outputs = container.hidden(source.encoding.stored, first, last)
                items.append(Item("" if outputs else "these cells have no outputs", as_shown(outputs)))
    provenance = provenance_of(outlines) if outlines else None
    return Reply("", items, provenance, unit="ranges", refused=failures == len(items))


def excerpt_at(path: str, lines: str, call: Call) -> Excerpt[RangeEntry]:
    workspace = call.worktree.workspace
    if not path:
        raise BadArgument("a range needs a path")
    if not lines and (place := _PATH_WITH_LINES.fullmatch(path)) and not workspace.peek(path):
        path, lines = place.groups()
    if path.startswith(PREFIX):
        dependency, source = call.worktree.reading.dependencies.read(path)
        data, state = RangeEntry(version=dependency.version), f"version={dependency.version}"
    else:
        source, revision = workspace.read(path), f"r{workspace.revision}"
        data, state = RangeEntry(revision=revision, digest=source.digest), f"{revision} · digest={source.digest}"
    first, last = parse_lines(lines, source.path, source.lines.count)
    data["path"], data["lines"] = source.path, source.lines.count
    if last:
        data["startLine"], data["endLine"] = first, last
    if source.encoding.guessed:
        data["encoding"] = source.encoding.name

    held = source.encoding.container.describe(source.encoding.stored) if source.encoding.container else ""

    def label(top: int, bottom: int) -> str:
        place = f":{line_range(top, bottom)} of {source.lines.count}" if last else " is empty"
        return dotted(source.path + place, "" if call.profile.terse else state, held) + encoding_note(source)

    return Excerpt(source, first, last, label, data=data)
