"""workspace_tree: a map of the repository."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, TypedDict

from pydantic import Field

from jade_mcp.errors import Advice, BadArgument, first_few
from jade_mcp.index.folders import Folder, folder_tree, opened, walk
from jade_mcp.index.globs import path_filter
from jade_mcp.index.index import Index
from jade_mcp.index.layout import Package
from jade_mcp.index.roles import Role, precedence, role_of
from jade_mcp.index.symbols import public_symbols
from jade_mcp.platform.paths import is_under
from jade_mcp.syntax.model import Declaration
from jade_mcp.tools.base import Arguments, Call, tool
from jade_mcp.tools.exploring import STILL_INDEXING, await_index, existing, short_signature
from jade_mcp.tools.reply import Item, Provenance, Reply, completeness, counted

_DEFAULT_ENTRIES = {"tree": 50, "files": 30, "symbols": 15}
_NAMES_IN_A_LINE = 16
# In a tree with up to this many files for each entry allowed, every file is named.
_FILES_PER_ENTRY = 3
_SYMBOLS_OF_A_FILE = 5
_IMPORTERS_SAMPLED = 100


class WorkspaceTreeArguments(Arguments):
    path: str = ""
    depth: Literal["tree", "files", "symbols"] | None = Field(None, description="files, symbols: ranked by dependents")
    focus: str = Field("", description="Rank by this topic instead")
    max_entries: int | None = Field(None, ge=1)


class TreeResult(TypedDict, total=False):
    files: int
    languages: dict[str, int]
    packages: list[dict[str, str]]


class TreeEntry(TypedDict, total=False):
    """A folder, or a ranked file with its `dependents`."""

    path: str
    files: int
    languages: dict[str, int]
    package: str
    names: list[str]
    dependents: int


@tool(WorkspaceTreeArguments, read_only=True, budget=1500)
def workspace_tree(args: WorkspaceTreeArguments, call: Call) -> Reply[TreeResult, TreeEntry]:
    """Map the repository: folders, languages and packages, or its most important files and symbols. Start here."""
    workspace, index = call.worktree.workspace, call.worktree.reading.index
    graph = call.worktree.reading.imports
    top = existing(workspace, args.path) if args.path else ""
    if not (workspace.root / top).is_dir():
        raise BadArgument(f"{top} is a file", Advice("outline lists what it declares.", "outline"), "Send a folder.")
    paths = [path for path in workspace.files.paths() if is_under(path, top)]
    packages = [package for package in call.worktree.reading.layout.packages() if is_under(package.folder, top)]
    depth = args.depth or ("files" if args.focus else "tree")
    most = args.max_entries or _DEFAULT_ENTRIES[depth]
    if depth == "tree" and not args.focus:
        return _tree(folder_tree(top, paths), packages, most)

    complete = await_index(call)
    matched: dict[str, list[int]] = {}
    if args.focus:
        files = call.worktree.reading.ranker.rank(args.focus, path_filter(top)).files
        matched = {file.path: [unit - 1 for _, unit in file.units if unit] for file in files}
        if depth == "tree":
            return _tree(folder_tree(top, sorted(matched)), packages, most, f" about {args.focus}")
    dependents = graph.reach(matched if args.focus else paths, dependents=True)
    ranked = list(matched) if args.focus else sorted(paths, key=lambda path: (precedence(path), -len(dependents[path])))

    def items() -> Iterator[Item[TreeEntry]]:
        for path in ranked:
            count = len(dependents[path])
            head = f"{path} ← {count:,}" if count else path
            data = TreeEntry(path=path, dependents=count)
            symbols = _symbols(index, path, dependents[path], matched.get(path)) if depth == "symbols" else []
            body = "\n".join(f" {each.line} {short_signature(each)}" for each in symbols)
            yield Item(head, body, data, f"{head}: {', '.join(each.name for each in symbols)}" if symbols else "")

    notes = [] if complete else [STILL_INDEXING]
    if len(packages) > 1:
        notes.append(f"packages: {first_few([_package_label(each) for each in packages], 20)}")
    if unresolved := sum(is_under(path, top) and role_of(path) is not Role.VENDORED for path, _ in graph.unresolved()):
        notes.append(f"{counted(unresolved, 'import')} unresolved")
    whole = completeness(complete)
    order = f"about {args.focus}" if args.focus else "most imported first"
    return Reply(
        f"{top or '.'}/ · {counted(len(ranked), 'file')}, {order} (← dependents)",
        items(),
        Provenance("approximate", "BM25", whole) if args.focus else Provenance("structural", "imports", whole),
        notes,
        {"packages": [each._asdict() for each in packages]} if packages else None,
        unit="files",
        total=len(ranked),
        limit=None if call.budget and not args.max_entries else most,
        optional_detail="signatures" if depth == "symbols" else "",
    )


def _tree(top: Folder, packages: list[Package], most: int, about: str = "") -> Reply[TreeResult, TreeEntry]:
    names = {package.folder: package.name for package in packages}
    name_all = top.count <= most * _FILES_PER_ENTRY
    items = []
    inside_of = opened(top, most)
    for folder, parent, depth in walk(top, inside_of):
        label = folder.path[len(parent.path) :].lstrip("/")
        parts = [f"{' ' * depth}{label}/ {_size(folder)}"]
        data = TreeEntry(path=folder.path, files=folder.count, languages=_languages(folder))
        if folder.path in names:
            parts.append(f"package {names[folder.path]}")
            data["package"] = names[folder.path]
        if name_all and folder.path in inside_of and folder.files:
            parts.append(", ".join(folder.files))
            data["names"] = folder.files
        items.append(Item(" · ".join(parts), data=data))
    for start in range(0, len(top.files), _NAMES_IN_A_LINE):
        chunk = top.files[start : start + _NAMES_IN_A_LINE]
        items.append(Item(", ".join(chunk), data={"path": top.path, "names": chunk}))
    summary = [f"{top.path or '.'}/ · {counted(top.count, 'file')}{about}"]
    summary += filter(None, [", ".join(f"{name} {count:,}" for name, count in list(_languages(top).items())[:6])])
    summary += [counted(len(packages), "package")] if len(packages) > 1 else []
    result = TreeResult(files=top.count, languages=_languages(top))
    limit = most + (len(top.files) + _NAMES_IN_A_LINE - 1) // _NAMES_IN_A_LINE
    return Reply(" · ".join(summary), items, data=result, unit="entries", limit=limit)


def _languages(folder: Folder) -> dict[str, int]:
    return {name: count for name, count in folder.languages.most_common() if name}


def _size(folder: Folder) -> str:
    main = [(name, count) for name, count in _languages(folder).items() if count * 10 >= folder.count][:2]
    if main and main[0][1] == folder.count:
        return f"{folder.count:,} {main[0][0]}"
    return f"{folder.count:,}" + (f" ({', '.join(f'{count:,} {name}' for name, count in main)})" if main else "")


def _package_label(package: Package) -> str:
    return f"{package.name} ({package.folder or '.'}/)"


def _symbols(index: Index, path: str, dependents: list[str], matched: list[int] | None) -> list[Declaration]:
    """Those that match the topic; else the public ones that are imported most, then the largest."""
    declarations = index.indexed(path).declarations
    if matched is not None:
        chosen = [declarations[number] for number in matched if number < len(declarations)]
    elif role_of(path) in (Role.CONFIG, Role.DATA):
        chosen = []
    else:
        imports = (each for importer in dependents[:_IMPORTERS_SAMPLED] for each in index.head(importer).imports)
        taken = Counter(name for each in imports for name, _ in each.names)
        public = public_symbols(index.indexed(path))
        chosen = sorted(public, key=lambda each: (-taken[each.name], each.first_line - each.last_line))
    return sorted(chosen[:_SYMBOLS_OF_A_FILE], key=lambda each: each.line)
