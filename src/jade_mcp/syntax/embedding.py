"""Code inside a file of another kind. It keeps its offsets and lines, so every place in it is a place in the file."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple

from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.model import Import
from jade_mcp.workspace.positions import Span

_FILLED = re.compile(r"[^\r\n]+")


class Embedded(NamedTuple):
    """The code in a file. `code` and `served` are as long as the file's text, with all else blanked."""

    language: str
    code: str
    blocks: tuple[Span, ...]  # where `code` has the file's own statements
    loose: tuple[Span, ...]  # code that `code` leaves out, such as the expressions of a template
    served: str  # for a server of `language`: `code`, and what of `loose` is sure to mean the same names there
    imports: tuple[Import, ...] = ()  # those that the file makes outside its blocks
    unread: str = ""  # what kind of code is in `loose`, if a server of `language` cannot check it
    false_alarms: str = "(?!)"  # a pattern for what such a server says only because it does not know the kind of file
    expressions: tuple[Span, ...] = ()  # the whole expressions of `language` that are outside the blocks


def embedded(path: str, text: str) -> Embedded | None:
    """None for a file that is all in one language."""
    language = language_of(path)
    found: Embedded | None = import_module(language.embedding).embedded(text) if language and language.guest else None
    return found


def blanked(text: str) -> str:
    return _FILLED.sub(lambda line: " " * len(line[0]), text)


def overlaid(text: str, pieces: Iterable[tuple[int, str]]) -> str:
    """Each piece takes the place of as many characters at its offset. One that overlaps the last is left out."""
    parts, done = [], 0
    for start, piece in sorted(pieces):
        if start >= done:
            parts += [text[done:start], piece]
            done = start + len(piece)
    return "".join(parts) + text[done:]


def within(spans: Iterable[Span], offset: int) -> bool:
    return any(start <= offset < end for start, end in spans)
