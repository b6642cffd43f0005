"""Bytes to text and back, losing nothing: `encoding.encode(text)` is always the bytes that `decode` was given."""

import codecs
import re
from dataclasses import dataclass, field, replace

from jade_mcp.errors import Unsafe
from jade_mcp.workspace.containers import Container, container_for

_LEGACY = "windows-1252"
# The codec leaves five bytes of Windows-1252 undefined; Windows itself reads them as control characters.
_LEGACY_CHARACTERS = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_LEGACY_BYTES = codecs.charmap_build(_LEGACY_CHARACTERS)

_WIDE_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_DECLARATION = re.compile(
    rb"""(?:[^\n]*\n)??[ \t\f]*
         (?: \#[ \t]*(?:en)? | \#[^\n]*?(?i:python)[^\n]*? | (?:\#|//|/\*|--|;|%)[^\n]*?(?:-\*-|\bvim?:)[^\n]*? )
         coding[:=][ \t]*([-\w.]+)
       | <\?xml[^>]*?encoding=["']([-\w.]+)
       | @charset[ ]"([-\w.]+)
       | \s*<(?i:!doctype|html)(?s:.*?)(?i:<meta[^>]*?charset)=["']?([-\w.]+)""",
    re.VERBOSE,
)
# A splice in a stateful encoding would change bytes around it; the others here are not character sets at all.
_NOT_SPLICEABLE = re.compile(r"iso2022|utf-|hz|idna|punycode|.*escape|charmap|undefined")
_SURROGATE = re.compile("[\ud800-\udfff]")
CRLF = re.compile(r"(?<!\r)\r+\n")
_TELLING = re.compile("[\u00a0-\u017f\u2000-\u2bff\U0001f000-\U0001faff]")
_DECLARATION_WINDOW = 1024
BINARY_WINDOW = 8000


@dataclass(frozen=True)
class Encoding:
    """How a file's text goes back to its bytes."""

    name: str = "utf-8"
    bom: bytes = b""
    guessed: bool = False
    # A file from the classic Mac OS has no LF at all. Its CRs are read as LFs, and written back as CRs.
    ends_lines_with_cr: bool = False
    # Where the text is only a part of the file: its format, and the whole file.
    container: Container | None = None
    stored: str = field(default="", repr=False)

    def encode(self, text: str, path: str = "the file") -> bytes:
        text = self.container.with_text(self.stored, text) if self.container else text
        text = text.replace("\n", "\r") if self.ends_lines_with_cr else text
        try:
            if self.guessed:
                return codecs.charmap_encode(text, "strict", _LEGACY_BYTES)[0]
            return self.bom + text.encode(self.name, _error_handler(self.name))
        except UnicodeEncodeError as error:
            character = text[error.start]
            raise Unsafe(
                f"{path} is {self.name}, which cannot hold {character!r} (U+{ord(character):04X})",
                "Write it as an escape, or use another character.",
            ) from None


UTF8 = Encoding()


def decode(data: bytes, path: str = "") -> tuple[str, Encoding] | None:
    """The text and how to write it back, or None for a binary. Stray bytes become lone surrogates.

    Given the `path` of a file in a container format, the text is what the container holds.
    """
    if (decoded := _decode(data)) is None:
        return None
    text, encoding = decoded
    if "\n" not in text and (text.endswith("\r") or text.count("\r") > 1):
        text, encoding = text.replace("\r", "\n"), replace(encoding, ends_lines_with_cr=True)
    if (container := container_for(path)) and (held := container.text_in(text)) is not None:
        return held, replace(encoding, container=container, stored=text)
    return text, encoding


def _decode(data: bytes) -> tuple[str, Encoding] | None:
    for bom, name in _WIDE_BOMS:
        if data.startswith(bom):
            text = _round_trip(data[len(bom) :], name)
            if text is not None and "\0" not in text[:BINARY_WINDOW]:
                return text, Encoding(name, bom)
    if b"\0" in data[:BINARY_WINDOW]:
        return None
    if data.startswith(codecs.BOM_UTF8):
        return data[3:].decode("utf-8", "surrogateescape"), Encoding(bom=codecs.BOM_UTF8)
    if (declared := _declared(data)) and (text := _round_trip(data, declared)) is not None:
        wrongly_declared = printable(text) != text and _mostly_utf8(data)
        if not wrongly_declared:
            return text, Encoding(declared)
    try:
        return data.decode("utf-8"), UTF8
    except UnicodeDecodeError:
        pass
    if _mostly_utf8(data):
        return data.decode("utf-8", "surrogateescape"), UTF8
    return codecs.charmap_decode(data, "strict", _LEGACY_CHARACTERS)[0], Encoding(_LEGACY, guessed=True)


def encoding_for_new(path: str, text: str) -> Encoding:
    """UTF-8, unless the text itself declares otherwise."""
    if container := container_for(path):
        return Encoding(container=container)
    declared = _declared(text[:_DECLARATION_WINDOW].encode("ascii", "replace"))
    return Encoding(declared) if declared else UTF8


def check_declaration(path: str, before: bytes, after: bytes, text: str) -> None:
    """Refuse an edit of a file's encoding declaration that would make its other bytes mean something else."""
    declared = _declared(after)
    if declared == _declared(before) or after.isascii() or after.startswith((codecs.BOM_UTF8, b"\xff", b"\xfe")):
        return
    if with_lf(after.decode(declared or "utf-8", "surrogateescape")) != with_lf(text):
        raise Unsafe(
            f"{path} would be read as {declared or 'utf-8'}, but its bytes would stay in the old encoding",
            "To convert it, delete and create it in one apply.",
        )


def printable(text: str) -> str:
    """The text with U+FFFD for each stray byte. Offsets stay the same."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def as_shown(text: str) -> str:
    """The text as replies quote it, and as callers send it back."""
    return printable(with_lf(text))


def with_lf(text: str) -> str:
    # A file converted to CRLF twice ends its lines with CR CR LF.
    return CRLF.sub("\n", text) if "\r\r\n" in text else text.replace("\r\n", "\n")


def _declared(data: bytes) -> str | None:
    match = _DECLARATION.match(data, 0, _DECLARATION_WINDOW)
    if not match:
        return None
    try:
        name = codecs.lookup(match[match.lastindex or 0].decode()).name
        reads_ascii = not _NOT_SPLICEABLE.match(name) and "a=\n".encode(name) == b"a=\n"
    except LookupError:
        return None
    return name if reads_ascii else None


def _round_trip(data: bytes, name: str) -> str | None:
    try:
        text = data.decode(name, _error_handler(name))
        return text if text.encode(name, _error_handler(name)) == data else None
    except UnicodeError:
        return None


def _error_handler(name: str) -> str:
    return "surrogatepass" if name.startswith(("utf-16", "utf-32")) else "surrogateescape"


def _mostly_utf8(data: bytes) -> bool:
    # Legacy text can form a valid sequence by accident, as `ß“` does, but hardly an accented letter or a symbol.
    valid = data.decode("utf-8", "ignore")
    stray = len(data) - len(valid.encode())
    multibyte = len(valid) - len(valid.encode("ascii", "ignore"))
    return multibyte + 9 * len(_TELLING.findall(valid)) >= stray
