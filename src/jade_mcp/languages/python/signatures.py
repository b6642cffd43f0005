"""How Python declares parameters and passes arguments."""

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
    is_inside,
)
from jade_mcp.index.tally import Gap
from jade_mcp.languages.python.hierarchy import Hierarchy, Member
from jade_mcp.languages.python.nodes import Nodes, callee, enclosing, last_name
from jade_mcp.semantics.resolution import definition_of
from jade_mcp.semantics.search import Search
from jade_mcp.semantics.texts import Spot
from jade_mcp.syntax.parsing import parse
from jade_mcp.syntax.rules import Node, descendants, of_type, pick, text_of, words

# Decorators that leave the calling to the function's callers, with the arguments as they are.
_PLAIN = words("""staticmethod classmethod abstractmethod overload override final cache lru_cache contextmanager
    asynccontextmanager deprecated no_type_check atomic""")
_ACCESSORS = words("property cached_property classproperty setter getter deleter")
_TYPE_TESTS = words("isinstance issubclass super cast raises warns assertRaises assertRaisesRegex assertIsInstance")
_OWN_CLASS = ("cls", "type(self)", "self.__class__")
_SPLATS = {"list_splat": Passing.REST, "dictionary_splat": Passing.OTHER_KEYWORDS}
_TO_CALLEE = (("attribute", "attribute"), ("parenthesized_expression", ""))


class PythonSignatures(SignatureRules):
    """Keywords, the two separators, and methods that are called through their class."""

    languages = ("python",)
    header_frame = "def NAME(LIST): pass"
    line_comment = "#"
    effects = ("call", "await", "yield", "named_expression")
    closures = ("lambda",)
    bindings = (("assignment", "left"), ("pattern_list", ""), ("for_statement", "left"), ("as_pattern_target", ""))
    constructor = "__init__"
    called_implicitly = r"__\w+__"
    asks_for_overrides = False

    def header(self, code: Code, name: Node) -> Header | None:
        function = name.parent
        listed = code.listed(pick(function, "parameters")) if is_field(name, "name", "function_definition") else None
        if not function or not listed:
            return None
        whole, decorators = above(function, ("decorated_definition", "definition")), _decorators(function)
        is_member = _scope(whole) == "class_definition"
        parameters = list(_parameters(listed))
        if is_member and "staticmethod" not in decorators and parameters and parameters[0].is_positional:
            parameters[0] = parameters[0]._replace(passing=Passing.RECEIVER)
        wrapper = next((each for each in decorators if each not in _PLAIN), "")
        return Header(
            listed,
            parameters,
            pick(function, "body"),
            is_member,
            has_receiver=is_member and {"staticmethod", "classmethod"}.isdisjoint(decorators),
            is_accessor=not _ACCESSORS.isdisjoint(decorators),
            caveat=f"@{wrapper} may pass it other arguments" if wrapper else "",
        )

    def call(self, code: Code, name: Node) -> CallSite | None:
        called = above(name, *_TO_CALLEE, ("subscript", "value"))
        if is_field(called, "object", "attribute") and text_of(pick(called.parent, "attribute")) == "__init__":
            assert called.parent
            site = self._called(code, called.parent)
            return site._replace(passes_receiver=True) if site else None
        site, holder = self._called(code, called), pick(name.parent, "object")
        if not site:
            return None
        if not is_field(name, "attribute", "attribute") or text_of(holder) in _OWN_CLASS:
            is_in_class = name == called and _scope(name) == "class_definition"
            return site._replace(is_unbound=is_in_class or text_of(holder) in _OWN_CLASS)
        qualifier = last_name(holder) if text_of(holder) != "self" else None
        return site._replace(qualifier=code.span(qualifier).start) if qualifier else site

    def _called(self, code: Code, called: Node) -> CallSite | None:
        arguments = pick(called.parent, "arguments") if is_field(called, "function", "call") else None
        if not arguments or arguments.type != "generator_expression":
            return self.site(code, arguments)
        listed = code.listed(arguments)
        if not listed:
            return None
        # Its commas and its comments are the generator's own.
        cell = listed.cells[0]._replace(span=listed.inside)
        argument = Argument(listed.inside, needs_brackets=True)
        return CallSite(CommaList(listed.inside, [cell]), [argument])

    def argument(self, code: Code, nodes: Sequence[Node]) -> Argument:
        if nodes[0].type == "keyword_argument" and (value := pick(nodes[0], "value")):
            return super().argument(code, [value])._replace(keyword=text_of(pick(nodes[0], "name")))
        return super().argument(code, nodes)._replace(spread=_SPLATS.get(nodes[0].type))

    def is_variable(self, name: Node) -> bool:
        return not is_field(name, "attribute", "attribute") and not is_field(name, "name", "keyword_argument")

    def is_passive(self, name: Node, of_class: bool) -> bool:
        assignment = enclosing(name, "assignment") or enclosing(name, "augmented_assignment")
        if text_of(pick(assignment, "left")) == "__all__":
            return True
        if is_inside(name, "import_from_statement", "import_statement", "global_statement", "type"):
            return True
        used = above(name, *_TO_CALLEE)
        if is_field(used, "object", "attribute"):
            return of_class or text_of(pick(used.parent, "attribute")) in ("__name__", "__doc__", "cache_clear")
        holder = above(used, ("tuple", ""), ("as_pattern", ""), ("dotted_name", ""), ("binary_operator", "")).parent
        if not holder or not of_class:
            return False
        is_tested = holder.type == "argument_list" and text_of(callee(holder.parent)) in _TYPE_TESTS
        return is_tested or holder.type in ("except_clause", "comparison_operator", "class_pattern")

    def alias(self, name: Node) -> Node | None:
        imported = above(name, ("dotted_name", ""))
        return pick(imported.parent, "alias") if is_field(imported, "name", "aliased_import") else None

    def with_default(self, parameter: Parameter, value: str) -> Parameter:
        text = f"{parameter.text} = {value}" if parameter.type else f"{parameter.text}={value}"
        return parameter._replace(text=text, default=value, is_optional=True)

    def written(self, parameters: Sequence[Parameter], header: Header) -> list[ListItem]:
        items, last = [], Passing.RECEIVER
        for each in parameters:
            if last is Passing.POSITION and each.passing is not Passing.POSITION:
                items.append(ListItem("/"))
            if each.passing is Passing.KEYWORD and last < Passing.REST:
                items.append(ListItem("*"))
            items.append(ListItem(each.text, each.cell))
            last = each.passing
        return [*items, ListItem("/")] if last is Passing.POSITION else items

    def heir(self, name: Node) -> Node | None:
        bases = above(name, *_TO_CALLEE, ("subscript", "value")).parent
        return bases.parent if bases and is_field(bases, "superclasses", "class_definition") else None

    def class_of(self, name: Node) -> Node | None:
        return name.parent if is_field(name, "name", "class_definition") else None

    def has_constructor(self, declared: Node) -> bool:
        functions = descendants(pick(declared, "body") or declared, "function_definition", "class_definition")
        is_generated = not {"dataclass", "define", "frozen"}.isdisjoint(_decorators(declared))
        return is_generated or any(text_of(pick(each, "name")) == "__init__" for each in functions)

    def is_next_constructor(self, search: Search, heir: Spot, base: Node, constructor: Spot) -> bool:
        if above(base, *_TO_CALLEE, ("subscript", "value")).prev_named_sibling is None:
            return True
        if not (declared := search.documents.texts.declared_at(heir)):
            return False
        expression = f"super({declared.qualified}, {declared.qualified}()).__init__"
        targets = definition_of(search.documents, heir.path, expression, search.deadline)
        search.documents.remove_trailers()
        return any(each.place == constructor for each in targets)

    def base_calls(self, code: Code, declared: Node) -> Iterator[CallSite]:
        for called in _callees(declared):
            is_super = text_of(callee(pick(called, "object"))) == "super"
            if is_super and text_of(pick(called, "attribute")) == "__init__" and (site := self._called(code, called)):
                yield site

    def own_calls(self, code: Code, declared: Node) -> Iterator[CallSite]:
        for called in _callees(declared):
            if text_of(called) in (*_OWN_CLASS, "self.__init__") and (site := self._called(code, called)):
                yield site

    def inherited_calls(self, search: Search) -> Iterator[Gap]:
        texts = search.documents.texts
        hierarchy = Hierarchy(search.documents, search.index, Nodes(texts), search.deadline)
        for base in sorted(hierarchy.ancestors([Member(search.place, search.place)]) - {search.place}):
            text = texts.get(base.path)
            if not text or isinstance(parsed := parse(text.path, text.text), str):
                continue
            code = Code(parsed)
            declared = enclosing(code.node_at(base.offset), "class_definition")
            for site in self.own_calls(code, declared) if declared else ():
                yield Gap(f"a base may construct {search.name}", base.path, text.lines.number(site.listed.inside.start))

    def unsaid_implementations(self, search: Search) -> Iterator[Gap]:
        """Of a Protocol's method. Any class may fit one by chance, so these are named and not changed."""
        texts, ours = search.documents.texts, search.declaration
        owners = (it for it in texts.outline(search.place.path).declarations if ours and it.qualified == ours.container)
        if not ours or not any("Protocol" in each.signature for each in owners):
            return
        hierarchy = Hierarchy(search.documents, search.index, Nodes(texts), search.deadline)
        for member in hierarchy.members(search.name, search.files):
            fitted = hierarchy.protocols([member], search.name, [search.place.path])
            declared = texts.declared_at(member.place)
            if declared and member.place not in search.links.overrides() and (search.place.path, ours.line) in fitted:
                yield Gap(f"not changed, but fits {ours.container}", member.place.path, declared.line)


def _scope(node: Node) -> str:
    at = node.parent
    while at and at.type not in ("class_definition", "function_definition"):
        at = at.parent
    return at.type if at else ""


def _decorators(definition: Node) -> list[str]:
    marks = (each.named_children[0] for each in of_type(definition.parent, "decorator"))
    return [text_of(callee(each) if each.type == "call" else last_name(each)) or text_of(each) for each in marks]


def _callees(declared: Node) -> Iterator[Node]:
    """What a class's own code calls."""
    pending = list(declared.named_children)
    while pending:
        node = pending.pop()
        if node.type == "call" and (called := pick(node, "function")):
            yield called
        pending += [] if node.type == "class_definition" else node.named_children


def _parameters(listed: CommaList) -> Iterator[Parameter]:
    kinds = [cell.nodes[0].type for cell in listed.cells]
    passing = Passing.POSITION if "positional_separator" in kinds else Passing.EITHER
    for number, cell in enumerate(listed.cells):
        node = cell.nodes[0]
        if node.type in ("positional_separator", "keyword_separator"):
            passing = Passing.EITHER if node.type == "positional_separator" else Passing.KEYWORD
            continue
        text, default = text_of(node), text_of(node.child_by_field_name("value"))
        own = Passing.OTHER_KEYWORDS if text.startswith("**") else Passing.REST if text.startswith("*") else passing
        passing = Passing.KEYWORD if own is Passing.REST else passing
        name = text_of(next(descendants(node, "identifier"), None))
        yield Parameter(name, text, number, own, text_of(node.child_by_field_name("type")), default, bool(default))


RULES = PythonSignatures()
