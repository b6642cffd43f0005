"""C, and the rules that C++ shares with it."""

from collections.abc import Iterator

from jade_mcp.languages.c.macros import REPAIRS
from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Language, PatternRules
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import Found, Grammar, Node, of_type, pick, present, text_of, unquoted, words

_SPECIFIERS = {
    "struct_specifier": "struct",
    "union_specifier": "struct",
    "class_specifier": "class",
    "enum_specifier": "enum",
}


def _declared(declarator: Node) -> tuple[Node, list[str], bool]:
    """The name inside a declarator, the scopes that qualify it, and whether it names a function."""
    at, scopes, is_function = declarator, [], False
    while at.named_children:
        if at.type == "qualified_identifier" and (scope := at.child_by_field_name("scope")):
            scopes.append(text_of(scope.child_by_field_name("name") or scope))
        elif at.type in ("function_declarator", "pointer_declarator", "reference_declarator"):
            # What binds tightest decides: `*f()` is a function, `(*f)()` a pointer.
            is_function = at.type == "function_declarator"
        elif at.type in ("destructor_name", "operator_name", "operator_cast"):
            return at, scopes, True
        inner = at.child_by_field_name("declarator") or at.child_by_field_name("name")
        at = inner or at.named_children[-1 if at.type == "parenthesized_declarator" else 0]
    return at, scopes, is_function


def _specifier(node: Node) -> Iterator[Found]:
    if body := pick(node, "body"):
        written = node.child_by_field_name("name")
        if written:
            name, scopes, _ = _declared(written)
            yield Found(name, _SPECIFIERS[node.type], members=[body], owner=".".join(scopes))
        elif node.type == "enum_specifier":
            yield Found(node.children[0], "enum", members=[body], scope="")


def _declaration(node: Node) -> Iterator[Found]:
    specifier = node.child_by_field_name("type")
    if specifier and specifier.type in _SPECIFIERS:
        yield from _specifier(specifier)
    constant = bool({text_of(qualifier) for qualifier in of_type(node, "type_qualifier")} & {"const", "constexpr"})
    for declarator in node.children_by_field_name("declarator"):
        name, scopes, is_function = _declared(declarator)
        kind = "function" if is_function else "constant" if constant else "variable"
        label = " ".join(text_of(name).partition("(")[0].split()) if name.type == "operator_cast" else ""
        if is_function and scopes:
            kind = "method"
        yield Found(name, kind, node.child_by_field_name("body"), label=label, owner=".".join(scopes), part=declarator)


def _typedef(node: Node) -> Iterator[Found]:
    specifier = node.child_by_field_name("type")
    body = pick(specifier, "body") if specifier and specifier.type in _SPECIFIERS else None
    kind = _SPECIFIERS[specifier.type] if specifier and body else "type"
    declarators = node.children_by_field_name("declarator")
    names = [_declared(declarator)[0] for declarator in declarators]
    for index, (name, declarator) in enumerate(zip(names, declarators, strict=True)):
        yield Found(name, kind, members=() if index else present(body), part=declarator)
    tag = pick(specifier, "name") if body else None
    if tag and tag.text not in [name.text for name in names]:
        yield Found(tag, kind, is_alias=True)


def _include(node: Node) -> Iterator[Import]:
    if (path := pick(node, "path")) and path.type in ("string_literal", "system_lib_string"):
        yield Import(unquoted(path), kind="include" if path.type == "string_literal" else "system")


GRAMMAR = Grammar(
    "tree_sitter_c",
    conditionals=True,
    repairs=REPAIRS,
    declarations={
        **dict.fromkeys(_SPECIFIERS, _specifier),
        **dict.fromkeys(("function_definition", "declaration", "field_declaration"), _declaration),
        "type_definition": _typedef,
        "enumerator": rules.named("variant"),
        "preproc_def": rules.named("macro"),
        "preproc_function_def": rules.named("macro"),
    },
    groups=words("preproc_if preproc_ifdef preproc_else preproc_elif preproc_elifdef declaration_list"),
    wrappers=words("linkage_specification"),
    decorators=words("attribute_declaration"),
    strings=words("string_literal raw_string_literal char_literal"),
    public=lambda name, head, parent_kind: parent_kind in ("class", "struct") or "static" not in head.split(),
    imports={"preproc_include": _include},
    import_hint=rb"include\b",
)

SYNTAX_ERRORS = r"(?:expected|extraneous)"
MAIN = r"^(?:int\s+)?main\s*\("

PATTERNS = PatternRules(
    contexts=(("", "int x = …;\n"), ("", "void f() { … }\n"), ("", "void f() { …; }\n"), ("", "…\n")),
    unparsed=("preproc_arg",),
)
LANGUAGE = Language(
    "c",
    (".c", ".h"),
    main=MAIN,
    roles=(("source", r"CMakeLists\.txt$"),),
    syntax_errors=SYNTAX_ERRORS,
    grammar=GRAMMAR,
    patterns=PATTERNS,
)
