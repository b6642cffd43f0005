"""C#'s `using`."""

from jade_mcp.languages.jvm.imports import JvmResolver


class CSharpResolver(JvmResolver):
    """Finds names as on the JVM, and also in every namespace around the file's own."""

    languages = ("csharp",)

    def _scopes(self, package: str) -> list[str]:
        parts = package.split(".")
        return [".".join(parts[:length]) for length in range(len(parts), -1, -1)]


RESOLVER = CSharpResolver
