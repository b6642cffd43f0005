"""What the index keeps of one file. Packed, an outline takes a fifth of the memory of its objects."""

import marshal
import zlib
from typing import NamedTuple

from jade_mcp.index import disk
from jade_mcp.index.roles import Role, role_of
from jade_mcp.syntax.model import Declaration, Import, Outline
from jade_mcp.workspace.positions import Span

_BODY = Declaration._fields.index("body")


class Record(NamedTuple):
    """A file's packed outline, and the state of the file that it came from."""

    stamp: disk.Stamp
    checksum: int  # of the bytes that were parsed
    head: bytes  # imports, package and the state of the parse
    declarations: bytes
    names: str  # one a line

    def outline(self) -> Outline:
        rows = marshal.loads(self.declarations)
        return self._with(
            tuple(
                Declaration._make((*row[:_BODY], row[_BODY] and Span._make(row[_BODY]), *row[_BODY + 1 :]))
                for row in rows
            )
        )

    def outline_head(self) -> Outline:
        return self._with(())

    def _with(self, declarations: tuple[Declaration, ...]) -> Outline:
        imports, package, has_errors, fallback = marshal.loads(self.head)
        return Outline(declarations, tuple(map(Import._make, imports)), package, has_errors, fallback)


def checksum(data: bytes) -> int:
    return zlib.crc32(data) << 30 | len(data)


def record(stamp: disk.Stamp, data: bytes, outline: Outline) -> Record:
    rows = [(*each[:_BODY], each.body and tuple(each.body), *each[_BODY + 1 :]) for each in outline.declarations]
    head = [tuple(each) for each in outline.imports], outline.package, outline.has_errors, outline.fallback
    names = "\n".join(dict.fromkeys(each.name for each in outline.declarations))
    return Record(stamp, checksum(data), marshal.dumps(head), marshal.dumps(rows), names)


def is_indexed(path: str) -> bool:
    """A lock file or a minified script takes seconds to parse, changes often, and declares nothing worth finding."""
    return role_of(path) is not Role.DATA
