"""Writes one match's replacement: the template with its holes filled, in the match's own layout where it can."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from jade_mcp.syntax.shapes.model import TOKEN
from jade_mcp.workspace.positions import Span, indentation


class Capture(NamedTuple):
    """What a hole held, with the matches in it already rewritten. `margin` is the indentation of its first line."""

    where: Span
    text: str
    margin: str
    is_list: bool
    kind: str = ""  # the type of its node, and of that node's parent
    held_by: str = ""


class Filling(NamedTuple):
    """A replacement, and where each hole's text is in it, by its number in the template."""

    text: str
    places: dict[int, Span]


def in_place(
    pattern: Sequence[str], template: Sequence[str], gaps: Sequence[str], comments: Sequence[str]
) -> list[str] | None:
    """The template in the layout of the match, if the two differ only at their ends.

    All three lists are plain text around holes; those of `gaps` are as the match has them.
    """
    if len(pattern) == 1 or pattern[1::2] != template[1::2] or any("\n" in part for part in template):
        return None
    old, new = ([TOKEN.findall(part) for part in parts[::2]] for parts in (pattern, template))
    if old[1:-1] != new[1:-1] or old[0][-1:] != new[0][-1:] or old[-1][:1] != new[-1][:1]:
        return None
    kept = list(gaps)
    if old[0] != new[0]:
        shared = _shared(old[0][::-1], new[0][::-1])
        found, written = _tokens(gaps[0], old[0], comments), list(TOKEN.finditer(template[0]))
        if "\n" in gaps[0][: found[-shared].start]:
            return None
        kept[0] = template[0][: written[-shared].start()] + gaps[0][found[-shared].start :]
    if old[-1] != new[-1]:
        shared = _shared(old[-1], new[-1])
        found, written = _tokens(gaps[-1], old[-1], comments), list(TOKEN.finditer(template[-1]))
        if "\n" in gaps[-1][found[shared - 1].end :]:
            return None
        kept[-1] = gaps[-1][: found[shared - 1].end] + template[-1][written[shared - 1].end() :]
    if any("".join(kept).count(comment) < comments.count(comment) for comment in comments):
        return None
    parts = list(template)
    parts[::2] = kept
    return parts


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    return len(list(takewhile(bool, map(eq, first, second))))


def _tokens(gap: str, wanted: Sequence[str], comments: Sequence[str]) -> list[Span]:
    """Where the pattern's tokens are in the match, which may have comments and separators between them."""
    for comment in comments:
        gap = gap.replace(comment, " " * len(comment))
    found: list[Span] = []
    for token in TOKEN.finditer(gap):
        if len(found) < len(wanted) and token[0] == wanted[len(found)]:
            found.append(Span(*token.span()))
    if len(found) < len(wanted):
        raise LookupError(wanted)
    return found


def laid_out(template: Sequence[str], captures: Mapping[str, Capture], margin: str, uses_tabs: bool) -> list[str]:
    """The template indented to its place, and without the separator or the line of a list that is empty."""
    parts = list(template)
    for at in range(1, len(parts), 2):
        if captures[parts[at]].is_list and not captures[parts[at]].text:
            if comma := re.match(r"\s*,\s*", parts[at + 1]):
                parts[at + 1] = parts[at + 1][comma.end() :]
            else:
                line = r"|\n[ \t]*\Z" if parts[at + 1].startswith("\n") else ""
                parts[at - 1] = re.sub(rf",\s*\Z{line}", "", parts[at - 1])
    width = min((len(found) for part in parts[::2] for found in re.findall(r"\n( +)", part)), default=0)
    for at in range(0, len(parts), 2):
        if uses_tabs and width:
            parts[at] = re.sub(r"(?<=\n) +", lambda spaces: spaces[0].replace(" " * width, "\t"), parts[at])
        parts[at] = re.sub(r"\n(?!\n)", lambda _: "\n" + margin, parts[at])
    return parts


def fill(parts: Sequence[str], captures: Mapping[str, Capture], margin: str, bracketed: Collection[int]) -> Filling:
    """`bracketed` are the numbers of the holes to put in parentheses, and 0 for the whole."""
    text, places = "(" if 0 in bracketed else "", {}
    for at, part in enumerate(parts):
        if at % 2 == 0:
            text += part
            continue
        capture = captures[part]
        here = indentation(text.rpartition("\n")[2]) if "\n" in text else margin
        held = _shifted(capture.text, capture.margin, here)
        held = f"({held})" if at in bracketed else held
        places[at] = Span(len(text), len(text) + len(held))
        text += held
    return Filling(text + (")" if 0 in bracketed else ""), places)


def _shifted(text: str, old: str, new: str) -> str:
    first, *rest = text.split("\n")
    moved = (new + line[len(old) :] if line.strip() and line.startswith(old) else line for line in rest)
    return "\n".join([first, *moved])
