"""How Rust declares parameters and passes arguments."""

from jade_mcp.editing.signature.lists import Code, ListCell
from jade_mcp.editing.signature.rules import (
    CallSite,
    Header,
    Parameter,
    Passing,
    SignatureRules,
    above,
    is_field,
    is_inside,
    text_between,
)
from jade_mcp.syntax.rules import Node, pick, text_of

_TO_CALLEE = (
    ("field_expression", "field"),
    ("scoped_identifier", "name"),
    ("generic_function", "function"),
    ("parenthesized_expression", ""),
)


class RustSignatures(SignatureRules):
    """Methods called by their path, and calls inside macros."""

    languages = ("rust",)
    header_frame = "fn NAME(LIST) {}"
    call_frame = "fn g() { CALL; }"
    effects = ("call_expression", "macro_invocation", "await_expression", "try_expression", "assignment_expression")
    closures = ("closure_expression",)
    bindings = (("let_declaration", "pattern"), ("tuple_pattern", ""), ("closure_parameters", ""))

    def header(self, code: Code, name: Node) -> Header | None:
        function = name.parent
        is_declared = is_field(name, "name", "function_item", "function_signature_item")
        listed = code.listed(pick(function, "parameters")) if is_declared else None
        if not function or not listed:
            return None
        parameters = [_parameter(code, cell, number) for number, cell in enumerate(listed.cells)]
        holder = function.parent.parent if function.parent else None
        is_foreign = pick(function, "function_modifiers/extern_modifier") or is_inside(function, "foreign_mod_item")
        return Header(
            listed,
            parameters,
            pick(function, "body"),
            is_member=holder is not None and holder.type in ("impl_item", "trait_item"),
            has_receiver=any(each.passing is Passing.RECEIVER for each in parameters),
            overrides=holder is not None and holder.type == "impl_item" and bool(holder.child_by_field_name("trait")),
            caveat="another language shares these parameters" if is_foreign else "",
        )

    def call(self, code: Code, name: Node) -> CallSite | None:
        called = above(name, *_TO_CALLEE)
        site = (
            self.site(code, pick(called.parent, "arguments"))
            if is_field(called, "function", "call_expression")
            else None
        )
        return site._replace(is_unbound=not is_field(name, "field", "field_expression")) if site else None

    def is_unparsed(self, name: Node) -> bool:
        return name.parent is not None and name.parent.type in ("token_tree", "token_repetition")

    def call_in_tokens(self, site: CallSite, before: str) -> CallSite | None:
        is_method = before.endswith(".") and not before.endswith("..")
        return None if before.split()[-1:] == ["fn"] else site._replace(is_unbound=not is_method)

    def is_passive(self, name: Node, of_class: bool) -> bool:
        return is_inside(name, "use_declaration")

    def alias(self, name: Node) -> Node | None:
        used = above(name, ("scoped_identifier", "name"))
        return pick(used.parent, "alias") if is_field(used, "path", "use_as_clause") else None

    def is_variable(self, name: Node) -> bool:
        before = name.prev_sibling
        return before is None or before.type not in (".", "::")

    def fitted(self, parameter: Parameter, header: Header, path: str) -> Parameter:
        """A function without a body may have no patterns."""
        return parameter if header.body else parameter._replace(text=f"{parameter.name or '_'}: {parameter.type}")


def _parameter(code: Code, cell: ListCell, number: int) -> Parameter:
    node, text = cell.nodes[-1], text_between(code, cell.span)
    pattern = node.child_by_field_name("pattern")
    if node.type == "self_parameter" or text_of(pattern) == "self":
        return Parameter("self", text, number, Passing.RECEIVER)
    name = text_of(pattern) if pattern and pattern.type == "identifier" else ""
    return Parameter(name, text, number, type=text_of(node.child_by_field_name("type")))


RULES = RustSignatures()
