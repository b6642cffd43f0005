"""Moves a file or a folder in a draft, with the imports of it and its own."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.leftovers import sort_leftovers
from jade_mcp.editing.relocation import MoveRules, Relocation, Remark
from jade_mcp.editing.served import overlay_of
from jade_mcp.editing.sketch import drafted_tree
from jade_mcp.errors import Forbidden, Stale, Unavailable, Unsafe
from jade_mcp.index.imports.model import ResolverKinds, Resolvers, bindings
from jade_mcp.index.index import Index
from jade_mcp.index.roles import Role, role_of
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_under, slashed
from jade_mcp.semantics.mentions import Mention, mention_at
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.proposals import propose_moves
from jade_mcp.semantics.search import Search
from jade_mcp.semantics.texts import Spot, Text
from jade_mcp.semantics.waiting import Declined
from jade_mcp.syntax.regions import regions_at
from jade_mcp.workspace.positions import Lines, line_number
from jade_mcp.workspace.workspace import Workspace

_BROKEN_SHOWN = 20


class Moved(NamedTuple):
    """What a move did and what it left. Paths and lines are those from after it."""

    path: str
    to: str
    name: str
    updated: list[str]
    notes: list[str]
    broken: list[str]
    strings: list[Mention]
    code: list[Mention]
    prose: list[Mention]


@dataclass
class Mover:
    """Plans a move. `_rules` is called at the first one, so that no language's rules load before."""

    _workspace: Workspace
    _index: Index
    _pool: Pool
    _resolvers: ResolverKinds
    _rules: Callable[[], Sequence[type[MoveRules]]]

    def plan(self, draft: Draft, path: str, to: str, force: bool, cancelled: threading.Event | None) -> Moved:
        move = self._relocation(draft, path, to)
        rules = [kind(move) for kind in self._rules()]
        ruled = {language for each in rules for language in each.languages}
        unruled = [each for each in move.moves if move.language(each) not in ruled]
        failure = self._ask_server(draft, move, unruled, Deadline(limits.SERVER_WAIT_SECONDS, cancelled))
        if failure:
            move.notes.append(f"imports not updated: {failure}")
        for each in rules:
            each.follow()
            move.doubts += _tied_to_their_place(move, each)
        lost = list(self._lost_imports(move, ruled))
        left = sort_leftovers(move, rules)
        _carry_out(draft, move)
        places = _Places(move)
        broken = [places.shown(each) for each in dict.fromkeys([*move.broken, *lost])]
        strings, code, prose = (places.by_line(each) for each in (left.strings, left.code, left.prose))
        updated = sorted(move.now(each) for each, splices in move.splices.items() if splices)
        tally = draft.tally
        tally.settle("use", updated)
        tally.settle("prose", [each.path for each in prose])
        tally.settle("other", [move.now(each.path) for each in left.others])
        tally.doubt_at(f"may still name {move.path}", [(each.path, each.line) for each in [*strings, *code]])
        for remark in dict.fromkeys(move.doubts):
            tally.doubt_at(remark.why, [places.of(remark)])
        tally.doubt_at("left broken by the move", map(places.of, [*move.broken, *lost]))
        for unseen, why in self._workspace.unseen().items():
            if role_of(unseen) in (Role.SOURCE, Role.TEST, Role.EXAMPLE) and self._pool.family_for(unseen):
                tally.doubt(why, [unseen])
        objection = _objection(move) if move.broken and not force else None
        draft.last_steps.append(partial(_finish, draft, move, objection, draft.changes()))
        return Moved(move.path, move.to, move.name, updated, move.notes, broken, strings, code, prose)

    def _relocation(self, draft: Draft, path: str, to: str) -> Relocation:
        """Sees the workspace as the draft's earlier steps have left it."""
        if slashed(to).endswith("/") and not (self._workspace.root / self._workspace.resolve(path)).is_dir():
            raise Forbidden(f"{to} names a folder, not a file", "Send the file's whole new path.")
        path = self._workspace.resolve(path, follow_link=False)
        to = self._workspace.destination(path, to)
        self._workspace.files.refresh(thorough=True)
        for unlisted in sorted(each for each in self._workspace.files.beside()[1] if is_under(each, path)):
            self._workspace.protection.check_shown(unlisted)
        changes = {change.path: change.after for change in draft.changes()}
        paths = {each for each in [*self._workspace.files.paths(), *changes] if changes.get(each, True)}
        if not any(is_under(each, path) for each in paths):
            paths.add(path)  # ignored by git, or missing, which the draft will say
        elif path not in paths and is_under(to, path):
            raise Forbidden(f"{path or 'the root'} cannot move into itself")

        move = Relocation(path, to, *drafted_tree(self._workspace, self._index, draft, paths))
        on_disk = (self._workspace.root / path).rglob("*") if move.is_folder else ()
        for file in (each.relative_to(self._workspace.root).as_posix() for each in on_disk if each.is_file()):
            if file not in paths and file not in changes:
                move.notes.append(f"files that git ignores stay in {path}, such as {file}")
                break
        return move

    def _ask_server(self, draft: Draft, move: Relocation, paths: Sequence[str], deadline: Deadline) -> str:
        """Take the server's edits, or say why there are none."""
        path = next((each for each in paths if self._pool.family_for(each) and move.before.text(each)), None)
        if not path:
            return ""
        drafted = {**overlay_of(draft.edits()), path: move.before.text(path)}
        try:
            with self._pool.consult(path, deadline, drafted) as documents:
                server, offers = documents.server, documents.server.capabilities.workspace
                if not (offers and offers.file_operations and offers.file_operations.will_rename):
                    raise Declined(f"{server.name} cannot update imports")
                Search(
                    documents, Spot(path, 0), move.word, [*move.holding(move.word), *drafted], deadline, self._index
                ).prepare()
                replacements = propose_moves(documents, [(move.path, move.to)], deadline).replacements
                texts = documents.texts.of(replacements)
        except (Unavailable, Unsafe) as failure:
            return failure.cause
        for each, text in texts.items():
            if text != move.before.text(each):
                raise Stale(f"{each} changed while the language server worked on it", "Try again.")
            for start, end, new in replacements[each]:
                move.replace(each, start, end, new.replace("\r\n", "\n"))
        return ""

    def _lost_imports(self, move: Relocation, ruled: set[str]) -> Iterator[Remark]:
        """In the languages that have no rules: the imports that no longer lead where they did."""
        paths = [path for path in move.concerned() if move.language(path) not in ruled]
        before, after = Resolvers(self._resolvers, move.before), Resolvers(self._resolvers, move.after())
        for path in filter(before.of, paths):
            kept = {target for target, _ in _imported(after, move.now(path))}
            for target, line in _imported(before, path):
                if move.now(target) not in kept:
                    offset = Lines(move.before.text(path)).start(line)
                    yield Remark(path, offset, f"no longer leads to {move.now(target)}")


def _imported(resolvers: Resolvers, path: str) -> Iterator[tuple[str, int]]:
    if resolver := resolvers.of(path):
        for imported in resolvers.tree.outline(path).imports:
            for name, _ in bindings(imported):
                yield from ((target.path, imported.line) for target in resolver.resolve(path, imported, name) or ())


def _tied_to_their_place(move: Relocation, rules: MoveRules) -> Iterator[Remark]:
    for path in filter(move.leaves_its_folder, rules.moved):
        # The files of a folder that only gets a new name keep their places among all the others.
        if move.is_folder and not move.leaves_its_folder(move.path):
            return
        text = move.before.text(path)
        matches = list(re.finditer(rules.knows_its_place, text))
        for match, region in zip(matches, regions_at(path, text, [each.end() - 1 for each in matches]), strict=True):
            if region == "code" or match[0].startswith("//"):
                yield Remark(path, match.start(), f"{match[0]} depends on the file's folder")


def _carry_out(draft: Draft, move: Relocation) -> None:
    for path, splices in move.splices.items():
        if splices:
            if draft.source(path).text != move.before.text(path):
                raise Stale(f"{path} changed while the move was planned", "Try again.")
            draft.splice(path, splices)
    for path, to in move.moves.items():
        draft.move(path, to)


def _objection(move: Relocation) -> Unsafe:
    """Nothing is written, so its places are those from before the move."""
    remarks = dict.fromkeys(move.broken)
    broken = [f"{path}:{line_number(move.before.text(path), offset or 0)}: {why}" for path, offset, why in remarks]
    more = [f"and {len(broken) - _BROKEN_SHOWN:,} more"] if broken[_BROKEN_SHOWN:] else []
    return Unsafe(
        f"moving {move.path} to {move.to} would break what Jade cannot mend",
        "Mend these with further edits in the same apply, or send force=true and mend them afterwards.",
        detail="\n".join([*broken[:_BROKEN_SHOWN], *more]),
    )


def _finish(draft: Draft, move: Relocation, objection: Unsafe | None, changes_then: object) -> None:
    """Later steps of the edit may have mended what the move broke. The check after it then has the last word."""
    if objection and draft.changes() == changes_then:
        raise objection
    for path, text in move.additions.items():
        if not draft.exists(path):
            draft.create(path, text)


class _Places:
    """Leads from an offset before the move to its path and line after it."""

    def __init__(self, move: Relocation) -> None:
        self._move, self._after = move, move.after()
        self._text = cache(lambda path: Text(path, self._after.text(path)))

    def _offset(self, path: str, offset: int) -> int:
        earlier = (each for each in self._move.splices.get(path, ()) if each.end <= offset)
        return offset + sum(len(text) - (end - start) for start, end, text in earlier)

    def of(self, remark: Remark) -> tuple[str, int]:
        path = self._move.now(remark.path)
        if remark.offset is None:
            return path, 0
        return path, line_number(self._after.text(path), self._offset(remark.path, remark.offset))

    def shown(self, remark: Remark) -> str:
        path, line = self.of(remark)
        return f"{path}:{line or 1}: {remark.why}"

    def by_line(self, mentions: Sequence[Mention]) -> list[Mention]:
        moved = (
            mention_at(self._text(self._move.now(each.path)), self._offset(each.path, each.offset)) for each in mentions
        )
        return list({(each.path, each.line): each for each in moved}.values())
