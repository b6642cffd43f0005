"""What Jade needs to know of a language server, and of the language family that it serves.

In commands, options and settings, `{cache}` stands for a private folder outside the repository, and `{scratch}` for
one that goes with the server. A server's adapter may add more such places.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from jade_mcp.semantics.adapter import ServerAdapter
from jade_mcp.semantics.links import NameLinks

_NEVER = "(?!)"


class Signal(NamedTuple):
    """A notification, by its method and a pattern that its parameters hold when written as JSON."""

    method: str
    pattern: str


@dataclass(frozen=True)
class Installer:
    """Commands that need no sudo, in order of preference; the first whose program exists is used.

    `{home}` stands for Jade's own install folder. Programs end up in `{home}/bin` or in their toolchain's usual place.
    """

    commands: tuple[tuple[str, ...], ...] = ()
    manual: str = ""
    note: str = ""
    # A program that the commands' scripts call.
    needs: str = ""


@dataclass(frozen=True)
class Server:
    """How to install and start one language server, and how it behaves."""

    name: str
    command: tuple[str, ...]
    installer: Installer
    adapter: type[ServerAdapter] = ServerAdapter
    # Arguments that make a working program exit with 0, and a pattern for what it prints. A name on PATH may be an
    # empty proxy, or a version that is no server.
    version: tuple[tuple[str, ...], str] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    # The unit of columns, unless the server names one in its greeting.
    columns: Literal["utf-8", "utf-16", "utf-32"] = "utf-16"

    # Answers are partial before `ready`, after `busy`, and during work in progress whose title matches `loading`.
    ready: Signal | None = None
    busy: Signal | None = None
    loading: str = ""
    # Whether it finds uses in files that are not open.
    indexes: bool = False
    # Whether it can keep a file's old errors after a change to what the file imports, until the file itself changes.
    misses_dependents: bool = False
    # The endings of files whose old text the server goes on using in an includer, until that is opened again.
    headers: tuple[str, ...] = ()
    # Whether a file's uses are only known once a request about that file has been answered.
    parses_lazily: bool = False
    # Whether each question about a file that it has not loaded starts a build tool, even if another has just done so.
    one_at_a_time: bool = False

    # How it reports on an open file: when its adapter asks, unasked, or never.
    diagnostics: Literal["pull", "push", "none"] = "pull"
    # Words with which the part of a message begins that is of no use to the reader.
    needless_detail: str = ""
    # For a server that can lose track of a change which another follows closely: the notification that makes it
    # check one file.
    revalidate: str = ""
    # The title of the work in progress that checks saved files and pushes more diagnostics.
    check_on_save: str = ""
    # What the server says while that check cannot run.
    check_failed: Signal | None = None
    # A pattern for the start of a path that names its library. Errors in one keep that check from the rest.
    library: str = ""
    # False where the server knows no types, so that it cannot tell whether a caller broke.
    checks_types: bool = True

    # What it is told that its edits may do to files. Jade carries out only moves.
    file_operations: tuple[str, ...] = ("rename",)
    # Words of a refusal to rename that the server also gives for the project's own code. Its references serve then.
    false_refusal: str = ""
    # A question that the server asks, the answer that agrees, and the variable that must be 1 for Jade to agree.
    consent: tuple[str, str, str] | None = None

    @property
    def label(self) -> str:
        """Its name as the source of a check."""
        return self.name if self.checks_types else f"{self.name} (no types)"


@dataclass(frozen=True)
class Family:
    """Languages that share their servers. `language_ids` maps `Language.name` to the protocol's name for it."""

    key: str
    language_ids: Mapping[str, str]
    servers: tuple[Server, ...]
    manifests: tuple[str, ...]
    keywords: str
    identifier: str = r"[^\W\d]\w*"
    # A line with one error, which names `{name}`. See `Documents.plant_canary`.
    canary: str = ""
    # The variables that its servers take from project.json. Others could make a server load the repository's code.
    variables: tuple[str, ...] = ()
    # The program that its servers run in turn. Some hosts pass on too little of PATH for them to find it.
    toolchain: str = ""
    # Patterns for the folders of installed packages, in the project's folder or above. Nothing watches them.
    packages: tuple[str, ...] = ()
    # Whether nested manifests are modules of one build.
    nests: bool = False
    # Whether one server takes every project under the root, and tells them apart itself.
    shares_server: bool = False
    # Files, each with a pattern for its text, that make one project of all those in the folders below.
    umbrellas: tuple[tuple[str, str], ...] = ()
    # Further rows for `jade-mcp install`: what its servers use if it is there.
    extras: tuple["Installable", ...] = ()
    links: type[NameLinks] = NameLinks
    # Whether an import binds a name like any assignment, so that Jade follows a symbol through its re-exports and
    # takes a second declaration in one scope for the same symbol, not an overload.
    rebinds_names: bool = False
    # Whether a function's result and an object's attributes take their types from code in function bodies.
    infers: bool = False
    # Words by which code can use a symbol without writing its name.
    stand_ins: tuple[str, ...] = ()
    # A pattern for the names of members that are called without being named, such as constructors.
    implicit_members: str = _NEVER
    # The members that run when their type is called.
    constructors: tuple[str, ...] = ()
    # Whether overrides are for its servers to list, since a name and a list of bases do not settle them.
    finds_implementations: bool = False
    # Whether a type can implement another without a list of bases that says so.
    fits_unsaid: bool = False
    # A pattern whose group lists what a type's attributes make it implement.
    derives: str = _NEVER
    # A pattern for the signatures of declarations that importers use under another name.
    unnamed_exports: str = _NEVER
    # A pattern for comments that decide whether a file is built.
    directives: str = _NEVER
    # Names that one scope may declare any number of times.
    repeatable: tuple[str, ...] = ()
    # Whether the files of a folder share their top-level names.
    folder_scope: bool = False
    # The endings of a module and of the file beside it that declares its types.
    stubs: tuple[tuple[str, str], ...] = ()
    # Whether a rename that one server declines goes to the next.
    shares_renames: bool = False


@dataclass(frozen=True)
class Installable:
    """A row of `jade-mcp install`. `version` is as for a server, and is the proof that the program runs."""

    key: str
    kind: str
    name: str
    serves: tuple[str, ...]
    program: str
    installer: Installer
    version: tuple[tuple[str, ...], str] | None = None
