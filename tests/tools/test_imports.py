"""A tool loads only the engines that it uses, since a session's first call waits for them."""

import subprocess
import sys

import pytest

CLIENT = """
import sys
from pathlib import Path
from jade_mcp.tools.session import Session

session = Session(Path(sys.argv[1]))
assert not session.call(sys.argv[2], {sys.argv[3]: sys.argv[4]}).refused
session.close()
print(*sys.modules)
"""
UNUSED = ("checks", "semantics", "runtime", "editing.editor", "workspace.commands", "workspace.notes", "index.ranking")


@pytest.mark.parametrize("call", ["find query total", "grep query total", "read_range path a.py"])
def test_reading_loads_no_other_engine(jade, call):
    command = [sys.executable, "-c", CLIENT, jade({"a.py": "def total(): ...\n"}).root, *call.split()]
    loaded = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    assert "jade_mcp.tools.session" in loaded
    assert "filelock" not in loaded
    assert [name for name in UNUSED if f"jade_mcp.{name}" in loaded] == []
