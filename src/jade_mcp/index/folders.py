"""The folder tree, opened where the source is."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from jade_mcp.index.roles import Role, role_of
from jade_mcp.syntax.language import language_of

# Opening a folder with more folders than this would crowd out the rest of the map.
_MOST_FOLDERS_OPENED = 24
_OTHER_FILE_WEIGHT = 0.02


@dataclass
class Folder:
    """One folder of the tree, weighed by the source below it."""

    path: str
    files: list[str] = field(default_factory=list)  # names, of those directly in it
    folders: dict[str, "Folder"] = field(default_factory=dict)
    languages: Counter[str] = field(default_factory=Counter)  # of all files below it; "" for none
    weight: float = 0

    @property
    def count(self) -> int:
        return self.languages.total()

    def children(self) -> list["Folder"]:
        """With each chain of folders that hold nothing but the next one taken as a single step."""
        found = []
        for child in self.folders.values():
            while not child.files and len(child.folders) == 1:
                (child,) = child.folders.values()
            found.append(child)
        return found


def folder_tree(top: str, paths: Iterable[str]) -> Folder:
    """`paths` are sorted, and lie under `top`."""
    folders = {top: Folder(top)}
    for path in paths:
        above, _, name = path.rpartition("/")
        missing = above
        while missing not in folders:
            folders[missing] = Folder(missing)
            missing = missing.rpartition("/")[0]
        folder, language = folders[above], language_of(name)
        folder.files.append(name)
        folder.languages[language.name if language else ""] += 1
        folder.weight += 1 if language and role_of(path) is Role.SOURCE else _OTHER_FILE_WEIGHT
    for path in sorted(folders.keys() - {top}, reverse=True):
        parent = folders[path.rpartition("/")[0]]
        parent.folders = {path: folders[path], **parent.folders}
        parent.languages.update(folders[path].languages)
        parent.weight += folders[path].weight
    return folders[top]


def opened(top: Folder, most_entries: int) -> set[str]:
    """The folders to show the inside of: the heaviest first, for as long as there is room."""
    chosen, room = set(), most_entries
    waiting = [(0.0, top.path, top)]
    while waiting:
        _, path, folder = heapq.heappop(waiting)
        children = folder.children()
        worth_it = any(child.weight >= 1 for child in children) or top.count <= most_entries
        if folder is top or not children or (worth_it and len(children) <= min(room, _MOST_FOLDERS_OPENED)):
            chosen.add(path)
            room -= len(children)
            for child in children:
                heapq.heappush(waiting, (-child.weight / (child.path.count("/") + 1) ** 2, child.path, child))
    return chosen


def walk(top: Folder, inside_of: set[str]) -> Iterator[tuple[Folder, Folder, int]]:
    """Each shown folder in order, with the one it is shown under, and its depth."""
    stack = [(child, top, 0) for child in reversed(top.children())]
    while stack:
        folder, _, depth = entry = stack.pop()
        yield entry
        if folder.path in inside_of:
            stack += [(child, folder, depth + 1) for child in reversed(folder.children())]
