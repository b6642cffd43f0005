"""Runs unittest and records each outcome. It runs on the project's Python, 3.7 or later.

Usage: jade_unittest.py REPORT REQUEST, where REQUEST is a JSON file with the `files` to load and the `names` to keep.
"""

from __future__ import annotations

import importlib
import importlib.util
import json
import os
import sys
import traceback
import unittest
from collections.abc import Iterator
from typing import Any

_MESSAGE_CHARACTERS = 4000


def _record(outcome: str, **details: Any) -> None:
    with open(sys.argv[1], "a", encoding="utf-8") as report:
        report.write(json.dumps({"outcome": outcome, **details}) + "\n")


def _record_failure(error: Any, name: str, file: str, prefix: str = "") -> None:
    kind, value, trace = error
    frames = [(frame.filename, frame.lineno or 0) for frame in reversed(traceback.extract_tb(trace))]
    if isinstance(value, SyntaxError) and value.filename:
        frames.insert(0, (value.filename, value.lineno or 0))
    message = prefix + "".join(traceback.format_exception_only(kind, value))
    _record("failed", name=name, file=file, message=message[:_MESSAGE_CHARACTERS], frames=frames)


def _identity(test: Any) -> tuple[str, str]:
    """The name and the file. A failure in a class's or a module's set-up has neither."""
    if not isinstance(test, unittest.TestCase):
        return "", ""
    module = sys.modules.get(type(test).__module__)
    return ".".join(test.id().split(".")[-2:]), getattr(module, "__file__", "") or ""


class _Result(unittest.TextTestResult):
    def addSuccess(self, test: Any) -> None:
        super().addSuccess(test)
        _record("passed")

    def addSkip(self, test: Any, reason: str) -> None:
        super().addSkip(test, reason)
        _record("skipped")

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        super().addExpectedFailure(test, err)
        _record("skipped")

    def addUnexpectedSuccess(self, test: Any) -> None:
        super().addUnexpectedSuccess(test)
        name, file = _identity(test)
        _record("failed", name=name, file=file, message="passed, but is marked as an expected failure")

    def addFailure(self, test: Any, err: Any) -> None:
        super().addFailure(test, err)
        _record_failure(err, *_identity(test))

    def addError(self, test: Any, err: Any) -> None:
        super().addError(test, err)
        _record_failure(err, *_identity(test))

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        if err:
            _record_failure(err, *_identity(test), prefix=subtest.id()[len(test.id()) :].strip() + " ")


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


def _flattened(suite: Any) -> Iterator[Any]:
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from _flattened(test)
        else:
            yield test


def _named(tests: list[Any], names: list[str]) -> list[Any]:
    chosen: set[int] = set()
    for name in (name.replace("::", ".") for name in names):
        exact = [id(test) for test in tests if f".{name}." in f".{test.id()}."]
        chosen.update(exact or (id(test) for test in tests if name in _identity(test)[0]))
    return [test for test in tests if id(test) in chosen]


def main() -> int:
    with open(sys.argv[2], encoding="utf-8") as source:
        request = json.load(source)
    sys.path[0] = os.getcwd()
    _record("started")
    tests: list[Any] = []
    loaded = True
    for file in request["files"]:
        try:
            tests += _flattened(unittest.defaultTestLoader.loadTestsFromModule(_import(file)))
        except unittest.SkipTest:
            _record("skipped")
        except (Exception, SystemExit):
            traceback.print_exc()
            _record_failure(sys.exc_info(), "", os.path.abspath(file))
            loaded = False
    suite = unittest.TestSuite(_named(tests, request["names"]) if request["names"] else tests)
    recording: Any = _Result
    result = unittest.TextTestRunner(resultclass=recording).run(suite)
    _record("finished")
    return 0 if loaded and result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main())
