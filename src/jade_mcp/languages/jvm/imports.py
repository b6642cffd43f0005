"""Java, Kotlin and Scala, which import a declaration by its qualified name."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import ClassVar

from jade_mcp.index.imports.model import ImportResolver, Resolution, bindings, only
from jade_mcp.index.words import mentioned
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.model import Import


class JvmResolver(ImportResolver):
    """Finds a name by the package that each file declares, wherever the file lies."""

    languages: ClassVar[tuple[str, ...]] = ("java", "kotlin", "scala")
    reads_declarations = True

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        if name == "*" and imported.module in self._declared:
            return []  # `implied` finds what is used of it.
        parts = [*imported.module.split("."), *filter(None, [name])]
        # Scala also imports relative to the file's own package.
        for scope in ([], *([self.tree.outline(path).package.split(".")] if path.endswith(".scala") else [])):
            for length in range(len(parts) - 1, -1 if scope else 0, -1):
                if found := self._declared.get(".".join(scope + parts[:length]), {}).get(parts[length]):
                    return only(self._closest(path, found), ".".join(parts[length:]))
        return []

    def neighbours(self, path: str, name: str) -> list[str]:
        return next((self._closest(path, names[name]) for names in self._visible(path) if name in names), [])

    def implied(self, path: str) -> Iterable[str]:
        outline = self.tree.outline(path)
        bound = {local for each in outline.imports for _, local in bindings(each)}
        free = mentioned(self.tree.text(path)) - bound - {each.name for each in outline.declarations}
        used = {name for names in self._visible(path) for name in free.intersection(names)}
        return (found[0] for name in used if len(found := self.neighbours(path, name)) == 1)

    def _visible(self, path: str) -> list[dict[str, list[str]]]:
        outline = self.tree.outline(path)
        opened = [each.module for each in outline.imports if ("*", "*") in each.names]
        return [self._declared[each] for each in (*self._scopes(outline.package), *opened) if each in self._declared]

    def _scopes(self, package: str) -> list[str]:
        return [package]

    @staticmethod
    def _closest(path: str, found: list[str]) -> list[str]:
        """A module's own class hides another module's of the same name."""
        module, src, _ = f"/{path}".partition("/src/")
        return [each for each in found if src and f"/{each}".startswith(module + src)] or found

    @cached_property
    def _declared(self) -> dict[str, dict[str, list[str]]]:
        packages: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
        for path in self.files.paths:
            if (language := language_of(path)) and language.name in self.languages:
                outline = self.tree.outline(path)
                for name in {each.name for each in outline.declarations if not each.depth}:
                    packages[outline.package].setdefault(name, []).append(path)
        return dict(packages)


RESOLVER = JvmResolver
