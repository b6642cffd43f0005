"""Go: an import is of every file of a package, and the files of one package see each other."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from posixpath import dirname

from jade_mcp.index.imports.model import ImportResolver, ImportTarget, Resolution, SourceSet
from jade_mcp.index.words import mentioned
from jade_mcp.languages.go.syntax import MODULE
from jade_mcp.platform.paths import is_under, joined
from jade_mcp.syntax.model import Import


class GoResolver(ImportResolver):
    """Finds a package's folder through the `go.mod` that owns its path."""

    languages = ("go",)
    configuration = r"go\.mod"
    reads_declarations = True
    imports_folders = True

    def __init__(self, tree: SourceSet) -> None:
        super().__init__(tree)
        self._declared: dict[tuple[str, str], dict[str, list[str]]] = {}

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        owners = [module for module in self._modules if is_under(imported.module, module)]
        if not owners:
            return []
        module = max(owners, key=len)
        homes = self._modules[module]
        homes = [home for home in homes if is_under(path, home)][-1:] or homes
        if len(homes) > 1:
            return None
        folder = joined(homes[0], imported.module[len(module) :].lstrip("/"))
        files = [each for each in self._sources(folder) if not each.endswith("_test.go")]
        return [ImportTarget(each, name) for each in files if self.tree.outline(each).package != "main"]

    def neighbours(self, path: str, name: str) -> list[str]:
        declaring = self._package(path).get(name, ())
        return [each for each in declaring if path.endswith("_test.go") or not each.endswith("_test.go")]

    def implied(self, path: str) -> Iterable[str]:
        own = {each.name for each in self.tree.outline(path).declarations}
        used = (mentioned(self.tree.text(path)) - own) & self._package(path).keys()
        return (found[0] for name in used if len(found := self.neighbours(path, name)) == 1)

    def local_name(self, imported: Import) -> str:
        return re.sub(r"[/.]v\d+$", "", imported.module).rpartition("/")[2].removeprefix("go-")

    def _package(self, path: str) -> dict[str, list[str]]:
        key = dirname(path), self.tree.outline(path).package
        if key not in self._declared:
            declared = self._declared[key] = defaultdict(list)
            for sibling in self._sources(key[0]):
                if (found := self.tree.outline(sibling)).package == key[1]:
                    for name in {each.name for each in found.declarations if not each.depth}:
                        declared[name].append(sibling)
        return self._declared[key]

    def _sources(self, folder: str) -> list[str]:
        return [path for path in self.files.by_folder.get(folder, ()) if path.endswith(".go")]

    @cached_property
    def _modules(self) -> dict[str, list[str]]:
        modules = defaultdict(list)
        for manifest in sorted(self.files.by_name.get("go.mod", ()), key=len):
            if declared := re.search(MODULE, self.tree.text(manifest)):
                modules[declared[1]].append(dirname(manifest))
        return modules


RESOLVER = GoResolver
