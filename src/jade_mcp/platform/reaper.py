"""Ends process trees. Run as a script, it does so for a Jade that died without the chance.

The script reads `+PID TIME` and `-PID` lines until its input closes, which the kernel does even after `kill -9`.
It runs with `-I -S` to stay small, so it imports nothing of Jade, and psutil only when there is work to do.
"""

import os
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress

assert sys.platform != "win32"

# The system's idea of a start time and the clock's may differ by this much.
_CLOCK_SLACK_SECONDS = 2


def kill_trees(leaders: Mapping[int, float], mark: str, value: str = "", signal_number: int = signal.SIGKILL) -> None:
    """Signal the leaders' groups, their descendants, and any daemon whose environment has `mark`, set to `value`.

    `leaders` gives each id's start time: a younger process with that id is a stranger. An empty `value` is any.
    """
    import psutil

    gone = (psutil.Error, OSError)
    # A `psutil.Process` knows its start time too, and sends no signal once its id has passed to another.
    doomed, groups = set(), set(leaders)
    for pid, started in leaders.items():
        with suppress(*gone):
            leader = psutil.Process(pid)
            if leader.create_time() > started + _CLOCK_SLACK_SECONDS:
                groups.remove(pid)
            else:
                doomed.update(leader.children(recursive=True))
    for pid in psutil.pids():
        with suppress(*gone):
            # Reading an environment is slow. The kernel's threads have no session, and no child is in ours.
            if os.getsid(pid) in (0, os.getsid(0)):
                continue
            process = psutil.Process(pid)
            found = process.environ().get(mark)
            if found and value in ("", found):
                doomed.add(process)
    for process in doomed:
        with suppress(*gone):
            process.send_signal(signal_number)
    for group in groups:
        with suppress(*gone):
            os.killpg(group, signal_number)


def _stand_by(mark: str) -> None:
    leaders: dict[int, float] = {}
    for line in sys.stdin:
        pid, _, started = line[1:].partition(" ")
        if line.startswith("+"):
            leaders[int(pid)] = float(started)
        else:
            leaders.pop(int(pid), None)
    kill_trees(leaders, mark)


if __name__ == "__main__":
    sys.path += sys.argv[2:]
    _stand_by(sys.argv[1])
