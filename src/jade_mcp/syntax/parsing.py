"""Text to a tree, or the reason why no grammar may read it."""

import math
import re
import time
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module

import tree_sitter

from jade_mcp import limits
from jade_mcp.syntax.embedding import Embedded, embedded
from jade_mcp.syntax.language import language_named, language_of
from jade_mcp.syntax.rules import Grammar, Node
from jade_mcp.workspace.positions import ByteOffsets, Span

# Each becomes one letter, so that offsets hold and a stray byte inside a name does not split it.
_UNPARSEABLE = re.compile("[\0\ud800-\udfff]")
_STAND_IN = "\u00ff"
_ALWAYS_QUICK_BYTES = 32 * 1024
_CHUNK_BYTES = 16 * 1024
SHORT_TEXT = 32 * 1024


class Parsed:
    """A tree, with the way from its byte offsets back to the text's characters.

    For a file that embeds its code, `text` is that code alone.
    """

    def __init__(
        self, text: str, grammar: Grammar, language: tree_sitter.Language, embedded: Embedded | None = None
    ) -> None:
        self.text, self.embedded = text, embedded
        self.grammar = grammar
        clean = text if text.isascii() and "\0" not in text else _UNPARSEABLE.sub(_STAND_IN, text)
        # Several grammars reject a last line that has no ending.
        self.data = clean.encode() + (b"" if text.endswith("\n") else b"\n")
        self.root = _tree(language, self.data)
        if self.root.has_error and (repaired := _repaired(self.data, grammar)) != self.data:
            root = _tree(language, repaired, written=self.data)
            if _damage(root) < _damage(self.root):
                self.root = root
        self._offsets = None if text.isascii() and clean is text else ByteOffsets(self.data)
        self._length = len(text)

    def offset(self, byte: int) -> int:
        offset = self._offsets.character(byte) if self._offsets else byte
        return offset if offset < self._length else self._length

    def size(self, start: int, end: int) -> int:
        """How many bytes of the tree these characters take."""
        return len(_UNPARSEABLE.sub(_STAND_IN, self.text[start:end]).encode())

    def span(self, node: Node) -> Span:
        return Span(self.offset(node.start_byte), self.offset(node.end_byte))

    def block_at(self, offset: int) -> Span:
        """The stretch of embedded code around the offset, or else the whole text."""
        blocks = self.embedded.blocks if self.embedded else ()
        return next((block for block in blocks if block.start <= offset < block.end), Span(0, self._length))

    def is_unclosed(self, node: Node) -> bool:
        """Whether the node opens a bracket or a block that the text does not close."""
        if not node.has_error:
            return False
        balance = dict.fromkeys("([{", 0)
        pending = [node]
        while pending:
            at = pending.pop()
            if at.end_byte == at.start_byte:
                if at.type in ("end", "}"):
                    return True
            elif children := at.children:
                pending.extend(children)
            elif not at.is_named:
                for opening, closing in ("()", "[]", "{}"):
                    balance[opening] += at.type.count(opening) - at.type.count(closing)
        return max(balance.values()) > 0


def errors(root: Node) -> Iterator[Node]:
    """What the grammar could not place, and the empty nodes that stand for what it missed."""
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        faulty = [child for child in node.children if child.has_error]
        pending.extend(faulty)
        if node.is_error or not faulty:
            yield node


def parse(path: str, text: str) -> Parsed | str:
    """The tree, or why there is none."""
    return _parse_short(path, text) if len(text) <= SHORT_TEXT else _parse(path, text)


def grammar_of(path: str, text: str) -> Grammar | None:
    """None too for a file that embeds its code."""
    language = language_of(path, text)
    return language.grammar if language and not language.guest else None


def fits_parser(text: str) -> bool:
    return len(text if text.isascii() else text.encode("utf-8", "replace")) <= limits.PARSE_BYTES


@lru_cache(maxsize=4)
def _parse_short(path: str, text: str) -> Parsed | str:
    """One edit asks for the same tree several times. A long text's takes too much memory to keep."""
    return _parse(path, text)


def _parse(path: str, text: str) -> Parsed | str:
    language = language_of(path, text)
    if inner := embedded(path, text):
        language, text = language_named(inner.language), inner.code
    grammar = language.grammar if language else None
    if language is None or grammar is None:
        return "no grammar for this kind of file"
    if not fits_parser(text):
        return f"over the {limits.PARSE_BYTES // limits.MB} MB limit for parsing"
    if grammar.nesting and grammar.nesting(text) > limits.PARSE_NESTING:
        return f"over the limit of {limits.PARSE_NESTING} levels of nesting"
    loaded = _load(grammar.module, grammar.function)
    if loaded is None:
        remedy = "" if grammar.function else ": it comes with the [languages] extra"
        return f"the {language.name} grammar is not installed{remedy}"
    try:
        return Parsed(text, grammar, loaded, inner)
    except TimeoutError:
        return f"over the {limits.PARSE_SECONDS} s limit for parsing"


def _tree(language: tree_sitter.Language, data: bytes, written: bytes = b"") -> Node:
    """Recovery from errors can take quadratic time, so all but small texts are parsed against a deadline.

    If `data` is a repaired text, the nodes give their text as it was `written`.
    """
    parser = tree_sitter.Parser(language)
    if len(data) < _ALWAYS_QUICK_BYTES and not written:
        return parser.parse(data).root_node
    deadline = time.thread_time() + limits.PARSE_SECONDS

    # Ending the input early stops the parser. Unlike its progress callback, this seldom takes the interpreter's lock.
    def read(offset: int, point: tree_sitter.Point) -> bytes:
        return data[offset : offset + _CHUNK_BYTES] if time.thread_time() < deadline else b""

    tree = parser.parse(read)
    if time.thread_time() >= deadline:
        raise TimeoutError
    data, deadline = written or data, math.inf  # nodes go on reading their text through the same function
    return tree.root_node


def _repaired(data: bytes, grammar: Grammar) -> bytes:
    repaired = bytearray(data)
    for pattern, filler in grammar.repairs:
        for match in re.finditer(pattern, data):
            written = filler if isinstance(filler, bytes) else filler(match[1])
            repaired[match.start(1) : match.end(1)] = written.ljust(len(match[1]))
    return bytes(repaired)


def _damage(root: Node) -> int:
    """How many bytes the grammar could not place."""
    return sum(1 + (node.end_byte - node.start_byte if node.is_error else 0) for node in errors(root))


def grammar_installed(grammar: Grammar) -> bool:
    return _load(grammar.module, grammar.function) is not None


@cache
def _load(module: str, function: str) -> tree_sitter.Language | None:
    try:
        if function:
            return tree_sitter.Language(getattr(import_module(module), function)())
        language: tree_sitter.Language = import_module("tree_sitter_language_pack").get_language(module)
    except (ImportError, LookupError):
        return None
    return language
