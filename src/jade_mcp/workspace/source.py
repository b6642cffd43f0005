"""A text file as it was at one moment."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

from jade_mcp.errors import Forbidden
from jade_mcp.workspace.positions import Lines
from jade_mcp.workspace.text import Encoding, check_declaration, decode

DIGEST_LENGTH = 12


@dataclass(frozen=True, eq=False)
class Source:
    """One version of a text file. `text` keeps its line endings and has no BOM; `data` is the same file in bytes.

    For a file in a container format, `text` is what the container holds.
    """

    path: str
    data: bytes
    text: str
    encoding: Encoding

    @classmethod
    def from_bytes(cls, path: str, data: bytes) -> "Source":
        decoded = decode(data, path)
        if decoded is None:
            wide = data[1:64:2].count(0) > 3 or data[:64:2].count(0) > 3
            hint = " (or UTF-16 with no BOM: save it as UTF-8)" if wide and b"\0\0\0" not in data[:64] else ""
            raise Forbidden(f"{path} is a binary file{hint}")
        return cls(path, data, *decoded)

    def with_text(self, text: str) -> "Source":
        data = self.encoding.encode(text, self.path)
        if self.encoding.container:
            return Source.from_bytes(self.path, data)
        check_declaration(self.path, self.data, data, text)
        return Source(self.path, data, text, self.encoding)

    def as_stored(self) -> "Source":
        """The same file, with its container as part of the text."""
        if not self.encoding.container:
            return self
        return Source(self.path, self.data, self.encoding.stored, replace(self.encoding, container=None, stored=""))

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def digest(self) -> str:
        return self.sha256[:DIGEST_LENGTH]

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)
