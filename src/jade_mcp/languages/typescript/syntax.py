"""TypeScript and TSX."""

from collections.abc import Iterator
from dataclasses import replace

from jade_mcp.languages.javascript import syntax as javascript
from jade_mcp.languages.javascript.syntax import PATTERNS
from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Language
from jade_mcp.syntax.rules import Found, Node, pick, present, unquoted, words


def _module(node: Node) -> Iterator[Found]:
    if name := pick(node, "name"):
        yield Found(name, "module", members=present(pick(node, "body")), label=unquoted(name))


def _statement(node: Node) -> Iterator[Found]:
    if namespace := pick(node, "internal_module"):
        yield from _module(namespace)
    else:
        yield from javascript.GRAMMAR.declarations["expression_statement"](node)


def _bare_enum_member(node: Node) -> Iterator[Found]:
    if node.parent and node.parent.type == "enum_body":
        yield Found(node, "variant")


GRAMMAR = replace(
    javascript.GRAMMAR,
    module="tree_sitter_typescript",
    function="language_typescript",
    bases={
        **javascript.GRAMMAR.bases,
        "abstract_class_declaration": "class_heritage name",
        "interface_declaration": "extends_type_clause name",
    },
    declarations={
        **javascript.GRAMMAR.declarations,
        "abstract_class_declaration": rules.container("class"),
        "interface_declaration": rules.container("interface"),
        "enum_declaration": rules.container("enum"),
        "enum_assignment": rules.named("variant"),
        "property_identifier": _bare_enum_member,
        "type_alias_declaration": rules.named("type"),
        "function_signature": rules.named("function"),
        "method_signature": javascript.method,
        "abstract_method_signature": javascript.method,
        "property_signature": javascript.GRAMMAR.declarations["public_field_definition"],
        "internal_module": _module,
        "module": _module,
        "expression_statement": _statement,
    },
    wrappers=words("export_statement ambient_declaration"),
    groups=words("statement_block"),
    decorators_stand_alone=True,
    repairs=(
        *javascript.GRAMMAR.repairs,
        # `import('./box').Box<T>`, read as a union.
        (rb"import\([^()\n]*\)\.\w(\w)\w+<", b"|"),
        # A generic call signature after a member that has no semicolon.
        (rb"[\w>\])}\"]\r?\n(?:\s*+/\*\*(?:[^*]|\*(?!/))*+\*/)?\s*([ \t])(?=<(?:\s|const |[A-Z]))", b";"),
        (rb"[<,]\s*+(in out|in|out) (?=[A-Z])", b" "),
        (rb"export (type) (?=\*)", b" "),
    ),
)

LANGUAGE = Language(
    "typescript",
    (".ts", ".mts", ".cts"),
    formatters=(javascript.PRETTIER,),
    interpreters=("ts-node", "tsx", "deno", "bun"),
    folder_stems=("index",),
    preloads_server=True,
    syntax_errors=javascript.SYNTAX_ERRORS,
    grammar=GRAMMAR,
    patterns=PATTERNS,
)
