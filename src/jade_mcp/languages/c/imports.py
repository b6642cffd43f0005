"""Languages that import a file by its path: C, C++, Ruby and shell."""

from posixpath import dirname

from jade_mcp.index.imports.model import ImportTarget, Resolution, Resolver, only
from jade_mcp.platform.paths import joined
from jade_mcp.syntax.model import Import

_LOAD_PATH_FOLDERS = ("", "lib", "test", "spec")


class IncludeResolver(Resolver):
    languages = ("c", "cpp")

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        if imported.kind != "system" and (beside := joined(dirname(path), imported.module)) in self.files:
            return [ImportTarget(beside, "*")]
        found = self.files.ending_with(imported.module)
        if imported.kind == "system":
            # A compat/string.h must not pass for the system's.
            found = [
                each for each in found if "/" in imported.module or f"/{each}".endswith(f"/include/{imported.module}")
            ]
        return only(found, "*")


class RubyResolver(Resolver):
    languages = ("ruby",)

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        file = imported.module.removesuffix(".rb") + ".rb"
        if imported.kind == "relative":
            return [ImportTarget(beside, "*")] if (beside := joined(dirname(path), file)) in self.files else None
        file = file.removeprefix("./")
        roots = {each: each.removesuffix(file).rstrip("/") for each in self.files.ending_with(file)}
        return only((each for each, root in roots.items() if root.rpartition("/")[2] in _LOAD_PATH_FOLDERS), "*")


class ShellResolver(Resolver):
    languages = ("shell",)

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        """From the script's folder or from the root, since the working directory is unknown."""
        if imported.module.startswith(("/", "~")):
            return []
        beside = joined(dirname(path), imported.module)
        if imported.kind == "relative" and beside in self.files:
            return [ImportTarget(beside, "*")]
        return only(filter(self.files.__contains__, (beside, joined("", imported.module))), "*")
