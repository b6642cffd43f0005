"""The paths that hosts' own settings deny to a model, for reading or for writing."""

import fnmatch
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from jade_mcp.platform.paths import slashed
from jade_mcp.platform.spelling import real_path
from jade_mcp.workspace import jsonc
from jade_mcp.workspace.listing import patterns

_TOOL_RULE = re.compile(r"\s*(Read|Edit|Write)\((.+)\)\s*")


class DenyRule(NamedTuple):
    """`matches` takes a path relative to the root. A rule that `hides` a file also keeps it from changing."""

    hides: bool
    matches: Callable[[str], bool]


_Reader = Callable[[bytes, Path], Iterator[DenyRule]]


def rule_files(project: Path) -> dict[Path, _Reader]:
    """Where the hosts keep such rules, for one project and for the user. Each file is given with its reader."""
    home = Path(os.path.expanduser("~"))
    claude = Path(os.environ.get("CLAUDE_CONFIG_DIR") or home / ".claude")
    opencode = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config") / "opencode"
    tool_rules = [
        *(project / name for name in (".claude/settings.json", ".claude/settings.local.json", ".cursor/cli.json")),
        claude / "settings.json",
        Path("/etc/claude-code/managed-settings.json"),
        Path("/Library/Application Support/ClaudeCode/managed-settings.json"),
        Path(os.environ.get("PROGRAMFILES", "/"), "ClaudeCode/managed-settings.json"),
    ]
    wildcards = [
        folder / f"opencode.{ending}"
        for folder in (project, project / ".opencode", opencode)
        for ending in ("json", "jsonc")
    ]
    ignore_files = [project / name for name in (".cursorignore", ".geminiignore", ".gooseignore")]
    return {
        **dict.fromkeys(tool_rules, _tool_rules),
        **dict.fromkeys(wildcards, _wildcard_rules),
        **dict.fromkeys(ignore_files, _ignore_rules),
    }


def _tool_rules(data: bytes, root: Path) -> Iterator[DenyRule]:
    """Such as `Read(./secrets/**)`. A rule with no path denies a tool of the host's, and says nothing of files."""
    denied = _field(jsonc.loads(data, "{}"), "permissions", "deny")
    for rule in denied if isinstance(denied, list) else ():
        if (found := _TOOL_RULE.fullmatch(str(rule))) and found[2] != "*":
            yield DenyRule(found[1] == "Read", _matcher(found[2].strip(), root))


def _matcher(pattern: str, root: Path) -> Callable[[str], bool]:
    if pattern.startswith("~/"):
        pattern = f"/{_as_in_rules(real_path(os.path.expanduser('~')))}{pattern[1:]}"
    if pattern.startswith("//"):
        whole, top = patterns([pattern[1:].casefold()]), _as_in_rules(root).casefold()
        return lambda path: whole.match_file(f"{top}/{path}")
    inside = patterns([pattern.removeprefix("./").casefold()])
    return inside.match_file


def _as_in_rules(folder: Path) -> str:
    """These rules write `C:\\Users` as `/c/Users`."""
    return re.sub(r"^(\w):", r"/\1", folder.as_posix())


def _wildcard_rules(data: bytes, root: Path) -> Iterator[DenyRule]:
    """Such as `"read": {"*.env": "deny"}`, where the last pattern to match decides, and `*` crosses folders."""
    settings, top = jsonc.loads(data, "{}"), root.as_posix().casefold()
    for action in ("read", "edit"):
        table = _field(settings, "permission", action)
        if isinstance(table, dict) and table.keys() - {"*"}:
            rules = [(_literal_brackets(pattern), verdict) for pattern, verdict in reversed(table.items())]

            def matches(path: str, rules: list[tuple[str, object]] = rules) -> bool:
                names = path, f"{top}/{path}"
                verdicts = (it for pattern, it in rules if any(fnmatch.fnmatchcase(name, pattern) for name in names))
                return next(verdicts, None) == "deny"

            yield DenyRule(action == "read", matches)


def _literal_brackets(pattern: str) -> str:
    return slashed(os.path.expanduser(re.sub(r"^\$HOME", "~", pattern))).casefold().replace("[", "[[]")


def _ignore_rules(data: bytes, root: Path) -> Iterator[DenyRule]:
    yield DenyRule(True, patterns(jsonc.as_text(data).casefold().splitlines()).match_file)


def _field(value: Any, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
