"""Which files an edit may have broken: those that hold a name whose meaning it changed."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.index.index import Index
from jade_mcp.platform.paths import is_under
from jade_mcp.semantics.family import Family
from jade_mcp.semantics.surface import WORD, changed_attributes, changed_imports, interfaces, statements_changed
from jade_mcp.syntax.language import folder_stems, language_of
from jade_mcp.syntax.model import Declaration, Outline
from jade_mcp.syntax.outline import changed_parts
from jade_mcp.workspace.source import Source

_STEPS_FOLLOWED = 3
_HEIRS = ("class", "interface", "trait", "struct", "object", "type")


class Altered(NamedTuple):
    """A declaration that went away or has another signature, and so is likely to break its users."""

    path: str
    owner: str
    is_gone: bool


@dataclass
class Reach:
    """`names` changed or went away; `context` are names that their users probably hold too.

    `others` are files that may break without holding any of the names.
    """

    names: set[str] = field(default_factory=set)
    context: set[str] = field(default_factory=set)
    others: set[str] = field(default_factory=set)
    renamed: dict[str, str] = field(default_factory=dict)
    altered: dict[str, Altered] = field(default_factory=dict)

    def include(self, path: str, before: Source | None, after: Source | None, family: Family, index: Index) -> None:
        whole_old, whole_new = old, new = [index.outline(side) if side else Outline(()) for side in (before, after)]
        whole_was, whole_now = was, now = [side.text if side else "" for side in (before, after)]
        if parts := changed_parts(path, was, now):
            was, now, old, new = parts.old.text, parts.new.text, parts.old_outline, parts.new_outline
        is_implicit = re.compile(family.implicit_members).fullmatch
        offered, offers = interfaces(was, old, family.infers), interfaces(now, new, family.infers)
        fresh = [each for each in new.declarations if each.qualified not in offered]
        if family.folder_scope:
            self.others |= _rivals(path, fresh, index)
        # A new member can break whoever builds or implements its type, which may be declared in another file.
        owners = {each.container.rpartition(".")[2] for each in fresh if before or family.folder_scope}
        if not before:
            self.names |= set(filter(WORD.fullmatch, owners - {each.name for each in fresh}))
            return
        changed = [each for each in old.declarations if offered[each.qualified] != offers.get(each.qualified)]
        owners |= {each.container.rpartition(".")[2] for each in changed}
        names = {each.name for each in changed if after or not each.depth if not is_implicit(each.name)}
        names |= owners | (changed_imports(whole_old, whole_new) if after else {module_name(path)})
        if after:
            if family.infers and changed_attributes(path, was, now):
                names |= changed_attributes(path, whole_was, whole_now)
            names |= {name for name in _built_on(whole_new, names) if not is_implicit(name)}
            loose = statements_changed(path, was, old, now, new, family, whole_old)
            # These are used under names that the edited text does not show.
            unnamed = [each for each in changed if re.match(family.unnamed_exports, each.signature)]
            if loose or unnamed or "*" in names:
                self.others |= _importers(path, index)
            if loose and family.folder_scope:
                names |= {each.name for each in whole_old.declarations if not each.container}
        self.names |= set(filter(WORD.fullmatch, names))
        self.altered |= {name: each for name, each in altered_names(path, old, new).items() if name in names}
        self.context |= set(filter(WORD.fullmatch, {module_name(path)}))
        if after and len(old.declarations) == len(new.declarations):
            pairs = zip(old.declarations, new.declarations, strict=True)
            self.renamed |= {a.name: b.name for a, b in pairs if a.qualified not in offers and a.name != b.name}

    def files(self, index: Index, wanted: Callable[[str], bool], near: Sequence[str]) -> list[str]:
        """The likeliest callers first: those with the rarest of the names, the module's name, and a path like it."""
        scores: defaultdict[str, float] = defaultdict(float, dict.fromkeys(self.others, 1.0))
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
        hints = Counter(path for name in self.context if paths[1:] for path in index.files_with(name))
        return sorted(paths, key=lambda path: (-hints[path], -scores[path], -kinship(path, near), path))


def altered_names(path: str, old: Outline, new: Outline) -> dict[str, Altered]:
    """A member that goes with its owner is left out: its users lose the owner first."""
    kept, signatures = {each.qualified for each in new.declarations}, set(map(_heading, new.declarations))
    lost = {each.qualified for each in old.declarations} - kept
    return {
        each.name: Altered(path, each.container.rpartition(".")[2], each.qualified in lost)
        for each in old.declarations
        if _heading(each) not in signatures and each.container not in lost and WORD.fullmatch(each.name)
    }


def _heading(declaration: Declaration) -> tuple[str, str]:
    """A variable's signature may hold its value, which its users do not depend on."""
    return declaration.qualified, declaration.signature if declaration.body else ""


def module_name(path: str) -> str:
    """The word by which other files most likely import this one."""
    folder, name = os.path.split(path)
    stem = name.partition(".")[0]
    if (language := language_of(path)) and stem in (*language.folder_stems, *language.package_stems):
        stem = os.path.basename(folder.removesuffix("/src") if stem in language.package_stems else folder) or stem
    words: list[str] = WORD.findall(stem)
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
    heirs = {each.name for each in types if (names | aliases).intersection(WORD.findall(each.signature))}
    return set(filter(WORD.fullmatch, aliases | heirs))


def _built_on(outline: Outline, names: set[str]) -> set[str]:
    """The file's declarations whose type or value is made from one of `names`."""
    holds_one = re.compile("|".join(map(re.escape, names)) or "(?!)").search
    return {
        each.name
        for each in outline.declarations
        if holds_one(each.signature) and names.intersection(WORD.findall(each.signature.partition(each.name)[2]))
    }


def _rivals(path: str, fresh: Iterable[Declaration], index: Index) -> set[str]:
    """The files of the folder that declare a new name already. The error may be reported in either file."""
    folder, wanted = os.path.dirname(path), {(each.name, each.container) for each in fresh}
    beside = {other for name, _ in wanted for other in index.files_with(name) if os.path.dirname(other) == folder}
    return {
        other
        for other in beside
        if any((each.name, each.container) in wanted for each in index.indexed(other).declarations)
    }


def _importers(path: str, index: Index) -> set[str]:
    """The files whose imports name the module, as far as words can tell."""
    folder, name = os.path.split(path)
    words = {module_name(path), *WORD.findall(name.partition(".")[0])[-1:]}
    importing = index.importing(words)
    found = {other for word in words for other in index.files_with(word) if other in importing or other not in index}
    if name.partition(".")[0] in folder_stems():
        inside = (other for other in index.importing(["."]) if is_under(other, folder))
        found |= {other for other in inside if any(not each.module.strip("./") for each in index.head(other).imports)}
    return found
