"""What `cargo test` prints. Its machine-readable form needs a nightly compiler."""

import re

from jade_mcp.checks.model import Failure, Results
from jade_mcp.checks.places import Locator, Place

_SUMMARY = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored", re.MULTILINE)
_SECTION = re.compile(r"^---- (.+) stdout ----\n((?s:.*?))(?=^---- .+ stdout ----$|^failures:$)", re.MULTILINE)
_PANIC = re.compile(r"^thread '.*' (?:\(\d+\) )?panicked at (.+?):(\d+):\d+:\n", re.MULTILINE)
_FRAME = re.compile(r"^\s+at (.+?):(\d+):\d+$", re.MULTILINE)
_DOC_TEST = re.compile(r"(.+\.rs) - .*\(line (\d+)\)")


def read_libtest(output: str, locator: Locator) -> Results | None:
    summaries = _SUMMARY.findall(output)
    if not summaries:
        return None
    passed, failed, ignored = (sum(int(summary[column]) for summary in summaries) for column in range(3))
    failures = [_failure(name, body, locator) for name, body in _SECTION.findall(output)]
    return Results(passed, failed, ignored, failures)


def _failure(name: str, body: str, locator: Locator) -> Failure:
    panic = _PANIC.search(body)
    message = re.split(r"^(?:stack backtrace:|note: run with)", body[panic.end() if panic else 0 :], flags=re.M)[0]
    message = re.sub(r"(?m)^[~=-]{20,}\n", "", message)
    if doc_test := _DOC_TEST.match(name):
        places = locator.places([(doc_test[1], doc_test[2])])
        return Failure(message, places, "", places[0].path if places else "")
    frames = [*([(panic[1], panic[2])] if panic else []), *_FRAME.findall(body)]
    places = locator.places(frames)
    # A test that a macro declares has its name as the macro's first argument.
    declaration = re.compile(rf"(?:\bfn |!\(\s*){re.escape(name.rpartition('::')[2])}\b")
    file = next((place.path for place in reversed(places) if declaration.search(locator.tree.text(place.path))), "")
    if file:
        # The harness calls a test through a closure, whose frame is the line that declares the test.
        lines = locator.tree.text(file).split("\n")
        declared = {Place(file, at + 1) for at, line in enumerate(lines) if declaration.search(line)}
        inner = tuple(place for place in places if place not in declared)
        places = inner if any(place.path == file for place in inner) else places
    return Failure(message, places, name, file)
