"""Compare Jade's Python import graph with an independent reading by `ast` and Python's own path finder.

    python benchmarks/import_graph_check.py ROOT [FOLDER...]

FOLDERs are what the project puts on `sys.path` besides ROOT: for Django, `tests`. Nothing in ROOT is run.
Exits 1 unless Jade has at least 99% of the edges and no false one.
"""

import ast
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator
from functools import cache
from importlib.machinery import FileFinder, ModuleSpec, SourceFileLoader
from pathlib import Path

from jade_mcp.tools.session import Session

Edge = tuple[str, str]
SHOWN = 20


@cache
def finder(folder: str) -> FileFinder:
    return FileFinder(folder, (SourceFileLoader, [".py"]))


def find(parts: list[str], folders: list[str]) -> ModuleSpec | None:
    """As the import system would, but without importing the packages on the way."""
    spec = None
    for part in parts:
        found = [each for folder in folders if (each := finder(folder).find_spec(part))]
        if not found:
            return None
        spec = next((each for each in found if each.loader), found[0])
        folders = list(spec.submodule_search_locations or ())
    return spec


def imported_files(file: Path, tree: ast.AST, search_path: list[str]) -> Iterator[str]:
    """`from a import b` counts as an import of `a.b` if that is a module, and else of `a`."""
    base = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
    folders = [str(base), *search_path]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            specs = [find(each.name.split("."), folders) for each in node.names if not is_standard(each.name)]
        elif isinstance(node, ast.ImportFrom) and (node.level or not is_standard(node.module or "")):
            parts, start = node.module.split(".") if node.module else [], folders
            if node.level:
                package = file.parents[node.level - 1]
                parts, start = [package.name, *parts], [str(package.parent)]
            specs = [find([*parts, each.name], start) for each in node.names]
            specs = [spec if spec and spec.origin else find(parts, start) for spec in specs]
        else:
            continue
        yield from (spec.origin for spec in specs if spec and spec.origin and spec.origin != str(file))


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def by_ast(root: Path, search_path: list[str]) -> tuple[set[str], set[Edge]]:
    """The files that `ast` can read, and their edges."""
    read, edges = set(), set()
    warnings.simplefilter("ignore")
    for file in root.rglob("*.py"):
        try:
            tree = ast.parse(file.read_bytes())
        except (SyntaxError, ValueError):
            continue
        path = os.path.relpath(file, root)
        read.add(path)
        edges |= {(path, os.path.relpath(target, root)) for target in imported_files(file, tree, search_path)}
    return read, edges


def by_jade(root: Path) -> set[Edge]:
    with tempfile.TemporaryDirectory() as state:
        os.environ.setdefault("JADE_STATE_DIR", state)
        session = Session(root)
        try:
            if not session.worktree.reading.index.wait(1800):
                raise SystemExit("the index was not built in time")
            return {
                (path, target)
                for path, targets in session.worktree.reading.imports.edges().items()
                for target in targets
            }
        finally:
            session.close()


def main() -> None:
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    root = Path(sys.argv[1]).resolve()
    read, expected = by_ast(root, [str(root / folder) for folder in ["", *sys.argv[2:]]])
    if not expected:
        raise SystemExit(f"no Python file in {root} imports another")
    found = {edge for edge in by_jade(root) if edge[0] in read}
    for label, edges in (("missing", expected - found), ("false", found - expected)):
        for path, target in sorted(edges)[:SHOWN]:
            print(f"{label}: {path} -> {target}")
    agreed, false = len(expected & found), len(found - expected)
    print(f"{len(read):,} files: {agreed:,} of {len(expected):,} edges ({agreed / len(expected):.2%}), {false} false")
    raise SystemExit(int(agreed < 0.99 * len(expected) or false > 0))


if __name__ == "__main__":
    main()
