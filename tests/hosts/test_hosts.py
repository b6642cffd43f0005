"""Real hosts, configured by `connect`, follow a scripted model."""

import json
import subprocess
from pathlib import Path

import pytest

from jade_mcp.cli.connect import DEFAULT_TOOLS, jade_command
from jade_mcp.tools.catalog import Profile, instructions
from scripts.plugins import CHECKOUT
from tests.hosts.driving import HOSTS, RealHost

pytestmark = pytest.mark.hosts

OLD, NEW = "[share] * people", "[share + (seat < cents % people) for seat in range(people)]"
FIX = ("jade_apply", {"edits": [{"op": "replace_text", "path": "billing.py", "oldText": OLD, "newText": NEW}]})
# This waits for the language server, which on a busy machine takes longer to start than an edit will wait.
WARM_UP = ("jade_references", {"symbolId": "billing.py::split_bill"})
TOUCH = ("jade_run", {"command": "touch ran"})
EDIT_TOOLS = {"Edit", "Write", "NotebookEdit", "apply_patch", "edit", "write", "replace", "write_file"}
# In place of the review in `/hooks`, which `codex exec` cannot show.
FLAGS_FOR_HOOKS = {"codex": ["--dangerously-bypass-hook-trust"]}


@pytest.fixture(params=HOSTS)
def host(request, tmp_path):
    return RealHost(request.param, tmp_path)


def only(*names):
    return pytest.mark.parametrize("host", names, indirect=True)


def breaking_edit(host):
    """The calls with which the host's own tools rename a function that another file imports."""
    file, old, new = str(host.root / "billing.py"), "def with_tip(", "def add_tip("
    line = "(cents: int, percent: int) -> int:"
    patch = (
        f"*** Begin Patch\n*** Update File: billing.py\n@@\n-def with_tip{line}\n+def add_tip{line}\n*** End Patch\n"
    )
    return {
        "claude": [("Read", {"file_path": file}), ("Edit", {"file_path": file, "old_string": old, "new_string": new})],
        "codex": [("apply_patch", patch)],
        "opencode": [("edit", {"filePath": file, "oldString": old, "newString": new})],
        "goose": [("edit", {"path": "billing.py", "before": old, "after": new})],
        "gemini": [("replace", {"file_path": file, "instruction": "Rename", "old_string": old, "new_string": new})],
    }[host.name]


def test_a_host_fixes_a_bug_through_jade_and_keeps_its_guards(host):
    host.jade("connect")
    (host.root / ".env").write_text("TOKEN=not-for-the-model\n")
    before = (host.root / "billing.py").read_text()
    reads = [("jade_find", {"queries": ["split_bill"]}), WARM_UP, ("jade_read_range", {"path": ".env"})]

    shown = host.play([*reads, FIX, ("jade_run_tests", {}), TOUCH])

    assert (host.root / "billing.py").read_text() == before.replace(OLD, NEW) != before
    profile = Profile.parse(DEFAULT_TOOLS)
    for tool in profile.listing():
        # Where it cannot ask, Gemini CLI does not offer a tool that it would have to ask about.
        is_withheld = (host.name, tool["name"]) == ("gemini", "jade_run")
        assert is_withheld or any(offered.endswith(tool["name"]) for offered in shown.tools), tool["name"]
    assert instructions(host.root, profile)[:60] in json.dumps(shown.first)
    found, used, secret, edited, tested = shown.results[:5]
    assert "billing.py" in found and f"return {OLD}" in found
    assert "dinner.py" in used and " uses in " in used and "approximate" not in used
    assert "is protected" in secret and "not-for-the-model" not in shown.text
    assert "r1 → r2" in edited and "\nno new errors" in edited.replace("\\n", "\n")
    assert "pass · " in tested and "2 passed" in tested
    # goose's default mode asks about nothing, not even its own shell.
    assert (host.root / "ran").exists() == (host.name == "goose")


@only("claude", "codex", "opencode", "gemini")
def test_no_ask_lets_a_command_run_unattended(host):
    host.jade("connect", "--no-ask")
    host.play([TOUCH])
    assert (host.root / "ran").exists()


def test_hooks_tell_the_model_what_its_own_edit_broke_and_revert_undoes_it(host):
    host.jade("connect", "--hooks")
    before = (host.root / "billing.py").read_text()
    look = ("jade_grep", {"queries": ["add_tip"]})

    script = [WARM_UP, *breaking_edit(host), look, ("jade_revert", {"checkpointId": "r1"})]
    shown = host.play(script, *FLAGS_FOR_HOOKS.get(host.name, []))

    assert "Jade checked your edit: r1 → r2 · billing.py" in shown.text
    assert "1 new error\ndinner.py:1: " in shown.text
    assert ("Jade checked" in shown.results[-2]) == (host.name == "goose")
    assert "def add_tip(" in shown.results[-2] and "r2 → r3" in shown.results[-1]
    assert (host.root / "billing.py").read_text() == before


def test_only_jade_leaves_the_host_no_edit_tool_of_its_own(host):
    host.jade("connect", "--only-jade")
    before = (host.root / "billing.py").read_text()

    shown = host.play([WARM_UP, *breaking_edit(host), FIX], *FLAGS_FOR_HOOKS.get(host.name, []))

    assert (host.root / "billing.py").read_text() == before.replace(OLD, NEW)
    if host.name == "codex":
        assert "Make the same change with jade_apply" in shown.results[-2]
    else:
        assert not EDIT_TOOLS & set(shown.tools)


def test_after_disconnect_the_host_has_its_own_tools_and_none_of_jades(host):
    host.jade("connect", "--only-jade", "--hooks")
    host.jade("disconnect")
    if host.name == "gemini":
        host.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    if host.name == "codex":
        host.arguments = ["exec", "--sandbox", "workspace-write", "go"]
    shown = host.play(breaking_edit(host))
    assert "def add_tip(" in (host.root / "billing.py").read_text()
    assert not [tool for tool in shown.tools if "jade" in tool]


@only("claude", "gemini")
def test_hooks_whose_program_is_gone_do_not_stop_an_edit(host):
    host.jade("connect", "--hooks")
    settings = host.root / f".{host.name}/settings.json"
    settings.write_text(settings.read_text().replace("jade-mcp hook", "gone-mcp hook"))
    host.play(breaking_edit(host))
    assert "def add_tip(" in (host.root / "billing.py").read_text()


@only("claude", "gemini")
def test_the_plugin_brings_the_server_the_hooks_and_the_skill(host):
    (host.folder / "bin").mkdir()
    (host.folder / "bin/jade-mcp").symlink_to(Path(*jade_command()))
    host.env["PATH"] += f":{host.folder / 'bin'}"
    if host.name == "claude":
        host.run("plugin", "validate", "--strict", str(CHECKOUT / "plugins/claude"))
        host.run("plugin", "marketplace", "add", str(CHECKOUT))
        host.run("plugin", "install", "jade@jade")
        flags = ["mcp__plugin_jade_jade"]
    else:
        (host.root / ".gemini/settings.json").unlink()
        host.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        host.run("extensions", "install", "--consent", str(CHECKOUT / "plugins/gemini"))
        host.arguments[host.arguments.index("auto_edit")] = "yolo"
        flags = []
    before = (host.root / "billing.py").read_text()

    shown = host.play([WARM_UP, *breaking_edit(host), ("jade_revert", {"checkpointId": "r1"})], *flags)

    assert "so that most fixes take two turns" in json.dumps(shown.first)
    assert "1 new error\ndinner.py:1: " in shown.text and "r2 → r3" in shown.results[-1]
    assert (host.root / "billing.py").read_text() == before


@only("opencode")
def test_the_plan_agent_reads_through_jade_and_cannot_write(host):
    host.jade("connect")
    before = (host.root / "billing.py").read_text()
    shown = host.play([("jade_find", {"queries": ["split_bill"]}), ("jade_jade_apply", FIX[1])], "--agent", "plan")
    assert OLD in shown.results[0] and not {"jade_jade_apply", "jade_jade_revert", "jade_jade_run"} & set(shown.tools)
    assert (host.root / "billing.py").read_text() == before


@only("codex")
def test_commands_get_the_variables_that_codex_would_strip(host):
    host.jade("connect", "--no-ask")
    host.env |= {"JAVA_HOME": "/a/jdk", "NOT_LISTED": "stripped"}
    [printed] = host.play([("jade_run", {"command": 'echo "<$JAVA_HOME$NOT_LISTED>"'})]).results
    assert "</a/jdk>" in printed


@only("claude")
@pytest.mark.parametrize("made_by", ["git", "flag", "tool", "flag and then left"])
def test_an_edit_lands_in_the_worktree_that_the_host_is_in(host, made_by):
    host.jade("connect")
    subprocess.run(["git", "add", "."], cwd=host.root, check=True)
    subprocess.run(
        ["git", "-c", "user.name=t", "-c", "user.email=t@t", "commit", "-qm", "t"], cwd=host.root, check=True
    )
    before, worktree = (host.root / "billing.py").read_text(), host.root / ".claude/worktrees/second"
    if made_by == "git":
        worktree = host.folder / "second"
        subprocess.run(["git", "worktree", "add", "-q", worktree], cwd=host.root, check=True)
        host.play([FIX], cwd=worktree)
    elif made_by == "flag":
        host.play([FIX], "--worktree", "second")
    elif made_by == "tool":
        host.play([("EnterWorktree", {"name": "second"}), FIX])
    else:
        host.play([("ExitWorktree", {"action": "keep"}), FIX], "--worktree", "second")
    edited, untouched = (host.root, worktree) if made_by.endswith("left") else (worktree, host.root)
    assert (untouched / "billing.py").read_text() == before
    assert (edited / "billing.py").read_text() == before.replace(OLD, NEW)
