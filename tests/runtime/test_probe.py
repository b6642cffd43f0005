"""probe on Python, whose debugger is bundled, and what is the same for every language."""

import json
import sys
import threading
import venv

import pytest

from tests.runtime.samples import PATIENT, PYTHON, eventually, running_in

TESTS = """\
import pytest
from shapes import area


def test_small():
    assert area(6) == 36


def test_text():
    with pytest.raises(TypeError):
        area(None)
    area("six")
"""
PROJECT = {"pytest.ini": "[pytest]\n", "shapes.py": PYTHON, "test_shapes.py": TESTS}


def test_values_in_a_test_come_with_the_stack_and_the_verdict(served):
    j = served(PROJECT)
    before = j.files()
    text = j.call("probe", PATIENT, at="shapes.py:3", eval=["result * 101", "nope"], test="test_small")
    assert text.startswith("1 hit · pass · 1 passed · pytest")
    assert "shapes.py:3: return result\n  result * 101 = 3636\n  nope = error: NameError" in text
    assert "side=6" in text and "in area ← test_small test_shapes.py:6" in text
    assert j.files() == before


def test_each_place_says_what_became_of_it(jade):
    j = jade({**PROJECT, "unused.py": "def idle():\n    return 1\n"})
    at = ["shapes.py::area", "shapes.py:4", "unused.py:2"]
    text = j.call("probe", PATIENT, at=at, hits=2, program="shapes.py")
    assert text.startswith("2 hits · pass · exit 0")
    assert "side=3" in text and "side=4" in text and "side=5" not in text
    assert "shapes.py::area reached the hit limit" in text
    assert "shapes.py:4 cannot hold a breakpoint" in text
    assert "unused.py:2 was never reached\n" in text
    assert text.endswith("output:\n50")
    assert not running_in(j.root)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [("side > 9", "was reached, but the condition never held"), ("sidee > 9", "error in the condition: NameError")],
)
def test_a_condition_that_never_holds_differs_from_a_broken_one(jade, condition, expected):
    assert expected in jade(PROJECT).call("probe", PATIENT, at="shapes.py:2", condition=condition, program="shapes.py")


def test_an_exception_shows_the_frame_that_raised_it(jade):
    j = jade(
        {"pick.py": "def pick(stock):\n    key = 'pe' + 'ar'\n    return stock[key]\n\n\npick({})\n"}, as_json=True
    )
    reply = json.loads(j.call("probe", PATIENT, at="exception", program="pick.py"))
    assert (reply["hits"], reply["status"]) == (1, "FAIL")
    hit = reply["items"][0]
    assert (hit["line"], hit["exception"], hit["locals"]["key"]) == (3, "KeyError: 'pear'", "'pear'")


def test_in_a_test_only_the_exception_that_escapes_is_a_hit(jade):
    text = jade(PROJECT).call("probe", PATIENT, at="exception", file="test_shapes.py")
    assert text.startswith("1 hit · FAIL · 1 failed, 1 passed")
    assert "side='six'" in text


def test_a_run_with_no_test_does_not_pass(jade):
    text = jade(PROJECT).call("probe", PATIENT, at="shapes.py:2", file="test_shapes.py", test="test_absent")
    assert text.startswith("0 hits · FAIL · no test ran")


def test_large_values_fit_the_budget(jade):
    source = "class Box:\n    def __init__(self):\n        self.rows = ['x' * 900] * 900\n\n\nbox = Box()\nprint(1)\n"
    text = jade({"big.py": source}).call("probe", PATIENT, at="big.py:7", eval="box.rows", program="big.py", budget=150)
    assert len(text.encode()) <= 600
    assert "box=Box{rows=['xxx" in text


def test_a_cancelled_probe_leaves_nothing_running(jade):
    j = jade({"spin.py": "import time\nopen('began', 'w').close()\nwhile True:\n    time.sleep(1)\nprint()\n"})
    cancelled, answers = threading.Event(), []
    arguments = {"at": "spin.py:5", "program": "spin.py", **PATIENT}
    call = threading.Thread(target=lambda: answers.append(j.session.call("probe", arguments, cancelled)))
    call.start()
    eventually((j.root / "began").exists)
    cancelled.set()
    call.join()
    assert answers[0].refused
    eventually(lambda: not running_in(j.root))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"at": "shapes.py", "program": "shapes.py"}, "not a place to stop"),
        ({"at": "shapes.py:99", "program": "shapes.py"}, "has lines 1 to 14"),
        ({"at": "shapes.py:4", "program": "shapes.py"}, "cannot hold a breakpoint"),
        ({"at": "shapes.py::arae", "program": "shapes.py"}, "did you mean area"),
        ({"at": "shapes.py:2"}, "say what to run"),
        ({"at": "shapes.py:2", "program": "shapes.py", "test": "test_small"}, "say what to run"),
        ({"at": "shapes.py:2", "program": "python shapes.py"}, "its arguments as args"),
        ({"at": "shapes.py:2", "program": "pytest.ini"}, "not a program"),
        ({"at": "shapes.py:2", "program": "../shapes.py"}, "outside"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(jade, arguments, expected):
    assert expected in jade(PROJECT).refusal("probe", arguments)


def test_unittest_is_followed_too(jade):
    tests = "import unittest\nimport shapes\n\n\n"
    tests += "class T(unittest.TestCase):\n    def test_it(self):\n        shapes.area(8)\n"
    text = jade({"shapes.py": PYTHON, "test_shapes.py": tests}).call("probe", PATIENT, at="shapes.py:3", test="test_it")
    assert text.startswith("1 hit · pass · 1 passed") and "result=64" in text


def test_tests_that_would_run_in_workers_stay_under_the_debugger(jade):
    j = jade({**PROJECT, "pytest.ini": "[pytest]\naddopts = -n 2\n", ".gitignore": ".venv\n"})
    (j.root / ".venv").symlink_to(sys.prefix)
    assert j.call("probe", PATIENT, at="shapes.py:3", test="test_small").startswith("1 hit · pass · 1 passed")


def test_a_place_in_vendored_code_is_hit_or_says_why_it_cannot_be(jade):
    library = "def f(n):\n    return n\n"
    main = "import installed, vendor.lib\nvendor.lib.f(7)\ninstalled.f(8)\n"
    j = jade({".gitignore": ".venv\n", "main.py": main, "vendor/lib.py": library})
    venv.create(j.root / ".venv", symlinks=True)
    installed = f"{next(j.root.glob('.venv/lib/*/site-packages')).relative_to(j.root)}/installed.py"
    j.write(installed, library)
    text = j.call("probe", PATIENT, at=["vendor/lib.py:2", f"{installed}:2"], program="main.py")
    assert "n=7" in text and "never reached" not in text, text
    assert f"{installed}:2 cannot hold a breakpoint: the debugger skips installed packages" in text


def test_an_expression_that_never_returns_ends_at_the_deadline_with_the_hits_so_far(jade):
    j, stuck = jade(PROJECT), "side == 4 and __import__('time').sleep(600)"
    text = j.call("probe", at="shapes.py:2", eval=stuck, program="shapes.py", timeoutSeconds=15)
    assert text.startswith("1 hit · timed out") and "did not answer evaluate" in text and "side=3" in text, text
    eventually(lambda: not running_in(j.root))


def test_capabilities_names_the_debuggers_although_the_configuration_is_faulty(jade):
    text = jade({"a.py": "", "A.java": "", ".jade/project.json": "{"}).call("capabilities")
    assert "debugger debugpy" in text and "debugger unknown" in text, text


def test_a_program_in_no_known_language_is_refused_with_those_that_are(jade):
    text = jade({"a.py": "x = 1\n", "notes.txt": ""}).refusal("probe", at="a.py:1", program="notes.txt")
    assert "notes.txt is not a program" in text and all(kind in text for kind in ("Python", "Go", "a jar")), text
