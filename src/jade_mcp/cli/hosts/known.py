"""Each host: where it keeps its servers, the entry that makes it load Jade's tools, and what its user does next."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jade_mcp import limits
from jade_mcp.cli.hosts import features, folders
from jade_mcp.cli.hosts.config_file import ConfigFile
from jade_mcp.cli.hosts.features import Feature
from jade_mcp.cli.hosts.setting import Setting

Entry = dict[str, Any]

# Codex starts servers with little more than HOME, PATH and TMPDIR. Without these, its Jade would keep a journal of its
# own, and build and test with other toolchains than the user's shell does. None of them holds a secret.
_PASSED_ON = """
    JADE_STATE_DIR JADE_TELEMETRY JADE_JSON JADE_METALS_IMPORT JADE_SETTINGS JADE_WATCHER
    XDG_STATE_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_CONFIG_HOME
    VIRTUAL_ENV CONDA_PREFIX CONDA_EXE MAMBA_ROOT_PREFIX PYENV_ROOT PYTHONPATH UV_PROJECT_ENVIRONMENT WORKON_HOME
    GOPATH GOROOT GOBIN GOFLAGS GOMODCACHE GOCACHE GOTOOLCHAIN CARGO_HOME CARGO_TARGET_DIR RUSTUP_HOME RUSTUP_TOOLCHAIN
    JAVA_HOME GRADLE_USER_HOME NODE_PATH PNPM_HOME VOLTA_HOME GEM_HOME GEM_PATH CC CXX
""".split()  # noqa: SIM905
_CALL_SECONDS = limits.MAX_WAIT_SECONDS + 30


@dataclass(frozen=True)
class Host:
    """A program that runs an agent, and how Jade is registered with it.

    `features` are by the names of `connect`'s switches; one named `always` has none. `trust` is for a host that reads a
    project's config only in a folder that its user trusts. `former_path` is where earlier releases put the entry.
    """

    title: str
    path: Callable[[Path], Path]
    section: str
    entry: Callable[[list[str]], Entry]
    next_steps: str
    features: Mapping[str, Feature] = field(default_factory=dict)
    per_user: bool = False
    trust: Callable[[Path], tuple[Setting, bool | None]] | None = None
    former_path: Callable[[], Path] | None = None
    # Seen to make the real host skip or refuse the file.
    rejects: tuple[str, ...] = ("UTF-16",)

    def config(self, root: Path) -> ConfigFile:
        return ConfigFile(self.path(root))

    def settings(self, command: list[str], old: Entry | None = None) -> dict[str, Any]:
        """What to lay over the config, given the entry that it has: the user's own choices in that stay."""
        entry, old = self.entry(command), old or {}
        for key in ("env_vars", "omit_tools_from"):
            if key in entry and isinstance(old.get(key), list):
                entry[key] = [*old[key], *(name for name in entry[key] if name not in old[key])]
        for key in ("timeout", "tool_timeout_sec"):
            if key in entry and isinstance(old.get(key), int | float):
                entry[key] = max(entry[key], old[key])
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
        entry = config.get((self.section, "jade"))
        return entry if isinstance(entry, dict) else None


def command_of(entry: Entry) -> list[str]:
    """The command line in any host's entry."""
    parts = [entry.get("command", entry.get("cmd", [])), entry.get("args", [])]
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def is_remote(entry: Entry) -> bool:
    return bool(entry.keys() & {"url", "httpUrl", "uri"}) or entry.get("type") not in (None, "stdio", "local")


def _opencode_file(root: Path) -> Path:
    return root / ("opencode.jsonc" if (root / "opencode.jsonc").exists() else "opencode.json")


def _command_and_args(command: list[str]) -> Entry:
    return {"command": command[0], "args": command[1:]}


HOSTS = {
    "claude": Host(
        "Claude Code",
        lambda root: root / ".mcp.json",
        "mcpServers",
        lambda command: {**_command_and_args(command), "alwaysLoad": True},
        "Run `claude` in {root} and approve the jade server; `/mcp` shows it.\n"
        "It asks before each call. `claude -p` cannot ask, so there add: --allowedTools mcp__jade",
        {
            "always": features.claude_follow,
            "ask": features.claude_ask,
            "hooks": features.claude_hooks,
            "only-jade": features.claude_only_jade,
        },
        rejects=("UTF-16", "comments", "trailing commas", "invisible characters"),
    ),
    "codex": Host(
        "Codex",
        lambda root: root / ".codex" / "config.toml",
        "mcp_servers",
        lambda command: {
            **_command_and_args(command),
            # Deferred tools stay hidden until the model thinks of searching for them.
            "omit_tools_from": ["deferred"],
            "tool_timeout_sec": _CALL_SECONDS,
            "env_vars": _PASSED_ON,
        },
        "Run `codex` in {root}; `/mcp` shows the jade server.\n"
        "Codex asks before each edit or test run. `codex exec` cannot ask, so allow them there:\n"
        "  codex exec -c 'mcp_servers.jade.default_tools_approval_mode=\"approve\"' ...",
        {"ask": features.codex_ask, "hooks": features.codex_hooks, "only-jade": features.codex_only_jade},
        trust=folders.codex_trust,
        former_path=folders.codex_user_config,
    ),
    "goose": Host(
        "goose",
        lambda root: folders.goose_config(),
        "extensions",
        lambda command: {
            "enabled": True,
            "type": "stdio",
            "name": "jade",
            "cmd": command[0],
            "args": command[1:],
            "timeout": _CALL_SECONDS,
        },
        "Run `goose session` in {root}.",
        {"hooks": features.goose_hooks, "only-jade": features.goose_only_jade},
        per_user=True,
    ),
    "opencode": Host(
        "OpenCode",
        _opencode_file,
        "mcp",
        lambda command: {"type": "local", "command": command, "enabled": True, "timeout": _CALL_SECONDS * 1000},
        "Run `opencode` in {root}; `opencode mcp list` shows the jade server.",
        {
            "always": features.opencode_plan,
            "ask": features.opencode_ask,
            "hooks": features.opencode_hooks,
            "only-jade": features.opencode_only_jade,
        },
        rejects=("UTF-16", "invisible characters"),
    ),
    "gemini": Host(
        "Gemini CLI",
        lambda root: root / ".gemini" / "settings.json",
        "mcpServers",
        _command_and_args,
        "Run `gemini` in {root}; `/mcp` shows the jade server.\n"
        'It asks before each call. `gemini -p` cannot ask, so for that add "trust": true to the jade entry,\n'
        "and run this command again.",
        {"ask": features.gemini_ask, "hooks": features.gemini_hooks, "only-jade": features.gemini_only_jade},
        trust=folders.gemini_trust,
        rejects=("UTF-16", "a BOM", "trailing commas", "invisible characters"),
    ),
    "cursor": Host(
        "Cursor",
        lambda root: root / ".cursor" / "mcp.json",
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
