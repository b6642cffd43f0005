"""PHP."""

import re
from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Language, Manifest, PatternRules
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import Found, Grammar, Node, descendants, of_type, pick, text_of, words

_INCLUDES = ("require_expression", "require_once_expression", "include_expression", "include_once_expression")


def _elements(kind: str, element: str, path: str) -> rules.Rule:
    def rule(node: Node) -> Iterator[Found]:
        for part in of_type(node, element):
            if name := pick(part, path):
                yield Found(name, kind, part=part)

    return rule


def _dotted(node: Node | None) -> str:
    return text_of(node).strip("\\").replace("\\", ".")


def _use(node: Node) -> Iterator[Import]:
    prefix = _dotted(pick(node, "namespace_name"))
    for clause in descendants(node, "namespace_use_clause"):
        module, _, name = f"{prefix}.{_dotted(clause.named_children[0])}".strip(".").rpartition(".")
        yield Import(module, ((name, text_of(pick(clause, "alias")) or name),))


def _include(node: Node) -> Iterator[Import]:
    path = re.fullmatch(
        r"""\w+[\s(]*((?:__DIR__|dirname\(__FILE__\))\s*\.\s*)?(['"])([^'"$]+)\2[\s)]*""", text_of(node)
    )
    if path:
        yield Import(path[3].lstrip("/"), kind="relative") if path[1] else Import(path[3], kind="include")


LANGUAGE = Language(
    "php",
    (".php", ".phtml"),
    interpreters=("php",),
    manifests=(Manifest("composer.json", r'"name"\s*:\s*"([^"]+)"'),),
    roles=(("test", rf"{rules.TEST_CLASS}\.php$"),),
    grammar=Grammar(
        "tree_sitter_php",
        "language_php",
        bases={
            f"{kind}_declaration": "base_clause class_interface_clause name" for kind in ("class", "interface", "enum")
        },
        declarations={
            "class_declaration": rules.container("class"),
            "interface_declaration": rules.container("interface"),
            "trait_declaration": rules.container("trait"),
            "enum_declaration": rules.container("enum"),
            "enum_case": rules.named("variant"),
            "function_definition": rules.function(),
            "method_declaration": rules.function(),
            "const_declaration": _elements("constant", "const_element", "name"),
            "property_declaration": _elements("field", "property_element", "name/name"),
        },
        groups=words("namespace_definition compound_statement if_statement else_clause"),
        decorators=words("attribute_list"),
        strings=words("string encapsed_string heredoc nowdoc text"),
        interpolations=words("variable_name member_access_expression member_call_expression subscript_expression"),
        imports={"namespace_use_declaration": _use, **dict.fromkeys(_INCLUDES, _include)},
        import_hint=rb"use\s|require|include",
        package=lambda root: _dotted(pick(root, "namespace_definition/name")),
    ),
    patterns=PatternRules(contexts=(("", "<?php …;\n"), ("", "<?php class X { … }\n"))),
)
