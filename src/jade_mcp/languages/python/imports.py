"""Python: relative imports, and absolute ones from the folders that would be on the path."""

import sys
from functools import cache, cached_property
from importlib.machinery import FrozenImporter
from posixpath import basename, dirname

from jade_mcp.index.imports.model import ImportResolver, ImportTarget, Resolution, SourceSet, only
from jade_mcp.index.roles import Role, role_of
from jade_mcp.platform.paths import is_under, joined, parents
from jade_mcp.syntax.model import Import

_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "manage.py")
_SOURCE_FOLDERS = ("", "src", "lib", "python")
_MODULE_FILES = ("/__init__.py", ".py", "/__init__.pyi", ".pyi")


class PythonResolver(ImportResolver):
    """Works out the search path from the layout, without asking an interpreter."""

    languages = ("python",)
    configuration = r"pyproject\.toml|setup\.(?:py|cfg)|manage\.py"
    package_files = ("__init__.py",)

    def __init__(self, tree: SourceSet) -> None:
        super().__init__(tree)
        self._roots = cache(self._roots_of)

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        module = imported.module.lstrip(".")
        stem = module.replace(".", "/")
        if level := len(imported.module) - len(module):
            above = parents(path)
            found = self._take(joined(above[level - 1], stem), name) if level <= len(above) else None
            return [found] if found else None
        roots = self._roots(dirname(path), module.partition(".")[0])
        targets = [found for root in roots if (found := self._take(joined(root, stem), name))]
        targets = [target for target in targets if target.path != path]
        return only((target.path for target in targets), targets[0].name) if targets else []

    @staticmethod
    def word_for(path: str) -> str:
        stem = basename(path).partition(".")[0]
        return "" if stem == "__init__" else stem

    def _take(self, stem: str, name: str) -> ImportTarget | None:
        module = self.file_of(stem)
        is_package = module is None or basename(module).startswith("__init__.")
        if name not in ("", "*") and is_package and (submodule := self.file_of(joined(stem, name))):
            return ImportTarget(submodule, "")
        return ImportTarget(module, name) if module else None

    def file_of(self, stem: str) -> str | None:
        return next((path for ending in _MODULE_FILES if (path := f"{stem}{ending}".lstrip("/")) in self.files), None)

    def _roots_of(self, folder: str, top: str) -> list[str]:
        """The folders from which a file in `folder` could import `top`."""
        above = [each for each in (folder, *parents(folder)) if not each or f"{each}/__init__.py" not in self.files]
        if is_under(folder, joined(above[0], top)):
            return above[:1]
        if top in sys.stdlib_module_names:
            # A script's folder comes before the standard library, but not before what is built in.
            is_script = above[0] == folder and f"{folder}/__init__.py".lstrip("/") not in self.files
            built_in = top in sys.builtin_module_names or FrozenImporter.find_spec(top)
            return [folder] if is_script and not built_in and joined(folder, f"{top}.py") in self.files else []
        # A folder between the package and the project is on the path only if tests are run from it.
        near = [above[0], *(each for each in above if basename(each) in ("tests", "test", "src"))]
        near += [joined(each, inner) for each in above if each in self.projects for inner in _SOURCE_FOLDERS]
        for roots in (near, self._installable):
            if holding := [root for root in dict.fromkeys(roots) if self.file_of(joined(root, top))]:
                return holding
        return [root for root in dict.fromkeys(near + self._installable) if joined(root, top) in self.files.folders]

    @cached_property
    def projects(self) -> set[str]:
        folders = {dirname(path) for name in _MANIFESTS for path in self.files.by_name.get(name, ())}
        return {"", *(folder for folder in folders if f"{folder}/__init__.py" not in self.files)}

    @cached_property
    def _installable(self) -> list[str]:
        projects = sorted(folder for folder in self.projects if role_of(joined(folder, "_.py")) is Role.SOURCE)
        roots = (joined(folder, inner) for folder in projects for inner in _SOURCE_FOLDERS)
        return [root for root in roots if root in self.files.folders and f"{root}/__init__.py" not in self.files]


RESOLVER = PythonResolver
