"""Reads the edits that a server proposes, as splices into the text that it was shown."""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from jade_mcp.errors import Unsafe
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.mentions import word_pattern


class Replacement(NamedTuple):
    start: int
    end: int
    text: str


@dataclass
class Proposal:
    """`replacements` are in order and do not overlap, and come before `moves`. A move may be of a folder."""

    replacements: dict[str, list[Replacement]] = field(default_factory=dict)
    moves: list[tuple[str, str]] = field(default_factory=list)


def read_proposal(documents: Documents, edit: Any, moves: Sequence[tuple[str, str]] = ()) -> Proposal:
    """`moves` are those that the caller will make anyway; a server may name such a file by either path."""
    name, proposal = documents.server.name, Proposal(moves=list(moves))
    found: defaultdict[str, list[Replacement]] = defaultdict(list)

    def inside(uri: str) -> str:
        if (path := documents.path_of(uri)).startswith("/"):
            raise Unsafe(f"{name} would also edit {path}, which is outside the workspace")
        return path

    with documents.reading_reply():
        by_file = ((edit or {}).get("changes") or {}).items()
        steps = (edit or {}).get("documentChanges") or [{"textDocument": {"uri": u}, "edits": e} for u, e in by_file]
        for step in steps:
            if step.get("kind") == "rename":
                proposal.moves.append((inside(step["oldUri"]), inside(step["newUri"])))
            elif "kind" in step:
                raise Unsafe(f"{name} would {step['kind']} {inside(step['uri'])}", "Make this change by hand.")
            elif step["edits"]:
                path = _before_moves(inside(step["textDocument"]["uri"]), proposal.moves)
                found[path] += (
                    Replacement(*documents.span(path, e["range"]), "" + e["newText"]) for e in step["edits"]
                )
    for path, replacements in found.items():
        ordered = sorted(dict.fromkeys(replacements), key=lambda each: (each.start, each.end))
        if any(first.end > second.start for first, second in itertools.pairwise(ordered)):
            raise Unsafe(f"{name} proposed edits that overlap in {path}")
        proposal.replacements[path] = ordered
    return proposal


def spliced(text: str, replacements: list[Replacement]) -> str:
    pieces, done = [], 0
    for start, end, new in replacements:
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def renamed_sites(old_text: str, new_text: str, old: str, new: str) -> list[Replacement] | int:
    """The renames that turn one text into the other, or the offset of the first change that is no rename.

    Servers send anything from one edit per name to the whole file, so it is the result that is checked. Besides
    the bare name, a site may keep the old one as an alias or a field, or lose an alias that is now needless.
    """
    new_text = new_text.replace("\r\n", "\n")
    spellings = (f"{old}: {new}", f"{new}: {old}", f"{new} as {old}", f"{old} as {new}", new)
    starts = [match.start() for match in word_pattern(old).finditer(old_text)]
    ends = [*starts, len(old_text)]
    sites: list[Replacement] = []

    def follows(at: int, text: str) -> int:
        text = text.replace("\r\n", "\n")
        return at + len(text) if new_text.startswith(text, at) else -1

    at = follows(0, old_text[: ends[0]])
    if at < 0:
        return _first_difference(old_text, new_text)
    for start, next_start in zip(starts, ends[1:], strict=True):
        end = start + len(old)
        needless = [
            Replacement(start, end + len(tail), new)
            for tail in (f": {new}", f" as {new}")
            if word_pattern(old + tail).match(old_text, start)
        ]
        options = [Replacement(start, end, old), *(Replacement(start, end, each) for each in spellings), *needless]
        reached = ((each, follows(at, each.text + old_text[each.end : next_start])) for each in options)
        fitting = [
            (each, to) for each, to in reached if to >= 0 and _goes_on(new_text, to, next_start, old_text, old, new)
        ]
        if not fitting:
            return start
        site, at = fitting[0]
        sites += [site] * (site.text != old)
    return sites if at == len(new_text) else len(old_text)


def _goes_on(new_text: str, at: int, old_at: int, old_text: str, old: str, new: str) -> bool:
    return at == len(new_text) if old_at == len(old_text) else new_text.startswith((old, new), at)


def _first_difference(old_text: str, new_text: str) -> int:
    at = 0
    for offset, character in enumerate(old_text):
        if character == "\r" and old_text.startswith("\r\n", offset):
            continue
        if new_text[at : at + 1] != character:
            return offset
        at += 1
    return len(old_text)


def _before_moves(path: str, moves: list[tuple[str, str]]) -> str:
    for old, new in reversed(moves):
        if path == new or path.startswith(f"{new}/"):
            path = old + path[len(new) :]
    return path
