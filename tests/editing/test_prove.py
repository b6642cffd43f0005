"""`apply` with `tests` and `prove`."""

import json
import threading

from tests.support.stdio import until

PRICES = "def total(net, tax):\n    return net + tax\n"
TESTS = "from prices import total\n\n\ndef test_sum():\n    assert total(1, 2) == 3\n"
OLD_FAILURE = "\n\ndef test_old():\n    assert False\n"
SHOP = {"pytest.ini": "", "prices.py": PRICES, "test_prices.py": TESTS}
REFUND = "\n\ndef test_refund():\n    assert total(-5, 2) == 0\n"


def change(path, old, new):
    return {"op": "replace_text", "path": path, "oldText": old, "newText": new}


def add(text, path="test_prices.py"):
    return {"op": "insert", "path": path, "newText": text}


FIX = change("prices.py", "net + tax", "max(net + tax, 0)")


def first_line(reply):
    return reply.partition("\n")[0]


def test_a_fix_is_proved_and_old_failures_are_only_named(jade):
    project = jade({**SHOP, "test_prices.py": TESTS + OLD_FAILURE})
    before = project.files()
    reply = project.call("apply", edits=[FIX, add(REFUND)], prove=True, tests=["test_refund"], onFail="revert")

    assert first_line(reply) == "r1 → r3 · 2 files · +5 -1 · on disk · proved · 2 tests pass in test_prices.py"
    assert "\nfailed without the fix, passes with it: test_refund (" in reply
    assert reply.endswith("\nalready failing: test_old")
    project.call("revert", checkpointId="r1")
    assert project.files() == before


def test_a_test_that_passes_either_way_proves_nothing(jade):
    reply = jade(SHOP).call("apply", edits=[FIX, add(REFUND.replace("-5", "-2"))], prove=True)
    assert "· unproved ·" in first_line(reply) and "passes without the fix too: test_refund" in reply


def test_a_wrong_fix_fails_and_both_parts_are_taken_back(jade):
    project = jade({**SHOP, "test_prices.py": TESTS + OLD_FAILURE})
    before = project.files()
    edits = [change("prices.py", "net + tax", "net"), add(REFUND)]
    reply = project.call("apply", edits=edits, prove=True, onFail="revert")

    assert "FAIL · broke: test_sum · still failing: test_refund" in first_line(reply)
    assert "assert -5 == 0" in reply and "assert False" not in reply and "seen before" not in reply
    assert project.files() == before


def test_an_old_test_that_the_edit_to_the_tests_broke_is_not_called_old(jade):
    edits = [FIX, add(REFUND + "\n\ntotal = lambda net, tax, real=total: real(net, tax) * 2\n")]
    reply = jade(SHOP).call("apply", edits=edits, prove=True)
    assert "FAIL" in first_line(reply) and "already failing" not in reply


def test_a_new_file_that_did_not_load_without_the_fix_is_said_to(jade):
    test = "from prices import fee\n\n\ndef test_fee():\n    assert fee() == 1\n"
    edits = [
        add("\n\ndef fee():\n    return 1\n", "prices.py"),
        {"op": "create", "path": "test_fee.py", "newText": test},
    ]
    reply = jade(SHOP).call("apply", edits=edits, prove=True, tests=["test_fee.py::test_fee"])
    assert (
        "· proved" in first_line(reply) and "did not compile or load without the fix, passes with it: test_fee" in reply
    )


def test_a_test_that_was_there_already_proves_a_fix_unless_it_is_only_skipped(jade):
    project = jade({**SHOP, "test_prices.py": TESTS + REFUND})
    skipping = change("prices.py", "    return", "    if net < 0:\n        __import__('pytest').skip()\n    return")
    assert "· unproved" in first_line(project.call("apply", edits=[skipping], prove=True))
    project.call("revert", checkpointId="r1")
    assert "on disk · proved" in first_line(project.call("apply", edits=[FIX], prove=True))


def test_a_runner_that_names_no_tests_is_judged_by_its_status(jade):
    config = json.dumps({"areas": [{"path": ".", "testFile": "sh {file}"}]})
    project = jade({".jade/project.json": config, "v.txt": "1\n", "tests/a.sh": "true\n"})
    edits = [change("v.txt", "1", "2"), change("tests/a.sh", "true", "grep -q 2 v.txt")]
    assert "on disk · proved" in first_line(project.call("apply", edits=edits, prove=True))


def test_a_bad_selector_is_refused_before_anything_is_written(jade):
    assert "absent/test_a.py" in jade(SHOP).refusal(
        "apply", edits=[FIX, add(REFUND)], prove=True, tests=["absent/test_a.py"]
    )


def test_a_call_cancelled_between_the_two_parts_leaves_neither(jade):
    project, cancelled = jade(SHOP), threading.Event()
    before = project.files()
    slow = "\n\ndef test_slow():\n    open('../begun', 'w')\n    __import__('time').sleep(600)\n"
    threading.Thread(target=lambda: (until((project.root / "../begun").exists), cancelled.set())).start()
    assert project.session.call("apply", {"edits": [FIX, add(slow)], "prove": True}, cancelled).refused
    assert project.files() == before


def test_only_the_tests_that_are_named_run_after_the_edits(jade):
    project = jade({**SHOP, "test_prices.py": TESTS + OLD_FAILURE})
    assert first_line(project.call("apply", edits=[FIX], tests=["test_prices.py::test_sum"])).endswith("tests: pass")


def test_line_one_tells_of_an_edit_that_changed_during_its_check(jade):
    project = jade({"a.txt": "1\n", "Makefile": "build:\n\techo 1 > a.txt\n"})
    line = first_line(project.call("apply", edits=[change("a.txt", "1", "2")], check="build"))
    assert "a.txt changed during the check" in line and "on disk" not in line


def test_an_old_failure_that_the_fix_did_not_mend_is_shown(jade):
    project = jade({**SHOP, "test_prices.py": TESTS + REFUND})
    reply = project.call("apply", edits=[change("prices.py", "net + tax", "abs(net + tax)")], prove=True)
    assert "· unproved" in first_line(reply) and "already failing: test_refund" in reply and "assert 3 == 0" in reply


def test_json_gives_the_proof_and_does_not_call_a_run_with_old_failures_a_pass(jade):
    project = jade({**SHOP, "test_prices.py": TESTS + OLD_FAILURE})
    result = project.session.call("apply", {"edits": [FIX, add(REFUND)], "prove": True, "onFail": "revert"}).result
    assert (result["proof"], result["check"], result["written"]) == ("proved", "FAIL", True)


def test_cases_are_counted_under_one_name_and_spaces_are_quoted_as_they_are(jade):
    table = "\n\n@__import__('pytest').mark.parametrize('net', [-9, -5, -2])\ndef test_floor(net):\n"
    reply = jade(SHOP).call("apply", edits=[FIX, add(table + "    assert total(net, 2) == 0, 'a   b'\n")], prove=True)
    assert "passes with it: test_floor (2 of 3 cases) (" in reply and "a   b" in reply and "fix too" not in reply


def test_a_fix_that_makes_another_test_skip_is_not_proved(jade):
    skips = "import pytest\n" + TESTS.replace(
        "    assert", "    if total(-1, 0) == 0:\n        pytest.skip()\n    assert"
    )
    reply = jade({**SHOP, "test_prices.py": skips}).call("apply", edits=[FIX, add(REFUND)], prove=True)
    assert "unproved" in first_line(reply) and "test_sum did not run" in reply


def test_a_failure_is_not_called_old_when_the_run_before_the_fix_did_not_end(jade):
    project = jade({**SHOP, "prices.py": "import time\n\ntime.sleep(600)\n" + PRICES})
    edits = [change("prices.py", "time.sleep(600)\n", ""), add(REFUND)]
    reply = project.call("apply", edits=edits, prove=True, timeoutSeconds=0.01)
    if "proof: running" in reply:
        reply = project.call("job_status", id="job-2", wait=True)
    assert "FAIL · failing: test_refund · without the fix, the tests did not end" in first_line(reply)
