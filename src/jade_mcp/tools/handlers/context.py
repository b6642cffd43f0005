"""context: what one needs to know of a symbol before working on it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from jade_mcp import limits
from jade_mcp.errors import Ambiguous
from jade_mcp.index.committed import CommittedSymbol, committed_version
from jade_mcp.index.definitions import Definitions
from jade_mcp.index.index import Index
from jade_mcp.index.roles import is_test, precedence
from jade_mcp.index.symbols import enclosing, symbol_id
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.diagnostics import Diagnostics
from jade_mcp.semantics.references import Uses
from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.exploring import SymbolArguments, clipped, declaration_excerpt, note_lines, symbol_of
from jade_mcp.tools.reply import Excerpt, Item, Provenance, Reply, counted
from jade_mcp.workspace.diffs import TextDiff
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.workspace import Workspace

# What follows the body, the most useful first: a budget cuts from the end.
_SECTIONS = {
    "modify": ("diagnostics", "change", "callers", "tests", "types"),
    "understand": ("types", "callers", "tests"),
    "debug": ("diagnostics", "change", "types", "callers", "tests"),
    "test": ("tests", "types", "change", "callers"),
}
_SHOWN_FIRST = 8


class ContextArguments(SymbolArguments):
    purpose: Literal["modify", "understand", "debug", "test"] = "modify"


@dataclass
class _Context:
    source: Source
    outline: Outline
    declaration: Declaration
    workspace: Workspace
    index: Index
    definitions: Definitions
    checker: Diagnostics
    uses: Uses
    call: Call

    def section(self, name: str) -> list[Item]:
        if name in ("callers", "tests"):
            return list(self._users(name))
        return list({"diagnostics": self._diagnostics, "change": self._change, "types": self._types}[name]())

    @cached_property
    def mentions(self) -> list[tuple[str, int, str, bool]]:
        """Each line that uses the symbol, and whether a server confirmed it."""
        found = {(each.path, each.line): (each.text, False) for each in self.uses.unconfirmed}
        found |= {(each.path, each.line): (each.text, True) for each in self.uses.confirmed}
        rows = [(path, line, text, confirmed) for (path, line), (text, confirmed) in found.items()]
        return sorted(rows, key=lambda row: (not row[3], precedence(row[0]), row[0], row[1]))

    def _users(self, section: str) -> Iterator[Item]:
        word, in_file = section.removesuffix("s"), Counter(path for path, *_ in self.mentions)
        for path, line, text, confirmed in self.mentions:
            if is_test(path) != (section == "tests"):
                continue
            outline = self.index.indexed(path)
            around = enclosing(outline, line)
            # An import says nothing that the uses below it do not, unless it is the only trace of them.
            if not around and in_file[path] > 1 and any(each.line == line for each in outline.imports):
                continue
            doubt = "possible " * (self.uses.exact and not confirmed)
            code, inside = clipped(text.strip()), around.qualified if around else ""
            data = {"section": section, "path": path, "line": line, "in": inside, "code": code, "confirmed": confirmed}
            yield Item(f"{doubt}{word}{f' {inside}' * bool(inside)} · {path}:{line}: {code}", data=data)

    def _types(self) -> Iterator[Item]:
        for path, outline, found in self.definitions.types_used(self.source, self.declaration):
            identifier = symbol_id(path, outline, found)
            data = {"section": "types", "id": identifier, "signature": found.signature}
            yield Item(f"type {identifier} · {found.signature}", data=data)

    def _diagnostics(self) -> Iterator[Item]:
        deadline = Deadline(limits.DIAGNOSTICS_WAIT_SECONDS, self.call.cancelled)
        findings = self.checker.of([self.source.path], deadline)
        own = [
            each for each in findings.problems if self.declaration.first_line <= each.line <= self.declaration.last_line
        ]
        for each in own:
            data = {"section": "diagnostics", "line": each.line, "severity": each.severity, "message": each.message}
            yield Item(f"{each.severity} {each.path}:{each.line}: {each.message}", data=data)
        if findings.unchecked:
            yield Item(f"not checked: {'; '.join(findings.unchecked)}")
        elif not own:
            yield Item(f"no problems in it · checked: {', '.join(findings.sources)}")

    def _change(self) -> Iterator[Item]:
        if self.workspace.git.problem:
            return
        try:
            committed = committed_version(self.workspace.git, self.index, self.source, self.declaration)
        except Ambiguous as doubt:
            yield Item(doubt.cause)
            return
        now = CommittedSymbol(self.source, self.declaration).text
        if committed is None:
            yield Item("new since HEAD")
        elif committed.text != now:
            # Leading blank lines make the hunks count lines as the files do.
            offset = "\n" * (self.declaration.first_line - 1)
            patch = TextDiff(f"{offset}{committed.text}\n", f"{offset}{now}\n").unified(context=0)
            yield Item("changed since HEAD:", patch, {"section": "change"})


@tool(ContextArguments, read_only=True, budget=2000)
def context(args: ContextArguments, call: Call) -> Reply:
    """One symbol's body with its callers, tests, types, problems and change since HEAD. Call before changing it."""
    workspace, index = call.worktree.workspace, call.worktree.reading.index
    source, outline, declaration = symbol_of(args, workspace, index)
    uses = call.worktree.editing.references.find(
        source, declaration, Deadline(limits.SERVER_WAIT_SECONDS, call.cancelled)
    )
    gathered = _Context(
        source,
        outline,
        declaration,
        workspace,
        index,
        call.worktree.reading.definitions,
        call.worktree.editing.diagnostics,
        uses,
        call,
    )
    sections = {name: gathered.section(name) for name in _SECTIONS[args.purpose]}
    items: list[Item | Excerpt] = [declaration_excerpt(source, outline, declaration)]
    items += [item for section in sections.values() for item in section[:_SHOWN_FIRST]]
    first_page = len(items)
    items += [item for section in sections.values() for item in section[_SHOWN_FIRST:]]
    callers, tests = len(sections["callers"]), len(sections["tests"])
    return Reply(
        f"{declaration.kind} {declaration.qualified} · {counted(callers, 'use')} in code, {tests:,} in tests",
        items,
        Provenance(
            "exact" if uses.exact else "approximate", uses.source, "complete" if uses.complete else "may be incomplete"
        ),
        [*note_lines(call.worktree.notes, source.path), *uses.notes],
        {"callers": callers, "tests": tests},
        limit=first_page,
    )
