"""`retrieve` by meaning: the judge weighs the symbols that words put first."""

from collections.abc import Sequence
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.errors import Cancelled, JadeError
from jade_mcp.judgments.focus import BY_WORDS, failed
from jade_mcp.judgments.judge import Consultation
from jade_mcp.judgments.selection import Evidence, weigh

_UNDECIDED = 0.5


class Reranking(NamedTuple):
    """The candidates that stay, best first, as indexes. `order` is None if Jade's own ranking stands."""

    order: list[int] | None
    notes: list[str]


def rerank(consultation: Consultation, query: str, candidates: Sequence[Evidence]) -> Reranking:
    try:
        weighed = weigh(consultation, query, candidates, limits.JUDGE_REQUESTS_A_TEXT)
    except Cancelled:
        raise
    except JadeError as error:
        return Reranking(None, [failed(error)])
    dropped = [each.label for each, it in zip(candidates, weighed, strict=True) if it.decision == "dropped"]
    notes = [
        f"not judged: {each.label} ({it.unjudged})" for each, it in zip(candidates, weighed, strict=True) if it.unjudged
    ]
    if len(notes) == len(candidates):
        return Reranking(None, notes)
    if len(dropped) == len(candidates):
        return Reranking(None, [f"{BY_WORDS}, since the judge found nothing relevant"])
    staying = [index for index, each in enumerate(weighed) if each.decision != "dropped"]
    order = sorted(staying, key=lambda index: -(weighed[index].relevance or _UNDECIDED))
    return Reranking(order, [f"dropped by the judge: {', '.join(dropped)}", *notes] if dropped else notes)
