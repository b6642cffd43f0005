import pytest

from tests.support.project import run_git


def put(project, path, text):
    return project.call("replace_file", path=path, content=text)


@pytest.mark.parametrize("git", [True, False])
def test_revert_restores_content_existence_and_mode_across_a_restart(jade, git):
    project = jade({"a.txt": "1\n", "tool.bin": b"\0\1\2"}, git=git)
    (project.root / "tool.bin").chmod(0o751)
    before = project.files()
    project.call("checkpoint", note="safe")
    put(project, "a.txt", "2\n")
    project.call("delete_file", path="tool.bin")
    project.call("create_file", path="made/here.txt", content="")
    edited = project.files()
    project.restart()

    assert project.call("revert", checkpointId="cp-1").startswith("r4 → r5 · 3 files")
    assert project.files() == before and not (project.root / "made").exists()
    assert (project.root / "tool.bin").stat().st_mode & 0o777 == 0o751
    project.call("revert", checkpointId="r4")
    assert project.files() == edited


def test_revert_leaves_files_that_only_others_changed(jade):
    project = jade({"a.txt": "1\n", "read.txt": "1\n"})
    project.call("read_range", path="read.txt")
    project.call("create_file", path="dir/new.txt", content="")
    project.write({"read.txt": "theirs\n", "dir/mine.txt": "theirs\n"})
    project.call("revert", checkpointId="r1")
    assert project.files() == {"a.txt": b"1\n", "read.txt": b"theirs\n", "dir/mine.txt": b"theirs\n"}


def test_overwriting_an_outside_change_takes_force_and_can_be_undone(jade):
    project = jade({"a.txt": "1\n", "b.txt": "1\n"})
    put(project, "a.txt", "2\n")
    put(project, "b.txt", "2\n")
    project.write("a.txt", "theirs\n")
    assert "changed from outside since r1: a.txt;" in project.refusal("revert", checkpointId="r1")
    project.call("revert", checkpointId="r1", paths="b.txt")
    assert project.files() == {"a.txt": b"theirs\n", "b.txt": b"1\n"}
    assert "r5 → r6" in project.call("revert", checkpointId="r1", force=True)
    assert project.read("a.txt") == "1\n"
    project.call("revert", checkpointId="r5")
    assert project.read("a.txt") == "theirs\n"


def test_revert_spares_what_another_server_wrote_since_this_one_opened(served):
    mine = served({"a.txt": "1\n", "b.txt": "1\n", "both.txt": "1\n"})
    theirs = served(root=mine.root)
    put(theirs, "b.txt", "theirs\n")
    assert "edited by another agent since r1: b.txt;" in mine.refusal("revert", checkpointId="r1")
    put(theirs, "both.txt", "theirs\n")
    put(mine, "both.txt", "theirs\nmine\n")
    put(mine, "a.txt", "mine\n")
    assert "since r1: b.txt, both.txt; nothing was reverted" in mine.refusal("revert", checkpointId="r1")

    mine.call("revert", checkpointId="r1", paths=["a.txt"])
    mine.call("revert", checkpointId="r3")
    assert mine.files() == {"a.txt": b"1\n", "b.txt": b"theirs\n", "both.txt": b"theirs\n"}
    assert "undid another agent's edits to b.txt, both.txt" in mine.call("revert", checkpointId="r1", force=True)
    assert set(mine.files().values()) == {b"1\n"}


def test_an_edit_that_its_agent_took_back_does_not_stop_a_revert(jade):
    mine = jade({"a.txt": "1\n"})
    theirs = jade(root=mine.root)
    put(mine, "a.txt", "2\n")
    put(theirs, "a.txt", "3\n")
    theirs.call("revert", checkpointId="r2")
    mine.call("revert", checkpointId="r1")
    assert mine.read("a.txt") == "1\n"


def test_an_outside_change_under_a_later_edit_is_still_protected(jade):
    project = jade({"a.txt": "1\n"})
    project.call("insert", path="a.txt", text="2")
    project.write("a.txt", "1\n2\ntheirs\n")
    project.call("insert", path="a.txt", text="3")
    assert "a.txt" in project.refusal("revert", checkpointId="r1")


def test_revert_stops_at_a_commit_but_not_for_edits_made_after_it(jade):
    project = jade({"a.txt": "1\n"})
    project.call("checkpoint")
    put(project, "a.txt", "2\n")
    project.git("commit", "-qam", "Two")
    put(project, "a.txt", "3\n")
    for point in ("cp-1", "r1"):
        assert "HEAD moved" in project.refusal("revert", checkpointId=point)
    project.call("revert", checkpointId="r2")
    project.call("revert", checkpointId="cp-1", force=True)
    assert project.read("a.txt") == "1\n"


def test_revert_across_a_file_that_became_a_folder(jade):
    project = jade({"tool": "1\n"})
    project.call("delete_file", path="tool")
    project.call("create_file", path="tool/main.txt", content="2\n")
    project.call("revert", checkpointId="r1")
    assert project.files() == {"tool": b"1\n"}
    project.call("revert", checkpointId="r3")
    assert project.files() == {"tool/main.txt": b"2\n"}


def test_revert_of_edits_through_two_names_of_one_file(jade):
    project = jade({"a.txt": "1\n"})
    (project.root / "b.txt").hardlink_to(project.root / "a.txt")
    project.call("read_range", path="b.txt")
    put(project, "a.txt", "2\n")
    project.call("insert", path="b.txt", text="3")
    project.call("revert", checkpointId="r1", force=True)
    assert project.files() == {"a.txt": b"1\n", "b.txt": b"1\n"}


def test_a_diff_since_a_checkpoint_covers_files_that_jade_never_touched(jade):
    project = jade({"clean.txt": "1\n", "dirty.txt": "1\n", "gone.txt": "1\n"})
    project.write({"dirty.txt": "2\n", "still.txt": "1\n", "gone.txt": None})
    project.call("checkpoint")
    assert project.call("diff", since="cp-1") == "no changes since cp-1"
    project.write({"clean.txt": "2\n", "dirty.txt": "3\n", "new.txt": "1\n", "gone.txt": "1\n"})
    reply = project.call("diff", since="cp-1")
    assert reply.startswith("4 files · +4 -2") and "-2\n+3" in reply
    assert project.call("diff", since="r1").endswith("only files that Jade has read or written count")


def test_unknown_points_and_paths_are_refused(jade):
    project = jade({"a.txt": "1\n"})
    assert "none was made" in project.refusal("revert", checkpointId="cp-1")
    assert "at r1" in project.refusal("revert", checkpointId="r2")
    assert "neither" in project.refusal("revert", checkpointId="HEAD")
    assert "has not changed a.txt" in project.refusal("revert", checkpointId="r1", paths=["a.txt"])
    assert project.call("revert", checkpointId="r1").startswith("no change")


def test_each_worktree_has_its_own_journal_and_edits_say_where_they_landed(jade, tmp_path):
    project = jade({"a.txt": "1\n"})
    second = tmp_path.resolve() / "second"
    run_git(project.root, "worktree", "add", "-q", str(second))
    reply = project.call("replace_text", path="a.txt", oldText="1", newText="2", root="../second")
    assert reply.startswith(f"r1 → r2 · a.txt · +1 -1 · on disk in worktree {second}\n")
    assert (project.read("a.txt"), (second / "a.txt").read_text()) == ("1\n", "2\n")
    assert "a.txt:1: 2" in project.call("grep", query="2", root=str(second))
    assert put(project, "a.txt", "3\n").startswith(f"r1 → r2 · a.txt · +1 -1 · on disk in worktree {project.root}")
    assert "The others are: ../second" in project.refusal("read_range", path="second/a.txt", root="..")


def test_an_idle_worktree_is_closed_and_opens_again(jade, tmp_path, monkeypatch):
    from jade_mcp import limits
    from jade_mcp.workspace.workspace import Workspace

    project, closed = jade({"a.txt": "1\n"}), []
    run_git(project.root, "worktree", "add", "-q", str(tmp_path / "second"))
    close = Workspace.close
    monkeypatch.setattr(Workspace, "close", lambda self: (closed.append(self.root.name), close(self)))
    monkeypatch.setattr(limits, "IDLE_WORKTREE_SECONDS", 0)
    project.call("insert", path="a.txt", text="2", root="../second")
    project.call("events")
    assert closed == ["second"]
    (tmp_path / "second/a.txt").write_text("theirs\n")
    assert "+theirs" in project.refusal("delete_file", path="a.txt", root="../second")
    assert project.call("revert", checkpointId="r1", root="../second", force=True).startswith("r3 → r4")


def test_diff_since_git_and_since_the_journal(jade):
    project = jade({"a.txt": "1\n2\n", "gone.txt": "x\n", "same.txt": "s\n"})
    index = (project.root / ".git/index").read_bytes()
    project.write({"same.txt": "s\n", "gone.txt": None, "new.txt": "n"})
    project.call("checkpoint")
    project.call("replace_text", path="a.txt", oldText="2", newText="3")
    assert project.call("diff") == (
        "3 files · +2 -2 · since HEAD\n"
        "a.txt · +1 -1\n@@ -1,2 +1,2 @@\n 1\n-2\n+3\n"
        "gone.txt · +0 -1 · deleted\n@@ -1 +0,0 @@\n-x\n"
        "new.txt · +1 -0 · created\n@@ -0,0 +1 @@\n+n\n\\ No newline at end of file"
    )
    assert project.call("diff", since="cp-1") == "a.txt · +1 -1 · since cp-1\n@@ -1,2 +1,2 @@\n 1\n-2\n+3"
    assert project.call("diff", target="same.txt") == "no changes in same.txt since HEAD"
    assert "no revision" in project.refusal("diff", since="--output=oops")
    assert (project.root / ".git/index").read_bytes() == index


def test_events_list_revisions_and_checkpoints(jade):
    project = jade({"a.txt": "1\n"})
    project.call("checkpoint", note="before")
    put(project, "a.txt", "2\n")
    listed = [line.split(" ", 3)[-1] for line in project.call("events").split("\n")[1:]]
    assert listed == ["r2 replace_file · a.txt", "cp-1 at r1 · before"]
    assert "cp-1" not in project.call("events", after=1)
