"""Moving a Go declaration to another file of its package, or to another package."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import cache
from posixpath import basename, dirname

from jade_mcp.editing.relocation import Remark
from jade_mcp.editing.splicing import Splice
from jade_mcp.editing.statements import NameUse, licence_of, paragraph_at, with_comments
from jade_mcp.editing.transfer import ANOTHER_FILE, Load, TransferRules
from jade_mcp.index.imports.model import SourceSet
from jade_mcp.languages.go.imports import GoResolver
from jade_mcp.languages.go.moving import CONSTRAINTS
from jade_mcp.languages.go.source_file import GoFile, ImportSpec, usual_name
from jade_mcp.languages.go.syntax import MODULE
from jade_mcp.platform.paths import joined, relative, upwards
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import Node, descendants, pick, text_of
from jade_mcp.workspace.positions import Span

_BUILD = re.compile(r"(?m)^//go:build .*\n")
_SPECS = ("var_spec", "const_spec", "type_spec", "type_alias")


class GoTransfer(TransferRules):
    """Inside a package only imports change. Across packages, names are qualified, and exported where they must be."""

    languages = ("go",)

    def carry_out(self) -> None:
        sketch = self.sketch
        self._read = cache(lambda path, text: GoFile(sketch.parsed(path, text)))
        self._package = self._file(self.path).package
        self._create()
        self._resolver = GoResolver(sketch.tree)
        self._new_package = self._file(self.to).package
        self._leaves = (dirname(self.path), self._package) != (dirname(self.to), self._new_package)
        self._kin = self._files_of(self.path) if self._leaves else [self.path]
        self._gather()
        if self._leaves:
            self._export_what_crosses()
            self._follow()
        for path in sorted(self._kin, key=lambda each: each != self.path):
            if pieces := self._pieces(path):
                self._refuse_other_builds(path)
                self._transfer(path, pieces)
        for path in sketch.changed:
            self._drop_unused(path)

    def _file(self, path: str) -> GoFile:
        return self._read(path, self.sketch.text(path))

    def _files_of(self, path: str) -> list[str]:
        beside = self.own(self.sketch.tree.listing.by_folder.get(dirname(path), ()))
        return [each for each in beside if self.sketch.outline(each).package == self.sketch.outline(path).package]

    def _create(self) -> None:
        sketch, folder = self.sketch, dirname(self.to)
        if not sketch.is_new(self.to):
            return
        beside = [
            each for each in self.own(sketch.before.listing.by_folder.get(folder, ())) if not each.endswith("_test.go")
        ]
        package = (
            self._package
            if folder == dirname(self.path)
            else sketch.outline(beside[0]).package
            if beside
            else usual_name(self._import_path(folder))
        )
        if not package.isidentifier():
            raise self.refusal(self.to, 0, f"{package} cannot be a package's name", "Choose another folder.")
        build = _BUILD.search(sketch.text(self.path))
        sketch.create(
            self.to, f"{licence_of(sketch.parsed(self.path))}{build[0] + chr(10) if build else ''}package {package}\n"
        )

    def _refuse_other_builds(self, path: str) -> None:
        def when(each: str) -> tuple[list[str], list[str]]:
            return CONSTRAINTS.findall(basename(each)), _BUILD.findall(self.sketch.text(each))

        if when(path) != when(self.to):
            why = f"{path} and {self.to} are not built under the same conditions"
            raise self.refusal(path, 0, why, "Choose a file with the same build constraints and ending.")

    def _import_path(self, folder: str) -> str:
        for home in upwards(folder):
            if named := re.search(MODULE, self.sketch.text(joined(home, "go.mod"))):
                return joined(named[1], relative(folder, home))
        return folder

    def _local(self, path: str, spec: ImportSpec) -> str:
        found = self._resolver.resolve(path, Import(spec.path), "")
        return spec.alias or (self.sketch.outline(found[0].path).package if found else usual_name(spec.path))

    def _gather(self) -> None:
        """Names that share a declaration go together. A type that leaves its package takes its methods."""
        for name in self.names:
            if self._leaves and "." in name and name.partition(".")[0] not in self.names:
                raise self.refusal(self.path, 0, "a method cannot leave its type's package", "Move the type.")
            if self._leaves and name in ("init", "main"):
                raise self.refusal(self.path, 0, f"{name} runs because of the package that it is in")
            for path in self._kin:
                pieces = self._pieces(path)
                inside = (other for other, nodes in self._file(path).bound.items() if _holds(pieces, nodes[0]))
                self.names += [other for other in inside if other not in (*self.names, "_")]
        rivals = [path for path in self._files_of(self.to) if self._leaves and path not in self._kin]
        for path, name in ((path, name) for path in rivals for name in self.names):
            if nodes := self._file(path).bound.get(name):
                raise self.refusal(path, self._file(path).parsed.span(nodes[0]).start, f"{name} is taken", ANOTHER_FILE)

    def _pieces(self, path: str) -> list[Node]:
        """Whole declarations, or single ones out of a group in brackets."""
        file = self._file(path)
        found = {
            node
            for name, node in file.methods.items()
            if name in self.names or (self._leaves and name.partition(".")[0] in self.names)
        }
        for node in (node.parent for name in self.names for node in file.bound.get(name, ()) if node.parent):
            whole = _declaration(node)
            specs = list(descendants(whole, *_SPECS)) if node.type in _SPECS else []
            counts = whole.type == "const_declaration" and any(
                not pick(each, "value") or "iota" in text_of(each) for each in specs
            )
            found.add(whole if len(specs) < 2 or counts else node)
        return sorted(found, key=lambda each: each.start_byte)

    def _uses(self, path: str, moving: bool) -> list[NameUse]:
        pieces = self._pieces(path)
        return [each for each in self._file(path).uses if _holds(pieces, each.node) == moving]

    def _export_what_crosses(self) -> None:
        declared = {name for path in self._kin for name in self._file(path).bound}
        needed = dict.fromkeys(
            each.name
            for path in self._kin
            for each in self._uses(path, True)
            if each.name in declared - {*self.names, "_"}
        )
        self.needs |= {name: not name[0].isupper() for name in needed}
        if needed and self._package == "main":
            raise self.refusal(
                self.path,
                0,
                f"it needs {', '.join(needed)}, and package main cannot be imported",
                "Move them together: symbolName takes several names, with commas.",
            )
        wanted = [each.name for path in self._kin for each in self._uses(path, False) if each.name in self.names]
        for name in (each for each in dict.fromkeys([*needed, *wanted]) if not each[0].isupper()):
            new = name[0].upper() + name[1:]
            holders = self._files_of(self.to) if name in self.names else []
            if new == name or new in declared or any(self._file(each).bound.get(new) for each in holders):
                raise self.refusal(
                    self.path, 0, f"{name} would have to be exported, and {new} is taken", "Rename it first."
                )
            for path in self._kin:
                file = self._file(path)
                spans = [*(each.span for each in file.of(name)), *map(file.parsed.span, file.bound.get(name, ()))]
                spans += [
                    Span(*each.span(1))
                    for each in re.finditer(rf"(?m)^// ({name}) ", file.parsed.text)
                    if name in file.bound
                ]
                self.sketch.edit(path, [Splice(*each, new) for each in spans])
            self.names = [new if each == name else each for each in self.names]
            self.renamed[name] = new
            self.notes.append(f"exported {name} as {new}")

    def _qualifier(self, path: str, folder: str, package: str) -> str:
        """The name under which the file has a package, which is imported if need be."""
        file, wanted = self._file(path), self._import_path(folder)
        if known := next((each for each in file.imports if each.path == wanted and each.alias not in ("_", ".")), None):
            return self._local(path, known)
        names = {text_of(each) for each in descendants(file.parsed.root, "identifier", "package_identifier")} - {
            file.package
        }
        names |= {self._local(path, each) for each in file.imports} | {
            name for each in self._files_of(path) for name in self._file(each).bound
        }
        local = f"{package}pkg" if package in names else package
        self.sketch.edit(path, [file.with_import(wanted, "" if local == usual_name(wanted) == package else local)])
        return local

    def _follow(self) -> None:
        old, folder = self._import_path(dirname(self.path)), dirname(self.to)
        for path in self.holders():
            is_home = path in self._files_of(self.to)
            if not self._users(path, old):
                continue
            prefix = "" if is_home else f"{self._qualifier(path, folder, self._new_package)}."
            self.sketch.edit(path, [Splice(*span, prefix + name) for span, name in self._users(path, old)])

    def _users(self, path: str, old: str) -> list[tuple[Span, str]]:
        file = self._file(path)
        if path in self._kin or any(each.path == old and each.alias == "." for each in file.imports):
            return [(each.span, each.name) for each in self._uses(path, False) if each.name in self.names]
        uses = (use for spec in file.imports if spec.path == old for use in file.of(self._local(path, spec)))
        members = ((use, member) for use in uses if (member := file.member(use)) and text_of(member) in self.names)
        return [(Span(use.span.start, file.parsed.span(member).end), text_of(member)) for use, member in members]

    def _transfer(self, path: str, pieces: Sequence[Node]) -> None:
        file, uses, changes = self._file(path), self._uses(path, True), []
        staying = (
            {name for each in self._kin for name in self._file(each).bound} - {*self.names, "_"}
            if self._leaves
            else set()
        )
        if needing := [each for each in uses if each.name in staying]:
            qualifier = self._qualifier(self.to, dirname(self.path), self._package)
            changes += [Splice(each.span.start, each.span.start, f"{qualifier}.") for each in needing]
        for spec in file.imports:
            local = self._local(path, spec)
            own = [each for each in uses if each.name == local and file.member(each)]
            if own and spec.path == "C":
                raise self.refusal(path, own[0].span.start, "it uses this file's C code")
            if own and self._leaves and spec.path == self._import_path(dirname(self.to)):
                changes += [Splice(each.span.start, each.span.end + 1, "") for each in own]
            elif own:
                name = self._carry(spec, local)
                changes += [Splice(*each.span, name) for each in own]
        spans = [with_comments(file.parsed, each) for each in pieces]
        is_embedded = any("//go:embed" in file.parsed.text[slice(*each)] for each in spans)
        if is_embedded and all(each.path != "embed" for each in self._file(self.to).imports):
            self.sketch.edit(self.to, [self._file(self.to).with_import("embed", "_")])
        for piece in (each for each in pieces if each.type in _SPECS):
            start = file.parsed.span(piece).start
            changes.insert(0, Splice(start, start, f"{text_of(_declaration(piece).children[0])} "))
        code = self.cut(spans, changes, "\n\n", path)
        if all(each.type in _SPECS for each in pieces) and "`" not in code:
            code = textwrap.dedent(f"\t{code}")
        text = self.sketch.text(self.to)
        self.sketch.edit(self.to, [paragraph_at(text, len(text), code, 1, 0)])

    def _carry(self, spec: ImportSpec, local: str) -> str:
        """Give the new file an import of the old one, and say what it is called there."""
        target = self._file(self.to)
        if known := next(
            (each for each in target.imports if each.path == spec.path and each.alias not in ("_", ".")), None
        ):
            return self._local(self.to, known)
        is_taken = any(self._local(self.to, each) == local for each in target.imports)
        alias = re.sub(r"\W", "", "".join(spec.path.split("/")[-2:])) if is_taken else spec.alias
        alias = f"{local}pkg" if is_taken and alias == local else alias
        self.sketch.edit(self.to, [target.with_import(spec.path, alias)])
        return alias or local

    def _drop_unused(self, path: str) -> None:
        before = self._read(path, self.sketch.original(path))

        def is_left_over(spec: ImportSpec) -> bool:
            local = self._local(path, spec)
            if spec.path == "embed" and "//go:embed" in before.parsed.text and spec.alias == "_":
                return "//go:embed" not in self.sketch.text(path)
            return bool(before.of(local)) and not self._file(path).of(local)

        while spec := next(filter(is_left_over, self._file(path).imports), None):
            self.sketch.edit(path, [self._file(path).without_import(spec)])

    def loads(self, tree: SourceSet, path: str) -> Iterator[Load]:
        """An import of the old package counts as one of its tests too, which may now import the new one."""
        for each in tree.outline(path).imports:
            targets = [target.path for target in self._resolver.resolve(path, each, "") or ()]
            if self._leaves and each.module == self._import_path(dirname(self.path)):
                targets = self._kin
            yield from (Load(target, each.line) for target in targets)

    def doubts(self) -> Iterator[Remark]:
        if "init" in self.names:
            yield from self.matches([self.to], r"(?m)^func init\(", "may now run in another order")
        if self._leaves:
            yield from self.matches([self.to], r"//go:(?:embed|generate|linkname)\b", "depends on its package's folder")
            for path in self.holders():
                if _BUILD.search(self.sketch.text(path)) and path in self.sketch.changed:
                    yield Remark(path, None, "edited, but may be left out of the build that was checked")

    def old_addresses(self) -> Iterator[tuple[str, str]]:
        for name in self.names if self._leaves else ():
            yield name, rf"\b{self._package}\.{name}\b"


def _declaration(node: Node) -> Node:
    while node.parent and node.parent.parent:
        node = node.parent
    return node


def _holds(pieces: Sequence[Node], node: Node) -> bool:
    return any(each.start_byte <= node.start_byte < each.end_byte for each in pieces)


TRANSFER = GoTransfer
