"""Go."""

from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Compiler, Formatter, Language, Manifest, PatternRules
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import Found, Grammar, Node, of_type, pick, present, text_of, unquoted, words


def _method(node: Node) -> Iterator[Found]:
    receiver, name = pick(node, "receiver"), pick(node, "name")
    if receiver and name:
        owner = text_of(next(rules.descendants(receiver, "type_identifier"), None))
        yield Found(name, "method", pick(node, "body"), owner=owner)


def _type(node: Node) -> Iterator[Found]:
    name, definition = pick(node, "name"), pick(node, "type")
    if name and definition:
        kind = {"struct_type": "struct", "interface_type": "interface"}.get(definition.type, "type")
        members = definition if kind == "interface" else pick(definition, "field_declaration_list")
        yield Found(name, kind, members=present(members))


def _names(kind: str) -> rules.Rule:
    def rule(node: Node) -> Iterator[Found]:
        # With values, a name cannot be taken out of the list by itself.
        separable = node.child_by_field_name("value") is None
        for name in node.children_by_field_name("name"):
            if name.type != "," and name.text != b"_":
                yield Found(name, kind, part=name if separable else None)

    return rule


def _import(node: Node) -> Iterator[Import]:
    for spec in rules.descendants(node, "import_spec"):
        local = text_of(pick(spec, "name"))
        names = (("*", "*"),) if local == "." else (("", local),) if local else ()
        yield Import(unquoted(pick(spec, "path")), names)


def _needed_by_others(node: Node) -> str:
    later = [spec for spec in of_type(node.parent, "const_spec") if spec.start_byte > node.start_byte]
    if node.type != "const_spec" or not later:
        return ""
    if pick(later[0], "value") is None or any(True for spec in later for _ in rules.descendants(spec, "iota")):
        return "the constants after it take their values from their place in the group"
    return ""


MODULE = r'(?m)^module\s+"?([^\s"]+)'

LANGUAGE = Language(
    "go",
    (".go",),
    formatters=(Formatter(("gofmt",)),),
    main=r"func main\(\)",
    manifests=(Manifest("go.mod", MODULE),),
    roles=(("data", r"\.sum$"), ("config", r"\.mod$")),
    compiler=Compiler((("gofmt",),), r"(?m)^<standard input>:(?P<line>\d+):\d+: (?P<message>.*)"),
    grammar=Grammar(
        "tree_sitter_go",
        bases={"type_spec": "interface_type/type_elem name"},
        declarations={
            "function_declaration": rules.function(),
            "method_declaration": _method,
            "type_spec": _type,
            "type_alias": rules.named("type"),
            "const_spec": _names("constant"),
            "var_spec": _names("variable"),
            "field_declaration": _names("field"),
            "method_elem": rules.named("method"),
        },
        groups=words("var_spec_list"),
        keyword_groups=words("type_declaration const_declaration var_declaration"),
        strings=words("interpreted_string_literal raw_string_literal rune_literal"),
        public=lambda name, head, parent_kind: name[:1].isupper(),
        # `new` of an expression, read as a plain call.
        repairs=((rb"\bn(e)w\(", b"_"),),
        imports={"import_declaration": _import},
        import_hint=rb"import\b",
        package=rules.package_from("package_clause", "package_identifier"),
        needed_by_others=_needed_by_others,
    ),
    patterns=PatternRules(
        "fmt.Println($$$ARGS)",
        (
            ("", "func _() { _ = … }\n"),
            ("func|type|import", "…\n"),
            (r"[\w$]+:[^=]", "var _ = T{…}\n"),
            ("", "func _() {\n…\n}\n"),
            ("", "var _ …\n"),
        ),
    ),
)
