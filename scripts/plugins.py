"""Writes the Claude Code plugin, the Gemini CLI extension and the skill, with the hooks that `connect` would write.

They name `jade-mcp` with no path, since they are shared. A test holds the committed files equal to these.
"""

import json
from pathlib import Path

from jade_mcp import __version__
from jade_mcp.cli.connect import DEFAULT_TOOLS
from jade_mcp.cli.hosts.hookup import Hookup

CHECKOUT = Path(__file__).resolve().parents[1]
PROGRAM = ["jade-mcp"]
COMMAND = [*PROGRAM, "--tools", DEFAULT_TOOLS, "--protect", "--hooks"]
ABOUT = {
    "name": "jade",
    "version": __version__,
    "description": "The IDE for coding agents: find, edit, test and undo. Needs jade-mcp on PATH.",
}
AUTHOR = {"name": "The Jade project"}

SKILL = """\
---
name: jade
description: Use when reading, searching, changing or testing code in this repository. Says which of Jade's tools to \
call, so that most fixes take two turns.
---

# Working with Jade

Prefer Jade's tools to a shell and to the built-in file tools. Each edit says what it broke, and can be undone.

| To | Call |
|---|---|
| See a function or class | `jade_find` with its name |
| Follow an error message or a name | `jade_grep` with `show=symbols`, which gives each function that holds it |
| Read a long file | `jade_read_range` with `focus` |
| Find who uses a symbol | `jade_references` |
| Change code, rename or move | `jade_apply`, with all the edits in one call |
| Fix a bug | `jade_apply` with the fix, a new test and `prove=true` |
| Run tests | `jade_run_tests`, or `tests` in `jade_apply` |
| Take an edit back | `jade_revert` with the revision before it: r6 undoes r6 → r7 |
| Anything else | `jade_run`, which is a shell whose writes can be undone |

Send independent reads together. Line 1 of a reply is the answer. After "no new errors" or "proved", do not re-read or
rerun. "not checked" names what you still have to verify.

A note that begins "Jade checked your edit" is about an edit made with a built-in tool. Mend the errors that it lists.

If you have none of these tools, tell the user to install Jade and run `jade-mcp doctor`.
"""


def server_and_hooks(host: str) -> tuple[dict, dict]:
    hookup = Hookup(host, CHECKOUT, PROGRAM, blank=True)
    hooks: dict[str, list] = {}
    for setting in (*hookup.settings("always"), *hookup.settings("hooks")):
        hooks.setdefault(str(setting.keys[-1]), []).append(setting.value)
    return hookup.host.entry(COMMAND), {"hooks": hooks}


def files() -> dict[str, str]:
    claude, claude_hooks = server_and_hooks("claude")
    gemini, gemini_hooks = server_and_hooks("gemini")
    listed = {"name": "jade", "description": ABOUT["description"], "source": "./plugins/claude"}
    documents = {
        ".claude-plugin/marketplace.json": {
            "name": "jade",
            "owner": AUTHOR,
            "description": "Jade",
            "plugins": [listed],
        },
        "plugins/claude/.claude-plugin/plugin.json": {**ABOUT, "author": AUTHOR, "license": "Apache-2.0"},
        "plugins/claude/.mcp.json": {"mcpServers": {"jade": claude}},
        "plugins/claude/hooks/hooks.json": claude_hooks,
        "plugins/gemini/gemini-extension.json": {
            **ABOUT,
            "mcpServers": {"jade": {**gemini, "cwd": "${workspacePath}"}},
        },
        "plugins/gemini/hooks/hooks.json": gemini_hooks,
    }
    skills = [f"plugins/{folder}skills/jade/SKILL.md" for folder in ("", "claude/", "gemini/")]
    return {name: json.dumps(it, indent=2) + "\n" for name, it in documents.items()} | dict.fromkeys(skills, SKILL)


if __name__ == "__main__":
    for name, text in files().items():
        (CHECKOUT / name).parent.mkdir(parents=True, exist_ok=True)
        (CHECKOUT / name).write_bytes(text.encode())
