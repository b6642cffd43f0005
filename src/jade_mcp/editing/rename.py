"""Renames a symbol in a draft. The edits come from a language server, or there are none."""

import re
import threading
from collections.abc import Sequence
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.served import apply_replacements, overlay_of
from jade_mcp.errors import Advice, BadArgument, Unavailable, Unsafe, first_few
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_under
from jade_mcp.semantics.coverage import Coverage
from jade_mcp.semantics.family import Family
from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.proposals import spliced
from jade_mcp.semantics.references import References, written_name
from jade_mcp.semantics.renaming import BY_HAND, Renaming, propose, refuse_capture, refuse_clash
from jade_mcp.semantics.reports import Report, report_on
from jade_mcp.semantics.review import TextChange, review
from jade_mcp.semantics.search import Search
from jade_mcp.semantics.texts import Overlay, Spot
from jade_mcp.semantics.waiting import Declined, NoServer, NotReady
from jade_mcp.syntax.model import Declaration, Outline

_FORCE = (Advice("Call rename with force=true and mend these afterwards, or leave the name.", "rename"), BY_HAND)
_ERRORS_SHOWN = 10


class Renamed(NamedTuple):
    """What a rename did. `doubts` say what it could not verify."""

    old: str
    new: str
    server: str
    renaming: Renaming
    doubts: list[str]
    # The matches in files of other kinds that may be uses.
    foreign: list[Mention]
    # The other files that hold the old name.
    documents: list[str]


class Renamer:
    """Plans the rename of a symbol."""

    def __init__(self, coverage: Coverage, references: References) -> None:
        self._coverage, self._references, self._workspace = coverage, references, coverage.workspace
        self._index, self._pool = coverage.index, coverage.pool

    def plan(
        self,
        draft: Draft,
        path: str,
        symbol_name: str,
        new_name: str,
        force: bool = False,
        cancelled: threading.Event | None = None,
    ) -> Renamed:
        home, declaration = self._references.declaration(draft.source(path), symbol_name, overlay_of(draft.edits()))
        source = draft.source(home.path)
        outline = self._index.outline(source)
        old, family = written_name(source, declaration), self._pool.family_for(source.path)
        if not family:
            raise Unavailable(f"cannot rename {old}: no language server is known for {source.path}", BY_HAND)
        _check_name(family, source.path, outline, declaration, old, new_name)
        self._pool.warm(source.path)
        self._workspace.files.refresh(thorough=True)
        place, deadline = Spot(source.path, declaration.name_start), Deadline(limits.SERVER_WAIT_SECONDS, cancelled)
        try:
            try:
                return self._rename(draft, place, old, new_name, force, deadline, fallback=False)
            except Declined as declined:
                if not family.shares_renames:
                    raise
                try:
                    return self._rename(draft, place, old, new_name, force, deadline, fallback=True)
                except NoServer as missing:
                    raise Declined(f"{declined.cause}, and {missing.cause}") from missing
        except Unavailable as failure:
            step = BY_HAND if isinstance(failure, Declined | NoServer) else "Try again."
            raise Unavailable(f"cannot rename {old}: {failure.cause}", *failure.steps, step) from failure

    def _rename(
        self, draft: Draft, place: Spot, old: str, new: str, force: bool, deadline: Deadline, fallback: bool
    ) -> Renamed:
        drafted = {**overlay_of(draft.edits()), place.path: draft.source(place.path).text}
        holding = list(dict.fromkeys([*self._index.files_with(old), *drafted]))
        with self._pool.consult(place.path, deadline, drafted, fallback=fallback) as documents:
            search = Search(documents, place, old, holding, deadline, self._index)
            renaming = propose(search, new)
            refuse_clash(search, renaming, new, [*self._index.files_with(new), *drafted])
            texts = documents.texts.of(path for path in renaming.sites if not search.is_generated(path))
            tally, foreign = self._coverage.of_search(search, renaming.sorting, renaming.places)
            owner = search.declaration.container.rpartition(".")[2] if search.declaration else ""
            users = list(filter(documents.serves, self._index.files_with(owner))) if owner else []
            doubts = _verify(search, renaming, new, drafted, users, force)
            if stale := list(filter(search.is_generated, renaming.sites)):
                renaming.sites = {path: sites for path, sites in renaming.sites.items() if path not in stale}
                doubts.append(f"left in generated files, until they are made again: {first_few(stale, 1)}")
            doubted = {each.path for each in foreign}
            others = [path for path in holding if not documents.serves(path) and path not in doubted]
        why = f"renamed by name; {documents.server.name} does not resolve it"
        tally.doubt_at(why, ((each.path, each.line) for each in renaming.guessed))
        tally.names = {old, new}
        draft.tally.include(tally)
        apply_replacements(draft, texts, renaming.sites)
        for origin, to in renaming.moves:
            for path in [path for path in self._workspace.files.paths() if is_under(path, origin)] or [origin]:
                draft.move(path, to + path[len(origin) :])
        return Renamed(old, new, documents.server.name, renaming, doubts, foreign, others)


def _check_name(family: Family, path: str, outline: Outline, declaration: Declaration, old: str, new: str) -> None:
    if not re.fullmatch(family.identifier, new) or new in family.keywords.split():
        kind = "a keyword" if new in family.keywords.split() else "not a valid name"
        raise BadArgument(f"{new[:80]!r} is {kind} in {path}", "Send the new name alone, without its class or module.")
    if new == old:
        raise BadArgument(f"{old} has that name already")
    for other in outline.declarations:
        if other.name == new and other.container == declaration.container:
            raise Unsafe(f"{new} is taken at {path}:{other.line}: {other.signature}", "Choose another name.")


def _verify(
    search: Search, renaming: Renaming, new: str, drafted: Overlay, users: Sequence[str], force: bool
) -> list[str]:
    """Refuse a rename that captures a name or, unless forced, adds errors. Gives what could not be verified.

    `users` hold the name of the symbol's type, which may stop fitting an interface without the symbol being named.
    """
    documents, deadline = search.documents, search.deadline
    name = documents.server.name
    if renaming.missed and not force:
        lines = list(dict.fromkeys(each.shown(search.name) for each in renaming.missed))
        more = [f"and {len(lines) - _ERRORS_SHOWN:,} more"] if lines[_ERRORS_SHOWN:] else []
        raise Unsafe(
            f"{name} would leave behind what may be uses of {search.name}",
            *_FORCE,
            detail="\n".join([*lines[:_ERRORS_SHOWN], *more]),
        )
    if not force and (outside := search.links.overridden_outside()):
        raise Unsafe(
            f"{search.name} overrides a member in {'/'.join(outside.split('/')[-2:])}, outside the workspace, "
            "and would stop doing so",
            Advice("If that is meant, call rename with force=true.", "rename"),
            BY_HAND,
        )
    if renaming.moves:
        return [f"not verified before writing: {name} cannot check a file before it has moved"]
    texts = documents.texts.of(renaming.sites)
    changes = [TextChange(path, text, spliced(text, renaming.sites[path])) for path, text in texts.items()]
    left = (*renaming.sorting.unknown, *renaming.sorting.prose)
    paths = list(dict.fromkeys([*texts, *(each.path for each in left if each.region != "comment")]))
    paths += [path for path in users if path not in paths][: limits.CALLER_FILES_CHECKED]
    paths = [path for path in paths if documents.serves(path)][: limits.SERVER_OPEN_FILES]
    checks = not force and documents.server.spec.diagnostics != "none"
    before = report_on(documents, paths, deadline, saved=False) if checks else Report(name)
    refuse_capture(search, renaming, new, lambda renamed: documents.sync(deadline, {**drafted, **renamed}))
    if not checks:
        return [] if force else [f"not verified: {name} reports no errors in unsaved text"]
    result = review(before, report_on(documents, paths, deadline, saved=False), paths, changes, {search.name: new})
    if errors := result.added:
        raise Unsafe(
            f"renaming {search.name} to {new} would add {len(errors):,} error{'s' if errors[1:] else ''} ({name})",
            *_FORCE,
            detail="\n".join(each.shown for each in errors[:_ERRORS_SHOWN]),
        )
    if result.undated or (result.unchecked and not deadline.remaining):
        raise NotReady(f"{name} did not check the result in time")
    return [f"not verified: {first_few(list(result.unchecked.values()), 1)}"] if result.unchecked else []
