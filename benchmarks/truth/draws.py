"""The kinds of draw. Each is a function from a seeded generator to one call, listed in `KINDS`."""

import fnmatch
import random
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from posixpath import basename, dirname, join, splitext
from typing import Any, NamedTuple

from benchmarks.truth import signatures
from jade_mcp.index.roles import is_test
from jade_mcp.scopes.process import load_languages
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.outline import outline
from jade_mcp.workspace.source import Source

_NAME = re.compile(r"(?!__\w+__$)[A-Za-z_]\w*")


class Draw(NamedTuple):
    tool: str
    arguments: dict[str, Any]


class Pool:
    """What can be drawn: the tracked files that match one of `globs`, and what those that are no tests declare."""

    def __init__(self, root: Path, tracked: Sequence[str], globs: Sequence[str]) -> None:
        self.root, self.tracked = root, set(tracked)
        self.files = sorted(path for path in tracked if any(fnmatch.fnmatch(path, glob) for glob in globs))
        self.folders = sorted({dirname(path) for path in self.files})

    @cached_property
    def symbols(self) -> list[tuple[str, Declaration]]:
        load_languages()
        sources = (Source.from_bytes(path, (self.root / path).read_bytes()) for path in self.code)
        return [
            (source.path, each)
            for source in sources
            for each in outline(source.path, source.text).declarations
            if _NAME.fullmatch(each.name) and each.kind not in ("rule", "key")
        ]

    @property
    def code(self) -> list[str]:
        return [path for path in self.files if not is_test(path)]


def rename(pool: Pool, chance: random.Random) -> Draw:
    """Any declaration, members included. The new name keeps the case, since that can decide what is exported."""
    path, symbol = chance.choice(pool.symbols)
    ending = "_TWO" if symbol.name.isupper() else "_two" if symbol.name.islower() else "Two"
    namesakes = [each for file, each in pool.symbols if (file, each.qualified) == (path, symbol.qualified)]
    which = f"@{symbol.line}" if len(namesakes) > 1 else ""
    return Draw("rename", {"symbolId": f"{path}::{symbol.qualified}{which}", "newName": symbol.name + ending})


def move(pool: Pool, chance: random.Random) -> Draw:
    """A file gets a new name, or goes to a new folder below its own, or to another folder of the pool."""
    # Nothing imports a test, so tests are drawn less often.
    path = chance.choice(pool.files if chance.random() < 0.2 else pool.code)
    folder, name = dirname(path), basename(path)
    elsewhere = [join(other, name) for other in pool.folders if join(other, name) not in pool.tracked]
    places = [join(folder, f"moved_{name}"), join(folder, "moved", name)]
    return _moved(path, chance.choice(places + chance.sample(elsewhere, min(1, len(elsewhere)))))


def move_folder(pool: Pool, chance: random.Random) -> Draw:
    """A folder gets a new name, or goes one level down."""
    folder = chance.choice([each for each in pool.folders if each])
    return _moved(folder, chance.choice([f"{folder}_moved", join(dirname(folder), "moved", basename(folder))]))


def signature(pool: Pool, chance: random.Random) -> Draw:
    """Any function, method or constructor gets a new required parameter, or has two of its own swapped."""
    while not (edit := signatures.drawn(pool.root, *chance.choice(pool.symbols), chance)):
        pass
    return Draw("apply", {"edits": [edit]})


def move_symbol(pool: Pool, chance: random.Random) -> Draw:
    """A top-level declaration goes to a new file beside its own, or as often to another file of that folder."""
    path, symbol = chance.choice([(path, each) for path, each in pool.symbols if not each.depth])
    folder, ending = dirname(path), splitext(path)[1]
    others = [each for each in pool.code if each != path and (dirname(each), splitext(each)[1]) == (folder, ending)]
    to = chance.choice([join(folder, f"moved{ending}"), *chance.sample(others, min(1, len(others)))])
    return Draw("apply", {"edits": [{"op": "move", "path": path, "symbolName": symbol.qualified, "to": to}]})


def _moved(path: str, to: str) -> Draw:
    return Draw("apply", {"edits": [{"op": "move", "path": path, "to": to}]})


KINDS: dict[str, Callable[[Pool, random.Random], Draw]] = {
    "rename": rename,
    "move": move,
    "move-folder": move_folder,
    "signature": signature,
    "move-symbol": move_symbol,
}
