"""Formats the files of a draft through their formatters' standard input. A formatter never costs the edit."""

import os
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from jade_mcp import limits
from jade_mcp.editing.draft import Draft, FileEdit, Splice
from jade_mcp.errors import JadeError, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import joined, parents, relative
from jade_mcp.platform.process import Children
from jade_mcp.syntax.language import Formatter, language_of
from jade_mcp.workspace.listing import patterns
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.text import as_shown, with_lf
from jade_mcp.workspace.workspace import Workspace


@dataclass
class Formatters:
    """Chooses and runs the formatter that the project has configured for a file."""

    workspace: Workspace
    programs: Programs
    children: Children

    def describe(self, path: str) -> str:
        """Which formatter an edit of this file would go through, if any."""
        formatter = self._chosen(path)
        if formatter is None:
            return ""
        return formatter.command[0] + ("" if self._program(formatter, path) else " (not installed)")

    def formatted(self, path: str, text: str, deadline: Deadline) -> str:
        """The text as the file's formatter would have it. `describe` tells whether it has one."""
        formatter = self._chosen(path)
        assert formatter
        if (program := self._program(formatter, path)) is None:
            raise Unavailable(f"{formatter.command[0]} is not installed")
        return self._run(program, formatter, path, deadline, text)

    def format(self, draft: Draft) -> None:
        deadline = Deadline(limits.FORMATTER_SECONDS, draft.cancelled)
        for edit in draft.edits():
            formatter = edit.after and edit.path not in draft.formatted and self._chosen(edit.path)
            if not formatter:
                continue
            edit = edit._replace(before=draft.original(edit.path))
            try:
                if (formatted := self._formatted(formatter, edit, deadline)) is not None:
                    draft.splice(edit.path, [Splice(0, len(draft.source(edit.path).text), formatted)])
                    draft.notes.append(f"formatted by {formatter.command[0]}")
            except JadeError as error:
                draft.notes.append(f"not formatted: {error.cause}")

    def _formatted(self, formatter: Formatter, edit: FileEdit, deadline: Deadline) -> str | None:
        """None if the file needs no formatting, or was not clean before the edit."""
        assert edit.after
        program = self._program(formatter, edit.path)
        if program is None:
            raise Unavailable(f"{formatter.command[0]} is not installed")

        run = partial(self._run, program, formatter, edit.path, deadline)
        new = as_shown(edit.after.text)
        formatted = run(new)
        if edit.before and not edit.before.text.endswith("\n") and not new.endswith("\n"):
            formatted = formatted.removesuffix("\n")
        if formatted == new:
            return None
        old = as_shown(edit.before.text) if edit.before else None
        return formatted if old is None or run(old).removesuffix("\n") == old.removesuffix("\n") else None

    def _run(self, program: Path, formatter: Formatter, path: str, deadline: Deadline, text: str) -> str:
        name, root = formatter.command[0], self.workspace.root
        arguments = [part.replace("{path}", str(root / path)) for part in formatter.command[1:]]
        for file, pattern, argument in formatter.options:
            if found := self._nearest(path, file, pattern):
                arguments.append(argument.format(found[1]))
        folder = next(root / up for up in parents(path) if (root / up).is_dir())
        left = deadline.remaining
        command = [str(program), *arguments]
        environment = self.programs.tool_environment()
        done = left > 0 and self.children.run(command, cwd=folder, env=environment, timeout=left, feed=text.encode())
        if not done or done.status is None:
            raise Unavailable(f"{name} did not finish in {limits.FORMATTER_SECONDS} s")
        if done.status != 0:
            reason = done.stderr.decode(errors="replace").replace(f"{root}/", "").strip().partition("\n")[0]
            raise Unavailable(f"{name} failed: {reason[:160] or f'exit {done.status}'}")
        try:
            output = with_lf(done.stdout.decode())
        except UnicodeDecodeError:
            output = ""
        if text.strip() and not _plausible(text, output):
            raise Unavailable(f"{name} gave back something other than the file")
        return output

    def _chosen(self, path: str) -> Formatter | None:
        language = language_of(path)
        for formatter in language.formatters if language else ():
            configured = (self._nearest(path, file, pattern) for file, pattern in formatter.configured_by)
            if not formatter.configured_by or any(configured):
                return None if self._is_ignored(formatter, path) else formatter
        return None

    def _is_ignored(self, formatter: Formatter, path: str) -> bool:
        for folder in parents(path) if formatter.ignore_file else ():
            if rules := self.workspace.peek(joined(folder, formatter.ignore_file)):
                return patterns(rules.text.splitlines()).match_file(relative(path, folder))
        return False

    def _program(self, formatter: Formatter, path: str) -> Path | None:
        return self.programs.find(formatter.command[0], os.path.dirname(path))

    def _nearest(self, path: str, file: str, pattern: str) -> re.Match[str] | None:
        for folder in parents(path):
            config = os.path.join(folder, file)
            source = os.path.exists(f"{self.workspace.root}/{config}") and self.workspace.peek(config)
            if source and (found := re.search(pattern, as_shown(source.text))):
                return found
        return None


def _plausible(text: str, output: str) -> bool:
    """Formatting moves spaces and punctuation. Output that lacks many of the words is a message, or cut short."""
    words = set(re.findall(r"\w+", text.lower()))
    return bool(output.strip()) and len(words - set(re.findall(r"\w+", output.lower()))) <= max(len(words) // 5, 1)
