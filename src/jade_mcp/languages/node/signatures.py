"""How TypeScript and JavaScript declare parameters and pass arguments."""

from collections.abc import Iterator, Sequence

from jade_mcp.editing.signature.lists import Code, CommaList, ListCell
from jade_mcp.editing.signature.rules import (
    Argument,
    CallSite,
    Header,
    Parameter,
    Passing,
    SignatureRules,
    above,
    is_field,
    is_inside,
)
from jade_mcp.syntax.rules import Node, descendants, of_type, pick, text_of

_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_LITERALS = ("arrow_function", "function_expression", "generator_function")
_DECLARED = (*_METHODS, *_LITERALS, "function_declaration", "generator_function_declaration", "function_signature")
# What gives a name to a function, and the field that the name is in.
_HOLDERS = {
    "variable_declarator": "name",
    "public_field_definition": "name",
    "property_signature": "name",
    "field_definition": "property",
    "pair": "key",
    "assignment_expression": "left",
}
_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_TO_CALLEE = (("member_expression", "property"), ("parenthesized_expression", ""), ("non_null_expression", ""))
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs")


class NodeSignatures(SignatureRules):
    """Functions under any kind of name, calls with too few arguments, and `undefined` for one that is skipped."""

    languages = ("typescript", "tsx", "javascript")
    header_frame = "class C { NAME(LIST) {} }"
    comma_after_rest = "forbidden"
    effects = (
        "call_expression",
        "new_expression",
        "await_expression",
        "yield_expression",
        "assignment_expression",
        "augmented_assignment_expression",
        "update_expression",
    )
    closures = _LITERALS
    variables = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
    bindings = (
        ("variable_declarator", "name"),
        ("object_pattern", ""),
        ("array_pattern", ""),
        ("formal_parameters", ""),
    )
    constructor = "constructor"
    called_implicitly = "toString|toJSON|valueOf|then|next|handleEvent"
    omitted = "undefined"

    def header(self, code: Code, name: Node) -> Header | None:
        function = _function_named(name)
        if not function:
            return None
        if lone := function.child_by_field_name("parameter"):
            listed: CommaList | None = CommaList(
                code.span(lone), [ListCell(code.span(lone), [lone])], has_brackets=False
            )
        else:
            listed = code.listed(pick(function, "parameters"))
        if not listed:
            return None
        body = pick(function, "body")
        return Header(
            listed,
            [_parameter(cell.nodes[-1], number) for number, cell in enumerate(listed.cells)],
            body,
            is_member=name.type.endswith("property_identifier"),
            overrides=bool(of_type(name.parent, "override_modifier")),
            is_accessor=bool(of_type(function, "get", "set")),
            caveat="reads its arguments by number" if "arguments" in self.names_in(body) else "",
        )

    def call(self, code: Code, name: Node) -> CallSite | None:
        called = above(name, *_TO_CALLEE)
        if is_field(called, "object", "member_expression") and text_of(pick(called.parent, "property")) == "call":
            assert called.parent
            site = self._called(code, called.parent)
            return site._replace(passes_receiver=True) if site and site.arguments else None
        return self._called(code, called)

    def _called(self, code: Code, called: Node) -> CallSite | None:
        # With type arguments, the grammar puts an `await` inside the callee.
        called = above(called, ("await_expression", ""))
        is_called = is_field(called, "function", "call_expression") or is_field(called, "constructor", "new_expression")
        return self.site(code, pick(called.parent, "arguments")) if is_called else None

    def argument(self, code: Code, nodes: Sequence[Node]) -> Argument:
        spread = Passing.REST if nodes[0].type == "spread_element" else None
        return super().argument(code, nodes)._replace(spread=spread)

    def is_passive(self, name: Node, of_class: bool) -> bool:
        if is_inside(name, "import_statement", "export_clause") or is_field(name, "value", "export_statement"):
            return True
        used = above(name, *_TO_CALLEE)
        if _assigned_to(used) == "exports":
            return True
        if not of_class or not used.parent:
            return False
        is_tested = text_of(pick(used.parent, "operator")) == "instanceof"
        return is_tested or name.type == "type_identifier" or is_field(used, "object", "member_expression")

    def alias(self, name: Node) -> Node | None:
        if name.type == "shorthand_property_identifier_pattern":
            return name
        if is_field(name, "name", "import_specifier", "export_specifier"):
            alias = pick(name.parent, "alias")
            return None if text_of(alias) == "default" else alias
        if exported := _exported_as(above(name, *_TO_CALLEE)):
            return exported
        if is_field(name, "key", "pair_pattern"):
            return pick(name.parent, "identifier") or pick(name.parent, "assignment_pattern/left")
        is_required = text_of(pick(name.parent, "value")).startswith("require(")
        return name if is_field(name, "name", "variable_declarator") and is_required else None

    def fitted(self, parameter: Parameter, header: Header, path: str) -> Parameter:
        """A script takes no types, and a declaration without a body no defaults or modifiers."""
        if not parameter.name:
            return parameter
        name = f"...{parameter.name}" if parameter.is_variadic else parameter.name
        if path.endswith(_SCRIPTS):
            return parameter._replace(text=f"{name} = {parameter.default}" if parameter.default else name)
        if header.body:
            return parameter
        kind = parameter.type or _type_of(parameter.default)
        return parameter._replace(text=f"{name}{'?' if parameter.is_optional else ''}: {kind}")

    def heir(self, name: Node) -> Node | None:
        heritage = above(name, *_TO_CALLEE, ("extends_clause", "value")).parent
        return heritage.parent if heritage and heritage.type == "class_heritage" else None

    def class_of(self, name: Node) -> Node | None:
        return name.parent if is_field(name, "name", *_CLASSES) else None

    def has_constructor(self, declared: Node) -> bool:
        return any(text_of(pick(each, "name")) == "constructor" for each in of_type(pick(declared, "body"), *_METHODS))

    def base_calls(self, code: Code, declared: Node) -> Iterator[CallSite]:
        return self._calls_of(code, declared, "super")

    def own_calls(self, code: Code, declared: Node) -> Iterator[CallSite]:
        return self._calls_of(code, declared, "this", "this.constructor", "new.target")

    def _calls_of(self, code: Code, declared: Node, *callees: str) -> Iterator[CallSite]:
        pending = list(declared.named_children)
        while pending:
            node = pending.pop()
            is_wanted = (
                node.type in ("super", "this", "member_expression", "meta_property") and text_of(node) in callees
            )
            if is_wanted and (site := self._called(code, node)):
                yield site
            pending += [] if node.type in _CLASSES else node.named_children


def _function_named(name: Node) -> Node | None:
    if is_field(name, "name", *_DECLARED):
        return name.parent
    named = above(name, ("member_expression", "property"))
    holder = named.parent
    if not holder or not is_field(named, _HOLDERS.get(holder.type, ""), *_HOLDERS):
        return None
    value = pick(holder, "value|right")
    while value and value.type in ("parenthesized_expression", "as_expression", "satisfies_expression"):
        value = value.named_children[0]
    return value if value and value.type in _LITERALS else pick(holder, "type/function_type")


def _assigned_to(value: Node | None) -> str:
    is_assigned = value is not None and is_field(value, "right", "assignment_expression")
    return text_of(pick(value.parent, "left")).removeprefix("module.") if value and is_assigned else ""


def _exported_as(used: Node) -> Node | None:
    """The name under which CommonJS passes it on."""
    if _assigned_to(used).startswith("exports."):
        return pick(used.parent, "left/property")
    entry = used.parent if is_field(used, "value", "pair") else used
    if entry and entry.parent and entry.parent.type == "object" and _assigned_to(entry.parent) == "exports":
        return pick(entry, "key") or entry
    return None


def _parameter(node: Node, number: int) -> Parameter:
    pattern = node.child_by_field_name("pattern") or node.child_by_field_name("left") or node
    default = text_of(node.child_by_field_name("value") or node.child_by_field_name("right"))
    passing = {"rest_pattern": Passing.REST, "this": Passing.RECEIVER}.get(pattern.type, Passing.POSITION)
    named = next(descendants(pattern, "identifier"), None) if passing is Passing.REST else pattern
    name = text_of(named) if named and named.type in ("identifier", "this") else ""
    kind = text_of(node.child_by_field_name("type")).removeprefix(":").strip()
    return Parameter(
        name, text_of(node), number, passing, kind, default, bool(default) or node.type == "optional_parameter"
    )


def _type_of(default: str) -> str:
    if default in ("true", "false"):
        return "boolean"
    return "string" if default[:1] in ("'", '"', "`") else "number" if default.lstrip("-")[:1].isdigit() else "any"


RULES = NodeSignatures()
