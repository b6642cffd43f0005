"""PHP's `use`, `include` and `require`."""

from jade_mcp.index.imports.model import Resolution
from jade_mcp.languages.jvm.imports import JvmResolver
from jade_mcp.languages.shell.imports import ShellResolver
from jade_mcp.syntax.model import Import


class PhpResolver(JvmResolver):
    """Finds classes as on the JVM, and included files as a shell would."""

    languages = ("php",)

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        if imported.kind in ("include", "relative"):
            return ShellResolver(self.tree).resolve(path, imported, name)
        found = super().resolve(path, imported, name)
        # What follows a class's name is a namespace of the same name, never a member.
        return found and [each for each in found if "." not in each.name]


RESOLVER = PhpResolver
