"""Moves a file in a draft, with the imports that its language server can update."""

from jade_mcp import limits
from jade_mcp.editing.draft import Draft
from jade_mcp.editing.served import apply_replacements, overlay_of
from jade_mcp.errors import Unavailable, Unsafe
from jade_mcp.index.index import Index
from jade_mcp.semantics.callers import module_name
from jade_mcp.semantics.documents import Place
from jade_mcp.semantics.pool import Pool, family_for
from jade_mcp.semantics.proposals import read_proposal
from jade_mcp.semantics.search import Search
from jade_mcp.semantics.waiting import Deadline, Declined
from jade_mcp.workspace.workspace import Workspace

_FILES_NAMED = 8


class Mover:
    def __init__(self, workspace: Workspace, index: Index, pool: Pool) -> None:
        self._workspace, self._index, self._pool = workspace, index, pool

    def plan(self, draft: Draft, path: str, to: str) -> list[str]:
        path, to = (self._workspace.resolve(each, follow_link=False) for each in (path, to))
        is_code = family_for(path) and path == draft.resolve(path) and not draft.exists(to)
        notes = self._update_imports(draft, path, to) if is_code else []
        draft.move(path, to)
        return [f"moved {path} to {to}" + "".join(f"; {note}" for note in notes)]

    def _update_imports(self, draft: Draft, path: str, to: str) -> list[str]:
        word, drafted = module_name(path), {**overlay_of(draft), path: draft.source(path).text}
        self._workspace.files.refresh(thorough=True)
        holding = [
            each for each in self._index.files_with(word) if each != path and family_for(each) is family_for(path)
        ]
        deadline = Deadline(limits.SERVER_WAIT_SECONDS)
        try:
            with self._pool.consult(path, deadline, drafted) as documents:
                server = documents.server
                with documents.reading_reply():
                    operations = (server.capabilities.get("workspace") or {}).get("fileOperations") or {}
                if not operations.get("willRename"):
                    raise Declined(f"{server.name} cannot update imports")
                search = Search(documents, Place(path, 0), word, [*holding, *drafted], deadline)
                search.prepare()
                files = [{"oldUri": documents.uri(path), "newUri": documents.uri(to)}]
                answer = server.ask("workspace/willRenameFiles", {"files": files}, deadline)
                replacements = read_proposal(documents, answer, [(path, to)]).replacements
                texts = documents.texts(replacements)
        except (Unavailable, Unsafe) as failure:
            return [f"imports not updated: {failure.cause}", *_untouched(holding, word)]
        for each, text in texts.items():
            apply_replacements(draft, each, text, replacements[each])
        count = len(texts)
        done = f"updated imports in {count:,} file{'s' * (count > 1)}" if count else "found no imports to update"
        return [f"{server.name} {done}", *_untouched([each for each in holding if each not in texts], word)]


def _untouched(paths: list[str], word: str) -> list[str]:
    more = f" and {len(paths) - _FILES_NAMED:,} more" * (len(paths) > _FILES_NAMED)
    return [f"unchanged files that mention {word}: {', '.join(paths[:_FILES_NAMED])}{more}"] if paths else []
