"""What the tests share."""

import shutil

import pytest


def needs(*programs):
    """A mark that skips a test, with the reason, where a program is not on PATH."""
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)} on PATH")
