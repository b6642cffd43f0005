"""One page of a reply as text, or as JSON."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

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
        blocks = [self._block(piece) for piece in page.pieces]
        footer = dotted(page.cut, page.handle and f"continue={page.handle}")
        lines = [*filter(None, [page.headline]), *blocks, *page.notes, *filter(None, [footer])]
        first, newline, rest = "\n".join(lines).partition("\n")
        return printable(dotted(first, *(page.provenance or ())) + newline + rest)

    def cost(self, piece: Item) -> int:
        return size(self._block(piece)) + 1

    @staticmethod
    def _block(piece: Item) -> str:
        body = piece.body.removesuffix("\n")
        return f"{piece.head}\n{body}" if piece.head and piece.body else piece.head or body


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
