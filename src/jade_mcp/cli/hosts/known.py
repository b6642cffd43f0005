"""Each host: where it keeps its servers, the entry that makes it load Jade's tools, and what its user does next."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jade_mcp.cli.hosts.config_file import JSON, TOML, YAML, ConfigFile, ConfigFormat
from jade_mcp.platform.paths import is_under

Entry = dict[str, Any]

# Codex starts servers with only HOME, PATH and TMPDIR. Without these, its Jade would keep a journal of its own.
_PASSED_ON = ["JADE_STATE_DIR", "JADE_TELEMETRY", "JADE_JSON", "JADE_METALS_IMPORT", "XDG_STATE_HOME", "XDG_CACHE_HOME"]


@dataclass(frozen=True)
class Host:
    """A program that runs an agent, and how Jade is registered with it."""

    title: str
    path: Callable[[Path], Path]
    form: ConfigFormat
    section: str
    entry: Callable[[list[str]], Entry]
    next_steps: str
    per_user: bool = False
    # Seen to make the real host skip or refuse the file.
    rejects: tuple[str, ...] = ("UTF-16",)

    def config(self, root: Path) -> ConfigFile:
        return ConfigFile(self.path(root), self.form)

    def settings(self, command: list[str], old: Entry | None = None) -> dict[str, Any]:
        """What to lay over the config, given the entry that it has: the user's own choices in that stay."""
        entry, old = self.entry(command), old or {}
        for key in ("env_vars", "omit_tools_from"):
            if key in entry and isinstance(old.get(key), list):
                entry[key] = [*old[key], *(name for name in entry[key] if name not in old[key])]
        if "timeout" in entry and isinstance(old.get("timeout"), int):
            entry["timeout"] = max(entry["timeout"], old["timeout"])
        if old.get("enabled") is False:
            entry["enabled"] = True
        return {self.section: {"jade": entry}}

    def obstacle(self, config: ConfigFile) -> tuple[str, str] | None:
        """Why the host will not read a file that Jade can, and what mends that."""
        found = [liberty for liberty in config.liberties() if liberty in self.rejects]
        if not found:
            return None
        steps = ["save it as UTF-8" if each == "UTF-16" else f"remove the {each.removeprefix('a ')}" for each in found]
        return f"{self.title} does not read {config.path}, because of {' and '.join(found)}", " and ".join(steps)

    def entry_in(self, config: ConfigFile) -> Entry | None:
        section = config.settings.get(self.section)
        entry = section.get("jade") if isinstance(section, dict) else None
        return entry if isinstance(entry, dict) else None


def command_of(entry: Entry) -> list[str]:
    """The command line in any host's entry."""
    parts = [entry.get("command", entry.get("cmd", [])), entry.get("args", [])]
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def is_remote(entry: Entry) -> bool:
    return bool(entry.keys() & {"url", "httpUrl", "uri"}) or entry.get("type") not in (None, "stdio", "local")


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default)


def gemini_trust_file() -> Path:
    return _folder("GEMINI_CLI_HOME", "") / ".gemini" / "trustedFolders.json"


def gemini_trust(rules: dict[str, Any], root: Path) -> bool | None:
    """Whether Gemini CLI trusts `root`, or None if no rule covers it. The deepest rule wins."""
    covering = [
        (len(folder), level != "DO_NOT_TRUST")
        for folder, level in rules.items()
        if os.path.isabs(folder) and is_under(root, Path(folder).parent if level == "TRUST_PARENT" else Path(folder))
    ]
    return max(covering)[1] if covering else None


def _opencode_file(root: Path) -> Path:
    return root / ("opencode.jsonc" if (root / "opencode.jsonc").exists() else "opencode.json")


def _command_and_args(command: list[str]) -> Entry:
    return {"command": command[0], "args": command[1:]}


HOSTS = {
    "claude": Host(
        "Claude Code",
        lambda root: root / ".mcp.json",
        JSON,
        "mcpServers",
        lambda command: {**_command_and_args(command), "alwaysLoad": True},
        "Run `claude` in {root} and approve the jade server; `/mcp` shows it.\n"
        "To use Jade in place of the built-in tools:\n"
        '  claude --tools "" --allowedTools mcp__jade',
        rejects=("UTF-16", "comments", "trailing commas", "invisible characters"),
    ),
    "codex": Host(
        "Codex",
        lambda root: _folder("CODEX_HOME", ".codex") / "config.toml",
        TOML,
        "mcp_servers",
        # Deferred tools stay hidden until the model thinks of searching for them.
        lambda command: {**_command_and_args(command), "omit_tools_from": ["deferred"], "env_vars": _PASSED_ON},
        "Run `codex` in {root}; `/mcp` shows the jade server.\n"
        "Codex asks before each edit or test run. `codex exec` cannot ask, so allow them there:\n"
        "  codex exec -c 'mcp_servers.jade.default_tools_approval_mode=\"approve\"' ...",
        per_user=True,
    ),
    "goose": Host(
        "goose",
        lambda root: _folder("XDG_CONFIG_HOME", ".config") / "goose" / "config.yaml",
        YAML,
        "extensions",
        lambda command: {
            "enabled": True,
            "type": "stdio",
            "name": "jade",
            "cmd": command[0],
            "args": command[1:],
            "timeout": 330,
        },
        "Run `goose session` in {root}.",
        per_user=True,
    ),
    "opencode": Host(
        "OpenCode",
        _opencode_file,
        JSON,
        "mcp",
        lambda command: {"type": "local", "command": command, "enabled": True},
        "Run `opencode` in {root}; `opencode mcp list` shows the jade server.",
        rejects=("UTF-16", "invisible characters"),
    ),
    "gemini": Host(
        "Gemini CLI",
        lambda root: root / ".gemini" / "settings.json",
        JSON,
        "mcpServers",
        _command_and_args,
        "Run `gemini` in {root}; `/mcp` shows the jade server.\n"
        'It asks before each call. `gemini -p` cannot ask, so for that add "trust": true to the jade entry.',
        rejects=("UTF-16", "a BOM", "trailing commas", "invisible characters"),
    ),
    "cursor": Host(
        "Cursor",
        lambda root: root / ".cursor" / "mcp.json",
        JSON,
        "mcpServers",
        # An editor has no working folder to pass on, so Cursor fills in the one that is open.
        lambda command: {
            "type": "stdio",
            **_command_and_args(command),
            "env": {"JADE_WORKSPACE_ROOT": "${workspaceFolder}"},
        },
        "Open {root} in Cursor, and enable the jade server in its MCP settings.",
        rejects=(),
    ),
}
