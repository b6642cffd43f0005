"""Rust: `mod` declarations, and `use` paths followed down the module tree."""

import re
from functools import cached_property
from posixpath import basename, dirname

from jade_mcp.index.imports.model import ImportResolver, ImportTarget, Resolution, only
from jade_mcp.platform.paths import joined, parents, relative
from jade_mcp.syntax.model import Import

_OWNS_ITS_FOLDER = ("mod.rs", "lib.rs", "main.rs", "build.rs")
_FOLDERS_OF_CRATES = ("tests", "examples", "benches", "src/bin")
_SECTION = r"""(?ms)^\[{}\](?:(?!^\[).)*?^{}\s*=\s*["']([^"']+)"""


class RustResolver(ImportResolver):
    """Walks the module tree from a crate's root file."""

    languages = ("rust",)
    configuration = r"Cargo\.toml"
    reads_declarations = True
    declaring_kinds = ("mod",)

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        if imported.kind == "path":
            target = joined(dirname(path), imported.module)
            return [ImportTarget(target, "")] if target in self.files else None
        segments = [each for each in imported.module.split("::") if each]
        if imported.kind == "mod":
            return only(self._children(path, "/".join(segments)), "") or None
        segments += [name] if name not in ("", "self") else []
        current: str | None = path
        if segments[0] == "crate":
            current = self.crate_root(path)
        elif segments[0] not in ("self", "super") and not self._children(path, segments[0]):
            roots = self._crates.get(segments[0], [])
            return self._descend(roots[0], segments[1:]) if len(roots) == 1 else only(roots, "")
        while current and segments and segments[0] in ("crate", "self", "super"):
            current = self._parent(current) if segments.pop(0) == "super" else current
        return self._descend(current, segments) if current else None

    def _descend(self, current: str, segments: list[str]) -> Resolution:
        for number, segment in enumerate(segments):
            children = self._children(current, segment)
            if len(children) != 1:
                return None if children else [ImportTarget(current, ".".join(segments[number:]))]
            current = children[0]
        return [ImportTarget(current, "")]

    def _children(self, path: str, name: str) -> list[str]:
        folder = (
            dirname(path) if basename(path) in _OWNS_ITS_FOLDER or self._is_root(path) else path.removesuffix(".rs")
        )
        return [each for each in (joined(folder, f"{name}.rs"), joined(folder, name, "mod.rs")) if each in self.files]

    def _is_root(self, path: str) -> bool:
        crate = next((folder for folder in parents(path) if joined(folder, "Cargo.toml") in self.files), "")
        is_library = any(path in roots for roots in self._crates.values())
        return is_library or dirname(path) in (joined(crate, each) for each in _FOLDERS_OF_CRATES)

    def _parent(self, path: str) -> str | None:
        if basename(path) in ("lib.rs", "main.rs"):
            return None
        module = dirname(path) if basename(path) == "mod.rs" else path.removesuffix(".rs")
        folder, name = dirname(module), basename(module)
        siblings = [each for each in self.files.by_folder.get(folder, ()) if each.endswith(".rs") and each != path]
        owners = [each for each in siblings if basename(each) in _OWNS_ITS_FOLDER or self._is_root(each)]
        for owner in [*owners, *filter(self.files.__contains__, [f"{folder}.rs"])]:
            if any(each.kind == "mod" and each.module == name for each in self.tree.outline(owner).imports):
                return owner
        # Declared inside a macro, or not at all.
        usual = (joined(folder, "mod.rs"), f"{folder}.rs", joined(folder, "lib.rs"))
        return None if self._is_root(path) else next((each for each in usual if each in self.files), None)

    def module_path(self, path: str) -> list[str]:
        """The names from the crate's root down to the file's module."""
        root = self.crate_root(path)
        module = dirname(path) if basename(path) == "mod.rs" else path.removesuffix(".rs")
        return [] if root == path else relative(module, dirname(root)).split("/")

    def crate_root(self, path: str) -> str:
        seen = {path}
        while (parent := self._parent(path)) and parent not in seen:
            seen.add(path := parent)
        return path

    @cached_property
    def _crates(self) -> dict[str, list[str]]:
        """Each library's name in code, and its root file."""
        crates: dict[str, list[str]] = {}
        for manifest in self.files.by_name.get("Cargo.toml", ()):
            text = self.tree.text(manifest)
            name = re.search(_SECTION.format("lib", "name"), text) or re.search(
                _SECTION.format("package", "name"), text
            )
            location = re.search(_SECTION.format("lib", "path"), text)
            if name and (root := joined(dirname(manifest), location[1] if location else "src/lib.rs")) in self.files:
                crates.setdefault(name[1].replace("-", "_"), []).append(root)
        return crates


RESOLVER = RustResolver
