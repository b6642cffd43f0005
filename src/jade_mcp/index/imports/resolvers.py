"""The resolver for each file."""

from jade_mcp.index.imports.model import Resolver, SourceSet
from jade_mcp.languages.c.imports import IncludeResolver, RubyResolver, ShellResolver
from jade_mcp.languages.go.imports import GoResolver
from jade_mcp.languages.jvm.imports import CSharpResolver, JvmResolver, PhpResolver
from jade_mcp.languages.node.imports import NodeResolver
from jade_mcp.languages.python.imports import PythonResolver
from jade_mcp.languages.rust.imports import RustResolver
from jade_mcp.syntax.language import language_of

RESOLVERS: tuple[type[Resolver], ...] = (
    PythonResolver,
    NodeResolver,
    GoResolver,
    RustResolver,
    JvmResolver,
    CSharpResolver,
    PhpResolver,
    IncludeResolver,
    RubyResolver,
    ShellResolver,
)


def resolver_kind(path: str, head: str = "") -> type[Resolver] | None:
    language = language_of(path, head)
    return next((kind for kind in RESOLVERS if language.name in kind.languages), None) if language else None


class Resolvers:
    """One of each kind for one tree, built when first needed."""

    def __init__(self, tree: SourceSet) -> None:
        self.tree = tree
        self._built: dict[type[Resolver], Resolver] = {}

    def of_kind(self, kind: type[Resolver]) -> Resolver:
        if kind not in self._built:
            self._built[kind] = kind(self.tree)
        return self._built[kind]

    def of(self, path: str) -> Resolver | None:
        is_script = "." not in path.rpartition("/")[2]
        kind = resolver_kind(path, self.tree.text(path) if is_script else "")
        return self.of_kind(kind) if kind else None
