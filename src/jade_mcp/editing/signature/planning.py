"""Plans a change of parameters on a draft. Which calls are the function's own is a language server's word."""

import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.served import apply_replacements, overlay_of
from jade_mcp.editing.signature.bodies import check_bodies
from jade_mcp.editing.signature.finding import AS_A_VALUE, UNCONFIRMED, Reached, UseFinder, plain_path
from jade_mcp.editing.signature.lists import Code
from jade_mcp.editing.signature.request import NewList, read_list, read_values
from jade_mcp.editing.signature.rules import Header, SignatureRules, text_between
from jade_mcp.editing.signature.splices import Relisting
from jade_mcp.editing.signature.verifying import Verification
from jade_mcp.errors import BadArgument, Unavailable, Unsafe
from jade_mcp.index.symbols import candidates, locate
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.coverage import Coverage
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.references import References, written_name
from jade_mcp.semantics.renaming import BY_HAND
from jade_mcp.semantics.texts import Spot
from jade_mcp.semantics.waiting import Declined, NoServer
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.parsing import parse
from jade_mcp.workspace.source import Source


class SignatureChanged(NamedTuple):
    """What was done. `left` has the uses that were not rewritten, each with the reason."""

    name: str
    calls: Sequence[Mention]
    forwarding: Sequence[Mention]
    other_declarations: int
    left: dict[Mention, str]


class _Target(NamedTuple):
    source: Source
    declaration: Declaration
    header: Header
    rules: SignatureRules
    new: NewList
    values: dict[str, str]

    @property
    def place(self) -> Spot:
        return Spot(self.source.path, self.declaration.name_start)


@dataclass
class SignatureChanger:
    """Gives a function new parameters. `rules` are loaded when the first one is changed."""

    coverage: Coverage
    references: References
    rules: Callable[[], Sequence[SignatureRules]]

    def plan(
        self,
        draft: Draft,
        path: str,
        symbol_name: str,
        parameters: str,
        values: Sequence[str],
        force: bool = False,
        cancelled: threading.Event | None = None,
    ) -> SignatureChanged:
        target, pool = self._target(draft, path, symbol_name, parameters, values), self.coverage.pool
        home, deadline = target.source.path, Deadline(limits.SERVER_WAIT_SECONDS, cancelled)
        pool.warm(home)
        self.coverage.workspace.files.refresh(thorough=True)
        try:
            with pool.consult(home, deadline, {**overlay_of(draft.edits()), home: target.source.text}) as documents:
                return self._change(draft, target, documents, deadline, force)
        except Unavailable as failure:
            step = BY_HAND if isinstance(failure, Declined | NoServer) else "Try again."
            cause = f"cannot find the calls of {target.declaration.qualified}: {failure.cause}"
            raise Unavailable(cause, *failure.steps, step) from failure

    def _target(self, draft: Draft, path: str, name: str, parameters: str, values: Sequence[str]) -> _Target:
        source = draft.source(path)
        language, known = language_of(plain_path(source.path, source.text)), self.rules()
        rules = next((each for each in known if language and language.name in each.languages), None)
        if not rules:
            names = ", ".join(sorted(name for each in known for name in each.languages))
            raise Unavailable(f"signature does not know the language of {source.path}; it knows {names}", BY_HAND)
        source, declaration = self._declaration(draft, source, name, rules)
        parsed = parse(source.path, source.text)
        if isinstance(parsed, str):
            raise Unavailable(f"cannot read {source.path}: {parsed}", BY_HAND)
        code = Code(parsed)
        node = code.node_at(declaration.name_start)
        header = rules.header(code, node) if node else None
        if not header or header.is_accessor:
            why = (
                "is an accessor, whose parameters are fixed" if header else "has no list of parameters that can be read"
            )
            raise BadArgument(f"{declaration.qualified} {why}", "Name a function, a method or a constructor.")
        kind = plain_path(source.path, source.text)
        new = read_list(kind, parameters, header, text_between(code, header.listed.inside), rules)
        return _Target(source, declaration, header, rules, new, read_values(kind, values, new.change, rules))

    def _declaration(
        self, draft: Draft, source: Source, name: str, rules: SignatureRules
    ) -> tuple[Source, Declaration]:
        """A class stands for its constructor, and a function with several headers for the last, which has the body."""
        named = candidates(self.coverage.index.outline(source), name.strip())
        family = self.coverage.pool.family_for(source.path)
        is_one = (family and family.rebinds_names) or not (rules.has_overloads or any(it.body for it in named[:-1]))
        if is_one and len({each.qualified for each in named}) == 1:
            found = named[-1]
        else:
            home, found = self.references.declaration(source, name, overlay_of(draft.edits()))
            source = draft.source(home.path)
        members, constructor = (
            self.coverage.index.outline(source),
            f"{found.qualified}.{rules.constructor or found.name}",
        )
        if inside := [each for each in members.declarations if each.qualified == constructor]:
            found = locate(source, members, constructor) if rules.has_overloads else inside[-1]
        return source, found

    def _change(
        self, draft: Draft, target: _Target, documents: Documents, deadline: Deadline, force: bool
    ) -> SignatureChanged:
        finder, texts = UseFinder(self.coverage, documents, target.rules, deadline), documents.texts
        name, reached = _find(finder, target, documents), finder.reached
        if not force and not target.new.change.keeps_calls:
            _refuse_an_outside_base(reached, target.declaration.qualified)
        plan = Relisting(finder, texts, target.rules, target.place, *target.new, target.values)
        plan.plan()
        edits = plan.edits
        if not target.values and all(each.keeps_calls for each in plan.changes.values()):
            # Where a call may have too many arguments, a callback may be handed one for the new parameter.
            is_exposed = target.rules.omitted and target.new.change.added
            reached.left = {each: why for each, why in reached.left.items() if is_exposed and why == AS_A_VALUE}
        else:
            _doubt_hidden_callers(reached, target, documents)
        check_bodies(draft, plan, force)
        if edits and not force and documents.server.spec.diagnostics != "none":
            self._write_verified(draft, plan, name, documents, deadline)
        else:
            apply_replacements(draft, texts.of(edits), edits)
        for mention, why in reached.left.items():
            said = f"may still call {name}" if why == UNCONFIRMED else f"not rewritten: {why}"
            draft.tally.doubt_at(said, [(mention.path, mention.line)])
        draft.tally.include(reached.tally)
        return SignatureChanged(name, plan.rewritten, plan.forwarding, len(reached.headers) - 1, reached.left)

    def _write_verified(
        self, draft: Draft, plan: Relisting, name: str, documents: Documents, deadline: Deadline
    ) -> None:
        finder, home, edits = plan.finder, plan.home, plan.edits
        # A type may stop fitting an interface where its member is not named.
        declared = documents.texts.declared_at(home)
        owner = declared.container.rpartition(".")[2] if declared else ""
        users = self.coverage.index.files_with(owner)[: limits.CALLER_FILES_CHECKED] if owner else []
        paths = [home.path, *edits, *(each.path for each in finder.reached.left), *users]
        verification = Verification.begin(documents, name, [it.key for it in plan.change.added], paths, deadline)
        can_stray = plan.rules.has_overloads and finder.reached.has_namesakes and not plan.change.dropped
        uses = _count_uses(finder, documents, home.path, name) if can_stray else []
        apply_replacements(draft, documents.texts.of(edits), edits)
        documents.sync(deadline, overlay_of(draft.edits()))
        if errors := verification.added(documents, deadline):
            verification.refuse_at_the_end(errors, draft, self.coverage.pool, deadline.cancelled)
        elif can_stray and _count_uses(finder, documents, home.path, name) != uses:
            raise Unsafe(
                f"with these parameters, some calls of {name} would go to another overload than now",
                "Give a value of the exact type, or send force=true.",
            )


def _find(finder: UseFinder, target: _Target, documents: Documents) -> str:
    """Gives the name by which the function is called."""
    declaration, path = target.declaration, target.source.path
    name = written_name(target.source, declaration)
    around = (it for it in documents.texts.outline(path).declarations if it.start < declaration.name_start < it.end)
    owner = next((each for each in around if each.qualified == declaration.container), None)
    if owner and name == target.rules.constructor:
        finder.find_constructor(target.place, Spot(path, owner.name_start), owner.name)
        # Its overloads.
        for twin in documents.texts.outline(path).declarations:
            is_twin = twin.qualified == declaration.qualified and owner.start < twin.start < owner.end
            if is_twin and (header := finder.header_at(Spot(path, twin.name_start))):
                finder.reached.headers[Spot(path, twin.name_start)] = header
        return owner.name
    finder.find_function(target.place, name)
    return name


def _count_uses(finder: UseFinder, documents: Documents, path: str, name: str) -> list[int]:
    """Of each of a file's functions with this name."""
    declared = [each for each in documents.texts.outline(path).declarations if each.name == name]
    places = [Spot(path, each.name_start) for each in declared if each.kind not in ("class", "enum")]
    search = finder.search(places[0], name)
    return [sum(use.region == "code" for use in finder.uses(search, place)) for place in places]


def _refuse_an_outside_base(reached: Reached, name: str) -> None:
    if reached.overridden or all(each.overrides for each in reached.headers.values()):
        where = f" in {_short(reached.overridden)}," if reached.overridden else ""
        raise Unsafe(
            f"{name} overrides a member{where} outside the workspace, whose callers cannot follow",
            "If that is meant, send force=true.",
        )


def _short(path: str) -> str:
    return "/".join(path.split("/")[-2:])


def _doubt_hidden_callers(reached: Reached, target: _Target, documents: Documents) -> None:
    name = target.declaration.name
    for place, header in reached.headers.items():
        text = documents.texts.get(place.path)
        assert text
        reasons = [header.caveat]
        if place == target.place and name != target.rules.constructor:
            is_implicit = re.fullmatch(target.rules.called_implicitly, name)
            reasons += [f"{name} may be called without being named" if is_implicit else ""]
            reasons += [f"{name} no longer fits an interface in {_short(reached.fitted)}" if reached.fitted else ""]
        for why in filter(None, reasons):
            reached.tally.doubt_at(why, [(place.path, text.lines.number(place.offset))])
