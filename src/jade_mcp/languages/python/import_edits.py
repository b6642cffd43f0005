"""Rewrites one Python file's imports, and the code that goes through them, to lead where their targets have gone."""

import keyword
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from posixpath import basename, dirname
from typing import NamedTuple

from jade_mcp.editing.relocation import Relocation, Remark
from jade_mcp.index.imports.model import ImportTarget
from jade_mcp.languages.python.bindings import Bindings, Clause, Modules, Use, ancestors, is_package_file, stem_of
from jade_mcp.platform.paths import is_under, joined, parents, relative
from jade_mcp.syntax.rules import Node, pick, text_of
from jade_mcp.workspace.positions import line_start

_REST_OF_LINE = re.compile(r"[ \t]*,?[ \t]*(#[^\r\n]*)?(\r?\n)?")


class Spelling(NamedTuple):
    """An import of one name, as `Clause` has it."""

    module: str
    name: str
    alias: str

    @property
    def head(self) -> str:
        return f"from {self.module} import" if self.name else "import"

    @property
    def item(self) -> str:
        return (self.name or self.module) + (f" as {self.alias}" if self.alias else "")


def root_of(modules: Modules, path: str) -> str:
    """The folder from which the file's own package is imported."""
    above = parents(path)
    packages = [folder for folder in above if folder and f"{folder}/__init__.py" in modules.tree.listing]
    if not packages:
        return next(folder for folder in above if basename(folder) == "src" or folder in modules.resolver.projects)
    return next(folder for folder in parents(packages[0]) if folder not in packages)


def dotted(root: str, path: str) -> str:
    """The module's name as seen from `root`; empty if it has none."""
    parts = relative(stem_of(path), root).split("/")
    is_module = path.endswith((".py", ".pyi"))
    return (
        ".".join(parts)
        if is_module and all(each.isidentifier() and not keyword.iskeyword(each) for each in parts)
        else ""
    )


def relative_module(modules: Modules, importer: str, path: str) -> str:
    """Empty if the two files share no package."""
    root, folder = root_of(modules, importer), dirname(importer)
    top = joined(root, relative(folder, root).partition("/")[0])
    if top == root or not is_under(stem_of(path), top) or not dotted(root, path):
        return ""
    steps = [step for step in relative(stem_of(path), folder).split("/") if step != "."]
    names = [step for step in steps if step != ".."]
    if not names and not is_package_file(path):
        return ""
    levels = 1 + steps.count("..")
    return "." * levels + ".".join(names)


class ImportEdits:
    """The edits of one file. `exported` are the names that other files take from it, which must stay bound."""

    def __init__(self, move: Relocation, file: Bindings, after: Modules, exported: set[str]) -> None:
        self._move, self._file, self._after, self._exported = move, file, after, exported
        self._path, self._now, self._text = file.path, move.now(file.path), file.parsed.text
        self._spellings = {each: Spelling(each.module, each.name, each.alias) for each in file.clauses}
        self._added: defaultdict[Node, list[Spelling]] = defaultdict(list)

    def make(self) -> None:
        statements = defaultdict(list)
        for clause in self._file.clauses:
            statements[clause.statement].append(clause)
            if (target := self._file.target(clause)) and (spelling := self._respelled(clause, target)):
                self._spellings[clause] = spelling
        for use in self._file.uses:
            self._follow(use)
        for statement, clauses in statements.items():
            self._rewrite(statement, clauses)

    def _respelled(self, clause: Clause, target: ImportTarget) -> Spelling | None:
        wanted = self._move.destination(target)
        # The search path is a guess, so finding a moved module by its old name proves nothing.
        is_sure = wanted == target or clause.module.startswith(".")
        if is_sure and self._after.reach(self._now, clause.module, clause.name) == wanted:
            return None
        module = relative_module(self._after, self._now, wanted.path) if clause.module.startswith(".") else ""
        if not (module := module or self._absolute(clause, wanted.path)):
            return None
        if target.name:
            return Spelling(module, clause.name, clause.alias)
        if not clause.name and (clause.alias or clause.is_dotted):
            return Spelling(module, "", clause.alias)
        package, name = _split(module)
        if not name:
            # A package has no name of its own in a relative import from inside it.
            package, name = _split(self._absolute(clause, wanted.path))
        keeps_name = name != clause.local and (clause.alias or not self._can_rename(clause, name))
        alias = clause.local if keeps_name or clause.alias else ""
        return Spelling(package, name, alias) if package else Spelling(name, "", alias) if name else None

    def _absolute(self, clause: Clause, new: str) -> str:
        """The name under which this file can import `new`, if possible from the folder that the clause used."""
        was = self._root_behind(clause)
        roots = [self._move.now(was), *reversed(parents(new))]
        if f"{dirname(new)}/__init__.py" in self._after.tree.listing or "/src/" in f"/{new}":
            roots.insert(0, root_of(self._after, new))
        for root in roots:
            if (name := dotted(root, new)) and self._after.reach(self._now, name, "") == ImportTarget(new, ""):
                if root != self._move.now(was):
                    self._doubt(clause.node, f"needs {root or 'the root folder'} on Python's path")
                return name
        return ""

    def _root_behind(self, clause: Clause) -> str:
        """The folder on Python's path in which the clause finds its module."""
        target = self._file.target(clause)
        assert target
        if clause.module.startswith("."):
            return root_of(self._file.modules, target.path)
        names = clause.module.count(".") + (2 if clause.name and not target.name else 1)
        return parents(stem_of(target.path))[names - 1]

    def _can_rename(self, clause: Clause, name: str) -> bool:
        """Whether the bound name can follow the module's, rather than stay as an alias."""
        file, local = self._file, clause.local
        rivals = (each for each in file.clauses if each.local in (local, name))
        if is_package_file(self._path) or {local, "*"} & self._exported or file.names(name):
            return False
        if any(file.target(each) != file.target(clause) or each.alias or each.is_dotted for each in rivals):
            return False
        for token in file.tokens(local):
            in_annotation = any(each.type == "type" for each in ancestors(token))
            if token.type == "string_content" and (in_annotation or text_of(token) == local):
                return False
        return all(each.parent and each.parent.type in ("attribute", "argument_list") for each in file.names(local))

    def _follow(self, use: Use) -> None:
        """Make the code name the module that it named before, given what has become of its import."""
        clause, spelling = use.clause, self._spellings[use.clause]
        wanted = self._move.destination(use.target).path
        if clause.is_dotted:
            was, local = str(self._file.bound_stem(clause)), clause.local
            stem = self._move.now(was)
            keeps_binding = stem == joined(self._move.now(dirname(was)), local)
        else:
            bound = self._file.target(clause)
            assert bound
            stem, keeps_binding = stem_of(self._move.now(bound.path)), True
            local = spelling.alias or spelling.name or spelling.module
        inside = dotted(stem, wanted) if stem_of(wanted) != stem else ""
        if keeps_binding and (inside or stem_of(wanted) == stem):
            name = f"{local}.{inside}".rstrip(".")
            is_unbound = clause.is_dotted and not any(_binds(each, local) for each in self._spellings.values())
            if is_unbound or (inside and self._is_no_longer_loaded(name)):
                self._add(clause, Spelling(name, "", ""))
        else:
            name = self._absolute(clause, wanted)
            top = name.partition(".")[0]
            is_bound = any(_binds(Spelling(*each[2:]), top) for each in self._file.clauses)
            if not name or (self._file.names(top) and not is_bound):
                return
            if not any(
                _binds(each, top) and f"{each.module}.".startswith(f"{name}.") for each in self._spellings.values()
            ):
                self._add(clause, Spelling(name, "", ""))
        if name != "".join(text_of(use.node).split()):
            self._move.replace(self._path, *self._file.parsed.span(use.node), name)

    def _is_no_longer_loaded(self, module: str) -> bool:
        """`import a.b.c` loads `a.b` on its way, and code may count on that."""
        was = [Spelling(*each[2:]) for each in self._file.clauses]
        is_bound = any(_binds(each, module.partition(".")[0]) for each in self._spellings.values())
        return is_bound and _loads(was, module) and not _loads(self._spellings.values(), module)

    def _add(self, beside: Clause, spelling: Spelling) -> None:
        if spelling not in self._added[beside.statement]:
            self._added[beside.statement].append(spelling)

    def _rewrite(self, statement: Node, clauses: Sequence[Clause]) -> None:
        span, replace = self._file.parsed.span, self._move.replace
        old, new = Spelling(*clauses[0][2:]), [self._spellings[each] for each in clauses]
        same_kind = [each for each in new if bool(each.name) == bool(old.name)]
        main = next((each for each in same_kind if each.head == old.head), same_kind[0] if same_kind else None)
        if not main:
            replace(
                self._path,
                *span(statement),
                self._separator(statement).join(_statements([*new, *self._added[statement]])),
            )
            return
        if main.head != old.head and (module := pick(statement, "module_name")):
            replace(self._path, *span(module), main.module)
        kept = {clause: each for clause, each in zip(clauses, new, strict=True) if each.head == main.head}
        start, end = span(clauses[0].node).start, span(clauses[-1].node).end
        comments = []
        if len(kept) < len(clauses) and not (pick(statement, "(") and "\n" in self._text[start:end]):
            replace(self._path, start, end, ", ".join(each.item for each in kept.values()))
        else:
            for clause in clauses:
                if clause not in kept:
                    comments.append(self._remove(clause.node))
                elif kept[clause].item != Spelling(*clause[2:]).item:
                    replace(self._path, *span(clause.node), kept[clause].item)
        leaving = [each for each in new if each.head != main.head]
        if further := list(_statements([*leaving, *self._added[statement]])):
            separator, at = self._separator(statement), span(statement).end
            rest = _REST_OF_LINE.match(self._text, at)
            assert rest
            if separator != "; " and rest[1]:
                at = rest.end(1)
                comments.append(rest[1] if re.match(r"# *(noqa|type:|pylint:|pyright:)", rest[1]) else "")
            comment = "".join(f"  {each}" for each in comments if each)
            replace(self._path, at, at, "".join(separator + each for each in further) + comment)

    def _remove(self, node: Node) -> str:
        """Take a name out of a list in brackets. Gives the comment that went with its line."""
        start, end = self._file.parsed.span(node)
        rest, first = _REST_OF_LINE.match(self._text, end), line_start(self._text, start)
        assert rest
        if rest[2] and not self._text[first:start].strip():
            self._move.replace(self._path, first, rest.end(), "")
            return rest[1] or ""
        self._move.replace(self._path, start, rest.start(1) if rest[1] else rest.end() - len(rest[2] or ""), "")
        return ""

    def _separator(self, statement: Node) -> str:
        start, end = self._file.parsed.span(statement)
        indentation = self._text[line_start(self._text, start) : start]
        return "; " if indentation.strip() or re.match(r"[ \t]*;", self._text[end : end + 80]) else f"\n{indentation}"

    def _doubt(self, node: Node, why: str) -> None:
        self._move.doubts.append(Remark(self._path, self._file.parsed.span(node).start, why))


def _binds(spelling: Spelling, top: str) -> bool:
    return not (spelling.name or spelling.alias) and spelling.module.partition(".")[0] == top


def _loads(spellings: Iterable[Spelling], module: str) -> bool:
    return any(f"{each.module}.{each.name}.".startswith(f"{module}.") for each in spellings)


def _split(module: str) -> tuple[str, str]:
    """Such as `..a` and `b` for `..a.b`."""
    names = module.lstrip(".")
    package, _, name = names.rpartition(".")
    return module[: len(module) - len(names)] + package, name


def _statements(spellings: Sequence[Spelling]) -> Iterator[str]:
    for head in dict.fromkeys(each.head for each in spellings):
        yield f"{head} {', '.join(each.item for each in spellings if each.head == head)}"
