"""The settings that each host needs for what `connect` offers beyond the server's entry."""

import fnmatch
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from jade_mcp import limits
from jade_mcp.cli.hosts import folders
from jade_mcp.cli.hosts.config_file import ConfigFile
from jade_mcp.cli.hosts.formats import Keys
from jade_mcp.cli.hosts.setting import Setting
from jade_mcp.platform.paths import slashed
from jade_mcp.tools.catalog import PREFIX, Profile

# These take a command line from the model, so they must not be easier to call than the host's own shell.
COMMAND_TOOLS = ("run", "declare_command")
# A hook gives up by itself well before this.
_HOOK_TIMEOUT = 2 * (limits.HOOK_SECONDS + limits.DIAGNOSTICS_WAIT_SECONDS)


class Setup(NamedTuple):
    """What settings are made for: a project, the host's main config, the command that starts Jade, and its tools."""

    root: Path
    config: ConfigFile
    jade: list[str]
    profile: Profile

    @property
    def command_tools(self) -> list[str]:
        return [PREFIX + name for name in COMMAND_TOOLS if self.profile.lists(name)]


Feature = Callable[[Setup], Iterator[Setting]]


def _hook(setup: Setup, file: Path, event: str, matcher: str, words: str, timeout: int = _HOOK_TIMEOUT) -> Setting:
    # Hosts take some exit statuses for a veto, which a Jade that is missing or broken must not give.
    # With `/`, a plain Windows path needs no quotes, and so reads alike in each shell that a host may use there.
    jade = shlex.join(map(slashed, setup.jade))
    handler = {"type": "command", "command": f"{jade} hook {words} || exit 0", "timeout": timeout}
    group = {"matcher": matcher, "hooks": [handler]}
    return Setting(file, ("hooks", event), group, listed=True, mark=rf"jade[-_]mcp\S* hook {words}\b")


def _claude_settings(setup: Setup) -> Path:
    return setup.root / ".claude" / "settings.json"


def claude_ask(setup: Setup) -> Iterator[Setting]:
    for tool in setup.command_tools:
        yield Setting(_claude_settings(setup), ("permissions", "ask"), f"mcp__jade__{tool}", listed=True)


def claude_only_jade(setup: Setup) -> Iterator[Setting]:
    for tool in ("Edit", "Write", "NotebookEdit"):
        yield Setting(_claude_settings(setup), ("permissions", "deny"), tool, listed=True, common=True)


def claude_hooks(setup: Setup) -> Iterator[Setting]:
    file, tools = _claude_settings(setup), "Edit|Write|NotebookEdit"
    yield _hook(setup, file, "PreToolUse", tools, "claude before")
    yield _hook(setup, file, "PostToolUse", tools, "claude after")


def claude_follow(setup: Setup) -> Iterator[Setting]:
    hook = _hook(setup, _claude_settings(setup), "PreToolUse", "mcp__(plugin_jade_)?jade__.*", "claude follow")
    # This one precedes every call, so a repository with a single worktree is spared the start of a program.
    is_alone = '[ -d "$CLAUDE_PROJECT_DIR/.git" ] && [ ! -d "$CLAUDE_PROJECT_DIR/.git/worktrees" ]'
    [handler] = hook.value["hooks"]
    handler["command"] = f"{is_alone} || {handler['command']}"
    yield hook


def codex_ask(setup: Setup) -> Iterator[Setting]:
    for tool in setup.command_tools:
        keys = ("mcp_servers", "jade", "tools", tool, "approval_mode")
        yield Setting(setup.config.path, keys, "prompt", weak=True)


def codex_only_jade(setup: Setup) -> Iterator[Setting]:
    """Codex cannot hide `apply_patch`, so a hook turns each call down."""
    yield _hook(setup, setup.root / ".codex" / "hooks.json", "PreToolUse", "apply_patch", "codex refuse")


def codex_hooks(setup: Setup) -> Iterator[Setting]:
    file = setup.root / ".codex" / "hooks.json"
    yield _hook(setup, file, "PreToolUse", "apply_patch", "codex before")
    yield _hook(setup, file, "PostToolUse", "apply_patch", "codex after")


def gemini_ask(setup: Setup) -> Iterator[Setting]:
    """Gemini CLI asks about every call to a server that it does not trust. A project's list replaces the user's."""
    file, keys = setup.config.path, ("tools", "confirmationRequired")
    if setup.config.get(keys) is None:
        if not setup.config.get(("mcpServers", "jade", "trust")) or not setup.command_tools:
            return
        for tool in ConfigFile(folders.gemini_user_folder() / "settings.json").get(keys) or ():
            yield Setting(file, keys, tool, listed=True, common=True)
    for tool in setup.command_tools:
        yield Setting(file, keys, f"mcp_jade_{tool}", listed=True)


def gemini_only_jade(setup: Setup) -> Iterator[Setting]:
    for tool in ("replace", "write_file"):
        yield Setting(setup.config.path, ("tools", "exclude"), tool, listed=True, common=True)


def gemini_hooks(setup: Setup) -> Iterator[Setting]:
    for event, step in (("BeforeTool", "before"), ("AfterTool", "after")):
        yield _hook(setup, setup.config.path, event, "^(replace|write_file)$", f"gemini {step}", _HOOK_TIMEOUT * 1000)


def goose_only_jade(setup: Setup) -> Iterator[Setting]:
    """goose takes a list of the tools to keep, and reads an extension's entry only if it is whole."""
    file, keys = setup.config.path, ("extensions", "developer")
    yield Setting(file, keys, {"enabled": True, "type": "platform", "name": "developer"}, common=True, weak=True)
    offered = setup.config.get((*keys, "available_tools")) or ["shell", "tree", "read_image"]
    # An empty list would stand for all of them.
    kept = [tool for tool in offered if tool not in ("edit", "write")] or ["tree"]
    yield Setting(file, (*keys, "available_tools"), kept, common=True)


def goose_hooks(setup: Setup) -> Iterator[Setting]:
    plugin = folders.goose_plugin()
    yield Setting(plugin / "plugin.json", ("name",), "jade")
    for event, step in (("PreToolUse", "before"), ("PostToolUse", "after")):
        yield _hook(setup, plugin / "hooks" / "hooks.json", event, "^(developer__)?(edit|write)$", f"goose {step}")


def opencode_ask(setup: Setup) -> Iterator[Setting]:
    rules = setup.config.get(("permission",)) or {}
    if not isinstance(rules, dict):
        return  # The user has given one answer for every tool.
    for tool in setup.command_tools:
        # The last rule that matches wins, so a new one must not lift a denial.
        name = f"jade_{tool}"
        denials = [key for key in rules if key != name and rules[key] == "deny"]
        denied = "bash" in denials or any(fnmatch.fnmatchcase(name, key) for key in denials)
        yield Setting(setup.config.path, ("permission", name), "deny" if denied else "ask", weak=True)


def opencode_plan(setup: Setup) -> Iterator[Setting]:
    """The plan agent is denied only OpenCode's own edit tools."""
    keys = ("agent", "plan", "permission")
    if not isinstance(setup.config.get(keys), str):
        for tool in setup.profile.listing():
            if not tool["annotations"].get("readOnlyHint"):
                yield Setting(setup.config.path, (*keys, f"jade_{tool['name']}"), "deny", weak=True)


def opencode_only_jade(setup: Setup) -> Iterator[Setting]:
    rules: Any = setup.config.get(("permission",))
    # Rules for paths must stay, since --protect honours them. The agents that edit can be denied one by one.
    is_taken = isinstance(rules, str) or isinstance(setup.config.get(("permission", "edit")), dict)
    owners: list[Keys] = [("agent", "build"), ("agent", "general")] if is_taken else [()]
    for owner in owners:
        yield Setting(setup.config.path, (*owner, "permission", "edit"), "deny", common=True)


def opencode_hooks(setup: Setup) -> Iterator[Setting]:
    options = {"command": [*setup.jade, "hook", "opencode"], "timeout": _HOOK_TIMEOUT * 1000}
    plugin = [Path(__file__).with_name("opencode_hook.js").as_uri(), options]
    yield Setting(setup.config.path, ("plugin",), plugin, listed=True, mark=r"jade_mcp/cli/hosts/opencode_hook\.js")
