"""Findings kept in `.jade/notes.json`. The file is spliced, so that comments and layout survive."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from jade_mcp import limits
from jade_mcp.errors import Advice, BadArgument, NotFound, OverLimit, did_you_mean
from jade_mcp.platform.paths import is_under
from jade_mcp.workspace import jsonc_edit
from jade_mcp.workspace.config import invalid_field, parse_json
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.workspace import Workspace

NOTES_FILE = ".jade/notes.json"


class Note(NamedTuple):
    """One finding, and the files or folders that it is about."""

    id: str
    text: str
    paths: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()

    def concerns(self, path: str) -> bool:
        return is_under(path, *(own.rstrip("/") for own in self.paths if own.rstrip("/")))


class Notes:
    """Reads, adds and removes a worktree's notes."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def load(self) -> list[Note]:
        return _parse(self._workspace.config_bytes(NOTES_FILE))

    def about(self, path: str) -> list[Note]:
        return [note for note in self.load() if note.concerns(path)]

    def add(self, text: str, paths: Sequence[str], tags: Sequence[str]) -> Note:
        """Adding the same note again changes nothing."""
        if not text.strip():
            raise BadArgument("text is required to add a note")
        if len(text) > limits.NOTE_CHARACTERS:
            raise OverLimit(f"the note has {len(text):,} characters; the limit is {limits.NOTE_CHARACTERS:,}")
        fields = text.strip(), tuple(dict.fromkeys(paths)), tuple(dict.fromkeys(tags))
        with self._workspace.exclusive():
            source, notes = self._open()
            if same := next((note for note in notes if note[1:] == fields), None):
                return same
            # Made from the content, so that notes added on two branches do not share an id.
            digest, taken = hashlib.sha256(ascii(fields).encode()).hexdigest(), {note.id for note in notes}
            note = Note(next(name for end in range(4, 65) if (name := f"n-{digest[:end]}") not in taken), *fields)
            entry = {key: value for key, value in note._asdict().items() if value}
            self._save(source, jsonc_edit.put(source.text, [len(notes)], entry), "note added")
        return note

    def remove(self, identifier: str) -> Note:
        if not identifier:
            raise BadArgument("id is required to remove a note")
        with self._workspace.exclusive():
            source, notes = self._open()
            known = [note.id for note in notes]
            if identifier not in known:
                hint = did_you_mean(identifier, known)
                raise NotFound(f"there is no note {identifier}{hint}", Advice("action=list shows the ids.", "notes"))
            self._save(source, jsonc_edit.remove(source.text, [known.index(identifier)]), "note removed")
        return notes[known.index(identifier)]

    def _open(self) -> tuple[Source, list[Note]]:
        data = self._workspace.config_bytes(NOTES_FILE)
        notes = _parse(data)
        return Source.from_bytes(NOTES_FILE, data), notes

    def _save(self, source: Source, text: str, label: str) -> None:
        data = source.with_text(text).data
        _parse(data)  # Never write what cannot be read back.
        self._workspace.write(NOTES_FILE, data, label)


def _parse(data: bytes) -> list[Note]:
    parsed = parse_json(NOTES_FILE, data, if_blank="[]")
    if not isinstance(parsed, list):
        raise invalid_field(NOTES_FILE, data, [], "must be a list of notes")
    return [_note(data, number, entry) for number, entry in enumerate(parsed)]


def _note(data: bytes, number: int, entry: Any) -> Note:
    if not isinstance(entry, dict):
        raise invalid_field(NOTES_FILE, data, [number], "must be an object with id and text")
    for key in sorted(entry.keys() - Note._fields):
        raise invalid_field(NOTES_FILE, data, [number, key], f"unknown key{did_you_mean(key, Note._fields)}")
    for key in ("id", "text"):
        if not isinstance(entry.get(key), str):
            raise invalid_field(NOTES_FILE, data, [number, key], "must be a string")
    for key in ("paths", "tags"):
        if not isinstance(values := entry.get(key, []), list) or not all(isinstance(each, str) for each in values):
            raise invalid_field(NOTES_FILE, data, [number, key], "must be a list of strings")
    return Note(entry["id"], entry["text"], tuple(entry.get("paths", ())), tuple(entry.get("tags", ())))
