"""What the server and the matching process say to each other, and how patterns spell their holes."""

import re
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from jade_mcp.errors import BadArgument
from jade_mcp.syntax.language import PatternRules
from jade_mcp.workspace.positions import Span

HOLE = re.compile(r"(?<![\w$])(?:\$\$\$(?:[A-Z_][A-Z0-9_]*)?|\$\$?[A-Z_][A-Z0-9_]*)(?![\w$])")
TOKEN = re.compile(r"\w+|\S")


class Shape(NamedTuple):
    """A pattern in which every hole has a name. `template` alternates plain text and such names, if it is a rewrite."""

    pattern: str
    template: tuple[str, ...] | None = None

    @classmethod
    def of(cls, pattern: str, new_text: str | None = None) -> "Shape":
        numbers = count()

        def named(hole: re.Match[str]) -> str:
            name = hole[0].lstrip("$")
            # The matcher forgets what a nameless hole held, and a rewrite must account for all of a match.
            return hole[0] if name and name[0] != "_" else f"{hole[0].removesuffix(name)}UNNAMED{next(numbers)}"

        pattern = HOLE.sub(named, _flush(pattern))
        if not HOLE.sub("", pattern).strip():
            raise BadArgument("the pattern would match everything", "Send code with holes, such as f($X, $$$REST).")
        return cls(pattern, None if new_text is None else _template(_flush(new_text), HOLE.findall(pattern)))

    @property
    def words(self) -> list[str]:
        """Those that every match holds, the longest first."""
        return sorted(set(re.findall(r"\w+", HOLE.sub(" ", self.pattern))), key=lambda word: (-len(word), word))

    @property
    def lookalike(self) -> str:
        """A regular expression for text that may be a match, where no tree can tell."""
        pieces = (TOKEN.findall(piece) for piece in HOLE.split(self.pattern))
        return r"(?s:.*?)".join(r"(?:\n|\s)*".join(map(_escaped, piece)) for piece in pieces if piece)


class Document(NamedTuple):
    """A text to match in. `code` is as long as `text`, with all that is not code blanked."""

    language: str
    rules: PatternRules
    text: str
    code: str
    blocks: Sequence[Span] = ()  # of embedded code, outside which nothing matches
    expressions: Sequence[Span] = ()  # code in the markup around those
    filler: str = ""  # what stands in for the last statement of a block that may not be empty


class Occurrence(NamedTuple):
    """A match, and what replaces it or why it is `left`. The `new` of a match includes those nested in it."""

    start: int
    end: int
    new: str = ""
    left: str = ""


class Matched(NamedTuple):
    """What one document holds. `unread` are stretches that the grammar could not make out."""

    sites: Sequence[Occurrence] = ()
    unread: Sequence[Span] = ()
    misfit: str = ""  # why the pattern is not one of this language


def _escaped(token: str) -> str:
    return token if token.isalnum() or not token.isascii() else re.escape(token)


def _flush(code: str) -> str:
    """Without the indentation that it was copied with."""
    lines = code.replace("\r\n", "\n").strip("\n").split("\n")
    margin = lines[0][: len(lines[0]) - len(lines[0].lstrip())]
    return "\n".join(line.removeprefix(margin) for line in lines).rstrip()


def _template(text: str, holes: Sequence[str]) -> tuple[str, ...]:
    names = sorted({hole.lstrip("$") for hole in holes}, key=len, reverse=True)
    nameless = (hole.lstrip("$") for hole in holes if hole.startswith("$$$UNNAMED"))
    known = "|".join(names) or "(?!)"
    parts, at = [""], 0
    for found in re.finditer(
        rf"\\(?P<plain>\$+)(?=[A-Z])|\${{1,3}}(?P<name>{known})(?![A-Z0-9]|_[A-Z])|{HOLE.pattern}", text
    ):
        parts[-1] += text[at : found.start()]
        at = found.end()
        if found["plain"]:
            parts[-1] += found["plain"]
        elif name := found["name"] or (next(nameless, "") if found[0] == "$$$" else ""):
            parts += [name, ""]
        else:
            captured = ", ".join(dict.fromkeys(hole for hole in holes if "UNNAMED" not in hole)) or "nothing"
            raise BadArgument(
                f"newText has {found[0]}, but the pattern captures {captured}",
                rf"For the text itself write \{found[0]}.",
            )
    parts[-1] += text[at:]
    return tuple(parts)
