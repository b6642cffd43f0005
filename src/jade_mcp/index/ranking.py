"""Ranking files and symbols for plain words: BM25 over files finds candidates, and their symbols order them."""

import heapq
import math
import threading
from array import array
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from jade_mcp.index.folds import is_code
from jade_mcp.index.index import Index
from jade_mcp.index.query import Query, parse_query
from jade_mcp.index.roles import Role, role_of
from jade_mcp.index.terms import Terms, unpack_terms
from jade_mcp.index.words import stem, terms_in, terms_of
from jade_mcp.syntax.language import folder_stems
from jade_mcp.syntax.model import Declaration

# A posting is one integer: the file's number, whether the term is in a symbol's name and in the file's, its count.
_COUNT, _IN_NAME, _IN_FILE_NAME, _IN_FOLDER, _NUMBER_SHIFT = 0xFF, 0x100, 0x200, 0x400, 11
_CANDIDATES = 30
_UNIT_LENGTH = 80

_K1, _FILE_B, _UNIT_B = 1.5, 0.6, 0.5

# A score is a sum of evidence. The weights were fitted by logistic regression to the questions that
# benchmarks/retrieve_score.py draws from the tuning repositories named in docs/accuracy.md.
_IN_TEXT, _IN_A_NAME, _IN_THE_FILE_NAME, _IN_A_FOLDER = 1.2, 0.25, 0.7, 4.2
_WHOLE_FILE_NAME, _SCOPE, _SIZE, _DECLARES = 1.6, 2.6, 0.44, 1.7
_BEST_UNITS = (0.95, 0.25, 0.05)
# This and the last three roles are set by hand: those questions say too little about them.
_ASKED_FOR_BONUS = 1.5
_ROLE_BONUS = {
    Role.SOURCE: 0.0,
    Role.EXAMPLE: -1.4,
    Role.CONFIG: -3.6,
    Role.TEST: -3.9,
    Role.DOCS: -3.6,
    Role.VENDORED: -4.5,
    Role.DATA: -4.5,
    Role.CHANGELOG: -5.5,
}
# A symbol's score is a sum of evidence too, fitted to the tuning questions of benchmarks/plain_questions.toml.
_OWN_TEXT, _WHOLE_NAME, _WHOLE_CONTAINER, _SAYS_MORE, _DOES_IT = 0.67, 1.6, 1.1, 2.0, 0.9
_IS_CODE, _LENGTH, _LONG_ENOUGH = 1.8, 1.0, 40
_SYMBOLS_WEIGHED = 60
# Set by hand, for a question that spells out a folder and a file in it: "form fields" for forms/fields.
_NAMES_THE_PATH = 5.0


class RankedFile(NamedTuple):
    """A file's score for a query, and those of its symbols."""

    path: str
    score: float
    units: list[tuple[float, int]]  # best first; see `Terms` for what a unit is


class Ranking(NamedTuple):
    """The best files for a query, and the weight that each term got."""

    files: list[RankedFile]
    matching: int  # how many files hold any of the terms
    weights: dict[str, float]


class Ranker:
    """Covers the files indexed so far: wait for the index first."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._lock = threading.Lock()
        self._reset()

    def rank(self, text: str, wanted: Callable[[str], bool] | None = None) -> Ranking:
        query = parse_query(text)
        with self._lock:
            self._catch_up()
            scores, weights = self._score_files(query)
            for spelt, emphasis in query.names.items():
                declaring = [path for path in self._index.declared_in([spelt]) if path in self._numbers]
                for path in declaring:
                    scores[self._numbers[path]] += emphasis * _DECLARES / math.sqrt(len(declaring))
            weighted = [
                (score + _role_bonus(path, query) + _SIZE * math.log(self._lengths[number] + 20), path)
                for number, score in scores.items()
                if (path := self._paths[number]) and (not wanted or wanted(path))
            ]
        files = [
            self._look_inside(path, score, query, weights) for score, path in heapq.nlargest(_CANDIDATES, weighted)
        ]
        files.sort(key=lambda file: (-file.score, file.path))
        # Whoever asks for tests or docs mostly needs the code that they are about, too.
        source = next((at for at, file in enumerate(files) if role_of(file.path) is Role.SOURCE), 0)
        if query.roles and source > 1:
            files.insert(1, files.pop(source))
        return Ranking(files, len(weighted), weights)

    def _look_inside(self, path: str, score: float, query: Query, weights: dict[str, float]) -> RankedFile:
        terms, (folder, name) = unpack_terms(self._index.terms(path)), _split(path)
        units = _score_units(terms, weights)[:_SYMBOLS_WEIGHED]
        score += sum(weight * unit[0] for weight, unit in zip(_BEST_UNITS, units, strict=False))
        if in_name := _terms(name):
            score += _WHOLE_FILE_NAME * len(in_name & query.stressed) / len(in_name)
        declarations, in_path = self._index.last_indexed(path).declarations, _terms(f"{folder} {name}")
        symbols = []
        for in_text, unit in units:
            merit = _OWN_TEXT * in_text
            if 0 < unit <= len(declarations):
                merit += _merit(declarations[unit - 1], set(terms.summaries[unit].split()), in_path, query, weights)
            symbols.append((merit, unit))
        symbols.sort(key=lambda pair: (-pair[0], pair[1]))
        symbols = _without_variants(symbols, declarations, weights)
        # A question is answered by one symbol; other text, such as a task, is about a file as a whole.
        if query.is_question and symbols:
            score += symbols[0][0]
            if (stem(folder.rpartition("/")[2].lower()), stem(name.lower())) in query.pairs:
                score += _NAMES_THE_PATH
        return RankedFile(path, score, symbols)

    def _score_files(self, query: Query) -> tuple[defaultdict[int, float], dict[str, float]]:
        lengths, live = self._lengths, len(self._numbers)
        holding = {term: min(len(self._postings[term]), live) for term in query.terms if term in self._postings}
        weights = {term: query.terms[term] * math.log(1 + (live - n + 0.5) / (n + 0.5)) for term, n in holding.items()}
        # At unit length, a long query and a short one weigh alike against what is known of a file beforehand.
        norm = math.hypot(*weights.values()) or 1
        weights = {term: weight / norm for term, weight in weights.items()}
        per_length, floor = _K1 * _FILE_B / max(self._total_length / max(live, 1), 1), _K1 * (1 - _FILE_B)
        scores: defaultdict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            scope = _SCOPE / len(query.scope) if term in query.scope else 0
            for posting in self._postings[term]:
                number, count = posting >> _NUMBER_SHIFT, posting & _COUNT
                gain = _IN_TEXT * count * (_K1 + 1) / (count + floor + per_length * lengths[number])
                if posting & _IN_NAME:
                    gain += _IN_A_NAME
                if posting & (_IN_FILE_NAME | _IN_FOLDER):
                    gain += _IN_THE_FILE_NAME if posting & _IN_FILE_NAME else _IN_A_FOLDER
                    scores[number] += scope
                scores[number] += weight * gain
        return scores, weights

    def _reset(self) -> None:
        self._postings: dict[str, array[int]] = {}
        # A changed file gets a new number. Its old postings stay, under an empty path, until they are too many.
        self._paths: list[str] = []
        self._lengths: list[int] = []
        self._numbers: dict[str, int] = {}
        self._total_length = 0
        self._cursor = 0

    def _catch_up(self) -> None:
        if len(self._paths) > 1.2 * len(self._numbers) + 2:
            self._reset()
        self._cursor, updated = self._index.updates_since(self._cursor)
        for path in updated:
            if (old := self._numbers.pop(path, None)) is not None:
                self._paths[old] = ""
                self._total_length -= self._lengths[old]
            if path in self._index and (packed := self._index.terms(path)):
                self._add(path, unpack_terms(packed))

    def _add(self, path: str, terms: Terms) -> None:
        number = self._numbers[path] = len(self._paths)
        self._paths.append(path)
        self._lengths.append(sum(terms.lengths))
        self._total_length += self._lengths[number]
        entries = {term: min(count, _COUNT) for term, count in terms.in_file.items()}
        folder, name = _split(path)
        for flag, flagged in ((_IN_NAME, terms.in_names), (_IN_FILE_NAME, _terms(name)), (_IN_FOLDER, _terms(folder))):
            for term in flagged:
                entries[term] = entries.get(term, 0) | flag
        base, postings = number << _NUMBER_SHIFT, self._postings
        for term, entry in entries.items():
            if term in postings:
                postings[term].append(base | entry)
            else:
                postings[term] = array("I", (base | entry,))


def _split(path: str) -> tuple[str, str]:
    """The folder and the name; a package's entry file goes by the name of its folder."""
    folder, _, file = path.rpartition("/")
    name = file.rpartition(".")[0] or file
    return (folder, folder.rpartition("/")[2]) if name in folder_stems() else (folder, name)


def _terms(text: str) -> set[str]:
    return terms_in(text.replace("-", "_"))


def _role_bonus(path: str, query: Query) -> float:
    role = role_of(path)
    return _ASKED_FOR_BONUS if role in query.roles else _ROLE_BONUS[role]


def _score_units(terms: Terms, weights: dict[str, float]) -> list[tuple[float, int]]:
    scores: defaultdict[int, float] = defaultdict(float)
    for term, weight in weights.items():
        for unit, count in terms.units_with(term):
            damping = _K1 * (1 - _UNIT_B + _UNIT_B * terms.lengths[unit] / _UNIT_LENGTH)
            scores[unit] += weight * count * (_K1 + 1) / (count + damping)
    return sorted(((score, unit) for unit, score in scores.items()), key=lambda pair: (-pair[0], pair[1]))


def _merit(symbol: Declaration, summary: set[str], in_path: set[str], query: Query, weights: dict[str, float]) -> float:
    """What a symbol's name, doc comment, kind and length say for it."""
    told = terms_in(symbol.name) | summary
    # Its neighbours share the words of the path and the class, so only the other words set it apart.
    own = told - in_path - terms_in(symbol.container)
    return (
        _WHOLE_NAME * _share_asked_for(symbol.name, weights)
        + _WHOLE_CONTAINER * _share_asked_for(symbol.container.rpartition(".")[2], weights)
        + _SAYS_MORE * sum(weights.get(term, 0) for term in own)
        + _DOES_IT * bool(query.verbs & told)
        + _IS_CODE * is_code(symbol)
        + _LENGTH * math.log(min(max(symbol.last_line - symbol.line, 0) + 1, _LONG_ENOUGH))
    )


def _without_variants(
    symbols: list[tuple[float, int]], declarations: Sequence[Declaration], weights: dict[str, float]
) -> list[tuple[float, int]]:
    """A member of the very class that is asked about stands for its namesakes, and takes the best one's place."""
    members = {unit: declarations[unit - 1] for _, unit in symbols if 0 < unit <= len(declarations)}
    asked = {it.name: unit for unit, it in reversed(members.items()) if _share_asked_for(it.container, weights) == 1}
    scores: dict[int, float] = {}
    for score, unit in symbols:
        scores.setdefault(asked.get(members[unit].name, unit) if unit in members else unit, score)
    return [(score, unit) for unit, score in scores.items()]


def _share_asked_for(name: str, weights: dict[str, float]) -> float:
    *words, whole = terms_of(name) or ("",)
    return 1 if whole in weights else sum(word in weights for word in words) / max(len(words), 1)
