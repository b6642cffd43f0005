"""Ruby's `require` and `require_relative`."""

from posixpath import dirname

from jade_mcp.index.imports.model import ImportResolver, ImportTarget, Resolution, only
from jade_mcp.platform.paths import joined
from jade_mcp.syntax.model import Import

_LOAD_PATH_FOLDERS = ("", "lib", "test", "spec")


class RubyResolver(ImportResolver):
    """Looks beside the file, or in the folders that are usually on the load path."""

    languages = ("ruby",)

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        file = imported.module.removesuffix(".rb") + ".rb"
        if imported.kind == "relative":
            return [ImportTarget(beside, "*")] if (beside := joined(dirname(path), file)) in self.files else None
        file = file.removeprefix("./")
        roots = {each: each.removesuffix(file).rstrip("/") for each in self.files.ending_with(file)}
        return only((each for each, root in roots.items() if root.rpartition("/")[2] in _LOAD_PATH_FOLDERS), "*")


RESOLVER = RubyResolver
