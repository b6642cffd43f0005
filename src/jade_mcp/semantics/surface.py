"""What other files can see of a file: the parts of its text whose change may break them."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from jade_mcp.semantics.family import Family
from jade_mcp.syntax.language import Language, language_of
from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.syntax.regions import regions_at

WORD = re.compile(r"[^\W\d][\w$]*")

_RESULT = re.compile(r"\b(?:return|yield)\b")
_DECLARED_RESULT = re.compile(r"\)\s*(?:->|:\s*\S)[^=]*(?:=>)?$")
_ASSIGNED = re.compile(r"\s*(?:const |let |var )?([\w$]+)\s*(?::[^=]+)?=(?!=)")
_LINE = re.compile(r"\S.*")
_IMPORT_WORDS = {"import", "from", "as", "type", "use", "static"}


def interfaces(text: str, outline: Outline, inferred: bool) -> dict[str, list[str]]:
    """Each declaration's text as callers meet it: without the body of a function, or the members of a type.

    Where types are `inferred`, the lines that make a function's result are part of its interface.
    """
    found: defaultdict[str, list[str]] = defaultdict(list)
    declarations = outline.declarations
    for number, each in enumerate(declarations):
        holes = (
            [each.body]
            if each.body
            else _members(each, (declarations[at] for at in range(number + 1, len(declarations))))
        )
        edges = [each.start, *(edge for hole in holes for edge in hole), each.end]
        pieces = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        if inferred and each.body and not _DECLARED_RESULT.search(each.signature):
            pieces += _results(text[each.body.start : each.body.end])
        found[each.qualified].append(" ".join(" ".join(pieces).split()))
    return dict(found)


def changed_attributes(path: str, before: str, after: str) -> set[str]:
    """The attributes that lost an assignment in a method, which may be all that declared them."""
    target = rf"\b(?:{'|'.join((language_of(path) or Language).self_names)})\.([\w$]+)"
    assignment = re.compile(target + r"(?:\s*,\s*[\w$.]+)*\s*(?::[^=\n]+)?=(?!=).*")
    gone = {match[0] for match in assignment.finditer(before)} - {match[0] for match in assignment.finditer(after)}
    return {name for each in gone for name in re.findall(target, each.partition("=")[0])}


def changed_imports(old: Outline, new: Outline) -> set[str]:
    """The imported names that went away or now come from elsewhere."""

    def bindings(outline: Outline) -> set[tuple[str, str, str]]:
        return {(each.module, *pair) for each in outline.imports for pair in each.names}

    return {local for _, _, local in bindings(old) - bindings(new)}


def statements_changed(
    path: str, before: str, old: Outline, after: str, new: Outline, family: Family, whole: Outline
) -> bool:
    """Whether code outside any declaration or import changed or went: an export list, a condition, a package clause.

    The texts may be excerpts. `whole` is the outline of all the file, from before the change.
    """
    if re.findall(family.directives, before) != re.findall(family.directives, after):
        return True
    imported = _IMPORT_WORDS.union(*(WORD.findall(f"{each.module} {each.names}") for each in whole.imports))
    kept, gone = Counter(line[0] for line in _loose_lines(after, new)), []
    for line in _loose_lines(before, old):
        kept[line[0]] -= 1
        if kept[line[0]] < 0 and not _only_imports(line[0], imported, whole):
            gone.append(line.start())
    return bool(gone) and "code" in regions_at(path, before, gone)


def _only_imports(line: str, imported: set[str], outline: Outline) -> bool:
    """A bare name may be a line of a long import, or of a long export list."""
    words = set(WORD.findall(line))
    declared = (each.name for each in outline.declarations if not each.depth)
    return words <= imported and ("import" in words or words.isdisjoint(declared))


def _loose_lines(text: str, outline: Outline) -> Iterator[re.Match[str]]:
    done = 0
    for each in outline.declarations:
        yield from _LINE.finditer(text, done, each.start)
        done = max(done, each.end)
    yield from _LINE.finditer(text, done)


def _results(body: str) -> list[str]:
    """The statements that return, and those that set a variable which they name."""
    statements = list(_statements(body))
    returning = [each for each in statements if _RESULT.search(each)]
    named = {word for each in returning for word in WORD.findall(each)}
    return returning + [each for each in statements if (match := _ASSIGNED.match(each)) and match[1] in named]


def _statements(body: str) -> Iterator[str]:
    """Each line, with the lines that continue it if it returns or assigns."""
    lines = body.split("\n")
    for number, line in enumerate(lines):
        if _RESULT.search(line) or _ASSIGNED.match(line):
            end = number + 1
            while end < len(lines) and _indent(lines[end]) > _indent(line):
                end += 1
            yield " ".join(lines[number:end])


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _members(owner: Declaration, following: Iterable[Declaration]) -> list[tuple[int, int]]:
    inside = itertools.takewhile(lambda each: each.depth > owner.depth, following)
    return [(each.start, each.end) for each in inside if each.depth == owner.depth + 1]
