"""The tool list and the server's instructions, from the generated catalog.

The front reads this before anything heavy has loaded, so it imports only the standard library.
"""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from jade_mcp.errors import BadArgument, did_you_mean
from jade_mcp.platform.paths import is_under
from jade_mcp.tools import lean
from jade_mcp.workspace import jsonc

PREFIX = "jade_"
CATALOG_FILE = Path(__file__).with_name("catalog.json")
CORE = (
    "read_range",
    "find",
    "grep",
    "replace_text",
    "insert",
    "create_file",
    "delete_file",
    "apply",
    "check",
    "run_tests",
    "run_command",
    "declare_command",
)
_ASKING_THE_JUDGE = ("read_range", "find", "retrieve", "job_output", "job_status")
_INSTRUCTIONS = (
    "Use Jade instead of the shell to read, search, edit and test this repository. find returns a declaration's "
    "body by name. Each edit reports the errors it added, so do not re-read. run_tests and check give a verdict "
    "and just the failures. Batch related edits in apply; it can test them too. Line 1 of a reply is the answer. "
    "A cut reply ends with continue=ID: send that alone for the rest. budget is in tokens. Paths are relative to "
    "the root; root picks another git worktree. Pass expectedRevision (r7) or expectedDigest to refuse a stale edit."
)
_READ_ONLY_INSTRUCTIONS = (
    "Use Jade instead of the shell to read and search this repository. It is read-only here. find returns a "
    "declaration's body by name. Line 1 of a reply is the answer. A cut reply ends with continue=ID: send that alone "
    "for the rest. budget is in tokens. Paths are relative to the root."
)
# Claude Code drops the rest without a word.
_INSTRUCTION_BYTES = 2000
_CUT = "… (the rest is in .jade/project.json)"


def bare_name(name: str) -> str:
    return name.removeprefix(PREFIX).removeprefix("jade.")


class Profile:
    """Which tools are listed. A `terse` profile has short schemas and short replies.

    Unlisted tools stay callable, unless `read_only` rules them out. `protect` guards secrets and settings.
    `judge` adds its own tools to any profile. Without it they do not exist.
    """

    def __init__(
        self,
        listed: Iterable[str] | None = None,
        terse: bool = False,
        read_only: bool = False,
        protect: bool = False,
        judge: bool = False,
    ) -> None:
        catalog = json.loads(CATALOG_FILE.read_bytes())
        entries = [*catalog["tools"], *catalog["lean"]] if terse else catalog["tools"]
        self._entries: dict[str, dict[str, Any]] = {bare_name(entry["name"]): entry for entry in entries}
        self._judged = {bare_name(entry["name"]): entry for entry in catalog["judge"]}
        self.modules: dict[str, str] = {
            name: module for name, module in catalog["modules"].items() if judge or name not in self._judged
        }
        self.terse, self.read_only, self.protect, self.judge = terse, read_only, protect, judge
        writers = {name for name, entry in self._entries.items() if not entry["annotations"].get("readOnlyHint")}
        self._listed = frozenset(self.modules if listed is None else listed) - (writers if read_only else set())
        if judge:
            self._entries |= self._judged
            self._listed |= self._judged.keys()
            for name in _ASKING_THE_JUDGE:
                self._entries[name]["annotations"]["openWorldHint"] = True

    @classmethod
    def parse(cls, text: str, read_only: bool = False, protect: bool = False, judge: bool = False) -> Self:
        """From `all`, `core` or `lean`, with any others after a plus: `lean+name,name`."""
        base, _, extras = text.strip().partition("+")
        if base not in ("all", "core", "lean"):
            raise BadArgument(f"--tools takes all, core or lean, with others as in lean+NAME,NAME; not {text!r}")
        names = [bare_name(name.strip()) for name in extras.replace("+", ",").split(",") if name.strip()]
        listed = None if base == "all" else [*(CORE if base == "core" else lean.TOOLS), *names]
        profile = cls(listed, base == "lean", read_only, protect, judge)
        for name in names:
            if name not in profile.modules:
                raise BadArgument(f"--tools: there is no tool {name}{profile.hint_for(name, profile.modules)}")
        return profile

    def hint_for(self, unknown: str, known: Iterable[str]) -> str:
        return " unless Jade is started with --judge" if unknown in self._judged else did_you_mean(unknown, known)

    def lists(self, tool: str) -> bool:
        return tool in self._listed

    def listing(self) -> list[dict[str, Any]]:
        return [entry for name, entry in self._entries.items() if name in self._listed]


def instructions(root: Path, profile: Profile | None = None) -> str:
    """The fixed part, then the project's areas and notes. A faulty config is left for the tools to report."""
    config_file = root / ".jade" / "project.json"
    try:
        inside = is_under(os.path.realpath(config_file), os.path.realpath(root))
        config = jsonc.loads(config_file.read_bytes()) if inside and config_file.is_file() else {}
        areas = ", ".join(
            area["path"] + (f" ({area['language']})" if area.get("language") else "")
            for area in config.get("areas") or ()
        )
        parts = [f"Areas: {areas}." if areas else "", config.get("notes") or ""]
        project = "\n".join(filter(None, parts)).encode(errors="replace").decode()
    except (OSError, ValueError, TypeError, KeyError, AttributeError):
        project = ""
    fixed = lean.INSTRUCTIONS if profile and profile.terse else _INSTRUCTIONS
    whole = f"{_READ_ONLY_INSTRUCTIONS if profile and profile.read_only else fixed}\n{project}".strip().encode()
    if len(whole) > _INSTRUCTION_BYTES:
        whole = whole[: _INSTRUCTION_BYTES - len(_CUT.encode())] + _CUT.encode()
    return whole.decode(errors="ignore")
