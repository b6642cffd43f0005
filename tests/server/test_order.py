"""A call waits for the edits sent before it, and for nothing else. A script runs one request at a time."""

import json
import subprocess
import sys

import pytest

from tests.support.stdio import COMMAND, PATIENCE, StdioJade, handshake, until

# `create_file` says that it has begun, then stalls until the test lets it go on.
STALLING = [
    sys.executable,
    "-c",
    """
import time
from jade_mcp.cli.main import main
from jade_mcp.tools.session import Session

call = Session.call
def stalling(self, name, arguments, **options):
    if name == "jade_create_file":
        (self.root.parent / "begun").touch()
        while not (self.root.parent / "go").exists():
            time.sleep(0.01)
        options.pop("cancelled")
    return call(self, name, arguments, **options)
Session.call = stalling
main()
""",
]


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "project"
    (root / ".jade").mkdir(parents=True)
    commands = {"show": {"run": "sleep 0.5; cat a.txt"}, "hold": {"run": "touch ../holding; sleep 900"}}
    (root / ".jade/commands.json").write_text(json.dumps(commands))
    (root / "a.txt").write_text("before\n")
    return root


def text(reply):
    return reply["result"]["content"][0]["text"]


def line(number, method, params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}).encode()


def change(old, new, path="a.txt"):
    return {"path": path, "oldText": old, "newText": new}


def test_edits_sent_together_build_on_each_other_and_a_read_sees_them_all(root):
    with StdioJade(root, root.parent / "state") as jade:
        edits = [jade.start("create_file", {"path": "n.txt", "content": "<0>"})]
        edits += [jade.start("replace_text", change(f"<{n}>", f"<{n + 1}>", "n.txt")) for n in range(20)]
        assert "<20>" in text(jade.start("read_range", {"path": "n.txt"}).result(PATIENCE))
        assert not any(edit.result(PATIENCE)["result"]["isError"] for edit in edits)


def test_a_cancelled_edit_keeps_its_turn_if_it_has_begun_and_never_begins_otherwise(root):
    with StdioJade(root, root.parent / "state", command=STALLING) as jade:
        begun = jade.start("create_file", {"path": "n.txt", "content": "made"})
        queued = jade.start("replace_text", change("before", "after"))
        read = jade.start("read_range", {"path": "n.txt"})
        until((root.parent / "begun").exists)
        for edit in (begun, queued):
            jade.notify("notifications/cancelled", {"requestId": edit.id})
        assert jade.send("ping").result(PATIENCE)["result"] == {}
        assert jade.send("prompts/list").result(PATIENCE)["result"] and not read.done()
        (root.parent / "go").touch()
        assert "made" in text(read.result(PATIENCE))
    assert (root / "a.txt").read_text() == "before\n"
    assert isinstance(begun.exception(), EOFError) and isinstance(queued.exception(), EOFError)


def test_a_job_holds_nothing_up_even_for_a_host_that_does_not_wait_for_the_greeting(root):
    hold = {"name": "run_command", "arguments": {"name": "hold", "timeoutSeconds": 300}}
    with StdioJade(root, root.parent / "state", greet=False) as jade:
        job = jade.expect("job")
        jade.write(line("hello", "initialize", handshake()) + b"\n" + line("job", "tools/call", hold))
        assert jade.send("ping").result(PATIENCE)["result"] == {}
        until((root.parent / "holding").exists)
        assert not jade.answer("replace_text", change("before", "after"))[1]
        assert not job.done()
        jade.process.terminate()


def test_a_scripts_edit_does_not_overtake_its_job_and_its_ids_may_repeat(root):
    calls = [
        ("run_command", {"name": "show"}),
        ("replace_text", change("before", "after")),
        ("run_command", {"name": "show"}),
    ]
    lines = [line(1, "tools/call", {"name": name, "arguments": arguments}) for name, arguments in calls]
    script = b"\n".join([line(1, "initialize", handshake()), *lines])
    done = subprocess.run(COMMAND, cwd=root, input=script, capture_output=True, timeout=PATIENCE)
    _, first, _, second = map(json.loads, done.stdout.splitlines())
    assert "before" in text(first) and "after" in text(second)


def test_a_call_is_answered_though_the_input_ends_before_the_sdk_has_loaded(root):
    with StdioJade(root, root.parent / "state") as jade:
        read = jade.start("read_range", {"path": "a.txt"})
    assert "before" in text(read.result(PATIENCE))
