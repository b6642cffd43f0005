"""pytest's fixtures, which are used by naming a parameter after them."""

import os
import re
from collections.abc import Iterator

from jade_mcp.languages.python.nodes import Nodes, callee, enclosing
from jade_mcp.platform.paths import is_under
from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.search import Search
from jade_mcp.syntax.rules import Node, pick, text_of

_FIXTURE = re.compile(r"(?m)^\s*@(?:\w+\.)*(?:yield_)?fixture\b")
_RENAMED = re.compile(r"\bname\s*=")
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$")
_TAKING_NAMES = ("usefixtures", "getfixturevalue", "lazy_fixture", "lf", "parametrize")
_PARAMETERS = ("typed_parameter", "default_parameter", "typed_default_parameter")


def fixture_uses(search: Search, nodes: Nodes, ours: list[Mention]) -> list[Mention]:
    """If the symbol is a fixture: those that override it or that it overrides, and every request for any of them."""
    home = next((each for each in ours if each.place == search.place), None)
    if not home or not _declares_fixture(nodes.at(home)):
        return []
    fixtures = [each for each in search.mentions if _declares_fixture(nodes.at(each))]
    # A fixture is also on offer wherever it is imported.
    family = [home]
    scopes = {_scope(each.path) for each in ours if each is home or enclosing(nodes.at(each), "import_from_statement")}
    while joining := [it for it in fixtures if it not in family and any(_overlap(_scope(it.path), s) for s in scopes)]:
        family += joining
        scopes |= {_scope(each.path) for each in joining}
    return family + [each for each in requests(search, nodes) if any(is_under(each.path, scope) for scope in scopes)]


def stray_requests(search: Search, nodes: Nodes) -> list[Mention]:
    """If the symbol is a fixture: the requests for its name that no fixture's place accounts for."""
    home = next((each for each in search.mentions if each.place == search.place), None)
    if not home or not _declares_fixture(nodes.at(home)):
        return []
    scopes = [_scope(each.path) for each in search.mentions if _declares_fixture(nodes.at(each))]
    return [each for each in requests(search, nodes) if not is_under(each.path, *scopes)]


def requests(search: Search, nodes: Nodes) -> Iterator[Mention]:
    for mention in search.mentions:
        node = nodes.at(mention)
        if node and (_names_a_fixture(node) if mention.region == "string" else _is_injected(node)):
            yield mention


def _scope(path: str) -> str:
    """The file or folder in which a fixture of this file is on offer. Any other module is taken for a plugin."""
    folder, name = os.path.split(path)
    return folder if name == "conftest.py" else path if _TEST_FILE.search(path) else ""


def _overlap(scope: str, other: str) -> bool:
    return is_under(scope, other) or is_under(other, scope)


def _decorators(function: Node) -> str:
    outer = function.parent
    return "\n".join(text_of(each) for each in outer.children if each.type == "decorator") if outer else ""


def _declares_fixture(node: Node | None) -> bool:
    if not node or not node.parent or node.parent.type != "function_definition":
        return False
    decorators = _decorators(node.parent)
    return bool(_FIXTURE.search(decorators)) and not _RENAMED.search(decorators)


def _is_injected(node: Node) -> bool:
    """Whether it is a parameter of a test or of a fixture."""
    if node.parent and node.parent.type in _PARAMETERS and node.parent.children[0] == node:
        node = node.parent
    function = node.parent.parent if node.parent and node.parent.type == "parameters" else None
    if not function:
        return False
    return text_of(pick(function, "name")).startswith("test") or bool(_FIXTURE.search(_decorators(function)))


def _names_a_fixture(node: Node) -> bool:
    call = enclosing(node, "call")
    called, arguments = text_of(callee(call)), pick(call, "arguments")
    if called != "parametrize" or not arguments:
        return called in _TAKING_NAMES
    keyword = enclosing(node, "keyword_argument")
    is_first = node.end_byte <= arguments.named_children[0].end_byte
    return is_first or text_of(pick(keyword, "name")) in ("indirect", "argnames")
