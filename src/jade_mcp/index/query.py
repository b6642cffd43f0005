"""Any text as a query: its terms, how much each counts, and which kinds of file it asks for."""

import re
from itertools import pairwise
from typing import NamedTuple

from jade_mcp.index.roles import Role
from jade_mcp.index.words import IDENTIFIER, stem, terms_in, terms_of

_LONGEST_QUERY = 2000
_MOST_WORDS = 48
_FILLERS = frozenset(
    """a about after all also an and any are as at be been before being but by can could did do does don doesn for from
    had has have how if in instead into is isn it its may more no not now of on only or our should so some such than
    that the their them then there these they this those to too up via was we were what when where whether which while
    who why will with without would you""".split()  # noqa: SIM905
)
# Said of a change to the code far more often than of the code.
_TASK_WORDS = frozenset(
    """add added adds allow allows avoid better bug change changed chore correct correctly ensure feat fix fixed fixes
    handle improve improved issue make perf properly refactor remove removed simplify support unnecessary unused update
    updated use used using""".split()  # noqa: SIM905
)
# Stemming cannot lead from these to the verb that code is named with.
_IRREGULAR = {
    "began": "begin", "begun": "begin", "bound": "bind", "broken": "break", "built": "build", "caught": "catch",
    "chosen": "choose", "drawn": "draw", "found": "find", "frozen": "freeze", "held": "hold", "hidden": "hide",
    "kept": "keep", "made": "make", "overridden": "override", "ran": "run", "rewritten": "rewrite", "sent": "send",
    "shown": "show", "spent": "spend", "taken": "take", "thrown": "throw", "written": "write",
}  # fmt: skip
_QUESTION = re.compile(r"\s*(?:how|where|what|when|why|which|who|in wh\w+)\b|.*\?\s*$", re.IGNORECASE)
_ASKING_WORDS = frozenset({"happen", "happens", "get", "gets", "work", "works", "code"})
_TASK_EMPHASIS, _PAIR_EMPHASIS, _WHOLE_QUERY_EMPHASIS = 0.25, 0.5, 3.0
_WRITTEN_AS_CODE = re.compile(r"`[^`\s]+`|\w+(?:(?:\.|#|::)\w+)+|\w+\(\)|\w*(?:_|[a-z][A-Z]|[A-Z]{2}[a-z])\w*")
_WORDS_IN_A_SPELT_NAME = range(3, 7)
_SCOPE = re.compile(r"\s*(?:\w+\(([^)]+)\)!?|([\w/-]+)):(?!:)")
_ASKS_FOR = {
    Role.TEST: r"^(?:\w+ )?tests?\b|\btests? (?:for|of|that|cover\w*|case)|\b(?:tests|tested)\W*$|\btest_\w",
    Role.DOCS: r"\b(?:docs|documentation|documented|readme|tutorial)\b",
    Role.CHANGELOG: r"\b(?:changelog|(?:the|a) change log|release notes?)\b",
    Role.VENDORED: r"\b(?:vendored|third.party code)\b",
    Role.EXAMPLE: r"^\W*(?:an? )?(?:examples?|benchmarks?)\b|\b(?:examples?|benchmarks?) (?:of|for)\b",
    Role.CONFIG: r"\b(?:ci (?:jobs?|workflows?|config\w*)|config(?:uration)? files?)\b",
}


class Query(NamedTuple):
    """What a question in plain words asks for."""

    terms: dict[str, float]
    roles: frozenset[Role]
    scope: frozenset[str]  # the terms of a leading `router:` or `fix(router):`
    names: dict[str, float]  # what the text may be calling a declaration, and how much each counts
    is_question: bool
    verbs: set[str]  # the terms of what a question says is done, as in "how is it parsed"
    pairs: set[tuple[str, str]]  # the terms of neighbouring words

    @property
    def stressed(self) -> set[str]:
        return {term for term, emphasis in self.terms.items() if emphasis >= _PAIR_EMPHASIS}


def parse_query(text: str) -> Query:
    text = text[:_LONGEST_QUERY]
    words = IDENTIFIER.findall(text)[:_MOST_WORDS]
    terms: dict[str, float] = {}

    def add(term: str, emphasis: float) -> None:
        terms[term] = max(terms.get(term, 0), emphasis)

    # "added" is what a commit says of itself, but in a question it is what the code does.
    is_question = bool(_QUESTION.match(text))
    weak = _ASKING_WORDS if is_question else _TASK_WORDS
    telling = [word for word in words if word.lower() not in _FILLERS]
    for word in telling or words:
        for term in (*terms_of(word), *terms_of(_IRREGULAR.get(word, ""))):
            add(term, _TASK_EMPHASIS if word.lower() in weak else 1)
    # "partial refund" may be written partialRefund.
    for first, second in pairwise(words):
        for term in terms_of(f"{first}_{second}")[-1:]:
            add(term, _PAIR_EMPHASIS)
    roles = frozenset(role for role, asks in _ASKS_FOR.items() if re.search(asks, text, re.IGNORECASE))
    scoped = _SCOPE.match(text)
    scope = terms_in((scoped[1] or scoped[2]).replace("-", "_")) if scoped else ()
    done = (_IRREGULAR.get(word, word) for word in telling if word.endswith("ed") or word in _IRREGULAR)
    verbs = terms_in(" ".join(done)) if is_question else set()
    pairs = set(pairwise(stem(word.lower()) for word in words))
    return Query(terms, roles, frozenset(scope), _names(text, words), is_question, verbs, pairs)


def _names(text: str, words: list[str]) -> dict[str, float]:
    """The words written as code, and each run of words as one name: "has no args" may be has_no_args."""
    code = (found for chunk in text.split() for found in _WRITTEN_AS_CODE.findall(chunk[:100]))
    names = dict.fromkeys(IDENTIFIER.findall(" ".join(code)), 1.0)
    for length in _WORDS_IN_A_SPELT_NAME:
        for start in range(len(words) - length + 1):
            names |= dict.fromkeys(_spellings(words[start : start + length]), 1.0)
    if len(words) > 1 or names:
        names |= dict.fromkeys(_spellings(words) if len(words) > 1 else words, _WHOLE_QUERY_EMPHASIS)
    return names


def _spellings(words: list[str]) -> tuple[str, ...]:
    first, *rest = lower = [word.lower() for word in words]
    humps = "".join(map(str.title, rest))
    return "_".join(lower), "_" + "_".join(lower), first + humps, first.title() + humps
