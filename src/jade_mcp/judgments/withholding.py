"""Which files are never sent, whether or not the caller may see them."""

import os
from contextlib import suppress
from pathlib import Path

from jade_mcp.errors import BadConfig
from jade_mcp.index.dependencies import PREFIX
from jade_mcp.workspace.git import NOT_A_REPOSITORY
from jade_mcp.workspace.protection import Access, Protection
from jade_mcp.workspace.workspace import Workspace

_IGNORED = "ignored and generated files are never sent"


class Withholding:
    """For one call. It holds what `--protect` would guard, with or without that flag, and what is ignored."""

    def __init__(self, workspace: Workspace, home: Path) -> None:
        self._workspace = workspace
        self._unread_rules: list[str] = []
        self._protection = Protection(workspace.root, Access(protect=True, project=home), self._unread_rules.append)
        self._protection.refresh()
        # This teaches it the files that a link with a secret's name leads to.
        self._protection.withheld(workspace.files.beside()[1])

    def reason(self, path: str) -> str:
        """Why the file at a resolved path may not be sent, or ""."""
        if path.startswith(PREFIX):
            return "dependencies are never sent"
        if self._unread_rules:
            return "a host's deny rules cannot be read, so no file is sent"
        with suppress(OSError):
            if (self._workspace.root / path).stat().st_nlink > 1:
                self._protection.withheld(self._workspace.files.paths())
        # This takes in the hosts' settings, which often hold tokens.
        if self._protection.freezes(path):
            return "protected files are never sent"
        return self._why_ignored(path)

    def _why_ignored(self, path: str) -> str:
        """Where the rules cannot be learnt, the list of files holds too much, so nothing is sent."""
        if path not in self._workspace.files:
            return _IGNORED
        try:
            self._workspace.project()
        except BadConfig:
            return "the project's config cannot be read, so no file is sent"
        git, inside = self._workspace.git.holding(path)
        if problem := git.problem:
            return "" if problem == NOT_A_REPOSITORY else "git cannot say which files it ignores, so none is sent"
        # The list also holds files that were committed in spite of a rule.
        asking = ("check-ignore", "-z", "--stdin", "--no-index")
        return _IGNORED if git.run(*asking, feed=os.fsencode(f"./{inside}\0"), accept=(0, 1)) else ""
