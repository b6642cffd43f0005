"""AVA, read as TAP."""

import re

import yaml

from jade_mcp.checks.model import Failure, Results, Run, Step, abridged
from jade_mcp.checks.project import Selection, Toolbox
from jade_mcp.checks.reports.frames import javascript_places
from jade_mcp.checks.runners.node import NodeRunner
from jade_mcp.checks.tree import Tree

_RESULT = re.compile(r"^(ok|not ok) \d+ - (.*)\n(?:  \* .*\n)*(?:  ---\n((?s:.*?))^  \.\.\.$)?", re.MULTILINE)
_NOT_A_TEST = re.compile(r"No tests found in |.* exited (?:with|due)|\d+ tests? remaining|\w*Error\b")
_IGNORED = re.compile(r"(?:^|/)(?:_(?!_tests__/)|helpers?/|fixtures?/)")


class Ava(NodeRunner):
    name = "ava"
    config_stems = ("ava.config",)
    test_folders = ("test", "tests", "__tests__")
    dropped_options = ("-w", "--verbose")

    def is_test(self, path: str, tree: Tree) -> bool:
        return not _IGNORED.search(path) and super().is_test(path, tree)

    def steps(self, selection: Selection, tree: Tree, toolbox: Toolbox) -> list[Step]:
        texts = [tree.text(path) for path in selection.files]
        words = self.targets(selection).copy()
        for name in selection.names:
            whole = any(f"{quote}{name}{quote}" in text for text in texts for quote in "'\"`")
            words.append(f"--match={name}" if whole and not name.startswith("!") else f"--match=*{name}*")
        argv = [toolbox.program("ava", selection.folder), *self.options, "--tap", *words]
        return [Step(argv, selection.folder, abridged("ava", words), env=self.env, read=_read)]


def _read(run: Run) -> Results | None:
    if "TAP version" not in run.output:
        return None
    results = Results()
    for verdict, title, block in _RESULT.findall(run.output):
        if re.search(r" # (?:SKIP|TODO)$", title):
            results.skipped += 1
        elif verdict == "ok":
            results.passed += 1
        elif not title.startswith("No tests found in "):
            results.fail(_failure(title, block, run))
    return results


def _failure(title: str, block: str, run: Run) -> Failure:
    try:
        fields = yaml.safe_load(block)
    except yaml.YAMLError:
        fields = None
    fields = fields if isinstance(fields, dict) else {}
    details = fields.get("details") or fields.get("values") or {}
    lines = [str(fields.get("message") or ""), *(f"{label}\n{value}" for label, value in details.items())]
    places = javascript_places(str(fields.get("at", "")), run.locator)
    file = places[-1].path if places else ""
    if _NOT_A_TEST.match(title) and "assertion" not in fields:
        return Failure(title, places, "", file)
    return Failure("\n".join(filter(None, lines)) or "failed", places, title.rpartition(" › ")[2], file)
