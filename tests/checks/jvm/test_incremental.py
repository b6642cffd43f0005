"""What is compiled again after each kind of edit."""

import os
import threading
from pathlib import Path

import pytest

from jade_mcp.languages.java.fastpath.classes import Classes
from jade_mcp.languages.java.fastpath.javac import CompileErrors
from jade_mcp.languages.java.fastpath.model import Unit
from jade_mcp.languages.java.fastpath.tool import Jdk, Shell
from tests.support import needs

FILES = {
    "Base.java": "class Base { int size() { return 1; } class Part {} }",
    "Middle.java": "class Middle extends Base {}\nclass Extra {}",
    "User.java": "class User { int use(Middle middle, Extra extra) { return middle.size(); } }",
    "Apart.java": "class Apart {}",
}


@needs("javac")
def test_only_what_an_edit_can_affect_is_compiled(jade):
    j = jade(FILES)
    incremental = j.worktree.checking.environments.kept(Classes).incremental
    shell, unit = Shell(j.worktree.children, os.environ, threading.Event()), Unit("out", [str(j.root)], [], [], [], [])

    def compiled_after(files):
        j.write(files)
        return incremental.compile([unit], Jdk.find(os.environ), shell)

    def classes():
        return {path.name: path.read_bytes() for path in Path(incremental.folders("out")[0]).iterdir()}

    assert compiled_after({}) == 4
    assert compiled_after({}) == 0
    assert compiled_after({"Base.java": FILES["Base.java"].replace("1", "2")}) == 1
    assert compiled_after({"Base.java": "class Base { int size() { return 1; } }"}) == 3
    assert "Base$Part.class" not in classes()

    good, restored = classes(), {name: j.read(name) for name in FILES}
    for breaking in (
        {"Base.java": "class Base { long size() { return 1; } }"},
        {"Middle.java": "class Middle extends Base {}"},
        {"Middle.java": None},
    ):
        with pytest.raises(CompileErrors) as errors:
            compiled_after(breaking)
        assert errors.value.detail.startswith("User.java:1: error")
        assert classes() == good
        j.write(restored)
