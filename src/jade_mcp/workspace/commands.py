"""`.jade/commands.json`: commands that the project declares by name."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from jade_mcp.errors import BadArgument, NotFound, did_you_mean, nearest
from jade_mcp.workspace import jsonc_edit
from jade_mcp.workspace.config import invalid_field, parse_json
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.workspace import Workspace

COMMANDS_FILE = ".jade/commands.json"
KINDS = ("build", "typecheck", "tests", "lint", "codegen")
KIND_SYNONYMS: Mapping[str, str] = {"vet": "typecheck", "test": "tests", "generate": "codegen"}
_NAME = re.compile(r"[a-z0-9][a-z0-9:_-]{0,39}")


class Command(NamedTuple):
    """A shell command that the project declares."""

    run: str
    description: str = ""
    kind: str = ""


def canonical_kind(kind: str) -> str:
    kind = kind.strip().lower()
    return KIND_SYNONYMS.get(kind, kind)


def _command(name: str, entry: Any, data: bytes) -> Command:
    def fault(message: str, *place: str) -> Exception:
        return invalid_field(COMMANDS_FILE, data, [name, *place], message)

    if isinstance(entry, str):
        entry = {"run": entry}
    if not isinstance(entry, dict):
        raise fault('must be an object such as {"run": "make"}')
    for field in Command._fields:
        # Unknown fields are kept, but one that is a slip for a missing field would be misread.
        slips = [] if field in entry else nearest(field, entry.keys() - set(Command._fields), cutoff=75)
        if slips:
            raise fault(f"unknown key (did you mean {field}?)", slips[0])
        if not isinstance(entry.get(field), str | None):
            raise fault("must be a string", field)
    run, description, kind = (entry.get(field) or "" for field in Command._fields)
    if not run.strip():
        raise fault("has no run, the shell command")
    # The surrogates left out stand for bytes that are not UTF-8, which the shell gets as they were saved.
    if re.search("[\0\ud800-\udc7f\udd00-\udfff]", run):
        raise fault("holds a character that a command cannot", "run")
    if kind and canonical_kind(kind) not in KINDS:
        raise fault(f"{kind} is not one of {', '.join(KINDS)}", "kind")
    return Command(run, description, canonical_kind(kind))


def parse_commands(data: bytes) -> dict[str, Command]:
    entries = parse_json(COMMANDS_FILE, data)
    if not isinstance(entries, dict):
        raise invalid_field(COMMANDS_FILE, data, [], "must be an object of commands by name")
    return {name: _command(name, entry, data) for name, entry in entries.items() if not name.startswith(("$", "//"))}


class DeclaredCommands:
    """The project's commands. Each method raises BadConfig if the file is invalid, and never overwrites it then."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def load(self) -> dict[str, Command]:
        return parse_commands(self._workspace.config_bytes(COMMANDS_FILE))

    def get(self, name: str) -> Command:
        commands = self.load()
        if name not in commands:
            known = did_you_mean(name, commands) or f" (declared: {', '.join(sorted(commands)) or 'none'})"
            raise NotFound(f"no command {name[:60]} is declared{known}")
        return commands[name]

    def declare(self, name: str, fields: Mapping[str, str]) -> Command:
        """Add a command, or change the given fields of one. An empty field is removed."""
        with self._workspace.exclusive():
            source = self._source()
            text, entry = source.text, parse_json(COMMANDS_FILE, source.data).get(name)
            if entry is None and not _NAME.fullmatch(name):
                raise BadArgument(
                    f"{name[:60]!r} is not a command name",
                    "Use up to 40 of a-z 0-9 : _ -, starting with a letter or a digit.",
                )
            if not fields.get("run", "" if entry is None else "kept").strip():
                raise BadArgument("run is required: the shell command")
            if any("\0" in value for value in fields.values()):
                raise BadArgument("a command cannot hold a NUL character")
            if not isinstance(entry, dict):
                whole = {"run": entry, **fields}
                text = jsonc_edit.put(text, (name,), {field: value for field, value in whole.items() if value})
            for field, value in fields.items() if isinstance(entry, dict) else ():
                text = jsonc_edit.put(text, (name, field), value) if value else jsonc_edit.remove(text, (name, field))
            return self._save(source, text, f"declare_command {name}")[name]

    def remove(self, name: str) -> None:
        with self._workspace.exclusive():
            self.get(name)
            source = self._source()
            self._save(source, jsonc_edit.remove(source.text, (name,)), f"declare_command {name} (removed)")

    def _source(self) -> Source:
        data = self._workspace.config_bytes(COMMANDS_FILE)
        parse_commands(data)
        return Source.from_bytes(COMMANDS_FILE, data)

    def _save(self, source: Source, text: str, label: str) -> dict[str, Command]:
        data = source.with_text(text).data
        commands = parse_commands(data)
        self._workspace.write(COMMANDS_FILE, data, label)
        return commands
