"""How the cost of an edit grows: with the number of edits in a call, and with the size of the file."""

import re
import time
from collections.abc import Iterable
from pathlib import Path

import tree_sitter
import tree_sitter_python

from benchmarks import corpus, driver
from benchmarks.measuring import Table, checked_call, median, ms, reported_edit, wait_until_indexed

FEW_EDITS, MANY_EDITS = 100, 1000
LARGE_FILE_BYTES = 2_000_000
LARGE_FILE_EDITS = 3


def parse_seconds(texts: Iterable[bytes]) -> float:
    """The processor time that tree-sitter takes to parse this Python, and nothing else."""
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_python.language()))
    began = time.process_time()
    for text in texts:
        parser.parse(text)
    return time.process_time() - began


def symbol_edits(table: Table, scratch: Path) -> None:
    """One `apply` replaces every function of a file, so the file grows with the number of edits."""

    def function(name: str, sign: str) -> str:
        return f"def {name}(x):\n    return x {sign} 1\n"

    counts = {"warm": 1, "few": FEW_EDITS, "many": MANY_EDITS}
    names = {stem: [f"{stem}_{number}" for number in range(count)] for stem, count in counts.items()}
    files = {f"{stem}.py": "\n\n".join(function(name, "+") for name in each) for stem, each in names.items()}
    root = corpus.written(scratch / "symbols", files)
    peer, seconds = driver.jade(root, scratch / "symbols-state"), {}
    peer.call("diagnostics", {"path": "warm.py"})
    for stem, each in names.items():
        op = {"op": "replace_symbol", "path": f"{stem}.py"}
        edits = [{**op, "symbolName": name, "newText": function(name, "-")} for name in each]
        seconds[stem] = checked_call(peer, "apply", {"edits": edits}, "checked: pyrefly · no new errors")
        assert (root / f"{stem}.py").read_text() == files[f"{stem}.py"].replace("+", "-")
    peer.close()
    few, many = seconds["few"], seconds["many"]
    table.row("Symbol edits in one file, 100 → 1,000", f"{ms(few)} → {ms(many)}", many / few, 12, "×")


def large_file(table: Table, scratch: Path) -> None:
    """The file is Django's modules, end to end."""
    text = ""
    for file in sorted((corpus.sdist("Django", "5.2.7") / "django").rglob("*.py")):
        module = file.read_text(encoding="utf-8")
        if len(text.encode()) + len(module.encode()) > LARGE_FILE_BYTES:
            break
        text += "" if "__future__" in module else module + "\n"
    lines = [line for line in re.findall(r"(?m)^def \w+\(.*\):\n", text)[::10] if text.count(line) == 1]
    parse = median(parse_seconds([text.encode()]) for _ in range(3))
    table.yardstick("parsing a 2 MB Python file", parse)
    peer = driver.jade(corpus.written(scratch / "large", {"large.py": text}), scratch / "large-state")
    wait_until_indexed(peer)
    peer.call("diagnostics", {"path": "large.py"})
    own, whole, checked = [], [], 0
    for number, line in enumerate(lines[:: len(lines) // LARGE_FILE_EDITS][:LARGE_FILE_EDITS]):
        edit = {"op": "replace_text", "path": "large.py", "oldText": line, "newText": f"{line}    undefined_{number}\n"}
        seconds, at_once, cpu = reported_edit(peer, {"edits": [edit]}, f"`undefined_{number}`")
        own.append(cpu)
        whole.append(seconds)
        checked += at_once
    peer.close()
    table.row("A one-line edit in it: Jade's processor time", ms(median(own)), median(own) / parse, 2, "× that parse")
    measured = f"{ms(median(whole))}; {checked} of {len(whole)} in the edit's own reply"
    table.row("The same, until pyrefly's errors are told", measured, median(whole) / parse, None, "× that parse")
