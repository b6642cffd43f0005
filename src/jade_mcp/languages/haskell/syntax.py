"""Haskell, from the language pack. A signature and its equations are one declaration."""

from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Language, PatternRules
from jade_mcp.syntax.rules import Found, Grammar, Node, pick, present, text_of, words

_CLAUSES = ("signature", "function", "bind")
_BETWEEN = words("comment haddock pragma")


def _name(clause: Node | None) -> Node | None:
    if clause is None or clause.type not in _CLAUSES:
        return None
    return clause.child_by_field_name("name") or pick(clause, "infix/operator")


def _namesake(node: Node, name: str, forward: bool) -> Node | None:
    other = node.next_sibling if forward else node.prev_sibling
    while other and (other.type in _BETWEEN or not other.is_named):
        other = other.next_sibling if forward else other.prev_sibling
    return other if text_of(_name(other)).strip("()`") == name else None


def _binding(node: Node) -> Iterator[Found]:
    name = _name(node)
    label = text_of(name).strip("()`")
    if name and label and not _namesake(node, label, forward=False):
        last = node
        while following := _namesake(last, label, forward=True):
            last = following
        yield Found(name, "function", label=label, last=last)


def _instance(node: Node) -> Iterator[Found]:
    if name := pick(node, "name"):
        types = " ".join(text_of(pick(node, "patterns")).split())
        members = present(pick(node, "declarations"))
        yield Found(name, "impl", members=members, label=f"instance {text_of(name)} {types}", scope=types)


LANGUAGE = Language(
    "haskell",
    (".hs",),
    interpreters=("runhaskell", "runghc"),
    grammar=Grammar(
        "haskell",
        "",
        declarations={
            **dict.fromkeys(_CLAUSES, _binding),
            **dict.fromkeys(
                ("data_type", "newtype", "type_synomym", "type_family", "data_family"), rules.named("type")
            ),
            "class": rules.container("interface", members="declarations"),
            "instance": _instance,
        },
        groups=words("declarations"),
        comments=words("comment haddock"),
        strings=words("string char quasiquote"),
    ),
    patterns=PatternRules("map $F $XS", (("", "x = …\n"), ("", "…\n"))),
)
