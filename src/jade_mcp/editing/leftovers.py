"""Sorts the matches of a moved file's name that no edit has dealt with."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname, splitext
from typing import NamedTuple

from jade_mcp.editing.relocation import MoveRules, Relocation
from jade_mcp.index.roles import Role, role_of
from jade_mcp.platform.paths import is_under, joined
from jade_mcp.semantics.mentions import Mention, mentions_in
from jade_mcp.semantics.texts import Text
from jade_mcp.workspace.positions import line_start

_PATH_BEFORE = re.compile(r"[\w./-]*$")
_PATH_AFTER = re.compile(r"[\w./-]*")
# A name in a sentence, as opposed to one that a program reads.
_CITED = re.compile(r"(?:(?<![(=] )(?<![(=])`~?|^\s*#.*)[\w./-]*$")
# A comment or a line of a document that a tool acts on: a directive, or an example that is run as a test.
_ACTED_ON = re.compile(r"\s*(?://\w+:|>>> )")
_WINDOW = 200


class Leftovers(NamedTuple):
    """In each list the likeliest to name the old place come first. `code` is what only a server can judge."""

    strings: list[Mention]
    code: list[Mention]
    prose: list[Mention]
    others: list[Mention]


def sort_leftovers(move: Relocation, rules: Sequence[MoveRules]) -> Leftovers:
    patterns = [re.compile(pattern) for each in rules for pattern in each.names_in_strings()]
    ruled = {language for each in rules for language in each.languages}
    unruled = {move.language(path) for path in move.moves} - ruled - {""}
    found = Leftovers([], [], [], [])
    matches = [(_rank(move, mention, column, patterns), mention, column) for mention, column in _matches(move)]
    for rank, mention, column in sorted(matches):
        language, role = move.language(mention.path), role_of(mention.path)
        is_code = mention.region == "code" and language and role is not Role.CONFIG
        is_document = role in (Role.DOCS, Role.CHANGELOG) and language not in ruled
        is_cited = not is_code and _CITED.search(mention.text, max(0, column - _WINDOW), column)
        is_prose = mention.region == "comment" or is_document or (is_cited and language not in unruled)
        if is_prose and not _ACTED_ON.match(mention.text):
            found.prose.append(mention)
        elif is_code and language in ruled:
            found.others.append(mention)
        elif rank <= len(patterns):
            found.strings.append(mention)
        else:
            (found.code if is_code and language in unruled else found.prose).append(mention)
    return found


def _matches(move: Relocation) -> Iterator[tuple[Mention, int]]:
    """Each with its column."""
    for path in move.holding(move.word):
        text = move.before.text(path)
        for mention in mentions_in([Text(path, text)], move.name):
            if not move.is_understood(path, mention.offset):
                yield mention, mention.offset - line_start(text, mention.offset)


def _rank(move: Relocation, mention: Mention, column: int, patterns: Sequence[re.Pattern[str]]) -> int:
    """Lower for a surer sign that the old place is meant, and past the patterns for none."""
    line, first, last = mention.text, max(0, column - _WINDOW), column + _WINDOW
    start, end = _PATH_BEFORE.search(line, first, column), _PATH_AFTER.match(line, column, last)
    assert start and end
    is_quoted = line[start.start() - 1 : start.start()] in ("'", '"') and line[end.end() : end.end() + 1] in ("'", '"')
    if _is_old_path(move, mention.path, (start[0] + end[0]).rstrip("."), is_quoted):
        return 0
    for rank, pattern in enumerate(patterns):
        if any(match.start() <= column < match.end() for match in pattern.finditer(line, first, last)):
            return rank
    return len(patterns) + 1


def _is_old_path(move: Relocation, holder: str, written: str, is_quoted: bool) -> bool:
    """A path may start at the root, at its holder, or at some folder that only the program knows."""
    name, beside = basename(move.path), joined(dirname(holder), written)
    stem = name if move.is_folder else splitext(name)[0]
    if written.startswith(".") and (is_under(beside, move.path) or beside == joined(dirname(move.path), stem)):
        return joined(dirname(move.now(holder)), written) != move.now(beside) or beside not in move.moves
    namesakes = (each for each in (beside, beside + splitext(name)[1]) if each not in move.moves)
    if "/" in written and any(each in move.before.listing for each in namesakes):
        return False
    parts = [part for part in written.split("/") if part.strip(".")]
    last = name if name in parts else stem
    if last not in parts or not (move.is_folder or parts[-1] == last):
        return False
    folders = parts[: parts.index(last)]
    given, old = "/" + "/".join([*folders, name]), f"/{move.path}"
    # Alone, and with no ending, the name is most likely just a word.
    stands_out = folders or "." in last or (move.is_folder and (is_quoted or (given == old and "/" in written)))
    return bool(stands_out) and (given.endswith(old) or old.endswith(given))
