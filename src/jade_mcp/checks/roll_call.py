"""Compares the tests that were asked for with those that reported back, and says which ran."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from jade_mcp.checks.model import Asked, Results, TestIdentity
from jade_mcp.checks.reports.declarations import declared_tests
from jade_mcp.errors import first_few
from jade_mcp.index.roles import is_test
from jade_mcp.workspace.workspace import Workspace

_NAMED = 5
_MOST_CHANGED_FILES = 30
_EXPRESSION = re.compile(r"(?:\(|not )*[^\s(]+(?: (?:and|or) (?:\(|not )*[^\s(]+)*")


@dataclass
class RollCall:
    """What did not report back. A gap keeps the verdict from being a pass, and a note does not."""

    gaps: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    left_out: set[str] = field(default_factory=set)  # files that Jade chose and the project's command does not run


def reported_tests(results: Results) -> list[TestIdentity]:
    failed = [(failure.test_file, failure.test) for failure in results.failures if failure.test or failure.test_file]
    return [*results.passed_tests, *results.skipped_tests, *failed]


def call_roll(asked: Sequence[Asked], results: Results) -> RollCall:
    roll, reported = RollCall(), reported_tests(results)
    is_anonymous = len(reported) < results.passed + results.skipped + results.failed or results.uncounted
    # What does not build, or has crashed, has said why already.
    if is_anonymous or results.crashed or any(not (failure.test or failure.warning) for failure in results.failures):
        return roll
    files, chosen = {file for file, _ in reported}, {path for each in asked for path in each.files}
    # A test that a helper declares cannot be credited to the file that asked the helper.
    credited = all(file in chosen or is_test(file) for file in files) or not all(each.files for each in asked)
    alone = bool(reported) and sum(len(each.names or each.files) for each in asked) == 1
    for each in asked:
        for name in each.names:
            tests = [test for test in reported if not (each.named and credited) or test[0] in each.files]
            if not (alone and " > " not in name) and not any(_answers(name, test) for test in tests):
                why = next(
                    filter(None, map(each.why_silent, each.files)), "no test that the project runs has that name"
                )
                roll.gaps.append(f"{name} did not report back: {why}")
        silent = [path for path in each.files if path not in files and credited and not each.names]
        if each.named and not alone:
            roll.gaps += [
                f"{path} did not report back: {each.why_silent(path) or 'it gave no test'}" for path in silent
            ]
        elif not each.named:
            roll.left_out.update(silent)
        if longer := [name for name in each.longer if not any(name in test for _, test in reported)]:
            roll.notes.append(f"the exact name won; not run: {first_few(longer, _NAMED)}")
    if roll.left_out:
        roll.notes.append(left_out_note(roll.left_out))
    return roll


def left_out_note(paths: Iterable[str]) -> str:
    return f"the project's test command runs nothing in {first_few(sorted(paths), 3)}. To run one, send it as file."


def _answers(name: str, test: TestIdentity) -> bool:
    """Whether the test's name holds this one. Case and punctuation do not count, since runners spell them their way."""
    file, title = test
    if _EXPRESSION.fullmatch(name) and " " in name and " " not in title.partition("[")[0]:
        operands = re.findall(r"[^\s()]+", name)
        if "not" in operands or any(_holds(f"{file} {title}", each) for each in operands if each not in ("and", "or")):
            return True
    if " > " in name:
        *outer, own = name.split(" > ")
        return _holds(title, own) and all(_holds(f"{file} {title}", each) for each in outer)
    bare, *values = re.split(r"(?<=\w)\[", name, maxsplit=1)
    *outer, own = re.split(r"::|[#.]", bare)
    if values and f"{own}[" in title and not _holds(title.partition(f"{own}[")[2], values[0]):
        return False
    # A class's package is in no report, and need not be in its path.
    is_package = bool(outer) and outer[-1].islower() and own[:1].isupper()
    if outer and not is_package and not _holds(f"{file} {title}", outer[-1]):
        return False
    path = PurePosixPath(file)
    return _holds(title, own) or own == path.stem or (bool(outer) and own in path.parts)


def _holds(text: str, part: str) -> bool:
    """Whether the part's words stand together and in order, except across a wildcard."""
    runs = (re.findall(r"[^\W_]+", piece) for piece in re.split(r"[*|]", part))
    return all(re.search(r"[\W_]*".join(words), text, re.IGNORECASE) for words in runs)


def naming_notes(
    results: Results, asked: Sequence[Asked], changed: Sequence[str], workspace: Workspace
) -> Iterator[str]:
    """Names the tests that passed if they are few and not just those named, and always those that HEAD lacks."""
    added, named = _added(results, changed, workspace), {name for each in asked for name in each.names}
    for outcome, tests, count in (
        ("passed", results.passed_tests, results.passed),
        ("skipped", results.skipped_tests, results.skipped),
    ):
        if new := [name for file, name in tests if (file, name) in added]:
            yield f"new, {outcome}: {first_few(new, 4 * _NAMED)}"
        old = [name for file, name in tests if (file, name) not in added]
        if outcome == "passed" and all(_without_case(name) in named for name in old):
            continue
        if old and len(tests) == count and results.passed + results.skipped <= _NAMED:
            yield f"{outcome}: {', '.join(old)}"


def _without_case(title: str) -> str:
    return re.split(r"[\[/]", title, maxsplit=1)[0]


def _added(results: Results, changed: Sequence[str], workspace: Workspace) -> set[TestIdentity]:
    tests = [*results.passed_tests, *results.skipped_tests]
    added: set[TestIdentity] = set()
    for path in sorted({file for file, _ in tests}.intersection(changed))[:_MOST_CHANGED_FILES]:
        committed, now = workspace.git.show("HEAD", path), workspace.peek(path)
        new = declared_tests(now.text if now else "") - declared_tests((committed or b"").decode(errors="replace"))
        own_name = re.compile(rf"(?:^|[\s.:#/])(?:{'|'.join(map(re.escape, new))})(?:$|[\[(/]|::| > )")
        added.update(
            test for test in tests if test[0] == path and (not committed or (new and own_name.search(test[1])))
        )
    return added
