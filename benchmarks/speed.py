"""Jade's speed, as ratios to the SDK's import, to ripgrep, to a parse and to a peer, all from this one run.

python -m benchmarks.speed [GROUP ...] [--serena [COMMAND]] [--peer COMMAND]
"""

import argparse
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from benchmarks import corpus, driver, serena, servers, sizes, workload
from benchmarks.measuring import (
    Table,
    checked_call,
    cpu_share,
    family,
    median,
    megabytes,
    ms,
    timed,
    wait_until_indexed,
)
from benchmarks.workload import MUCH_USED, PATTERNS, Function, MuchUsed

SPAWNS = 5
WARM_CALLS = 30
SERVER_CALLS = 12
PEER_CALLS = 4


def sdk_import() -> float:
    script = "import time; t = time.perf_counter(); import mcp.server.lowlevel; print(time.perf_counter() - t)"
    return float(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)


def find(peer: driver.Peer, function: Function) -> float:
    return checked_call(peer, "find", {"query": function.name}, function.path, function.last_line)


def first_find(root: Path, state: Path, function: Function) -> tuple[float, float]:
    peer = driver.jade(root, state)
    find(peer, function)
    found_in = time.perf_counter() - peer.spawned_at
    peer.close()
    return peer.greeted_in, found_in


def references(peer: driver.Peer, function: Function) -> float:
    target = {"path": function.path, "symbolName": function.name}
    return checked_call(peer, "references", target, "exact", "complete", *function.users)


def edit(peer: driver.Peer, function: Function, prefix: str = "", formatted: bool = False) -> float:
    """Django configures black, whose own time is measured apart."""
    change, name = workload.breaking_edit(function, prefix)
    arguments = {"edits": [{"op": "replace_text", **change}], "format": formatted}
    return checked_call(peer, "apply", arguments, "checked: pyrefly", f"`{name}`", absent="not formatted")


def much_used_references(peer: driver.Peer, each: MuchUsed) -> float:
    return checked_call(peer, "references", {"path": each.path, "symbolName": each.name}, "exact", each.user)


def signature_edit(peer: driver.Peer, each: MuchUsed) -> float:
    edits = [{"op": "replace_text", "path": each.path, **each.change}]
    seconds = checked_call(peer, "apply", {"edits": edits, "format": False}, "checked: pyrefly", each.reported)
    peer.call("revert", {"checkpointId": "r1"})
    return seconds


def greps(peer: driver.Peer, counts: dict[str, int]) -> list[float]:
    return [
        checked_call(peer, "grep", {"query": pattern, "regex": regex}, f"{counts[pattern]:,} match")
        for pattern, regex in PATTERNS
    ]


def warm_reads(peer: driver.Peer, sample: list[Function]) -> dict[str, float]:
    def each(tool, arguments, expected):
        return median(checked_call(peer, tool, arguments(it), *expected(it)) for it in sample)

    return {
        "find": median(find(peer, function) for function in sample),
        "outline": each("outline", lambda it: {"path": it.path}, lambda it: [it.name]),
        "read_range": each(
            "read_range", lambda it: {"path": it.path, "lines": f"{it.first}-{it.last}"}, lambda it: [it.last_line]
        ),
        "trace": each("trace", lambda it: {"path": it.path}, lambda it: [it.path]),
        "retrieve": each("retrieve", lambda it: {"query": it.name.replace("_", " ")}, lambda it: [it.name]),
    }


def idle_command(peer: driver.Peer, root: Path) -> tuple[float, float, float]:
    """What `run` takes the first time and from then on, for a command that writes nothing; and a bare shell."""
    first, *later = (checked_call(peer, "run", {"command": "ls"}, "django") for _ in range(WARM_CALLS + 1))
    bare = (timed(lambda: subprocess.run(["sh", "-c", "ls"], cwd=root, capture_output=True)) for _ in later)
    return first, median(later), median(bare)


class Django:
    """The groups of rows on Django. They share a working copy, a cached index and their yardsticks."""

    def __init__(self, table: Table, scratch: Path) -> None:
        self.table, self.scratch = table, scratch
        # Jade's times, to set beside a peer's.
        self.times: dict[str, float] = {}

    @cached_property
    def root(self) -> Path:
        return corpus.working_copy(corpus.sdist("Django", "5.2.7"), self.scratch / "django")

    @cached_property
    def pool(self) -> list[Function]:
        return workload.functions(self.root)

    @cached_property
    def used(self) -> list[Function]:
        return [function for function in self.pool if function.users]

    @cached_property
    def rg(self) -> float:
        each = (median(timed(lambda it=it: workload.ripgrep(self.root, *it)) for _ in range(3)) for it in PATTERNS)
        seconds = statistics.geometric_mean(each)
        self.table.yardstick("rg on Django", seconds)
        return seconds

    def indexed(self) -> driver.Peer:
        peer = driver.jade(self.root, self.scratch / "state")
        wait_until_indexed(peer)
        return peer

    def row(self, name: str, seconds: float, target: float | None, key: str = "") -> None:
        self.times[key] = seconds
        self.table.row(name, ms(seconds), seconds / self.rg, target, "× rg")

    def index(self) -> None:
        parse = sizes.parse_seconds([file.read_bytes() for file in self.root.rglob("*.py")])
        self.table.yardstick("parsing Django's Python", parse)
        peer = self.indexed()
        seconds = time.perf_counter() - peer.spawned_at
        peer.close()
        self.table.row("Spawn to Django's full index", ms(seconds), seconds / parse, 3, "× that parse")

    def start(self) -> None:
        sdk = median(sdk_import() for _ in range(SPAWNS))
        self.table.yardstick("SDK", sdk)
        cold = [first_find(self.root, self.scratch / f"cold-{n}", self.pool[n]) for n in range(SPAWNS)]
        self.indexed().close()
        cached = [first_find(self.root, self.scratch / "state", self.pool[SPAWNS + n]) for n in range(SPAWNS)]
        for name, seconds, target in [
            ("Spawn to the tool list", median(greeted for greeted, _ in cold + cached), 0.15),
            ("Spawn to the first `find`, no cache", median(found for _, found in cold), 2),
            ("Spawn to the first `find`, with cache", median(found for _, found in cached), 1.5),
        ]:
            self.table.row(name, ms(seconds), seconds / sdk, target, "× SDK")

    def everyday(self) -> None:
        counts = {pattern: workload.ripgrep(self.root, pattern, regex) for pattern, regex in PATTERNS}
        peer, used = self.indexed(), self.used
        for name, seconds in warm_reads(peer, self.pool[-WARM_CALLS:]).items():
            self.row(f"`{name}`", seconds, 0.3 if name == "retrieve" else 0.1, name)
        self.row("`grep`", statistics.geometric_mean(greps(peer, counts)), 0.5, "grep")
        self.table.row("Memory once indexed", "", megabytes(family(peer.process.pid)), 230, "MB")
        _, *later = (references(peer, function) for function in used[: SERVER_CALLS + 1])
        self.row("`references` of a name in up to six files", median(later), 1, "references")
        self.row("An edit inside a body", median(edit(peer, each) for each in used[-SERVER_CALLS:]), 1.5, "edit")
        self.table.row("Memory with the Python server", "", megabytes(family(peer.process.pid)), 400, "MB")
        peer.call("revert", {"checkpointId": "r1"})
        with_black = median(edit(peer, each, formatted=True) for each in used[-2 * SERVER_CALLS : -SERVER_CALLS])
        self.row("An edit that also runs black", with_black, 1.5)
        peer.call("revert", {"checkpointId": "r1"})
        peer.close()

    def hard(self) -> None:
        """Each kind of call has a process of its own, whose server has answered one easy question before."""
        for name, action, target, key in [
            ("`references` of a much-used name", much_used_references, 2, serena.MUCH_USED_REFERENCES),
            ("An edit of such a signature, with its callers", signature_edit, 4, ""),
        ]:
            peer = self.indexed()
            references(peer, self.used[0])
            self.row(name, median(action(peer, each) for each in MUCH_USED), target, key)
            peer.close()

    def run(self) -> None:
        peer = self.indexed()
        first, warm, bare_shell = idle_command(peer, self.root)
        self.table.row("`run`, writing nothing", ms(warm), (warm - bare_shell) * 1000, 30, "ms over a bare shell")
        self.row("The first `run`", first, None)
        references(peer, self.used[0])
        time.sleep(2)
        self.table.row("Idle", "", cpu_share(peer.process.pid, 3) * 100, 1, "% of a core")
        peer.close()

    def against_peer(self, command: str) -> None:
        other = driver.Peer([part.format(root=self.root) for part in shlex.split(command)], prefix="jade_")
        _, *later = (find(other, function) for function in self.pool[: PEER_CALLS + 1])
        other.close()
        ratio = median(later) / self.times["find"]
        self.table.row("`find` against the peer", ms(median(later)), ratio, 1, "× faster", at_least=True)

    def against_serena(self, command: str) -> None:
        asked = self.used[: SERVER_CALLS + 1]
        for name, seconds in serena.times(command, self.root, self.scratch / "serena", asked, self.times).items():
            ratio = seconds / self.times["edit" if name == serena.BARE_EDIT else name]
            self.table.row(f"Against Serena: {name}", ms(seconds), ratio, 10, "× faster", at_least=True)


def groups(django: Django) -> dict[str, Callable[[], None]]:
    """The index comes first, since it must find no cache."""
    table, scratch = django.table, django.scratch
    return {
        "index": django.index,
        "start": django.start,
        "everyday": django.everyday,
        "hard": django.hard,
        "run": django.run,
        "symbols": lambda: sizes.symbol_edits(table, scratch),
        "large-file": lambda: sizes.large_file(table, scratch),
        "modules": lambda: servers.many_modules(table, scratch),
        "first-edit": lambda: servers.first_edits(table, scratch),
        "typescript": lambda: servers.large_project(table, scratch, servers.TYPESCRIPT),
        "go": lambda: servers.large_project(table, scratch, servers.GO),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        django = Django(Table(), Path(folder))
        known = groups(django)
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(known)}; by default, all")
        parser.add_argument("--serena", nargs="?", const="", metavar="COMMAND", help="by default, it is installed")
        parser.add_argument("--peer", metavar="COMMAND", help="another server with Jade's tools; {root} is the project")
        options = parser.parse_args()
        chosen = options.groups or list(known)
        if unknown := set(chosen) - set(known):
            parser.error(f"there is no group {min(unknown)}; choose from {', '.join(known)}")
        if options.peer and "everyday" not in chosen:
            parser.error("--peer needs the group everyday")
        if not shutil.which("rg"):
            sys.exit("ripgrep (rg) is needed on PATH")
        for name in filter(chosen.__contains__, known):
            known[name]()
        if options.peer:
            django.against_peer(options.peer)
        if options.serena is not None and {"everyday", "hard"} & set(chosen):
            django.against_serena(options.serena or serena.installed())
    sys.exit(bool(django.table.missed))


if __name__ == "__main__":
    main()
