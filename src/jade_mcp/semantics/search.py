"""What references and rename share: open the files that hold a name, then check the server's list against the text."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from jade_mcp import limits
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.callers import kinship
from jade_mcp.semantics.documents import Documents, Spot
from jade_mcp.semantics.hierarchy import Hierarchy, Member
from jade_mcp.semantics.mentions import Mention, mentions_in
from jade_mcp.semantics.resolution import Sorting, sort_out
from jade_mcp.semantics.twins import rival_imports, twins

# A server that indexes needs files open only where a byte-order mark or an encoding would shift its columns.
_OPENED_FOR_AN_INDEX = 50


class Search:
    """`holding` are the files whose text holds the name, in any language."""

    def __init__(
        self, documents: Documents, place: Spot, name: str, holding: Sequence[str], deadline: Deadline
    ) -> None:
        self.documents, self.place, self.name, self.deadline = documents, place, name, deadline
        self.hierarchy = Hierarchy(documents, deadline)
        others = (path for path in holding if path != place.path and documents.serves(path))
        served = [place.path, *sorted(others, key=lambda path: -kinship(path, [place.path]))]
        self.files, self.skipped = served[: limits.SERVER_OPEN_FILES], served[limits.SERVER_OPEN_FILES :]

    def prepare(self) -> None:
        server = self.documents.server
        opened = self.files[:_OPENED_FOR_AN_INDEX] if server.spec.indexes else self.files
        self.documents.even_out(opened, self.deadline)
        self.documents.unmark()
        self.documents.show(opened)
        if server.spec.parses_lazily:
            server.ask_all("textDocument/documentSymbol", [self.documents.identify(p) for p in opened], self.deadline)
        server.wait_ready(self.deadline)

    @cached_property
    def mentions(self) -> list[Mention]:
        return mentions_in(map(self.documents.text, self.files), self.name)

    @cached_property
    def overrides(self) -> list[Member]:
        if not self.documents.family.needs_following:
            return []
        return self.hierarchy.overrides(self.place, self.name, self.files)

    def cross_check(self, known: Iterable[Spot]) -> Sorting:
        """Sort out the matches in code that are not `known` to be the symbol."""
        known = {self.place, *known}
        doubtful = [each for each in self.mentions if each.region == "code" and each.place not in known]
        declared = [self.place, *(member.place for member in (self.overrides if doubtful else ()))]
        declared += twins(self.documents, declared, self.files) if doubtful else []
        sorting = sort_out(self.documents, self.name, declared, known, doubtful, self.deadline)
        if self.documents.family.needs_following:
            sorting.rivals = rival_imports(self.documents, self.place, self.name, sorting.other)
            sorting.other = [each for each in sorting.other if each not in sorting.rivals]
            sorting.unknown += sorting.rivals
        return sorting
