"""Who calls a declaration, and what it calls, to any depth.

Both are built from checked references and definitions, which every server has. A server's own call hierarchy cannot say
what it left out.
"""

import re
from collections import deque
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from jade_mcp import limits
from jade_mcp.index.definitions import Definitions
from jade_mcp.index.symbols import symbol_name
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.callees import callees_of
from jade_mcp.semantics.coverage import Coverage
from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.references import References
from jade_mcp.semantics.relatives import TYPE_KINDS, UNCONFIRMED, Relative, Relatives
from jade_mcp.syntax.heritage import heirs_in
from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.syntax.parsing import Parsed, parse
from jade_mcp.syntax.rules import pick
from jade_mcp.workspace.source import Source

_RUNS = ("function", "method", "constructor", "macro")
# The name, a macro's mark or type arguments, and the bracket that opens its arguments or its fields.
_CALLED = re.compile(r"[\w$#]+(?:!\s*[(\[{]|(?:\?\.|(?:::)?<[^()\n]*>|\[[^()\n]*\])?[({`])")
_CALLS = re.compile(r"(?:\bnew\s+|(?<![\w$])<|^\s*@)(?:[\w$]+\.)*\Z")
_EXPORTS = re.compile(r"export\b|(?:module\.)?exports\b|__all__\b")
_DECLARES = re.compile("definition|declaration|signature")
_FOLLOWED = 200

# A row, and the declaration to go on from if there is one.
_Step = tuple[Relative, Declaration | None]


@dataclass
class CallTree:
    """One walk along calls, nearest first, until its depth or its deadline."""

    coverage: Coverage
    references: References
    definitions: Definitions
    deadline: Deadline

    def callers(self, source: Source, declaration: Declaration, depth: int) -> Relatives:
        return self._walk(source, declaration, depth, self._callers)

    def callees(self, source: Source, declaration: Declaration, depth: int) -> Relatives:
        return self._walk(source, declaration, depth, self._callees)

    def _walk(
        self,
        source: Source,
        declaration: Declaration,
        depth: int,
        step: Callable[[Source, Declaration, Relatives], Iterator[_Step]],
    ) -> Relatives:
        found = Relatives("", True)
        pending, seen = deque([(source, declaration, found.top, 1)]), {(source.path, declaration.name_start)}
        followed = 0
        while pending:
            source, declaration, rows, level = pending.popleft()
            if (followed := followed + 1) > _FOLLOWED or not self.deadline.slice():
                why = "too many" if followed > _FOLLOWED else "out of time"
                found.tally.doubt_at(f"not followed further: {why}", [(source.path, declaration.line)])
                continue
            for row, onward in step(source, declaration, found):
                rows.append(row)
                if onward and level < depth and (next_source := self.coverage.workspace.peek(row.path)):
                    if (row.path, onward.name_start) in seen:
                        row.remark = row.remark or "again"
                    else:
                        pending.append((next_source, onward, row.below, level + 1))
                    seen.add((row.path, onward.name_start))
        return found

    def _callers(self, source: Source, declaration: Declaration, found: Relatives) -> Iterator[_Step]:
        family, index = self.coverage.pool.family_for(source.path), self.coverage.index
        if family and declaration.name in family.constructors:
            declaration = _holder(index.outline(source), declaration.start - 1, TYPE_KINDS) or declaration
        elif family and re.fullmatch(family.implicit_members, declaration.name) and declaration.container:
            found.tally.doubt_at("is also called without being named", [(source.path, declaration.line)])
        uses = self.references.find(source, declaration, self.deadline)
        found.tally.include(uses.tally)
        found.source, found.exact = found.source or uses.source, found.exact and uses.exact
        mentions, unsure = sorted({*uses.confirmed, *uses.unconfirmed}), set(uses.unconfirmed if uses.exact else ())
        for path in dict.fromkeys(each.path for each in mentions):
            if not (holding := self.coverage.workspace.peek(path)):
                continue
            outline, reader = index.outline(holding), _Reader(holding)
            rows: dict[tuple[Declaration | None, str], Relative] = {}
            for mention in (each for each in mentions if each.path == path):
                if (remark := reader.role_of(mention, outline, declaration)) is None:
                    continue
                holder = _holder(outline, mention.offset, _RUNS) or _holder(outline, mention.offset)
                remark = UNCONFIRMED if mention in unsure else remark
                name = symbol_name(outline, holder) if holder else ""
                row = rows.setdefault((holder, remark), Relative(path, [], name, remark))
                row.lines += [] if mention.line in row.lines else [mention.line]
            for (holder, remark), row in rows.items():
                is_followed = holder and remark != UNCONFIRMED and (holder.kind in _RUNS or remark == "inherits")
                if is_followed or (holder, "") not in rows or remark in ("", UNCONFIRMED):
                    yield row, holder if is_followed else None

    def _callees(self, source: Source, declaration: Declaration, found: Relatives) -> Iterator[_Step]:
        pool = self.coverage.pool
        called = callees_of(source, declaration, pool, self.definitions, self.deadline, limits.CALLS_FOLLOWED)
        found.source, found.exact = found.source or called.source, found.exact and called.exact
        found.tally.include(called.tally)
        if called.elsewhere and not found.top and not found.notes:
            found.notes.append(
                f"outside the workspace: {', '.join(called.elsewhere[:12])}{', …' if called.elsewhere[12:] else ''}"
            )
        family = pool.family_for(source.path)
        for path, outline, callee in called.hits:
            onward: Declaration | None = callee
            if callee.kind in TYPE_KINDS:
                makers = (it for it in outline.declarations if family and it.name in family.constructors)
                onward = next((it for it in makers if it.container == callee.qualified), None)
            yield Relative(path, [callee.line], symbol_name(outline, callee)), onward


class _Reader:
    """Tells what each use in one file does with the name."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._parsed: Parsed | str | None = None

    def role_of(self, mention: Mention, outline: Outline, target: Declaration) -> str | None:
        """Empty for a call, a remark for a use that may lead to one, and None for any other."""
        text, offset = self._source.text, mention.offset
        if any(each.name_start == offset for each in outline.declarations):
            return None
        before = text[self._source.lines.start(mention.line) : offset]
        is_type = target.kind in TYPE_KINDS
        is_call = _CALLED.match(text, offset) or _CALLS.search(before)
        parsed = self._parsed = self._parsed or parse(self._source.path, text)
        if isinstance(parsed, str):
            return "" if is_call else "not a call"
        node = parsed.root.descendant_for_byte_range(byte := parsed.size(0, offset), byte + 1)
        # The outline lacks the members of anonymous types.
        if node and (parent := node.parent) and _DECLARES.search(parent.type) and pick(parent, "name") == node:
            return None
        if is_call and not is_type:
            return ""
        if is_type:
            if any(base.offset == offset for heir in heirs_in(parsed) for base in heir.bases):
                return "inherits"
            is_built = node and node.parent and re.search("struct_expression|composite_literal", node.parent.type)
            return "" if is_call or is_built else None
        statement = node
        while node:
            if (rule := parsed.grammar.imports.get(node.type)) and any(True for _ in rule(node)):
                return None
            statement, node = node if node.parent else statement, node.parent
        start, end = parsed.span(statement) if statement else (offset, offset)
        is_loose = not _holder(outline, offset, _RUNS)
        imports = any(
            self._source.lines.number(start) <= it.line <= self._source.lines.number(end) for it in outline.imports
        )
        is_passed_on = is_loose and (imports or (_EXPORTS.match(text, start) and "(" not in text[start:offset]))
        return None if is_passed_on else "not a call"


def _holder(outline: Outline, offset: int, kinds: Collection[str] = ()) -> Declaration | None:
    holding = (it for it in outline.declarations if it.start <= offset < it.end and (not kinds or it.kind in kinds))
    return max(holding, key=lambda each: each.depth, default=None)
