"""Naming a declaration, and finding the one that a name means."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator

from jade_mcp.errors import Advice, Ambiguous, BadArgument, NotFound, nearest
from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.syntax.outline import changed_parts
from jade_mcp.syntax.outline import outline as parse
from jade_mcp.syntax.parsing import grammar_of
from jade_mcp.syntax.rules import TEST
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import as_shown

_AT_LINE = re.compile(r"(.*)@([0-9]{1,9})(?:\.([1-9][0-9]{0,8}))?", re.DOTALL)
_SEPARATOR = re.compile(r"::|#|->|\\")
_CANDIDATES_SHOWN = 20

_LOST_SOUGHT = 200
_OwnTexts = dict[str, tuple[str | None, list[str]]]


def symbol_id(path: str, outline: Outline, declaration: Declaration) -> str:
    """An id that `locate` resolves to this declaration."""
    return f"{path}::{symbol_name(outline, declaration)}"


def symbol_ids(path: str, outline: Outline) -> list[str]:
    """`symbol_id` of every declaration, in one pass."""
    namesakes = defaultdict(list)
    for each in outline.declarations:
        namesakes[each.qualified].append(each)
    return [f"{path}::{_among(namesakes[each.qualified], each)}" for each in outline.declarations]


def symbol_name(outline: Outline, declaration: Declaration) -> str:
    """The part of the id after the path."""
    alike = (each for each in outline.declarations if each.name == declaration.name)
    return _among([each for each in alike if each.qualified == declaration.qualified], declaration)


def _among(namesakes: list[Declaration], declaration: Declaration) -> str:
    """`Name`, else `Name@7`, else `Name@7.2` for the second of that name on line 7."""
    if len(namesakes) <= 1:
        return declaration.qualified
    first, past = (bisect_left(namesakes, declaration.line + step, key=lambda each: each.line) for step in (0, 1))
    place = f".{namesakes.index(declaration, first) - first + 1}" if past - first > 1 else ""
    return f"{declaration.qualified}@{declaration.line}{place}"


def split_id(symbol_id: str) -> tuple[str, str]:
    path, separator, name = symbol_id.strip().partition("::")
    if not (path and separator and name):
        raise BadArgument(f"{symbol_id!r} is not a symbol id", "Send path::Name or path::Class.method.")
    return path, name


def dotted(name: str) -> str:
    """`Class::method` and `Class#method` as `Class.method`."""
    return name[:1] + _SEPARATOR.sub(".", name[1:])


def candidates(outline: Outline, name: str) -> list[Declaration]:
    """What `name` could mean: a whole qualified name if one fits, else the tail of any."""
    if (found := _named(outline, name)) or not (at_line := _AT_LINE.fullmatch(name)):
        return found
    line = int(at_line[2])
    named = _named(outline, at_line[1]) if at_line[1] else list(outline.declarations)
    holding = [each for each in named if each.first_line <= line <= each.last_line]
    holding = [each for each in holding if each.line == line] or holding
    if not holding:
        # The line is only there to tell namesakes apart, and edits above move it.
        return named if at_line[1] else []
    if at_line[3]:
        return holding[int(at_line[3]) - 1 :][:1]
    innermost = max(each.depth for each in holding)
    return [each for each in holding if each.depth == innermost]


def locate(source: Source, outline: Outline, name: str) -> Declaration:
    """The one declaration that `Name`, `Class.method`, `Class::method` or `Name@line` means in this file."""
    name = name.strip()
    found = candidates(outline, name)
    if len(found) == 1:
        return found[0]
    if found:
        listed = [f"{symbol_id(source.path, outline, each)}  {each.signature}" for each in found[:_CANDIDATES_SHOWN]]
        more = [f"and {len(found) - len(listed)} more"] if len(found) > len(listed) else []
        raise Ambiguous(
            f"{name} names {len(found)} declarations in {source.path}",
            "Send one of these ids.",
            detail="\n".join(listed + more),
        )
    near = _near(outline, name)
    doubt = f"; {outline.fallback}" if outline.fallback else "; it has syntax errors" if outline.has_errors else ""
    raise NotFound(
        f"no {name} in {source.path}{doubt}" + (f" (did you mean {', '.join(near)}?)" if near else ""),
        Advice("outline lists the file's declarations.", "outline"),
        Advice("find searches every file for a name.", "find"),
    )


def enclosing(outline: Outline, line: int) -> Declaration | None:
    """The innermost declaration that holds `line`."""
    holding = (each for each in outline.declarations if each.first_line <= line <= each.last_line)
    return max(holding, key=lambda each: each.depth, default=None)


def public_symbols(outline: Outline) -> list[Declaration]:
    """The outermost declarations that other files may use."""
    return [each for each in outline.declarations if each.public and not each.depth and not each.name.startswith("__")]


def changed_symbols(path: str, before_text: str | None, after_text: str | None) -> list[tuple[str, str]]:
    """Pairs of `added`, `removed` or `changed` and a qualified name.

    A change counts for the innermost declaration alone; what was added or removed, for the outermost.
    """
    grammar = grammar_of(path, after_text or "")
    if grammar and not grammar.tests and (parts := changed_parts(path, before_text or "", after_text or "")):
        before, after = _own_texts(parts.old.text, parts.old_outline), _own_texts(parts.new.text, parts.new_outline)
    else:
        sides = before_text, after_text
        before, after = (_own_texts(text, Outline(tuple(_with_tests(path, text)))) if text else {} for text in sides)
    # Past code that it cannot read, a grammar may lose declarations that are still there.
    for known, other, text in ((before, after, after_text), (after, before, before_text)):
        missing = [name for name in known if name not in other]
        if missing and text and (kept := _still_written(known, missing, text)) and parse(path, text).has_errors:
            other |= kept
    changes = []
    for name, (parent, texts) in after.items():
        if name not in before:
            if parent is None or parent in before:
                changes.append(("added", name))
        elif texts != before[name][1]:
            changes.append(("changed", name))
    gone = (name for name, (parent, _) in before.items() if name not in after and (parent is None or parent in after))
    return changes + [("removed", name) for name in gone]


def _still_written(known: _OwnTexts, names: list[str], text: str) -> _OwnTexts:
    shown = as_shown(text)
    return {name: known[name] for name in names[:_LOST_SOUGHT] if all(piece in shown for piece in known[name][1])}


def own_spans(text: str, outline: Outline) -> list[list[tuple[int, int]]]:
    """For the file, then for each declaration: the stretches of the text that no nested declaration holds."""
    spans = [[(0, len(text))]]
    around = spans[:]
    for each in outline.declarations:
        del around[each.depth + 1 :]
        start, end = around[-1].pop()
        around[-1] += [(start, each.start), (max(start, each.end), end)]
        spans.append([(each.start, each.end)])
        around.append(spans[-1])
    return [[(start, end) for start, end in own if start < end] for own in spans]


def _own_texts(text: str, outline: Outline) -> _OwnTexts:
    """For each qualified name: the name around it, and its text with nested declarations left out."""
    found: _OwnTexts = {}
    around: list[str | None] = [None]
    for each, spans in zip(outline.declarations, own_spans(text, outline)[1:], strict=True):
        del around[each.depth + 1 :]
        pieces = (as_shown(text[start:end]).strip(" \t\n,") for start, end in spans)
        found.setdefault(each.qualified, (around[-1], []))[1].extend(filter(None, pieces))
        around.append(each.qualified)
    return found


def _with_tests(path: str, text: str) -> Iterator[Declaration]:
    """The declarations and the tests, named as `test "group > title"`. What a test declares is part of the test."""
    test_end = 0
    for each in parse(path, text, with_tests=True).declarations:
        if each.kind == TEST:
            test_end = max(test_end, each.end)
            yield each._replace(container="", name="test " + each.qualified.replace('"."', " > "))
        elif each.start >= test_end:
            yield each


def _named(outline: Outline, name: str) -> list[Declaration]:
    for spelling in dict.fromkeys((name, dotted(name))):
        ending = [each for each in outline.declarations if spelling.endswith(each.name)]
        whole = [each for each in ending if each.qualified == spelling]
        if found := whole or [each for each in ending if each.qualified.endswith(f".{spelling}")]:
            return found
    return []


def _near(outline: Outline, name: str) -> list[str]:
    last = dotted(name.partition("@")[0] or name).rpartition(".")[2]
    names = nearest(last, dict.fromkeys(each.name for each in outline.declarations), limit=3)
    near = [each for known in names for each in outline.declarations if each.name == known]
    return [symbol_name(outline, each) for each in near[:3]]
