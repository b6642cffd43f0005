"""Questions and answers, the same for every provider, and the checks that an answer must pass."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from jade_mcp.errors import Unavailable

Kind = Literal["noul", "choice", "score"]
# A judge may round each probability to two places.
_ROUNDING = 0.005
_SLACK = 0.011


class JudgeQuestion(NamedTuple):
    """`criteria` gives each option, or each level from the lowest, its meaning. A noul's are `true` and `false`."""

    kind: Kind
    instructions: str
    criteria: Mapping[str, str | None] = {}

    @property
    def outcomes(self) -> list[str]:
        if self.kind == "score":
            return [str(level) for level in range(len(self.criteria))]
        return list(self.criteria) if self.kind == "choice" else []


class JudgeAnswer(NamedTuple):
    """`value` is the probability of yes, or the score."""

    kind: str
    value: float = 0.0
    choice: str = ""
    confidence: float = 0.0
    probabilities: Mapping[str, float] = {}


class Judgment(NamedTuple):
    """The answers to one request. A count of tokens is None if the judge gave none."""

    answers: Mapping[str, JudgeAnswer]
    model: str
    input_tokens: int | None
    output_tokens: int | None


def malformed(why: str) -> Unavailable:
    return Unavailable(f"the judge's answer is malformed: {why}")


def check_answers(questions: Mapping[str, JudgeQuestion], answers: Mapping[str, JudgeAnswer]) -> None:
    """The SDK checks only the types. Nothing that the judge wrote is quoted, except numbers."""
    for name, question in questions.items():
        if why := _fault(question, answers[name]) if name in answers else "has no answer":
            raise malformed(f"{name} {why}")
    if len(answers) > len(questions):
        raise malformed("it answers a question that was not asked")


def _fault(question: JudgeQuestion, answer: JudgeAnswer) -> str:
    if answer.kind != question.kind:
        return f"is not answered as a {question.kind}"
    shares = answer.probabilities
    numbers = [answer.value] if question.kind == "noul" else [answer.confidence, *shares.values()]
    if not all(0 <= number <= 1 for number in numbers):
        return "has a probability outside 0 to 1"
    if question.kind == "noul":
        return ""
    if shares.keys() != set(question.outcomes):
        return "has probabilities for other outcomes than those given"
    if abs((total := sum(shares.values())) - 1) > max(_SLACK, _ROUNDING * len(shares)):
        return f"has probabilities that add up to {total:.2f}"
    if question.kind == "choice":
        is_likeliest = shares.get(answer.choice, -1) >= max(shares.values()) - _SLACK
        return "" if is_likeliest else "has a choice that is not its likeliest option"
    mean = sum(int(level) * share for level, share in shares.items())
    is_mean = abs(answer.value - mean) <= _SLACK + _ROUNDING * sum(range(len(shares)))
    return "" if is_mean and 0 <= answer.value <= len(shares) - 1 else "has a score that its probabilities do not give"
