"""From what a caller typed to the declarations that it means."""

import re
from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from jade_mcp.errors import nearest
from jade_mcp.index.dependencies import Dependency
from jade_mcp.index.roles import precedence
from jade_mcp.index.symbols import dotted
from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.syntax.outline import outline as parse
from jade_mcp.workspace.text import decode

_NAME = r"[^\W\d][\w$]*[?!]?|\$[\w$]*"
_QUALIFIED = rf"(?:{_NAME})(?:(?:\.|::|#)(?:{_NAME}))*"
_WITH_RECEIVER = re.compile(r"(?:func\s*)?\((?:\w+\s+)?\*?(\w+)[^()]*\)[\s.]*(\w+)")
_AFTER_KEYWORD = re.compile(
    r"\b(?:(?:def|fn|func|fun|function\*?|class|struct|enum|interface|trait|type|object|module|record|const|let|var|val)"
    rf"\s+)+(?:<[^<>]*>\s*)?(?:self\.)?({_QUALIFIED})(?!\s*[\w*&])|\b(?:class|type|interface|const|var)\s+(\w+)\s+\w+\b(?!\()"
)
_BEFORE_BRACKET = re.compile(rf"({_QUALIFIED})\s*(?:<[^()]*>)?\s*[(=]")
_DECORATOR = re.compile(r"(?m)^\s*(?:@[\w.]+(?:\(.*\))?\s+|#\[.*\]\s*)+")
_NEAR_ENOUGH = 80
_KIND_SYNONYMS = {
    **dict.fromkeys(("func", "fn", "def", "function"), ("function", "method")),
    **dict.fromkeys(("const", "constant"), ("constant",)),
    **dict.fromkeys(("var", "variable"), ("variable", "constant", "field", "property")),
    "type": ("type", "class", "struct", "interface", "enum", "trait", "union", "record"),
    "class": ("class", "struct", "object", "record"),
    "interface": ("interface", "trait", "protocol"),
}


class Fit(StrEnum):
    """How closely the names found match the one asked for."""

    EXACT = "exact"
    ANY_CASE = "ignoring case"
    PART = "as a substring"
    NEAR = "as a near name"


class Hit(NamedTuple):
    """A declaration, with the file that holds it."""

    path: str
    outline: Outline
    declaration: Declaration


class Table(Protocol):
    """Where names are declared: the workspace's `Index`, or a dependency's."""

    def declaring(self, name: str) -> list[str]: ...
    def declared_in(self, names: Iterable[str]) -> set[str]: ...
    def names(self, holding: str = "") -> list[str]: ...
    def last_indexed(self, path: str) -> Outline: ...


class DependencyTable:
    """Parses only those of a dependency's files whose text holds the name."""

    def __init__(self, dependency: Dependency) -> None:
        self._files = {dependency.label(path): data for path, data in dependency.files(dependency.paths)}
        self._outlines: dict[str, Outline] = {}

    def declaring(self, name: str) -> list[str]:
        word = name.encode("utf-8", "replace")
        self._parse(path for path, data in self._files.items() if word in data)
        return sorted(self.declared_in([name]))

    def declared_in(self, names: Iterable[str]) -> set[str]:
        wanted = set(names)
        return {path for path, found in self._outlines.items() if any(d.name in wanted for d in found.declarations)}

    def names(self, holding: str = "") -> list[str]:
        word = holding.lower().encode("utf-8", "replace")
        self._parse(path for path, data in self._files.items() if word and word in data.lower())
        return list({each.name for found in self._outlines.values() for each in found.declarations})

    def last_indexed(self, path: str) -> Outline:
        return self._outlines[path]

    def _parse(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path not in self._outlines and (decoded := decode(self._files[path], path)):
                self._outlines[path] = parse(path, decoded[0])


def name_in(query: str) -> str:
    """The dotted name that a query asks for, be it a name or a pasted signature."""
    query = _DECORATOR.sub("", query).strip()
    if method := _WITH_RECEIVER.match(query):
        return f"{method[1]}.{method[2]}"
    named = _AFTER_KEYWORD.search(query.partition("(")[0]) or _BEFORE_BRACKET.search(query)
    return dotted(named[named.lastindex or 1] if named else query)


def kinds_meant(kind: str) -> tuple[str, ...]:
    kind = kind.strip().lower()
    return _KIND_SYNONYMS.get(kind, (kind,) if kind else ())


def look_up(
    table: Table, query: str, kinds: Sequence[str] = (), wanted: Callable[[str], bool] | None = None
) -> tuple[Fit, list[Hit]]:
    """The hits of the closest fit that has any, the likeliest first."""

    def hits(paths: Iterable[str], fits: Callable[[Declaration], bool]) -> list[Hit]:
        outlines = ((path, table.last_indexed(path)) for path in paths if not wanted or wanted(path))
        found = (Hit(path, outline, each) for path, outline in outlines for each in outline.declarations if fits(each))
        return sorted((hit for hit in found if not kinds or hit.declaration.kind in kinds), key=_likelihood)

    qualified = name_in(query)
    container, _, name = qualified.rpartition(".") if qualified.strip(".") == qualified else ("", "", qualified)
    # Keys, headings and selectors have dots and spaces in their own names.
    if query != name and (found := hits(table.declaring(query), lambda each: each.name == query)):
        return Fit.EXACT, found
    declared = hits(table.declaring(name), lambda each: each.name == name) if name else []
    if found := [hit for hit in declared if _is_within(hit, container)]:
        return Fit.EXACT, found

    lower, names = name.lower(), table.names(holding=name)
    holding = [each for each in names if lower in each.lower()] if name else []
    stages: list[tuple[Fit, Callable[[], list[str]]]] = [
        (Fit.ANY_CASE, lambda: [each for each in holding if len(each) == len(name)]),
        (Fit.PART, lambda: holding),
        (Fit.NEAR, lambda: nearest(name, names, limit=2, cutoff=_NEAR_ENOUGH)),
    ]
    for fit, produce in stages:
        ranks = {each: number if fit is Fit.NEAR else len(each) for number, each in enumerate(produce())}
        found = hits(sorted(table.declared_in(ranks)), lambda each, ranks=ranks: each.name in ranks)  # type: ignore[misc]
        if found := [hit for hit in found if _is_within(hit, container, str.lower)]:
            return fit, sorted(found, key=lambda hit: (precedence(hit.path), ranks[hit.declaration.name]))
        if declared and fit is Fit.ANY_CASE:
            # The name exists, only not in that container: most often it is inherited.
            return Fit.NEAR, declared
    return Fit.EXACT, []


def _is_within(hit: Hit, container: str, spelt: Callable[[str], str] = str) -> bool:
    """The container may be led by the file's package or module path, or by the end of either."""
    if not container:
        return True
    folder, _, file = hit.path.rpartition("/")
    modules = [hit.outline.package, folder.replace("/", "."), f"{folder.replace('/', '.')}.{file.partition('.')[0]}"]
    wholes = (f".{module}.{hit.declaration.container}".rstrip(".") for module in modules)
    return any(spelt(whole).endswith(spelt(f".{container}")) for whole in wholes)


def _likelihood(hit: Hit) -> tuple[int, bool, bool, int]:
    minor = hit.declaration.kind in ("field", "variable", "property", "key", "impl")
    return precedence(hit.path), bool(hit.outline.fallback), minor, hit.declaration.depth
