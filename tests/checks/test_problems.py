"""Problems in forms that the conformance suite has no program for, and how they are laid out."""

import json
from pathlib import Path

import pytest

from jade_mcp.checks.model import Failure
from jade_mcp.checks.places import Locator, Place, file_of_test
from jade_mcp.checks.reports.declarations import with_declaration
from jade_mcp.checks.reports.problems import find_problems
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.registry import provided

TOOLCHAINS = provided("projects", "TOOLCHAIN")
LOCATOR = Locator(Tree(Path("/my repo"), ["app/src/a.c", "app/A.kt", "app/a b.ts"], lambda path: ""), "app")


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("src/a.c:3:9: error: use of undeclared identifier 'x'\nsrc/a.c:1:1: note: here", ["app/src/a.c:3"]),
        ("/my repo/app/a b.ts:7:2 - error TS1005: ';' expected.", ["app/a b.ts:7"]),
        ("e: file:///my%20repo/app/A.kt:4:11 Unresolved reference 'x'.", ["app/A.kt:4"]),
        ("vet: src/a.c:5:2: undefined: x\n[ERROR] /my repo/app/A.kt:[6,1] no", ["app/src/a.c:5", "app/A.kt:6"]),
        ("CMake Error at src/a.c:2 (add):\n  Unknown command.\n", ["app/src/a.c:2"]),
        ("/usr/include/a.c:3:9: error: not ours\n12:30:45: starting", []),
        ("src/a.c:3:1: warning: w\nsrc/a.c:9:1: error: e\nsrc/a.c:9:1: error: e", ["app/src/a.c:9", "app/src/a.c:3"]),
    ],
)
def test_places(output, expected):
    assert [str(problem.places[0]) for problem in find_problems(output, LOCATOR, TOOLCHAINS)] == expected


@pytest.mark.parametrize(
    ("test", "text", "lines"),
    [
        ("ATest.throwsUp[1]", "@Test(expected = E.class)\npublic void throwsUp() {}", [2]),
        ("cart it's empty", "it('empty', f);\nit('it\\'s empty', f);", [2]),
        ("cart works", "it('works', f);\nit('works', f);", []),
    ],
)
def test_a_failure_with_no_frame_takes_the_line_that_declares_it_if_that_is_certain(test, text, lines):
    locator = Locator(Tree(Path("/r"), ["t"], lambda path: text), "")

    assert [place.line for place in with_declaration(Failure("", (), test, "t"), locator).places] == lines


def test_a_source_file_is_never_taken_for_the_file_of_a_test():
    assert file_of_test([Place("source/timeout.ts", 2)]) == ""
    assert file_of_test([Place("test/a.ts", 9), Place("source/timeout.ts", 2)]) == "test/a.ts"


def test_neighbours_share_an_excerpt_and_repeats_fold(jade):
    log = "a.txt:1: first\na.txt:2: second\na.txt:9: third\nb.txt:1: third\n"
    lint = json.dumps({"lint": {"run": "cat log; false", "kind": "lint"}})
    j = jade({"a.txt": "one\ntwo\n" + "\n" * 6 + "nine\n", "b.txt": "x\n", "log": log, ".jade/commands.json": lint})

    assert j.call("check", kind="lint").split("\n") == [
        "FAIL · 4 errors · cat log; false · r1 · job-1",
        "a.txt:1: first",
        "a.txt:2: second",
        "> 1| one",
        "> 2| two",
        "a.txt:9: third (also b.txt:1)",
        ">  9| nine",
    ]
