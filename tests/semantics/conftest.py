import json
import os
import shlex
import sys
from pathlib import Path

import pytest

from jade_mcp import limits


class Scripted:
    """The scripted server, on PATH under the name of a real one."""

    def __init__(self, folder, name):
        self._script = folder / f"{name}.json"
        command = [sys.executable, "-S", str(Path(__file__).with_name("scripted_server.py")), str(self._script)]
        (folder / name).write_text(f"#!/bin/sh\nexec {shlex.join(command)}\n")
        (folder / name).chmod(0o755)

    def plays(self, script=None, **more):
        draft = self._script.with_suffix(".new")
        draft.write_text(json.dumps({**(script or {}), **more}))
        draft.replace(self._script)
        return self

    @property
    def pids(self):
        started = self._script.with_suffix(".pids")
        return [int(line) for line in started.read_text().split()] if started.exists() else []


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    folder = tmp_path / "servers"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return lambda name, script=None, **more: Scripted(folder, name).plays(script, **more)


@pytest.fixture
def impatient(monkeypatch):
    """Call it once the server is warm: from then on a server that does not answer is given up on quickly."""

    def shorten():
        monkeypatch.setattr(limits, "DIAGNOSTICS_WAIT_SECONDS", 0.5)
        monkeypatch.setattr(limits, "SERVER_WAIT_SECONDS", 0.5)

    return shorten
