"""The files that a shell script sources."""

from posixpath import dirname

from jade_mcp.index.imports.model import ImportResolver, ImportTarget, Resolution, only
from jade_mcp.platform.paths import joined
from jade_mcp.syntax.model import Import


class ShellResolver(ImportResolver):
    """Looks from the script's folder and from the root, since the working directory is unknown."""

    languages = ("shell",)

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        if imported.module.startswith(("/", "~")):
            return []
        beside = joined(dirname(path), imported.module)
        if imported.kind == "relative" and beside in self.files:
            return [ImportTarget(beside, "*")]
        return only(filter(self.files.__contains__, (beside, joined("", imported.module))), "*")


RESOLVER = ShellResolver
