import os
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from jade_mcp import limits


def edited_then_closed(jade):
    project = jade({"a.txt": "1\n"})
    project.call("insert", path="a.txt", text="2")
    project.close()
    return project, project.worktree.workspace.state / "journal.db"


def from_the_future(file):
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (from_the_future, "from a newer Jade (format 99)"),
        (lambda file: file.write_bytes(b"not a database" * 100), "damaged"),
        (lambda file: file.write_bytes(file.read_bytes()[:9000]), "damaged"),
    ],
)
def test_an_unusable_journal_is_set_aside_whole(jade, spoil, message):
    project, file = edited_then_closed(jade)
    spoil(file)
    spoilt = file.read_bytes()
    project.restart()
    reply = project.call("read_range", path="a.txt")
    (aside,) = file.parent.glob("journal-*.db")
    assert message in reply and str(aside) in reply
    assert aside.read_bytes() == spoilt
    assert project.call("insert", path="a.txt", text="3").startswith("r1 → r2")


def test_a_damaged_copy_is_never_restored(jade):
    project, file = edited_then_closed(jade)
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE blobs SET data = x'00'")
    project.restart()
    assert "damaged" in project.refusal("revert", checkpointId="r1")


def test_state_is_private_and_outside_the_repository(jade):
    project, file = edited_then_closed(jade)
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert project.git("status", "--short", "--ignored") == " M a.txt\n"


def test_a_state_folder_removed_under_a_server_is_made_again(jade):
    project = jade({"a.txt": "1\n"})
    project.call("insert", path="a.txt", text="2")
    shutil.rmtree(project.worktree.workspace.state)
    project.call("insert", path="a.txt", text="3")
    project.restart()
    project.call("revert", checkpointId="r1")
    assert project.read("a.txt") == "1\n2\n"


def test_an_unwritable_state_folder_leaves_reads_working(jade, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("JADE_STATE_DIR", str(tmp_path / "file" / "state"))
    project = jade({"a.rb": "def f\n  1\nend\n"})
    assert "def f" in project.call("read_range", path="a.rb")
    assert "def f" in project.call("find", query="f")
    assert "JADE_STATE_DIR" in project.call("capabilities")
    assert "Set JADE_STATE_DIR" in project.refusal("insert", path="a.rb", text="2")
    assert "Set JADE_STATE_DIR" in project.refusal("checkpoint")


@pytest.mark.parametrize(("days", "kept"), [(limits.JOURNAL_DAYS - 0.01, True), (limits.JOURNAL_DAYS + 0.01, False)])
def test_pruning_by_age(jade, monkeypatch, days, kept):
    project = jade({"a.txt": "1\n"})
    project.call("checkpoint")
    project.call("insert", path="a.txt", text="2")
    later = time.time() + days * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    project.call("insert", path="a.txt", text="3")
    if kept:
        project.call("revert", checkpointId="cp-1")
    else:
        assert "past the journal's limit" in project.refusal("revert", checkpointId="cp-1")
        project.call("revert", checkpointId="r2")
    assert project.read("a.txt") == ("1\n" if kept else "1\n2\n")


def test_pruning_by_size_drops_the_oldest_first(jade, monkeypatch):
    monkeypatch.setattr(limits, "JOURNAL_BYTES", 500_000)
    project, versions = jade({"a.txt": "\n"}), [os.urandom(100_000).hex() + "\n" for _ in range(8)]
    for version in versions:
        project.call("replace_file", path="a.txt", content=version)
    assert project.worktree.workspace.journal.database.size() <= 500_000
    assert "past the journal's limit" in project.refusal("revert", checkpointId="r2")
    project.call("revert", checkpointId="r8")
    assert project.read("a.txt") == versions[-2]
