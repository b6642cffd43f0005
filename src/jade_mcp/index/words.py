"""Identifiers and prose as search terms: `refundPartialOrders` is refund, partial, order, and the three as one."""

import re
from functools import lru_cache

IDENTIFIER = re.compile(r"[^\W\d]\w{1,63}")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_VOWEL = re.compile("[aeiouy]")
_SUFFIXES = (
    ("ization", "iz"), ("isation", "iz"), ("ification", "ifi"), ("ability", ""), ("ibility", ""), ("ation", "at"),
    ("ator", "at"), ("ness", ""), ("ment", ""), ("able", ""), ("ible", ""), ("tion", "t"), ("sion", "s"),
    ("ally", "al"), ("ing", ""), ("ied", "i"), ("ier", "i"), ("ed", ""), ("er", ""), ("ly", ""),
)  # fmt: skip
_WORD_OR_NOT_CODE = re.compile(r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*+"?|'\\?.'|([^\W\d]\w*)""")


@lru_cache(maxsize=1 << 15)
def terms_of(identifier: str) -> tuple[str, ...]:
    """The stem of each word in the identifier, then the stem of the whole if it has several."""
    parts = _PART.findall(identifier)
    terms = [stem(part.lower()) for part in parts if len(part) > 1]
    return (*terms, stem("".join(parts).lower())) if len(parts) > 1 else tuple(terms)


def terms_in(text: str) -> set[str]:
    return {term for word in IDENTIFIER.findall(text) for term in terms_of(word)}


def stem(word: str) -> str:
    """Gives parse, parser, parsed and parsing one spelling, which need not be a word."""
    if len(word) <= 3 or not word.isascii():
        return word
    if word.endswith("ies"):
        word = word[:-2]
    elif word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for suffix, replacement in _SUFFIXES:
        if word.endswith(suffix):
            root = word[: -len(suffix)]
            if len(root) >= (3 if suffix in ("ing", "ed") or replacement else 4) and _VOWEL.search(root):
                word = root + replacement
            break
    if len(word) > 3 and word[-1] == "e":
        word = word[:-1]
    if len(word) > 3 and word[-1] == word[-2] and word[-1] not in "s":
        word = word[:-1]
    if word[-1] == "y" and len(word) > 3:
        word = word[:-1] + "i"
    return word.removesuffix("at") if len(word) > 6 else word


def mentioned(text: str) -> set[str]:
    """The names in code that is written like C, outside its comments and strings."""
    return set(_WORD_OR_NOT_CODE.findall(text)) - {""}
