"""What a language tells the engine: how it declares parameters, and how it passes arguments."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import ClassVar, NamedTuple

from jade_mcp.editing.signature.lists import Code, CommaList, LastComma, ListItem
from jade_mcp.index.tally import Gap
from jade_mcp.semantics.search import Search
from jade_mcp.semantics.texts import Spot
from jade_mcp.syntax.rules import Node, descendants, text_of
from jade_mcp.workspace.positions import Span


class Passing(IntEnum):
    """How a parameter takes its argument, in the order in which a list declares them."""

    RECEIVER = 0
    POSITION = 1
    EITHER = 2
    REST = 3
    KEYWORD = 4
    OTHER_KEYWORDS = 5


class Parameter(NamedTuple):
    """`name` is empty for a pattern or a bare type. `text` declares it by itself, and `cell` is its place in a list."""

    name: str
    text: str
    cell: int | None
    passing: Passing = Passing.POSITION
    type: str = ""
    default: str = ""
    is_optional: bool = False

    @property
    def is_positional(self) -> bool:
        return self.passing in (Passing.POSITION, Passing.EITHER)

    @property
    def is_variadic(self) -> bool:
        return self.passing in (Passing.REST, Passing.OTHER_KEYWORDS)


class Header(NamedTuple):
    """One declaration of a function's parameters."""

    listed: CommaList
    parameters: Sequence[Parameter]
    body: Node | None
    is_member: bool = False
    # Whether a call through its type passes the receiver first.
    has_receiver: bool = False
    # Whether it says that it overrides or implements another.
    overrides: bool = False
    # Whether it is used like a field, so that the language fixes its parameters.
    is_accessor: bool = False
    # Why it may be called in ways that its calls do not show.
    caveat: str = ""


class Argument(NamedTuple):
    """`value` is without the keyword. A `spread` fills the parameters of that kind."""

    value: Span
    keyword: str = ""
    spread: Passing | None = None
    has_effects: bool = False
    is_constant: bool = False
    # Whether it may go without brackets only while it is alone.
    needs_brackets: bool = False


class CallSite(NamedTuple):
    """A call. Each argument is in the cell of the same number."""

    listed: CommaList
    arguments: Sequence[Argument]
    # Whether the first argument is for the receiver: always, if the function has one, or if `qualifier` is a type.
    passes_receiver: bool = False
    is_unbound: bool = False
    qualifier: int | None = None
    # Whether it is a link in a doc comment, with types for arguments.
    is_citation: bool = False


class SignatureRules(ABC):
    """One language's declarations and calls. A `name` is the node of a name that stands for the function."""

    languages: ClassVar[tuple[str, ...]]
    # Code in which `NAME` is declared with the parameters `LIST`, and code that holds the expression `CALL`.
    header_frame: ClassVar[str]
    call_frame: ClassVar[str] = "CALL"
    line_comment: ClassVar[str] = "//"
    # How a list ends, and how one does whose last parameter takes all further arguments, if that differs.
    last_comma: ClassVar[LastComma] = "as it was"
    comma_after_rest: ClassVar[LastComma | None] = None
    # The types of nodes that do something when they are evaluated, of those that put that off, and of literals.
    effects: ClassVar[tuple[str, ...]]
    closures: ClassVar[tuple[str, ...]]
    literals: ClassVar[str] = r"(?:.*_)?(?:literal|string|number|integer|float|true|false|none|null|nil|undefined)"
    # The types of nodes that read a variable.
    variables: ClassVar[tuple[str, ...]] = ("identifier",)
    # The types and the fields that lead up from a name to the statement or the list that binds it.
    bindings: ClassVar[tuple[tuple[str, str], ...]]
    # The name of the member that a call of a class runs. If empty, a server finds a constructor's calls itself.
    constructor: ClassVar[str] = ""
    # A pattern for the names of members that the language or its library calls.
    called_implicitly: ClassVar[str] = "(?!)"
    # What to pass for an argument that is left out, where a call may have too few or too many.
    omitted: ClassVar[str] = ""
    # Whether declarations of one name in one scope are different functions.
    has_overloads: ClassVar[bool] = False
    # Whether it takes the server to tell which members override each other.
    asks_for_overrides: ClassVar[bool] = True

    @abstractmethod
    def header(self, code: Code, name: Node) -> Header | None:
        """The declaration that this is the name of."""

    @abstractmethod
    def call(self, code: Code, name: Node) -> CallSite | None:
        """The call that this is the callee of."""

    def is_passive(self, name: Node, of_class: bool) -> bool:
        """Whether this use cannot lead to a call, as an import cannot."""
        return False

    def alias(self, name: Node) -> Node | None:
        """The new name that this use binds to the function."""
        return None

    def is_unparsed(self, name: Node) -> bool:
        """Whether the grammar leaves the code around it as mere tokens."""
        return False

    def call_in_tokens(self, site: CallSite, before: str) -> CallSite | None:
        """Complete a call that was parsed by itself, given the text before its name."""
        return site

    def citation(self, text: str, end: int) -> CallSite | None:
        """The parameter types that a doc comment gives after the name that ends here."""
        return None

    def fitted(self, parameter: Parameter, header: Header, path: str) -> Parameter:
        """A parameter from one declaration as another may declare it."""
        return parameter

    def with_default(self, parameter: Parameter, value: str) -> Parameter:
        """For a language in which a required parameter cannot follow an optional one."""
        return parameter

    def written(self, parameters: Sequence[Parameter], header: Header) -> list[ListItem]:
        """The items of a list that declares these in place of the header's own."""
        return [ListItem(each.text, each.cell) for each in parameters]

    def heir(self, name: Node) -> Node | None:
        """The class that has this use of a class as a base."""
        return None

    def class_of(self, name: Node) -> Node | None:
        """The class that this is the name of."""
        return None

    def has_constructor(self, declared: Node) -> bool:
        return False

    def is_next_constructor(self, search: Search, heir: Spot, base: Node, constructor: Spot) -> bool:
        """Whether the constructor of this base is the first that the class inherits."""
        return True

    def base_calls(self, code: Code, declared: Node) -> Iterator[CallSite]:
        """Where a class calls the constructor that it inherits."""
        yield from ()

    def own_calls(self, code: Code, declared: Node) -> Iterator[CallSite]:
        """Where a class makes another of its kind without writing its name."""
        yield from ()

    def inherited_calls(self, search: Search) -> Iterator[Gap]:
        """Where the bases of the class that is searched for do so."""
        yield from ()

    def unsaid_implementations(self, search: Search) -> Iterator[Gap]:
        """The members that may implement the one that is searched for, although nothing says so."""
        yield from ()

    def argument(self, code: Code, nodes: Sequence[Node]) -> Argument:
        """A plain one."""
        acting = (each for node in nodes for each in descendants(node, *self.effects, *self.closures))
        has_effects = any(each.type in self.effects for each in acting)
        is_constant = bool(re.fullmatch(self.literals, nodes[0].type)) and not self.names_in(nodes[0])
        value = Span(code.span(nodes[0]).start, code.span(nodes[-1]).end)
        return Argument(value, has_effects=has_effects, is_constant=is_constant or nodes[0].type in self.closures)

    def site(self, code: Code, arguments: Node | None) -> CallSite | None:
        listed = code.listed(arguments)
        return CallSite(listed, [self.argument(code, cell.nodes) for cell in listed.cells]) if listed else None

    def names_in(self, node: Node | None) -> set[str]:
        """The variables that some code reads or binds."""
        return (
            {text_of(each) for each in descendants(node, *self.variables) if self.is_variable(each)} if node else set()
        )

    def free_names(self, body: Node) -> set[str]:
        """Those that it does not bind first, as far as a plain declaration or assignment shows."""
        first: dict[str, Node] = {}
        for each in filter(self.is_variable, descendants(body, *self.variables)):
            first.setdefault(text_of(each), each)
        return {name for name, node in first.items() if not self._is_bound(node)}

    def _is_bound(self, name: Node) -> bool:
        holder = above(name, *self.bindings)
        values = (holder.child_by_field_name(field) for field in ("right", "value"))
        return holder != name and not any(text_of(name) in self.names_in(each) for each in values)

    def is_variable(self, name: Node) -> bool:
        """False for a member's name or a keyword, where the grammar gives those the same type."""
        return True


def is_field(node: Node, field: str, *parents: str) -> bool:
    """Whether the node is this field of a parent of one of these types."""
    return node.parent is not None and node.parent.type in parents and node.parent.child_by_field_name(field) == node


def above(node: Node, *steps: tuple[str, str]) -> Node:
    """Climb for as long as the node is one of these fields of its parent. A step with no field takes any child."""
    while (parent := node.parent) and any(
        parent.type == kind and (not field or is_field(node, field, kind)) for kind, field in steps
    ):
        node = parent
    return node


def is_inside(node: Node | None, *types: str) -> bool:
    while node and node.type not in types:
        node = node.parent
    return node is not None


def text_between(code: Code, span: Span) -> str:
    return code.parsed.text[span.start - code.shift : span.end - code.shift]
