"""Moving Go files. A folder is a package, so a file that leaves its folder changes what its names are called."""

import re
from collections import defaultdict
from collections.abc import Iterator
from posixpath import basename, dirname
from typing import NamedTuple

from jade_mcp.editing.relocation import MoveRules, Remark
from jade_mcp.languages.go.runner import PROCESSORS, SYSTEMS
from jade_mcp.languages.go.syntax import MODULE
from jade_mcp.platform.paths import is_under, joined, relative, upwards
from jade_mcp.syntax.rules import Node, descendants, pick, text_of, unquoted
from jade_mcp.workspace.positions import Lines

# The parts of a file's name that decide when it is built.
CONSTRAINTS = re.compile(rf"^[_.]|(?:_(?:{SYSTEMS}))?(?:_(?:{PROCESSORS}))?(?:_test)?\.go$")


class Departure(NamedTuple):
    """The files that go from one folder to another. `is_whole` if none that importers can see stays."""

    folder: str
    to: str
    files: list[str]
    old_name: str
    new_name: str
    is_whole: bool


class GoMoves(MoveRules):
    """Moves a package, or a file that shares no names with its package. Names what ties any other file."""

    languages = ("go",)
    knows_its_place = r"//go:(?:embed|generate)\b"

    def follow(self) -> None:
        move, leaving = self.move, defaultdict(list)
        for path in self.moved:
            if CONSTRAINTS.findall(basename(path)) != CONSTRAINTS.findall(basename(move.now(path))):
                move.doubts.append(Remark(path, None, "its new name changes when it is built"))
            # A module that moves whole keeps its import paths.
            if self._import_path(dirname(path)) != self._import_path(dirname(move.now(path)), after=True):
                leaving[dirname(path)].append(path)
        for folder, files in leaving.items():
            departure = self._departure(folder, files)
            for path in files:
                self._rename_package(path, departure)
            self._check_ties(departure)
            last_word = re.findall(r"\w+", self._import_path(folder))[-1:]
            for path in self.own(move.holding("".join(last_word))):
                self._follow_imports(path, departure)

    def _import_path(self, folder: str, after: bool = False) -> str:
        move = self.move
        manifests = {move.now(each) if after else each: each for each in move.before.listing.by_name.get("go.mod", ())}
        for home in upwards(folder):
            if (manifest := manifests.get(joined(home, "go.mod"))) and (
                named := re.search(MODULE, move.before.text(manifest))
            ):
                return joined(named[1], relative(folder, home))
        return folder

    def _staying(self, folder: str) -> list[str]:
        files = self.move.before.listing.by_folder.get(folder, ())
        return [path for path in files if path.endswith(".go") and path not in self.move.moves]

    def _package(self, path: str) -> str:
        return self.move.before.outline(path).package

    def _departure(self, folder: str, files: list[str]) -> Departure:
        def name_of(paths: list[str]) -> str:
            names = [self._package(path).removesuffix("_test") for path in paths]
            return max(names, key=names.count, default="")

        to, old = dirname(self.move.now(files[0])), name_of(files)
        is_whole = all(path.endswith("_test.go") for path in self._staying(folder))
        follows_folder = old != "main" and basename(to).isidentifier() and (old == basename(folder) or not is_whole)
        new = name_of(self._staying(to)) or (basename(to) if follows_folder else old)
        return Departure(folder, to, files, old, new, is_whole)

    def _rename_package(self, path: str, departure: Departure) -> None:
        parsed = self.parsed(path)
        name = pick(parsed.root, "package_clause/package_identifier") if parsed else None
        if parsed and name and text_of(name).removesuffix("_test") == departure.old_name:
            self.move.replace(path, *parsed.span(name), departure.new_name + text_of(name)[len(departure.old_name) :])

    def _declared(self, paths: list[str]) -> set[str]:
        declarations = (each for path in paths for each in self.move.before.outline(path).declarations)
        return {each.name for each in declarations if not each.container} - {"init", "main"}

    def _check_ties(self, departure: Departure) -> None:
        move, staying = self.move, self._staying(departure.folder)
        for users, others, why in (
            (departure.files, staying, f"which stays in package {departure.old_name}"),
            (staying, departure.files, f"which leaves package {departure.old_name}"),
        ):
            for path in users:
                same_package = [each for each in others if self._package(each) == self._package(path)]
                names = self._declared(same_package) - self._declared([path])
                if names and (parsed := self.parsed(path)):
                    firsts = {text_of(node): node for node in reversed(list(_plain_names(parsed.root)))}
                    used = sorted((parsed.span(firsts[name]).start, name) for name in names & firsts.keys())
                    move.broken += [Remark(path, offset, f"uses {name}, {why}") for offset, name in used]
        taken = self._declared(self._staying(departure.to))
        for path in departure.files:
            for imported in () if self._package(path).endswith("_test") else move.before.outline(path).imports:
                if imported.module == self._import_path(departure.to) and self._staying(departure.to):
                    offset = Lines(move.before.text(path)).start(imported.line)
                    move.broken.append(Remark(path, offset, f"would import its own package, {departure.new_name}"))
            for each in move.before.outline(path).declarations:
                if not each.container and each.name in taken:
                    move.broken.append(Remark(path, each.name_start, f"{departure.to or '.'} declares {each.name} too"))
                elif each.name in ("init", "main") and not each.container and not departure.is_whole:
                    move.doubts.append(Remark(path, each.name_start, f"{each.name} leaves the package that ran it"))

    def _follow_imports(self, path: str, departure: Departure) -> None:
        move, parsed = self.move, self.parsed(path)
        old, new = self._import_path(departure.folder), self._import_path(departure.to, after=True)
        specs = list(descendants(parsed.root, "import_spec")) if parsed else []
        spec = next((each for each in specs if unquoted(pick(each, "path")) == old), None)
        if not parsed or not spec:
            return
        alias, span = text_of(pick(spec, "name")), parsed.span(spec)
        local, leaving = alias or departure.old_name, self._declared(departure.files)
        qualifiers = {node: member for node, member in _qualified(parsed.root) if text_of(node) == local}
        going = [node for node, member in qualifiers.items() if departure.is_whole or member in leaving]
        move.understand(path, *span)
        if not going and not departure.is_whole:
            if alias == ".":
                move.doubts.append(Remark(path, span.start, "a dot import of the old package"))
            return
        if self._uses_a_release(path, departure.folder):
            move.doubts.append(
                Remark(path, span.start, "its module requires a released version, so it keeps the old path")
            )
            return
        if why := self._barrier(path, departure):
            move.broken.append(Remark(path, span.start, why))
            return
        plain = {text_of(node) for node in _plain_names(parsed.root) if node not in qualifiers}
        existing = next((each for each in specs if unquoted(pick(each, "path")) == new), None)
        keeps_old = len(going) < len(qualifiers)
        imported = {
            text_of(pick(each, "name")) or basename(unquoted(pick(each, "path"))) for each in specs if each != spec
        }
        name = departure.new_name
        if existing:
            name = text_of(pick(existing, "name")) or name
        elif keeps_old:
            name = name if name not in {*plain, *imported, local} else f"{name}pkg"
        elif alias or {name, local} & {*plain, *imported, *self._declared(self._staying(dirname(path)))}:
            name = local
        line = f'"{new}"' if name == departure.new_name and not (alias and not keeps_old) else f'{name} "{new}"'
        for node in going:
            move.replace(path, *parsed.span(node), name)
        is_listed = bool(spec.parent and spec.parent.type == "import_spec_list")
        if keeps_old and not existing:
            move.replace(path, span.end, span.end, f"\n\t{line}" if is_listed else f"\nimport {line}")
        elif not existing:
            move.replace(path, *span, line)
        elif not keeps_old:
            start, end = parsed.span(spec if is_listed or not spec.parent else spec.parent)
            move.replace(path, len(parsed.text[:start].rstrip()), end, "")

    def _uses_a_release(self, importer: str, folder: str) -> bool:
        """Whether the importer is in another module, which nothing points at this checkout."""
        tree = self.move.before
        own, theirs = (
            next((path for home in upwards(each) if (path := joined(home, "go.mod")) in tree.listing), "")
            for each in (dirname(importer), folder)
        )
        if own == theirs or any(joined(home, "go.work") in tree.listing for home in upwards(dirname(importer))):
            return False
        return not re.search(rf"{re.escape(self._import_path(dirname(theirs)))}(?: v\S+)? +=>", tree.text(own))

    def _barrier(self, importer: str, departure: Departure) -> str:
        """Why this file cannot import the new package, if it cannot."""
        folder = dirname(self.move.now(importer))
        if folder == departure.to and not self._package(importer).endswith("_test"):
            return f"would import its own package, {departure.new_name}"
        if departure.new_name == "main":
            return "cannot import package main"
        above, internal, _ = f"/{departure.to}/".rpartition("/internal/")
        return f"cannot import the internal {departure.to}" if internal and not is_under(folder, above[1:]) else ""

    def names_in_strings(self) -> Iterator[str]:
        if self.moved and self.move.is_folder:
            yield re.escape(self._import_path(self.move.path)) + r"(?![\w-])"


def _qualified(root: Node) -> Iterator[tuple[Node, str]]:
    """Each `a` in `a.B`, with the `B`."""
    for node in descendants(root, "identifier", "package_identifier"):
        if node.parent and node.parent.type in ("selector_expression", "qualified_type"):
            yield node, text_of(node.parent.named_children[-1])


def _plain_names(root: Node) -> Iterator[Node]:
    """The names that are looked up in the file's own scopes and package."""
    for node in descendants(root, "identifier", "type_identifier"):
        parent = node.parent
        is_key = parent and parent.type == "literal_element" and text_of(parent.next_sibling) == ":"
        if not (is_key or (parent and parent.type == "qualified_type")):
            yield node


RULES = GoMoves
