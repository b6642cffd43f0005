"""A pytest plugin that takes away the tests not asked for, and records each outcome. It needs Python 3.7 or later."""

from __future__ import annotations

import json
import os
import re
from typing import Any

import pytest

_FRAME = re.compile(r"^([^\s:][^:\n]*):(\d+):(?: |$)", re.MULTILINE)
_MESSAGE_CHARACTERS = 4000


def pytest_addoption(parser: Any) -> None:
    parser.addoption(
        "--jade-request", help="a JSON file with the `report` to write, and the `files` and `names` to run"
    )
    parser.addoption("--jade-one-process", action="store_true", help="keep the tests where a debugger can see them")


def _request(options: Any) -> Any:
    with open(options.jade_request, encoding="utf-8") as source:
        return json.load(source)


def _write(request: Any, outcome: str, **details: Any) -> None:
    with open(request["report"], "a", encoding="utf-8") as report:
        report.write(json.dumps({"outcome": outcome, **details}) + "\n")


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Any:
    # Coverage would take the debugger's place as the tracer, and fail a few tests for covering too little.
    options = early_config.known_args_namespace
    request = _request(options)
    if options.jade_one_process or ((request["files"] or request["names"]) and not request["has_options"]):
        options.cov_source = []
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Any:
    if config.option.jade_one_process:
        config.option.numprocesses = 0
        config.option.timeout = 0
    yield


def pytest_configure(config: Any) -> None:
    request = _request(config.option)
    kind = _Chooser if int(pytest.__version__.split(".")[0]) >= 7 else _ChooserBeforeVersion7
    config.pluginmanager.register(kind(config, request))
    # Under xdist the controller hears of every test, so the workers stay silent.
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Recorder(str(config.rootdir), request))


class _Choice:
    def __init__(self, config: Any, request: Any) -> None:
        self._request = request
        self._files = {os.path.realpath(path) for path in request["files"]}
        self._on_the_way = set(self._files)
        for path in self._files:
            while path != os.path.dirname(path):
                path = os.path.dirname(path)
                self._on_the_way.update((path, os.path.join(path, "__init__.py")))
        if request["named"] and self._files:
            config.args = [os.path.relpath(path) for path in request["files"]]
        elif self._files:
            # pytest does not ask whether to ignore a path that it was given.
            paths = {word: word.partition("::")[0] for word in config.args}
            config.args = [word for word, path in paths.items() if not (os.path.exists(path) and self._ignores(path))]
        if "expression" in request:
            both = filter(None, [config.option.keyword, request["expression"]])
            config.option.keyword = " and ".join(f"({each})" for each in both)

    def _ignores(self, path: Any) -> bool | None:
        """None leaves the answer to the project's own rules."""
        return True if self._files and os.path.realpath(path) not in self._on_the_way else None

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> Any:
        if self._files:
            items[:] = [item for item in items if os.path.realpath(_file_of(item)) in self._files]
        collected = list(items)
        yield
        if self._request["names"]:
            items[:] = self._named(items, collected)
        elif (
            self._files
            and collected
            and not items
            and getattr(config, "workerinput", {}).get("workerid") in (None, "gw0")
        ):
            by = f"-m {config.option.markexpr!r}" if config.option.markexpr else "the options"
            _write(self._request, "note", message=f"{by} left out every test here. To run one, send its name as test.")

    def _named(self, kept: list[Any], collected: list[Any]) -> list[Any]:
        """An exact name wins over longer ones, and runs a test that the project's options would leave out."""
        spellings = {id(item): _spellings(item.nodeid) for item in collected + kept}
        chosen: dict[int, Any] = {}
        for name in self._request["names"]:
            found = [item for item in kept if name in spellings[id(item)]]
            if not found and not self._request["has_options"]:
                found = [item for item in collected if name in spellings[id(item)]]
            found = found or [item for item in kept if name in item.nodeid.partition("::")[2]]
            chosen.update((id(item), item) for item in found)
        return [chosen.pop(id(item)) for item in kept + collected if id(item) in chosen]


class _Chooser(_Choice):
    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        return self._ignores(collection_path)


class _ChooserBeforeVersion7(_Choice):
    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, path: Any) -> bool | None:
        return self._ignores(path)


def _file_of(item: Any) -> str:
    return str(getattr(item, "path", None) or item.fspath)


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
    def __init__(self, root: str, request: Any) -> None:
        self._root = root
        self._request = request
        self._failed: set[str] = set()

    def pytest_sessionstart(self) -> None:
        _write(self._request, "started")

    def pytest_sessionfinish(self, session: Any) -> None:
        if session.shouldfail:
            message = "-x or --maxfail stopped pytest early. For every failure, send args=['--maxfail=0']."
            _write(self._request, "note", message=message)
        _write(self._request, "finished")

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
        path, _, name = report.nodeid.partition("::")
        entry: dict[str, Any] = {"name": name, "file": os.path.join(self._root, path)}
        if outcome == "skipped" and not name:
            entry["name"] = path
        if outcome == "failed":
            text = report.longreprtext
            if re.fullmatch(r"contains \d+ failed subtests?", text):
                return
            frames = _FRAME.findall(text)[::-1]
            frames[:0] = re.findall(r'^E +File "(.+)", line (\d+)', text, re.MULTILINE)[::-1]
            frames += re.findall(r"^file (.+), line (\d+)$", text, re.MULTILINE)
            if name and report.location[1] is not None and not frames:
                frames.append((os.path.join(self._root, report.location[0]), report.location[1] + 1))
            entry.update(message=_message(text), frames=frames)
            if hasattr(report, "context"):
                entry["case"] = report.head_line[len(report.location[2]) :].strip()
        _write(self._request, outcome, **entry)


def _message(text: str) -> str:
    """The last block of lines that pytest marks with E: the exception that ended the test."""
    blocks = re.findall(r"(?:^E(?: .*)?$\n?)+", text, re.MULTILINE)
    # A doctest's failure has no such block. It opens with the numbered lines of its text, which the reply shows anyway.
    message = (
        re.sub(r"(?m)^E ?", "", blocks[-1]) if blocks else re.sub(r"(?m)^\d{3,} .*\n|^.*: DocTestFailure$", "", text)
    )
    return message[:_MESSAGE_CHARACTERS]
