"""Settles the conflicts that a merge left in a file, on a draft."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from jade_mcp.editing.draft import Draft
from jade_mcp.editing.operations import replace_range
from jade_mcp.editing.seen import Seen
from jade_mcp.errors import Ambiguous, BadArgument, NotFound, first_few
from jade_mcp.workspace.conflicts import ConflictBlock, conflict_blocks, conflict_lines
from jade_mcp.workspace.source import Source

Side = Literal["ours", "theirs", "both"]
_BOM = "\ufeff"


def resolve(draft: Draft, seen: Seen, path: str, take: Side | None, new_text: str | None, line: int | None) -> None:
    """Settle the conflict that holds `line`, or else all of them."""
    if (take is None) == (new_text is None):
        raise BadArgument("resolve needs either take or newText", "take is ours, theirs or both.")
    source = draft.source(path)
    if not (blocks := conflict_blocks(source.text)):
        raise NotFound(f"{source.path} has no conflict markers")
    if line:
        blocks = [_block_at(line, source, blocks, draft.original(path))]
    if new_text is not None and len(blocks) > 1:
        raise Ambiguous(f"{source.path} has conflicts at {_starts(blocks)}", "Send startLine, in one edit for each.")
    if conflict_lines(new_text or ""):
        raise BadArgument("newText still holds conflict markers", "Send only the lines that should stay.")
    # To take a side throughout, the caller need not have seen what the merge wrote.
    seen = Seen() if take and not line else seen
    for block in reversed(blocks):
        parts = _sides(source, block, take) if take else [new_text or ""]
        replace_range(draft, seen, path, block.first, block.last, "".join(it.removeprefix(_BOM) for it in parts))
        # A conflict in the first line has pushed the file's byte-order mark into its sides.
        marked = parts if take else [source.lines.line(block.first + 1)]
        if block.first == 1 and any(it.startswith(_BOM) for it in marked) and (state := draft.track(source.path)):
            draft.put_state(source.path, replace(state, data=_BOM.encode() + draft.source(path).data))
    how = f" with {take}{_label(source, blocks[0], take)}" if take else ""
    draft.notes.append(f"resolved {source.path}:{_starts(blocks)}{how}")
    draft.last_steps.append(lambda: _tell_what_is_left(draft, source.path))


def _block_at(line: int, source: Source, blocks: Sequence[ConflictBlock], original: Source | None) -> ConflictBlock:
    """Lines count as on disk, where the caller saw them, so that one resolution does not move the next."""
    known = conflict_blocks(original.text) if original else []
    seen_in = original if original and known else source
    among = known or blocks
    meant = next((block for block in among if block.first <= line <= block.last), None)
    if meant is None:
        raise NotFound(f"no conflict at {source.path}:{line}; they start at {_starts(among)}")
    text = seen_in.lines.slice(meant.first, meant.last)
    before = [block for block in among if seen_in.lines.slice(block.first, block.last) == text]
    now = [block for block in blocks if source.lines.slice(block.first, block.last) == text]
    if len(now) == len(before):
        return now[before.index(meant)]
    if meant in now:
        return meant
    raise NotFound(
        f"an earlier edit changed the conflict at {source.path}:{line}, or one just like it",
        "Resolve each once, from the last to the first.",
    )


def _sides(source: Source, block: ConflictBlock, take: Side) -> list[str]:
    if len(block.dividers) > 1 or len(block.bases) > 1 or max(block.bases, default=0) > block.dividers[0]:
        raise Ambiguous(
            f"the conflict at {source.path}:{block.first} has text that looks like a marker, so its sides are unclear",
            "Send newText.",
        )
    ours = source.lines.slice(block.first + 1, min(block.bases + block.dividers) - 1)
    theirs = source.lines.slice(block.dividers[0] + 1, block.last - 1)
    return {"ours": [ours], "theirs": [theirs], "both": [ours, theirs]}[take]


def _label(source: Source, block: ConflictBlock, take: Side) -> str:
    """Whose side it was, since a rebase swaps the two."""
    label = source.lines.line(block.first if take == "ours" else block.last).partition(" ")[2].strip()
    return f" ({label[:40]})" if label and take != "both" else ""


def _starts(blocks: Sequence[ConflictBlock]) -> str:
    return first_few([str(block.first) for block in blocks], 20)


def _tell_what_is_left(draft: Draft, path: str) -> None:
    if draft.exists(path) and (left := conflict_blocks(draft.source(path).text)):
        draft.notes.append(f"still in conflict: {path}:{_starts(left)}")
