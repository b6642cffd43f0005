"""Between a notebook's JSON and its cells as text. This module is a `workspace.containers.Container`."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from jade_mcp.errors import BadArgument
from jade_mcp.languages.notebook.cells import PROSE, Cell, cell_of, cells_in
from jade_mcp.languages.notebook.splicing import source_offset, with_cells
from jade_mcp.workspace.diffs import hunks
from jade_mcp.workspace.positions import line_number

_NEW: dict[str, Any] = {
    "cells": [],
    "metadata": {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}},
    "nbformat": 4,
    "nbformat_minor": 5,
}
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
# Added to the likeness, out of 100, of two cells in the same place.
_SAME_PLACE = 40


def text_in(stored: str) -> str | None:
    notebook = _loaded(stored)
    return None if notebook is None else "".join(cell.shown for cell in _cells(notebook))


def with_text(stored: str, text: str) -> str:
    if not stored.strip() and text.lstrip().startswith("{"):
        return _as_given(text)
    stored = stored if stored.strip() else json.dumps(_NEW, indent=1) + "\n"
    notebook = _loaded(stored)
    assert notebook
    old, new = _cells(notebook), list(cells_in(text))
    origins, taken = _origins(old, new), {cell.get("id") for cell in notebook["cells"]}
    plan: list[tuple[int, str | None] | dict[str, Any]] = []
    for number, cell in enumerate(new):
        if (origin := origins.get(number)) is None:
            plan.append(_new_cell(cell, taken if notebook.get("nbformat_minor", 0) >= 5 else None))
        else:
            plan.append((origin, None if old[origin].body == cell.body else cell.source))
    return with_cells(stored, plan)


def hidden(stored: str, first: int, last: int) -> str:
    """The outputs of the cells on these lines. A picture is only named."""
    found = []
    for cell, lines in _placed(stored):
        if lines.start <= last and lines.stop > first and cell.get("outputs"):
            found.append(f"output of the cell at lines {lines[0]}-{lines[-1]}:")
            found += (_COLOUR.sub("", part).rstrip("\n") for output in cell["outputs"] for part in _output(output))
    return "\n".join(found)


def stored_line(stored: str, line: int) -> int:
    number, lines = next((number, lines) for number, (_, lines) in enumerate(_placed(stored)) if line in lines)
    return line_number(stored, source_offset(stored, number, line - lines.start - 1))


def describe(stored: str) -> str:
    outputs = "; mode=outputs shows their outputs" if _with_outputs(stored) else ""
    return f"notebook cells, each opened by a # %% line{outputs}"


def losses(before: str, after: str) -> str:
    lost = _with_outputs(before) - _with_outputs(after)
    return f"dropped the outputs of {lost} removed cell{'s' if lost > 1 else ''}" if lost > 0 else ""


def _placed(stored: str) -> Iterator[tuple[dict[str, Any], range]]:
    """Each cell as it is stored, and its lines in the text."""
    notebook, line = _loaded(stored) or _NEW, 1
    for cell, shown in zip(notebook["cells"], _cells(notebook), strict=True):
        top, line = line, line + shown.shown.count("\n")
        yield cell, range(top, line)


def _with_outputs(stored: str) -> int:
    return sum(bool(cell.get("outputs")) for cell in (_loaded(stored) or _NEW)["cells"])


def _loaded(stored: str) -> dict[str, Any] | None:
    """None unless it is a notebook of format 4."""
    try:
        notebook: dict[str, Any] = json.loads(stored) if stored.strip() else _NEW
        cells = notebook["cells"]
        valid = isinstance(cells, list) and all(cell["cell_type"] in ("code", *PROSE) for cell in cells)
        return notebook if valid and len(_cells(notebook)) == len(cells) else None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def _cells(notebook: dict[str, Any]) -> list[Cell]:
    metadata = notebook.get("metadata", {})
    named = metadata.get("kernelspec", {}).get("language") or metadata.get("language_info", {}).get("name")
    language = re.sub(r"[^\w+#.-]", "", named or "").lower()
    code = "python" if not language or "python" in language else "code" if language in PROSE else language
    return [
        cell_of(cell["cell_type"] if cell["cell_type"] in PROSE else code, "".join(cell["source"]))
        for cell in notebook["cells"]
    ]


def _as_given(text: str) -> str:
    try:
        json.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadArgument(
            f"the notebook is not valid JSON: {error}", "Send its cells instead, each under a line # %% [python]."
        ) from None
    return text


def _origins(old: Sequence[Cell], new: Sequence[Cell]) -> dict[int, int]:
    """For each new cell the old one that it was, whose id and outputs it keeps: the same, else the likest nearby."""
    from rapidfuzz.fuzz import ratio

    was, now = ([(cell.kind, cell.body) for cell in side] for side in (old, new))
    changes = hunks(was, now)
    free = [at for hunk in changes for at in range(hunk.old_start, hunk.old_end)]
    fresh = [at for hunk in changes for at in range(hunk.new_start, hunk.new_end)]
    kept = (sorted(set(range(len(side))) - set(changed)) for side, changed in ((new, fresh), (old, free)))
    origins = dict(zip(*kept, strict=True))
    scores = [(1000.0, at, origin) for at in fresh for origin in free if now[at] == was[origin] and new[at].body]
    for hunk in changes:
        in_step = hunk.old_end - hunk.old_start == hunk.new_end - hunk.new_start
        for at in range(hunk.new_start, hunk.new_end):
            for origin in range(hunk.old_start, hunk.old_end):
                if old[origin].kind == new[at].kind:
                    bonus = _SAME_PLACE if in_step and at - hunk.new_start == origin - hunk.old_start else 0
                    scores.append((ratio(old[origin].body, new[at].body) + bonus, at, origin))
    unclaimed = set(free)
    for _, at, origin in sorted(scores, key=lambda score: -score[0]):
        if at not in origins and origin in unclaimed:
            origins[at] = origin
            unclaimed.remove(origin)
    return origins


def _new_cell(cell: Cell, ids: set[str] | None) -> dict[str, Any]:
    """`ids` are those in use; None where the format is too old to have any."""
    fields: dict[str, Any] = {"cell_type": cell.kind, "metadata": {}, "source": cell.source.splitlines(keepends=True)}
    if cell.kind == "code":
        fields |= {"execution_count": None, "outputs": []}
    if ids is not None:
        fresh = cell.source
        while (fresh := hashlib.sha256(fresh.encode(errors="replace")).hexdigest()[:8]) in ids:
            continue
        ids.add(fresh)
        fields["id"] = fresh
    return fields


def _output(output: dict[str, Any]) -> Iterator[str]:
    if output.get("output_type") == "error":
        yield "\n".join(output.get("traceback") or [f"{output.get('ename')}: {output.get('evalue')}"])
    data = output.get("data", {})
    if text := output.get("text") or data.get("text/markdown") or data.get("text/plain"):
        yield "".join(text)
    if others := [kind for kind in data if kind not in ("text/plain", "text/markdown")]:
        yield f"[{', '.join(others)}]"
