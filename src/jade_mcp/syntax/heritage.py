"""Which types a file's types name as their bases."""

from collections.abc import Iterator
from typing import NamedTuple

from jade_mcp.syntax.parsing import Parsed
from jade_mcp.syntax.rules import Node, descendants, pick, text_of
from jade_mcp.workspace.positions import Span

_QUALIFIES = (".", "::", "\\")


class BaseName(NamedTuple):
    """The last name of a base as it is written. A `computed` one is only a part of an expression that gives a base."""

    name: str
    offset: int
    computed: bool


class Heir(NamedTuple):
    """A type with bases. `name_start` is where its name is or, if it has none, where it starts."""

    name_start: int
    extent: Span
    bases: tuple[BaseName, ...]
    members: dict[str, int]  # the offset of each name that its body declares


def heirs_in(parsed: Parsed) -> Iterator[Heir]:
    paths = parsed.grammar.bases
    pending = [parsed.root]
    while pending:
        for node in descendants(pending.pop(), *paths):
            pending += node.named_children
            *lists, owner = paths[node.type].split()
            bases = tuple(base for path in lists for each in _at(node, path) for base in _names(parsed, each))
            if bases and (named := pick(node, owner)):
                first = next(descendants(named, "type_identifier"), named) if owner == "type" else named
                yield Heir(parsed.span(first).start, parsed.span(node), bases, _members(parsed, node))


def _at(node: Node, path: str) -> list[Node]:
    """Like `pick`, but the last step may give several nodes."""
    above, _, last = path.rpartition("/")
    holder = pick(node, above) if above else node
    if holder is None:
        return []
    return holder.children_by_field_name(last) or [child for child in holder.children if child.type == last]


def _leaves(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_extra:
            continue
        if not node.child_count:
            yield node
        pending += reversed(node.children)


def _names(parsed: Parsed, clause: Node) -> Iterator[BaseName]:
    leaves = list(_leaves(clause))
    tokens = [text_of(leaf) for leaf in leaves]
    if tokens[:1] == ["("]:
        leaves, tokens = leaves[1:-1], tokens[1:-1]
    brackets, is_option = "", False
    for leaf, token, after in zip(leaves, tokens, [*tokens[1:], ""], strict=False):
        if token in ("(", "[", "<", "{"):
            brackets += token
        elif token in (")", "]", ">", "}"):
            brackets = brackets[:-1]
        elif not brackets and (token == "," or after == "="):
            is_option = after == "="
        elif leaf.is_named and token.replace("$", "_").isidentifier() and after not in _QUALIFIES and not is_option:
            is_name = leaf.type.endswith(("identifier", "constant", "name"))
            if is_name and not brackets.strip("("):
                yield BaseName(token, parsed.span(leaf).start, bool(brackets))


def _members(parsed: Parsed, node: Node) -> dict[str, int]:
    body = pick(node, "body|class_body")
    names = (member.child_by_field_name("name") for member in (body.named_children if body else ()))
    return {text_of(name): parsed.span(name).start for name in names if name}
