"""What every language's resolver is given, and what it answers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from jade_mcp.index.layout import PathTable
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.model import Import, Outline


@dataclass(frozen=True)
class SourceSet:
    """A set of files that import one another: the workspace, or one dependency."""

    listing: PathTable
    text: Callable[[str], str]
    outline: Callable[[str], Outline]


class ImportTarget(NamedTuple):
    """A file, and the dotted name taken from it: empty for the module itself, `*` for everything."""

    path: str
    name: str


# Empty for what lies outside the tree. None for what should lie inside, but fits no file or several.
Resolution = list[ImportTarget] | None


class ImportResolver:
    """Leads a language's imports to files. Only `languages` and `resolve` are required.

    Lives only as long as no file is added or removed and none of its `configuration` changes.
    """

    languages: ClassVar[tuple[str, ...]]
    configuration: ClassVar[str] = "(?!)"  # a pattern for the names of the files that steer it
    # Whether the answer depends on what other files declare, not only on their paths.
    reads_declarations: ClassVar[bool] = False
    imports_folders: ClassVar[bool] = False  # whether an import names a folder, not a file
    declaring_kinds: ClassVar[tuple[str, ...]] = ()  # the kinds of import that also declare a module
    # Such a file passes on all that it imports, and the modules beside it are its attributes.
    package_files: ClassVar[tuple[str, ...]] = ()
    default_export: ClassVar[str] = "(?!)"  # a pattern whose group is the name that a file exports as `default`
    outsider: ClassVar[str] = "_"  # a path to import a dependency from

    def __init__(self, tree: SourceSet) -> None:
        self.tree = tree
        self.files = tree.listing

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        raise NotImplementedError

    def neighbours(self, path: str, name: str) -> list[str]:
        """The files whose declaration of `name` this file sees without naming it in an import."""
        return []

    def implied(self, path: str) -> Iterable[str]:
        """The files that this one uses without naming them in an import."""
        return ()

    def local_name(self, imported: Import) -> str:
        """What a module is called in a file whose import gives it no name."""
        return imported.module.rpartition("/")[2]

    @staticmethod
    def word_for(path: str) -> str:
        """A word in every import that this file's coming or going can affect. Empty if there is none."""
        return ""


def bindings(imported: Import) -> Iterator[tuple[str, str]]:
    return iter(imported.names or (("", ""),))


def only(paths: Iterable[str], name: str) -> Resolution:
    """The one file, nothing if there is none, None if there are several."""
    found = list(dict.fromkeys(paths))
    return None if len(found) > 1 else [ImportTarget(path, name) for path in found]


ResolverKinds = Sequence[type[ImportResolver]]


def kind_for(kinds: ResolverKinds, path: str, head: str = "") -> type[ImportResolver] | None:
    language = language_of(path, head)
    return next((kind for kind in kinds if language.code_name in kind.languages), None) if language else None


@dataclass
class Resolvers:
    """One of each kind for one tree, built when first needed."""

    kinds: ResolverKinds
    tree: SourceSet
    _built: dict[type[ImportResolver], ImportResolver] = field(default_factory=dict)

    def of_kind(self, kind: type[ImportResolver]) -> ImportResolver:
        if kind not in self._built:
            self._built[kind] = kind(self.tree)
        return self._built[kind]

    def of(self, path: str) -> ImportResolver | None:
        is_script = "." not in path.rpartition("/")[2]
        kind = kind_for(self.kinds, path, self.tree.text(path) if is_script else "")
        return self.of_kind(kind) if kind else None
