"""Jade with the servers of TypeScript, Go and Rust: on large projects, from cold, and over many modules."""

import os
import random
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks import corpus, driver, workload
from benchmarks.measuring import (
    Table,
    checked_call,
    family,
    median,
    megabytes,
    ms,
    reported_edit,
    timed,
    wait_until_indexed,
)

MODULES = 24
CALLS = 6
# About what a model takes between reading a file and sending its edit.
THINKING_SECONDS = 5
UNDEFINED = "undefined_name"


class LargeProject(NamedTuple):
    """`header` matches a function's one-line header, and its name. `breaking` is a statement that uses `{}`."""

    name: str
    fetch: Callable[[], Path]
    files: str
    header: str
    breaking: str


class Subject(NamedTuple):
    """A function whose name is declared once. `holders` are the other files that hold the name."""

    name: str
    path: str
    header: str
    holders: list[str]


TYPESCRIPT = LargeProject(
    "effect 3.17.7",
    lambda: corpus.npm_source("effect", "3.17.7"),
    "src/**/*.ts",
    r"(?m)^export (?:function |const )(\w+)(?: = )?[(<].*(?:\)|=>|: \w+) \{\n",
    "  {}()\n",
)
GO = LargeProject(
    "x/tools 0.36.0",
    lambda: corpus.go_module("golang.org/x/tools", "v0.36.0"),
    "**/*.go",
    r"(?m)^func ([A-Z]\w+)\(.* \{\n",
    "\t{}()\n",
)
SMALL = {
    "TypeScript": (
        {"tsconfig.json": "{}", "package.json": "{}"},
        "price.ts",
        "export function price(): number {\n  return 100;\n}\n",
    ),
    "Rust": (
        {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n', ".gitignore": "Cargo.lock\n"},
        "src/lib.rs",
        "pub fn price() -> u32 {\n    100\n}\n",
    ),
}


def search_path() -> str:
    """PATH, after the place where `scripts/install-toolchains` puts the servers."""
    toolchains = Path(os.environ.get("JADE_TOOLCHAINS") or corpus.CACHE.parent / "jade-toolchains")
    return f"{toolchains / 'bin'}{os.pathsep}{os.environ['PATH']}"


def start(root: Path) -> driver.Peer:
    return driver.jade(root, root.with_name(f"{root.name}-state"), env={"PATH": search_path()})


def replacing(path: str, old: str, new: str) -> dict:
    return {"edits": [{"op": "replace_text", "path": path, "oldText": old, "newText": new}]}


def many_modules(table: Table, scratch: Path) -> None:
    files = {}
    for number in range(MODULES):
        files[f"m{number}/go.mod"] = f"module example.com/m{number}\n\ngo 1.21\n"
        files[f"m{number}/a.go"] = 'package a\n\nimport "fmt"\n\nfunc A() string {\n\treturn fmt.Sprint(100)\n}\n'
    peer, counts, sizes, seconds = start(corpus.written(scratch / "modules", files)), [], [], []
    for number in range(MODULES):
        seconds.append(reported_edit(peer, replacing(f"m{number}/a.go", "100", UNDEFINED), UNDEFINED).seconds)
        members = family(peer.process.pid)
        counts.append(sum(map(_is_gopls, members)))
        sizes.append(megabytes(members))
    peer.close()
    measured = f"{ms(median(seconds))} each; at most {max(sizes):.0f} MB"
    table.row(f"One edit in each of {MODULES} Go modules", measured, max(counts), 8, "running")


def first_edits(table: Table, scratch: Path) -> None:
    for language, (config, path, text) in SMALL.items():
        peer = start(corpus.written(scratch / language, {**config, path: text}))
        _first_edit(table, peer, f"a small {language} project", replacing(path, "100", UNDEFINED), UNDEFINED, True)
        peer.close()


def large_project(table: Table, scratch: Path, project: LargeProject) -> None:
    root = corpus.working_copy(project.fetch(), scratch / re.sub(r"\W", "-", project.name))
    first, *subjects = _subjects(root, project)
    few = [each for each in subjects if len(each.holders) <= 6][:CALLS]
    many = sorted(subjects, key=lambda each: -len(each.holders))[:3]
    rg = median(timed(lambda it=it: workload.ripgrep(root, it.name, False)) for it in few)
    table.yardstick(f"rg on {project.name}", rg)

    def row(name: str, seconds: float) -> None:
        table.row(f"{project.name}: {name}", ms(seconds), seconds / rg, None, "× rg")

    def breaking(each: Subject) -> dict:
        return replacing(each.path, each.header, each.header + project.breaking.format(f"undefined_{each.name}"))

    def references(each: Subject) -> float:
        return checked_call(peer, "references", {"path": each.path, "symbolName": each.name}, " file", "· exact ·")

    def undone(edit: dict, error: str) -> float:
        seconds = reported_edit(peer, edit, error).seconds
        peer.call("revert", {"checkpointId": "r1"})
        return seconds

    peer = start(root)
    wait_until_indexed(peer)
    row("spawn to the full index", time.perf_counter() - peer.spawned_at)
    row("`find`", median(checked_call(peer, "find", {"query": it.name}, it.path) for it in few))
    row("`grep`", median(checked_call(peer, "grep", {"query": it.name}, "complete") for it in few))
    _first_edit(table, peer, project.name, breaking(first), f"undefined_{first.name}", project is TYPESCRIPT)
    peer.call("revert", {"checkpointId": "r1"})
    references(first)
    row("`references` of a name in up to six files", median(map(references, few)))
    row("`references` of a much-used name", median(map(references, many)))
    row("an edit inside a body", median(undone(breaking(it), f"undefined_{it.name}") for it in few))
    renamed = (replacing(it.path, it.header, it.header.replace(it.name, f"{it.name}Renamed", 1)) for it in many)
    row("an edit that breaks such a name's callers", median(undone(each, " new error") for each in renamed))
    table.row(f"{project.name}: memory with its server", "", megabytes(family(peer.process.pid)), None, "MB")
    peer.close()


def _first_edit(table: Table, peer: driver.Peer, where: str, edit: dict, error: str, preloads: bool) -> None:
    """There is a target only where a read starts the server."""
    peer.call("read_range", {"path": edit["edits"][0]["path"]})
    time.sleep(THINKING_SECONDS)
    seconds, at_once, _ = reported_edit(peer, edit, error)
    name = f"The first edit in {where}, {THINKING_SECONDS} s after a read"
    table.row(name, f"error told after {ms(seconds)}", int(not at_once), 0 if preloads else None, "late")


def _subjects(root: Path, project: LargeProject) -> list[Subject]:
    """In a fixed shuffled order. Each is called from another file."""
    paths = (file.relative_to(root).as_posix() for file in sorted(root.glob(project.files)) if file.is_file())
    texts = {path: (root / path).read_text(errors="replace") for path in paths if "testdata" not in path}
    declaration = re.compile(r"\b(?:function|const|func(?: \([^)]*\))?) (\w+)")
    declared = Counter(name for text in texts.values() for name in declaration.findall(text))
    callers = defaultdict(set)
    for path, text in texts.items():
        for name in set(re.findall(r"(?m)^[^/*\"`\n]*?\.(\w+)\(", text)):
            callers[name].add(path)
    found = [
        Subject(match[1], path, match[0], sorted(callers[match[1]] - {path}))
        for path, text in texts.items()
        for match in re.finditer(project.header, text)
        if declared[match[1]] == 1 and len(match[1]) > 9 and callers[match[1]] - {path} and "//go:build" not in text
    ]
    random.Random(7).shuffle(found)
    return found


def _is_gopls(pid: int) -> bool:
    """The one that Jade started has a helper of its own, with more words in its command."""
    try:
        return Path(f"/proc/{pid}/cmdline").read_bytes().endswith(b"/gopls\0")
    except OSError:
        return False
