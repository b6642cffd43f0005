"""notes: findings kept with the repository."""

from typing import Literal, TypedDict

from pydantic import Field

from jade_mcp.errors import BadArgument
from jade_mcp.index.words import terms_in
from jade_mcp.platform.paths import is_under
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import existing
from jade_mcp.tools.reply import Item, Reply, counted, dotted
from jade_mcp.workspace.notes import NOTES_FILE, Note
from jade_mcp.workspace.workspace import Workspace


class NotesArguments(Arguments):
    action: Literal["list", "add", "remove"] | None = None
    text: str = ""
    paths: list[str] = Field([], description="Files or folders it is about")
    tags: list[str] = Field([])
    id: str = ""
    query: str = ""


class NoteResult(TypedDict):
    id: str
    text: str
    paths: tuple[str, ...]
    tags: tuple[str, ...]


@tool(NotesArguments, budget=1500)
def notes(args: NotesArguments, call: Call) -> Reply[NoteResult, NoteResult]:
    """Keep, list or remove findings for later work. trace and context show them on the files they name."""
    workspace, kept = call.worktree.workspace, call.worktree.notes
    if args.action is None and (args.text or args.id):
        raise BadArgument("action is required with text or id", "Send action=add or action=remove.")
    if args.action == "add":
        note = kept.add(args.text, [existing(workspace, path) or "." for path in args.paths], args.tags)
        return Reply(f"note {note.id} kept in {NOTES_FILE} · r{workspace.revision}", data=_fields(note))
    if args.action == "remove":
        note = kept.remove(args.id)
        return Reply(f"note {note.id} removed · r{workspace.revision}", data=_fields(note))
    every = kept.load()
    paths = [workspace.resolve(path) for path in args.paths]
    found = [note for note in every if _fits(note, args, paths)]
    items = [Item(_line(note, workspace), data=_fields(note)) for note in found]
    headline = counted(len(found), "note") + (f" of {len(every):,}" if len(found) < len(every) else "")
    return Reply(headline if every else "no notes", items, unit="notes")


def _fields(note: Note) -> NoteResult:
    return NoteResult(id=note.id, text=note.text, paths=note.paths, tags=note.tags)


def _fits(note: Note, args: NotesArguments, paths: list[str]) -> bool:
    if (args.id and args.id != note.id) or not set(args.tags) <= set(note.tags):
        return False
    if paths and not any(note.concerns(path) or any(is_under(own, path) for own in note.paths) for path in paths):
        return False
    whole = " ".join((note.text, *note.paths, *note.tags))
    return args.query.lower() in whole.lower() or set() < terms_in(args.query) <= terms_in(whole)


def _line(note: Note, workspace: Workspace) -> str:
    paths = (path if (workspace.root / path).exists() else f"{path} (gone)" for path in note.paths)
    return dotted(f"{note.id}: {note.text}", ", ".join(paths), " ".join(f"#{tag}" for tag in note.tags))
