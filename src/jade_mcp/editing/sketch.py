"""The workspace as a draft has it so far, and a scratch copy of it for rules that edit a file in several passes."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from jade_mcp.editing.draft import Draft
from jade_mcp.editing.splicing import Splice, spliced
from jade_mcp.errors import Stale, Unsafe
from jade_mcp.index.imports.model import SourceSet
from jade_mcp.index.index import Index
from jade_mcp.index.layout import PathTable
from jade_mcp.semantics.mentions import word_pattern
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.model import Outline
from jade_mcp.syntax.outline import outline
from jade_mcp.syntax.parsing import Parsed, parse
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import with_lf
from jade_mcp.workspace.workspace import Workspace


class Drafted(NamedTuple):
    """`holding` gives the files whose text has a word."""

    tree: SourceSet
    holding: Callable[[str], list[str]]


def drafted_tree(workspace: Workspace, index: Index, draft: Draft, also: Iterable[str] = ()) -> Drafted:
    """`also` are files that count even if git ignores them."""
    changes = {change.path: change.after for change in draft.changes()}
    drafted = {edit.path: edit.after for edit in draft.edits()}
    paths = {each for each in [*workspace.files.paths(), *changes] if changes.get(each, True)} | set(also)

    @cache
    def source(each: str) -> Source | None:
        draft.stop_if_cancelled()
        if each in changes:
            return drafted.get(each)
        return workspace.peek(each) if each in paths and not (workspace.root / each).is_symlink() else None

    def text(each: str) -> str:
        return found.text if (found := source(each)) else ""

    def outline_of(each: str) -> Outline:
        return index.outline(found) if (found := source(each)) else Outline(())

    @cache
    def holding(word: str) -> list[str]:
        unchanged = [each for each in index.files_with(word) if each not in changes] if word else []
        return [*unchanged, *(each for each in changes if word and word_pattern(word).search(text(each)))]

    return Drafted(SourceSet(PathTable(sorted(paths)), text, outline_of), holding)


class Sketch:
    """Texts with LF endings. Nothing reaches the draft before `write`, so a plan that fails can be thrown away."""

    def __init__(self, drafted: Drafted) -> None:
        self.before, self._holding = drafted
        self.texts: dict[str, str] = {}
        self._listing = self.before.listing
        self._parse, self._outline = cache(parse), cache(outline)
        self.original = cache(lambda path: with_lf(self.before.text(path)))

    @property
    def tree(self) -> SourceSet:
        """Follows later edits, but not later new files."""
        return SourceSet(self._listing, self.text, self.outline)

    @property
    def changed(self) -> list[str]:
        return [path for path, text in self.texts.items() if self.is_new(path) or text != self.original(path)]

    def is_new(self, path: str) -> bool:
        return path not in self.before.listing

    def text(self, path: str) -> str:
        return self.texts[path] if path in self.texts else self.original(path)

    def outline(self, path: str) -> Outline:
        is_as_stored = path not in self.texts and "\r" not in self.before.text(path)
        return self.before.outline(path) if is_as_stored else self._outline(path, self.text(path))

    def parsed(self, path: str, text: str | None = None) -> Parsed:
        parsed = self._parse(path, self.text(path) if text is None else text)
        if isinstance(parsed, str):
            raise Unsafe(f"cannot read the imports of {path}: {parsed}", "Make the change with replace_text.")
        return parsed

    def language(self, path: str) -> str:
        found = language_of(path, self.text(path))
        return found.code_name if found else ""

    def holding(self, word: str) -> list[str]:
        edited = [path for path, text in self.texts.items() if word_pattern(word).search(text)]
        return [*(path for path in self._holding(word) if path not in self.texts), *edited]

    def create(self, path: str, text: str) -> None:
        self._listing = PathTable(sorted([*self._listing.paths, path]))
        self.texts[path] = text

    def edit(self, path: str, splices: Iterable[Splice]) -> None:
        self.texts[path] = spliced(self.text(path), splices)

    def write(self, draft: Draft, like: str) -> None:
        """A new file gets the line endings of the file `like`."""
        for path in self.changed:
            text, was = self.texts[path], self.before.text(path)
            if self.is_new(path):
                draft.create(path, text.replace("\n", "\r\n") if "\r\n" in self.before.text(like) else text)
            elif draft.source(path).text != was:
                raise Stale(f"{path} changed while the edit was planned", "Try again.")
            else:
                is_open = bool(was.strip()) and not was.endswith("\n")
                draft.splice(path, [Splice(0, len(was), text.removesuffix("\n") if is_open else text)])
