"""One file's change, as a count and as a patch."""

import stat
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NotRequired, TypedDict

from jade_mcp.editing.draft import FileEdit
from jade_mcp.errors import Forbidden
from jade_mcp.index.symbols import enclosing
from jade_mcp.syntax.model import Outline
from jade_mcp.syntax.outline import outline
from jade_mcp.tools.reply import Item, counted
from jade_mcp.workspace.diffs import TextDiff
from jade_mcp.workspace.disk import Change, FileState
from jade_mcp.workspace.source import DIGEST_LENGTH, Source


class PatchEntry(TypedDict):
    """A changed file. Its item's body is the unified diff."""

    path: str
    status: str
    added: int
    removed: int
    digest: NotRequired[str]
    movedFrom: NotRequired[str]


class FilePatch:
    """`diff` is None for a binary. `decoded` saves decoding both versions again."""

    def __init__(self, change: Change, decoded: FileEdit | None = None, moved_from: str = "") -> None:
        self._change = change
        self.path = change.path
        self.status = (
            "moved" if moved_from else "created" if not change.before else "modified" if change.after else "deleted"
        )
        self.moved_from = moved_from
        self.mode = next(state.mode for state in (change.after, change.before) if state)
        self.before = (decoded and decoded.before) or self._decode(change.before)
        self.after = (decoded and decoded.after) or self._decode(change.after)
        is_text = bool(self.before) == bool(change.before) and bool(self.after) == bool(change.after)
        texts = (source.text if source else "" for source in (self.before, self.after))
        self.diff = TextDiff(*texts) if is_text else None
        self.added, self.removed = (self.diff.added, self.diff.removed) if self.diff else (0, 0)

    @property
    def summary(self) -> str:
        before, after = self._change.before, self._change.after
        name = f"{self.moved_from} → {self.path}" if self.moved_from else self.path
        facts = [name, f"+{self.added} -{self.removed}" if self.diff else "binary"]
        if self.status != "modified":
            facts.append(self.status)
        if stat.S_ISLNK(self.mode):
            facts.append("symlink")
        elif before and after and before.mode != after.mode:
            facts.append(f"mode {stat.S_IMODE(before.mode):o} → {stat.S_IMODE(after.mode):o}")
        if before and after and before.data != after.data and self.diff and not self.diff.hunks:
            hides = self.after and self.after.encoding.container
            facts.append("only outputs, metadata or layout" if hides else "only line endings or encoding")
        return " · ".join(facts)

    @property
    def fields(self) -> PatchEntry:
        fields = PatchEntry(path=self.path, status=self.status, added=self.added, removed=self.removed)
        if self.moved_from:
            fields["movedFrom"] = self.moved_from
        if self._change.after:
            fields["digest"] = self._change.after.sha256[:DIGEST_LENGTH]
        return fields

    def item(self, context: int, labelled: bool = True) -> Item[PatchEntry]:
        body = self.diff.unified(context, place=self._symbol_at) if self.diff else ""
        return Item(self.summary if labelled or not body else "", body, self.fields, self.summary if body else "")

    @cached_property
    def _outline(self) -> Outline:
        return outline(self.path, self.after.text) if self.before and self.after else Outline(())

    def _symbol_at(self, line: int) -> str:
        around = enclosing(self._outline, line)
        return around.qualified if around else ""

    def _decode(self, state: FileState | None) -> Source | None:
        with suppress(Forbidden):
            return Source.from_bytes(self.path, state.data) if state else None
        return None


def summary_of(patches: Sequence[FilePatch]) -> str:
    added, removed = sum(patch.added for patch in patches), sum(patch.removed for patch in patches)
    return patches[0].summary if len(patches) == 1 else f"{counted(len(patches), 'file')} · +{added} -{removed}"
