"""Git as people use it: inner repositories, filters, sparse checkouts, merges and moves."""

import subprocess

import pytest

from jade_mcp import limits
from tests.support.project import make_project, run_git

CORE = "def one():\n    return 1\n"
LINES = "".join(f"line number {number}\n" for number in range(40))


@pytest.fixture(params=["submodule", "nested"])
def with_library(request, jade, tmp_path):
    project = jade({"a.txt": "1\n"})
    if request.param == "nested":
        make_project(project.root / "lib", {"core.py": CORE, "v.txt": "one\n"})
    else:
        upstream = make_project(tmp_path / "upstream", {"core.py": CORE, "v.txt": "one\n"})
        project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(upstream), "lib")
        project.git("commit", "-qm", "Add the library")
    return project


def test_changes_inside_an_inner_repository_are_seen(with_library):
    project = with_library
    assert project.call("diff") == "no changes since HEAD"
    project.write({"lib/core.py": CORE.replace("1", "4321"), "lib/new.txt": "new\n"})

    assert "-    return 1\n+    return 4321" in project.call("diff", target="lib/core.py")
    assert project.call("changes").startswith("2 files changed")
    assert "1 commit, and uncommitted changes" in project.call("history", path="lib/core.py", symbolName="one")


def test_revert_does_not_cross_a_commit_in_an_inner_repository(with_library):
    project = with_library
    project.call("replace_text", path="a.txt", oldText="1", newText="2")
    project.call("replace_text", path="lib/v.txt", oldText="one", newText="two")
    run_git(project.root / "lib", "commit", "-qam", "Second")

    assert "the HEAD of lib moved" in project.refusal("revert", checkpointId="r1")
    project.call("revert", checkpointId="r1", paths=["a.txt"])
    project.call("revert", checkpointId="r1", force=True)
    assert project.read("lib/v.txt") == "one\n"


def test_a_diff_goes_through_the_clean_filter(jade):
    project = jade({".gitattributes": "*.cfg filter=hide\n"})
    project.git("config", "filter.hide.clean", "sed s/secret/xxx/")
    project.write("a.cfg", "key=secret\nsize=1\n")
    project.git("add", "a.cfg")
    project.git("commit", "-qm", "Add it")
    objects = project.git("count-objects")
    project.write({"a.cfg": "key=secret\nsize=2\n", "b.cfg": "secret\n"})

    patch = project.call("diff")
    assert " key=xxx\n-size=1\n+size=2" in patch and "secret" not in patch
    assert project.git("count-objects") == objects


@pytest.mark.parametrize("command", ["sh tools/clean.sh", "sh '{root}/tools/clean.sh'", "cd tools; sh clean.sh"])
def test_a_filter_that_the_repository_ships_is_not_run(jade, command):
    project = jade({".gitattributes": "*.cfg filter=own\n", "tools/clean.sh": "touch ran; cat\n", "a.cfg": "1\n"})
    project.git("config", "filter.own.clean", command.format(root=project.root))
    project.git("config", "filter.own.required", "true")
    project.write("a.cfg", "2\n")

    assert "a.cfg may differ, but its filter own" in project.call("diff")
    project.call("checkpoint")
    assert not list(project.root.rglob("ran"))


def test_the_advice_on_ownership_names_the_top_level(jade, monkeypatch):
    top = jade({"deep/a.txt": "1\n"}).root
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert f"safe.directory '{top}')" in jade(root=top / "deep").worktree.workspace.git.problem


def test_files_that_cannot_be_searched_are_known_and_never_shadowed(jade, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    project = jade({"near/big.sql": "x" * 101, "far/b.txt": "theirs\n"})
    project.git("sparse-checkout", "set", "near")

    assert project.worktree.workspace.unseen() == {
        "far/b.txt": "outside the sparse checkout",
        "near/big.sql": "too big",
    }
    assert "outside the sparse checkout" in project.refusal("create_file", path="far/b.txt", content="mine\n")
    assert "outside the sparse checkout" in project.refusal("read_range", path="far/b.txt")
    assert project.call("diff") == "no changes since HEAD"
    project.write("near/big.sql", "x")
    project.git("sparse-checkout", "disable")
    assert project.worktree.workspace.unseen() == {}


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
def test_changes_opens_with_the_operation_and_its_conflicts(jade, operation):
    project = jade({"a.txt": "top\nbase\n"})
    for branch in ("side", "work"):
        project.git("checkout", "-qb", branch, "main")
        project.write("a.txt", f"top\n{branch}\n")
        project.git("commit", "-qam", branch)
    with pytest.raises(subprocess.CalledProcessError):
        project.git(operation, "side")

    reply = project.call("changes")
    assert reply.startswith(f"{operation} under way · 1 in conflict · 1 file changed")
    assert "· on work ·" in reply and "in conflict: a.txt:2" in reply
    project.write("a.txt", "both\n")
    assert "in conflict: a.txt (no markers" in project.call("changes")


def test_a_moved_file_is_a_move_even_with_a_change(jade):
    project = jade({"a.txt": LINES, "b.txt": LINES.upper(), "c.txt": "gone\n"})
    moved = {"x/a.txt": LINES, "y.txt": LINES.upper() + "more\n", "z.txt": "unrelated\n"}
    project.write({"a.txt": None, "b.txt": None, "c.txt": None, **moved})

    patch = project.call("diff")
    assert patch.startswith("4 files · +2 -1")
    assert "a.txt → x/a.txt · +0 -0 · moved" in patch and "b.txt → y.txt · +1 -0 · moved" in patch
    assert project.call("diff", target="y.txt").startswith("b.txt → y.txt")


def test_the_files_of_an_inner_repository_come_back_after_a_command_removed_it(with_library):
    with_library.call("run", command="rm -rf lib")
    with_library.call("revert", checkpointId="r1")
    assert with_library.read("lib/core.py") == CORE
