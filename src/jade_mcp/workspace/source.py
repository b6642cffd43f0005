"""A text file as it was at one moment."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from jade_mcp.errors import Forbidden
from jade_mcp.workspace.positions import Lines
from jade_mcp.workspace.text import Encoding, check_declaration, decode

DIGEST_LENGTH = 12


@dataclass(frozen=True, eq=False)
class Source:
    """One version of a text file. `text` keeps its line endings and has no BOM; `data` is the same file in bytes."""

    path: str
    data: bytes
    text: str
    encoding: Encoding

    @classmethod
    def from_bytes(cls, path: str, data: bytes) -> "Source":
        decoded = decode(data)
        if decoded is None:
            wide = data[1:64:2].count(0) > 3 or data[:64:2].count(0) > 3
            hint = " (or UTF-16 with no BOM: save it as UTF-8)" if wide and b"\0\0\0" not in data[:64] else ""
            raise Forbidden(f"{path} is a binary file{hint}")
        return cls(path, data, *decoded)

    def with_text(self, text: str) -> "Source":
        data = self.encoding.encode(text, self.path)
        check_declaration(self.path, self.data, data, text)
        return Source(self.path, data, text, self.encoding)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @property
    def digest(self) -> str:
        return self.sha256[:DIGEST_LENGTH]

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text)
