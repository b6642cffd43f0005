"""context: what one needs to know of a symbol before working on it."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Literal, TypedDict

from jade_mcp import limits
from jade_mcp.errors import Ambiguous
from jade_mcp.index.committed import CommittedSymbol, committed_version
from jade_mcp.index.lookup import kinds_meant
from jade_mcp.index.roles import is_test, precedence
from jade_mcp.index.symbols import enclosing, symbol_id
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.callees import callees_of
from jade_mcp.semantics.mentions import Mention
from jade_mcp.syntax.model import Declaration
from jade_mcp.tools.arguments import SymbolArguments
from jade_mcp.tools.base import Call, tool
from jade_mcp.tools.exploring import DeclarationEntry, clipped, declaration_excerpt, note_lines, symbol_of
from jade_mcp.tools.handlers.references import UseEntry, provenance_of_uses, uses_of
from jade_mcp.tools.reply import Excerpt, Item, Reply, counted
from jade_mcp.workspace.diffs import TextDiff
from jade_mcp.workspace.source import Source

# What follows the body, the most useful first: a budget cuts from the end.
_SECTIONS = {
    "modify": ("diagnostics", "change", "callers", "overrides", "callees", "tests", "types"),
    "understand": ("types", "callees", "callers", "overrides", "tests"),
    "debug": ("diagnostics", "change", "types", "callees", "callers", "overrides", "tests"),
    "test": ("tests", "types", "callees", "change", "callers", "overrides"),
}
_SHOWN_FIRST = 8


class ContextArguments(SymbolArguments):
    purpose: Literal["modify", "understand", "debug", "test"] = "modify"


class ContextResult(TypedDict):
    callers: int
    tests: int


class SectionEntry(TypedDict, total=False):
    """A type, a callee, a problem or the change, as `section` says."""

    section: str
    id: str
    signature: str
    line: int
    severity: str
    message: str


class SectionUseEntry(UseEntry):
    """A use, in the section of callers, tests or overrides."""

    section: str


_Item = Item[SectionEntry | SectionUseEntry]


class _Context:
    def __init__(self, source: Source, declaration: Declaration, call: Call) -> None:
        self.source, self.declaration, self.call = source, declaration, call
        self.git, self.index = call.worktree.workspace.git, call.worktree.reading.index
        self.uses = uses_of(source, declaration, call)

    def section(self, name: str) -> list[_Item]:
        others = {
            "diagnostics": self._diagnostics,
            "change": self._change,
            "types": self._types,
            "callees": self._callees,
        }
        return list(others[name]() if name in others else self._users(name))

    @cached_property
    def mentions(self) -> list[tuple[str, Mention, bool]]:
        """Each line that holds the symbol: its section, its first mention, and whether a server confirmed that."""
        found = {}
        for confirmed, mentions in ((False, self.uses.unconfirmed), (True, self.uses.confirmed)):
            for each in reversed(mentions):
                section = "overrides" if self._declares(each) else "tests" if is_test(each.path) else "callers"
                found[section, each.path, each.line] = section, each, confirmed
        return sorted(found.values(), key=lambda row: (not row[2], precedence(row[1].path), row[1]))

    def _declares(self, mention: Mention) -> bool:
        """Whether this is the name of another declaration of the symbol, such as an override. That calls nothing."""
        named = (each for each in self.index.indexed(mention.path).declarations if each.name_start == mention.offset)
        return any(each.name == self.declaration.name and each.kind != "impl" for each in named)

    def _users(self, section: str) -> Iterator[_Item]:
        in_file = Counter(mention.path for _, mention, _ in self.mentions)
        for own_section, mention, confirmed in self.mentions:
            if own_section != section:
                continue
            path, line, outline = mention.path, mention.line, self.index.indexed(mention.path)
            around = enclosing(outline, line)
            # An import says nothing that the uses below it do not, unless it is the only trace of them.
            if not around and in_file[path] > 1 and any(each.line == line for each in outline.imports):
                continue
            doubt = "possible " if not confirmed and (self.uses.exact or section == "overrides") else ""
            code, inside = clipped(mention.text.strip()), around.qualified if around else ""
            use: UseEntry = {"path": path, "line": line, "in": inside, "code": code, "confirmed": confirmed}
            user = f"{doubt}{self._role(section, around)} {inside}".rstrip()
            yield Item(f"{user} · {path}:{line}: {code}", data=SectionUseEntry(**use, section=section))

    def _role(self, section: str, around: Declaration | None) -> str:
        if section != "overrides":
            return section.removesuffix("s")
        # A server does not say which of two members overrides the other.
        return "override or base" if around and around.container != self.declaration.container else "overload"

    def _callees(self) -> Iterator[_Item]:
        worktree, deadline = self.call.worktree, Deadline(limits.DIAGNOSTICS_WAIT_SECONDS, self.call.cancelled)
        found = callees_of(self.source, self.declaration, worktree.editing.pool, worktree.reading.definitions, deadline)
        for path, outline, callee in found.hits:
            if (
                path in worktree.workspace.files
                and callee != self.declaration
                and callee.kind not in kinds_meant("type")
            ):
                identifier = symbol_id(path, outline, callee)
                data = SectionEntry(section="callees", id=identifier, signature=callee.signature)
                yield Item(f"calls {identifier} · {clipped(callee.signature)}", data=data)
        if not found.exact:
            yield Item("no server resolved its calls, so those on other objects are not listed")

    def _types(self) -> Iterator[_Item]:
        for path, outline, found in self.call.worktree.reading.definitions.types_used(self.source, self.declaration):
            identifier = symbol_id(path, outline, found)
            data = SectionEntry(section="types", id=identifier, signature=found.signature)
            yield Item(f"type {identifier} · {found.signature}", data=data)

    def _diagnostics(self) -> Iterator[_Item]:
        deadline = Deadline(limits.DIAGNOSTICS_WAIT_SECONDS, self.call.cancelled)
        findings = self.call.worktree.editing.diagnostics.of([self.source.path], deadline)
        own = [
            each for each in findings.problems if self.declaration.first_line <= each.line <= self.declaration.last_line
        ]
        for each in own:
            data = SectionEntry(section="diagnostics", line=each.line, severity=each.severity, message=each.message)
            yield Item(f"{each.severity} {each.path}:{each.line}: {each.message}", data=data)
        if findings.unchecked:
            yield Item(f"not checked: {'; '.join(findings.unchecked)}")
        elif not own:
            yield Item(f"no problems in it · checked: {', '.join(dict.fromkeys(findings.sources))}")

    def _change(self) -> Iterator[_Item]:
        if self.git.problem:
            return
        try:
            committed = committed_version(self.git, self.index, self.source, self.declaration)
        except Ambiguous as doubt:
            yield Item(doubt.cause)
            return
        now = CommittedSymbol(self.source, self.declaration).text
        if committed is None:
            yield Item("new since HEAD")
        elif committed.text != now:
            # Leading blank lines make the hunks count lines as the files do.
            blank_count = self.declaration.first_line - 1
            offset = "\n" * blank_count
            patch = TextDiff(f"{offset}{committed.text}\n", f"{offset}{now}\n").unified(context=0)
            yield Item("changed since HEAD:", patch, {"section": "change"})


@tool(ContextArguments, read_only=True, budget=2000)
def context(
    args: ContextArguments, call: Call
) -> Reply[ContextResult, DeclarationEntry | SectionEntry | SectionUseEntry]:
    """One symbol's body, callers, callees, tests, types, problems and change since HEAD. Call before changing it."""
    source, outline, declaration = symbol_of(args, call)
    gathered = _Context(source, declaration, call)
    sections = {name: gathered.section(name) for name in _SECTIONS[args.purpose]}
    items: list[_Item | Excerpt[DeclarationEntry]] = [declaration_excerpt(source, outline, declaration)]
    items += [item for section in sections.values() for item in section[:_SHOWN_FIRST]]
    first_page = len(items)
    items += [item for section in sections.values() for item in section[_SHOWN_FIRST:]]
    callers, tests = len(sections["callers"]), len(sections["tests"])
    return Reply(
        f"{declaration.kind} {declaration.qualified} · {counted(callers, 'use')} in code, {tests:,} in tests",
        items,
        provenance_of_uses(gathered.uses),
        [*note_lines(source.path, call), *gathered.uses.notes],
        {"callers": callers, "tests": tests},
        limit=None if call.budget else first_page,
    )
