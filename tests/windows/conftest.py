"""These run on Windows, and on Linux under Wine with `make test-wine`. None needs git."""

import sys

import pytest

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]


@pytest.fixture
def windows(served):
    """A Jade over stdio, on a new project."""
    return lambda files, **options: served(files, git=False, **options)
