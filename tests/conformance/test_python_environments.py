"""Environments that the real Poetry, Pipenv, Hatch, PDM and conda have made."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.conformance

PROJECT = '[project]\nname = "Corner.Shop"\nversion = "1"\nrequires-python = ">=3.9"\n'
CODE = {
    ".gitignore": ".pdm-python\n*.lock\n",
    "test_rates.py": "import unittest\n\nimport only_there\n\n\nclass Rates(unittest.TestCase):\n"
    "    def test_rate(self):\n        self.assertEqual(only_there.rate(), 7)\n",
    "wrong.py": "import only_there\n\nname: str = only_there.rate()\n",
}
# The project's files, the commands that make its environment, how to run Python in it, and the advice before that.
MANAGERS = {
    "poetry": (
        {"pyproject.toml": PROJECT + "[tool.poetry]\npackage-mode = false\n"},
        [f"poetry env use {sys.executable}"],
        "poetry run python",
        "poetry install",
    ),
    "pipenv": (
        {"Pipfile": "[packages]\n"},
        [f"pipenv --python {sys.executable}"],
        "pipenv run python",
        "pipenv install",
    ),
    "hatch": (
        {"pyproject.toml": PROJECT + '[tool.hatch.envs.default]\nskip-install = true\ninstaller = "uv"\n'},
        ["hatch env create"],
        "hatch run python",
        "hatch env create",
    ),
    "pdm": (
        {"pyproject.toml": PROJECT, "pdm.lock": "", ".gitignore": ".pdm-python\n"},
        [f"pdm venv create --name shop {sys.executable}", "pdm use --venv shop"],
        "pdm run python",
        "pdm install",
    ),
    "conda": (
        {"environment.yml": "name: shop\nchannels: [conda-forge]\ndependencies: [python=3.12]\n"},
        ["micromamba create --yes --quiet --file environment.yml"],
        "micromamba run --name shop python",
        "conda env update -f environment.yml",
    ),
}


@pytest.fixture
def own_folders(tmp_path, monkeypatch):
    """The managers keep their environments in the test's folder, where they would under a user's home."""
    for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "MAMBA_ROOT_PREFIX"):
        monkeypatch.setenv(name, str(tmp_path / name.lower()))
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "WORKON_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PDM_CHECK_UPDATE", "false")
    monkeypatch.setenv("VIRTUALENV_NO_PERIODIC_UPDATE", "1")
    yield
    if (tmp_path / "mamba_root_prefix/envs/shop").exists():
        manage("micromamba env remove --yes --name shop", tmp_path)


def manage(command, folder, *arguments):
    program, *words = command.split()
    program = shutil.which(program, path=f"{os.environ['JADE_TOOLCHAINS']}/python-runners/bin") or program
    done = subprocess.run([program, *words, *arguments], cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("manager", MANAGERS)
def test_the_environment_is_asked_for_and_then_found(jade, own_folders, manager):
    files, commands, python, advice = MANAGERS[manager]
    j = jade({**CODE, **files})

    before = j.call("run_tests")
    assert before.startswith("unavailable · only_there is not installed") and f"Run `{advice}" in before, before

    for command in commands:
        manage(command, j.root)
    packages = Path(manage(python, j.root, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    assert not packages.is_relative_to(j.root) and not packages.is_relative_to(sys.prefix)
    (packages / "only_there.py").write_text("def rate() -> int:\n    return 7\n")

    assert j.call("run_tests").startswith("pass · 1 passed")
    problems = j.call("diagnostics", path="wrong.py")
    assert "wrong.py:3" in problems and "wrong.py:1" not in problems, problems
