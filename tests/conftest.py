"""Fixtures that give a test a project and a Jade on it: `jade` in this process, `served` over real stdio."""

import itertools

import pytest
from hypothesis import HealthCheck, settings

from jade_mcp import limits
from jade_mcp.scopes.process import load_languages
from tests.support.project import InProcess, Served, make_project

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
load_languages()


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory, monkeypatch):
    """No test reads or writes the developer's own Jade state or settings."""
    settings_file = tmp_path_factory.mktemp("config") / "settings.toml"
    settings_file.touch()
    monkeypatch.setenv("JADE_SETTINGS", str(settings_file))
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("JADE_STATE_DIR", str(folder))
    for name in ("JADE_JSON", "JADE_WORKSPACE_ROOT", "CLAUDE_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)
    return folder


@pytest.fixture(autouse=True)
def patient_edits(monkeypatch):
    """On a loaded machine a cold language server can take longer than an edit normally waits."""
    monkeypatch.setattr(limits, "DIAGNOSTICS_WAIT_SECONDS", 60)


def _opener(kind, tmp_path, state):
    opened, numbers = [], itertools.count(1)

    def open_jade(files=None, *, git=True, root=None, **options):
        """On a new project that holds `files`, committed unless `git` is false; or on an existing `root`."""
        root = root or make_project(tmp_path.resolve() / f"a project {next(numbers)}", files or {}, git)
        opened.append(kind(root, state, **options))
        return opened[-1]

    yield open_jade
    for each in opened:
        each.close()


@pytest.fixture
def jade(tmp_path, private_state):
    """Options: `tools="core"`, `as_json=True`, `protect=True`, `read_only=True`."""
    yield from _opener(InProcess, tmp_path, private_state)


@pytest.fixture
def served(tmp_path, private_state):
    """Options: `tools`, `as_json`, `env` and `flags`."""
    yield from _opener(Served, tmp_path, private_state)
