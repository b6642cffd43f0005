"""The search terms of one file, counted for each symbol."""

import marshal
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.index.roles import Role, role_of
from jade_mcp.index.symbols import own_spans
from jade_mcp.index.words import IDENTIFIER, terms_in, terms_of
from jade_mcp.syntax.model import Outline

_NAME_WEIGHT = 6
_CONTAINER_WEIGHT = 1
_DOC_WEIGHT = 1  # on top of being part of the text
_SUMMARY_CHARACTERS = 140
_MOST_WEIGHT = 255
_DOCSTRING = re.compile(r'''\s*[rRuU]?("""|\'\'\')(.*?)\1''', re.DOTALL)
_MINIFIED_LINE_LENGTH = 500


class Terms(NamedTuple):
    """Unit 0 is the text outside every declaration; unit n is the own text of the outline's declaration n - 1."""

    lengths: list[int]
    in_file: dict[str, int]
    in_names: dict[str, int]
    in_units: dict[str, bytes]
    summaries: list[str]  # for each unit, the terms that open its doc comment, joined by spaces

    def units_with(self, term: str) -> Iterator[tuple[int, int]]:
        """Each unit that holds the term, with the term's weight there."""
        return (divmod(entry, _MOST_WEIGHT + 1) for entry in array("I", self.in_units.get(term, b"")))


def unpack_terms(packed: bytes) -> Terms:
    return Terms._make(marshal.loads(packed)) if packed else Terms([0], {}, {}, {}, [""])


def extract_terms(path: str, text: str, outline: Outline) -> bytes:
    minified = len(text) > _MINIFIED_LINE_LENGTH * (text.count("\n") + 20)
    if minified or len(text) > limits.PARSE_BYTES or role_of(path) is Role.DATA:
        return marshal.dumps(tuple(unpack_terms(b"")))
    lengths, summaries = [], [""]
    in_file: Counter[str] = Counter()
    in_names: Counter[str] = Counter()
    in_units: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
    for unit, (before, own) in enumerate(pairwise([[], *own_spans(text, outline)])):
        weights: dict[str, int] = {}
        # Names that one statement declares share its text, which counts once.
        lengths.append(_count(weights, " ".join(text[start:end] for start, end in own if own != before), 1))
        in_file.update(weights)
        if unit:
            declaration = outline.declarations[unit - 1]
            in_names.update(terms_in(declaration.name))
            _count(weights, declaration.name, _NAME_WEIGHT)
            _count(weights, declaration.container, _CONTAINER_WEIGHT)
            docstring = declaration.body and _DOCSTRING.match(text, *declaration.body)
            doc = (docstring[2] if docstring else "") + " " + text[declaration.start : declaration.name_start]
            _count(weights, doc, _DOC_WEIGHT)
            summaries.append(" ".join(terms_in(doc[:_SUMMARY_CHARACTERS].partition(". ")[0])))
        for term, weight in weights.items():
            in_units[term].append(unit * (_MOST_WEIGHT + 1) + min(weight, _MOST_WEIGHT))
    packed_units = {term: entries.tobytes() for term, entries in in_units.items()}
    return marshal.dumps((lengths, dict(in_file), dict(in_names), packed_units, summaries))


def _count(weights: dict[str, int], text: str, weight: int) -> int:
    words = IDENTIFIER.findall(text)
    for word, times in Counter(words).items():
        for term in terms_of(word):
            weights[term] = weights.get(term, 0) + times * weight
    return len(words)
