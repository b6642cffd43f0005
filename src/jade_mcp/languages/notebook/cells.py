"""A notebook as text: each cell is a line such as `# %% [python]` or `# %% [markdown]`, and then its source."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_MARK = r"^# %%(?: \[([\w+#.-]+)\])?"
_MARKER = re.compile(_MARK + r"\r?(?:\n|\Z)", re.MULTILINE)
# A line of a cell that reads like a marker is shown with one more space at its end.
_ALIKE = re.compile(rf"({_MARK} *)(?=\r?$)", re.MULTILINE)
_ESCAPED = re.compile(rf"({_MARK} *) (?=\r?$)", re.MULTILINE)
PROSE = ("markdown", "raw")


class Cell(NamedTuple):
    """One cell in the text. `tag` is its language, `markdown` or `raw`; `body` starts at `start`."""

    tag: str
    body: str
    marker: int = 0
    start: int = 0

    @property
    def kind(self) -> str:
        return self.tag if self.tag in PROSE else "code"

    @property
    def source(self) -> str:
        return _ESCAPED.sub(r"\1", self.body.removesuffix("\r\n" if self.body.endswith("\r\n") else "\n"))

    @property
    def shown(self) -> str:
        return f"# %% [{self.tag}]\n{self.body}"


def cell_of(tag: str, source: str) -> Cell:
    ending = "\r\n" if "\r\n" in source or source.endswith("\r") else "\n"
    return Cell(tag, _ALIKE.sub(r"\1 ", source) + ending if source else "")


def cells_in(text: str) -> Iterator[Cell]:
    """Text above the first marker is a cell of code."""
    tag, marker, start = "code", 0, 0
    for found in _MARKER.finditer(text):
        if start or text[: found.start()].strip():
            yield Cell(tag, text[start : found.start()], marker, start)
        tag, marker, start = found[1] or "code", found.start(), found.end()
    if start or text.strip():
        yield Cell(tag, text[start:], marker, start)
