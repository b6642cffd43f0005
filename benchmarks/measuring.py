"""Clocks and gauges. The gauges read /proc, so they need Linux."""

import os
import re
import statistics
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.driver import Peer

_PATIENCE_SECONDS = 200


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def checked_call(peer: Peer, tool: str, arguments: dict, *expected: str, absent: str = "") -> float:
    """Seconds for one call. A wrong answer has no time."""
    began = time.perf_counter()
    reply = peer.call(tool, arguments)
    seconds = time.perf_counter() - began
    if missing := [text for text in expected if text not in reply]:
        raise AssertionError(f"{tool} {arguments} lacks {missing}:\n{reply[:1500]}")
    if absent and absent in reply:
        raise AssertionError(f"{tool} {arguments} has {absent!r}:\n{reply[:1500]}")
    return seconds


class Reported(NamedTuple):
    """How long an edit's error took to be told, whether its own reply told it, and that call's processor time."""

    seconds: float
    at_once: bool
    cpu_seconds: float


def reported_edit(peer: Peer, arguments: dict, error: str) -> Reported:
    before, began = cpu_seconds(peer.process.pid), time.perf_counter()
    replies = [peer.call("apply", arguments)]
    cpu = cpu_seconds(peer.process.pid) - before
    # The reply also quotes the edit, so only what follows the check's first line counts.
    while not re.search(rf"(?s)(?:checked: |late check of ).*{re.escape(error)}", replies[-1]):
        if time.perf_counter() - began > _PATIENCE_SECONDS:
            raise AssertionError(f"{error} was never reported:\n{replies[0][:1500]}")
        time.sleep(0.2)
        replies.append(peer.call("workspace_tree", {"budget": 400}))
    return Reported(time.perf_counter() - began, len(replies) == 1, cpu)


def median(seconds: Iterable[float]) -> float:
    return statistics.median(list(seconds))


def family(pid: int) -> list[int]:
    """The process and all of its descendants."""
    children = [child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in _read(file).split()]
    return [pid, *(member for child in children for member in family(int(child)))]


def megabytes(pids: Iterable[int]) -> float:
    pages = (int(fields[1]) for pid in pids if (fields := _read(Path(f"/proc/{pid}/statm")).split()))
    return sum(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20


def cpu_seconds(pid: int) -> float:
    """Those of the process itself, without its children."""
    fields = _read(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK") if fields else 0


def cpu_share(pid: int, seconds: float) -> float:
    """How much of one core the process and its descendants use over the next `seconds`."""
    before = {member: cpu_seconds(member) for member in family(pid)}
    time.sleep(seconds)
    return sum(max(cpu_seconds(member) - before.get(member, 0), 0) for member in family(pid)) / seconds


def wait_until_indexed(peer: Peer) -> None:
    while "may be incomplete" in peer.call("retrieve", {"query": "index is ready"}).partition("\n")[0]:
        time.sleep(0.2)


def open_files(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


class Table:
    """Prints each figure beside its target, as a Markdown row."""

    def __init__(self) -> None:
        self.missed = 0
        self._has_head = False

    def yardstick(self, name: str, seconds: float) -> None:
        self._print(f"| *{name}* | {ms(seconds)} | | | |")

    def _print(self, row: str) -> None:
        if not self._has_head:
            self._has_head = True
            print("| Measure | Measured | Figure | Target | Met |\n|---|---|---|---|---|")
        print(row, flush=True)

    def row(
        self, name: str, measured: str, figure: float, target: float | None, unit: str, at_least: bool = False
    ) -> None:
        shown = f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
        if target is None:
            self._print(f"| {name} | {measured} | {shown} {unit} | | |")
            return
        met = figure >= target if at_least else figure <= target
        self.missed += not met
        bound = f"{'≥' if at_least else '≤'} {target:g}"
        self._print(f"| {name} | {measured} | {shown} {unit} | {bound} | {'yes' if met else 'NO'} |")


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


def _read(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
