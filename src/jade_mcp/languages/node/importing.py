"""Where a name that a script lacks may come from, and which of its imports nothing needs."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from jade_mcp.editing.import_rules import Ground, ImportChoice, ImportRules
from jade_mcp.editing.statements import NameUse
from jade_mcp.index.roles import is_test
from jade_mcp.languages.node.import_block import ScriptImports
from jade_mcp.languages.node.script_file import Taken
from jade_mcp.syntax.rules import words

_STANDARD = words("assert child_process crypto events fs http https net os path readline stream url util vm zlib")
# A server has no declaration to show for these, unless their types are installed.
_GLOBALS = words(
    "undefined arguments globalThis require module exports process Buffer __dirname __filename global console "
    "setImmediate describe it test expect beforeEach afterEach beforeAll afterAll before after jest const"
)


class ScriptImporter(ImportRules):
    """Knows the project's files and habits. What only a package exports is left to the server."""

    languages = ("typescript", "tsx", "javascript")
    has_globals = True

    @cached_property
    def _imports(self) -> ScriptImports:
        return ScriptImports(self.sketch, self.path)

    def unbound(self) -> dict[str, list[NameUse]]:
        scope, found = self._imports.file(self.path).scope, defaultdict(list)
        for use in scope.uses:
            is_written = use.span.end > use.span.start and use.node.type != "comment"
            if is_written and not scope.bound.get(use.name) and use.name not in _GLOBALS:
                found[use.name].append(use)
        return found

    def candidates(self, name: str, uses: Sequence[NameUse]) -> Iterator[ImportChoice]:
        imports, text, has_habit = self._imports, self.sketch.text(self.path), False
        package_of = imports.locations.package_of
        for path, imported, taken in self.habits(name):
            target = imports.target(path, imported.module)
            is_reachable = target and package_of(target) == package_of(self.path)
            if (
                imported.kind != "export"
                and target != self.path
                and (is_reachable or not imported.module.startswith("."))
            ):
                is_own_package = is_reachable and package_of(path) != package_of(self.path)
                source = imports.source(self.path, str(target)) if imported.module.startswith(".") else imported.module
                if not is_own_package:
                    has_habit = True
                    yield self._choice(Taken(source, taken, name), uses, Ground.HABIT)
        if not has_habit and name in _STANDARD and all(text.startswith((".", "("), each.span.end) for each in uses):
            taken = "default" if name == "assert" and self._imports.file(self.path).system != "require" else ""
            yield self._choice(Taken(f"node:{name}", taken, name), uses, Ground.STANDARD_MODULE)
        for path in self.declaring(name):
            if package_of(path) == package_of(self.path) and (is_test(self.path) or not is_test(path)):
                file = imports.file(path)
                exported = [each.name for each in file.exports if each.local == name]
                exported += [name] if re.search(rf"\bexports\.{re.escape(name)} =", file.parsed.text) else []
                exported += [""] if re.search(rf"\bmodule\.exports = {re.escape(name)}\b", file.parsed.text) else []
                for each in exported[:1]:
                    yield self._choice(Taken(imports.source(self.path, path), each, name), uses, Ground.DECLARED)

    def _choice(self, new: Taken, uses: Sequence[NameUse], ground: Ground) -> ImportChoice:
        file, target = self._imports.file(self.path), self._imports.target(self.path, new.source)
        theirs = self._imports.file(target).system if target and self.sketch.language(target) in self.languages else ""
        if (
            file.system or theirs or ("" if file.is_typed else self._imports.default_system(self.path))
        ) == "require" and not file.is_typed:
            new = new._replace(form="require", name="" if new.name == "default" else new.name)
        elif all(each.is_type for each in uses) and not re.search(r"(?m)^\s*@\w", file.parsed.text):
            new = new._replace(is_type=True)
        statement = self._imports.statement(self.path, new).rstrip(";")
        return ImportChoice(statement, ground, 0, partial(self._imports.add, self.path, new))

    def unused(self) -> dict[str, int]:
        file = self._imports.file(self.path)
        # A pragma names the function that JSX calls, and documentation may link to a name.
        named = set(re.findall(r"@(?:jsx\w*|link|see) +([\w$]+)", file.parsed.text))
        named |= {"h", "Fragment"} if file.scope.of("React") else set()
        idle = (
            each
            for each in file.imports
            if each.what.local not in named and not self._imports.is_used(self.path, each.what.local)
        )
        return {each.what.local: file.parsed.span(each.node).start for each in idle}

    def drop(self, names: Sequence[str]) -> None:
        file = self._imports.file(self.path)
        self._imports.drop_all(self.path, {each.what for each in file.imports if each.what.local in names})
        if file.system == "import" and file.is_typed and not file.parsed.embedded:
            self._imports.keep_a_module(self.path)


IMPORTER = ScriptImporter
