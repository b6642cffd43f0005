"""Which files belong to the workspace, what lies outside it, and life without a working git."""

import errno
import os
import sys

import pytest

from jade_mcp import limits
from tests.support.project import make_project

TREE = {
    ".gitignore": "\ufeff*.log\r\nbuild/\r\n",
    ".jade/project.json": '{"generated": ["*_pb2.py", "api/schema"]}',
    "a.txt": "",
    "run.log": "",
    "build/out.txt": "",
    "api/schema/s.txt": "",
    "api/x_pb2.py": "",
    "sub/.gitignore": "!keep.log\n",
    "sub/keep.log": "",
}
LISTED = [".gitignore", ".jade/project.json", "a.txt", "sub/.gitignore", "sub/keep.log"]


@pytest.mark.parametrize("git", [True, False])
def test_listing_follows_the_ignore_rules_as_files_come_and_go(jade, git):
    project = jade(TREE, git=git)
    (project.root / "empty/inner").mkdir(parents=True)
    files = project.worktree.workspace.files
    assert files.paths() == LISTED
    cursor = files.cursor
    project.write({"empty/inner/b.txt": "", "fresh/deep/c.txt": "", "d.log": "", "build/e.txt": "", "a.txt": None})
    assert files.changes_since(cursor)[1] == {"empty/inner/b.txt", "fresh/deep/c.txt", "a.txt"}
    (project.root / "fresh").rename(project.root / "moved")
    assert "moved/deep/c.txt" in files.paths() and "fresh/deep/c.txt" not in files.paths()
    project.write("moved/deep/f.txt")
    assert "moved/deep/f.txt" in files.paths()
    project.write(".gitignore", "")
    assert "build/out.txt" in files.paths()
    cursor = files.cursor
    files.refresh(thorough=True)
    assert files.cursor == cursor


def test_nested_repositories_are_listed_and_nested_worktrees_are_not(jade):
    project = jade({"a.txt": ""})
    make_project(project.root / "vendor/lib", {"b.txt": ""})
    project.git("worktree", "add", "-q", "trees/other")
    assert project.worktree.workspace.files.paths() == ["a.txt", "vendor/lib/b.txt"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
def test_running_out_of_watches_degrades_to_sweeping_and_says_so(jade, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("JADE_WATCHER", "native")
    monkeypatch.setattr("inotify_simple.INotify.add_watch", refuse)
    project = jade({"a.txt": "needle\n"})
    assert "max_user_watches" in project.call("capabilities")
    project.write("b.txt", "needle\n")
    assert "b.txt:1" in project.call("grep", query="needle")


def test_the_file_limit_at_its_edge(jade, monkeypatch):
    monkeypatch.setattr(limits, "WORKSPACE_FILES", 3)
    project = jade(dict.fromkeys("abc", "x\n"))
    assert "c:1" in project.call("grep", query="x")
    project.write("d", "x\n")
    assert "more than 3 files" in project.refusal("grep", query="x")
    project.call("insert", path="d", text="edits by path go on")


def test_nothing_outside_the_root_is_read_or_written(jade, tmp_path):
    project = jade({"a.txt": "1\n", "tracked/secret.txt": ""})
    outside = make_project(tmp_path / "outside", {"secret.txt": "hidden\n"}, git=False)
    project.write("tracked/secret.txt", None)
    (project.root / "tracked").rmdir()
    for name, target in [("tracked", outside), ("file", outside / "secret.txt"), ("dangling", outside / "new")]:
        os.symlink(target, project.root / name)
    for path in ("../outside/secret.txt", str(outside / "secret.txt"), "tracked/secret.txt", "file", "dangling"):
        assert "outside the root" in project.refusal("read_range", path=path)
        assert "outside the root" in project.refusal("insert", path=path, text="x")
    assert "outside the root" in project.refusal("create_file", path="tracked/new", content="x")
    assert "exists" in project.refusal("create_file", path="dangling", content="x")
    assert ":1:" not in project.call("grep", query="hidden") and "hidden" not in project.call("diff")
    assert os.listdir(outside) == ["secret.txt"]
    assert project.call("read_range", path=str(project.root / "a.txt")).startswith("a.txt")


def test_nothing_under_git_is_written(jade):
    project = jade({"a.txt": ""})
    os.symlink(".git", project.root / "door")
    for path in (".git/hooks/post-commit", ".GIT/x", "sub/.git/config", "door/x"):
        assert "under .git" in project.refusal("create_file", path=path, content="x")
    assert "under .git" in project.refusal("insert", path="door/config", text="x")


@pytest.mark.parametrize("fault", ["no repository", "no commits", "broken", "foreign"])
def test_without_a_working_git_the_rest_goes_on(jade, monkeypatch, fault):
    project = jade({"a.txt": "1\n"}, git=fault in ("broken", "foreign"))
    if fault == "no commits":
        project.git("init", "-q")
    if fault == "broken":
        project.write(".git/config", "[nonsense\n")
    if fault == "foreign":
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    said = {"no repository": "not a git repository", "broken": "cannot open", "foreign": "safe.directory"}
    assert said.get(fault, fault) in project.call("capabilities")
    project.call("checkpoint")
    project.call("replace_text", path="a.txt", oldText="1", newText="2")
    assert "a.txt:1: 2" in project.call("grep", query="2")
    assert "\n+2" in project.call("diff") and "a.txt" in project.call("changes")
    project.call("revert", checkpointId="cp-1")
    assert project.read("a.txt") == "1\n"


def test_a_root_inside_a_repository_sees_only_its_folder(jade):
    outer = jade({"top.txt": "x\n", "app/a.txt": "x\n"})
    outer.write({"top.txt": "y\n", "app/a.txt": "y\n"})
    assert jade(root=outer.root / "app").call("diff") == "a.txt · +1 -1 · since HEAD\n@@ -1 +1 @@\n-x\n+y"


@pytest.mark.parametrize(("git", "tracked", "found"), [(True, False, True), (True, True, False), (False, False, False)])
def test_a_program_in_the_workspace_is_offered_only_if_git_says_it_is_untracked(jade, git, tracked, found):
    project = jade({"a.txt": ""}, git=git)
    project.write("node_modules/.bin/some-tool", "#!/bin/sh\n")
    (project.root / "node_modules/.bin/some-tool").chmod(0o755)
    if tracked:
        project.git("add", "-f", "node_modules")
    assert (project.worktree.programs.find("some-tool") is not None) == found


def test_a_call_looks_for_outside_changes_once_unless_it_writes_or_runs_something(jade, monkeypatch):
    project = jade({"a.txt": "word\n"})
    project.call("grep", query="word")
    files, looks = project.worktree.workspace.files, []
    monkeypatch.setattr("jade_mcp.workspace.files._STEADY_SECONDS", 600)
    monkeypatch.setattr(files._watcher, "drain", lambda: looks.append(1))
    project.write("b.txt", "word\n")
    assert "2 matches" in project.call("grep", query="word") and len(looks) == 1
    with files.steady():
        assert files.paths() == ["a.txt", "b.txt"]
        project.worktree.workspace.write("c.txt", b"", "test")
        assert "c.txt" in files.paths()
        assert project.worktree.checking
        project.write("d.txt")
        assert "d.txt" in files.paths()
