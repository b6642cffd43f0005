"""A pytest plugin that selects tests by name and records each outcome. It needs Python 3.7 or later."""

from __future__ import annotations

import json
import os
import re
from typing import Any

_FRAME = re.compile(r"^([^\s:][^:\n]*):(\d+):(?: |$)", re.MULTILINE)
_MESSAGE_CHARACTERS = 4000


def pytest_addoption(parser: Any) -> None:
    parser.addoption("--jade-report")
    parser.addoption("--jade-file", action="append", default=[])
    parser.addoption("--jade-name", action="append", default=[])


def pytest_configure(config: Any) -> None:
    # Under xdist the controller hears of every test, so the workers stay silent.
    if config.getoption("jade_report") and not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Recorder(config))


def pytest_collection_modifyitems(config: Any, items: list[Any]) -> None:
    files = {os.path.realpath(path) for path in config.getoption("jade_file")}
    if files:
        paths = [str(getattr(item, "path", None) or item.fspath) for item in items]
        wanted = {path for path in set(paths) if os.path.realpath(path) in files}
        items[:] = [item for at, item in enumerate(items) if paths[at] in wanted]
    names = config.getoption("jade_name")
    if not names:
        return
    spellings = [_spellings(item.nodeid) for item in items]
    chosen: set[int] = set()
    for name in names:
        exact = [at for at, known in enumerate(spellings) if name in known]
        chosen.update(exact or (at for at, item in enumerate(items) if name in item.nodeid.partition("::")[2]))
    config.hook.pytest_deselected(items=[item for at, item in enumerate(items) if at not in chosen])
    items[:] = [item for at, item in enumerate(items) if at in chosen]


def _spellings(nodeid: str) -> set[str]:
    path, bracket, parameters = nodeid.partition("[")
    parts = path.split("::")
    spellings = set(parts[1:])
    for start in range(len(parts)):
        for separator in ("::", "."):
            name = separator.join(parts[start:])
            spellings.update((name, name + bracket + parameters))
    return spellings


class _Recorder:
    def __init__(self, config: Any) -> None:
        self._path = config.getoption("jade_report")
        self._root = str(config.rootdir)
        self._failed: set[str] = set()

    def pytest_sessionstart(self) -> None:
        self._write({"outcome": "started"})

    def pytest_sessionfinish(self) -> None:
        self._write({"outcome": "finished"})

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._record(report, "failed" if report.failed else "skipped")

    def pytest_runtest_logreport(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        if report.failed:
            self._failed.add(report.nodeid)
            self._record(report, "failed")
        elif is_subtest or report.outcome == "rerun":
            return
        elif report.skipped:
            self._record(report, "skipped")
        elif report.when == "call" and report.nodeid not in self._failed:
            self._record(report, "passed")

    def _record(self, report: Any, outcome: str) -> None:
        entry: dict[str, Any] = {"outcome": outcome}
        if outcome == "failed":
            path, _, name = report.nodeid.partition("::")
            text = report.longreprtext
            if re.fullmatch(r"contains \d+ failed subtests?", text):
                return
            frames = _FRAME.findall(text)[::-1]
            frames[:0] = re.findall(r'^E +File "(.+)", line (\d+)', text, re.MULTILINE)[::-1]
            frames += re.findall(r"^file (.+), line (\d+)$", text, re.MULTILINE)
            if name and report.location[1] is not None and not frames:
                frames.append((os.path.join(self._root, report.location[0]), report.location[1] + 1))
            entry.update(name=name, file=os.path.join(self._root, path), message=_message(text), frames=frames)
        self._write(entry)

    def _write(self, entry: dict[str, Any]) -> None:
        with open(self._path, "a", encoding="utf-8") as report:
            report.write(json.dumps(entry) + "\n")


def _message(text: str) -> str:
    """The last block of lines that pytest marks with E: the exception that ended the test."""
    blocks = re.findall(r"(?:^E(?: .*)?\n?)+", text, re.MULTILINE)
    message = re.sub(r"(?m)^E ?", "", blocks[-1]) if blocks else text
    return message[:_MESSAGE_CHARACTERS]
