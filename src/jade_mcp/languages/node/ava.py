"""AVA. Its log is read, since its TAP has only the first frame of a failure, which lies in AVA itself."""

import re
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Failure, Results, Step
from jade_mcp.checks.places import Locator, file_of_test
from jade_mcp.checks.project import Selection
from jade_mcp.checks.reports.declarations import titles
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.node.reports import javascript_places
from jade_mcp.languages.node.runner import NodeRunner, RunnerWords, matches_glob, shown_words, started_as

_IGNORED = re.compile(r"(?:^|/)(?:_(?!_tests__/)|helpers?/|fixtures?/)")
_RULE = "\n  ─\n"
_ENDED = re.compile(r"^  (✔|- \[skip\]|- \[todo\]) (.+?)(?: \([\d.]+m?s\))?$", re.MULTILINE)
_SUMMARY = re.compile(r"^  (?:\d+ (?:tests?|hooks?|uncaught) \w+|✘ Couldn.t find any .*)$", re.MULTILINE)
_CRASH = re.compile(r"^  ((?:Uncaught exception|Unhandled rejection) in (.+))\n((?s:.*?))(?=^  [✔✘─]|\Z)", re.MULTILINE)
# A timeout, a file that exits or has no tests. These come in the midst of the passes, where no tail shows them.
_TROUBLE = re.compile(r"^  ✘ (?!\[|Couldn.t find any )(.+)", re.MULTILINE)
_PENDING = re.compile(r"^  (\d+ tests were pending in .+)\n\n  ◌ (.+)", re.MULTILINE)
_NOT_MESSAGE = re.compile(
    r"^\s*(?:\S+:\d+|\d+:(?: .*)?|(?:›|at) .*|Rejected promise returned by test\. Reason:)$", re.M
)


def _declared(locator: Locator) -> dict[str, list[str]]:
    files: dict[str, list[str]] = {}
    for path in locator.tree.under(locator.folder, ("js", "jsx", "ts", "tsx")):
        for title in titles(path, locator.tree) if re.search("test|spec", path) else ():
            files.setdefault(title, []).append(path)
    return files


def read_ava_log(output: str, locator: Locator) -> Results | None:
    if not _SUMMARY.search(output):
        return None
    progress, _, details = output.partition(_RULE)
    results, declared = Results(), _declared(locator)
    for mark, shown in _ENDED.findall(progress):
        title = shown.rpartition(" › ")[2]
        files = declared.get(title, [])
        (results.passes if mark == "✔" else results.skips)(files[0] if len(files) == 1 else "", title)
    # A failed test's line is its title, then its message.
    lines = [line + " " for line in re.findall(r"^  ✘ \[fail\]: (.+)$", progress, re.MULTILINE)]
    details = details.partition(_RULE)[0]
    headings = [
        heading
        for heading in re.finditer(r"(?:\A\n|\n\n\n)  (\S.*)\n", details)
        if any(line.startswith(heading[1] + " ") for line in lines)
    ]
    results.failed = len(lines)
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        body = details[heading.end() : following.start() if following else None]
        places = javascript_places(body, locator)
        title = heading[1].rpartition(" › ")[2]
        # An error thrown from a timer has no frame in the test's file.
        files = declared.get(title, [])
        file = files[0] if len(files) == 1 else file_of_test(places)
        results.failures.append(Failure(_NOT_MESSAGE.sub("", body), places, title, file))
    for _, file, body in _CRASH.findall(progress):
        results.fail(Failure(_NOT_MESSAGE.sub("", body), javascript_places(body, locator), "", locator.path(file)))
    pending = "".join(f"\n{count}, first: {title}" for count, title in _PENDING.findall(progress))
    for trouble in dict.fromkeys(_TROUBLE.findall(progress)):
        if not (results.failed and "non-zero exit code" in trouble):
            results.failures.append(Failure(trouble + pending if trouble.startswith("Timed out") else trouble))
    return results


class Ava(NodeRunner):
    """Runs AVA, which selects by a title with wildcards."""

    name = program = "ava"
    config_stems = ("ava.config",)
    test_folders = ("test", "tests", "__tests__")
    starts = started_as("ava")

    def is_test(self, path: str, tree: Tree) -> bool:
        return not _IGNORED.search(path) and super().is_test(path, tree)

    def takes(self, path: str, words: RunnerWords, selection: Selection, tree: Tree) -> bool:
        wanted = [pattern for pattern in words.patterns if not pattern.startswith("!")] or ["."]
        unwanted = [pattern[1:] for pattern in words.patterns if pattern.startswith("!")]
        return any(matches_glob(path, each) for each in wanted) and not any(
            matches_glob(path, each) for each in unwanted
        )

    def step(self, selection: Selection, words: RunnerWords, scratch: Path, environments: Environments) -> Step:
        texts = [source.text for source in map(environments.workspace.peek, selection.files) if source]
        words.take("-w", "--tap", "-t")
        given = [*(selection.arguments or words.patterns), *words.flat]
        for name in selection.names:
            whole = any(re.search(rf"""\b(?:test|it)[\w.]*\(\s*['"`]{re.escape(name)}['"`]""", text) for text in texts)
            given.append(f"--match={name}" if whole and not name.startswith("!") else f"--match=*{name}*")
        return Step(given, selection.folder, shown_words(*given))
