"""One page of a reply as text, or as JSON."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from jade_mcp.tools.reply import Fields, Item, Provenance, dotted
from jade_mcp.workspace.text import printable


@dataclass(frozen=True)
class Page:
    """As much of a reply as fits a budget. Each of `pieces` is an item, or the part of one that fits."""

    headline: str
    provenance: Provenance | None = None
    pieces: Sequence[Item] = ()
    notes: Sequence[str] = ()
    data: Fields | None = None
    total: int = 0
    cut: str = ""
    handle: str = ""


def size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))


def clip(text: str, most_bytes: int) -> str:
    if size(text) <= most_bytes:
        return text
    return printable(text[:most_bytes]).encode()[: max(most_bytes - 3, 0)].decode(errors="ignore") + "…"


class TextFormat:
    """Plain lines, for a model."""

    def render(self, page: Page) -> str:
        footer = dotted(page.cut, page.handle and f"continue={page.handle}")
        lines = [*filter(None, [page.headline]), *self._blocks(page.pieces), *page.notes, *filter(None, [footer])]
        first, newline, rest = "\n".join(lines).partition("\n")
        return printable(dotted(first, *(self._said(page.provenance) if page.provenance else ())) + newline + rest)

    def cost(self, piece: Item) -> int:
        return size(self._block(piece)) + 1

    def _blocks(self, pieces: Sequence[Item]) -> Iterable[str]:
        return map(self._block, pieces)

    def _said(self, provenance: Provenance) -> Iterable[str]:
        return provenance

    @staticmethod
    def _block(piece: Item) -> str:
        body = piece.body.removesuffix("\n")
        return f"{piece.head}\n{body}" if piece.head and piece.body else piece.head or body


class TerseFormat(TextFormat):
    """Names a file once for a run of items, and says of an answer's source only what should make a reader wary."""

    def _blocks(self, pieces: Sequence[Item]) -> Iterable[str]:
        for before, piece in pairwise([Item(""), *pieces]):
            block, file = self._block(piece), piece.file
            if not file:
                yield block
            elif piece.data and "line" in piece.data:
                numbered = re.sub(rf"(?m)^{re.escape(file)}[:-](?=\d)", "", block)
                yield numbered if before.file == file else f"{file}\n{numbered}"
            else:
                yield block.removeprefix(file) if before.file == file else block

    def _said(self, provenance: Provenance) -> Iterable[str]:
        certainty, _, whole = provenance
        return ["" if certainty in ("exact", "structural") else certainty, "" if whole == "complete" else whole]


class JsonFormat:
    """One JSON object, for a program."""

    def render(self, page: Page) -> str:
        rendered: dict[str, object] = {"summary": page.headline or next((piece.head for piece in page.pieces[:1]), "")}
        rendered |= page.data or {}
        optional = {
            "provenance": page.provenance and page.provenance._asdict(),
            "items": [self._fields(piece) for piece in page.pieces],
            "notes": list(page.notes),
            "total": page.cut and page.total,
            "cut": page.cut,
            "continue": page.handle,
        }
        return self._dump(rendered | {name: value for name, value in optional.items() if value})

    def cost(self, piece: Item) -> int:
        return size(self._dump(self._fields(piece))) + 1

    @staticmethod
    def _fields(piece: Item) -> dict[str, object]:
        if piece.data:
            return {**piece.data, "text": piece.body} if piece.body else dict(piece.data)
        return {"text": "\n".join(filter(None, [piece.head, piece.body]))}

    @staticmethod
    def _dump(value: object) -> str:
        return printable(json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str))


# `cost` is the bytes that a piece adds to a page.
Format = TextFormat | JsonFormat
