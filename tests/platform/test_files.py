"""What a file keeps through a write."""

import os
import subprocess
import sys

import pytest


def test_extended_attributes_survive_an_edit_and_its_undo(jade):
    project = jade({"a.txt": "1\n"}, git=False)
    file = project.root / "a.txt"
    if sys.platform == "darwin":
        subprocess.run(["xattr", "-w", "user.colour", "green", file], check=True)
    else:
        try:
            os.setxattr(file, "user.colour", b"green")
        except OSError:
            pytest.skip("this file system has no extended attributes")

    def colour():
        if sys.platform == "darwin":
            return subprocess.check_output(["xattr", "-p", "user.colour", file]).strip()
        return os.getxattr(file, "user.colour")

    project.call("replace_text", path="a.txt", oldText="1", newText="2")
    assert colour() == b"green"
    project.call("revert", checkpointId="r1")
    assert colour() == b"green" and project.read("a.txt") == "1\n"
