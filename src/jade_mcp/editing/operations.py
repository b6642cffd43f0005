"""The edits that callers can ask for, each as a step on a draft."""

from functools import partial
from typing import Literal

from jade_mcp.editing.draft import Draft, Splice
from jade_mcp.editing.matching import LOOSE_NOTE, match
from jade_mcp.editing.seen import Seen
from jade_mcp.errors import Advice, BadArgument, Stale, Unsafe
from jade_mcp.semantics.pool import Pool
from jade_mcp.workspace.diffs import TextDiff
from jade_mcp.workspace.positions import line_start, next_line_start
from jade_mcp.workspace.source import DIGEST_LENGTH, Source
from jade_mcp.workspace.text import as_shown, with_lf

Position = Literal["before", "after", "start", "end"]


def expect_digest(draft: Draft, path: str, expected: str | None) -> None:
    if not expected:
        return
    wanted = expected.strip().lower().removeprefix("digest=")
    if len(wanted) < DIGEST_LENGTH or wanted.strip("0123456789abcdef"):
        raise BadArgument(f"expectedDigest takes the {DIGEST_LENGTH} hex digits after digest=, not {expected[:40]!r}")
    actual = draft.sha256_on_disk(path)
    if not actual.startswith(wanted):
        now = f"has digest={actual[:DIGEST_LENGTH]}" if actual else "does not exist"
        raise Stale(f"stale: {path} {now}, not {wanted[:DIGEST_LENGTH]}; nothing was written", "Read it again.")


def replace_text(draft: Draft, path: str, old: str, new: str, count: int | None = None) -> None:
    source = draft.source(path)
    stored = _quotes_container(source, old)
    found = match(source.as_stored() if stored else source, old, "oldText", count)
    if source.encoding.bom and old.startswith("\ufeff"):
        new = new.removeprefix("\ufeff")
    fitted = found.adapt(found.lead + (new.lstrip(" \t") if found.lead else new) + found.trail)
    draft.splice(path, [Splice(start, end, fitted) for start, end in found.spans], stored)
    if found.loose:
        draft.notes.append(f"oldText {LOOSE_NOTE}")
    if stored:
        draft.notes.append("oldText is only in the file as it is stored, and was replaced there")


def _quotes_container(source: Source, old: str) -> bool:
    """Only a quote or an escape shows that the stored form is meant, and not a word that an output happens to hold."""
    if not source.encoding.container or as_shown(old) in as_shown(source.text):
        return False
    return ('"' in old or "\\" in old) and as_shown(old) in as_shown(source.encoding.stored)


def insert(draft: Draft, path: str, text: str, anchor: str | None, position: Position | None) -> None:
    position = position or ("after" if anchor else "end")
    if bool(anchor) != (position in ("before", "after")):
        raise BadArgument(
            f"position {position} {'takes no' if anchor else 'needs an'} anchor",
            "Use before or after with an anchor, and start or end without.",
        )
    source = draft.source(path)
    at = 0 if position == "start" else len(source.text)
    if anchor:
        found = match(source, anchor, "anchor")
        start, end = found.spans[0]
        # An anchor that opens with a line ending names the line that follows it.
        quoted = source.text[start:end]
        start += min(len(quoted) - len(quoted.lstrip("\r\n")), len(quoted) - 1)
        start, end = line_start(source.text, start), next_line_start(source.text, end - 1)
        at = start if position == "before" else end
        if found.loose:
            draft.notes.append(f"anchor {LOOSE_NOTE}")
        text = found.adapt(text) if found.loose else with_lf(text)
        single = _without_repeat(text, [as_shown(source.text[start:end]), with_lf(anchor)], position)
        # A brace that closes the new text is its own, however much it looks like the anchor.
        if single != text and (_is_balanced(single) or not _is_balanced(text)):
            draft.notes.append("the text repeated the anchor, which is not doubled")
            text = single
    if not text:
        return
    open_line = at == len(source.text) and bool(source.text) and not source.text.endswith("\n")
    whole = "\n" + text if open_line else text if text.endswith("\n") else text + "\n"
    # With the line above in the splice, new lines take its ending.
    start = line_start(source.text, at - 1) if at and position != "before" and not open_line else at
    draft.splice(path, [Splice(start, at, source.text[start:at] + whole)])


def _without_repeat(text: str, anchors: list[str], position: Position) -> str:
    for anchor in filter(str.strip, (anchor.strip("\n") for anchor in anchors)):
        if position == "after" and text.startswith(anchor + "\n") and text[len(anchor) :].strip():
            return text[len(anchor) + 1 :]
        bare = text.removesuffix("\n")
        if position == "before" and bare.endswith("\n" + anchor) and bare[: -len(anchor)].strip():
            return bare[: -len(anchor)]
    return text


def _is_balanced(text: str) -> bool:
    return all(text.count(opening) == text.count(closing) for opening, closing in ("()", "[]", "{}"))


def replace_range(draft: Draft, seen: Seen, path: str, first: int, last: int, new: str) -> None:
    source = draft.source(path)
    if first < 1:
        raise BadArgument("lines count from 1")
    if last < first:
        raise BadArgument(f"endLine {last} is before startLine {first}", "To add lines, use the insert op.")
    _guard(draft, seen, source, first, last, by_number=True)
    if last > source.lines.count:
        raise BadArgument(f"{source.path} has {source.lines.count} lines, so it has no line {last}")
    start, end = source.lines.span(first, last)
    if new and source.text[end - 1] == "\n":
        new = new if new.endswith("\n") else new + "\n"
    elif new:
        new = _without_final_ending(new)
    elif source.text[end - 1] != "\n":
        start = len(_without_final_ending(source.text[:start]))
    draft.splice(path, [Splice(start, end, new)])


def replace_file(draft: Draft, seen: Seen, path: str, content: str) -> None:
    if not draft.exists(path):
        missing = draft.missing(path)
        missing.steps = (Advice("Use create_file to make it.", "create_file"), "Use the create op to make it.")
        raise missing
    source = draft.source(path)
    _guard(draft, seen, source, 1, source.lines.count)
    if source.encoding.bom:
        content = content.removeprefix("\ufeff")
    stored = content.lstrip().startswith("{")
    source = source.as_stored() if stored else source
    appended = with_lf(content).startswith(as_shown(source.text))
    if content.endswith("\n") and not source.text.endswith("\n") and not appended:
        content = _without_final_ending(content)
        draft.notes.append("the file had no final newline, and still has none")
    draft.splice(path, [Splice(0, len(source.text), content)], stored)


def delete_file(draft: Draft, seen: Seen, path: str) -> None:
    if source := draft.original(draft.delete(path)):
        seen.guard(source, 1, source.lines.count)


def change_symbol(draft: Draft, seen: Seen, pool: Pool, path: str, name: str, code: str | None) -> None:
    """Replace a declaration with `code`, or delete it if that is None."""
    from jade_mcp.editing.symbol_deletion import delete_symbol
    from jade_mcp.editing.symbol_replacement import replace_symbol
    from jade_mcp.editing.symbol_sites import planned_nearby
    from jade_mcp.editing.validity import syntax_changes
    from jade_mcp.index.symbols import locate
    from jade_mcp.syntax.outline import outline

    source = draft.source(path)
    declaration = locate(source, outline(source.path, source.text, exact=False), name)
    # `@line` picks by number, so what stands there may have become another overload.
    _guard(
        draft, seen, source, declaration.first_line, declaration.last_line, by_number=name.rpartition("@")[2].isdigit()
    )
    plan = delete_symbol if code is None else partial(replace_symbol, new_code=code)
    edit = planned_nearby(plan, source.path, source.text, declaration) or plan(source.path, source.text, declaration)
    draft.splice(path, [Splice(edit.start, edit.end, edit.text)])
    result = draft.source(path)
    syntax = syntax_changes(pool, source.path, source.text, result.text)
    # New code that only the grammar doubts is written, and the check says so. What a deletion leaves is Jade's doing.
    if broken := syntax.added or (syntax.doubts if code is None else []):
        line, message, sure = broken[0]
        raise Unsafe(
            f"{'deleting ' + declaration.qualified if code is None else 'the new code'} "
            f"{'would' if sure else 'may'} add a syntax error at {source.path}:{line}: {message}",
            "Nothing was written.",
            detail=result.lines.line(line)[:200],
        )
    draft.notes += edit.notes
    if code is None:
        draft.deleted_names.append(declaration.name)


def _guard(draft: Draft, seen: Seen, source: Source, first: int, last: int, by_number: bool = False) -> None:
    """Earlier steps may have moved the lines: what the caller has seen is the file on disk."""
    original = draft.original(source.path)
    if original is None or not seen.is_behind(original):
        return
    if original is not source:
        steps = TextDiff(original.text, source.text).hunks
        above = next((hunk for hunk in reversed(steps) if hunk.new_start < first), None)
        within = next((hunk for hunk in reversed(steps) if hunk.new_start < last), None)
        if above:
            first = above.old_start + 1 if first <= above.new_end else first - above.new_end + above.old_end
        if within:
            last = within.old_end + max(last - within.new_end, 0)
    seen.guard(original, first, last, by_number)


def _without_final_ending(text: str) -> str:
    return text[:-1].rstrip("\r") if text.endswith("\n") else text
