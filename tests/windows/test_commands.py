"""`connect`, `install` and `doctor` with Windows' folders."""

import json
import os
import subprocess

import pytest
import yaml

from tests.support.project import make_project
from tests.support.stdio import COMMAND, PATIENT_COMMAND, StdioJade, until


@pytest.fixture
def jade_mcp(tmp_path):
    """Runs a command in a new project, for a user whose folders are in `tmp_path`."""
    root = make_project(tmp_path / "project é", {"a.py": "A = 1\n"}, git=False)
    folders = {name: str(tmp_path / name) for name in ("USERPROFILE", "APPDATA")}

    def run(*words):
        done = subprocess.run([*COMMAND, *words], cwd=root, env=os.environ | folders, capture_output=True)
        assert b"Traceback" not in done.stderr, done.stderr
        return done.stdout.decode()

    run.root = root
    return run


def test_connect_writes_where_the_hosts_read_and_doctor_agrees(jade_mcp, tmp_path):
    jade_mcp("connect", "goose")
    goose = yaml.safe_load((tmp_path / "APPDATA/Block/goose/config/config.yaml").read_bytes())
    assert os.path.isfile(goose["extensions"]["jade"]["cmd"])
    jade_mcp("connect", "claude")
    command = json.loads((jade_mcp.root / ".mcp.json").read_bytes())["mcpServers"]["jade"]["command"]
    assert command.lower().endswith(".exe")
    report = jade_mcp("doctor")
    assert "project é" in report and "Claude Code" in report
    assert "chmod" not in report and "does not exist" not in report


def test_install_finds_the_server_that_comes_with_jade(jade_mcp):
    rows = json.loads(jade_mcp("install", "--json", "--servers", "python"))
    assert rows[0]["path"].lower().endswith(r"scripts\pyrefly.exe")


def test_a_hook_reaches_the_server_through_a_named_pipe(tmp_path, private_state):
    root, env = make_project(tmp_path / "project", {"a.py": "A = 1\n"}, git=False), {"TMPDIR": str(tmp_path)}
    patch = {"command": "*** Update File: a.py"}
    event = json.dumps({"cwd": str(root), "tool_name": "apply_patch", "tool_input": patch}).encode()
    with StdioJade(root, private_state, "--hooks", env=env) as jade:
        jade.answer("read_range", {"path": "a.py"})
        until(lambda: list(tmp_path.glob("jade-hooks-*/*")))
        hook = [*PATIENT_COMMAND[:2], PATIENT_COMMAND[2].replace("DIAGNOSTICS_WAIT", "HOOK"), "hook", "codex", "refuse"]
        done = subprocess.run(hook, input=event, env=os.environ | env, capture_output=True)
    assert b"jade_apply" in done.stdout
