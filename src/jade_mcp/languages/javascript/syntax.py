"""JavaScript, and the rules that TypeScript shares with it."""

from collections.abc import Callable, Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Formatter, Language, Manifest, PatternRules
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import Found, Grammar, Node, of_type, pick, present, text_of, unquoted, words

_PRETTIER_FILES = (
    ".prettierrc",
    *(f".prettierrc.{ending}" for ending in ("json", "json5", "yaml", "yml", "toml", "js", "cjs", "mjs", "ts")),
    *(f"prettier.config.{ending}" for ending in ("js", "cjs", "mjs", "ts")),
)
PRETTIER = Formatter(
    ("prettier", "--stdin-filepath", "{path}"),
    ignore_file=".prettierignore",
    configured_by=(*((name, "") for name in _PRETTIER_FILES), ("package.json", r'"prettier"\s*:')),
)

_FUNCTIONS = words("arrow_function function_expression generator_function")
_TRANSPARENT = words("parenthesized_expression as_expression satisfies_expression")


def _valued(name: Node, value: Node | None, otherwise: str) -> Found:
    """A name is what its value makes it."""
    while value and value.type in _TRANSPARENT and value.named_children:
        value = value.named_children[0]
    if value and value.type in _FUNCTIONS:
        return Found(name, "function", pick(value, "body"))
    if value and value.type == "class":
        return Found(name, "class", members=present(pick(value, "body")))
    return Found(name, otherwise, members=[value] if value and value.type == "object" else ())


def _is_require(node: Node | None) -> bool:
    return node is not None and node.type == "call_expression" and text_of(pick(node, "function")) == "require"


def _bound_names(pattern: Node) -> Iterator[Node]:
    pending = [pattern]
    while pending:
        node = pending.pop()
        if node.type in ("identifier", "shorthand_property_identifier_pattern"):
            yield node
        elif inner := node.child_by_field_name("value") or node.child_by_field_name("left"):
            pending.append(inner)
        else:
            pending.extend(reversed(node.named_children))


def _variables(node: Node) -> Iterator[Found]:
    kind = "constant" if node.children[0].type == "const" else "variable"
    for declarator in of_type(node, "variable_declarator"):
        name, value = declarator.children[0], declarator.child_by_field_name("value")
        if name.type == "identifier":
            yield _valued(name, value, rules.UNLISTED if _is_require(value) else kind)._replace(part=declarator)
        else:
            yield from _destructured(name, rules.UNLISTED if _is_require(value) else kind)


def _destructured(pattern: Node, kind: str) -> Iterator[Found]:
    """A property can go by itself, unless a `...rest` would then take it in."""
    for element in pattern.named_children:
        names = list(_bound_names(element))
        stands_alone = element.type == "rest_pattern" or not pick(pattern, "rest_pattern")
        is_part = pattern.type == "object_pattern" and len(names) == 1 and stands_alone
        yield from (Found(name, kind, part=element if is_part else None) for name in names)


def _member(node: Node) -> Iterator[Found]:
    if name := pick(node, "name|property"):
        yield _valued(name, node.child_by_field_name("value"), "field")._replace(label=unquoted(name))


def method(node: Node) -> Iterator[Found]:
    if name := pick(node, "name"):
        kind = "constructor" if name.text == b"constructor" else "method"
        yield Found(name, kind, pick(node, "body"), label=unquoted(name))


def _pair(node: Node) -> Iterator[Found]:
    key, value = pick(node, "key"), pick(node, "value")
    if key and value and value.type in _FUNCTIONS:
        yield Found(key, "method", pick(value, "body"), label=unquoted(key))


def _assigned(node: Node) -> Iterator[Found]:
    """`exports.f = function…`, `Type.prototype.m = …` and `module.exports = {…}`."""
    assignment = pick(node, "assignment_expression")
    target = pick(assignment, "left")
    if not (target and target.type == "member_expression" and (name := pick(target, "property"))):
        return
    holder, value = text_of(pick(target, "object")), pick(assignment, "right")
    found = _valued(name, value, "variable")
    if text_of(target) == "module.exports":
        if found.members or found.body:
            own_name = value.child_by_field_name("name") if value else None
            yield found._replace(name=own_name or name, scope=None if own_name else "")
    elif holder in ("exports", "module.exports"):
        # Compilers write `exports.f = f` beside each real declaration.
        if value and value.type not in ("identifier", "assignment_expression", "unary_expression"):
            yield found
    elif found.kind != "variable" and holder.replace(".", "").replace("$", "").isidentifier():
        kind = "method" if found.kind == "function" else found.kind
        yield found._replace(kind=kind, owner="" if holder == "this" else holder.removesuffix(".prototype"))


def _export(node: Node) -> Iterator[Found]:
    """A default export without a name."""
    keyword, value = pick(node, "default"), node.child_by_field_name("value")
    if keyword and value and ((found := _valued(keyword, value, "constant")).body or found.members):
        yield found


def _test(node: Node) -> Iterator[Found]:
    arguments = pick(node, "arguments")
    body = next((pick(each, "body") for each in of_type(arguments, *_FUNCTIONS)), None)
    title = pick(arguments, "string|template_string")
    return rules.titled_test(
        text_of(pick(node, "function")),
        title,
        body,
        r"(?:\w+\.)?[xf]?(?:test|it|describe|suite|context|specify|bench)\b",
    )


def _specifiers(node: Node) -> Iterator[tuple[str, str]]:
    for child in rules.descendants(node, "identifier", "import_specifier", "export_specifier", "namespace_import"):
        if child.type == "identifier":
            yield "default", text_of(child)
        elif child.type == "namespace_import":
            yield "", text_of(pick(child, "identifier"))
        else:
            yield unquoted(pick(child, "name")), unquoted(pick(child, "alias|name"))


def _import(node: Node) -> Iterator[Import]:
    if required := pick(node, "import_require_clause"):
        yield Import(unquoted(pick(required, "source")), (("", text_of(pick(required, "identifier"))),), "require")
    elif source := pick(node, "source"):
        yield Import(unquoted(source), tuple(_specifiers(node)))


def _reexport(node: Node) -> Iterator[Import]:
    if source := node.child_by_field_name("source"):
        if namespace := pick(node, "namespace_export"):
            names: tuple[tuple[str, str], ...] = (("", unquoted(namespace.children[-1])),)
        else:
            names = (("*", "*"),) if pick(node, "*") else tuple(_specifiers(node))
        yield Import(unquoted(source), names, "export")


def _call(node: Node) -> Iterator[Import]:
    callee = text_of(pick(node, "function"))
    arguments = pick(node, "arguments")
    source = next((child for child in arguments.named_children if not child.is_extra), None) if arguments else None
    if callee not in ("require", "import") or not source or source.type not in ("string", "template_string"):
        return
    if pick(source, "template_substitution"):
        return
    holder = node.parent
    if holder and holder.type == "await_expression":
        holder = holder.parent
    target = pick(holder, "name") if holder and holder.type == "variable_declarator" else None
    names: list[tuple[str, str]] = []
    if target and target.type == "identifier":
        names.append(("", text_of(target)))
    for child in of_type(target, "shorthand_property_identifier_pattern", "pair_pattern"):
        names.append((unquoted(pick(child, "key") or child), text_of(pick(child, "value") or child)))
    if holder and holder.type == "assignment_expression" and text_of(pick(holder, "left")) == "module.exports":
        yield Import(unquoted(source), (("*", "*"),), "export")
    else:
        yield Import(unquoted(source), tuple(names), "require" if callee == "require" else "dynamic")


def _public(name: str, head: str, parent_kind: str) -> bool:
    if parent_kind in ("", "module"):
        return head.startswith(("export", "module.", "declare")) or head.endswith(".")
    return not name.startswith(("#", "_")) and "private" not in head.split()


def _exported(root: Node) -> Callable[[str], bool]:
    """`export { a }` and `module.exports = a`. In a script that exports nothing, every name is global."""
    names: set[str] = set()
    exports = False
    for node in root.named_children:
        value = None
        if node.type == "export_statement":
            exports, value = True, node.child_by_field_name("value") or pick(node, "export_clause|identifier")
        elif node.type == "expression_statement" and text_of(node).startswith(("module.exports", "exports.")):
            exports, value = True, pick(node, "assignment_expression/right")
        if value:
            listed = value.named_children if value.type in ("object", "export_clause") else [value]
            for each in listed:
                name = each.child_by_field_name("value") or each.child_by_field_name("name") or each
                if name.type.endswith("identifier"):
                    names.add(text_of(name))
    is_script = not exports and not pick(root, "import_statement")
    return lambda name: is_script or name in names


def _runs_into(statement: Node, following: Node) -> bool:
    text = text_of(statement)
    closed = text.endswith(";") or (text.endswith("}") and pick(statement, "body|declaration/body|consequence"))
    return statement.is_named and not closed and text_of(following).startswith(tuple("[(`*+-/<"))


_FILE_PRAGMAS = rb"@ts-(?:no)?check|@flow|@jsx|eslint-env|eslint-(?:dis|en)able(?!-)|global "

GRAMMAR = Grammar(
    "tree_sitter_javascript",
    bases={"class_declaration": "class_heritage name", "class": "class_heritage name|class"},
    declarations={
        "function_declaration": rules.function(),
        "generator_function_declaration": rules.function(),
        "class_declaration": rules.container("class"),
        "method_definition": method,
        "field_definition": _member,
        "public_field_definition": _member,
        "lexical_declaration": _variables,
        "variable_declaration": _variables,
        "pair": _pair,
        "expression_statement": _assigned,
        "export_statement": _export,
    },
    tests={"call_expression": _test},
    wrappers=words("export_statement"),
    decorators=words("decorator"),
    doc_comment=rb"(?!/// *<|//# |/[/*]+ *(?:%s))" % _FILE_PRAGMAS,
    strings=words("string template_string regex"),
    interpolations=words("template_substitution"),
    nested_hint=rb"function|class\s|=>",
    public=_public,
    exported=_exported,
    runs_into=_runs_into,
    # In JSX an ampersand need not start an entity. A bar parses wherever an ampersand is an operator.
    repairs=((rb"(&)", b"|"),),
    imports={"import_statement": _import, "export_statement": _reexport, "call_expression": _call},
    import_hint=rb"import\b|export\b|require\b",
)

# The codes that TypeScript's scanner and parser give.
SYNTAX_ERRORS = r"(?:1[01]\d\d(?<!1192)|138[12]|14[34]\d|1472|1700[28]|1701[45]|2657|2809):"

PATTERNS = PatternRules(
    contexts=(
        (r"""[\w$"']+:|\{""", "x = …\n"),
        (r"""[\w$"']+:""", "x = {…}\n"),
        (r"[\w$-]+=[{\"']", "<x … />\n"),
        (r"[A-Z][\w.]*<.*>$", "let x: …\n"),
        ("", "…\n"),
        ("", "class X { … }\n"),
    )
)
LANGUAGE = Language(
    "javascript",
    (".js", ".jsx", ".mjs", ".cjs"),
    formatters=(PRETTIER,),
    interpreters=("node", "nodejs"),
    folder_stems=("index",),
    main=r"require\.main === module",
    manifests=(Manifest("package.json", r'"name"\s*:\s*"([^"]+)"', r'"workspaces"\s*:'),),
    installed_folders=("node_modules", "bower_components"),
    roles=(
        ("test", r"(?:^|/)(?:(?:__tests__|__mocks__|test-d)/|tests?\.[jt]s$)|\.test-d\.\w+$"),
        ("data", r"(?:\.(?:map|snap|min\.js)|-lock\.(?:json|yaml))$"),
    ),
    syntax_errors=SYNTAX_ERRORS,
    grammar=GRAMMAR,
    patterns=PATTERNS,
)
