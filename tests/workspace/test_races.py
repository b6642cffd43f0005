import fcntl
import os
import re
from concurrent.futures import ThreadPoolExecutor

from jade_mcp import limits
from jade_mcp.workspace import disk


def test_two_servers_and_parallel_calls_lose_nothing(served):
    first = served({"log.txt": "", "copy.txt": ""})
    os.link(first.root / "log.txt", first.root / "twin.txt")
    servers = [first, served(root=first.root)]

    def append(number):
        edits = [{"op": "insert", "path": path, "newText": f"line {number}"} for path in ("log.txt", "copy.txt")]
        reply = servers[number % 2].call("apply", edits=edits)
        shown = servers[1 - number % 2].call("read_range", path="log.txt").split("\n")[1:]
        assert f"line {number}" in shown and all(re.fullmatch(r"line \d+", line) for line in shown)
        return reply.split(" · ")[0]

    with ThreadPoolExecutor(12) as pool:
        steps = set(pool.map(append, range(40)))
    assert steps == {f"r{n} → r{n + 1}" for n in range(1, 41)}
    assert sorted(first.read("log.txt").splitlines()) == sorted(f"line {n}" for n in range(40))
    assert first.read("copy.txt") == first.read("log.txt")


def test_of_edits_that_expect_one_revision_only_one_lands(jade):
    project = jade({f"{n}.txt": "" for n in range(8)})
    with ThreadPoolExecutor(8) as pool:
        calls = ({"path": f"{n}.txt", "text": "x", "expectedRevision": "r1"} for n in range(8))
        refused = [refused for _, refused in pool.map(lambda call: project.answer("insert", call), calls)]
    assert refused.count(False) == 1 == sum(map(bool, project.files().values()))


def test_a_save_in_an_editor_during_the_commit_is_kept(jade, monkeypatch):
    project = jade({"a.txt": "ours\n"})
    stage = disk.stage

    def save_then_stage(*arguments):
        monkeypatch.setattr(disk, "stage", stage)
        project.write("a.txt", "ours\ntheirs\n")
        return stage(*arguments)

    monkeypatch.setattr(disk, "stage", save_then_stage)
    project.call("replace_text", path="a.txt", oldText="ours", newText="edited")
    assert project.files() == {"a.txt": b"edited\ntheirs\n"}


def test_an_edit_is_refused_while_an_earlier_release_holds_the_lock(jade, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0.2)
    project = jade({"a.txt": "1\n"})
    lock = project.worktree.workspace.state / "lock"
    project.call("checkpoint")
    # Opened before Jade's next turn with the lock, as by a server that is waiting for it.
    with open(lock) as earlier:
        project.call("replace_file", path="a.txt", content="2\n")
        fcntl.flock(earlier, fcntl.LOCK_EX)
        assert "another Jade has held the lock" in project.refusal("replace_file", path="a.txt", content="3\n")
        assert "2" in project.call("read_range", path="a.txt")
    project.call("replace_file", path="a.txt", content="3\n")


def test_nothing_is_written_without_the_lock(jade):
    project = jade({"a.txt": "1\n"})
    project.call("read_range", path="a.txt")
    lock = project.worktree.workspace.state / "lock"
    lock.mkdir()
    assert "cannot lock the journal" in project.refusal("replace_file", path="a.txt", content="2\n")
    project.restart()
    assert "cannot lock the journal" in project.refusal("replace_file", path="a.txt", content="2\n")
    assert project.read("a.txt") == "1\n" and "a.txt" in project.call("read_range", path="a.txt")
