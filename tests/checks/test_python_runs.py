"""check, run_tests and apply on small Python projects, with the real pytest and unittest."""

import json
import os

import pytest

AREA = "def area(width, height):\n    return width * height\n"
ROOMS = {
    "pyproject.toml": "[tool.pytest.ini_options]\n",
    "shapes.py": AREA,
    "rooms.py": "from shapes import area\n\n\ndef kitchen():\n    return area(3, 4)\n",
    "test_rooms.py": "from rooms import kitchen\n\n\ndef test_kitchen():\n    assert kitchen() == 12\n",
}
UNRELATED = {"test_garden.py": "def test_garden():\n    assert 'rose' == 'weed'\n"}


def edit(old, new):
    return [{"op": "replace_text", "path": "shapes.py", "oldText": old, "newText": new}]


def test_a_pass_has_its_count_and_leaves_nothing_in_the_repository(jade):
    j = jade(ROOMS)
    before = j.files()

    assert j.call("run_tests") == "pass · 1 passed · pytest · r1 · job-1\npassed: test_kitchen"
    assert j.files() == before


def test_a_strict_project_without_a_cache_runs(jade):
    j = jade({**ROOMS, "pytest.ini": "[pytest]\naddopts = --strict-config -p no:cacheprovider\n"})

    assert j.call("run_tests").startswith("pass")


def test_a_failure_gives_the_test_its_assertion_and_the_frame_that_raised(jade):
    j = jade({**ROOMS, "shapes.py": AREA.replace("* height", "/ 0")})

    assert j.call("run_tests", file="test_rooms.py").split("\n") == [
        "FAIL · 1 failed · pytest test_rooms.py · r1 · job-1",
        "test_rooms.py:5: test_kitchen",
        "  ZeroDivisionError: division by zero",
        "  at shapes.py:2: return width / 0",
        "  4| def test_kitchen():",
        "> 5|     assert kitchen() == 12",
    ]


def test_short_strings_are_not_shown_twice(jade):
    reply = jade({"test_a.py": "def test_a():\n    assert str(10.25) == '10.75'\n"}).call("run_tests")

    assert reply.split("\n")[2:4] == ["  AssertionError: assert '10.25' == '10.75'", "  1| def test_a():"]


def test_a_run_sees_an_edit_of_the_same_size_and_time(jade):
    j = jade(ROOMS)
    stamp = (j.root / "shapes.py").stat()
    assert j.call("run_tests").startswith("pass")

    j.write("shapes.py", AREA.replace("*", "+"))
    os.utime(j.root / "shapes.py", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))

    assert j.call("run_tests").startswith("FAIL")


@pytest.mark.parametrize(
    ("test", "arguments", "opening"),
    [
        ("def test_a():\n    pass\n", {"test": "test_b"}, "FAIL · no test ran"),
        ("import pytest\ndef test_a():\n    pytest.skip()\n", {}, "FAIL · no test ran, 1 skipped"),
        ("import os\ndef test_a():\n    pass\ndef test_b():\n    os._exit(0)\n", {}, "FAIL · 1 error"),
        ("import unittest\nclass A(unittest.TestCase):\n    pass\n", {}, "FAIL · no test ran"),
    ],
    ids=["no match", "all skipped", "early exit", "unittest with none"],
)
def test_an_empty_or_unfinished_run_never_passes(jade, test, arguments, opening):
    assert jade({"test_a.py": test}).call("run_tests", arguments).startswith(opening)


def test_an_exact_name_wins_over_longer_ones_and_a_node_id_works(jade):
    j = jade({"test_a.py": "def test_one():\n    pass\n\n\ndef test_one_more():\n    assert False\n"})

    assert j.call("run_tests", test="test_one").startswith("pass · 1 passed")
    assert j.call("run_tests", test="test_a.py::test_one_more").startswith("FAIL · 1 failed · ")


def test_a_name_also_runs_in_the_classes_that_inherit_it(jade):
    j = jade(
        {
            "test_base.py": "class TestBase:\n    n = 1\n\n    def test_n(self):\n        assert self.n == 1\n",
            "test_heir.py": "import test_base\n\n\nclass TestHeir(test_base.TestBase):\n    n = 2\n",
        }
    )

    assert j.call("run_tests", test="test_n").startswith("FAIL · 1 failed, 1 passed")


def test_many_failures_fold_and_fit_a_short_reply(jade):
    marks = "import pytest\n@pytest.mark.parametrize('n', range(60))\n"
    j = jade(
        {
            "test_a.py": f"{marks}def test_same(n):\n    raise OSError('full')\n"
            f"{marks}def test_each(n):\n    assert n < 0\n"
        }
    )

    reply = j.call("run_tests")

    assert reply.startswith("FAIL · 120 failed")
    assert "test_a.py:4: test_same[0] (also test_same[1], " in reply
    assert " and 54 more)\n  OSError: full" in reply
    assert len(reply.encode()) <= 1500


def test_old_failures_are_marked_and_the_failed_scope_reruns_them(jade):
    j = jade({**ROOMS, **UNRELATED})
    assert j.call("run_tests", scope="failed").startswith("unavailable · no test is known to have failed")
    j.call("run_tests")
    assert j.call("run_tests", scope="failed").startswith("FAIL · 1 failed · pytest test_garden.py -k test_garden")

    j.write("shapes.py", AREA.replace("*", "+"))
    headings = [line for line in j.call("run_tests").split("\n") if line.startswith("test_")]

    assert headings == ["test_rooms.py:5: test_kitchen", "test_garden.py:2: test_garden [seen before, at r1]"]


def test_a_narrow_run_does_not_forget_other_failures(jade):
    j = jade({**ROOMS, **UNRELATED, "shapes.py": AREA.replace("*", "+")})
    j.call("run_tests")
    j.call("run_tests", file="test_rooms.py")
    j.write("shapes.py", AREA)

    assert j.call("run_tests", scope="failed").startswith("FAIL · 1 failed, 1 passed")


def test_paths_in_addopts_do_not_widen_a_file(jade):
    j = jade({**ROOMS, **UNRELATED, "pytest.ini": "[pytest]\naddopts = test_garden.py\n"})

    assert j.call("run_tests", file="test_rooms.py").startswith("pass · 1 passed")


def test_the_build_covers_private_packages_and_counts_what_it_leaves_out(jade):
    reply = jade({**ROOMS, "_inner/a.py": "def (", "fixtures/b.py": "def ("}).call("check")

    assert reply.startswith("FAIL · 1 error")
    assert "_inner/a.py:1" in reply
    assert "left out: 1 in fixtures" in reply


def test_impact_runs_the_tests_that_reach_the_edit_and_says_why(jade):
    j = jade({**ROOMS, **UNRELATED})

    reply = j.call("apply", edits=edit("width * height", "height * width"), check="impact")

    assert "pass · 1 passed · pytest test_rooms.py" in reply
    assert "test_rooms.py: imports rooms.py, which reaches shapes.py::area" in reply


def test_a_failed_check_takes_the_edit_back_when_asked_to(jade):
    j = jade(ROOMS)

    reply = j.call("apply", edits=edit("width * height", "width + height"), check="impact", onFail="revert")

    assert "test_rooms.py:5: test_kitchen" in reply
    assert j.read("shapes.py") == AREA


def test_changes_says_when_a_verdict_no_longer_holds(jade):
    j = jade(ROOMS)
    j.call("run_tests")
    assert "pass · 1 passed · pytest · r1 · holds" in j.call("changes")

    j.write("notes.txt", "from an editor\n")

    assert "no longer holds: notes.txt changed" in j.call("changes")


def test_the_build_of_a_python_project_finds_syntax_errors(jade):
    j = jade(ROOMS)
    assert j.call("check").startswith("pass")

    j.write("shapes.py", "def area(:\n")

    assert "shapes.py:1: SyntaxError" in j.call("check")


def test_a_runner_that_is_not_installed_is_unavailable(jade):
    j = jade({**ROOMS, ".jade/project.json": json.dumps({"env": {"python": "env/python"}})})
    assert j.call("run_tests").startswith("unavailable · env/python, the env.python")

    j.write("env/python", '#!/bin/sh\nexec python3 -S -I "$@"\n')
    (j.root / "env/python").chmod(0o755)

    assert j.call("run_tests").startswith("unavailable · pytest is not installed. Install the project")


def test_a_command_that_hides_its_exit_status_still_fails(jade):
    area = {"path": ".", "test": "python3 -m pytest || true"}
    j = jade({**UNRELATED, ".jade/project.json": json.dumps({"areas": [area]})})

    assert j.call("run_tests").startswith("FAIL · 1 failed")


def test_json_replies_carry_the_counts_and_the_place(jade):
    reply = json.loads(jade(UNRELATED, as_json=True).call("run_tests"))

    assert (reply["status"], reply["failed"], reply["passed"]) == ("FAIL", 1, 0)
    assert (reply["items"][0]["path"], reply["items"][0]["line"]) == ("test_garden.py", 2)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("run_tests", {"file": "test_room.py"}, "did you mean test_rooms.py"),
        ("run_tests", {"file": "../elsewhere.py"}, "outside"),
        ("run_tests", {"scope": "file"}, "needs the argument file"),
        ("run_tests", {"scope": "failed", "test": "x"}, "chooses the tests itself"),
        ("check", {"target": "rooms.py"}, "must be a folder"),
        ("check", {"kind": "deploy"}, "typecheck"),
        ("job_output", {"id": "job-9"}, "no job job-9"),
    ],
)
def test_bad_arguments_are_refused(jade, tool, arguments, cause):
    assert cause in jade(ROOMS).refusal(tool, arguments)


@pytest.mark.parametrize("makefile", [{}, {"Makefile": "test:\n\tpython -m pytest\n"}], ids=["report", "log"])
def test_a_comparison_gives_what_differs_and_not_the_full_diff(jade, makefile):
    reply = jade({"test_a.py": "def test_a():\n    assert {1: 2} == {1: 3}\n", **makefile}).call("run_tests")

    assert "{1: 2} != {1: 3}" in reply
    assert "Full diff" not in reply
