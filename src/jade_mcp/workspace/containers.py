"""Files that store their text among other data, as a notebook does. Every tool reads and edits the text alone."""

from importlib import import_module
from typing import Protocol, cast


class Container(Protocol):
    """What a format's module offers. `stored` is always the whole file, decoded."""

    def text_in(self, stored: str) -> str | None:
        """None if the file is not well formed. It is then shown as it is stored."""

    def with_text(self, stored: str, text: str) -> str:
        """The file holding this text, changed no more than it must be. An empty `stored` makes a new file."""

    def hidden(self, stored: str, first: int, last: int) -> str:
        """What is stored with these lines of the text, but is not part of it."""

    def stored_line(self, stored: str, line: int) -> int:
        """The line of the file that holds this line of the text."""

    def describe(self, stored: str) -> str:
        """A few words that tell a reader how the text stands for the file."""

    def losses(self, before: str, after: str) -> str:
        """What hidden data went between two versions, if any."""


_by_extension: dict[str, str] = {}


def use_container(extension: str, module: str) -> None:
    """Called as a process starts. The module is loaded on first use."""
    _by_extension[extension] = module


def container_for(path: str) -> Container | None:
    module = _by_extension.get(path[path.rfind(".") :].lower())
    return cast(Container, import_module(module)) if module else None
