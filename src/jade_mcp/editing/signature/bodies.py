"""Holds the new parameters against the names that each function's body uses."""

from jade_mcp.editing.draft import Draft
from jade_mcp.editing.signature.lists import Code
from jade_mcp.editing.signature.rules import SignatureRules, text_between
from jade_mcp.editing.signature.splices import Relisting
from jade_mcp.editing.signature.verifying import FORCE
from jade_mcp.errors import Unsafe
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.outline import outline
from jade_mcp.syntax.parsing import parse


def check_bodies(draft: Draft, plan: Relisting, force: bool) -> None:
    """A server misses a dropped parameter that is still used if the name means something further out, too."""
    for place, header in plan.finder.reached.headers.items():
        change, code, text = plan.changes[place], plan.finder.code(place.path), plan.texts.get(place.path)
        if not (header.body and code and text):
            continue
        names, line = plan.rules.names_in(header.body), text.lines.number(place.offset)
        original = draft.original(place.path)
        if original and text_between(code, code.span(header.body)) in original.text:
            for name in names & {each.parameter.name for each in change.added}:
                draft.tally.doubt_at(f"the body had a {name} already", [(place.path, line)])
        dropped = names & {each.name for each in change.dropped} - {each.parameter.name for each in change.new}
        if dropped and (declared := plan.texts.declared_at(place)):
            _check_dropped_at_the_end(draft, place.path, declared, dropped, plan.rules, force)


def _check_dropped_at_the_end(
    draft: Draft, path: str, declared: Declaration, dropped: set[str], rules: SignatureRules, force: bool
) -> None:
    """A later edit of the same call may take them out of the body, or make locals of them."""

    def check() -> None:
        text = draft.source(path).text if draft.exists(path) else ""
        parsed, now = (
            parse(path, text),
            [it for it in outline(path, text).declarations if it.qualified == declared.qualified],
        )
        if isinstance(parsed, str) or not now:
            return
        code, found = Code(parsed), min(now, key=lambda each: abs(each.line - declared.line))
        node = code.node_at(found.name_start)
        header = rules.header(code, node) if node else None
        used = sorted(dropped & rules.free_names(header.body)) if header and header.body else []
        if used and force:
            draft.tally.doubt_at(f"still uses {used[0]}", [(path, found.line)])
        elif used:
            raise Unsafe(
                f"{found.qualified} ({path}:{found.line}) still uses {', '.join(used)}, so no edit was made", FORCE
            )

    draft.last_steps.append(check)
