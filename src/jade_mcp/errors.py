"""The error tree. Whatever a dependency raises is translated to one of these at the boundary."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Advice(NamedTuple):
    """Advice that is only worth giving when the caller's host lists `tool`."""

    text: str
    tool: str


class JadeError(Exception):
    """A refusal: its cause, and next steps in order of preference. The caller is shown the first it can take."""

    kind = "failed"

    def __init__(self, cause: str, *steps: str | Advice, detail: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.steps = steps
        self.detail = detail


class BadArgument(JadeError):
    """An argument is missing, malformed, or at odds with another."""

    kind = "bad_argument"


class NotFound(JadeError):
    """What the call names does not exist."""

    kind = "not_found"


class Ambiguous(JadeError):
    """What the call names matches more than one thing."""

    kind = "ambiguous"


class Forbidden(JadeError):
    """Outside the root, under `.git`, read-only, or not a text file."""

    kind = "forbidden"


class Stale(JadeError):
    """The caller's picture of the workspace is out of date."""

    kind = "stale"


class Unsafe(JadeError):
    """The edit would break or lose something."""

    kind = "unsafe"


class OverLimit(JadeError):
    """The call would pass one of the limits on size or time."""

    kind = "over_limit"


class BadConfig(JadeError):
    """A config file cannot be read or is invalid."""

    kind = "bad_config"


class Unavailable(JadeError):
    """Something that the call needs is missing, not ready or has crashed."""

    kind = "unavailable"


class Busy(Unavailable):
    """A lock was not free by its deadline."""


class Cancelled(JadeError):
    """The caller left before the call was done."""

    kind = "cancelled"


def first_few(names: Sequence[str], most: int = 12) -> str:
    """Such as `a, b and 3 more`."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def nearest(word: str, choices: Iterable[str], limit: int = 1, cutoff: int = 60) -> list[str]:
    """The choices that `word` is most likely a slip for, best first."""
    from rapidfuzz import fuzz, process

    ranked = process.extract(
        word, list(choices), scorer=fuzz.ratio, processor=str.lower, limit=limit, score_cutoff=cutoff
    )
    return [choice for choice, _, _ in ranked]


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A clause to append to a cause, or nothing when no choice is near."""
    return "".join(f" (did you mean {choice}?)" for choice in nearest(word, choices))
