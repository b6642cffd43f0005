"""C#."""

from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Language, Manifest, PatternRules
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import Found, Grammar, Node, of_type, pick, text_of, words

_NAMESPACES = ("namespace_declaration", "file_scoped_namespace_declaration")


def _fields(node: Node) -> Iterator[Found]:
    kind = "constant" if "const" in map(text_of, of_type(node, "modifier")) else "field"
    for declarator in of_type(pick(node, "variable_declaration"), "variable_declarator"):
        if name := pick(declarator, "name"):
            yield Found(name, kind, part=declarator)


def _prefixed(prefix: str, path: str) -> rules.Rule:
    def rule(node: Node) -> Iterator[Found]:
        if name := pick(node, path):
            yield Found(name, "method", pick(node, "body"), label=prefix + text_of(name))

    return rule


def _using(node: Node) -> Iterator[Import]:
    target = text_of(node.named_children[-1] if node.named_children else None).removeprefix("global::")
    if alias := node.child_by_field_name("name"):
        module, _, name = target.partition("<")[0].rpartition(".")
        yield Import(module, ((name, text_of(alias)),))
    else:
        yield Import(target, (("*", "*"),), "static" if pick(node, "static") else "import")


def _public(name: str, head: str, parent_kind: str) -> bool:
    return bool(words(head) & {"public", "protected", "internal"}) or parent_kind in ("", "interface", "enum")


LANGUAGE = Language(
    "csharp",
    (".cs", ".csx"),
    program_names=("Program.cs",),
    main=r"static (?:async )?\w+ Main\(",
    manifests=(Manifest(".csproj"),),
    roles=(("test", rf"{rules.TEST_CLASS}\.cs$"),),
    grammar=Grammar(
        "tree_sitter_c_sharp",
        bases={f"{kind}_declaration": "base_list name" for kind in ("class", "interface", "struct", "record")},
        declarations={
            "class_declaration": rules.container("class"),
            "record_declaration": rules.container("class"),
            "struct_declaration": rules.container("struct"),
            "interface_declaration": rules.container("interface"),
            "enum_declaration": rules.container("enum"),
            "enum_member_declaration": rules.named("variant"),
            "delegate_declaration": rules.named("type"),
            "method_declaration": rules.function(),
            "local_function_statement": rules.function(),
            "constructor_declaration": rules.function("constructor"),
            "destructor_declaration": _prefixed("~", "name"),
            "operator_declaration": _prefixed("operator", "operator"),
            "conversion_operator_declaration": _prefixed("operator ", "type"),
            "indexer_declaration": rules.named("property", "this"),
            "property_declaration": rules.named("property"),
            "event_declaration": rules.named("property"),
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
    patterns=PatternRules(
        "$X.Equals($Y)", (("", "class X { int x = …; }\n"), ("", "class X { … }\n"), ("", "…\n"), ("", "…;\n"))
    ),
)
