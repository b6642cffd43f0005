import os
import sysconfig

import pytest


@pytest.fixture(autouse=True)
def python_with_pytest(monkeypatch, tmp_path_factory):
    """Sample projects have no environment of their own, and share their bytecode so that pytest is compiled once."""
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
