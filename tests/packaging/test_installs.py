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


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The wheel holds the working tree; the git URL gives HEAD."""
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
    [wheel] = folder.glob("*.whl")
    return {"wheel": str(wheel), "git": f"git+{CHECKOUT.as_uri()}"}


def with_pip(installers, source, home):
    run(sys.executable, "-m", "venv", home / "venv")
    run(home / "venv/bin/pip", "install", source)
    return home / "venv/bin/jade-mcp"


def with_pipx(installers, source, home):
    places = {"PIPX_HOME": home / "pipx", "PIPX_BIN_DIR": home / "bin", "PIPX_MAN_DIR": home / "man"}
    run(installers / "pipx", "install", source, **places)
    return home / "bin/jade-mcp"


def with_uv(installers, source, home):
    places = {"UV_TOOL_DIR": home / "uv", "UV_TOOL_BIN_DIR": home / "bin"}
    run(installers / "uv", "tool", "install", "--compile-bytecode", "--python", sys.executable, source, **places)
    return home / "bin/jade-mcp"


def assert_demo_runs(jade, home):
    bare = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    done = subprocess.run([jade, "demo"], cwd=home, env=bare, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "\nchecked: pyrefly" in done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("install", [with_pip, with_pipx, with_uv])
def test_the_demo_runs_with_the_bundled_pyrefly(install, source, installers, sources, tmp_path):
    assert_demo_runs(install(installers, sources[source], tmp_path), tmp_path)


def test_the_extras_install_together_and_the_wheel_holds_every_file(installers, sources, tmp_path):
    jade = with_uv(installers, f"{sources['wheel']}[agent,judge,languages]", tmp_path)
    libraries = "openai, prompt_toolkit, PIL, pypdfium2, typesafe_sdk, tree_sitter_language_pack"
    run(jade.resolve().with_name("python"), "-c", f"import {libraries}, jade_mcp.agent.terminal", cwd=tmp_path)
    tracked = run("git", "ls-files", "jade_mcp", cwd=CHECKOUT / "src").splitlines()
    with zipfile.ZipFile(sources["wheel"]) as wheel:
        assert tracked and set(tracked) <= set(wheel.namelist())


def test_make_install_and_uninstall(tmp_path):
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
