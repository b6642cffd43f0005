"""probe and debug follow a Python program into the processes that it starts."""

import pytest

from tests.runtime.samples import PATIENT, eventually, running_in

WORK = """\
import multiprocessing
import subprocess
import sys


def square(n):
    sides = {"n": [n, n]}
    return n * n


def in_pool(method):
    with multiprocessing.get_context(method).Pool(2) as pool:
        return pool.map(square, [3, 4, 5])


if __name__ == "__main__":
    if sys.argv[1] == "child":
        subprocess.run([sys.executable, "-c", "import work; print(work.square(3))"], check=True)
    else:
        print(in_pool(sys.argv[1]))
"""
TEST = "from work import in_pool\n\n\ndef test_pool():\n    assert in_pool('fork') == [9, 16, 25]\n"


def test_a_probe_stops_in_each_forked_worker_of_a_test(jade):
    j = jade({"pytest.ini": "[pytest]\n", "work.py": WORK, "test_work.py": TEST})

    reply = j.call("probe", PATIENT, at="work.py:8", eval="n * 101", test="test_pool")

    assert reply.startswith("3 hits · pass · 1 passed"), reply
    assert all(f"= {n * 101}" in reply for n in (3, 4, 5))
    eventually(lambda: not running_in(j.root))


@pytest.mark.parametrize("way", ["spawn", "child"])
def test_a_probe_stops_in_a_new_interpreter(jade, way):
    j = jade({"work.py": WORK})

    reply = j.call("probe", PATIENT, at="work.py:8", eval="n * 101", program="work.py", args=[way])

    assert "· pass · exit 0" in reply and "= 303" in reply, reply


def test_a_session_steps_in_a_worker_and_reads_its_values(jade):
    j = jade({"work.py": WORK.replace("[3, 4, 5]", "[3]")})

    assert "work.py:7" in j.call("debug", PATIENT, action="launch", program="work.py", args=["fork"], at="work.py:7")
    assert "[3, 3]" in j.call("debug", PATIENT, action="step", eval="sides")
    assert "[9]" in j.call("debug", PATIENT, action="continue")


def test_a_probe_that_no_worker_reaches_does_not_hold_the_pool_up(jade):
    j = jade({"work.py": WORK})

    reply = j.call("probe", PATIENT, at="work.py:18", program="work.py", args=["fork"])

    assert reply.startswith("0 hits · pass") and "[9, 16, 25]" in reply, reply
