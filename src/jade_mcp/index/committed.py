"""A symbol as git knows it."""

from typing import NamedTuple

from jade_mcp.errors import Ambiguous, Forbidden
from jade_mcp.index.index import Index
from jade_mcp.syntax.model import Declaration
from jade_mcp.workspace.git import Git
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import as_shown, decode


class CommittedSymbol(NamedTuple):
    """A declaration in the file as HEAD has it."""

    source: Source
    declaration: Declaration

    @property
    def text(self) -> str:
        return as_shown(self.source.text[self.declaration.start : self.declaration.end])


class Commit(NamedTuple):
    """One commit that touched a symbol's lines."""

    commit: str
    date: str
    author: str
    subject: str
    patch: str


def committed_version(git: Git, index: Index, source: Source, declaration: Declaration) -> CommittedSymbol | None:
    """The same symbol in HEAD, found by name, since uncommitted changes move its lines."""
    data = None if git.holding(source.path)[0].problem else git.show("HEAD", source.path)
    try:
        before = Source.from_bytes(source.path, data or b"")
    except Forbidden:
        return None
    now, then = (
        [each for each in index.outline(version).declarations if each.qualified == declaration.qualified]
        for version in (source, before)
    )
    alike = [each for each in then if each.signature == declaration.signature]
    if len(alike) == 1:
        return CommittedSymbol(before, alike[0])
    # Namesakes that kept their number keep their order.
    if len(then) == len(now):
        return CommittedSymbol(before, then[now.index(declaration)])
    unclaimed = [each for each in then if all(each.signature != other.signature for other in now)]
    if unclaimed:
        raise Ambiguous(
            f"cannot tell which {declaration.qualified} in HEAD this one was",
            detail="\n".join(each.signature for each in unclaimed),
        )
    return None


def commits_touching(git: Git, committed: CommittedSymbol, with_patch: bool) -> list[Commit]:
    git, path = git.holding(committed.source.path)
    first, last, encoding = committed.declaration.first_line, committed.declaration.last_line, committed.source.encoding
    if encoding.container:
        first, last = (encoding.container.stored_line(encoding.stored, line) for line in (first, last))
    lines = f"-L{first},{last}:{path}"
    options = ["--no-color", "--no-ext-diff", "--no-textconv", "--no-notes", *([] if with_patch else ["--no-patch"])]
    output = git.run("log", "--format=%x00%h%x00%as%x00%an%x00%s%x00", *options, lines, "HEAD", "--")
    fields = [as_shown((decode(field) or ("",))[0]) for field in output.split(b"\0")[1:]]
    rows = zip(*[iter(fields)] * len(Commit._fields), strict=False)
    return [Commit._make((*row[:-1], _hunks(row[-1]))) for row in rows]


def _hunks(patch: str) -> str:
    start = patch.find("\n@@")
    return patch[start + 1 :].rstrip("\n") if start >= 0 else ""
