"""C#."""

from collections.abc import Iterator

from jade_mcp.syntax.language import Language, Manifest
from jade_mcp.syntax.rules import (
    TEST_CLASS,
    Found,
    Grammar,
    Imported,
    Node,
    Rule,
    container,
    function,
    named,
    of_type,
    pick,
    text_of,
    words,
)

_NAMESPACES = ("namespace_declaration", "file_scoped_namespace_declaration")


def _fields(node: Node) -> Iterator[Found]:
    kind = "constant" if "const" in map(text_of, of_type(node, "modifier")) else "field"
    for declarator in of_type(pick(node, "variable_declaration"), "variable_declarator"):
        if name := pick(declarator, "name"):
            yield Found(name, kind, part=declarator)


def _prefixed(prefix: str, path: str) -> Rule:
    def rule(node: Node) -> Iterator[Found]:
        if name := pick(node, path):
            yield Found(name, "method", pick(node, "body"), label=prefix + text_of(name))

    return rule


def _using(node: Node) -> Iterator[Imported]:
    target = text_of(node.named_children[-1] if node.named_children else None).removeprefix("global::")
    if alias := node.child_by_field_name("name"):
        module, _, name = target.partition("<")[0].rpartition(".")
        yield Imported(module, ((name, text_of(alias)),))
    else:
        yield Imported(target, (("*", "*"),), "static" if pick(node, "static") else "import")


def _public(name: str, head: str, parent_kind: str) -> bool:
    return bool(words(head) & {"public", "protected", "internal"}) or parent_kind in ("", "interface", "enum")


LANGUAGE = Language(
    "csharp",
    (".cs", ".csx"),
    program_names=("Program.cs",),
    main=r"static (?:async )?\w+ Main\(",
    manifests=(Manifest(".csproj"),),
    roles=(("test", rf"{TEST_CLASS}\.cs$"),),
    grammar=Grammar(
        "tree_sitter_c_sharp",
        declarations={
            "class_declaration": container("class"),
            "record_declaration": container("class"),
            "struct_declaration": container("struct"),
            "interface_declaration": container("interface"),
            "enum_declaration": container("enum"),
            "enum_member_declaration": named("variant"),
            "delegate_declaration": named("type"),
            "method_declaration": function(),
            "local_function_statement": function(),
            "constructor_declaration": function("constructor"),
            "destructor_declaration": _prefixed("~", "name"),
            "operator_declaration": _prefixed("operator", "operator"),
            "conversion_operator_declaration": _prefixed("operator ", "type"),
            "indexer_declaration": named("property", "this"),
            "property_declaration": named("property"),
            "event_declaration": named("property"),
            "field_declaration": _fields,
            "event_field_declaration": _fields,
        },
        groups=frozenset({*_NAMESPACES, "declaration_list", "global_statement"}),
        decorators=words("attribute_list"),
        conditionals=True,
        comments=words("comment documentation_comment"),
        strings=words(
            "string_literal verbatim_string_literal raw_string_literal interpolated_string_expression character_literal"
        ),
        interpolations=words("interpolation"),
        public=_public,
        imports={"using_directive": _using},
        import_hint=rb"using\s",
        package=lambda root: next((text_of(pick(node, "name")) for node in of_type(root, *_NAMESPACES)), ""),
    ),
)
