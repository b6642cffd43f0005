"""Sorts the matches of a moved file's name that no edit has dealt with."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname, splitext
from typing import NamedTuple

from jade_mcp.editing.relocation import MoveRules, Relocation
from jade_mcp.index.roles import Role, role_of
from jade_mcp.platform.paths import joined
from jade_mcp.semantics.mentions import Mention, mentions_in
from jade_mcp.semantics.texts import Text

_PATH_BEFORE = re.compile(r"[\w./-]*$")
_PATH_AFTER = re.compile(r"[\w./-]*")
# A name in a sentence, as opposed to one that a program reads.
_CITED = re.compile(r"(?:`~?|^\s*#.*)[\w./-]*$")


class Leftovers(NamedTuple):
    """`strings` may name the old place, the likeliest first. `code` is in a language that only a server can judge."""

    strings: list[Mention]
    code: list[Mention]
    prose: list[Mention]
    others: list[Mention]


def sort_leftovers(move: Relocation, rules: Sequence[MoveRules]) -> Leftovers:
    patterns = [re.compile(pattern) for each in rules for pattern in each.names_in_strings()]
    ruled = {language for each in rules for language in each.languages}
    unruled = {move.language(path) for path in move.moves} - ruled - {""}
    ranked: list[tuple[int, Mention]] = []
    found = Leftovers([], [], [], [])
    for mention, column in _matches(move):
        language, role = move.language(mention.path), role_of(mention.path)
        # Settings have no code: whatever stands in them is read as a string.
        region = "string" if (mention.region == "code" and role is Role.CONFIG) or not language else mention.region
        before = mention.text[:column]
        is_cited = (
            region == "string"
            and _CITED.search(before)
            and (language not in ruled or "`" in before[:-1] or "~" in before)
        )
        if region == "comment" or (role in (Role.DOCS, Role.CHANGELOG) and language not in ruled) or is_cited:
            found.prose.append(mention)
        elif region == "code" and language in ruled:
            found.others.append(mention)
        elif (rank := _rank(move, mention, column, patterns)) is not None:
            ranked.append((rank, mention))
        else:
            (found.code if region == "code" and language in unruled else found.prose).append(mention)
    found.strings.extend(mention for _, mention in sorted(ranked))
    return found


def _matches(move: Relocation) -> Iterator[tuple[Mention, int]]:
    """Each with its column."""
    for path in move.holding(move.word):
        text = move.before.text(path)
        for mention in mentions_in([Text(path, text)], move.word):
            if not move.is_understood(path, mention.offset):
                yield mention, mention.offset - text.rfind("\n", 0, mention.offset) - 1


def _rank(move: Relocation, mention: Mention, column: int, patterns: Sequence[re.Pattern[str]]) -> int | None:
    for rank, pattern in enumerate(patterns):
        if any(match.start() <= column < match.end() for match in pattern.finditer(mention.text)):
            return rank
    start, end = _PATH_BEFORE.search(mention.text[:column]), _PATH_AFTER.match(mention.text, column)
    assert start and end
    is_quoted = mention.text[end.end() : end.end() + 1] in ("'", '"')
    return 0 if _is_old_path(move, mention.path, (start[0] + end[0]).rstrip("."), is_quoted) else None


def _is_old_path(move: Relocation, holder: str, written: str, is_quoted: bool) -> bool:
    """A path may start at the root, at its holder, or at some folder that only the program knows."""
    name = basename(move.path)
    if written.startswith("."):
        beside = joined(dirname(holder), written)
        if beside in move.before.listing:
            return beside in move.moves and not (move.is_folder and holder in move.moves and name not in written)
    parts = [part for part in written.split("/") if part.strip(".")]
    for last in (name, splitext(name)[0]):
        if last in parts and (move.is_folder or parts[-1] == last):
            if parts == [last] and "/" not in written and "." not in last and not (move.is_folder and is_quoted):
                return False
            given, old = "/" + "/".join([*parts[: parts.index(last)], name]), f"/{move.path}"
            return given.endswith(old) or old.endswith(given)
    return False
