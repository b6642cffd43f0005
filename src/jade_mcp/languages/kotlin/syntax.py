"""Kotlin."""

from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Language, Manifest, PatternRules
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import Found, Grammar, Node, pick, present, text_of, words


def _class(node: Node) -> Iterator[Found]:
    if name := pick(node, "name"):
        kind = "interface" if pick(node, "interface") else "enum" if pick(node, "enum_class_body") else "class"
        yield Found(name, kind, members=present(pick(node, "class_body|enum_class_body")))


def _companion(node: Node) -> Iterator[Found]:
    """Its members are called through the class, so they take the class as their container."""
    if name := pick(node, "name|companion"):
        label = "Companion" if name.type == "companion" else ""
        yield Found(name, "object", members=present(pick(node, "class_body")), label=label, scope="")


def _property(node: Node) -> Iterator[Found]:
    if name := pick(node, "variable_declaration/identifier"):
        yield Found(name, "constant" if "const" in text_of(pick(node, "modifiers")).split() else "property")


def _import(node: Node) -> Iterator[Import]:
    path = text_of(pick(node, "qualified_identifier"))
    module, _, name = (f"{path}.*" if pick(node, "*") else path).rpartition(".")
    yield Import(module, ((name, text_of(pick(node, "identifier")) or name),))


LANGUAGE = Language(
    "kotlin",
    (".kt", ".kts"),
    interpreters=("kotlin",),
    main=r"fun main\(",
    manifests=(Manifest("build.gradle.kts"),),
    roles=(("test", rf"{rules.TEST_CLASS}\.kt$"),),
    grammar=Grammar(
        "tree_sitter_kotlin",
        bases=dict.fromkeys(("class_declaration", "object_declaration"), "delegation_specifiers name"),
        declarations={
            "class_declaration": _class,
            "object_declaration": rules.container("object", members="class_body"),
            "companion_object": _companion,
            "enum_entry": rules.container("variant", "identifier", "class_body"),
            "function_declaration": rules.function(body="function_body"),
            "secondary_constructor": rules.function("constructor", "constructor", "block"),
            "property_declaration": _property,
            "type_alias": rules.named("type", "type"),
        },
        decorators=words("annotation"),
        comments=words("line_comment block_comment"),
        strings=words("string_literal multiline_string_literal character_literal"),
        interpolations=words("interpolation"),
        repairs=(
            # A class body on one line.
            (rb"(?m)\b(?:class|object|interface)\b[^\n{]*+\{[^\n]*[^\s;{]( )\}[ \t\r]*$", b";"),
            # A guard in a branch of `when`.
            (rb"(?m)^[ \t]*(?:!?i[sn] [\w.<>?*]+|[\w.]+) (if [^\n{}]*?)->", b""),
        ),
        nested_hint=rb"fun\s|class\s",
        imports={"import": _import},
        import_hint=rb"import\s",
        package=rules.package_from("package_header", "qualified_identifier"),
    ),
    patterns=PatternRules(),
)
