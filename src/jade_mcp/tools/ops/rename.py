import re
from collections.abc import Iterator

from jade_mcp.editing.rename import Renamed
from jade_mcp.semantics.mentions import Mention
from jade_mcp.tools.op import Call, Draft, SymbolOp
from jade_mcp.tools.reply import counted

# Each kind of match that was left, the likeliest to need a hand first, and how many of it are listed.
_LEFT = (("code", "in code, unconfirmed", 100), ("string", "in strings", 50), ("prose", "in comments and prose", 4))


class RenameOp(SymbolOp):
    """Rename a declaration and its uses."""

    new_name: str

    def change(self, draft: Draft, call: Call) -> None:
        done = call.worktree.editing.renamer.plan(draft, *self.target, self.new_name, cancelled=call.cancelled)
        draft.notes += rename_notes(done)


def rename_notes(done: Renamed) -> Iterator[str]:
    old, new, renaming = done.old, done.new, done.renaming
    sites, files = counted(len(renaming.places), "site"), counted(len(renaming.sites), "file")
    yield f"renamed {old} to {new}: {sites} in {files} ({done.server})"
    yield from (f"moved {origin} to {to}" for origin, to in renaming.moves)
    yield from done.doubts
    # Mending the importers' matches by hand would break them.
    if aliases := ", ".join(f"{path}:{line}" for path, line in done.aliases):
        yield f"{aliases}: now `{new} as {old}`, so uses of {old} through it stay right"
    for kind, label, most in _LEFT:
        by_line = {(each.path, each.line): each for each in renaming.left if _kind(each, old) == kind}
        if matches := sorted(by_line.values()):
            yield f"left {label} (first {most} of {len(matches):,}):" if matches[most:] else f"left {label}:"
            yield from (each.shown(old) for each in matches[:most])
    if renaming.namesakes:
        yield f"left {counted(renaming.namesakes, 'match', 'matches')} of other symbols named {old}"
    if firsts := {each.path: f"{each.path}:{each.line}" for each in reversed(done.foreign_matches)}:
        more = f" and {rest:,} more" if (rest := len(done.foreign) - len(firsts)) else ""
        yield f"left in other files: {', '.join(firsts[path] for path in sorted(firsts))}{more}"


def _kind(mention: Mention, name: str) -> str:
    """A string counts as prose if the name is a word in a sentence: not quoted as a whole, called or in a doctest."""
    if mention.region == "code":
        return "code"
    word = re.escape(name)
    as_code = re.search(rf"""["'][\w.:]*\b{word}\b[\w.:]*["']|^\s*(?:>>>|\.\.\.) |\b{word}\(""", mention.text)
    return "string" if mention.region == "string" and as_code else "prose"
