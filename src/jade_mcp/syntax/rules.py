"""The vocabulary in which a language says where its declarations and imports are in a syntax tree."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from jade_mcp.syntax.model import Import

if TYPE_CHECKING:
    from tree_sitter import Node as Node
else:
    Node = object  # so that describing a language loads no parser

# The kind of a name that a statement binds but that is no declaration, such as one that it imports.
UNLISTED = "unlisted"
TEST = "test"  # the kind of what `Grammar.tests` finds
# How the name of a test class ends, for languages that name a file after its class.
TEST_CLASS = r"[a-z0-9](?:Tests?|Spec|Suite|IT)"
# A pattern for the value of `name` in these tables of a manifest that is written in tables.
NAME_IN_TABLE = r"""(?ms)^\[(?:{})\](?:(?!^\[).)*?^name\s*=\s*["']([^"']+)"""


class Found(NamedTuple):
    """One name that a statement declares."""

    name: Node
    kind: str
    body: Node | None = None  # the implementation, searched only for nested functions and types
    members: Sequence[Node] = ()  # the nodes whose children are its members
    label: str = ""  # the name, where it is not the text of `name`
    owner: str = ""  # the container that the statement itself names, such as a receiver
    scope: str | None = None  # the container that its members get, where that is not its own name
    part: Node | None = None  # its own piece of a statement that declares several names, if it has one
    first: Node | None = None  # where it starts, if that is before the statement
    last: Node | None = None  # where it ends, if that is past the statement
    is_alias: bool = False  # a second name for what the statement declares, such as the tag in a typedef


Rule = Callable[[Node], Iterable[Found]]
ImportRule = Callable[[Node], Iterable[Import]]


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def unless_private(name: str, head: str, parent_kind: str) -> bool:
    return "private" not in head.split()


@dataclass(frozen=True)
class Grammar:
    """Where a tree-sitter grammar comes from and how to read its trees. Sets hold node types."""

    module: str  # the wheel's module, or a name in the language pack when `function` is empty
    function: str = "language"
    declarations: Mapping[str, Rule] = field(default_factory=dict)
    # Tests that are calls with a title, not declarations. They count only in saying what an edit changed.
    tests: Mapping[str, Rule] = field(default_factory=dict)
    # For text whose structure is not its tree's: each declaration's first node, and its depth.
    sections: Callable[[Node], Iterable[tuple[Node, Found, int]]] | None = None
    # Their children are declarations of the enclosing scope.
    groups: frozenset[str] = frozenset()
    # They belong to the extent of the declaration inside them: `export`, `template<T>`.
    wrappers: frozenset[str] = frozenset()
    # Groups that are one statement with their only child unless they hold parentheses: `var ( … )`.
    keyword_groups: frozenset[str] = frozenset()
    decorators: frozenset[str] = frozenset()
    decorator_text: bytes = b""  # where the type alone does not tell a decorator
    # Whether decorators can be siblings of what they decorate, rather than its children.
    decorators_stand_alone: bool = False
    # Nodes that a declaration's decorators may be inside of.
    modifiers: frozenset[str] = words("modifiers")
    comments: frozenset[str] = words("comment")
    # A comment directly above a declaration is its doc comment if it matches this.
    doc_comment: bytes = b""
    # A comment that matches this belongs to the next declaration even across blank lines.
    binding_comment: bytes = rb"(?!)"
    strings: frozenset[str] = words("string")
    interpolations: frozenset[str] = frozenset()
    # Code is searched for nested declarations only where this matches.
    nested_hint: bytes = b""
    # Whether a name is public, given the text before it in its statement and the kind of its parent.
    public: Callable[[str, str, str], bool] = unless_private
    # A lone `private` or `public`, which holds for the members after it.
    access_markers: frozenset[str] = frozenset()
    # Given the root, whether a top-level name is made public by a statement other than its own.
    exported: Callable[[Node], Callable[[str], bool]] | None = None
    # For each node that can have bases: paths to the lists of them, then one to its name or to what stands for that.
    bases: Mapping[str, str] = field(default_factory=dict)
    imports: Mapping[str, ImportRule] = field(default_factory=dict)
    # Matches the first token of every import.
    import_hint: bytes = b""
    package: Callable[[Node], str] | None = None
    # What stands in for the last statement of a block that may not be empty.
    filler: str = ""
    # Groups that may not be empty, and go with their last member.
    collapsing: frozenset[str] = frozenset()
    # Whether a statement would run on into the other once they are neighbours, for want of a semicolon.
    runs_into: Callable[[Node, Node], bool] | None = None
    # Why a declaration cannot be deleted by itself, if it cannot.
    needed_by_others: Callable[[Node], str] | None = None
    # Whether lines of `#if` and `#endif` choose what is compiled. They need not nest with the statements.
    conditionals: bool = False
    # Valid syntax that the grammar does not know: patterns, and what to put for their first group, padded with spaces.
    repairs: tuple[tuple[bytes, bytes | Callable[[bytes], bytes]], ...] = ()
    # False where an error in the tree says nothing of the text's validity.
    judges_syntax: bool = True
    # An upper bound on the nesting that the grammar's scanner must remember, for those that crash on too much.
    nesting: Callable[[str], int] | None = None


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode("utf-8", "replace") if node else ""


def pick(node: Node | None, path: str) -> Node | None:
    """Follows `a/b|c`: each step is a field or else a child's type, and `|` separates whole alternatives."""
    for alternative in path.split("|"):
        at = node
        for step in alternative.split("/"):
            if at is not None:
                at = at.child_by_field_name(step) or next((child for child in at.children if child.type == step), None)
        if at is not None:
            return at
    return None


def of_type(node: Node | None, *types: str) -> list[Node]:
    return [child for child in node.children if child.type in types] if node else []


def present(*nodes: Node | None) -> list[Node]:
    return [node for node in nodes if node is not None]


def descendants(node: Node, *types: str) -> Iterator[Node]:
    """The outermost nodes of these types, `node` included, in source order."""
    pending = [node]
    while pending:
        at = pending.pop()
        if at.type in types:
            yield at
        else:
            pending.extend(reversed(at.named_children))


def unquoted(node: Node | None) -> str:
    text = text_of(node)
    return text[1:-1] if len(text) > 1 and text[0] + text[-1] in ('""', "''", "``", "<>") else text


def named(kind: str, name: str = "name", body: str = "", members: str = "") -> Rule:
    """The rule for a statement that declares one name. The arguments after `kind` are paths for `pick`."""

    def rule(node: Node) -> Iterator[Found]:
        if found := pick(node, name):
            inside = present(pick(node, members)) if members else ()
            yield Found(found, kind, pick(node, body) if body else None, inside)

    return rule


def function(kind: str = "function", name: str = "name", body: str = "body") -> Rule:
    return named(kind, name, body=body)


def container(kind: str, name: str = "name", members: str = "body") -> Rule:
    return named(kind, name, members=members)


def titled_test(callee: str, title: Node | None, body: Node | None, callees: str) -> Iterator[Found]:
    """A call such as `it("adds", …)`, if the pattern `callees` matches the start of what it calls."""
    if title and body and re.match(callees, callee):
        yield Found(title, TEST, members=[body], label=f'"{" ".join(unquoted(title).split())}"')


def variable_kind(name: Node) -> str:
    """For languages in which only capitals mark a constant."""
    return "constant" if text_of(name).isupper() else "variable"


def package_from(statement: str, *name_types: str) -> Callable[[Node], str]:
    """Reads the package from top-level statements. Chained clauses add up."""

    def package(root: Node) -> str:
        return ".".join(text_of(name) for node in of_type(root, statement) for name in of_type(node, *name_types))

    return package
