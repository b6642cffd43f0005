"""Moves a file in a draft, with the imports that its language server can update."""

import os
from collections.abc import Mapping, Sequence

from jade_mcp import limits
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.served import apply_replacements, overlay_of
from jade_mcp.errors import Unavailable, Unsafe, first_few
from jade_mcp.index.index import Index
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.callers import module_name
from jade_mcp.semantics.family import Family
from jade_mcp.semantics.mentions import word_pattern
from jade_mcp.semantics.pool import Pool
from jade_mcp.semantics.proposals import Replacement, propose_moves
from jade_mcp.semantics.search import Search
from jade_mcp.semantics.texts import Spot
from jade_mcp.semantics.waiting import Declined
from jade_mcp.workspace.workspace import Workspace


class Mover:
    """Plans the move of a file."""

    def __init__(self, workspace: Workspace, index: Index, pool: Pool) -> None:
        self._workspace, self._index, self._pool = workspace, index, pool

    def plan(self, draft: Draft, path: str, to: str) -> list[str]:
        path, to = (self._workspace.resolve(each, follow_link=False) for each in (path, to))
        family = self._pool.family_for(path)
        is_movable = path == draft.resolve(path) and not draft.exists(to)
        notes = self._update_imports(draft, family, path, to) if family and is_movable else []
        draft.move(path, to)
        return [f"moved {path} to {to}" + "".join(f"; {note}" for note in notes)]

    def _update_imports(self, draft: Draft, family: Family, path: str, to: str) -> list[str]:
        word, drafted = module_name(path), {**overlay_of(draft.edits()), path: draft.source(path).text}
        self._workspace.files.refresh(thorough=True)
        holding = [
            each for each in self._index.files_with(word) if each != path and self._pool.family_for(each) is family
        ]
        deadline = Deadline(limits.SERVER_WAIT_SECONDS)
        try:
            with self._pool.consult(path, deadline, drafted) as documents:
                server, offers = documents.server, documents.server.capabilities.workspace
                if not (offers and offers.file_operations and offers.file_operations.will_rename):
                    raise Declined(f"{server.name} cannot update imports")
                Search(documents, Spot(path, 0), word, [*holding, *drafted], deadline).prepare()
                replacements = propose_moves(documents, [(path, to)], deadline).replacements
                texts = documents.texts.of(replacements)
        except (Unavailable, Unsafe) as failure:
            return [f"imports not updated: {failure.cause}", *_untouched(holding, word)]
        apply_replacements(draft, texts, replacements)
        count = len(texts)
        done = f"updated imports in {count:,} file{'s' if count > 1 else ''}" if count else "found no imports to update"
        left = self._leftovers(draft, holding, replacements, word)
        own = self._index.outline(draft.source(path)).imports
        leaves_folder = os.path.dirname(path) != os.path.dirname(to)
        if leaves_folder and path not in replacements and any(each.module.startswith(".") for each in own):
            left.insert(0, "its own relative imports were not updated")
        return [f"{server.name} {done}", *left]

    def _leftovers(
        self, draft: Draft, paths: list[str], edits: Mapping[str, Sequence[Replacement]], word: str
    ) -> list[str]:
        """The lines that hold the old module's name and that the server did not touch."""
        places = []
        for path in filter(draft.exists, paths[: limits.SERVER_OPEN_FILES]):
            source, shift, touched = draft.source(path), 0, set[int]()
            for start, end, text in edits.get(path, ()):
                first, last = (source.lines.number(start + shift + length) for length in (0, len(text)))
                touched.update(range(first, last + 1))
                shift += len(text) - (end - start)
            lines = {source.lines.number(match.start()) for match in word_pattern(word).finditer(source.text)}
            places += [f"{path}:{line}" for line in sorted(lines - touched)]
        return _untouched(places, word)


def _untouched(places: list[str], word: str) -> list[str]:
    return [f"{word} is still mentioned in {first_few(places)}"] if places else []
