"""What hosts do besides plain calls: name a folder, give up waiting, send batches, and read only so much."""

import json
import os
import subprocess

import pytest

from jade_mcp.tools.catalog import Profile, instructions
from tests.support.project import make_project, run_git
from tests.support.stdio import COMMAND, PATIENCE, StdioJade, handshake, until

EDIT = {"path": "a.txt", "oldText": "1", "newText": "2"}


@pytest.fixture
def root(tmp_path):
    root = make_project(tmp_path.resolve() / "project", {"a.txt": "1\n", "sub/b.txt": "1\n"})
    run_git(root, "worktree", "add", "-q", ".claude/worktrees/second")
    make_project(root.parent / "unrelated", {"a.txt": "1\n"})
    return root


def request(number, method, params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def call(number, tool, arguments, **more):
    return request(number, "tools/call", {"name": tool, "arguments": arguments, **more})


def script(folder, messages, *flags, version="2025-06-18", **env):
    """The process, once it has served the messages."""
    lines = "".join(f"{json.dumps(it)}\n" for it in [request(0, "initialize", handshake(version)), *messages])
    options = {"cwd": folder, "env": os.environ | env, "capture_output": True, "text": True, "timeout": PATIENCE}
    return subprocess.run([*COMMAND, *flags], input=lines, check=True, **options)


@pytest.mark.parametrize(
    ("started_in", "flags", "served"),
    [
        ("sub", [], "."),
        ("../unrelated", [], "."),
        (".claude/worktrees/second", [], ".claude/worktrees/second"),
        (".", ["--root", "sub"], "sub"),
    ],
)
def test_the_root_is_the_hosts_project_unless_it_works_in_a_worktree(root, started_in, flags, served):
    done = script(root / started_in, [], *flags, CLAUDE_PROJECT_DIR=str(root))
    assert f"serving {(root / served).resolve()} (" in done.stderr


@pytest.mark.parametrize(
    ("flags", "edited"),
    [([], [".claude/worktrees/second", "../unrelated"]), (["--root", "."], [".claude/worktrees/second", "."])],
)
def test_a_call_lands_in_the_folder_that_its_host_works_in(root, flags, edited):
    folders = [".claude/worktrees/second", "../unrelated"]
    script(root, [call(1, "replace_text", EDIT, _meta={"agent-working-dir": str(root / it)}) for it in folders], *flags)
    assert [it for it in [*folders, "."] if (root / it / "a.txt").read_text() == "2\n"] == edited


def test_a_job_outlives_the_hosts_timeout_but_not_a_cancellation(root, private_state):
    command = "touch ../begun-{0}; until [ -e ../go ]; do sleep 0.02; done; echo done"
    with StdioJade(root, private_state) as jade:
        for number, reason in enumerate(["McpError: MCP error -32001: Request timed out", "the user said stop"]):
            waiting = jade.start("run", {"command": command.format(number)})
            until((root.parent / f"begun-{number}").exists)
            jade.notify("notifications/cancelled", {"requestId": waiting.id, "reason": reason})
            if not number:
                until(lambda: "job_status id=job-1 wait=true collects it" in jade.answer("events")[0])
        assert "stopped: cancelled" in jade.answer("job_status", {"id": "job-2", "wait": True})[0]
        (root.parent / "go").touch()
        assert jade.answer("job_status", {"id": "job-1", "wait": True})[0] == "pass · exit 0\ndone"


def test_a_batch_is_answered_as_one_in_the_revision_that_has_them(root):
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    batch = [
        notification,
        call(1, "replace_text", EDIT),
        call(2, "read_range", {"path": "a.txt"}),
        request(3, "ping", {}),
        7,
    ]
    done = script(root, [[notification], [], batch], version="2025-03-26")
    _, empty, replies = map(json.loads, done.stdout.splitlines())
    by_id = {reply["id"]: reply for reply in replies}
    assert by_id.keys() == {1, 2, 3, None} and empty["error"]["code"] == by_id[None]["error"]["code"] == -32600
    assert by_id[2]["result"]["content"][0]["text"].rstrip().endswith("2")
    assert "only in revision 2025-03-26" in script(root, [batch]).stdout


def test_a_batch_does_not_wait_for_a_request_that_was_cancelled(root):
    batch = [call(1, "run", {"command": "sleep 900"}), request(2, "ping", {})]
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    with subprocess.Popen(COMMAND, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for messages in ([request(0, "initialize", handshake("2025-03-26"))], [batch, cancel]):
            print(*map(json.dumps, messages), sep="\n", file=process.stdin, flush=True)
            reply = json.loads(process.stdout.readline())
    assert reply == [{"jsonrpc": "2.0", "id": 2, "result": {}}]


@pytest.mark.parametrize("read_only", [False, True])
@pytest.mark.parametrize("tools", ["all", "core", "lean"])
def test_instructions_fit_in_two_kilobytes_whatever_the_project_adds(tmp_path, tools, read_only):
    root = make_project(tmp_path / "project", {".jade/project.json": json.dumps({"notes": "é" * 5000})}, git=False)
    text = instructions(root, Profile.parse(tools, read_only))
    assert len(text.encode()) <= 2000 and text.endswith("é… (the rest is in .jade/project.json)")


def test_only_tools_that_can_run_the_projects_programs_reach_the_world():
    reaching = {entry["name"][5:] for entry in Profile().listing() if entry["annotations"]["openWorldHint"]}
    assert reaching == {"run", "run_command", "run_tests", "check", "apply", "app", "probe", "debug"}
