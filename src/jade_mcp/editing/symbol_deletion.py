"""Deletes a declaration so that what remains is whole: no empty block, stray comma or doubled blank line."""

from jade_mcp.editing.symbol_sites import BY_TEXT, SymbolEdit, companions_of, require_certain_extent, site_of
from jade_mcp.errors import Unsafe
from jade_mcp.syntax.extents import extent_of
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.parsing import Parsed
from jade_mcp.syntax.rules import Node, of_type
from jade_mcp.syntax.walk import Site
from jade_mcp.workspace.positions import Span, indentation, line_start, next_line_start
from jade_mcp.workspace.text import with_lf


def delete_symbol(path: str, text: str, declaration: Declaration) -> SymbolEdit:
    parsed, site = site_of(path, text, declaration)
    require_certain_extent(path, parsed, site)
    grammar, statement = parsed.grammar, site.statement
    if grammar.needed_by_others and (reason := grammar.needed_by_others(site.node)):
        raise Unsafe(f"{declaration.name} cannot be deleted by itself: {reason}", BY_TEXT)
    if companions_of(site):
        return _delete_part(parsed, site)

    span = Span(site.extent.start, _past_inner_comments(parsed, site))
    parent = statement.parent
    if parent and _is_only_member(parsed, site, parent):
        if parent.type in grammar.collapsing:
            whole = extent_of(parsed, parent, parent)
            return SymbolEdit(*with_leftover_space(parsed, text, Span(whole.start, whole.end)), "")
        if parent.children[0].type == ":":
            # A colon that opens an indented block must go with the block.
            return _also_without(text, parsed.span(parent.children[0]), with_leftover_space(parsed, text, span))
        if grammar.filler and parent.parent:
            return SymbolEdit(*span, grammar.filler, (f"left `{grammar.filler}` in the emptied block",))
    before, after = _beside(parsed, statement)
    # A shell definition always succeeds, so a chain means the same without it.
    if before and before.type == "&&":
        return SymbolEdit(parsed.span(before.prev_sibling or before).end, span.end, "")
    if after and after.type == "&&":
        return SymbolEdit(span.start, parsed.span(after.next_sibling or after).start, "")
    removed = with_leftover_space(parsed, text, span)
    is_last = after is None or after.type != ","
    if before and before.type == "," and text[site.extent.code.end - 1] not in ",;" and is_last:
        comma = parsed.span(before)
        if text.startswith(";", span.end) and not text[comma.end : span.start].strip():
            return SymbolEdit(comma.start, span.end, "")
        return _also_without(text, comma, removed)
    if before and after and grammar.runs_into and grammar.runs_into(before, after):
        end = parsed.span(before).end
        return SymbolEdit(end, removed.end, ";" + with_lf(text[end : removed.start]))
    return SymbolEdit(*removed, "")


def _delete_part(parsed: Parsed, site: Site) -> SymbolEdit:
    others = ", ".join(companions_of(site))
    if part := site.found.part:
        start, end = parsed.span(part)
        notes = (f"kept {others}, declared in the same statement",)
        before, after = _beside(parsed, part)
        if after and after.type == "," and after.next_sibling and after.next_sibling.type != "}":
            return SymbolEdit(start, parsed.span(after.next_sibling).start, "", notes)
        if before and before.type == ",":
            comma = parsed.span(before)
            between = parsed.text[comma.end : start]
            # A line comment after the comma would swallow the rest of the statement.
            return SymbolEdit(comma.start, end, with_lf(between) if between.strip() else "", notes)
    raise Unsafe(f"{site.declaration.name} shares its value with {others} and cannot be deleted by itself", BY_TEXT)


def _is_only_member(parsed: Parsed, site: Site, parent: Node) -> bool:
    members = parent.children_by_field_name("body") if parent.type in parsed.grammar.collapsing else None
    return not of_type(parent, "ERROR") and all(
        site.extent.start <= parsed.offset(node.start_byte) < site.extent.end
        for node in members or parent.children
        if node.is_named and not node.is_extra and node.type not in parsed.grammar.comments
    )


def _beside(parsed: Parsed, node: Node) -> tuple[Node | None, Node | None]:
    """The siblings before and after a node, past comments and its decorators."""
    before, after = node.prev_sibling, node.next_sibling
    while before and (before.type in parsed.grammar.comments or before.type in parsed.grammar.decorators):
        before = before.prev_sibling
    while after and after.type in parsed.grammar.comments:
        after = after.next_sibling
    return before, after


def _also_without(text: str, token: Span, removed: Span) -> SymbolEdit:
    """Removes a token further up too, keeping whatever lies between."""
    return SymbolEdit(token.start, removed.end, with_lf(text[token.end : removed.start]))


def _past_inner_comments(parsed: Parsed, site: Site) -> int:
    """Comments indented under a declaration, after its last statement, are part of its body.

    They are all that its node can hold past its extent, so nothing outside the node is looked at.
    """
    text, span = parsed.text, Span(site.extent.start, site.extent.end)
    first = line_start(text, span.start)
    margin = len(indentation(text[first : span.start]))
    end = span.end
    at = next_line_start(text, end)
    if text[end:at].strip() or text[first : span.start].strip():
        return end
    while at < parsed.offset(site.statement.end_byte):
        line = text[at : next_line_start(text, at)]
        if line.strip():
            if len(indentation(line)) <= margin or at + len(line.rstrip()) > parsed.offset(site.statement.end_byte):
                break
            end = at + len(line.rstrip("\r\n"))
        at += len(line)
    return end


def with_leftover_space(parsed: Parsed, text: str, span: Span) -> Span:
    """Embedded code is a text of its own, less the lines that it shares with what encloses it."""
    start, end = parsed.block_at(span.start)
    if start and text[start - 1] != "\n" and next_line_start(text, start) <= span.start:
        start = next_line_start(text, start)
    if end < len(text) and line_start(text, end) >= span.end:
        end = line_start(text, end)
    widened = _with_space_around(text[start:end], Span(span.start - start, span.end - start))
    return Span(start + widened.start, start + widened.end)


def _with_space_around(text: str, span: Span) -> Span:
    start, end = span
    first, last = line_start(text, start), next_line_start(text, end)
    before, after = text[first:start], text[end:last]
    if after.strip() and not (before.strip() and after[0] not in " \t"):
        return Span(start, end + len(indentation(after)))
    if before.strip():
        return Span(first + len(before.rstrip(" \t")), end)

    top, above = first, 0
    while top and _is_blank(text[line_start(text, top - 1) : top]):
        top, above = line_start(text, top - 1), above + 1
    bottom, below = last, 0
    while bottom < len(text) and _is_blank(text[bottom : next_line_start(text, bottom)]):
        bottom, below = next_line_start(text, bottom), below + 1
    if bottom == len(text):
        # A file without a final newline stays without.
        ending = 0 if text.endswith("\n") or not top else 1 + text.endswith("\r\n", 0, top)
        return Span(top - ending, bottom)
    previous = text[line_start(text, max(top - 1, 0)) : top]
    opens_block = not top or len(indentation(previous)) < len(before)
    closes_block = len(indentation(text[bottom : next_line_start(text, bottom)])) < len(before)
    return Span(top, last) if closes_block or (below > above and not opens_block) else Span(first, bottom)


def _is_blank(line: str) -> bool:
    return not line.strip(" \t\r\n")
