"""Where a package that a Go file lacks may come from, and which of its imports nothing needs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from posixpath import dirname

from jade_mcp.editing.import_rules import Ground, ImportChoice, ImportRules
from jade_mcp.editing.statements import NameUse
from jade_mcp.languages.go.imports import GoResolver
from jade_mcp.languages.go.source_file import GoFile, ImportSpec, is_standard, usual_name
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import text_of

# The standard packages whose name no other one has. The server knows the rest.
_STANDARD = """bufio bytes cmp context errors flag fmt io log maps math net os reflect regexp runtime slices sort
    strconv strings sync testing time unicode encoding/json io/fs log/slog net/http net/url os/exec
    path/filepath sync/atomic"""


class GoImporter(ImportRules):
    """Knows the common standard packages and the project's habits."""

    languages = ("go",)

    def _file(self) -> GoFile:
        return GoFile(self.sketch.parsed(self.path))

    def _local(self, spec: ImportSpec) -> str:
        found = GoResolver(self.sketch.tree).resolve(self.path, Import(spec.path), "")
        return spec.alias or (self.sketch.outline(found[0].path).package if found else usual_name(spec.path))

    def unbound(self) -> dict[str, list[NameUse]]:
        file, found = self._file(), defaultdict(list)
        beside = (
            self.sketch.outline(each)
            for each in self.sketch.tree.listing.by_folder[dirname(self.path)]
            if each.endswith(".go")
        )
        known = {
            each.name
            for outline in beside
            if outline.package == file.package
            for each in outline.declarations
            if not each.container
        }
        known |= set(map(self._local, file.imports))
        for use in file.uses:
            if use.name not in known and file.member(use):
                found[use.name].append(use)
        return found

    def candidates(self, name: str, uses: Sequence[NameUse]) -> Iterator[ImportChoice]:
        member = f"{name}.{text_of(self._file().member(uses[0]))}"
        habits = [
            (each.module, alias)
            for path in self.near(name)
            for each in self.sketch.outline(path).imports
            if ((alias := "".join(local for _, local in each.names)) or usual_name(each.module)) == name
            and member in self.sketch.text(path)
        ]
        # Another package of the same name, from which other files take this very member, is the likelier.
        for path in _STANDARD.split() if all(is_standard(each) for each, _ in habits) else ():
            if usual_name(path) == name:
                yield self._choice(path, "", Ground.STANDARD_MODULE)
        yield from (self._choice(path, alias, Ground.HABIT) for path, alias in habits)

    def _choice(self, path: str, alias: str, ground: Ground) -> ImportChoice:
        return ImportChoice(
            " ".join(filter(None, ["import", alias, f'"{path}"'])), ground, 0, partial(self._add, path, alias)
        )

    def _add(self, path: str, alias: str) -> None:
        self.sketch.edit(self.path, [self._file().with_import(path, alias)])

    def unused(self) -> dict[str, int]:
        file = self._file()
        # A package need not be called as its path ends, so a qualifier with no import may be an outside one's.
        specs = [
            each
            for each in file.imports
            if each.alias not in ("_", ".") and each.path != "C" and not file.of(self._local(each))
        ]
        is_sure = not specs or not self.unbound()
        return {
            self._local(each): file.parsed.span(each.node).start
            for each in specs
            if is_sure or each.alias or is_standard(each.path)
        }

    def drop(self, names: Sequence[str]) -> None:
        while spec := next((each for each in self._file().imports if self._local(each) in names), None):
            self.sketch.edit(self.path, [self._file().without_import(spec)])


IMPORTER = GoImporter
