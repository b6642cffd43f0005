"""Dart, from the language pack, whose grammar makes siblings of a signature and its body."""

from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Language, PatternRules
from jade_mcp.syntax.rules import Found, Grammar, Node, descendants, of_type, pick, words

_CONSTRUCTORS = (
    "constructor_signature",
    "constant_constructor_signature",
    "factory_constructor_signature",
    "redirecting_factory_constructor_signature",
)
_SIGNATURES = ("function_signature", "getter_signature", "setter_signature", "operator_signature", *_CONSTRUCTORS)
_VARIABLES = ("static_final_declaration", "initialized_identifier")
_VARIABLE_PREFIX = words(
    "final_builtin const_builtin inferred_type type_identifier type_arguments nullable_type function_type"
    " record_type void_type late external ? ."
)


def _first(node: Node) -> Node:
    """At the top level, modifiers and the type are siblings too."""
    while (before := node.prev_sibling) and before.type in _VARIABLE_PREFIX:
        node = before
    return node


def _member(node: Node) -> Iterator[Found]:
    first = _first(node)
    for signature in [node] if node.type in _SIGNATURES else of_type(node, *_SIGNATURES):
        after = node.next_sibling
        while after and after.is_extra:
            after = after.next_sibling
        body = after if after and after.type == "function_body" else None
        parameters = pick(signature, "formal_parameter_list")
        if signature.type in _CONSTRUCTORS and parameters and (name := parameters.prev_sibling):
            yield Found(name, "constructor", body, first=first, last=body)
        elif name := pick(signature, "name|operator"):
            yield Found(name, "function", body, first=first, last=body)
        return
    for variable in descendants(node, *_VARIABLES):
        yield Found(variable.children[0], "variable", part=variable, first=first)


def _typedef(node: Node) -> Iterator[Found]:
    names = of_type(node, "type_identifier")
    if names:
        yield Found(names[0] if pick(node, "=") else names[-1], "type")


LANGUAGE = Language(
    "dart",
    (".dart",),
    grammar=Grammar(
        "dart",
        "",
        bases={"class_definition": "superclass interfaces name"},
        declarations={
            **dict.fromkeys((*_SIGNATURES, "method_signature", "declaration"), _member),
            **dict.fromkeys(("static_final_declaration_list", "initialized_identifier_list"), _member),
            "class_definition": rules.container("class"),
            "mixin_declaration": rules.container("trait", "identifier", "class_body"),
            "extension_declaration": rules.container("extension"),
            "enum_declaration": rules.container("enum"),
            "enum_constant": rules.named("variant"),
            "type_alias": _typedef,
        },
        decorators=words("annotation"),
        decorators_stand_alone=True,
        comments=words("comment documentation_comment"),
        strings=words("string_literal"),
        interpolations=words("template_substitution"),
        public=lambda name, head, parent_kind: not name.startswith("_"),
    ),
    patterns=PatternRules(
        contexts=(("", "var x = …;\n"), ("", "void f() { … }\n"), ("", "void f() { …; }\n"), ("", "…\n"))
    ),
)
