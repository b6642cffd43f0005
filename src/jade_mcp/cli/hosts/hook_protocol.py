"""What a host tells a hook, and how the hook answers. A hook runs twice for each edit, so this imports little."""

import contextlib
import json
import os
import re
import sys
import zlib
from typing import Any

from jade_mcp import limits
from jade_mcp.platform.deadline import Deadline

# The event under which each host takes text for the model after a tool. goose takes none.
_AFTER = {
    "claude": "PostToolUse",
    "codex": "PostToolUse",
    "opencode": "PostToolUse",
    "gemini": "AfterTool",
    "goose": "",
}
_PATH_FIELDS = ("file_path", "notebook_path", "filePath", "path")
_PATCH_FIELDS = ("command", "patchText")
_PATCHED_FILE = re.compile(r"(?m)^[ \t]*\*\*\* (?:Add File|Update File|Delete File|Move to):(.+)")

Payload = dict[str, Any]


def respond(host: str, step: str) -> None:
    """Read one event from stdin and answer it. On any fault the host is told nothing, and so goes on."""
    with contextlib.suppress(Exception):
        event = json.loads(sys.stdin.buffer.read())
        if output := _follow(event) if step == "follow" else _ask_server(host, step, event):
            print(json.dumps({"hookSpecificOutput": output}))


def edited_files(event: Payload) -> list[str]:
    given = event["tool_input"]
    names = [given[field] for field in _PATH_FIELDS if field in given]
    names += [name.strip() for field in _PATCH_FIELDS for name in _PATCHED_FILE.findall(given.get(field, ""))]
    folder = event.get("cwd") or event.get("working_dir") or os.getcwd()
    return list(dict.fromkeys(os.path.join(folder, name) for name in names))


def _ask_server(host: str, step: str, event: Payload) -> Payload | None:
    from jade_mcp.platform.mailbox import replies

    if not (paths := edited_files(event)):
        return None
    # Gemini CLI gives a call no id, and may rewrite its text between the two hooks.
    call = event.get("tool_use_id") or event.get("tool_call_id") or zlib.crc32(os.fsencode("\0".join(paths)))
    label = f"{host}'s {event['tool_name']}"
    request = {"step": step, "call": str(call), "paths": paths, "label": label, "holdBack": not _AFTER[host]}
    deadline = Deadline(limits.HOOK_SECONDS + (limits.DIAGNOSTICS_WAIT_SECONDS if step == "after" else 0))
    answers = map(json.loads, replies(json.dumps(request).encode(), deadline))
    text = next((answer for answer in answers if answer is not None), "")
    if text and step == "refuse":
        return {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": text}
    if text and step == "after" and _AFTER[host]:
        return {"hookEventName": _AFTER[host], "additionalContext": text}
    return None


def _follow(event: Payload) -> Payload | None:
    """Name the worktree that Claude Code is in now. It enters and leaves them without telling its servers."""
    here, home = _checkout(event["cwd"]), _checkout(os.environ["CLAUDE_PROJECT_DIR"])
    # The host may have gone down into a submodule of its worktree.
    while here and home and here[1] != home[1] and here[0] != os.path.dirname(here[0]):
        here = _checkout(os.path.dirname(here[0]))
    if not here or not home or here[1] != home[1] or not os.path.isdir(os.path.join(home[1], "worktrees")):
        return None
    if event["tool_input"].get("root") or os.environ.get("JADE_WORKSPACE_ROOT"):
        return None
    return {"hookEventName": "PreToolUse", "updatedInput": {**event["tool_input"], "root": here[0]}}


def _checkout(folder: str) -> tuple[str, str] | None:
    """The top of the worktree that holds the folder, and its repository's git folder."""
    top = os.path.realpath(folder)
    while not os.path.exists(link := os.path.join(top, ".git")):
        if top == os.path.dirname(top):
            return None
        top = os.path.dirname(top)
    if os.path.isdir(link):
        return top, link
    with open(link, "rb") as file:
        own = os.path.realpath(os.path.join(top, os.fsdecode(file.read()).removeprefix("gitdir:").strip()))
    above = os.path.dirname(own)
    return top, os.path.dirname(above) if os.path.basename(above) == "worktrees" else own
