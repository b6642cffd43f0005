"""Jade's speed on Django, as ratios to the SDK's import, to ripgrep and to a peer, all from this one run.

python -m benchmarks.speed [--serena COMMAND] [--peer COMMAND]
"""

import argparse
import json
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import corpus, driver, workload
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
from benchmarks.workload import PATTERNS, Function

SPAWNS = 5
WARM_CALLS = 30
SERVER_CALLS = 12
PEER_CALLS = 4
BARE_EDIT = "edit, unchecked"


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
    return checked_call(peer, "apply", arguments, "checked: pyrefly", f"`{name}`")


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


def serena_times(command: str, root: Path, home: Path, used: list[Function]) -> dict[str, float]:
    """The references are the ones that Jade was asked for. The first of each kind warms the server up."""
    flags = ["--agent-interface", "tools", "--enable-web-dashboard", "false", "--enable-gui-log-window", "false"]
    environment = {"SERENA_USAGE_REPORTING": "false", "SERENA_HOME": str(home)}
    # Without this, Serena downloads a Python and a pyright of its own.
    if pyright := shutil.which("pyright-langserver"):
        home.mkdir()
        settings = {"projects": [], "ls_specific_settings": {"python": {"ls_path": pyright}}}
        (home / "serena_config.yml").write_text(json.dumps(settings))
    peer = driver.Peer([*shlex.split(command), "start-mcp-server", "--project", str(root), *flags], environment)

    def ask(function: Function, literal: str) -> dict[str, float]:
        name, path, (change, undefined) = function.name, function.path, workload.breaking_edit(function)
        symbol = {"name_path": name, "relative_path": path}
        replacement = {"relative_path": path, "needle": change["oldText"], "repl": change["newText"], "mode": "literal"}
        times = {
            "find": checked_call(peer, "find_symbol", {"name_path_pattern": name, "include_body": True}, path),
            "grep": checked_call(peer, "search_for_pattern", {"substring_pattern": literal}, path),
            "references": checked_call(peer, "find_referencing_symbols", symbol, *function.users),
            BARE_EDIT: checked_call(peer, "replace_content", replacement),
        }
        errors = checked_call(peer, "get_diagnostics_for_file", {"relative_path": path, "min_severity": 1}, undefined)
        return times | {"edit": times[BARE_EDIT] + errors}

    try:
        _, *warm = (ask(function, function.name) for function in used[: SERVER_CALLS + 1])
    finally:
        peer.close()
    return {name: median(times[name] for times in warm) for name in warm[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--serena", metavar="COMMAND", help="Serena's command, to compare with")
    parser.add_argument("--peer", metavar="COMMAND", help="another server with Jade's tools; {root} is the project")
    options = parser.parse_args()
    if not shutil.which("rg"):
        sys.exit("ripgrep (rg) is needed on PATH")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        root = corpus.working_copy(corpus.sdist("Django", "5.2.7"), scratch / "django")
        pool = workload.functions(root)
        used = [function for function in pool if function.users]
        counts = {pattern: workload.ripgrep(root, pattern, regex) for pattern, regex in PATTERNS}
        rg_times = [median(timed(lambda it=it: workload.ripgrep(root, *it)) for _ in range(3)) for it in PATTERNS]
        rg, sdk = statistics.geometric_mean(rg_times), median(sdk_import() for _ in range(SPAWNS))
        print(f"SDK {ms(sdk)} · rg {ms(rg)}\n")
        table = Table()

        cold = [first_find(root, scratch / f"cold-{n}", pool[n]) for n in range(SPAWNS)]
        peer = driver.jade(root, scratch / "state")
        wait_until_indexed(peer)
        warm = warm_reads(peer, pool[-WARM_CALLS:])
        warm["grep"] = statistics.geometric_mean(greps(peer, counts))
        alone = megabytes(family(peer.process.pid))
        _, *later = (references(peer, function) for function in used[: SERVER_CALLS + 1])
        warm["references"] = median(later)
        warm["edit"] = median(edit(peer, function) for function in used[-SERVER_CALLS:])
        with_server = megabytes(family(peer.process.pid))
        peer.call("revert", {"checkpointId": "r1"})
        with_black = median(edit(peer, each, formatted=True) for each in used[-2 * SERVER_CALLS : -SERVER_CALLS])
        peer.call("revert", {"checkpointId": "r1"})
        first_run, warm_run, bare_shell = idle_command(peer, root)
        time.sleep(2)
        idle = cpu_share(peer.process.pid, 5)
        peer.close()
        cached = [first_find(root, scratch / "state", pool[SPAWNS + n]) for n in range(SPAWNS)]

        for name, seconds, target in [
            ("Spawn to the tool list", median(greeted for greeted, _ in cold + cached), 0.15),
            ("Spawn to the first `find`, no cache", median(found for _, found in cold), 2),
            ("Spawn to the first `find`, with cache", median(found for _, found in cached), 1.5),
        ]:
            table.row(name, ms(seconds), seconds / sdk, target, "× SDK")
        targets = {"grep": 0.5, "retrieve": 0.3, "references": 1, "edit": 1.5}
        for name, seconds in warm.items():
            table.row(f"`{name}`, warm", ms(seconds), seconds / rg, targets.get(name, 0.1), "× rg")
        table.row("`edit` that also runs black", ms(with_black), with_black / rg, None, "× rg")
        table.row("`run`, writing nothing", ms(warm_run), (warm_run - bare_shell) * 1000, 30, "ms over a bare shell")
        table.row("The first `run`", ms(first_run), first_run / rg, None, "× rg")
        table.row("Memory once indexed", "", alone, 230, "MB")
        table.row("Memory with the Python server", "", with_server, 400, "MB")
        table.row("Idle", "", idle * 100, 1, "% of a core")

        if options.peer:
            other = driver.Peer([part.format(root=root) for part in shlex.split(options.peer)], prefix="jade_")
            _, *later = (find(other, function) for function in pool[: PEER_CALLS + 1])
            other.close()
            table.row("`find` against the peer", ms(median(later)), median(later) / warm["find"], 1, "× faster", True)
        for name, seconds in (
            serena_times(options.serena, root, scratch / "serena", used).items() if options.serena else ()
        ):
            tool, title = ("edit", "Serena's edit with no check") if name == BARE_EDIT else (name, "Serena")
            table.row(f"`{tool}` against {title}", ms(seconds), seconds / warm[tool], 10, "× faster", at_least=True)
    sys.exit(bool(table.missed))


if __name__ == "__main__":
    main()
