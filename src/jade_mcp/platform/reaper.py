"""Ends process trees. Run as a script, it does so for a Jade that died without the chance.

The script reads `+PID` and `-PID` lines until its input closes, which the kernel does even after `kill -9`.
It runs with `-I -S`, so it imports only the standard library.
"""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Collection


def kill_trees(leaders: Collection[int], marker: bytes, signal_number: int = signal.SIGKILL) -> None:
    """Signal the leaders' groups, their descendants, and any daemon that still has `marker` in its environment."""
    for pid in _descendants(leaders) | _marked(marker):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, signal_number)
    for leader in leaders:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal_number)


def _descendants(leaders: Collection[int]) -> set[int]:
    if not leaders:
        return set()
    parents = _parents()
    family = set(leaders)
    while born := {pid for pid, parent in parents.items() if parent in family} - family:
        family |= born
    return family - set(leaders)


def _parents() -> dict[int, int]:
    if sys.platform == "linux":
        # The fields follow the command's name, which may itself hold brackets and spaces.
        return {pid: int(stat.rpartition(b")")[2].split()[1]) for pid, stat in _proc_files("stat").items() if stat}
    listing = subprocess.run(["/bin/ps", "-Ao", "pid=,ppid="], stdin=subprocess.DEVNULL, capture_output=True).stdout
    numbers = [int(word) for word in listing.split()]
    return dict(zip(numbers[::2], numbers[1::2], strict=True))


def _marked(marker: bytes) -> set[int]:
    return {pid for pid, environment in _proc_files("environ").items() if marker in environment}


def _proc_files(name: str) -> dict[int, bytes]:
    found = {}
    for entry in os.listdir("/proc") if sys.platform == "linux" else ():
        if entry.isdigit():
            with contextlib.suppress(OSError), open(f"/proc/{entry}/{name}", "rb") as file:
                found[int(entry)] = file.read()
    return found


def _stand_by(marker: bytes) -> None:
    leaders: set[int] = set()
    for line in sys.stdin:
        (leaders.add if line[0] == "+" else leaders.discard)(int(line[1:]))
    kill_trees(leaders, marker)


if __name__ == "__main__":
    _stand_by(sys.argv[1].encode())
