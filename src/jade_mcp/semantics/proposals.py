"""Reads the edits that a server proposes, as splices into the text that it was shown."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jade_mcp.errors import Unsafe
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_absolute, is_under
from jade_mcp.semantics import lsp
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.mentions import word_pattern
from jade_mcp.semantics.waiting import OffProtocol


class Replacement(NamedTuple):
    """New text for the characters `start:end`."""

    start: int
    end: int
    text: str


@dataclass
class Proposal:
    """`replacements` are in order and do not overlap, and come before `moves`. A move may be of a folder."""

    replacements: dict[str, list[Replacement]] = field(default_factory=dict)
    moves: list[tuple[str, str]] = field(default_factory=list)


def read_proposal(
    documents: Documents, edit: lsp.WorkspaceEdit | None, moves: Sequence[tuple[str, str]] = ()
) -> Proposal:
    """`moves` are those that the caller will make anyway; a server may name such a file by either path."""
    name, proposal = documents.server.name, Proposal(moves=list(moves))
    found: defaultdict[str, list[Replacement]] = defaultdict(list)

    def inside(uri: str) -> str:
        if documents.is_outside(path := documents.addresses.path_of(uri)):
            what = "outside the workspace" if is_absolute(path) else "part of an installed package"
            raise Unsafe(f"{name} would also edit {path}, which is {what}")
        return path

    def take(uri: str, edits: Sequence[lsp.TextEdit | lsp.AnnotatedTextEdit | lsp.SnippetTextEdit]) -> None:
        path = _before_moves(inside(uri), proposal.moves) if edits else ""
        for each in edits:
            if isinstance(each, lsp.SnippetTextEdit):
                raise OffProtocol(name)
            found[path].append(Replacement(*documents.addresses.span(path, each.range), each.new_text))

    edit = edit or lsp.WorkspaceEdit()
    for step in edit.document_changes or ():
        if isinstance(step, lsp.TextDocumentEdit):
            take(step.text_document.uri, step.edits)
        elif isinstance(step, lsp.RenameFile):
            proposal.moves.append((inside(step.old_uri), inside(step.new_uri)))
        else:
            raise Unsafe(f"{name} would {step.kind} {inside(step.uri)}", "Make this change by hand.")
    if edit.changes and not edit.document_changes:
        for uri, edits in edit.changes.items():
            take(uri, edits)
    for path, replacements in found.items():
        ordered = sorted(dict.fromkeys(replacements), key=lambda each: (each.start, each.end))
        if any(first.end > second.start for first, second in itertools.pairwise(ordered)):
            raise Unsafe(f"{name} proposed edits that overlap in {path}")
        proposal.replacements[path] = ordered
    return proposal


def propose_moves(documents: Documents, moves: Sequence[tuple[str, str]], deadline: Deadline) -> Proposal:
    """The edits that the server would make if these files were moved."""
    server, uri = documents.server, documents.addresses.uri
    question = lsp.RenameFilesParams([lsp.FileRename(uri(path), uri(to)) for path, to in moves])
    return read_proposal(documents, server.ask(server.client.workspace_will_rename_files, question, deadline), moves)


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
        is_last = next_start == len(old_text)
        fitting = [
            (each, to)
            for each, to in reached
            if to >= 0 and (to == len(new_text) if is_last else new_text.startswith((old, new), to))
        ]
        if not fitting:
            return start
        site, at = fitting[0]
        if site.text != old:
            sites.append(site)
    return sites if at == len(new_text) else len(old_text)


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
        if is_under(path, new):
            path = old + path[len(new) :]
    return path
