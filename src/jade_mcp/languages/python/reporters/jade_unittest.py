"""Runs a program that runs unittest's tests, takes away those not asked for, and records each outcome.

Usage: jade_unittest.py REQUEST (SCRIPT | -m MODULE) ARGUMENT..., on the project's Python, 3.7 or later.
REQUEST is a JSON file with the `report` to write, and the `files` and `names` to run.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import re
import runpy
import sys
import traceback
import unittest
from collections.abc import Callable, Iterator
from typing import Any

_MESSAGE_CHARACTERS = 4000
_FRAME = re.compile(r'^  File "(.+)", line (\d+).*\n(?:    .*\n)*', re.MULTILINE)
_OUTCOMES = {"addSuccess": "passed", "addSkip": "skipped", "addExpectedFailure": "skipped"}
_FAILURES = ("addFailure", "addError", "addSubTest", "addUnexpectedSuccess")
# Its functions for a module that does not load are private, but have not changed since Python 3.5.
_loader: Any = unittest.loader


class _Driver:
    """Changes unittest while tests are loaded. While they run it is as it was, since some tests run unittest."""

    def __init__(self, request: Any) -> None:
        self._request = request
        self._files = {os.path.realpath(path) for path in request["files"]}
        changes: list[tuple[Any, str, Callable[..., Any]]] = [
            (unittest.TestLoader, "_find_test_path", self._discover),
            (unittest.TestLoader, "loadTestsFromModule", _load_module),
            (unittest.TestLoader, "loadTestsFromName", _load_name),
            (unittest.BaseTestSuite, "__call__", self._run),
            (unittest.TestSuite, "run", self._run),
        ]
        self._changes = [(owner, name, getattr(owner, name), change) for owner, name, change in changes]

    def record(self, outcome: str, **details: Any) -> None:
        with open(self._request["report"], "a", encoding="utf-8") as report:
            report.write(json.dumps({"outcome": outcome, **details}) + "\n")

    def install(self) -> None:
        for owner, name, original, change in self._changes:
            setattr(owner, name, _around(original, change))

    def _discover(self, original: Any, loader: Any, path: str, *more: Any, **named: Any) -> Any:
        real = os.path.realpath(path)
        if self._files and not any(f"{file}{os.sep}".startswith(real + os.sep) for file in self._files):
            return None, False
        tests, goes_deeper = original(loader, path, *more, **named)
        return _from_file(tests, path if os.path.isfile(path) else os.path.join(path, "__init__.py")), goes_deeper

    def _run(self, original: Any, suite: Any, result: Any, *more: Any, **named: Any) -> Any:
        if self._request["named"] and self._request["loads_named"]:
            for file in sorted(self._files - {file for test in _tests(suite) for file in _files_of(test)}):
                suite.addTest(_from_file(_load_file(file), file))
        _keep(suite, {id(test) for test in self._chosen(list(_tests(suite)))})
        for owner, name, unchanged, _ in self._changes:
            setattr(owner, name, unchanged)
        for name in (*_OUTCOMES, *_FAILURES) if not hasattr(result, "jade_listens") else ():
            setattr(result, name, self._listener(name, getattr(result, name)))
        result.jade_listens = True
        try:
            return original(suite, result, *more, **named)
        finally:
            self.install()

    def _chosen(self, tests: list[Any]) -> list[Any]:
        """An exact name wins over longer ones. A module that did not load may have held any name."""
        broken = [test for test in tests if isinstance(test, _loader._FailedTest)]
        tests = [test for test in tests if not self._files or self._files & _files_of(test)]
        chosen = broken if self._request["names"] else broken + tests
        for name in (name.replace("::", ".") for name in self._request["names"]):
            exact = [test for test in tests if f".{name}." in f".{test.id()}."]
            chosen += exact or [test for test in tests if name in _identity(test)["name"]]
        return chosen

    def _listener(self, event: str, original: Any) -> Any:
        def listen(test: Any, *details: Any) -> None:
            original(test, *details)
            if event in _OUTCOMES:
                self.record(_OUTCOMES[event], **_identity(test))
            elif event == "addUnexpectedSuccess":
                self.record("failed", **_identity(test), message="passed, but is marked as an expected failure")
            elif details[-1]:
                case = details[0].id()[len(test.id()) :].strip() if event == "addSubTest" else ""
                self.record("failed", **{**_identity(test), **_failure(test, details[-1])}, case=case)

        return listen


def _around(original: Any, change: Any) -> Any:
    return lambda *arguments, **named: change(original, *arguments, **named)


def _load_module(original: Any, loader: Any, module: Any, *more: Any, **named: Any) -> Any:
    return _from_file(original(loader, module, *more, **named), getattr(module, "__file__", None))


def _load_name(original: Any, loader: Any, name: str, *more: Any, **named: Any) -> Any:
    """unittest lets any error but an ImportError end the run, which would hide the other modules' tests."""
    try:
        return original(loader, name, *more, **named)
    except unittest.SkipTest as skip:
        return _loader._make_skipped_test(name, skip, loader.suiteClass)
    except Exception:
        return _loader._make_failed_import_test(name, loader.suiteClass)[0]


def _load_file(file: str) -> Any:
    def load(loader: Any, name: str) -> Any:
        return loader.loadTestsFromModule(_import(file))

    return _load_name(load, unittest.defaultTestLoader, os.path.basename(file)[:-3])


def _import(file: str) -> Any:
    """Import a test file under the name that its packages give it."""
    path = os.path.abspath(file)
    top = os.path.dirname(path)
    while os.path.exists(os.path.join(top, "__init__.py")) and top != os.path.dirname(top):
        top = os.path.dirname(top)
    if top not in sys.path:
        sys.path.insert(1, top)
    name = os.path.splitext(os.path.relpath(path, top))[0].replace(os.sep, ".")
    module = importlib.import_module(name)
    if os.path.realpath(module.__file__ or "") == os.path.realpath(path):
        return module
    # Another folder has a module of the same name, which must not run in this one's place.
    spec: Any = importlib.util.spec_from_file_location(f"{name}_{len(sys.modules)}", path)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _from_file(suite: Any, file: str | None) -> Any:
    """Marks each test with the file that gave it, which need not be where its class is declared."""
    for test in _tests(suite) if suite and file else ():
        vars(test).setdefault("jade_file", file)
    return suite


def _files_of(test: Any) -> set[str]:
    declared = getattr(sys.modules.get(type(test).__module__), "__file__", None)
    given = getattr(test, "jade_file", "")
    # A package's `load_tests` may hand on the tests of its modules.
    files = [given, declared] if not given or given.endswith("__init__.py") else [given]
    return {os.path.realpath(file) for file in files if file}


def _tests(suite: Any) -> Iterator[Any]:
    if isinstance(suite, unittest.BaseTestSuite):
        for part in suite:
            yield from _tests(part)
    else:
        yield suite


def _keep(suite: Any, wanted: set[int]) -> None:
    """In place, since a suite may be of a class that runs its parts in other processes."""
    for part in suite:
        if isinstance(part, unittest.BaseTestSuite):
            _keep(part, wanted)
    suite._tests[:] = [part for part in suite._tests if isinstance(part, unittest.BaseTestSuite) or id(part) in wanted]


def _identity(test: Any) -> dict[str, str]:
    test = getattr(test, "test_case", test) if type(test).__name__ == "_SubTest" else test
    if isinstance(test, unittest.TestCase):
        module, name = type(test).__module__, ".".join(test.id().split(".")[-2:])
    else:
        # The set-up of a class or a module, as in `setUpClass (shop.tests.Prices)`.
        step, _, place = test.id().rstrip(")").partition(" (")
        module, _, name = place.rpartition(".") if "Class" in step else (place, "", "")
    return {"name": name, "file": getattr(test, "jade_file", "") or getattr(sys.modules.get(module), "__file__", "")}


def _failure(test: Any, error: Any) -> dict[str, Any]:
    kind, value, trace = error
    frames: list[Any] = [(frame.filename, frame.lineno or 0) for frame in reversed(traceback.extract_tb(trace))]
    if isinstance(value, SyntaxError) and value.filename:
        frames.insert(0, (value.filename, value.lineno or 0))
    message = "".join(traceback.format_exception_only(kind, value))
    if not isinstance(test, _loader._FailedTest):
        return {"message": message[:_MESSAGE_CHARACTERS], "frames": frames}
    # The loader keeps only the text of the traceback.
    frames = [frame for frame in _FRAME.findall(message) if frame[0] != __file__][::-1]
    own = [file for file, _ in frames if os.path.basename(file).startswith(test.id().rpartition(".")[2] + ".py")]
    file = getattr(test, "jade_file", "") or next(iter(own), "")
    return {"name": "", "file": file, "message": _FRAME.split(message)[-1][:_MESSAGE_CHARACTERS], "frames": frames}


def main() -> None:
    with open(sys.argv[1], encoding="utf-8") as source:
        driver = _Driver(json.load(source))
    is_module = sys.argv[2] == "-m"
    del sys.argv[: 3 if is_module else 2]
    sys.path[0] = os.getcwd() if is_module else os.path.dirname(os.path.realpath(sys.argv[0]))
    # Without tblib Django cannot hand a failure from one process to another, and gives up at the first.
    if not importlib.util.find_spec("tblib"):
        os.environ.setdefault("DJANGO_TEST_PROCESSES", "1")
    driver.record("started")
    driver.install()
    process = os.getpid()
    try:
        if is_module:
            runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        else:
            runpy.run_path(os.path.abspath(sys.argv[0]), run_name="__main__")
    finally:
        if os.getpid() == process:
            driver.record("finished")


if __name__ == "__main__":
    main()
