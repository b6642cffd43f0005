"""Swift."""

from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Language, Manifest, PatternRules
from jade_mcp.syntax.rules import Found, Grammar, Node, descendants, of_type, pick, present, text_of, words


def _type(node: Node) -> Iterator[Found]:
    if name := pick(node, "name"):
        kind, members = text_of(pick(node, "declaration_kind")), present(pick(node, "body"))
        if kind == "extension":
            yield Found(name, kind, members=members, label=f"extension {text_of(name)}", scope=text_of(name))
        else:
            yield Found(name, "class" if kind == "actor" else kind, members=members)


def _property(node: Node) -> Iterator[Found]:
    kind = "constant" if text_of(pick(node, "value_binding_pattern")) == "let" else "variable"
    for pattern in of_type(node, "pattern"):
        for name in descendants(pattern, "simple_identifier"):
            yield Found(name, kind, pick(node, "computed_value"))


def _cases(node: Node) -> Iterator[Found]:
    for name in of_type(node, "simple_identifier"):
        bare = name.next_sibling is None or name.next_sibling.type in (",", ";")
        yield Found(name, "variant", part=name if bare else None)


LANGUAGE = Language(
    "swift",
    (".swift",),
    interpreters=("swift",),
    program_names=("main.swift",),
    manifests=(Manifest("Package.swift"),),
    roles=(("test", rf"{rules.TEST_CLASS}\.swift$"),),
    grammar=Grammar(
        "tree_sitter_swift",
        bases=dict.fromkeys(("class_declaration", "protocol_declaration"), "inheritance_specifier name"),
        declarations={
            "class_declaration": _type,
            "protocol_declaration": rules.container("interface"),
            "function_declaration": rules.function(),
            "protocol_function_declaration": rules.named("method"),
            "init_declaration": rules.function("constructor", "init"),
            "deinit_declaration": rules.function("method", "deinit"),
            "subscript_declaration": rules.function("method", "subscript", "computed_property"),
            "property_declaration": _property,
            "protocol_property_declaration": _property,
            "enum_entry": _cases,
            "typealias_declaration": rules.named("type"),
            "associatedtype_declaration": rules.named("type"),
        },
        decorators=words("attribute"),
        comments=words("comment multiline_comment"),
        conditionals=True,
        doc_comment=rb"(?!// *(?:MARK:|swift-tools-version))",
        strings=words("line_string_literal multi_line_string_literal raw_string_literal"),
        interpolations=words("interpolated_expression"),
        nested_hint=rb"func\s|class\s|struct\s",
        public=lambda name, head, parent_kind: not words(head) & {"private", "fileprivate"},
    ),
    patterns=PatternRules(),
)
