"""Runs one many-file commit and dies, as by `kill -9`, just before its Nth step. Usage: ROOT N"""

import os
import stat
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil

from jade_mcp.platform.process import Children
from jade_mcp.scopes.worktree import open_workspace
from jade_mcp.workspace.disk import Change, FileState, read_state
from jade_mcp.workspace.journal import Journal

BEFORE = {"one.txt": b"1\n", "linked.txt": b"old text\n", "gone.txt": b"g\n"}
AFTER = {"one.txt": b"one\n", "linked.txt": b"brand new text\n", "new/deep/made.txt": b"m\n"}
MODE = stat.S_IFREG | (0o666 if sys.platform == "win32" else 0o644)
STEPS = [(os, name) for name in ("mkdir", "write", "ftruncate", "chmod", "fsync", "replace", "unlink")]
STEPS += [(Journal, "begin"), (Journal, "finish")]


@contextmanager
def fault_at(number, fault):
    """Calls `fault` in place of the Nth step. Writes go four bytes at a time, so that one can be torn."""
    taken = []

    def counted(name, real):
        def step(*arguments, **options):
            # Taking the lock, which comes before the journal's first step, is no part of the commit.
            if not taken and name != "begin":
                return real(*arguments, **options)
            taken.append(name)
            if len(taken) == number:
                fault(name)
            return real(arguments[0], arguments[1][:4]) if name == "write" else real(*arguments, **options)

        return step

    originals = [(owner, name, getattr(owner, name)) for owner, name in STEPS]
    for owner, name, real in originals:
        setattr(owner, name, counted(name, real))
    try:
        yield taken
    finally:
        for owner, name, real in originals:
            setattr(owner, name, real)


def commit(workspace):
    after = {path: FileState(data, MODE) for path, data in AFTER.items()}
    paths = {**BEFORE, **AFTER}
    workspace.commit([Change(path, read_state(workspace.root, path), after.get(path)) for path in paths], "test")


if __name__ == "__main__":
    opened = open_workspace(Path(sys.argv[1]), Children())
    opened.catch_up()
    with fault_at(int(sys.argv[2]), lambda name: psutil.Process().kill()):
        commit(opened)
