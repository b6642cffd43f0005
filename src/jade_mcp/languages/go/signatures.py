"""How Go declares parameters and passes arguments."""

from collections.abc import Iterator, Sequence

from jade_mcp.editing.signature.lists import Code, CommaList, ListItem
from jade_mcp.editing.signature.rules import (
    Argument,
    CallSite,
    Header,
    Parameter,
    Passing,
    SignatureRules,
    above,
    is_field,
    text_between,
)
from jade_mcp.syntax.rules import Node, pick, text_of
from jade_mcp.workspace.positions import Span

_GROUPS = ("parameter_declaration", "variadic_parameter_declaration")
# With one argument, the grammar takes a call of a generic function for a conversion.
_TO_CALLEE = (
    ("selector_expression", "field"),
    ("parenthesized_expression", ""),
    ("index_expression", "operand"),
    ("qualified_type", "name"),
    ("generic_type", "type"),
    ("type_instantiation_expression", "type"),
)


class GoSignatures(SignatureRules):
    """Parameters that share a type or have no name, and method expressions."""

    languages = ("go",)
    header_frame = "package p\nfunc NAME(LIST) {}"
    last_comma = "needed"
    call_frame = "package p\nvar _ = CALL"
    effects = ("call_expression",)
    closures = ("func_literal",)
    bindings = (("expression_list", ""), ("short_var_declaration", "left"), ("var_spec", "name"))

    def header(self, code: Code, name: Node) -> Header | None:
        function = name.parent
        if is_field(name, "name", "var_spec"):
            function = pick(function, "value/func_literal|function_type")
        elif not is_field(name, "name", "function_declaration", "method_declaration", "method_elem"):
            return None
        listed = code.listed(pick(function, "parameters"), _GROUPS)
        if not function or not listed:
            return None
        is_member = function.type.startswith("method")
        return Header(listed, list(_parameters(code, listed)), pick(function, "body"), is_member, is_member)

    def call(self, code: Code, name: Node) -> CallSite | None:
        called = above(name, *_TO_CALLEE)
        if is_field(called, "type", "type_conversion_expression"):
            return self.site(code, called.parent)
        site = (
            self.site(code, pick(called.parent, "arguments"))
            if is_field(called, "function", "call_expression")
            else None
        )
        holder = pick(name.parent, "operand") if is_field(name, "field", "selector_expression") else None
        while holder and holder.type in ("parenthesized_expression", "unary_expression", "selector_expression"):
            holder = holder.named_children[-1]
        is_named = holder is not None and holder.type in ("identifier", "field_identifier")
        return site._replace(qualifier=code.span(holder).start) if site and holder and is_named else site

    def argument(self, code: Code, nodes: Sequence[Node]) -> Argument:
        plain = super().argument(code, nodes)
        spread = Passing.REST if nodes[0].type == "variadic_argument" else None
        return plain._replace(spread=spread, has_effects=plain.has_effects or text_of(nodes[0]).startswith("<-"))

    def written(self, parameters: Sequence[Parameter], header: Header) -> list[ListItem]:
        """Either all have names or none has. Those that shared a type, and are still neighbours, go on sharing it."""
        if header.parameters and all(each.text == each.type for each in header.parameters):
            return [ListItem(each.type, each.cell) for each in parameters]
        items = []
        for each, following in zip(parameters, [*parameters[1:], None], strict=False):
            shared = each.cell is not None and len(header.listed.cells[each.cell].nodes) == 1
            if shared and following and following.type == each.type:
                items.append(ListItem(each.name or "_", each.cell))
            else:
                items.append(ListItem(f"_ {each.type}" if each.text == each.type else each.text, each.cell))
        return items


def _parameters(code: Code, listed: CommaList) -> Iterator[Parameter]:
    def type_in(nodes: Sequence[Node]) -> str:
        return text_between(code, Span(code.span(nodes[0]).start, code.span(nodes[-1]).end))

    has_names = any(cell.nodes[1:] and cell.nodes[0].type == "identifier" for cell in listed.cells)
    for number, cell in enumerate(listed.cells):
        name = text_of(cell.nodes[0]) if has_names else ""
        typed = (it.nodes[1:] for it in listed.cells[number:] if it.nodes[1:])
        kind = type_in(next(typed, cell.nodes) if has_names else cell.nodes)
        passing = Passing.REST if kind.startswith("...") else Passing.POSITION
        yield Parameter("" if name == "_" else name, f"{name} {kind}".strip(), number, passing, kind)


RULES = GoSignatures()
