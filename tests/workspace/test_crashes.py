"""A commit is failed, and killed, at each of its steps in turn."""

import errno
import itertools
import os
import subprocess
import sys
import threading

import pytest

from jade_mcp.errors import Unavailable
from tests.workspace import crashing_commit
from tests.workspace.crashing_commit import AFTER, BEFORE, commit, fault_at


def with_twin(files):
    return {**files, "twin.txt": files["linked.txt"]}


@pytest.fixture
def fresh(jade):
    def make():
        project = jade(BEFORE, git=False)
        for name in BEFORE:
            (project.root / name).chmod(0o644)
        os.link(project.root / "linked.txt", project.root / "twin.txt")
        return project

    return make


def kill_at(project, step):
    return subprocess.run([sys.executable, crashing_commit.__file__, project.root, str(step)]).returncode


def steps_of(project):
    workspace = project.worktree.workspace
    workspace.catch_up()
    with fault_at(0, None) as taken:
        commit(workspace)
    return taken


def test_after_a_kill_at_any_step_the_next_call_finds_all_or_none(fresh):
    notices = []
    for step in itertools.count(1):
        project = fresh()
        # Every other time, the server that recovers was already running.
        if step % 2:
            project.call("events")
        if kill_at(project, step) == 0:
            assert project.files() == with_twin(AFTER)
            break
        notices.append(project.call("read_range", path="one.txt"))
        assert project.files() == with_twin(BEFORE), f"step {step}"
        assert not (project.root / "new").exists()
        assert (project.root / "linked.txt").samefile(project.root / "twin.txt")
        project.call("insert", path="one.txt", text="edits still work")
    assert step > 20
    assert all("interrupted edit" in notice for notice in notices[1:])
    assert any("linked.txt was half written" in notice for notice in notices)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])
def test_an_error_at_any_step_rolls_back_and_says_so(fresh, code):
    def fail(name):
        raise Unavailable(os.strerror(code)) if name in ("begin", "finish") else OSError(code, os.strerror(code))

    for step in range(1, len(steps_of(fresh())) + 1):
        project = fresh()
        workspace = project.worktree.workspace
        workspace.catch_up()
        with fault_at(step, fail), pytest.raises(Unavailable, match=os.strerror(code)) as raised:
            commit(workspace)
        assert step == 1 or "rolled back" in raised.value.cause
        assert project.files() == with_twin(BEFORE), f"step {step}"
        commit(workspace)
        assert project.files() == with_twin(AFTER)


def test_recovery_keeps_a_later_edit_and_the_version_under_it(fresh):
    last_step = len(steps_of(fresh()))
    project = fresh()
    assert kill_at(project, last_step) == -9
    project.write("one.txt", "someone's later work\n")
    assert "one.txt was changed after an interrupted edit" in project.call("events")
    assert project.files() == {**with_twin(BEFORE), "one.txt": b"someone's later work\n"}
    assert "one.txt" in project.refusal("revert", checkpointId="r1")
    project.call("revert", checkpointId="r1", force=True)
    assert project.files() == with_twin(BEFORE)
    project.call("revert", checkpointId="r2")
    assert project.read("one.txt") == "someone's later work\n"


def test_a_cancelled_call_writes_all_or_none(jade, monkeypatch):
    project, cancelled = jade({"a.txt": "", "b.txt": ""}), threading.Event()
    edits = {"edits": [{"op": "insert", "path": name, "newText": "x"} for name in ("a.txt", "b.txt")]}
    replace = os.replace
    monkeypatch.setattr(os, "replace", lambda *paths: (cancelled.set(), replace(*paths)))
    assert not project.session.call("apply", edits, cancelled).refused
    assert "cancelled" in project.session.call("apply", edits, cancelled).text
    assert project.files() == {"a.txt": b"x\n", "b.txt": b"x\n"}


def test_closing_stdin_does_not_tear_a_commit(served):
    project = served({"a.txt": ""})
    project.client.start("apply", {"edits": [{"op": "create", "path": f"{n}.txt", "newText": "x"} for n in range(300)]})
    project.close()
    assert len(project.files()) in (1, 301)
