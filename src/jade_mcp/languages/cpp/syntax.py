"""C++."""

from collections.abc import Iterator
from dataclasses import replace

from jade_mcp.languages.c import syntax as c
from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Language
from jade_mcp.syntax.rules import Found, Node, descendants, pick, present, text_of, words


def _namespace(node: Node) -> Iterator[Found]:
    members = present(pick(node, "body"))
    if path := node.child_by_field_name("name"):
        *outer, name = descendants(path, "namespace_identifier")
        yield Found(name, "module", members=members, owner=".".join(map(text_of, outer)))
    elif keyword := pick(node, "namespace"):
        yield Found(keyword, "module", members=members, scope="")


LANGUAGE = Language(
    "cpp",
    (".cpp", ".cc", ".cxx", ".hpp", ".hh", ".hxx", ".ipp", ".cppm"),
    claims=((".h", r"(?m)^[ \t]*(?:template *<|namespace(?: [\w:]+)?\s*\{|class \w[^;\n]*$|class \w+ *[:{]|public:)"),),
    main=c.MAIN,
    syntax_errors=c.SYNTAX_ERRORS,
    grammar=replace(
        c.GRAMMAR,
        module="tree_sitter_cpp",
        bases=dict.fromkeys(("class_specifier", "struct_specifier"), "base_class_clause name"),
        declarations={
            **c.GRAMMAR.declarations,
            "namespace_definition": _namespace,
            "alias_declaration": rules.named("type"),
            "concept_definition": rules.named("type"),
        },
        access_markers=words("access_specifier"),
        wrappers=words("linkage_specification template_declaration"),
    ),
    patterns=c.PATTERNS,
)
