"""Elixir, from the language pack. Each clause of a function is a declaration of its own."""

from collections.abc import Iterator

from jade_mcp.syntax.language import Language, PatternRules
from jade_mcp.syntax.rules import Found, Grammar, Node, pick, present, text_of, words

_KINDS = {
    **dict.fromkeys(("def", "defp", "defdelegate", "defguard", "defguardp"), "function"),
    **dict.fromkeys(("defmacro", "defmacrop"), "macro"),
    "defmodule": "module",
    "defprotocol": "interface",
    "defimpl": "impl",
}


def _definition(node: Node) -> Iterator[Found]:
    kind, arguments = _KINDS.get(text_of(pick(node, "target"))), pick(node, "arguments")
    if not (kind and arguments and arguments.named_children):
        return
    head, block = arguments.named_children[0], pick(node, "do_block")
    if kind in ("function", "macro"):
        if head.type == "binary_operator" and pick(head, "when"):
            head = head.children[0]
        yield Found(pick(head, "target|operator") or head, kind, block)
    else:
        owner, _, name = text_of(head).rpartition(".")
        yield Found(head, kind, members=present(block), label=name, owner=owner)


LANGUAGE = Language(
    "elixir",
    (".ex", ".exs"),
    interpreters=("elixir",),
    grammar=Grammar(
        "elixir",
        "",
        declarations={"call": _definition},
        decorators=words("unary_operator"),
        decorators_stand_alone=True,
        decorator_text=rb"@(?:doc|spec|impl|deprecated)\b",
        strings=words("string charlist sigil"),
        interpolations=words("interpolation"),
        nested_hint=rb"def",
        public=lambda name, head, parent_kind: not head.strip().endswith("p"),
    ),
    patterns=PatternRules(),
)
