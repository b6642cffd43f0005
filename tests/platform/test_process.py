import subprocess
import sys
import threading
import time
from contextlib import closing

import psutil
import pytest

from jade_mcp.errors import Cancelled
from jade_mcp.platform import reaper
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Children, shell_command

# Leaves one process in its group with no environment, and one in a session of its own. Both hold the pipe open.
LEAVES_TWO = """
from subprocess import Popen
print(Popen(["/bin/sleep", "60"], env={}).pid, Popen(["/bin/sleep", "60"], start_new_session=True).pid, flush=True)
"""


@pytest.fixture
def children():
    with closing(Children()) as children:
        yield children


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def all_end(pids):
    assert pids
    return Deadline(20).wait(lambda seconds: all(map(is_gone, pids)) or time.sleep(seconds))


def test_input_and_output_larger_than_a_pipe_pass_whole(children, tmp_path):
    feed = bytes(range(256)) * 8000
    done = children.run(shell_command('cat; printf %s "$1" >&2; exit 3', "a $b"), cwd=tmp_path, timeout=30, feed=feed)
    assert (done.status, done.stdout == feed, done.stderr) == (3, True, b"a $b")
    assert children.run(["true"], cwd=tmp_path, timeout=30, feed=feed).status == 0


def test_merged_output_is_streamed_until_the_caller_cancels(children, tmp_path):
    deadline, heard = Deadline(30, threading.Event()), []

    def hear(data):
        heard.append(data)
        deadline.cancelled.set()

    with pytest.raises(Cancelled):
        children.run(
            shell_command("echo $$ >&2; sleep 60"), cwd=tmp_path, timeout=deadline, merged=True, on_output=hear
        )
    assert all_end(heard)


@pytest.mark.parametrize("tidy", [False, True])
def test_a_child_out_of_time_is_ended_and_its_output_kept(children, tmp_path, tidy):
    done = children.run(shell_command("sleep 60 & echo $!; wait"), cwd=tmp_path, timeout=0.5, tidy=tidy)
    assert done.status is None and all_end(done.stdout.split())


def test_what_a_child_leaves_behind_is_ended_and_not_waited_for(children, tmp_path):
    done = children.run([sys.executable, "-c", LEAVES_TWO], cwd=tmp_path, timeout=30)
    assert done.status == 0 and all_end(done.stdout.split())


def test_children_end_with_a_parent_that_was_killed(tmp_path):
    parent = f"""
import sys, time
from jade_mcp.platform.process import Children
children = Children()
children.start([sys.executable, "-c", {LEAVES_TWO!r}], cwd=".", stdout=1)
time.sleep(60)
"""
    with subprocess.Popen([sys.executable, "-c", parent], cwd=tmp_path, stdout=subprocess.PIPE) as running:
        pids = running.stdout.readline().split()
        running.kill()
    assert all_end(pids)


def test_a_younger_process_with_a_leaders_id_is_spared():
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as stranger:
        reaper.kill_trees({stranger.pid: time.time() - 60}, "JADE_CHILD_NONE")
        with pytest.raises(subprocess.TimeoutExpired):
            stranger.wait(0.2)
        reaper.kill_trees({stranger.pid: time.time()}, "JADE_CHILD_NONE")
        assert stranger.wait(20) < 0
