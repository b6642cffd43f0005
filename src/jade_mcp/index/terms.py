"""The search terms of one file, counted for each symbol."""

import marshal
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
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
        # Names that one statement declares share its text, which counts once.
        words = IDENTIFIER.findall(" ".join([text[start:end] for start, end in own])) if own != before else []
        lengths.append(len(words))
        # Each term is listed as often as it weighs, since a Counter counts a list much faster than a loop adds.
        terms = _terms(words)
        in_file.update(terms)
        if unit:
            declaration = outline.declarations[unit - 1]
            named = _terms(IDENTIFIER.findall(declaration.name))
            in_names.update(set(named))
            terms += named * _NAME_WEIGHT + _terms(IDENTIFIER.findall(declaration.container)) * _CONTAINER_WEIGHT
            docstring = declaration.body and _DOCSTRING.match(text, *declaration.body)
            doc = (docstring[2] if docstring else "") + " " + text[declaration.start : declaration.name_start]
            terms += _terms(IDENTIFIER.findall(doc)) * _DOC_WEIGHT
            summaries.append(" ".join(terms_in(doc[:_SUMMARY_CHARACTERS].partition(". ")[0])))
        base = unit * (_MOST_WEIGHT + 1)
        for term, weight in Counter(terms).items():
            in_units[term].append(base + (weight if weight < _MOST_WEIGHT else _MOST_WEIGHT))
    packed_units = {term: entries.tobytes() for term, entries in in_units.items()}
    return marshal.dumps((lengths, dict(in_file), dict(in_names), packed_units, summaries))


def _terms(words: list[str]) -> list[str]:
    return list(chain.from_iterable(map(terms_of, words)))
