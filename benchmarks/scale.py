"""Jade on ten copies of Django against Jade on one, and over 10,000 calls.

python -m benchmarks.scale [leaks|copies]
"""

import argparse
import itertools
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import corpus, driver, speed, workload
from benchmarks.measuring import Table, checked_call, family, median, megabytes, ms, open_files, wait_until_indexed
from benchmarks.workload import PATTERNS, Function

COPIES = 10
CHANGED_FILES = 1000
MIXED_CALLS = 10_000
IN_ONE_COPY, IN_EVERY_COPY = "find of a name in one copy", "find of a name in every copy"


def tree(scratch: Path, copies: int) -> Path:
    root = scratch / f"copies-{copies}"
    for number in range(copies):
        shutil.copytree(corpus.sdist("Django", "5.2.7"), root / f"copy{number}", symlinks=True)
    # Every other name has a declaration in each copy, which makes the answer longer as well as the tree larger.
    for number, file in enumerate(sorted((root / "copy0/tests").glob("*/tests.py"))[: speed.WARM_CALLS]):
        file.write_bytes(file.read_bytes() + b"\n\ndef only_once_%d():\n    pass\n" % number)
    corpus.commit_all(root)
    return root


def measure(root: Path, pool: list[Function], counts: dict[str, int], copies: int) -> tuple[driver.Peer, dict]:
    state, figures = root.with_name(root.name + "-state"), {}
    greetings = []
    for _ in range(speed.SPAWNS):
        greetings.append(driver.jade(root, root.with_name("greeted")))
        greetings[-1].close()
    figures["handshake"] = median(peer.greeted_in for peer in greetings)

    peer = driver.jade(root, state)
    waits = []
    for function in pool[:20]:
        waits.append(checked_call(peer, "read_range", {"path": f"copy0/{function.path}", "lines": "1"}, function.path))
        time.sleep(0.2)
    figures["slowest call while indexing"] = max(waits)
    wait_until_indexed(peer)
    figures["indexing"] = time.perf_counter() - peer.spawned_at
    figures[IN_EVERY_COPY] = median(speed.find(peer, function) for function in pool[-speed.WARM_CALLS :])
    unique = (f"only_once_{number}" for number in range(speed.WARM_CALLS))
    figures[IN_ONE_COPY] = median(checked_call(peer, "find", {"query": name}, f"def {name}()") for name in unique)
    scaled = {pattern: count * copies for pattern, count in counts.items()}
    figures["grep"] = statistics.geometric_mean(speed.greps(peer, scaled))
    figures["memory"] = megabytes(family(peer.process.pid))
    peer.call("diagnostics", {"path": f"copy0/{pool[0].path}"})
    figures["edit"] = median(speed.edit(peer, function, "copy0/") for function in pool[: speed.SERVER_CALLS])
    peer.call("revert", {"checkpointId": "r1"})
    return peer, figures


def absorb_checkout(peer: driver.Peer, root: Path) -> float:
    """Seconds from the end of a checkout to a search and a lookup that both show all of it."""
    files = sorted((root / "copy1/tests").rglob("*.py"))[:CHANGED_FILES]
    for file in files:
        file.write_bytes(file.read_bytes() + b"\n\ndef added_by_checkout():\n    pass\n")
    corpus.commit_all(root)
    subprocess.run(["git", "checkout", "-q", "HEAD~1"], cwd=root, check=True)
    checked_call(peer, "grep", {"query": "added_by_checkout"}, "no match")
    wait_until_indexed(peer)
    subprocess.run(["git", "checkout", "-q", "-"], cwd=root, check=True)
    search = checked_call(peer, "grep", {"query": "def added_by_checkout"}, f"{CHANGED_FILES:,} match")
    return search + checked_call(peer, "find", {"query": "added_by_checkout"}, f"{CHANGED_FILES:,}")


def soak(peer: driver.Peer, pool: list[Function]) -> list[tuple[float, int]]:
    """Memory and open files after a fifth of the calls, and after all of them."""
    gauges = []
    for number, function in zip(range(MIXED_CALLS // 10), itertools.cycle(pool[:100])):
        path = f"copy0/{function.path}"
        for _ in range(2):
            speed.find(peer, function)
            checked_call(peer, "outline", {"path": path}, function.name)
            checked_call(peer, "read_range", {"path": path, "budget": 200}, function.path)
        checked_call(peer, "grep", {"query": function.name, "path": "copy0/django"}, function.path)
        checked_call(peer, "trace", {"path": path}, function.path)
        checked_call(peer, "create_file", {"path": "scratch.txt", "content": f"{number}\n"}, "on disk")
        checked_call(peer, "delete_file", {"path": "scratch.txt"}, "on disk")
        if (number + 1) * 10 in (MIXED_CALLS // 5, MIXED_CALLS):
            gauges.append((megabytes([peer.process.pid]), open_files(peer.process.pid)))
    return gauges


def leaks(table: Table, root: Path, pool: list[Function]) -> None:
    peer = driver.jade(root, root.with_name("soaked"))
    wait_until_indexed(peer)
    (early_memory, early_files), (memory, files) = soak(peer, pool)
    peer.close()
    table.row("Memory, call 2,000 to 10,000", f"{early_memory:.0f} → {memory:.0f} MB", memory / early_memory, 1.1, "×")
    table.row("Open files, call 2,000 to 10,000", f"{early_files} → {files}", files - early_files, 0, "more")


def copies(table: Table, small_root: Path, pool: list[Function]) -> None:
    counts = {pattern: workload.ripgrep(small_root, pattern, regex) for pattern, regex in PATTERNS}
    peer, small = measure(small_root, pool, counts, 1)
    peer.close()
    large_root = tree(small_root.parent, COPIES)
    peer, large = measure(large_root, pool, counts, COPIES)
    targets = {"handshake": 2, IN_ONE_COPY: 2, IN_EVERY_COPY: 2, "edit": 2, "indexing": COPIES, "grep": COPIES}
    for name, target in targets.items():
        table.row(
            f"{name}, ten copies", f"{ms(small[name])} → {ms(large[name])}", large[name] / small[name], target, "×"
        )
    table.row("Memory, ten copies", "", large["memory"], 1024, "MB")
    table.row("Slowest `read_range` while indexing", "", large["slowest call while indexing"], 1, "s")
    table.row("A checkout of 1,000 files absorbed", "", absorb_checkout(peer, large_root), 5, "s")
    peer.close()


def main() -> None:
    known = {"leaks": leaks, "copies": copies}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", nargs="?", choices=known, help="by default, both")
    chosen, table = parser.parse_args().group, Table()
    with tempfile.TemporaryDirectory() as folder:
        root = tree(Path(folder), 1)
        pool = workload.functions(root / "copy0")
        for name in [chosen] if chosen else known:
            known[name](table, root, pool)
    sys.exit(bool(table.missed))


if __name__ == "__main__":
    main()
