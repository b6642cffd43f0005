"""Jade as users install it: outside the checkout, with nothing of its own on PATH. These need a package index."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from jade_mcp.cli.demo import copy_project
from tests.support.stdio import StdioJade

pytestmark = pytest.mark.packaging

CHECKOUT = Path(__file__).resolve().parents[2]


def run(*command, cwd=None, **env):
    done = subprocess.run(command, cwd=cwd, env={**os.environ, **env}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installers")
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", "pipx", "uv")
    return folder / "bin"


def assert_demo_runs(jade, home):
    bare = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    done = subprocess.run([jade, "demo"], cwd=home, env=bare, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "\nchecked: pyrefly" in done.stdout


def test_pipx_installs_from_git(installers, tmp_path):
    """This is HEAD, and every other test has the working tree."""
    places = {"PIPX_HOME": tmp_path / "pipx", "PIPX_BIN_DIR": tmp_path / "bin", "PIPX_MAN_DIR": tmp_path / "man"}
    run(installers / "pipx", "install", f"git+{CHECKOUT.as_uri()}", **places)
    assert_demo_runs(tmp_path / "bin/jade-mcp", tmp_path)


def test_uv_installs_a_wheel_that_holds_every_file_with_all_the_extras(installers, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT)
    [wheel] = tmp_path.glob("*.whl")
    tracked = run("git", "ls-files", "jade_mcp", cwd=CHECKOUT / "src").splitlines()
    with zipfile.ZipFile(wheel) as packed:
        assert tracked and set(tracked) <= set(packed.namelist())

    places = {"UV_TOOL_DIR": tmp_path / "uv", "UV_TOOL_BIN_DIR": tmp_path / "bin"}
    run(installers / "uv", "tool", "install", "--python", sys.executable, f"{wheel}[agent,judge,languages]", **places)
    assert_demo_runs(tmp_path / "bin/jade-mcp", tmp_path)
    libraries = "openai, PIL, pypdfium2, typesafe_sdk, system_one_adapter, tree_sitter_language_pack"
    run(tmp_path / "uv/jade-mcp/bin/python", "-c", f"import {libraries}, jade_mcp.agent.terminal", cwd=tmp_path)


def test_pip_installs_through_make_and_make_uninstalls(tmp_path):
    prefix = tmp_path / "my local"
    run("make", "install", f"PREFIX={prefix}", cwd=CHECKOUT)
    assert_demo_runs(prefix / "bin/jade-mcp", tmp_path)
    run("make", "uninstall", f"PREFIX={prefix}", cwd=CHECKOUT)
    assert [path for path in prefix.rglob("*") if not path.is_dir()] == []


def test_the_bundle_is_valid_and_its_command_serves(installers, tmp_path):
    run(sys.executable, CHECKOUT / "scripts/bundle.py", tmp_path / "jade.mcpb")
    with zipfile.ZipFile(tmp_path / "jade.mcpb") as bundle:
        bundle.extractall(tmp_path / "unpacked")
    config = json.loads((tmp_path / "unpacked/manifest.json").read_text())["server"]["mcp_config"]
    root = copy_project(tmp_path / "project")
    filled = {"${__dirname}": tmp_path / "unpacked", "${user_config.root}": root, "${user_config.tools}": "core"}
    command = [installers / config["command"], *(filled.get(word, word) for word in config["args"])]
    with StdioJade(root, tmp_path / "state", command=command, env={"UV_PYTHON": sys.executable}) as jade:
        assert "cents // people" in jade.answer("find", {"query": "split_bill"})[0]
