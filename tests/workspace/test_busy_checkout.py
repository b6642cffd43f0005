"""A checkout that others work in, replace, or whose state they delete."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from jade_mcp import limits
from jade_mcp.editing.consequences import PendingCheck
from jade_mcp.workspace.source import Source
from tests.support.project import make_project
from tests.support.stdio import PATIENCE, until

HOLD = "touch ../begun; until [ -e ../go ]; do sleep 0.02; done"


def test_an_agent_is_told_once_that_another_undid_its_edit(jade):
    mine = jade({"a.txt": "1\n", "b.txt": "1\n"})
    other = jade(root=mine.root)
    mine.call("replace_text", path="a.txt", oldText="1", newText="2")
    other.call("replace_text", path="a.txt", oldText="2", newText="2 and 3")
    assert "undid" not in mine.call("read_range", path="b.txt")

    other.call("revert", checkpointId="r1", force=True)
    assert "Another agent undid your edits to a.txt; r3 has them." in mine.call("read_range", path="b.txt")
    assert "undid" not in mine.call("read_range", path="b.txt") + other.call("read_range", path="b.txt")


def test_line_one_of_a_verdict_names_a_file_that_changed_during_it(jade):
    recipe = "build:\n\ttouch ../begun report; until [ -e ../go ]; do sleep 0.02; done\n"
    project = jade({"Makefile": recipe, "a.txt": "1\n"})
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(project.call, "check")
        until((project.root / "../begun").exists)
        project.call("replace_text", path="a.txt", oldText="1", newText="2")
        project.write("../go")
    assert reply.result().partition("\n")[0].endswith(" · a.txt changed while it ran")
    assert "while it ran" not in project.call("check")


@pytest.mark.parametrize("way", ["moved", "deleted"])
def test_a_root_that_is_swapped_for_another_is_followed_at_once(jade, way):
    project = jade({"a.py": "old = 1\n"})
    assert "a.py:1" in project.call("grep", query="old")
    assert "no new errors" in project.call("insert", path="a.py", text="x = 1\n")
    if way == "moved":
        project.root.rename(project.root.with_name("aside"))
    else:
        shutil.rmtree(project.root)
    make_project(project.root, {"b.py": "fresh = 1\n"})

    found = project.call("grep", query="fresh")
    assert "b.py:1" in found and "was replaced by another folder" in found
    assert "a.py" not in project.call("grep", query="old")
    project.write("c.py", "later = 1\n")
    assert "c.py:1" in project.call("grep", query="later")
    assert "1 new error" in project.call("insert", path="b.py", text="y = absent\n")


def test_a_deleted_state_folder_is_reported_once_and_checks_go_on(jade):
    project = jade({"a.py": "x = 1\ny = 1\n"})
    project.call("replace_text", path="a.py", oldText="x = 1", newText="x = 2")
    shutil.rmtree(project.state)

    reply = project.call("replace_text", path="a.py", oldText="y = 1", newText="y = absent")
    assert "history is lost" in reply and "checked: pyrefly · 1 new error" in reply
    assert "history is lost" not in project.call("run", command="echo z = 1 >> a.py")
    project.call("revert", checkpointId="r1")
    assert project.read("a.py") == "x = 2\ny = 1\n"


@contextmanager
def during(project, tool, **arguments):
    """The block runs while the call's command is at `HOLD`. Gives the future reply."""
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(project.call, tool, **arguments)
        until(lambda: (project.root / "../begun").exists() or reply.done())
        try:
            yield reply
        finally:
            project.write("../go")


def test_each_undoing_is_told_though_it_goes_back_in_steps(jade):
    mine = jade({"a.txt": "1\n"})
    other = jade(root=mine.root)
    for old, new in ("12", "23"):
        mine.call("replace_text", path="a.txt", oldText=old, newText=new)
    for target, holder in (("r2", "r3"), ("r1", "r4")):
        other.call("revert", checkpointId=target, force=True)
        assert f"undid your edits to a.txt; {holder} has them" in mine.call("events")


def test_writes_of_commands_that_overlap_are_guarded_for_both(jade):
    slow = jade({"a.txt": "1\n", "b.txt": "1\n"})
    quick = jade(root=slow.root)
    with during(slow, "run", command=f"echo 2 > a.txt; {HOLD}") as reply:
        command = "echo 2 > b.txt; echo 3 >> a.txt"
        assert "another agent's command ran meanwhile" in quick.call("run", command=command).partition("\n")[0]
        assert "another agent's command ran since r1: a.txt" in quick.refusal("revert", checkpointId="r1")
    assert "a.txt" in reply.result()
    quick.call("revert", checkpointId="r1", force=True)
    assert slow.files() == {"a.txt": b"1\n", "b.txt": b"1\n"}
    assert "Another agent undid what may be your command's changes to a.txt" in slow.call("events")


def test_an_edit_on_top_of_a_running_command_is_undone_apart_from_it(jade):
    runner = jade({"a.txt": "1\n"})
    editor = jade(root=runner.root)
    with during(runner, "run", command=f"echo 2 >> a.txt; {HOLD}"):
        assert editor.call("insert", path="a.txt", text="3\n").startswith("r2 → r3")
    editor.call("revert", checkpointId="r2")
    assert editor.read("a.txt") == "1\n2\n"
    runner.call("revert", checkpointId="r1")
    assert editor.read("a.txt") == "1\n"


@pytest.mark.parametrize("path", ["b.txt", "new.txt"])
def test_line_one_of_an_apply_names_what_another_wrote_during_its_check(jade, path):
    mine = jade({"Makefile": f"build:\n\t{HOLD}; false\n", "a.txt": "1\n", "b.txt": "1\n"})
    edits = [{"op": "insert", "path": "a.txt", "newText": "2\n"}]
    with during(mine, "apply", edits=edits, check="build", onFail="revert") as reply:
        jade(root=mine.root).call("run", command=f"echo 2 > {path}")
    line = reply.result().partition("\n")[0]
    assert f"{path} changed during the check, so this may not be of your edit · build: FAIL · reverted" in line


def test_an_edit_that_is_gone_before_its_diagnostics_are_in_is_not_said_to_be_on_disk(jade, monkeypatch):
    mine, after = jade({"a.json": "1\n"}), PendingCheck.after
    monkeypatch.setattr(PendingCheck, "after", lambda *given: mine.write("a.json", "1\n") or after(*given))
    line = mine.call("replace_text", path="a.json", oldText="1", newText="2").partition("\n")[0]
    assert "a.json changed during the check" in line and "on disk" not in line


def test_a_stash_of_new_files_and_a_pop_that_merges(jade):
    project = jade({"a.txt": "1\n\n\n\n5\n"})
    project.call("replace_text", path="a.txt", oldText="1", newText="2")
    project.call("create_file", path="new.txt", content="new\n")
    project.git("stash", "-u")
    project.call("events")
    project.write("a.txt", "1\n\n\n\n6\n")
    project.git("commit", "-qam", "Six")
    project.call("events")
    project.git("stash", "pop")
    assert "still different from r1: a.txt" in project.call("revert", checkpointId="r1", force=True)
    assert project.files() == {"a.txt": b"2\n\n\n\n6\n"}


def test_every_server_reports_a_deleted_state_folder(jade):
    first = jade({"a.txt": "1\n"})
    second = jade(root=first.root)
    for project in (first, second):
        project.call("insert", path="a.txt", text="2\n")
    shutil.rmtree(first.worktree.workspace.state)
    for project in (first, second):
        assert "its history is lost" in project.call("insert", path="a.txt", text="3\n")
    assert "another agent" in first.refusal("revert", checkpointId="r1")


@pytest.mark.parametrize("held", ["lock", "database"])
def test_reads_go_on_behind_a_stuck_server(jade, monkeypatch, held):
    monkeypatch.setattr(limits, "LOCK_SECONDS", PATIENCE * 10)
    monkeypatch.setattr(limits, "READ_LOCK_SECONDS", 0.1)
    project = jade({"a.txt": "1\n", "b.txt": "unread\n"})
    stuck = jade(root=project.root).worktree.workspace
    project.call("read_range", path="a.txt")
    with stuck.exclusive() if held == "lock" else stuck.journal.database.transaction():
        project.write("a.txt", "changed\n")
        assert "changed" in project.call("read_range", path="a.txt")
        assert "unread" in project.call("read_range", path="b.txt")
    assert project.call("insert", path="a.txt", text="2\n").startswith("r2 → r3")


def test_an_edit_that_waits_for_the_lock_can_be_cancelled(jade, monkeypatch):
    project, cancelled = jade({"a.txt": "1\n"}), threading.Event()
    workspace = project.worktree.workspace
    monkeypatch.setattr(workspace.git, "heads", lambda _: cancelled.set() or {})
    with jade(root=project.root).worktree.workspace.exclusive():
        assert project.session.call("insert", {"path": "a.txt", "text": "2\n"}, cancelled).kind == "cancelled"
    assert project.read("a.txt") == "1\n"


@pytest.mark.parametrize("op", ["insert", "move"])
def test_a_cancelled_edit_reads_no_further_file(jade, monkeypatch, op):
    files = {f"old/m{number}.py": "import old.m0\n" for number in range(20)}
    project, cancelled, read = jade(files), threading.Event(), []
    from_bytes = Source.from_bytes
    monkeypatch.setattr(
        Source, "from_bytes", lambda path, data: read.append(path) or cancelled.set() or from_bytes(path, data)
    )
    inserts = [{"op": "insert", "path": path, "newText": "x = 1\n"} for path in files]
    edits = inserts if op == "insert" else [{"op": "move", "path": "old", "to": "new"}]
    assert project.session.call("apply", {"edits": edits}, cancelled).kind == "cancelled"
    assert len(set(read)) == 1 and project.git("status", "--short") == ""


def test_the_next_reply_tells_of_an_edit_that_was_cancelled_too_late(jade, monkeypatch):
    project, cancelled, after = jade({"a.json": "1\n"}), threading.Event(), PendingCheck.after
    monkeypatch.setattr(PendingCheck, "after", lambda *given: cancelled.set() or after(*given))
    project.session.call("replace_text", {"path": "a.json", "oldText": "1", "newText": "2"}, cancelled)
    assert "Your replace_text was cancelled after it had written: r1 → r2" in project.call("events")


def test_files_read_long_ago_take_no_room_and_are_still_guarded(jade, monkeypatch):
    monkeypatch.setattr(limits, "REMEMBERED_CHARACTERS", 3000)
    project = jade({f"{number}.txt": "x" * 900 + "\n" for number in range(10)})
    for number in range(10):
        project.call("read_range", path=f"{number}.txt")
    assert len(project.worktree.seen._beliefs) == 2
    project.write("0.txt", "theirs\n")
    assert "changed from outside since you read it" in project.refusal("replace_file", path="0.txt", content="mine\n")
    for name in ("0.txt", "1.txt"):
        project.call("replace_file", path=name, content="mine\n")
