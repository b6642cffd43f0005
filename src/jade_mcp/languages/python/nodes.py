"""From a text match to its place in Python's syntax."""

from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.texts import Spot, Texts
from jade_mcp.syntax.parsing import Parsed, parse
from jade_mcp.syntax.rules import Node, pick


class Nodes:
    """Parses each file once, when a match in it is first asked about."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._parsed: dict[str, Parsed | str] = {}

    def at(self, mention: Mention) -> Node | None:
        if mention.path not in self._parsed:
            text = self._texts.get(mention.path)
            self._parsed[mention.path] = parse(text.path, text.text) if text else ""
        parsed = self._parsed[mention.path]
        if isinstance(parsed, str):
            return None
        byte = parsed.size(0, mention.offset)
        return parsed.root.descendant_for_byte_range(byte, byte + 1)

    def place(self, path: str, node: Node) -> Spot:
        parsed = self._parsed[path]
        assert not isinstance(parsed, str)
        return Spot(path, parsed.offset(node.start_byte))


def enclosing(node: Node | None, kind: str) -> Node | None:
    while node and node.type != kind:
        node = node.parent
    return node


def last_name(node: Node | None) -> Node | None:
    """The `c` of `a.b.c`, or of `a.b.c[T]`."""
    while node and node.type in ("attribute", "dotted_name", "subscript"):
        node = pick(node, "value") if node.type == "subscript" else node.named_children[-1]
    return node if node and node.type == "identifier" else None


def callee(call: Node | None) -> Node | None:
    return last_name(pick(call, "function"))
