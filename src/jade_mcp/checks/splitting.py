"""Tells the part of an edit that changes tests from the part that changes what they test."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from jade_mcp.checks.discovery import Projects
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.index import roles
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.outline import outline
from jade_mcp.workspace.disk import Change, FileState
from jade_mcp.workspace.source import Source

_TEST_DATA = re.compile(r"(?:^|/)(?:tests|testdata|__tests__|__fixtures__|__snapshots__|__mocks__)/")


@dataclass
class EditSplitter:
    """Finds what an edit does to tests, their helpers and their data."""

    _projects: Projects
    _toolchains: Sequence[Toolchain]

    def test_part(self, change: Change, before: Source | None, after: Source | None) -> Change | None:
        """The change with all left out that is not to tests; None if nothing is left. A binary has no sources."""
        path = change.path
        if roles.is_test(path) or _TEST_DATA.search(path):
            return change
        old, new = (self._inline(path, source) for source in (before, after))
        if not old and not new:
            return change if self._is_named_as_test(path) else None
        # The tests of a new or deleted file cannot be there without its code.
        if not (before and after and change.before):
            return None
        text = _with_tests_of(after.text, new, before, old)
        if text == before.text:
            return None
        state = (
            change.after
            if text.split() == after.text.split()
            else FileState(before.with_text(text).data, change.before.mode)
        )
        return Change(path, change.before, state)

    def is_test(self, path: str) -> bool:
        """Whether a runner takes tests from the file as it is on disk."""
        return self._projects.survey().is_test(path)

    def is_compiled_for(self, path: str, test_files: Sequence[str]) -> bool:
        """Whether a compiler has passed the file, if the tests of these files ran."""
        for toolchain in self._toolchains:
            if own := re.fullmatch(toolchain.compiled_together, path):
                units = {it[1] for file in test_files if (it := re.fullmatch(toolchain.compiled_together, file))}
                marks, text = toolchain.conditional_file, self._projects.survey().tree.text(path)
                is_certain = not roles.is_test(path) and not (marks and re.search(marks, f"{path}\n{text}"))
                is_built = path in test_files or (own[1] in units and is_certain)
                return is_built and toolchain.is_wholly_built(path, self._projects.survey().tree)
        return False

    def will_hold_tests(self, source: Source) -> bool:
        return bool(self._inline(source.path, source)) or self._is_named_as_test(source.path)

    def _is_named_as_test(self, path: str) -> bool:
        """The file need not exist yet."""
        survey = self._projects.survey()
        owner = survey.owner(path)
        return bool(owner and (owner.runner.is_test(path, survey.tree) if owner.runner else roles.is_test(path)))

    def _inline(self, path: str, source: Source | None) -> list[Declaration]:
        return [it for each in self._toolchains for it in each.inline_tests(path, source.text)] if source else []


def _with_tests_of(text: str, tests: Sequence[Declaration], earlier: Source, old_tests: Sequence[Declaration]) -> str:
    """The earlier text, with the tests of `text` in place of its own."""
    unplaced, splices = list(tests), []
    for old in old_tests:
        new = next((it for it in unplaced if it.qualified == old.qualified), None)
        splices.append((old.start, old.end, text[new.start : new.end] if new else ""))
        unplaced = [it for it in unplaced if it is not new]
    around = {it.qualified: it.end for it in outline(earlier.path, earlier.text).declarations if it.kind == "module"}
    newline = "\r\n" if "\r\n" in text else "\n"
    for new in unplaced:
        # A nested one goes just inside the bracket that closes its module, and waits for the fix if that is new too.
        at = around.get(new.container, 0) - 1 if new.depth else len(earlier.text)
        if at >= 0:
            splices.append((at, at, f"{newline}{text[new.start : new.end]}{newline}"))
    parts, reached = [], 0
    for start, end, replacement in sorted(splices, key=lambda splice: splice[0]):
        parts += [earlier.text[reached:start], replacement]
        reached = end
    return "".join([*parts, earlier.text[reached:]])
