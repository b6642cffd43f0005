"""Java."""

from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Compiler, Language, Manifest, PatternRules
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import Found, Grammar, Node, pick, text_of, words


def _fields(node: Node) -> Iterator[Found]:
    constant = node.type == "constant_declaration" or {"static", "final"} <= words(text_of(pick(node, "modifiers")))
    for declarator in node.children_by_field_name("declarator"):
        if name := pick(declarator, "name"):
            yield Found(name, "constant" if constant else "field", part=declarator)


def _import(node: Node) -> Iterator[Import]:
    path = text_of(pick(node, "scoped_identifier|identifier"))
    module, _, name = (f"{path}.*" if pick(node, "asterisk") else path).rpartition(".")
    yield Import(module, ((name, name),), "static" if pick(node, "static") else "import")


def _public(name: str, head: str, parent_kind: str) -> bool:
    modifiers = words(head)
    implied = parent_kind == "interface" or (parent_kind == "enum" and not modifiers)
    return bool(modifiers & {"public", "protected"}) or (implied and "private" not in modifiers)


_ONLY_PARSE = ("-XDshould-stop.ifError=PARSE", "-XDshould-stop.ifNoError=PARSE")

LANGUAGE = Language(
    "java",
    (".java",),
    main=r"static \w+ main\(",
    manifests=(
        Manifest("pom.xml", r"(?s)(?:</parent>|\A(?!.*<parent>)).*?<artifactId>([^<]+)", "<packaging>pom<"),
        Manifest("build.gradle"),
    ),
    roles=(("test", rf"{rules.TEST_CLASS}\.java$"),),
    compiler=Compiler(
        (("javac", "-J-Duser.language=en", "-encoding", "UTF-8", "-proc:none", *_ONLY_PARSE, "{file}"),),
        r"(?m)^\w+\.java:(?P<line>\d+): error: (?P<message>.*)",
    ),
    grammar=Grammar(
        "tree_sitter_java",
        bases={
            "class_declaration": "superclass interfaces name",
            "interface_declaration": "extends_interfaces name",
            "enum_declaration": "interfaces name",
            "record_declaration": "interfaces name",
            "object_creation_expression": "type class_body",
        },
        declarations={
            "class_declaration": rules.container("class"),
            "record_declaration": rules.container("class"),
            "interface_declaration": rules.container("interface"),
            "annotation_type_declaration": rules.container("interface"),
            "enum_declaration": rules.container("enum"),
            "enum_constant": rules.container("variant"),
            "method_declaration": rules.function(),
            "annotation_type_element_declaration": rules.named("method"),
            "constructor_declaration": rules.function("constructor"),
            "compact_constructor_declaration": rules.function("constructor"),
            "field_declaration": _fields,
            "constant_declaration": _fields,
        },
        groups=words("enum_body_declarations"),
        decorators=words("annotation marker_annotation"),
        comments=words("line_comment block_comment"),
        strings=words("string_literal character_literal"),
        public=_public,
        imports={"import_declaration": _import},
        import_hint=rb"import\s",
        package=rules.package_from("package_declaration", "scoped_identifier", "identifier"),
    ),
    patterns=PatternRules(
        "$X.equals($Y)",
        (
            (r"[A-Z][\w.]*<.*>$", "class X { … x; }\n"),
            ("", "class X { int x = …; }\n"),
            ("", "…\n"),
            ("", "…;\n"),
            ("", "class X { … }\n"),
            ("@", "… class X {}\n"),
        ),
    ),
)
