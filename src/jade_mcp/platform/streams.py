"""This process's own input, output and signals."""

import io
import os
import signal
import sys


def ending_signals() -> list[int]:
    """The signals by which a process can be told to end."""
    if sys.platform == "win32":
        return [signal.SIGTERM, signal.SIGINT, signal.SIGBREAK]
    return [signal.SIGTERM, signal.SIGINT, signal.SIGHUP]


def make_blocking(descriptor: int) -> None:
    """A host may hand over a pipe that does not wait. On Windows every inherited pipe does."""
    if sys.platform != "win32":
        os.set_blocking(descriptor, True)


def print_as_utf8() -> None:
    """Windows would write to a pipe in a code page that lacks most characters."""
    for stream in (sys.stdout, sys.stderr):
        if sys.platform == "win32" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)
