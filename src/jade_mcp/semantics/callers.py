"""Which files an edit may have broken: those that hold a name whose meaning it changed."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from jade_mcp import limits
from jade_mcp.index.index import Index
from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.workspace.source import Source

_STEPS_FOLLOWED = 3
_HEIRS = ("class", "interface", "trait", "struct", "object", "type")
_NAMED_BY_FOLDER = ("__init__", "index", "mod", "lib")
_WORD = re.compile(r"[^\W\d][\w$]*")


@dataclass
class Reach:
    """`names` changed or went away; `context` are names that their users probably hold too."""

    names: set[str] = field(default_factory=set)
    context: set[str] = field(default_factory=set)
    renamed: dict[str, str] = field(default_factory=dict)

    def include(self, path: str, before: Source | None, after: Source | None, index: Index) -> None:
        if not before:
            return
        old, new = index.outline(before), index.outline(after) if after else Outline(())
        old_faces, new_faces = _faces(before.text, old), _faces(after.text if after else "", new)
        changed = [each for each in old.declarations if old_faces[each.qualified] != new_faces.get(each.qualified)]
        # A new member can break whoever builds or implements its type.
        grown = [each for each in new.declarations if each.container and each.qualified not in old_faces]
        owners = {each.container.rpartition(".")[2] for each in (*changed, *grown)} - {""}
        names = {each.name for each in changed if after or not each.depth if not each.name.startswith("__")}
        names |= owners | (_imported(old) - _imported(new) if after else {module_name(path)})
        self.names |= set(filter(_WORD.fullmatch, names))
        self.context |= set(filter(_WORD.fullmatch, {module_name(path)}))
        if after and len(old.declarations) == len(new.declarations):
            pairs = zip(old.declarations, new.declarations, strict=True)
            self.renamed |= {a.name: b.name for a, b in pairs if a.qualified not in new_faces and a.name != b.name}

    def files(self, index: Index, wanted: Callable[[str], bool], near: Sequence[str]) -> list[str]:
        """The likeliest callers first: those with the rarest of the names, the module's name, and a path like it."""
        scores: defaultdict[str, float] = defaultdict(float)
        seen, names = set(self.names), self.names
        for step in range(_STEPS_FOLLOWED):
            for name in names:
                holding = index.files_with(name)
                for path in holding:
                    scores[path] += 1 / len(holding) / 10**step
            reached = {path for name in names for path in index.files_with(name)}
            likeliest = sorted(filter(wanted, reached), key=lambda path: (-scores[path], path))
            outlines = map(index.indexed, [*near, *likeliest[: limits.CALLER_FILES_CHECKED]])
            names = {other for outline in outlines for other in _stand_ins(outline, names)} - seen
            seen |= names
        paths = list(filter(wanted, scores))
        hints = (
            Counter(path for name in self.context for path in index.files_with(name)) if len(paths) > 1 else Counter()
        )
        return sorted(paths, key=lambda path: (-hints[path], -scores[path], -kinship(path, near), path))


def module_name(path: str) -> str:
    """The word by which other files most likely import this one."""
    folder, name = os.path.split(path)
    stem = name.partition(".")[0]
    words: list[str] = _WORD.findall(os.path.basename(folder) if stem in _NAMED_BY_FOLDER else stem)
    return words[-1] if words else stem


def kinship(path: str, near: Iterable[str]) -> int:
    """How many leading folders `path` shares with the closest of `near`."""
    return max(
        (len(os.path.commonpath([f"/{path}", f"/{other}"]).rstrip("/").split("/")) - 1 for other in near), default=0
    )


def _stand_ins(outline: Outline, names: set[str]) -> set[str]:
    """The aliases and subclasses through which `names` are used without being written."""
    aliases = {local for each in outline.imports for name, local in each.names if name in names}
    types = (each for each in outline.declarations if each.kind in _HEIRS)
    heirs = {each.name for each in types if (names | aliases).intersection(_WORD.findall(each.signature))}
    return set(filter(_WORD.fullmatch, aliases | heirs))


def _imported(outline: Outline) -> set[str]:
    return {local for each in outline.imports for _, local in each.names}


def _faces(text: str, outline: Outline) -> dict[str, list[str]]:
    """Each declaration's text as callers meet it: without the body of a function, or the members of a type."""
    faces: defaultdict[str, list[str]] = defaultdict(list)
    declarations = outline.declarations
    for number, each in enumerate(declarations):
        holes = [each.body] if each.body else _members(each, declarations, number)
        edges = [each.start, *(edge for hole in holes for edge in hole), each.end]
        pieces = (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        faces[each.qualified].append(" ".join(" ".join(pieces).split()))
    return dict(faces)


def _members(owner: Declaration, declarations: Sequence[Declaration], number: int) -> list[tuple[int, int]]:
    members = []
    for at in range(number + 1, len(declarations)):
        each = declarations[at]
        if each.depth <= owner.depth:
            break
        if each.depth == owner.depth + 1:
            members.append((each.start, each.end))
    return members
