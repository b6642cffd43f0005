from collections.abc import Iterator

from jade_mcp.editing.rename import Renamed
from jade_mcp.errors import first_few
from jade_mcp.tools.op import Call, Draft, SymbolOp
from jade_mcp.tools.reply import counted


class RenameOp(SymbolOp):
    """Rename a declaration and its uses."""

    new_name: str

    def change(self, draft: Draft, call: Call) -> None:
        done = call.worktree.editing.renamer.plan(draft, *self.target, self.new_name, cancelled=call.cancelled)
        draft.notes += rename_notes(done, call.profile.terse)


def rename_notes(done: Renamed, terse: bool = False) -> Iterator[str]:
    old, new, renaming = done.old, done.new, done.renaming
    sites, files = counted(len(renaming.places), "site"), counted(len(renaming.sites), "file")
    yield f"renamed at {sites}" if terse else f"renamed {old} to {new}: {sites} in {files} ({done.server})"
    yield from (f"moved {origin} to {to}" for origin, to in renaming.moves)
    yield from done.doubts
    unknown, prose = renaming.sorting.unknown, renaming.sorting.prose
    # The likeliest to need a hand first, each with how many of it are listed.
    for label, left, most in (
        ("in code, unconfirmed", [each for each in unknown if each.region == "code"], 100),
        ("in strings", [each for each in unknown if each.region != "code"], 50),
        ("in other languages", done.foreign, 20),
        ("in comments and prose", prose, 4),
    ):
        if matches := sorted({(each.path, each.line): each for each in left}.values()):
            yield f"left {label} (first {most} of {len(matches):,}):" if matches[most:] else f"left {label}:"
            yield from (each.shown(old) for each in matches[:most])
    if namesakes := len(renaming.sorting.other):
        yield f"left {counted(namesakes, 'match', 'matches')} of other symbols named {old}"
    if done.documents:
        yield f"left in other files: {first_few(done.documents, 8)}"
