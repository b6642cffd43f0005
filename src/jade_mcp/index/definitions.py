"""A name as one file sees it: its own declarations, then its imports, through re-exports and into dependencies."""

import re
from dataclasses import dataclass, field
from functools import cache

from jade_mcp.errors import JadeError
from jade_mcp.index.dependencies import PREFIX, Dependency, DependencySources
from jade_mcp.index.imports.model import ImportResolver, ImportTarget, ResolverKinds, Resolvers, SourceSet, bindings
from jade_mcp.index.index import Index
from jade_mcp.index.layout import Layout, PathTable
from jade_mcp.index.lookup import DependencyTable, Fit, Hit, kinds_meant, look_up
from jade_mcp.syntax.language import Language, language_of
from jade_mcp.syntax.model import Declaration, Import, Outline
from jade_mcp.syntax.outline import outline as parse
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import decode

_TYPE_NAME = re.compile(r"(?<![\w.])(?:[a-z_]\w*+(?:\.|::))?_?[A-Z]\w*+(?:\.[A-Z]\w*)?")
_MOST_TYPE_NAMES = 60
_MOST_QUALIFIERS = 8
_MOST_STEPS = 400


@dataclass
class Definitions:
    """Finds what a name means from the syntax and the imports alone, without a language server."""

    index: Index
    layout: Layout
    sources: DependencySources
    kinds: ResolverKinds

    def resolve(self, source: Source, name: str, line: int = 0) -> list[Hit]:
        """The declarations that the dotted `name` means in this file, at `line` if one is given."""
        if source.path.startswith(PREFIX):
            walk = _dependency_walk(self.kinds, self.sources.split(source.path)[0])
        else:
            walk = _Walk(self._resolvers(), self.sources)
        path, outline = source.path.removeprefix(PREFIX), self.index.outline(source)
        used = re.compile(rf"(?<![\w$])((?:[\w$]++(?:\.|::)){{1,8}}){re.escape(name)}(?![\w$])")
        on_line = used.findall(source.lines.line(line)) if 0 < line <= source.lines.count else []
        qualified = [f"{each.replace('::', '.')}{name}" for each in dict.fromkeys(on_line)]
        for spelling in [*qualified, name]:
            if found := walk.seen_in(path, outline, spelling, line):
                return found
        for qualifier in list(dict.fromkeys(used.findall(source.text)))[:_MOST_QUALIFIERS]:
            if found := walk.seen_in(path, outline, f"{qualifier.replace('::', '.')}{name}", line):
                return found
        return [Hit(source.path, outline, each) for each in outline.declarations if each.name == name]

    def in_workspace(self, source: Source, name: str, line: int) -> list[Hit]:
        """What exactly this dotted name means at `line`, with no guess and no look into dependencies."""
        return _Walk(self._resolvers()).seen_in(source.path, self.index.outline(source), name, line)

    def types_used(self, source: Source, declaration: Declaration) -> list[Hit]:
        """The workspace's types that the declaration names, in order of appearance."""
        names = dict.fromkeys(_TYPE_NAME.findall(source.text, declaration.start, declaration.end))
        outline = self.index.outline(source)
        resolvers, found = self._resolvers(), {}
        for name in [*filter(None, [declaration.container]), *list(names)[:_MOST_TYPE_NAMES]]:
            spellings = (name.replace("::", "."), re.split("[.:]", name)[0])
            walks = (_Walk(resolvers).seen_in(source.path, outline, each, declaration.line) for each in spellings)
            for hit in (hit for hits in walks for hit in hits[:1] if hit.declaration.kind in kinds_meant("type")):
                found[hit.path, hit.declaration.name_start] = hit
        inside = range(declaration.start, declaration.end)
        return [hit for (path, at), hit in found.items() if path != source.path or at not in inside]

    def _resolvers(self) -> Resolvers:
        return Resolvers(self.kinds, SourceSet(self.layout.listing(), self.layout.text, self.index.indexed))


@dataclass
class _Walk:
    resolvers: Resolvers
    sources: DependencySources | None = None
    prefix: str = ""
    visited: set[tuple[str, str]] = field(default_factory=set)

    def seen_in(self, path: str, outline: Outline, name: str, line: int = 0) -> list[Hit]:
        if not name or (path, name) in self.visited or len(self.visited) > _MOST_STEPS:
            return []
        self.visited.add((path, name))
        if own := _declared(path, outline, name, line):
            return [Hit(self.prefix + path, outline, each) for each in own]
        # Every kind is asked, since the file may be of another language than the one that imports it.
        for kind in self.resolvers.kinds if name == "default" else ():
            if default := re.search(kind.default_export, self.resolvers.tree.text(path)):
                return self.seen_in(path, outline, default[1])
        resolver = self.resolvers.of(path)
        if resolver is None:
            return []
        # The last import above the line is the one in force.
        imports = sorted(outline.imports, key=lambda each: (0 < line < each.line, -each.line))
        pairs = [(each, taken, local) for each in imports for taken, local in bindings(each)]
        for imported, taken, given in pairs:
            local = given or resolver.local_name(imported)
            if f"{name}.".startswith(f"{local}."):
                rest = name[len(local) + 1 :]
                if found := self.follow(resolver, path, imported, taken, rest):
                    return found
        if found := self._among(
            [ImportTarget(each, "") for each in resolver.neighbours(path, name.partition(".")[0])], name
        ):
            return found
        for imported, taken, _ in pairs:
            if taken == "*" or not imported.names:
                targets = resolver.resolve(path, imported, taken) or ()
                if found := self._among([each for each in targets if each.name.endswith("*")], name):
                    return found
        # An attribute of a package may be a submodule that it never imports.
        first, _, rest = name.partition(".")
        if rest and path.rpartition("/")[2] in resolver.package_files:
            submodules = resolver.resolve(path, Import("."), first) or ()
            return self._among([each for each in submodules if each.path != path], rest)
        return []

    def follow(self, resolver: ImportResolver, path: str, imported: Import, taken: str, rest: str) -> list[Hit]:
        targets = resolver.resolve(path, imported, taken)
        if targets == [] and self.sources:
            return self._in_dependency(self.sources, type(resolver), imported, taken, rest)
        if targets and not rest and not targets[0].name:
            # The module itself was asked for: what it exports as a whole, or under its own name.
            return self._among(targets, "default") or self._among(targets, taken)
        return self._among(targets or [], rest)

    def _in_dependency(
        self, sources: DependencySources, kind: type[ImportResolver], imported: Import, taken: str, rest: str
    ) -> list[Hit]:
        try:
            dependency = sources.providing(kind.languages[0], imported.module)
        except JadeError:
            return []
        if dependency is None:
            return []
        walk = _dependency_walk(self.resolvers.kinds, dependency)
        if found := walk.follow(walk.resolvers.of_kind(kind), kind.outsider, imported, taken, rest):
            return found
        # Bundled, generated or laid out in a way that only its own build understands.
        fit, hits = look_up(DependencyTable(dependency), ".".join(filter(None, [taken, rest])).removeprefix("default."))
        hits = [hit for hit in hits if not hit.declaration.depth] or hits
        return hits if fit is Fit.EXACT else []

    def _among(self, targets: list[ImportTarget], rest: str) -> list[Hit]:
        hits = []
        for path, taken in targets:
            name = ".".join(filter(None, [taken.rstrip("*").rstrip("."), rest]))
            hits += self.seen_in(path, self.resolvers.tree.outline(path), name)
        return hits


def _declared(path: str, outline: Outline, name: str, line: int) -> list[Declaration]:
    """In the innermost scope around `line` that has it."""
    around = [each.qualified for each in outline.declarations if each.first_line <= line <= each.last_line]
    receiver, _, member = name.partition(".")
    if not (member and receiver in (language_of(path) or Language).self_names):
        member = name
    for qualified in [*(f"{scope}.{member}" for scope in reversed(around)), name]:
        if found := [each for each in outline.declarations if each.qualified == qualified]:
            return found
    return []


def _dependency_walk(kinds: ResolverKinds, dependency: Dependency) -> _Walk:
    inside = f"{dependency.name}/"

    def text(path: str) -> str:
        return (decode(dependency.read(path.removeprefix(inside)) or b"") or ("",))[0]

    tree = SourceSet(
        PathTable([inside + each for each in dependency.paths]), text, cache(lambda path: parse(path, text(path)))
    )
    return _Walk(Resolvers(kinds, tree), prefix=PREFIX)
