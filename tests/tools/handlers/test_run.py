"""`run`, and the undoing of what commands write."""

import json
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from jade_mcp import limits
from tests.support.stdio import until

GIT = "git -c user.name=T -c user.email=t@example.invalid -c commit.gpgsign=false"
PRICES = "def total(net: int) -> int:\n    return net\n"
CART = "from prices import total\n\nDUE = total(1)\n"


def everything(root):
    """Each file, link and folder outside .git, with its mode."""
    paths = (path for path in root.rglob("*") if ".git" not in path.parts)
    return {
        path: (path.lstat().st_mode, os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes())
        for path in paths
    }


def test_status_input_folder_and_no_revision(jade):
    project = jade({"sub/a.txt": "1\n"})
    assert (
        project.call("run", command="cat - a.txt; echo {x,y} >&2", cwd="sub", stdin="é\n") == "pass · exit 0\né\n1\nx y"
    )
    assert project.call("run", command="touch sub/a.txt; exit 3") == "FAIL · exit 3"
    assert project.worktree.workspace.revision == 1
    assert "outside the root" in project.refusal("run", command="true", cwd="..")
    assert "must be a folder" in project.refusal("run", command="true", cwd="sub/a.txt")
    assert "NUL" in project.refusal("run", command="a\0")


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize(
    "command",
    [
        "echo x > dirty.txt; rm untracked.txt; echo x >> crlf.txt; mkdir -p new/deep bare/bare; echo 1 > new/deep/a",
        "chmod +x clean.txt; rm -r pkg; ln -sfn dirty.txt link; ln -s clean.txt other; echo x > made/out.txt",
        "rm clean.txt link; mkdir clean.txt; echo 1 > clean.txt/a; echo 1 > link; mv pkg lib; ln -s lib pkg",
        "mkdir only",
    ],
)
def test_all_that_a_command_wrote_is_undone_after_a_restart(jade, git, command):
    files = {"clean.txt": "1\n", "dirty.txt": "1\n", "pkg/deep/a.bin": b"\0\1", "crlf.txt": "1\n", "made/out.txt": "1"}
    project = jade({**files, ".jade/project.json": '{"generated": ["made/"]}'}, git=git)
    project.write({"dirty.txt": "mine\n", "untracked.txt": "draft\n", "crlf.txt": "1\r\n"})
    (project.root / "link").symlink_to("clean.txt")
    before = everything(project.root)

    assert project.call("run", command=command).startswith("pass · exit 0 · r1 → r2")
    project.restart()
    assert "still different" not in project.call("revert", checkpointId="r1")
    assert everything(project.root) == before


def test_each_command_goes_back_to_the_files_just_before_it(jade):
    project = jade({"a.txt": "1\n", "b.txt": "1\n"})
    project.call("run", command="echo 2 > a.txt")
    project.write("b.txt", "mine\n")
    project.call("run", command="echo 3 | tee a.txt > b.txt")
    project.call("revert", checkpointId="r2")
    assert project.files() == {"a.txt": b"2\n", "b.txt": b"mine\n"}


def test_the_errors_that_a_command_added_are_named(jade):
    project = jade({"prices.py": PRICES, "cart.py": CART + "OLD: str = 1\n"})
    reply = project.call("run", command="sed -i.old 's/net: int/net: int, tax: int/' prices.py; rm *.old; echo done")
    assert reply.startswith("pass · exit 0 · r1 → r2 · prices.py · +1 -1 · 1 new error\n")
    assert "cart.py:3" in reply and "cart.py:4" not in reply and reply.endswith("output:\ndone")


def test_an_edit_made_meanwhile_is_not_the_commands_and_reads_lose_nothing(jade):
    project = jade({"a.txt": "1\n", "b.txt": "1\n", "c.txt": "1\n", "d.txt": "1\n"})
    project.call("read_range", path="a.txt")
    before = project.files()
    script = "echo 2 | tee a.txt b.txt > d.txt; touch ../begun; until [ -e ../go ]; do sleep 0.02; done"
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(project.call, "run", command=script)
        until((project.root / "../begun").exists)
        project.call("read_range", path="b.txt")
        project.call("replace_text", path="c.txt", oldText="1", newText="3")
        project.call("replace_text", path="d.txt", oldText="2", newText="3")
        project.write("../go")
    assert "a.txt, b.txt" in reply.result() and "c.txt" not in reply.result()
    project.call("revert", checkpointId="r1")
    assert project.files() == before


def test_a_commit_is_no_revision_and_a_checkout_is_not_reverted_unasked(jade):
    project = jade({"a.txt": "1\n"})
    project.write("a.txt", "2\n")
    assert project.call("run", command=f"git checkout -qb side && {GIT} commit -qam Two") == "pass · exit 0"
    assert "HEAD moved" in project.call("run", command="git checkout -q main")
    assert "HEAD moved" in project.refusal("revert", checkpointId="r1")


def test_installed_packages_and_files_that_were_only_ignored_are_left_alone(jade):
    project = jade({".gitignore": ".env\n"})
    project.write(".env", "mine\n")
    project.call("run", command="sleep 0.05")
    reply = project.call(
        "run", command="rm .gitignore; mkdir -p node_modules/a; echo 1 | tee node_modules/a/b > x.lock"
    )
    assert "2 files" in reply and "not covered by undo: node_modules/" in reply
    project.call("revert", checkpointId="r1")
    assert sorted(project.files()) == [".env", ".gitignore", "node_modules/a/b"]


def test_an_ignored_file_that_a_command_uncovers_and_writes_outlives_the_revert(jade):
    project = jade({".gitignore": ".env\ndata/\n"})
    project.write({".env": "mine\n", "data/db": "rows\n"})
    reply = project.call("run", command="echo dist > .gitignore; echo more | tee -a .env data/db > new.txt")
    assert "not covered by undo: .env, data/db (" in reply
    project.call("revert", checkpointId="r1")
    assert (project.read(".env"), project.read("data/db")) == ("mine\nmore\n", "rows\nmore\n")
    assert not (project.root / "new.txt").exists()


def test_a_file_past_the_limit_is_named_then_and_at_the_revert(jade, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    project = jade({"big.sql": "x" * 101, "idle.sql": "x" * 101, "grows.txt": "1\n", "a.txt": "1\n"})
    reply = project.call("run", command="cat big.sql >> grows.txt; echo 2 | tee big.sql > a.txt")
    assert "not covered by undo: big.sql, grows.txt (" in reply
    project.restart()
    assert "not covered by undo: big.sql, grows.txt" in project.call("revert", checkpointId="r1")
    assert (project.read("a.txt"), len(project.read("grows.txt"))) == ("1\n", 103)


def test_long_output_comes_as_its_ends_its_problems_or_its_focus(jade):
    project = jade({"a.c": "int x\n"})
    ends = project.call("run", command="seq 9000")
    assert ends.startswith("pass · exit 0\n1\n") and "\n9000\n" in ends and "\n⋯ " in ends and len(ends) < 4500
    noise = "seq 4000; echo 'a.c:1:6: error: expected semicolon'; seq 4000; exit 1"
    assert project.call("run", command=noise).startswith("FAIL · exit 1\na.c:1: error: expected semicolon")
    assert "expected semicolon" in project.call("run", command=noise, focus="semicolon")


def test_a_slow_command_is_collected_later_and_a_stopped_one_is_still_undone(jade):
    project = jade({"a.txt": "1\n"})
    assert project.call("run", command="echo 2 > a.txt; sleep 600", timeoutSeconds=0.01).startswith("running · job-1")
    until(lambda: project.read("a.txt") == "2\n")
    assert project.call("job_status", id="job-1", cancel=True).startswith("FAIL · stopped: cancelled · r1 → r2 · a.txt")
    project.call("revert", checkpointId="r1")
    assert project.read("a.txt") == "1\n"


def test_what_a_declared_command_wrote_is_named_and_undone_on_request(jade):
    project = jade({".jade/commands.json": json.dumps({"make": "touch"}), "a.txt": "1\n"})
    assert "commands=true" in project.call("run_command", name="make", args=["a b; touch $oops"])
    project.call("replace_text", path="a.txt", oldText="1", newText="2", expectedRevision="r1")

    assert "(commands=true undoes that): a b; touch $oops" in project.call("revert", checkpointId="r1")
    assert sorted(project.files()) == [".jade/commands.json", "a b; touch $oops", "a.txt"]
    project.call("revert", checkpointId="r1", commands=True)
    assert sorted(project.files()) == [".jade/commands.json", "a.txt"]


def test_revert_names_what_still_differs(jade):
    project = jade({"a.txt": "1\n", "b.txt": "1\n", "unread.txt": "1\n"})
    project.call("checkpoint")
    project.call("run", command="echo 2 | tee a.txt > b.txt")
    project.write("unread.txt", "mine\n")
    assert "still different from cp-1: b.txt, unread.txt" in project.call(
        "revert", checkpointId="cp-1", paths=["a.txt"]
    )


def test_edits_that_were_stashed_and_popped_are_still_undone(jade):
    project = jade({"a.txt": "1\n"})
    project.call("replace_text", path="a.txt", oldText="1", newText="2")
    for step in ("push", "pop"):
        project.git("stash", step, "-q")
        project.call("grep", query="1")
    project.call("revert", checkpointId="r1")
    assert project.read("a.txt") == "1\n"


def test_another_agents_command_is_guarded_like_its_edits(jade):
    mine = jade({"a.txt": "1\n"})
    jade(root=mine.root).call("run", command="echo 2 > a.txt")
    assert "another agent" in mine.refusal("revert", checkpointId="r1")
