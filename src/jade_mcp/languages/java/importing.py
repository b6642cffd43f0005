"""Which imports of a Java file nothing needs. jdtls names none while the file has an error."""

import re
from collections.abc import Iterator, Sequence

from jade_mcp.editing.import_rules import ImportChoice, ImportRules
from jade_mcp.editing.statements import NameUse, removal
from jade_mcp.semantics.mentions import word_pattern
from jade_mcp.syntax.rules import of_type
from jade_mcp.workspace.positions import Span


class JavaImporter(ImportRules):
    """An import is unused if its name is nowhere else, not even in a comment. Missing ones are left to the server."""

    languages = ("java",)
    finds_missing = False

    def unbound(self) -> dict[str, list[NameUse]]:
        return {}

    def candidates(self, name: str, uses: Sequence[NameUse]) -> Iterator[ImportChoice]:
        return iter(())

    def _idle(self) -> dict[str, Span]:
        parsed, found = self.sketch.parsed(self.path), {}
        for span in map(parsed.span, of_type(parsed.root, "import_declaration")):
            name = re.search(r"([\w$]+)\s*;", parsed.text[span.start : span.end])
            if name and len(word_pattern(name[1]).findall(parsed.text)) == 1:
                found[name[1]] = span
        return found

    def unused(self) -> dict[str, int]:
        return {name: span.start for name, span in self._idle().items()}

    def drop(self, names: Sequence[str]) -> None:
        for name in names:
            change = removal(self.sketch.parsed(self.path), self.sketch.text(self.path), self._idle()[name])
            self.sketch.edit(self.path, [change])


IMPORTER = JavaImporter
