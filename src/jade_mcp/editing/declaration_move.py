"""Moves top-level declarations to another file in a draft, by the rules of their language."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.editing.cycles import new_cycle
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.served import overlay_of
from jade_mcp.editing.served_transfer import served_transfer
from jade_mcp.editing.sketch import Drafted, Sketch, drafted_tree
from jade_mcp.editing.transfer import TransferRules
from jade_mcp.errors import BadArgument, Forbidden, Unsafe, first_few
from jade_mcp.index.index import Index
from jade_mcp.index.roles import Role, role_of
from jade_mcp.index.symbols import candidates, locate
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.mentions import Mention, mentions_in
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.reports import report_on
from jade_mcp.semantics.review import TextChange, review
from jade_mcp.semantics.texts import Text
from jade_mcp.semantics.waiting import NoServer, NotReady
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.parsing import errors
from jade_mcp.workspace.positions import line_number
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.workspace import Workspace

_ERRORS_SHOWN = 10
_MOST_TAKEN_ALONG = 12


class Transferred(NamedTuple):
    """What a move of declarations did. `strings` and `prose` still give their old address."""

    names: list[str]
    along: list[str]
    to: str
    updated: list[str]
    notes: list[str]
    strings: list[tuple[str, Mention]]
    prose: list[Mention]


@dataclass
class DeclarationMover:
    """Plans the move of declarations. `_rules` is called at the first one, so that no language's rules load before."""

    _workspace: Workspace
    _index: Index
    _pool: Pool
    _rules: Callable[[], Sequence[type[TransferRules]]]

    def plan(
        self, draft: Draft, path: str, symbols: str, to: str, force: bool, cancelled: threading.Event | None
    ) -> Transferred:
        """`symbols` is one name, or several with commas between."""
        source, to = draft.source(path), _destination(draft, to)
        kind, earlier = self._rules_for(source, to), overlay_of(draft.edits())
        self._workspace.files.refresh(thorough=True)
        present = [each for each in (source.path, to) if draft.exists(each) and draft.source(each)]
        drafted = drafted_tree(self._workspace, self._index, draft, present)
        if kind:
            names = list(dict.fromkeys(self._name(source, each) for each in symbols.split(",")))
            self._pool.warm(source.path)
            rules = _without_a_cycle(kind, drafted, source.path, to, names, force)
        else:
            deadline = Deadline(limits.SERVER_WAIT_SECONDS, cancelled)
            rules = served_transfer(self._pool, drafted, earlier, source, symbols, to, deadline)
            names = rules.names
        sketch = rules.sketch
        sketch.write(draft, like=source.path)
        if not force:
            self._verify(rules, earlier, Deadline(limits.SERVER_WAIT_SECONDS, cancelled))
        strings, prose = _left(rules)
        tally = draft.tally
        tally.settle("use", sketch.changed)
        tally.settle("prose", [each.path for each in prose])
        tally.followed = overlay_of(draft.edits()) if kind and tally.followed == earlier else {}
        draft.last_steps.append(partial(_forget_if_edited_since, draft))
        tally.doubt_at(f"may still name {source.path}", [(each.path, each.line) for _, each in strings])
        for file, offset, why in rules.doubts():
            tally.doubt_at(why, [(file, 0 if offset is None else line_number(sketch.text(file), offset))])
        for unseen, why in self._workspace.unseen().items():
            if self._pool.family_for(unseen) is self._pool.family_for(to):
                tally.doubt(why, [unseen])
        asked = [rules.renamed.get(each, each) for each in names]
        along = [each for each in rules.names if each not in asked]
        updated = [each for each in sketch.changed if each not in (source.path, to) and not sketch.is_new(each)]
        return Transferred(names, along, to, updated, list(dict.fromkeys(rules.notes)), strings, prose)

    def _name(self, source: Source, symbol: str) -> str:
        """Overloads, and a type and a value of one name, go together."""
        outline = self._index.outline(source)
        found = candidates(outline, symbol.strip())
        declaration = next((each for each in found if not each.depth and not each.container), None)
        declaration = declaration or locate(source, outline, symbol)
        if declaration.depth:
            raise Unsafe(
                f"{declaration.qualified} is not at the top level of {source.path}, so it cannot move by itself",
                f"Move {declaration.container.partition('.')[0] or 'what holds it'}, or use delete_symbol and insert.",
            )
        return declaration.qualified

    def _rules_for(self, source: Source, to: str) -> type[TransferRules] | None:
        language, other = language_of(source.path, source.text), language_of(to)
        kind = next((each for each in self._rules() if language and language.name in each.languages), None)
        if to == source.path:
            raise BadArgument(f"it is in {to} already")
        if other is not language and not (kind and other and other.name in kind.languages):
            raise BadArgument(f"{to} is not a file in the language of {source.path}", "Send the file's whole path.")
        return kind

    def _verify(self, rules: TransferRules, earlier: dict[str, str | None], deadline: Deadline) -> None:
        """Refuse a move that adds errors. With no server, the check after the edit says what went unchecked."""
        sketch, what = rules.sketch, f"moving {rules.names[0]} to {rules.to}"
        changes = [
            TextChange(path, None if sketch.is_new(path) else sketch.before.text(path), sketch.text(path))
            for path in sketch.changed
        ]
        for path, before, after in changes:
            found = self._pool.compilers.changes(path, before or "", after or "")
            if found and found.added:
                raise Unsafe(f"{what} would add a syntax error to {path}: {found.added[0].message}", "Move it by hand.")
        others = [path for path in rules.holders() if path not in sketch.texts][: limits.CALLER_FILES_CHECKED]
        paths = list(dict.fromkeys([rules.path, rules.to, *sketch.changed, *others]))[: limits.SERVER_OPEN_FILES]
        try:
            with self._pool.consult(rules.path, deadline, earlier) as documents:
                server, paths = documents.server.name, list(filter(documents.serves, paths))
                before_it = report_on(documents, paths, deadline, saved=False)
                documents.sync(deadline, {**earlier, **{path: after for path, _, after in changes}})
                result = review(
                    before_it, report_on(documents, paths, deadline, saved=False), paths, changes, rules.renamed
                )
        except NoServer:
            return
        if added := result.added:
            raise Unsafe(
                f"{what} would add {len(added):,} error{'s' if added[1:] else ''} ({server})",
                "Mend the cause first, or send force=true and mend these afterwards.",
                detail="\n".join(each.shown for each in added[:_ERRORS_SHOWN]),
            )
        if result.unchecked and not deadline.remaining:
            raise NotReady(f"{server} did not check the result in time", "Try again.")


def _forget_if_edited_since(draft: Draft) -> None:
    if draft.tally.followed != overlay_of(draft.edits()):
        draft.tally.followed = {}


def _destination(draft: Draft, to: str) -> str:
    if to.endswith("/"):
        raise Forbidden(f"{to} names a folder, not a file", "Send the file's whole path.")
    return draft.resolve(to)


def _without_a_cycle(
    kind: type[TransferRules], drafted: Drafted, path: str, to: str, names: list[str], force: bool
) -> TransferRules:
    """Tries the plain move, then one with its helpers, then each with imports inside functions."""

    def attempt(moving: Sequence[str]) -> TransferRules:
        rules = kind(Sketch(drafted), path, to, moving)
        for each in (path, to):
            parsed = rules.sketch.parsed(each)
            if fault := next(errors(parsed.root), None):
                raise rules.refusal(each, parsed.span(fault).start, "a syntax error is in the way", "Mend it first.")
        rules.carry_out()
        return rules

    def widened(rules: TransferRules, only_helpers: bool) -> Iterator[TransferRules]:
        while more := [name for name, is_helper in rules.needs.items() if is_helper or not only_helpers]:
            if len(rules.names) + len(more) > len(names) + _MOST_TAKEN_ALONG:
                return
            try:
                rules = attempt([*_as_written(rules), *more])
            except Unsafe:
                return
            yield rules

    plain = attempt(names)
    if not (cycle := _cycle_left(plain, boldly=False)):
        return plain
    tried = [plain]
    for rules in widened(plain, only_helpers=True):
        if not _cycle_left(rules, boldly=False):
            return rules
        tried.append(rules)
    if loosened := next((rules for rules in tried if not _cycle_left(rules, boldly=True)), None):
        return loosened
    if force:
        forced = attempt(names)
        forced.notes.append(f"not verified: the import cycle {' → '.join(cycle)}")
        return forced
    whole = next((each for each in widened(plain, only_helpers=False) if not _cycle_left(each, boldly=False)), None)
    uses = f"; it uses {first_few(list(plain.needs), 6)}" if plain.needs and path in cycle else ""
    raise Unsafe(
        f"moving {names[0]} would make an import cycle: {' → '.join(cycle)}{uses}",
        f'Move them together: symbolName="{",".join(_as_written(whole))}".' if whole else "Choose another file.",
    )


def _as_written(rules: TransferRules) -> list[str]:
    old = {new: name for name, new in rules.renamed.items()}
    return [old.get(each, each) for each in rules.names]


def _cycle_left(rules: TransferRules, boldly: bool) -> list[str]:
    while cycle := new_cycle(rules):
        # Only what the move itself brought about is changed.
        edges = [(path, target) for path, target in pairwise(cycle) if rules.to in (path, target)]
        fresh = [
            (path, target)
            for path, target in sorted(edges, key=lambda edge: edge[0] != rules.to)
            if all(each.target != target for each in rules.loads(rules.sketch.before, path))
        ]
        if not any(rules.loosen(path, target, each) for each in {False, boldly} for path, target in fresh):
            return cycle
    return []


def _left(rules: TransferRules) -> tuple[list[tuple[str, Mention]], list[Mention]]:
    """The lines that still give an old address: those that a program may act on, each with the word, and the rest."""
    strings: dict[tuple[str, int], tuple[str, Mention]] = {}
    prose: dict[tuple[str, int], Mention] = {}
    for word, pattern in rules.old_addresses():
        for path in rules.sketch.holding(word):
            text = rules.sketch.text(path)
            spans = [match.span() for match in re.finditer(pattern, text)]
            is_own, is_document = bool(rules.own([path])), role_of(path) in (Role.DOCS, Role.CHANGELOG)
            for each in mentions_in([Text(path, text)], word) if spans else ():
                if not any(start <= each.offset < end for start, end in spans) or (is_own and each.region == "code"):
                    continue
                is_words = each.region == "comment" or (is_document and not is_own) or "`" in each.text
                if is_words and ">>> " not in each.text:
                    prose[path, each.line] = each
                else:
                    strings[path, each.line] = word, each
    return list(strings.values()), list(prose.values())
