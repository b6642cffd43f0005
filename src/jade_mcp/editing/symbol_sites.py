"""What replacing and deleting a symbol share: finding it in the tree, and the splice that results."""

import re
from collections.abc import Callable
from typing import NamedTuple

from jade_mcp.editing.symbol_layout import layout_confirms
from jade_mcp.errors import JadeError, NotFound, Unsafe
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.outline import excerpt_of, part_outline
from jade_mcp.syntax.parsing import Parsed, parse
from jade_mcp.syntax.rules import text_of
from jade_mcp.syntax.walk import Site, sites_named_in
from jade_mcp.workspace.positions import Span

BY_TEXT = "Make the change with replace_text."
_CONDITIONAL = re.compile(r"^[ \t]*#[ \t]*(if|el|endif)", re.MULTILINE)


class SymbolEdit(NamedTuple):
    """One splice. Its text has LF endings; the notes tell the caller what was decided for them."""

    start: int
    end: int
    text: str
    notes: tuple[str, ...] = ()

    def applied_to(self, text: str) -> str:
        return text[: self.start] + self.text + text[self.end :]


def planned_nearby(
    plan: Callable[[str, str, Declaration], SymbolEdit], path: str, text: str, declaration: Declaration
) -> SymbolEdit | None:
    """The edit, planned on the declaration and its neighbours alone. None wherever the whole file must have a say."""
    if not (excerpt := excerpt_of(path, text, Span(declaration.start, declaration.end))):
        return None
    try:
        edit = plan(path, excerpt.text, excerpt.inward(declaration))
    except JadeError:
        return None
    start, end = excerpt.outward_offset(edit.start), excerpt.outward_offset(edit.end)
    result = part_outline(path, edit.applied_to(excerpt.text))
    if end - start != edit.end - edit.start or result.has_errors or result.fallback:
        return None
    return edit._replace(start=start, end=end)


def site_of(path: str, text: str, declaration: Declaration) -> tuple[Parsed, Site]:
    """Refuses where the extent is a guess, since an edit by it could take too much or too little."""
    parsed = parse(path, text)
    if isinstance(parsed, str):
        raise Unsafe(f"the extent of {declaration.name} in {path} is only a guess ({parsed})", BY_TEXT)
    for site in sites_named_in(parsed, Span(declaration.name_start, declaration.name_start + 1)):
        if site.declaration.name == declaration.name:
            return parsed, site
    if parsed.root.has_error:
        raise Unsafe(f"a syntax error in {path} leaves it unclear where {declaration.name} ends", BY_TEXT)
    raise NotFound(f"{declaration.name} is no longer at line {declaration.line} of {path}")


def companions_of(site: Site) -> list[str]:
    """The other names that the same statement declares."""
    if site.found.is_alias:
        return []
    others = (found for found in site.companions if found is not site.found and not found.is_alias)
    return [found.label or text_of(found.name) for found in others]


def require_certain_extent(path: str, parsed: Parsed, site: Site) -> None:
    """Recovering from an error, a grammar can end a declaration early, or let it swallow those after it."""
    parent, after = site.statement.parent, site.statement.next_sibling
    salvaged = parent is not None and parent.type == "ERROR"
    cut_short = site.statement.has_error and after is not None and after.type == "ERROR"
    if salvaged or cut_short or parsed.is_unclosed(site.statement) or not layout_confirms(parsed, site):
        declaration = site.declaration
        raise Unsafe(
            f"a syntax error in or around {declaration.name} ({path}:{declaration.first_line}-{declaration.last_line}) "
            "leaves it unclear where it ends",
            BY_TEXT,
        )
    if parsed.grammar.conditionals and _cuts_a_conditional(parsed.text[site.extent.start : site.extent.end]):
        raise Unsafe(f"{site.declaration.name} in {path} holds only a part of an #if block", BY_TEXT)


def _cuts_a_conditional(text: str) -> bool:
    depth = 0
    for word in _CONDITIONAL.findall(text):
        if word != "if" and not depth:
            return True
        depth += {"if": 1, "el": 0, "endif": -1}[word]
    return depth > 0
