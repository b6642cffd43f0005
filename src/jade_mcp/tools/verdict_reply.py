"""A job as a reply: the verdict, then each failure once, the first in the most detail."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import TypedDict

from jade_mcp.checks.jobs import Job
from jade_mcp.checks.model import Failure, Plan, Results, Status, label_of
from jade_mcp.checks.places import Place
from jade_mcp.checks.verdict import Verdict
from jade_mcp.errors import first_few
from jade_mcp.platform.shell import shell_name
from jade_mcp.tools.base import Call
from jade_mcp.tools.rendering import clip
from jade_mcp.tools.reply import Item, Reply, counted, dotted, prose

TESTS_BUDGET_TOKENS = 375
_MESSAGE_LINES = 8
_MESSAGE_BYTES = 480
_LINE_BYTES = 160
_DEEPEST_INDENT = 3
_MERGED_WITHIN_LINES = 3
_MOST_MERGED = 4
_SHOWN_REASONS = 5
_NOTE_BYTES = 600
_NAMED_REPEATS = 5


class VerdictResult(TypedDict, total=False):
    status: Status
    id: str
    command: str
    revision: int
    passed: int
    failed: int
    skipped: int
    # In a dry run, in place of a verdict.
    folder: str
    source: str
    changedMeanwhile: list[str]


class VerdictEntry(TypedDict, total=False):
    """A failure, a test that was `chosen`, or a `command`."""

    message: str
    path: str
    line: int
    test: str
    count: int
    seenBefore: bool
    chosen: str
    reason: str
    command: str
    folder: str
    source: str


# Failures with one message and one origin.
Repeats = list[Failure]
VerdictReply = Reply[VerdictResult, VerdictEntry]


def unavailable_reply(gaps: Sequence[str]) -> VerdictReply:
    return Reply(dotted("unavailable", gaps[0]), prose(gaps[1:]), data={"status": "unavailable"})


def dry_run_reply(plan: Plan) -> VerdictReply:
    items: list[Item[VerdictEntry]] = []
    for step in plan.steps:
        head = f"{step.label} · from {step.source}"
        if len(plan.steps) == 1 and not plan.gaps:
            return Reply(
                f"would run {head}", data={"command": step.shown, "folder": step.folder, "source": step.source}
            )
        items.append(Item(head, data={"command": step.shown, "folder": step.folder, "source": step.source}))
    items += [Item(f"unavailable · {gap}") for gap in plan.gaps]
    return Reply(f"would run {counted(len(plan.steps), 'command')}", items)


def running_reply(job: Job, call: Call, again: str) -> VerdictReply:
    """`again` is the advice for a host that lists no job_status."""
    step = f"Wait for it with job_status id={job.id} wait=true." if call.lists("job_status") else again
    last = job.output.last_line()
    headline = dotted("running", job.id, job.plan.label, f"{job.seconds:.0f} s")
    data = VerdictResult(status="running", id=job.id, command=job.plan.label)
    notes = [f"last output: {last}"] if last else []
    if any(each.route for each in job.plan.steps):
        notes.append("Only the chosen tests run, though the project's script may print its usual command.")
    return Reply(headline, notes=[*notes, step], data=data)


def verdict_reply(job: Job, verdict: Verdict) -> VerdictReply:
    plan = job.plan
    if verdict.status == "unavailable" and not verdict.summary:
        return unavailable_reply(verdict.gaps)
    items = [*_failure_items(verdict), *_tails(plan, verdict), *prose(f"not run: {gap}" for gap in verdict.gaps)]
    notes = [
        *plan.notes,
        *(clip(note, _NOTE_BYTES) for note in verdict.notes),
        *dict.fromkeys(outcome.step.note for outcome in verdict.outcomes if outcome.step.note),
    ]
    if verdict.status == "pass":
        idle = [done.step.label for done in verdict.outcomes if done.results and not _ran_tests(done.results)]
        idle = idle if len(verdict.outcomes) == len(plan.steps) else []
        notes += [clip(f"no test ran in {first_few(idle, 3)}", 200)] if idle else []
    chosen = [reason for reason in plan.reasons if reason[0] not in verdict.left_out]
    if chosen and verdict.status == "pass":
        items += [Item(f"{test}: {why}", data={"chosen": test, "reason": why}) for test, why in _nearest(chosen)]
    elif chosen:
        reasons = dict(chosen)
        first = next((failure.test_file for failure in verdict.failures if failure.test_file in reasons), "")
        test, why = (first, reasons[first]) if first else chosen[0]
        others = f" and {len(reasons) - 1} more" if len(reasons) > 1 else ""
        notes.append(clip(f"chosen: {test} ({why}){others}", 200))
    if changed := job.changes():
        doubt = "" if plan.declared else ". The verdict may not hold."
        notes.append(clip(f"changed since it started: {changed}", 200) + doubt)
    command = label_of(outcome.step for outcome in verdict.outcomes) or plan.label
    shell = shell_name() if plan.declared else ""
    data = VerdictResult(status=verdict.status, id=job.id, command=command, revision=verdict.revision)
    if counts := [outcome.results for outcome in verdict.outcomes if outcome.results]:
        data["passed"] = sum(results.passed for results in counts)
        data["failed"] = sum(results.failed for results in counts)
        data["skipped"] = sum(results.skipped for results in counts)
    return Reply(
        dotted(verdict.status, verdict.summary, command, shell, f"r{verdict.revision}", job.id),
        items,
        notes=notes,
        data=data,
        budget=TESTS_BUDGET_TOKENS if plan.kind == "tests" and verdict.status != "pass" else None,
        durable=True,
    )


def _ran_tests(results: Results) -> bool:
    return bool(results.passed or results.uncounted)


def _nearest(reasons: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Tests with the same reason share a line."""
    by_reason: dict[str, list[str]] = {}
    for test, why in reasons:
        by_reason.setdefault(why, []).append(test)
    entries = list(by_reason.items())
    for why, tests in entries[:_SHOWN_REASONS]:
        yield first_few(tests, 3), why
    if rest := [test for _, tests in entries[_SHOWN_REASONS:] for test in tests]:
        yield first_few(rest, 2), "reach the change less directly"


def _tails(plan: Plan, verdict: Verdict) -> Iterator[Item[VerdictEntry]]:
    for outcome in verdict.outcomes:
        explained = any(not failure.warning for failure in outcome.failures)
        wanted = (
            not explained
            if outcome.failed
            else plan.kind == "command" or (plan.declared and not outcome.results and plan.kind == "tests")
        )
        head = f"{'FAIL' if outcome.failed else 'pass'} · {outcome.step.label}" if len(plan.steps) > 1 else ""
        if wanted and (outcome.tail or head):
            yield Item(head, outcome.tail, {"command": outcome.step.label})


def _failure_items(verdict: Verdict) -> Iterator[Item[VerdictEntry]]:
    failures = list(dict.fromkeys(verdict.failures))
    errors = [failure for failure in failures if not failure.warning]
    folded: dict[object, Repeats] = {}
    # What this run added comes first.
    for failure in sorted(errors or failures, key=lambda failure: failure in verdict.seen_before):
        origin = failure.places[:1] if failure.test else bool(failure.places)
        folded.setdefault((_message(failure), origin, failure in verdict.seen_before), []).append(failure)
    clusters: list[list[Repeats]] = []
    for repeats in folded.values():
        if clusters and len(clusters[-1]) < _MOST_MERGED and _are_neighbours(clusters[-1], repeats[0]):
            clusters[-1].append(repeats)
        else:
            clusters.append([repeats])
    yield from (_cluster_item(cluster, verdict) for cluster in clusters)
    if unnamed := [_named(each) for repeats in folded.values() for each in repeats[1 + _NAMED_REPEATS :] if each.test]:
        yield Item("the other failed tests:", "\n".join(unnamed))
    if errors and len(errors) < len(failures):
        yield Item(f"and {counted(len(failures) - len(errors), 'warning')}")


def _place(failure: Failure) -> Place | None:
    """The line of the test itself; with no test, the line at fault."""
    in_test = [place for place in failure.places if place.path == failure.test_file and failure.test]
    return in_test[-1] if in_test else next(iter(failure.places), None)


def _are_neighbours(cluster: list[Repeats], failure: Failure) -> bool:
    here, there = _place(cluster[-1][0]), _place(failure)
    size = sum(len(_message(repeats[0])) for repeats in cluster) + len(_message(failure))
    if not here or not there or here.path != there.path or size > _MESSAGE_BYTES:
        return False
    return abs(here.line - there.line) <= _MERGED_WITHIN_LINES


def _message(failure: Failure) -> str:
    message = failure.message[:4000].strip("\n")
    lines = [line.rstrip().expandtabs(2) for line in message.split("\n") if line.strip()]
    first, *rest = textwrap.dedent("\n".join(lines)).split("\n")
    if rest and min(len(line) - len(line.lstrip()) for line in rest) > _DEEPEST_INDENT:
        rest = textwrap.indent(textwrap.dedent("\n".join(rest)), "  ").split("\n")
    lines = [first.strip(), *rest]
    kept = [clip(line, 2 * _LINE_BYTES if at == 0 else _LINE_BYTES) for at, line in enumerate(lines[:_MESSAGE_LINES])]
    return clip("\n".join(kept) + (" …" if len(lines) > _MESSAGE_LINES else ""), _MESSAGE_BYTES)


def _named(failure: Failure) -> str:
    return f"{failure.test} {failure.case}".strip()


def _heading(repeats: Repeats, verdict: Verdict) -> str:
    failure, others = repeats[0], repeats[1:]
    where = str(_place(failure) or failure.test_file)
    heading = ": ".join(
        filter(None, [where, clip(_named(failure), _LINE_BYTES) or _message(failure).partition("\n")[0]])
    )
    if others and failure.test:
        heading += f" (also {first_few([clip(_named(other), _LINE_BYTES) for other in others], _NAMED_REPEATS)})"
    elif others:
        heading += f" (also {first_few([str(_place(other) or other.test_file) for other in others], 6)})"
    if failure in verdict.seen_before:
        heading += f" [seen before, at r{verdict.seen_before[failure]}]"
    return heading


def _cluster_item(cluster: list[Repeats], verdict: Verdict) -> Item[VerdictEntry]:
    lines: list[str] = []
    for repeats in cluster:
        failure = repeats[0]
        message = _message(failure).split("\n")
        lines += [_heading(repeats, verdict), *(f"  {line}" for line in message[0 if failure.test else 1 :] if line)]
        if failure.places and (origin := failure.places[0]) != _place(failure):
            source = verdict.source_lines.get(origin.path, {}).get(origin.line, "").strip()
            lines.append(clip(f"  at {origin}: {source}".removesuffix(": "), _LINE_BYTES))
    places = [place for repeats in cluster if (place := _place(repeats[0]))]
    if places:
        lines += _excerpt({place.line for place in places}, verdict.source_lines.get(places[0].path, {}))
    first = cluster[0][0]
    data = VerdictEntry(message=_message(first), count=sum(map(len, cluster)), seenBefore=first in verdict.seen_before)
    if places:
        data["path"], data["line"] = places[0]
    if first.test:
        data["test"] = first.test
    brief = "\n".join(_heading(repeats, verdict) for repeats in cluster)
    return Item(lines[0], "\n".join(lines[1:]), data, brief)


def _excerpt(marked: set[int], source: Mapping[int, str]) -> list[str]:
    numbers = [
        n
        for n in range(min(marked) - 1, max(marked) + 2)
        if len(source.get(n, "").strip()) > 2 or (n in marked and n in source)
    ]
    width = len(str(max(marked) + 1))
    return [clip(f"{'>' if n in marked else ' '} {n:>{width}}| {source[n].rstrip()}", _LINE_BYTES) for n in numbers]
