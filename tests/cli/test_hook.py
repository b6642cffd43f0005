"""Hooks against a real server. This process stands for the host: it starts both."""

import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from jade_mcp.cli.demo import copy_project
from tests.released.scenes import committed
from tests.support.stdio import COMMAND, PATIENT_COMMAND, StdioJade, until

BREAKING = ("def with_tip(", "def add_tip(")


class Host:
    def __init__(self, folder, temporary):
        self.root, self.state = copy_project(folder.resolve() / "my pröject"), folder / "state"
        self.env = {"TMPDIR": temporary}
        committed(self.root, {})

    def mailboxes(self):
        return list(Path(self.env["TMPDIR"]).glob("jade-hooks-*/*"))

    def serve(self, command=PATIENT_COMMAND):
        known = self.mailboxes()
        flags = ("--tools", "lean", "--protect", "--hooks")
        jade = StdioJade(self.root, self.state, *flags, env=self.env, command=command)
        until(lambda: set(self.mailboxes()) - set(known))
        return jade

    def hook(self, step, tool_input, name="claude", command=PATIENT_COMMAND, **fields):
        event = {"cwd": str(self.root), "tool_name": "Edit", "tool_input": tool_input, **fields}
        done = subprocess.run(
            [*command, "hook", name, step],
            input=json.dumps(event).encode(),
            env={**os.environ, **self.env, "CLAUDE_PROJECT_DIR": str(self.root)},
            capture_output=True,
        )
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout)["hookSpecificOutput"] if done.stdout else {}

    def edit(self, path, old, new, name="claude", between=lambda: None):
        file = self.root / path
        assert self.hook("before", {"file_path": str(file)}, name) == {}
        file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))
        between()
        return self.hook("after", {"file_path": str(file)}, name).get("additionalContext", "")


@pytest.fixture
def host(tmp_path):
    # A socket's path must be shorter than pytest's folders are.
    with tempfile.TemporaryDirectory() as temporary:
        yield Host(tmp_path, temporary)


def reverted(jade, revision, **arguments):
    text, refused = jade.answer("revert", {"checkpointId": revision, **arguments})
    assert not refused, text
    return text


def test_the_model_hears_what_its_edit_broke_and_revert_undoes_it(host):
    before = (host.root / "billing.py").read_bytes()
    with host.serve() as jade:
        jade.answer("diff")
        said = host.edit("billing.py", *BREAKING)
        assert said.startswith("Jade checked your edit: r1 → r2 · billing.py")
        assert "\n1 new error\ndinner.py:1: " in said and said.endswith("checkpointId=r1 undoes it.")
        reverted(jade, "r1")
        assert (host.root / "billing.py").read_bytes() == before

        # Another call may come upon the edit before the second hook does.
        said = host.edit("billing.py", "// people", "// people + 0", between=lambda: jade.answer("diff"))
        assert "r3 → r4" in said and said.endswith("\nno new errors")
        reverted(jade, "r3")
        assert (host.root / "billing.py").read_bytes() == before

        assert host.edit("billing.py", *BREAKING, name="goose") == ""
        assert "dinner.py:1: " in jade.answer("grep", {"query": "no such text"})[0]
    assert host.mailboxes() == []


def test_a_patch_that_adds_moves_and_deletes_is_one_revision(host):
    patch = {"command": "*** Begin Patch\n*** Add File: new/deep/a b.txt\n+x\n*** Delete File: pyproject.toml\n"}
    patch["command"] += "*** Update File: test_dinner.py\n*** Move to: test_meal.py\n@@\n *** nothing\n*** End Patch"
    with host.serve() as jade:
        jade.answer("diff")
        host.hook("before", patch, "codex", tool_use_id="1")
        (host.root / "new/deep").mkdir(parents=True)
        (host.root / "new/deep/a b.txt").write_bytes(b"\xff\r\n")
        (host.root / "pyproject.toml").unlink()
        (host.root / "test_dinner.py").rename(host.root / "test_meal.py")
        assert "r1 → r2 · 4 files" in host.hook("after", patch, "codex", tool_use_id="1")["additionalContext"]
        reverted(jade, "r1")
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=host.root) == b""
    assert not (host.root / "new").exists()


def test_what_others_change_meanwhile_stays_theirs(host):
    notes, other = host.root / "notes.txt", host.root / "other.txt"
    notes.write_text("one\n")
    other.write_text("one\n")
    with host.serve() as jade:
        jade.answer("read_range", {"path": "other.txt"})
        # The user declines an edit, and then changes that file by hand.
        host.hook("before", {"file_path": str(notes)})
        notes.write_text("by hand\n")
        assert "r2 → r3" in host.edit("notes.txt", "hand", "model")
        text, refused = jade.answer("revert", {"checkpointId": "r1"})
        assert refused and "changed from outside" in text
        reverted(jade, "r2")
        assert notes.read_text() == "by hand\n"

        host.hook("before", {"file_path": str(notes)})
        other.write_text("by hand\n")
        jade.answer("diff")
        notes.write_text("by model\n")
        host.hook("after", {"file_path": str(notes)})
        reverted(jade, "r4")
        assert (notes.read_text(), other.read_text()) == ("by hand\n", "by hand\n")


def test_an_edit_is_not_blamed_for_what_another_agent_broke_while_it_was_waiting(host):
    billing = host.root / "billing.py"
    with host.serve() as jade, StdioJade(host.root, host.state) as other:
        jade.answer("diff")
        host.hook("before", {"file_path": str(billing)})
        other.answer("replace_text", {"path": "billing.py", "oldText": BREAKING[0], "newText": BREAKING[1]})
        billing.write_bytes(billing.read_bytes() + b"# the end\n")
        said = host.hook("after", {"file_path": str(billing)})["additionalContext"]
    assert said.startswith("Jade checked your edit: r2 → r3 · billing.py · +1 -0") and "1 new error" not in said


def test_files_that_jade_may_not_touch_are_left_to_the_host(host):
    (host.root / ".env").write_text("KEY=one\n")
    (host.root.parent / "outside.txt").write_text("one\n")
    with host.serve() as jade:
        jade.answer("diff")
        for path in (".env", "../outside.txt", ".git/description"):
            assert host.edit(path, "e", "E") == ""
            assert host.hook("refuse", {"command": f"*** Update File: {path}"}, "codex") == {}
        assert "still r1" in reverted(jade, "r1")
        refusal = host.hook("refuse", {"command": "*** Update File: billing.py"}, "codex")
        assert refusal["permissionDecision"] == "deny" and "jade_apply" in refusal["permissionDecisionReason"]


def test_an_edit_in_another_worktree_is_journalled_there_and_calls_follow_the_host(host):
    (host.root / "notes.txt").write_text("one\n")
    subprocess.run(["git", "add", "."], cwd=host.root, check=True)
    subprocess.run(
        ["git", "-c", "user.name=t", "-c", "user.email=t@t", "commit", "-qm", "t"], cwd=host.root, check=True
    )
    second = host.root / ".claude/worktrees/second"
    subprocess.run(["git", "worktree", "add", "-q", second], cwd=host.root, check=True)
    subprocess.run(["git", "init", "-q", host.root / "nested"], check=True)
    with host.serve() as jade:
        jade.answer("diff")
        assert f"root={second}" in host.edit(second / "notes.txt", "one", "two")
        reverted(jade, "r1", root=str(second))
        assert (second / "notes.txt").read_text() == "one\n"

    assert host.hook("follow", {"a": 1}, cwd=str(second))["updatedInput"] == {"a": 1, "root": str(second)}
    assert host.hook("follow", {"root": "."}, cwd=str(second)) == {}
    assert host.hook("follow", {}, cwd=str(host.root / ".claude"))["updatedInput"] == {"root": str(host.root)}
    subprocess.run(["git", "init", "-q", second / "nested"], check=True)
    for top in (host.root, second):
        assert host.hook("follow", {}, cwd=str(top / "nested"))["updatedInput"] == {"root": str(top)}
    assert host.hook("follow", {}, cwd=str(host.root.parent)) == {}


def test_a_launcher_between_the_host_and_jade_is_passed_over(host):
    (host.root / "notes.txt").write_text("one\n")
    with host.serve(["sh", "-c", '"$@"; true', "sh", *COMMAND]) as jade:
        jade.answer("diff")
        assert "r1 → r2" in host.edit("notes.txt", "one", "two")


def test_no_fault_of_jades_stops_the_host(host):
    patch = {"command": "*** Update File: billing.py"}
    assert host.hook("refuse", patch, "codex") == {}
    for tool_input in (None, {"file_path": 3}, {}):
        assert host.hook("before", tool_input) == {}
    assert host.hook("no such step", patch, "no such host") == {}

    impatient = [
        *PATIENT_COMMAND[:2],
        PATIENT_COMMAND[2].replace("DIAGNOSTICS_WAIT_SECONDS = 120", "HOOK_SECONDS = 0.1"),
    ]
    with host.serve() as jade:
        jade.process.send_signal(signal.SIGSTOP)
        assert host.hook("refuse", patch, "codex", command=impatient) == {}
        jade.process.kill()
    [left_behind] = host.mailboxes()
    assert host.hook("refuse", patch, "codex") == {}

    with host.serve() as jade:
        jade.answer("diff")
        assert not left_behind.exists() and host.hook("refuse", patch, "codex")
        left_behind.parent.chmod(0o777)
        assert host.hook("refuse", patch, "codex") == {}
