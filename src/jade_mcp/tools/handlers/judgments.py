"""evaluate and select_evidence, which only `--judge` offers."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, Self, TypedDict

from pydantic import Field, model_validator

from jade_mcp import limits
from jade_mcp.errors import BadArgument, JadeError, OverLimit
from jade_mcp.index.folds import line_range
from jade_mcp.judgments.judge import Consultation
from jade_mcp.judgments.questions import JudgeAnswer, JudgeQuestion
from jade_mcp.judgments.selection import Evidence, Weighed, weigh
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.handlers.read_range import RangeArguments, excerpt_at
from jade_mcp.tools.reply import Excerpt, Item, Reply, counted, dotted
from jade_mcp.workspace.text import as_shown, printable

_ID_CHARACTERS = 100
_YES_AND_NO = {"true": "true", "yes": "true", "false": "false", "no": "false"}


class QuestionArguments(Arguments):
    id: str
    type: Literal["noul", "choice", "score"] = Field(description="noul is yes or no")
    instructions: str = Field(description="The question")
    # An object, from each name to its meaning, arrives as the list's one item.
    criteria: list[str | dict[str, str | None]] = Field(
        [], description="choice: the options. score: the levels, lowest first. noul: none, or what yes and no mean"
    )

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        self.question()
        return self

    def question(self) -> JudgeQuestion:
        named = [pair for each in self.criteria for pair in ({each: None} if isinstance(each, str) else each).items()]
        names = [name for name, _ in named]
        if not self.instructions.strip():
            raise ValueError("instructions must not be empty")
        if any(printable(text) != text for pair in named for text in pair if text):
            raise ValueError("criteria holds half of a surrogate pair, which is not text")
        if self.type != "noul":
            if len(set(names)) < max(len(names), 2) or not all(name.strip() for name in names):
                raise ValueError(f"a {self.type} needs two or more criteria, each different and not empty")
            return JudgeQuestion(self.type, self.instructions, dict(named))
        if all(name.lower() in _YES_AND_NO for name in names):
            return JudgeQuestion("noul", self.instructions, {_YES_AND_NO[k.lower()]: v for k, v in named if v})
        if len(names) != 2 or any(meaning for _, meaning in named):
            raise ValueError("a noul takes no criteria, or two: what yes means, then what no means")
        return JudgeQuestion("noul", self.instructions, {"true": names[0], "false": names[1]})


class EvaluateArguments(Arguments):
    state: str = Field(description="All that the judge may know")
    questions: list[QuestionArguments] = Field(min_length=1, max_length=limits.JUDGE_QUESTIONS, description="Up to 16")

    @model_validator(mode="before")
    @classmethod
    def _state_as_text(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and isinstance(given.get("state"), dict | list):
            return {**given, "state": json.dumps(given["state"], ensure_ascii=False)}
        return given


class TextArguments(Arguments):
    id: str
    text: str


class SelectEvidenceArguments(Arguments):
    task: str = Field(description="What you are trying to do")
    items: list[TextArguments] = Field([], max_length=limits.JUDGE_QUESTIONS, description="Up to 16 texts")
    ranges: list[RangeArguments] = Field(
        [], max_length=limits.JUDGE_QUESTIONS, description="Or up to 16 places, of which only those kept are returned"
    )


class JudgedResult(TypedDict, total=False):
    model: str
    requests: int
    inputTokens: int
    outputTokens: int
    nothingMatches: bool


class AnswerEntry(TypedDict, total=False):
    """The answer to one question. `noul` is the probability of yes."""

    id: str
    type: str
    noul: float
    choice: str
    score: float
    confidence: float
    probabilities: Mapping[str, float]


class EvidenceEntry(TypedDict, total=False):
    """What became of one text. `probability` is that of its being relevant; without one, `unjudged` says why."""

    id: str
    decision: str
    probability: float
    unjudged: str
    sha256: str
    path: str
    startLine: int
    endLine: int
    error: str


@tool(EvaluateArguments, destructive=False, budget=2000, rooted=False, open_world=True, judged=True)
def evaluate(args: EvaluateArguments, call: Call) -> Reply[JudgedResult, AnswerEntry]:
    """Ask a cheap model yes/no, choice or score questions about a state, and get probabilities. Sends the text out."""
    assert call.judge
    _check_ids(each.id for each in args.questions)
    if not args.state.strip():
        raise BadArgument("state must not be empty")
    questions = {each.id: each.question() for each in args.questions}
    answers = call.judge.ask(args.state, questions).answers
    usage, data = _usage(call.judge)
    items = [_answer(name, question, answers[name]) for name, question in questions.items()]
    return Reply(dotted(counted(len(items), "answer"), usage), items, data=data, unit="answers", durable=True)


@tool(SelectEvidenceArguments, destructive=False, budget=5000, open_world=True, judged=True)
def select_evidence(args: SelectEvidenceArguments, call: Call) -> Reply[JudgedResult, EvidenceEntry]:
    """Have a cheap model drop the texts or file ranges that surely do not bear on a task. Sends the text out."""
    assert call.judge
    if bool(args.items) == bool(args.ranges):
        raise BadArgument("send either items or ranges")
    if not args.task.strip():
        raise BadArgument("task must not be empty")
    if len(args.task) > limits.JUDGE_TASK_CHARACTERS:
        raise OverLimit(f"task has {len(args.task):,} characters; the limit is {limits.JUDGE_TASK_CHARACTERS:,}")
    excerpts, unread = _read(args.ranges, call)
    if args.ranges and not excerpts:
        return Reply("", unread, refused=True)
    evidence = [_evidence(excerpt) for excerpt in excerpts] or _supplied(args.items)
    weighed = weigh(call.judge, args.task, evidence, limits.JUDGE_QUESTIONS)
    items = [
        _decided(each, weight, excerpts[index] if excerpts else None)
        for index, (each, weight) in enumerate(zip(evidence, weighed, strict=True))
    ]
    # What was dropped takes a line each, and must not wait on a later page behind the text that was kept.
    dropped_first = sorted(items, key=lambda item: isinstance(item, Excerpt))
    counts = Counter(each.decision for each in weighed)
    usage, data = _usage(call.judge)
    data["nothingMatches"] = counts["dropped"] == len(weighed) and not unread
    tally = f"{counts['kept']} kept, {counts['review']} for review, {counts['dropped']} dropped"
    headline = f"nothing matches: {counts['dropped']} dropped" if data["nothingMatches"] else tally
    return Reply(
        dotted(headline, f"{len(unread)} not read" if unread else "", usage), [*unread, *dropped_first], data=data
    )


def _check_ids(ids: Iterable[str]) -> None:
    for name, count in Counter(ids).items():
        if not name.strip() or not name.isprintable() or len(name) > _ID_CHARACTERS:
            raise BadArgument(f"an id must be one line of 1 to {_ID_CHARACTERS} characters")
        if count > 1:
            raise BadArgument(f"the id {name} is used twice")


def _usage(consultation: Consultation) -> tuple[str, JudgedResult]:
    judgments = consultation.judgments
    if not judgments:
        return "nothing was sent", JudgedResult(requests=0)
    data = JudgedResult(model=judgments[-1].model, requests=len(judgments))
    if any(None in (each.input_tokens, each.output_tokens) for each in judgments):
        return dotted(data["model"], "usage not reported"), data
    data["inputTokens"] = sum(each.input_tokens or 0 for each in judgments)
    data["outputTokens"] = sum(each.output_tokens or 0 for each in judgments)
    return dotted(data["model"], f"{data['inputTokens']:,} tokens in, {data['outputTokens']:,} out"), data


def _answer(name: str, question: JudgeQuestion, answer: JudgeAnswer) -> Item[AnswerEntry]:
    data = AnswerEntry(id=name, type=question.kind)
    if question.kind == "noul":
        data["noul"] = answer.value
        return Item(f"{name}: probability of yes {answer.value:.2f}", data=data)
    shares = {outcome: answer.probabilities[outcome] for outcome in question.outcomes}
    data["confidence"], data["probabilities"] = answer.confidence, shares
    if question.kind == "choice":
        data["choice"] = said = answer.choice
    else:
        data["score"], said = answer.value, f"{answer.value:.2f} on 0-{len(shares) - 1}"
    spread = ", ".join(f"{outcome}={share:.2f}" for outcome, share in shares.items())
    return Item(dotted(f"{name}: {said}", f"confidence {answer.confidence:.2f}", spread), data=data)


def _supplied(items: list[TextArguments]) -> list[Evidence]:
    _check_ids(each.id for each in items)
    if (size := sum(len(each.text.encode()) for each in items)) > limits.JUDGE_REQUEST_BYTES:
        raise OverLimit(f"the items hold {size:,} bytes; the limit is {limits.JUDGE_REQUEST_BYTES:,}", "Send fewer.")
    return [Evidence(each.id, each.text) for each in items]


def _read(ranges: list[RangeArguments], call: Call) -> tuple[list[Excerpt[Any]], list[Item[EvidenceEntry]]]:
    excerpts: list[Excerpt[Any]] = []
    unread: list[Item[EvidenceEntry]] = []
    for path, lines in dict.fromkeys((each.path, each.lines) for each in ranges):
        try:
            excerpt = excerpt_at(path, lines, call)
            if not excerpt.last:
                raise BadArgument(f"{path} is empty")
            excerpts.append(excerpt)
        except JadeError as error:
            if len(ranges) == 1:
                raise
            unread.append(Item(f"not read: {error.cause}", data={"path": path, "error": error.cause}))
    return excerpts, unread


def _evidence(excerpt: Excerpt[Any]) -> Evidence:
    source, first, last = excerpt.source, excerpt.first, excerpt.last
    label = f"{printable(source.path)}:{line_range(first, last)}"
    return Evidence(label, as_shown(source.lines.slice(first, last)), source.path)


def _decided(
    evidence: Evidence, weighed: Weighed, excerpt: Excerpt[Any] | None
) -> Item[EvidenceEntry] | Excerpt[EvidenceEntry]:
    digest = hashlib.sha256(evidence.text.encode()).hexdigest()
    data = EvidenceEntry(id=evidence.label, decision=weighed.decision, sha256=digest)
    if weighed.relevance is None:
        data["unjudged"], weight = weighed.unjudged, f"not judged: {weighed.unjudged}"
    else:
        data["probability"], weight = weighed.relevance, f"relevance {weighed.relevance:.2f}"
    verdict = dotted(weighed.decision, weight, f"sha256={digest}")
    if excerpt is None:
        return Item(dotted(evidence.label, verdict), data=data)
    data["path"], data["startLine"], data["endLine"] = excerpt.source.path, excerpt.first, excerpt.last
    if weighed.decision == "dropped":
        return Item(dotted(evidence.label, verdict), data=data)
    whole: Any = {**(excerpt.data or {}), **data}
    return replace(excerpt, label=lambda first, last: dotted(excerpt.label(first, last), verdict), data=whole)
