"""What a call on Django costs with the portable watcher, and with none, against inotify. Linux only.

python -m benchmarks.watchers
"""

import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import corpus, driver, workload
from benchmarks.measuring import Table, checked_call, median, ms, wait_until_indexed
from benchmarks.speed import edit, find, greps, references
from benchmarks.workload import PATTERNS, Function

TARGETS = {"portable": 2, "sweep": None}
CALLS = 12


def read(peer: driver.Peer, function: Function) -> float:
    lines = {"path": function.path, "lines": f"{function.first}-{function.last}"}
    return checked_call(peer, "read_range", lines, function.last_line)


def fresh_write(peer: driver.Peer, root: Path, function: Function) -> float:
    word = f"written_just_now_{function.name}"
    (root / "docs" / f"{word}.txt").write_text(f"{word}\n")
    return checked_call(peer, "grep", {"query": word}, f"docs/{word}.txt:1")


def measure(kind: str, scratch: Path) -> dict[str, float]:
    """Each watcher gets a copy of its own, and the same questions."""
    root = corpus.working_copy(corpus.sdist("Django", "5.2.7"), scratch / kind)
    pool = workload.functions(root)
    used = [function for function in pool if function.users]
    counts = {pattern: workload.ripgrep(root, pattern, regex) for pattern, regex in PATTERNS}
    peer = driver.jade(root, scratch / f"{kind}-state", env={"JADE_WATCHER": kind})
    wait_until_indexed(peer)

    def typical(call: Callable[[driver.Peer, Function], float], sample: list[Function]) -> float:
        """The first call warms up whatever it needs."""
        return median([call(peer, function) for function in sample[: CALLS + 1]][1:])

    times = {
        "read_range": typical(read, pool),
        "find": typical(find, pool),
        "grep": statistics.geometric_mean(greps(peer, counts)),
        "grep, just after a write": typical(lambda peer, it: fresh_write(peer, root, it), pool),
        "references": typical(references, used),
        "edit": typical(edit, used),
    }
    # A watcher that failed on the way would have been measured as a sweep.
    checked_call(peer, "capabilities", {}, f"watcher: {kind}")
    peer.close()
    return times


def main() -> None:
    table = Table()
    with tempfile.TemporaryDirectory() as folder:
        native = measure("native", Path(folder))
        for kind, target in TARGETS.items():
            for name, seconds in measure(kind, Path(folder)).items():
                table.row(f"{name}, {kind}", f"{ms(native[name])} → {ms(seconds)}", seconds / native[name], target, "×")
    sys.exit(bool(table.missed))


if __name__ == "__main__":
    main()
