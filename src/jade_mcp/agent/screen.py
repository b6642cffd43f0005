"""All that the agent shows. Every character passes through `harmless` on its way to the terminal."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.status import Status
from rich.table import Table
from rich.text import Text

from jade_mcp.errors import JadeError

# Control codes but for tab and newline, the marks that reorder text, and halves of surrogate pairs.
_HARMFUL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan", " ": ""}
_REFUSAL_LINES = 4


def harmless(text: str) -> str:
    """With whatever a terminal would obey spelt out, as in `\\x1b`."""
    return _HARMFUL.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


class Screen:
    """The terminal, or a plain stream. `read_line` takes the user's answers, and is None when nobody is there."""

    def __init__(
        self, console: Console, read_line: Callable[[], str] | None = None, drop_keys: Callable[[], None] = lambda: None
    ) -> None:
        self.record: Callable[[str], None] = lambda _: None
        self._console = console
        self._read_line, self._drop_keys = read_line, drop_keys
        self._spinner: Status | None = None
        self._open_style: str | None = None  # of the text being streamed
        self._held = ""

    @property
    def is_attended(self) -> bool:
        return self._read_line is not None

    def say(self, text: str, style: str = "") -> None:
        self._settle()
        self._console.print(Text(harmless(text), style), soft_wrap=True)

    def note(self, text: str) -> None:
        self.record(text)
        self.say(text, "dim")

    def warn(self, text: str) -> None:
        self.record(text)
        self.say(text, "yellow")

    def fail(self, error: JadeError) -> None:
        text = worded(error)
        self.record(text)
        self.say(text, "red")

    def stream(self, piece: str) -> None:
        self._flow(piece, "")

    def think(self, piece: str) -> None:
        self._flow(piece, "dim italic")

    def call(self, name: str, arguments: Mapping[str, Any]) -> None:
        self._one_line(f"→ {name} {' '.join(_brief(key, value) for key, value in arguments.items())}", "cyan")

    def result(self, text: str, refused: bool) -> None:
        lines = text.splitlines() or [""]
        if refused:
            self.say("\n".join(f"  {line}" for line in lines[:_REFUSAL_LINES]), "yellow")
        else:
            self._one_line(f"  {lines[0]}", "red" if "FAIL" in lines[0] else "dim")

    def diff(self, text: str) -> None:
        for line in harmless(text).split("\n"):
            self.say(line, _DIFF_STYLES.get(line[:1], "bold"))

    def table(self, rows: Sequence[tuple[str, str]]) -> None:
        self._settle()
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="bold", overflow="fold")
        grid.add_column(overflow="fold")
        for row in rows:
            grid.add_row(*(Text(harmless(cell)) for cell in row))
        self._console.print(grid)

    def ask(self, name: str, arguments: Mapping[str, Any]) -> str:
        """Show a call whole, and give what the user answers."""
        assert self._read_line
        self.say(f"→ {name}", "cyan")
        for key, value in arguments.items():
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            self.say(f"  {key}: {text}".replace("\n", "\n    "), "bold")
        # What was typed before the call could be seen is no answer about it.
        self._drop_keys()
        self._console.print(Text("Allow? y, n, a (always), or say what to do instead: ", "yellow"), end="")
        try:
            return self._read_line().strip()
        except EOFError:
            self.say("")
            return ""

    @contextmanager
    def waiting(self, label: str) -> Iterator[None]:
        """A spinner, until something is shown."""
        self.spin(label)
        try:
            yield
        finally:
            self._settle()

    def spin(self, label: str) -> None:
        """Only inside `waiting`, which ends it."""
        self._settle()
        if self._console.is_terminal:
            self._spinner = self._console.status(Text(harmless(label), "dim"), refresh_per_second=6)
            self._spinner.start()

    def _one_line(self, text: str, style: str) -> None:
        self._settle()
        line = Text(harmless(text).replace("\n", "\\n"), style)
        line.truncate(self._console.width if self._console.is_terminal else 300, overflow="ellipsis")
        self._console.print(line, soft_wrap=True)

    def _flow(self, piece: str, style: str) -> None:
        if style != self._open_style:
            if not (piece := piece.lstrip()):
                return
            self._settle()
            self._open_style = style
        # Space is held back until text follows it, so that a reply does not end in blank lines.
        text = self._held + piece
        shown = text.rstrip()
        self._held = text[len(shown) :]
        self._console.print(Text(harmless(shown), style), end="", soft_wrap=True)

    def _settle(self) -> None:
        if self._spinner:
            self._spinner.stop()
        if self._open_style is not None:
            self._console.line()
        self._spinner, self._open_style, self._held = None, None, ""


def worded(error: JadeError) -> str:
    steps = [step if isinstance(step, str) else step.text for step in error.steps]
    return "\n".join(filter(None, [error.cause, error.detail, *steps[:1]]))


def _brief(key: str, value: Any) -> str:
    if key == "edits" and isinstance(value, list) and all(isinstance(edit, dict) for edit in value):
        return ", ".join(f"{edit.get('op')} {edit.get('path')}" for edit in value)
    return f"{key}={json.dumps(value, ensure_ascii=False)}"
