"""What Node and its test runners print, and Jest's JSON report."""

import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from jade_mcp.checks.model import Failure, Results, Run
from jade_mcp.checks.places import Locator, Place, file_of_test
from jade_mcp.checks.reports.problems import DRIVE
from jade_mcp.checks.reports.summaries import TRACE_CHARACTERS, before_frames, find_all, sections, tally
from jade_mcp.languages.node.scripts import package_json

_JAVASCRIPT = re.compile(
    r"^[ \t]*(?:(?:at|❯|›) (?:async )?)?(?:[^\n()]{0,200} \()?"
    r"(file:[^\n]+?|" + DRIVE + r"[^\s:][^:\n]{0,500}?):(\d+)(?::\d+)?\)?(?: \{)?$",
    re.MULTILINE,
)
_NODE_CRASH = re.compile(r"^\w*Error\b.*\n(?:.*\n){0,8}?(?:    at .*\n)+", re.MULTILINE)
_NODE_SOURCE = re.compile(rf"((?:file://)?{DRIVE}[/\\][^:\n]+:\d+)\n.*\n *\^+\n+\Z")
_PREFIXED = re.compile(r"^([\w@./-]+)(?:[ :]test[\w:-]*?)?: (.*)$", re.MULTILINE)
_SOURCE_CHARACTERS = 3000


def javascript_places(trace: str, locator: Locator) -> tuple[Place, ...]:
    return locator.places(_JAVASCRIPT.findall(trace[:TRACE_CHARACTERS]))


def find_crashes(output: str, locator: Locator) -> Iterator[Failure]:
    for match in _NODE_CRASH.finditer(output):
        # The frames of a syntax error are those of the importer; node puts the true place above the message.
        above = _NODE_SOURCE.search(output[max(match.start() - _SOURCE_CHARACTERS, 0) : match.start()])
        if places := javascript_places(f"{above[1] if above else ''}\n{match[0]}", locator):
            yield Failure(before_frames(match[0]), places)


def _javascript_failures(results: Results | None, heading: str, output: str, locator: Locator) -> Results | None:
    if results:
        written = find_all(r"^ *Snapshots:? .*?(\d+) written", output)
        results.notes += _snapshot_notes(sum(map(int, written)))
    for title, body in sections(heading, output) if results and results.failed else ():
        places = javascript_places(body, locator)
        message = re.split(r"^\s*(?:>? *\d+ ?\||❯ )", before_frames(body), maxsplit=1, flags=re.MULTILINE)[0]
        if results and (places or title != "Console"):
            name = " ".join(re.sub(r" [›>] ", " ", title).split())
            results.failures.append(Failure(message, places, name, file_of_test(places)))
    return results


def read_jest_log(output: str, locator: Locator) -> Results | None:
    results = tally(
        find_all(r"^Tests: +(.*\d+ total)$|^No tests found, exiting", output), "passed", "failed", "skipped"
    )
    return _javascript_failures(results, r"^  ● (.+)$", output.partition("Summary of all failing")[0], locator)


def read_vitest_log(output: str, locator: Locator) -> Results | None:
    summaries = find_all(r"^ +Tests  (.*\(\d+\)|no tests)$|^No test files found, exiting", output)
    results = tally(summaries, "passed", "failed", "skipped|todo")
    return _javascript_failures(results, r"^ FAIL  .+? > (.+)$", output, locator)


def read_mocha_log(output: str, locator: Locator) -> Results | None:
    summaries = find_all(r"^  \d+ passing \(.*\)\n(?:  \d+ \w+\n)*", output)
    results = tally(summaries, "passing", "failing", "pending")
    details = output.partition(" failing\n")[2]
    return _javascript_failures(results, r"^  \d+\) ((?:.+\n){0,9}?.+):$", details, locator)


def read_workspace_log(output: str, locator: Locator) -> Results | None:
    """pnpm, Turborepo and Lerna open each line with the package that printed it."""
    logs: dict[str, list[str]] = {}
    for package, line in _PREFIXED.findall(output):
        logs.setdefault(package, []).append(line)
    tree, found = locator.tree, []
    folders = {package_json(folder, tree).get("name"): folder for folder in tree.folders_with("package.json") if logs}
    for package, lines in logs.items():
        # pnpm gives the folder, and cuts a long one short at its start.
        folder = folders.get(package) or posixpath.dirname(locator.path(f"{package.removeprefix('.../')}/package.json"))
        readers = (read_jest_log, read_vitest_log, read_mocha_log, read_tap_log) if folder else ()
        found += [results for read in readers if (results := read("\n".join([*lines, ""]), locator.within(folder)))]
    return Results.total(found) if found else None


def read_tap_log(output: str, locator: Locator) -> Results | None:
    counts = re.findall(r"^[#ℹ] (pass|fail|skip|skipped|todo) +(\d+)$", output, re.MULTILINE)
    results = tally([f"{number} {word}" for word, number in counts], "pass", "fail", "skip|skipped|todo")
    for name, body in sections(r"^\s*(?:not ok \d+ -|✖) (.+?)(?: \([\d.]+ms\))?$", output) if results else ():
        body = re.split(r"^\s*\.\.\.$", body, maxsplit=1, flags=re.MULTILINE)[0]
        places = javascript_places(body, locator)
        if results and places and "subtestsFailed" not in body:
            error = re.search(r"^( +)(?:error|message): (?:[|>]-?\n)?(.*(?:\n\1 .*)*)", body, re.MULTILINE)
            message = error[2] if error else before_frames(body)
            results.failures.append(Failure(message, places, name, file_of_test(places)))
    return results


def read_jest_report(report: Path, run: Run, filtered: bool) -> Results | None:
    """Jest's JSON, which vitest writes too. Both call the tests that a filter left out skipped."""
    try:
        document = json.loads(report.read_bytes())
        files = document["testResults"]
    except (OSError, ValueError, KeyError):
        return None
    results = Results(notes=_snapshot_notes(document.get("snapshot", {}).get("added", 0)))
    for file in files:
        path, failed_before = run.locator.path(file["name"]), results.failed
        for test in file["assertionResults"]:
            if test["status"] == "failed":
                trace = _plain("\n".join(test["failureMessages"] or ()))
                places = javascript_places(trace, run.locator)
                results.fail(Failure(before_frames(trace), places, test["fullName"].strip(), path))
            elif test["status"] == "passed":
                results.passes(path, test["fullName"].strip())
            elif not filtered:
                results.skips(path, test["fullName"].strip())
        if file["status"] == "failed" and results.failed == failed_before:
            trace = _plain(file.get("message", "")).replace("● Test suite failed to run", "")
            places = javascript_places(trace, run.locator)
            syntax = re.search(r"^\s*(SyntaxError): (/.+?): (.*) \((\d+):\d+\)", trace, re.MULTILINE)
            if syntax:
                trace, places = f"{syntax[1]}: {syntax[3]}", run.locator.places([(syntax[2], syntax[4])])
            places = places or run.locator.places(re.findall(rf"^({DRIVE}[/\\][^:\n]+):(\d+):\d+", trace, re.MULTILINE))
            places = places or run.locator.places(re.findall(r"^At file: /(.+):(\d+):\d+", trace, re.MULTILINE))
            results.fail(Failure(re.split(r"\n\s*>? *\d+ \|", before_frames(trace))[0], places, "", path))
    return results


def _snapshot_notes(count: int) -> list[str]:
    return (
        [f"{count} new snapshot{'s were' if count > 1 else ' was'} written, with nothing to compare to."]
        if count
        else []
    )


def _plain(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)
