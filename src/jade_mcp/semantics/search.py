"""What references and rename share: open the files that hold a name, then check the server's list against the text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from jade_mcp import limits
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.callers import kinship
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.mentions import Mention, mentions_in
from jade_mcp.semantics.resolution import Sorting, sort_out
from jade_mcp.semantics.texts import Spot
from jade_mcp.semantics.twins import twins

# A server that indexes needs files open only where a byte-order mark or an encoding would shift its columns.
_OPENED_FOR_AN_INDEX = 50


class Search:
    """One symbol, looked for with one server. `holding` are the files whose text holds the name, in any language."""

    def __init__(
        self, documents: Documents, place: Spot, name: str, holding: Sequence[str], deadline: Deadline
    ) -> None:
        self.documents, self.place, self.name, self.deadline = documents, place, name, deadline
        self.links = documents.family.links(self)
        others = (path for path in holding if path != place.path and documents.serves(path))
        served = [place.path, *sorted(others, key=lambda path: -kinship(path, [place.path]))]
        self.files, self.skipped = served[: limits.SERVER_OPEN_FILES], served[limits.SERVER_OPEN_FILES :]

    def prepare(self) -> None:
        documents, server = self.documents, self.documents.server
        opened = self.files[:_OPENED_FOR_AN_INDEX] if server.spec.indexes else self.files
        # As drafts they are imported as the very text that is open.
        if misread := documents.texts.of(filter(documents.texts.is_misread, opened)):
            documents.sync(self.deadline, {**documents.texts.drafts, **misread})
        documents.remove_trailers()
        documents.show(opened)
        if server.spec.parses_lazily:
            questions = [lsp.DocumentSymbolParams(documents.addresses.identify(path)) for path in opened]
            server.ask_all(server.client.text_document_document_symbol, questions, self.deadline)
        server.wait_ready(self.deadline)

    def locations(self) -> Sequence[lsp.Location]:
        """The server's own list of the symbol's uses, with its declaration."""
        server, context = self.documents.server, lsp.ReferenceContext(include_declaration=True)
        question = lsp.ReferenceParams(context, *self.documents.addresses.at(self.place))
        return server.ask(server.client.text_document_references, question, self.deadline) or ()

    @cached_property
    def mentions(self) -> list[Mention]:
        return mentions_in(map(self.documents.texts.get, self.files), self.name)

    @property
    def is_member(self) -> bool:
        declaration = self.documents.texts.declared_at(self.place)
        return bool(declaration and declaration.container)

    def cross_check(self, known: Iterable[Spot]) -> Sorting:
        """Sort out the matches in code that are not `known` to be the symbol."""
        known = {self.place, *known}
        doubtful = [each for each in self.mentions if each.region == "code" and each.place not in known]
        if not doubtful:
            return Sorting()
        declared = [self.place, *self.links.overrides()]
        sorting = sort_out(self, [*declared, *twins(self.documents, declared, self.files)], known, doubtful)
        sorting.rivals = self.links.rival_imports(sorting.other)
        sorting.other = [each for each in sorting.other if each not in sorting.rivals]
        sorting.unknown += sorting.rivals
        return sorting
