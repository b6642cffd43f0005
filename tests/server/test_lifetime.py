"""How the process runs calls side by side, and how it ends."""

import fcntl
import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support.stdio import COMMAND, PATIENCE, StdioJade, handshake, until

# Holds a lock for as long as it lives, which tells a test that it has started, and that it is gone.
HOLD = "import fcntl, time\nlock = open('../held', 'w')\nfcntl.flock(lock, fcntl.LOCK_EX)\ntime.sleep(900)\n"


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "project"
    (root / ".jade").mkdir(parents=True)
    commands = {"hold": {"run": f"'{sys.executable}' hold.py & wait"}, "nap": {"run": "sleep 1.5; echo rested"}}
    (root / ".jade/commands.json").write_text(json.dumps(commands))
    (root / "hold.py").write_text(HOLD)
    return root


def is_held(root):
    with open(root.parent / "held", "a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGINT, signal.SIGHUP], ids=str)
def test_an_ending_answers_the_call_in_flight_and_leaves_no_child(root, ending):
    with StdioJade(root, root.parent / "state") as jade:
        waiting = jade.start("run_command", {"name": "hold", "timeoutSeconds": 300})
        until(lambda: is_held(root))
        if ending:
            jade.process.send_signal(ending)
        else:
            jade.process.stdin.close()
        assert jade.process.wait(60) == (128 + ending if ending else 0)
        reply = waiting.result(PATIENCE)
    assert "error" in reply or not reply["result"]["content"][0]["text"].startswith("pass")
    until(lambda: not is_held(root))


def test_long_calls_starve_no_other_and_a_cancelled_one_gets_no_reply(root):
    with StdioJade(root, root.parent / "state") as jade:
        waiting = [jade.start("run_command", {"name": "hold", "timeoutSeconds": 300}) for _ in range(60)]
        until(lambda: is_held(root))
        reads = [jade.start("read_range", {"path": "hold.py"}) for _ in range(20)]
        assert all("flock" in read.result(PATIENCE)["result"]["content"][0]["text"] for read in reads)
        assert not any(call.done() for call in waiting)
        jade.notify("notifications/cancelled", {"requestId": waiting[0].id})
        assert jade.send("ping").result(PATIENCE)["result"] == {}
    assert isinstance(waiting[0].exception(), EOFError)
    assert all(call.exception() is None for call in waiting[1:])


def test_a_long_call_reports_progress_to_a_host_that_asks(root):
    with StdioJade(root, root.parent / "state") as jade:
        arguments = {"name": "hold", "timeoutSeconds": 300}
        jade.send("tools/call", {"name": "run_command", "arguments": arguments, "_meta": {"progressToken": "p"}})
        until(lambda: jade.unasked)
    assert jade.unasked[0]["method"] == "notifications/progress"
    assert jade.unasked[0]["params"]["progressToken"] == "p"


@pytest.mark.parametrize("through", ["file", "pipe"])
def test_a_script_is_answered_whole_and_in_order(root, through):
    requests = [
        ("initialize", handshake()),
        ("tools/call", {"name": "create_file", "arguments": {"path": "new.txt", "content": "fresh\n" * 50_000}}),
        ("tools/call", {"name": "read_range", "arguments": {"path": "new.txt"}}),
        ("no/such/method", {}),
        ("tools/call", {"name": "run_command", "arguments": {"name": "nap"}}),
    ]
    lines = [
        {"jsonrpc": "2.0", "id": n, "method": method, "params": params} for n, (method, params) in enumerate(requests)
    ]
    # As Notepad saves it: a BOM, CRLF, and no final newline.
    script = "\r\n".join(map(json.dumps, lines)).encode("utf-8-sig")
    (root.parent / "script").write_bytes(script)
    with open(root.parent / "script", "rb") as file:
        done = subprocess.run(
            COMMAND,
            cwd=root,
            env={**os.environ, "JADE_STATE_DIR": str(root.parent / "state")},
            capture_output=True,
            timeout=PATIENCE,
            **({"stdin": file} if through == "file" else {"input": script}),
        )
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    assert (done.returncode, [reply["id"] for reply in replies]) == (0, [0, 1, 2, 3, 4])
    assert "fresh" in replies[2]["result"]["content"][0]["text"]
    assert "rested" in replies[4]["result"]["content"][0]["text"]
    assert f"serving {root} (from the working directory)" in done.stderr.decode()


def test_a_toolchain_in_its_usual_place_is_found_from_a_bare_environment(root):
    cargo = root.parent / "home/.cargo/bin/cargo-of-this-test"
    cargo.parent.mkdir(parents=True)
    cargo.write_text("#!/bin/sh\necho found-at-home\n")
    cargo.chmod(0o755)
    (root / ".jade/commands.json").write_text(json.dumps({"build": {"run": cargo.name}}))
    bare = ["env", "-i", f"HOME={root.parent / 'home'}", "PATH=/usr/bin:/bin", *COMMAND]
    with StdioJade(root, root.parent / "unused", command=bare) as jade:
        text, _ = jade.answer("run_command", {"name": "build"})
    assert text.startswith("pass") and "found-at-home" in text
