"""Formats the files of a draft through their formatters' standard input. A formatter never costs the edit."""

import os
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from jade_mcp import limits
from jade_mcp.editing.draft import Draft, FileEdit, Splice
from jade_mcp.editing.residents import Residents
from jade_mcp.errors import JadeError, Unavailable
from jade_mcp.index.index import Index
from jade_mcp.index.tally import Tally
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_under, joined, parents, relative
from jade_mcp.platform.process import Children
from jade_mcp.syntax.language import Formatter, language_of
from jade_mcp.syntax.outline import revision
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
    index: Index

    def __post_init__(self) -> None:
        self._residents = Residents(self.children)

    def close(self) -> None:
        self._residents.close()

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
        edits, failed = draft.edits(), Tally()
        seconds = limits.FORMATTER_SECONDS + limits.FORMATTER_SECONDS_A_FILE * (len(edits) - 1)
        deadline = Deadline(min(seconds, limits.FORMAT_OP_SECONDS), draft.cancelled)
        for edit in edits:
            formatter = edit.after and edit.path not in draft.formatted and self._chosen(edit.path)
            if not formatter:
                continue
            edit = edit._replace(before=draft.original(edit.path))
            try:
                if (formatted := self._formatted(formatter, edit, deadline)) is not None:
                    draft.splice(edit.path, [Splice(0, len(draft.source(edit.path).text), formatted)])
                    draft.notes.append(f"formatted by {formatter.command[0]}")
            except JadeError as error:
                failed.doubt(error.cause, [edit.path if len(edits) > 1 else ""])
        draft.notes += (f"not formatted: {gap}" for gap in failed.gaps())

    def _formatted(self, formatter: Formatter, edit: FileEdit, deadline: Deadline) -> str | None:
        """None if the file needs no formatting, or was not clean before the edit."""
        assert edit.after
        program = self._program(formatter, edit.path)
        if program is None:
            raise Unavailable(f"{formatter.command[0]} is not installed")

        run = partial(self._run, program, formatter, edit.path, deadline)
        if (part := self._changed_part(formatter, edit)) and run(part) == part:
            return None
        new = as_shown(edit.after.text)
        formatted = run(new)
        if edit.before and not edit.before.text.endswith("\n") and not new.endswith("\n"):
            formatted = formatted.removesuffix("\n")
        if formatted == new:
            return None
        old = as_shown(edit.before.text) if edit.before else None
        return formatted if old is None or run(old).removesuffix("\n") == old.removesuffix("\n") else None

    def _changed_part(self, formatter: Formatter, edit: FileEdit) -> str:
        """The declarations around the change, if the formatter treats them alone as it does in the whole file.

        If they are clean, then the rest either is clean too or was not before the edit. Neither gets formatted.
        """
        if not (formatter.far_reaching and edit.before and edit.after):
            return ""
        self.index.outline(edit.before)
        found = revision(edit.path, edit.before.text, edit.after.text)
        part = as_shown(found.new.text) if found else ""
        return "" if re.search(formatter.far_reaching, part) else part

    def _environment(self, formatter: Formatter) -> dict[str, str]:
        """A relative folder would be the edited file's, whose modules could hide those that the formatter needs."""
        environment = self.programs.tool_environment()
        for name in environment.keys() & formatter.search_paths:
            folders = filter(os.path.isabs, environment[name].split(os.pathsep))
            environment[name] = os.pathsep.join(it for it in folders if not is_under(it, self.workspace.root))
        return environment

    def _run(self, program: Path, formatter: Formatter, path: str, deadline: Deadline, text: str) -> str:
        name, root = formatter.command[0], self.workspace.root
        arguments = [part.replace("{path}", str(root / path)) for part in formatter.command[1:]]
        for file, pattern, argument in formatter.options:
            if found := self._nearest(path, file, pattern):
                arguments.append(argument.format(found[1]))
        folder = next(root / up for up in parents(path) if (root / up).is_dir())
        command, environment = [str(program), *arguments], self._environment(formatter)
        done = None
        if deadline.remaining and formatter.resident:
            done = self._residents.run(formatter.resident, command, folder, environment, text, deadline)
        if deadline.remaining and not done:
            done = self.children.run(command, cwd=folder, env=environment, timeout=deadline, feed=text.encode())
        if not done or done.status is None:
            raise Unavailable(f"{name} did not finish in {deadline.seconds} s")
        if done.status != 0:
            reason = done.stderr.decode(errors="replace").replace(f"{root}/", "").strip()
            first, _, rest = reason.partition("\n")
            # A stack trace ends with its cause.
            reason = rest.rpartition("\n")[2] if "Traceback" in first and rest else first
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
            config = joined(folder, file)
            source = os.path.exists(f"{self.workspace.root}/{config}") and self.workspace.peek(config)
            if source and (found := re.search(pattern, as_shown(source.text))):
                return found
        return None


def _plausible(text: str, output: str) -> bool:
    """Formatting moves spaces and punctuation. Output that lacks many of the words is a message, or cut short."""
    words = set(re.findall(r"\w+", text.lower()))
    return bool(output.strip()) and len(words - set(re.findall(r"\w+", output.lower()))) <= max(len(words) // 5, 1)
