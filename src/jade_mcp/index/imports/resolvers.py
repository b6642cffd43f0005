"""The resolver for each file."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from jade_mcp.index.imports.model import ImportResolver, SourceSet
from jade_mcp.syntax.language import language_of

ResolverKinds = Sequence[type[ImportResolver]]


def kind_for(kinds: ResolverKinds, path: str, head: str = "") -> type[ImportResolver] | None:
    language = language_of(path, head)
    return next((kind for kind in kinds if language.name in kind.languages), None) if language else None


@dataclass
class Resolvers:
    """One of each kind for one tree, built when first needed."""

    kinds: ResolverKinds
    tree: SourceSet
    _built: dict[type[ImportResolver], ImportResolver] = field(default_factory=dict)

    def of_kind(self, kind: type[ImportResolver]) -> ImportResolver:
        if kind not in self._built:
            self._built[kind] = kind(self.tree)
        return self._built[kind]

    def of(self, path: str) -> ImportResolver | None:
        is_script = "." not in path.rpartition("/")[2]
        kind = kind_for(self.kinds, path, self.tree.text(path) if is_script else "")
        return self.of_kind(kind) if kind else None
