"""Where a statement begins and ends, once all that belongs to it is counted."""

import re
from typing import NamedTuple

from jade_mcp.syntax.parsing import Parsed
from jade_mcp.syntax.rules import Node
from jade_mcp.workspace.positions import Span

_LICENCE = re.compile(rb"#!|(?is:.*?(?:copyright|licen[cs]e))")
_SPACE = b" \t\r\n\f"


class Lead(NamedTuple):
    """A decorator or a comment in front of a statement."""

    span: Span
    is_decorator: bool


class Extent(NamedTuple):
    """The text that belongs to a statement."""

    leads: tuple[Lead, ...]
    code: Span  # the statement proper, with its `;` or `,`
    end: int  # past a comment on its last line

    @property
    def start(self) -> int:
        return self.leads[0].span.start if self.leads else self.code.start


def extent_of(parsed: Parsed, statement: Node, last: Node, separators: bytes = b";,") -> Extent:
    """`last` is the statement's final node, where a grammar makes siblings of its pieces."""
    inner, code_start = _leads_inside(parsed, statement)
    leads = _leads_before(parsed, statement) + inner
    code_end, end = _ends(parsed, last, separators)
    offset, decorators = parsed.offset, parsed.grammar.decorators
    block = parsed.block_at(offset(code_start))
    return Extent(
        tuple(
            Lead(Span(offset(node.start_byte), offset(_trimmed_end(parsed, node))), node.type in decorators)
            for node in leads
            if offset(node.start_byte) >= block.start
        ),
        Span(offset(code_start), min(offset(code_end), block.end)),
        min(offset(end), block.end),
    )


def code_end(parsed: Parsed, node: Node) -> int:
    """The byte after the last token. Where indentation ends a block, the node runs on over comments and blanks."""
    comments = parsed.grammar.comments
    end = _trimmed_end(parsed, node)
    token = parsed.root.descendant_for_byte_range(max(end - 1, 0), end)
    if token and token.type not in comments and token.type not in ("*/", "//") and not token.child_count:
        return end
    while node.type not in parsed.grammar.strings and (children := node.children):
        for child in reversed(children):
            if child.type not in comments and child.end_byte > child.start_byte:
                break
        else:
            break
        # Some tokens have no node of their own.
        if child is children[-1] and parsed.data[child.end_byte : node.end_byte].strip():
            break
        node = child
    return _trimmed_end(parsed, node)


def _trimmed_end(parsed: Parsed, node: Node) -> int:
    end, data = node.end_byte, parsed.data
    while end > 0 and data[end - 1] in _SPACE:
        end -= 1
    return end


def _leads_inside(parsed: Parsed, statement: Node) -> tuple[list[Node], int]:
    grammar = parsed.grammar
    leads: list[Node] = []
    start = statement.start_byte
    while parsed.data[start] in _SPACE and start + 1 < statement.end_byte:
        start += 1
    if not grammar.decorators or parsed.data[start : start + 1] not in b"@#[":
        return leads, start
    pending = list(reversed(statement.children))
    while pending:
        node = pending.pop()
        is_conditional = bool(leads) and grammar.conditionals and node.type.startswith(("#", "preproc_"))
        if node.type in grammar.decorators or node.type in grammar.comments or is_conditional:
            leads.append(node)
        elif node.type in grammar.modifiers:
            pending.extend(reversed(node.children))
        else:
            return leads, node.start_byte
    return [], start


def _leads_before(parsed: Parsed, statement: Node) -> list[Node]:
    grammar, data = parsed.grammar, parsed.data
    leads: list[Node] = []
    settled = 0  # the leads up to the last decorator belong to the statement whatever they say
    attached = True
    start = statement.start_byte
    while node := _node_before(parsed, start):
        if node.type in grammar.decorators or re.compile(grammar.binding_comment).match(data, node.start_byte):
            settled, attached = len(leads) + 1, True
            leads.append(node)
        else:
            gap = data.count(b"\n", _trimmed_end(parsed, node), start)
            if attached and gap < 2 and _documents(parsed, node, gap):
                settled = len(leads) + 1
            elif not grammar.decorators:
                break
            else:
                attached = False
            leads.append(node)
            if attached and gap and data.startswith(b"/**", node.start_byte):
                attached = False
        start = node.start_byte
    leads = leads[:settled][::-1]
    if leads and leads[0].start_byte == 0 and _LICENCE.match(data, 0, header := _header_end(parsed, leads)):
        return [node for node in leads if node.start_byte >= header]
    return leads


def _header_end(parsed: Parsed, leads: list[Node]) -> int:
    """The end of the comment, or the run of line comments, that opens the file."""
    end = 0
    for node in leads:
        if node.type in parsed.grammar.decorators or (end and parsed.data[node.start_byte :][:3] in (b"/**", b"///")):
            break
        end = node.end_byte
        if parsed.data.startswith((b"/*", b"#!"), node.start_byte):
            break
    return end


def _documents(parsed: Parsed, comment: Node, gap: int) -> bool:
    data = parsed.data
    if not re.compile(parsed.grammar.doc_comment).match(data, comment.start_byte):
        return False
    at = comment.start_byte
    while at and data[at - 1] in b" \t":
        at -= 1
    starts_line = at == 0 or data[at - 1 : at] == b"\n"
    return starts_line or (gap == 0 and data.startswith(b"/**", comment.start_byte))


def _node_before(parsed: Parsed, byte: int) -> Node | None:
    """The comment or decorator that ends before `byte`. Grammars often hang it on a neighbour, so go by position."""
    grammar, data = parsed.grammar, parsed.data
    while byte and data[byte - 1] in _SPACE:
        byte -= 1
    node = parsed.root.descendant_for_byte_range(byte - 1, byte) if byte else None
    while node and _trimmed_end(parsed, node) == byte:
        if node.type in grammar.comments:
            return node
        if node.type in grammar.decorators and re.compile(grammar.decorator_text).match(data, node.start_byte):
            return node
        # Only a comment's own pieces, or the end of a decorator, lead anywhere.
        if not grammar.decorators_stand_alone and node.parent and node.parent.type not in grammar.comments:
            return None
        node = node.parent
    return None


_SEPARATOR = re.compile(rb"[ \t]*[;,]")
_BLANKS = re.compile(rb"[ \t]*")
_LINE_END = re.compile(rb"[ \t\r]*\n")


def _ends(parsed: Parsed, statement: Node, separators: bytes) -> tuple[int, int]:
    data = parsed.data
    end = code_end(parsed, statement)
    if (separator := _SEPARATOR.match(data, end)) and separator[0][-1] in separators:
        token = parsed.root.descendant_for_byte_range(separator.end() - 1, separator.end())
        if token and token.parent == statement.parent:
            end = separator.end()
    # The body of a heredoc can lie past the statement that opens it.
    if data.find(b"<<", statement.start_byte, end) >= 0:
        after = statement.next_sibling
        while after and after.is_extra:
            if after.type in parsed.grammar.strings:
                end = after.end_byte
            after = after.next_sibling
    if _LINE_END.match(data, end) or not (blanks := _BLANKS.match(data, end)):
        return end, end
    node = parsed.root.descendant_for_byte_range(blanks.end(), blanks.end() + 1)
    if node and node.type not in parsed.grammar.comments:
        node = node.parent
    if node and node.type in parsed.grammar.comments:
        comment_end = _trimmed_end(parsed, node)
        if _LINE_END.match(data, comment_end) and data.find(b"\n", end, comment_end) < 0:
            return end, comment_end
    return end, end
