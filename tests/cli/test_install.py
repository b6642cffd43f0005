"""`jade-mcp install`, with a stand-in for the package manager."""

import json
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.stdio import COMMAND

SCRIPTED_SERVER = Path(__file__).parents[1] / "semantics" / "scripted_server.py"


@pytest.fixture
def machine(tmp_path):
    """An environment with an empty home, whose `gem` installs a program that runs the shell text in `program`."""
    (tmp_path / "script.json").write_text("{}")
    server = shlex.join([sys.executable, str(SCRIPTED_SERVER), str(tmp_path / "script.json")])
    (tmp_path / "program").write_text(f"#!/bin/sh\nexec {server}\n")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/gem").write_text(f"#!/bin/sh\ninstall -m 755 '{tmp_path}/program' \"$4/$5\"\n")
    (tmp_path / "bin/gem").chmod(0o755)
    return {"HOME": str(tmp_path), "PATH": f"{tmp_path}/bin:/usr/bin:/bin"}


def install(machine, *arguments, stdin=subprocess.DEVNULL):
    command = [*COMMAND, "install", *arguments]
    done = subprocess.run(command, env=machine, stdin=stdin, capture_output=True, text=True, timeout=200)
    return done.returncode, done.stdout + done.stderr


def installed(tmp_path):
    return list(tmp_path.rglob("solargraph"))


def test_the_list_as_json(machine):
    rows = {row["key"]: row for row in json.loads(install(machine, "--list", "--json")[1])}
    assert {"go", "java", "scala", "typescript", "python", "rust", "ruby", "delve"} <= set(rows)
    assert set(rows["go"]) == {"key", "kind", "name", "for", "installed", "path", "command", "manual", "note"}
    assert rows["python"]["installed"] and rows["ruby"]["command"][0] == "gem"
    assert all(row["manual"] and "sudo" not in row["command"] for row in rows.values())


def test_a_dry_run_then_an_install_with_a_probe(machine, tmp_path):
    status, output = install(machine, "--servers", "solargraph", "--dry-run")
    assert status == 0 and "gem install" in output and not installed(tmp_path)
    status, output = install(machine, "--servers", "solargraph,python")
    assert status == 0 and "solargraph: starts" in output and "pyrefly: starts" in output and installed(tmp_path)


def test_a_server_that_does_not_start_is_a_failure(machine, tmp_path):
    (tmp_path / "program").write_text("#!/bin/sh\necho no such library >&2; exit 4\n")
    status, output = install(machine, "--servers", "solargraph")
    assert status == 1 and "exit 4: no such library" in output


def test_an_unknown_key_installs_nothing(machine, tmp_path):
    status, output = install(machine, "--servers", "solargraph,pyhton")
    assert status == 2 and "did you mean python?" in output and not installed(tmp_path)


@pytest.mark.parametrize("answer", ["y", "n"])
def test_the_menu_shows_the_command_and_asks_first(machine, tmp_path, answer):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"99\nsolargraph\n{answer}\n".encode())
    status, output = install(machine, stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert status == 0 and "99 is not in the list" in output and "solargraph\nRun it?" in output
    assert bool(installed(tmp_path)) == (answer == "y")


def test_an_installer_in_a_usual_place_is_found_off_the_path(machine, tmp_path):
    (tmp_path / ".local").mkdir()
    (tmp_path / "bin").rename(tmp_path / ".local/bin")
    status, output = install({**machine, "PATH": f"{tmp_path}/empty"}, "--servers", "solargraph")
    assert status == 0 and installed(tmp_path), output


@pytest.mark.conformance
def test_both_typescript_servers_really_install_side_by_side(tmp_path):
    """The probe runs outside any project, so typescript-language-server must bring a TypeScript of its own."""
    servers = ("tsc", "typescript-language-server")
    folders = [folder for folder in os.get_exec_path() if not Path(folder, servers[1]).exists()]
    environment = {**os.environ, "PATH": os.pathsep.join(folders), "XDG_DATA_HOME": str(tmp_path)}
    status, output = install(environment, "--servers", ",".join(servers))
    assert status == 0 and all(f"{name}: starts" in output for name in servers), output
    assert json.loads(install(environment, "--servers", "tsc", "--json")[1])[0]["installed"]
