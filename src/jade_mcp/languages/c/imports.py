"""The `#include` of C and C++."""

from posixpath import dirname

from jade_mcp.index.imports.model import ImportResolver, ImportTarget, Resolution, only
from jade_mcp.platform.paths import joined
from jade_mcp.syntax.model import Import


class IncludeResolver(ImportResolver):
    """Looks beside the file, then for the one path that ends as the include does."""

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


RESOLVER = IncludeResolver
