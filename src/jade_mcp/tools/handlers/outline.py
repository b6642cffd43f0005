"""outline: the declarations of a file, or the public ones of a folder."""

from collections.abc import Iterator
from typing import Never, TypedDict

from pydantic import Field

from jade_mcp.index.dependencies import PREFIX
from jade_mcp.index.folds import line_range
from jade_mcp.index.roles import Role, precedence, role_of
from jade_mcp.index.symbols import public_symbols, symbol_ids
from jade_mcp.platform.paths import is_under
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.model import Outline
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import (
    STILL_INDEXING,
    await_index,
    encoding_note,
    existing,
    provenance_of,
    short_signature,
    unread_code,
)
from jade_mcp.tools.reply import Item, Reply, counted

_PARSED_WITHOUT_WAITING = 200
_NOT_CODE = (Role.CONFIG, Role.DOCS, Role.CHANGELOG, Role.DATA)


class OutlineArguments(Arguments):
    path: str = Field(description="File, or folder for its public symbols")


class OutlineResult(TypedDict):
    path: str


class NestedEntry(TypedDict):
    """A declaration of a file, inside `depth` others."""

    id: str
    kind: str
    signature: str
    depth: int
    startLine: int
    endLine: int


class PublicNamesEntry(TypedDict):
    """A file of a folder."""

    path: str
    names: list[str]


@tool(OutlineArguments, read_only=True, budget=2000)
def outline(args: OutlineArguments, call: Call) -> Reply[OutlineResult, NestedEntry | PublicNamesEntry]:
    """List a file's declarations with signatures and line ranges, without bodies."""
    workspace, index = call.worktree.workspace, call.worktree.reading.index
    if args.path.startswith(PREFIX):
        source = call.worktree.reading.dependencies.read(args.path)[1]
    elif (workspace.root / (path := existing(workspace, args.path))).is_dir():
        return _folder(path, call)
    else:
        source = workspace.read(path)
    found = index.outline(source)
    size = f"{counted(len(found.declarations), 'declaration')} in {counted(source.lines.count, 'line')}"
    return Reply(
        f"{source.path} · {size}{encoding_note(source)}",
        _declarations(source.path, found),
        provenance_of([found]),
        data={"path": source.path},
        unit="declarations",
        total=len(found.declarations),
        optional_detail="signatures",
    )


def _declarations(path: str, found: Outline) -> Iterator[Item[NestedEntry]]:
    for each, identifier in zip(found.declarations, symbol_ids(path, found), strict=True):
        first, last = each.first_line, each.last_line
        place = f"{' ' * each.depth}{line_range(first, last)}"
        data = NestedEntry(
            id=identifier, kind=each.kind, signature=each.signature, depth=each.depth, startLine=first, endLine=last
        )
        yield Item(f"{place} {short_signature(each)}", data=data, brief=f"{place} {each.name}")


def _folder(folder: str, call: Call) -> Reply[Never, PublicNamesEntry]:
    index = call.worktree.reading.index
    paths = [path for path in call.worktree.workspace.files.paths() if is_under(path, folder)]
    paths = [path for path in paths if role_of(path) not in _NOT_CODE and language_of(path)] or paths
    complete = len(paths) <= _PARSED_WITHOUT_WAITING or await_index(call)
    if not complete:
        paths = [path for path in paths if path in index]
    items, outlines, symbols = [], [], 0
    for path in sorted(paths, key=lambda path: (precedence(path), path.count("/"))):
        found = index.indexed(path)
        if public := public_symbols(found):
            symbols += len(public)
            outlines.append(found)
            names = list(dict.fromkeys(each.qualified for each in public))
            body = "\n".join(f" {each.line} {short_signature(each)}" for each in public)
            items.append(Item(path, body, PublicNamesEntry(path=path, names=names), f"{path}: {', '.join(names)}"))
    unread = unread_code(call.worktree.workspace, folder)
    return Reply(
        f"{folder or '.'}/ · {counted(symbols, 'public symbol')} in {counted(len(items), 'file')}",
        items,
        provenance_of(outlines, complete and not unread),
        unread if complete else [STILL_INDEXING, *unread],
        unit="files",
        optional_detail="signatures",
    )
