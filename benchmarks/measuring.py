"""Clocks and gauges. The gauges read /proc, so they need Linux."""

import os
import statistics
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks.driver import Peer


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def checked_call(peer: Peer, tool: str, arguments: dict, *expected: str) -> float:
    """Seconds for one call. A wrong answer has no time."""
    began = time.perf_counter()
    reply = peer.call(tool, arguments)
    seconds = time.perf_counter() - began
    if missing := [text for text in expected if text not in reply]:
        raise AssertionError(f"{tool} {arguments} lacks {missing}:\n{reply[:1500]}")
    return seconds


def median(seconds: Iterable[float]) -> float:
    return statistics.median(list(seconds))


def family(pid: int) -> list[int]:
    """The process and all of its descendants."""
    children = [child for file in Path(f"/proc/{pid}/task").glob("*/children") for child in _read(file).split()]
    return [pid, *(member for child in children for member in family(int(child)))]


def megabytes(pids: Iterable[int]) -> float:
    pages = (int(fields[1]) for pid in pids if (fields := _read(Path(f"/proc/{pid}/statm")).split()))
    return sum(pages) * os.sysconf("SC_PAGE_SIZE") / 2**20


def cpu_share(pid: int, seconds: float) -> float:
    """How much of one core the process and its descendants use over the next `seconds`."""

    def ticks() -> dict[int, int]:
        stats = {member: _read(Path(f"/proc/{member}/stat")).rpartition(")")[2].split() for member in family(pid)}
        return {member: int(fields[11]) + int(fields[12]) for member, fields in stats.items() if fields}

    before = ticks()
    time.sleep(seconds)
    used = sum(now - before.get(member, 0) for member, now in ticks().items())
    return used / os.sysconf("SC_CLK_TCK") / seconds


def wait_until_indexed(peer: Peer) -> None:
    while "may be incomplete" in peer.call("retrieve", {"query": "index is ready"}).partition("\n")[0]:
        time.sleep(0.2)


def open_files(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


class Table:
    """Prints each figure beside its target, as a Markdown row."""

    def __init__(self) -> None:
        self.missed = 0
        print("| Measure | Measured | Figure | Target | Met |\n|---|---|---|---|---|")

    def row(
        self, name: str, measured: str, figure: float, target: float | None, unit: str, at_least: bool = False
    ) -> None:
        shown = f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}"
        if target is None:
            print(f"| {name} | {measured} | {shown} {unit} | | |", flush=True)
            return
        met = figure >= target if at_least else figure <= target
        self.missed += not met
        bound = f"{'≥' if at_least else '≤'} {target:g}"
        print(f"| {name} | {measured} | {shown} {unit} | {bound} | {'yes' if met else 'NO'} |", flush=True)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


def _read(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
