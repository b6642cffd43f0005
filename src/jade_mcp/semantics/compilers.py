"""A grammar is a first opinion. Where it objects, the language's own parser says whether the code is valid."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.errors import JadeError
from jade_mcp.platform.process import Children
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.syntax.problems import added_problems, difference, syntax_problems
from jade_mcp.workspace.positions import Lines
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.text import as_shown

# Some interpreters take options from this line, even when they only parse.
_INTERPRETER_LINE = re.compile(r"\A#!(?!\[).*")


class SyntaxChanges(NamedTuple):
    """The syntax errors that an edit `added`, how many are `older`, and new complaints that nothing could confirm."""

    added: list[SyntaxProblem]
    older: int
    doubts: list[SyntaxProblem]


@dataclass
class Compilers:
    """Runs the programs that check a language's syntax, in an empty folder and never on the project's own files."""

    programs: Programs
    children: Children

    def problems(self, path: str, text: str) -> list[SyntaxProblem] | None:
        """As `syntax_problems`, but the grammar's complaints give way to a compiler's verdict where there is one."""
        found = syntax_problems(path, text)
        if not found or all(each.sure for each in found):
            return found
        return found if (verdict := self.verdict(path, text)) is None else verdict

    def changes(self, path: str, before: str, after: str) -> SyntaxChanges | None:
        """None where nothing checks this kind of file."""
        if not (now := syntax_problems(path, after)):
            return None if now is None else SyntaxChanges([], 0, [])
        fresh = added_problems(path, before, after) or []
        added, doubts = [each for each in fresh if each.sure], [each for each in fresh if not each.sure]
        if not now[0].sure:
            # An old complaint can hide a new one, so one on a line that the edit wrote is doubted too.
            old_lines, lines = set(as_shown(before).split("\n")), Lines(as_shown(after))
            doubts = doubts or [each for each in now if lines.line(each.line) not in old_lines]
            if (verdict := self.verdict(path, after)) is not None:
                now = verdict
                added = difference(before, self.verdict(path, before) or [], after, now) if now else []
                # Past an older error, at which it stops, the compiler has said nothing.
                doubts = doubts if now and not added else []
        return SyntaxChanges(added, max(sum(each.sure for each in now) - len(added), 0), doubts)

    def verdict(self, path: str, text: str) -> list[SyntaxProblem] | None:
        """None if the language has no such program, or it is not installed, or it failed for another cause."""
        language = language_of(path, text)
        compiler = language.compiler if language else None
        if not (language and compiler) or path.endswith(compiler.dialects):
            return None
        code = _INTERPRETER_LINE.sub("", as_shown(text))
        found: list[re.Match[str]] = []
        for command in compiler.commands:
            complaint = self._complaint(command, path, language.extensions[0], code)
            if complaint == "":
                return []
            found = found or list(re.finditer(compiler.error, complaint or ""))
        last = max(len(code.rstrip("\n").split("\n")), 1)
        return [SyntaxProblem(min(int(each["line"]), last), each["message"].strip()) for each in found[:1]] or None

    def _complaint(self, command: tuple[str, ...], path: str, extension: str, code: str) -> str | None:
        """Empty if the program accepts the code."""
        program = self.programs.find(command[0], path.rpartition("/")[0])
        if program is None:
            return None
        environment = {**self.programs.tool_environment(), "LANGUAGE": "en", "NO_COLOR": "1"}
        try:
            with tempfile.TemporaryDirectory(prefix="jade-syntax-") as folder:
                Path(folder, f"code{extension}").write_bytes(code.encode())
                words = [str(program), *(word.replace("{file}", f"code{extension}") for word in command[1:])]
                seconds = limits.FORMATTER_SECONDS
                done = self.children.run(words, cwd=Path(folder), env=environment, timeout=seconds, feed=code.encode())
        except (OSError, JadeError):
            return None
        return "" if done.status == 0 else (done.status and done.stderr.decode(errors="replace")) or None


def unverified(path: str, doubt: SyntaxProblem) -> str:
    return f"the syntax at {path}:{doubt.line} is unverified (the grammar says {doubt.message}, and may be wrong)"
