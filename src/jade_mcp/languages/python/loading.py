"""What happens when Python modules are imported: which others they load at once, and whether that can fail."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from jade_mcp.editing.transfer import Load
from jade_mcp.index.imports.model import SourceSet
from jade_mcp.languages.python.bindings import Modules
from jade_mcp.platform.paths import is_under, joined, parents
from jade_mcp.workspace.positions import indentation

_NOT_AT_ONCE = re.compile(r"\s*(?:def |async def |if (?:\w+\.)?TYPE_CHECKING\b|if __name__ ==)")


def loads(modules: Modules, tree: SourceSet, path: str) -> Iterator[Load]:
    imports = tree.outline(path).imports
    lines = tree.text(path).split("\n") if imports else []
    for imported in imports:
        for name, _ in imported.names if _runs_at_once(lines, imported.line) else ():
            if target := modules.reach(path, imported.module, name):
                yield from (Load(each, imported.line) for each in _packages(tree, target.path, path))
                yield Load(target.path, imported.line, target.name)


def _packages(tree: SourceSet, path: str, importer: str) -> list[str]:
    """Those that are loaded on the way to `path`, outermost first. The importer's own have begun to load already."""
    folders = (each for each in reversed(parents(path)) if not is_under(importer, each))
    return [file for each in folders if (file := joined(each, "__init__.py")) in tree.listing and file != path]


def _runs_at_once(lines: list[str], number: int) -> bool:
    margin = len(indentation(lines[number - 1]))
    for line in reversed(lines[: number - 1]) if margin else ():
        if line.strip() and line.lstrip()[0] not in "#)" and len(indentation(line)) < margin:
            if _NOT_AT_ONCE.match(line):
                return False
            if not (margin := len(indentation(line))):
                break
    return True


class Rehearsal:
    """Plays an import through, to find the names that are taken from a module before it has bound them."""

    def __init__(self, tree: SourceSet, loads_of: Callable[[SourceSet, str], list[Load]]) -> None:
        self._tree, self._loads = tree, cache(lambda path: loads_of(tree, path))

    def too_early(self, entry: str) -> set[str]:
        # The line that each module has got to, or None once it is through.
        reached: dict[str, int | None] = {}
        found = set()

        def load(path: str) -> None:
            if path in reached:
                return
            reached[path] = 0
            for target, line, name in self._loads(path):
                reached[path] = line
                load(target)
                if name and (at := reached[target]) is not None and not self._is_bound(target, name, at):
                    found.add(name)
            reached[path] = None

        for path in [*_packages(self._tree, entry, ""), entry]:
            load(path)
        return found

    def _is_bound(self, path: str, name: str, line: int) -> bool:
        outline = self._tree.outline(path)
        declared = any(each.name == name and not each.depth and each.line < line for each in outline.declarations)
        return declared or any(
            local in (name, "*") for each in outline.imports if each.line < line for _, local in each.names
        )
