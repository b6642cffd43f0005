"""How Java declares parameters and passes arguments."""

import re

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
from jade_mcp.syntax.rules import Node, pick, text_of
from jade_mcp.workspace.positions import Span

_CALLS = ("method_invocation", "object_creation_expression", "explicit_constructor_invocation", "enum_constant")
_CITED = re.compile(r"\(([\w\s.,\[\]]*)\)")
_TYPE_ARGUMENTS = re.compile(r"<.*>")
# Annotations that have nothing call the method.
_PLAIN = re.compile(r"Override|Deprecated|SuppressWarnings|SafeVarargs|Null\w+|No[nt][Nn]ull|\w*ReturnValue|Visible\w+")


class JavaSignatures(SignatureRules):
    """Overloads are separate methods, and the server finds a constructor's calls."""

    languages = ("java",)
    header_frame = "class C { void NAME(LIST) {} }"
    call_frame = "class C { Object o = CALL; }"
    effects = ("method_invocation", "object_creation_expression", "assignment_expression", "update_expression")
    closures = ("lambda_expression",)
    bindings = (("variable_declarator", "name"), ("enhanced_for_statement", "name"))
    called_implicitly = "main|toString|equals|hashCode|clone|finalize|(?:read|write)(?:Object|Resolve|Replace)"
    has_overloads = True

    def header(self, code: Code, name: Node) -> Header | None:
        method = name.parent
        is_declared = is_field(name, "name", "method_declaration", "constructor_declaration")
        listed = code.listed(pick(method, "parameters")) if is_declared else None
        if not method or not listed:
            return None
        modifiers = pick(method, "modifiers")
        marks = [text_of(pick(each, "name")) for each in (modifiers.named_children if modifiers else ())]
        caller = next((each for each in marks if each and not _PLAIN.fullmatch(each)), "")
        return Header(
            listed,
            [_parameter(cell.nodes[0], number) for number, cell in enumerate(listed.cells)],
            pick(method, "body"),
            is_member=method.type == "method_declaration",
            overrides="Override" in marks,
            caveat=f"what reads @{caller} may call it" if caller else "",
        )

    def call(self, code: Code, name: Node) -> CallSite | None:
        called = above(name, ("generic_type", ""), ("scoped_type_identifier", ""))
        call = called.parent
        if not call or call.type not in _CALLS or is_field(called, "object", "method_invocation"):
            return None
        return self.site(code, pick(call, "arguments"))

    def citation(self, text: str, end: int) -> CallSite | None:
        if not (cited := _CITED.match(text, end)):
            return None
        types = re.compile(r"[^,\s](?:[^,]*[^,\s])?").finditer(text, *cited.span(1))
        cells = [ListCell(Span(*each.span()), ()) for each in types]
        arguments = [Argument(cell.span) for cell in cells]
        return CallSite(CommaList(Span(*cited.span(1)), cells), arguments, is_citation=True)

    def is_passive(self, name: Node, of_class: bool) -> bool:
        return is_inside(name, "import_declaration")

    def is_variable(self, name: Node) -> bool:
        return not is_field(name, "field", "field_access") and not is_field(name, "name", "method_invocation")


def _parameter(node: Node, number: int) -> Parameter:
    """Its `type` is as a doc comment cites it."""
    if node.type == "receiver_parameter":
        return Parameter("this", text_of(node), number, Passing.RECEIVER)
    is_rest = node.type == "spread_parameter"
    written = next(each for each in node.named_children if each.type != "modifiers")
    kind = _TYPE_ARGUMENTS.sub("", text_of(written)) + ("..." if is_rest else text_of(pick(node, "dimensions")))
    name = text_of(pick(node, "name|variable_declarator/name"))
    return Parameter(name, text_of(node), number, Passing.REST if is_rest else Passing.POSITION, kind)


RULES = JavaSignatures()
