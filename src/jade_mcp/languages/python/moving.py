"""Moving Python modules and packages."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from posixpath import basename, dirname

from jade_mcp.editing.relocation import MoveRules, Remark
from jade_mcp.index.imports.model import ImportTarget
from jade_mcp.languages.python.bindings import Bindings, Modules, is_package_file, stem_of
from jade_mcp.languages.python.import_edits import ImportEdits, dotted, root_of
from jade_mcp.platform.paths import is_under, joined, parents
from jade_mcp.syntax.parsing import parse
from jade_mcp.syntax.rules import Node, text_of

# Tools find these by their name and folder.
_FOUND_BY_PLACE = ("conftest.py", "__main__.py", "__init__.py", "setup.py", "sitecustomize.py")
_FOLLOWED_FOR_A_CYCLE = 300

# A regular expression, such as a warning filter or a test's expected message, escapes its dots.
_DOT = r"(?:\\*\.|\[\.\])"


class PythonMoves(MoveRules):
    """Rewrites every form of import, then reads the result again to see that each leads where it should."""

    languages = ("python",)
    knows_its_place = r"\b__(?:file|package|path)__\b"

    def follow(self) -> None:
        if not self.moved:
            return
        move, before = self.move, Modules(self.move.before)
        self._add_package_files()
        files = [Bindings(before, path, parsed) for path in self._concerned() if (parsed := self.parsed(path))]
        exported, after = self._exported(files), Modules(move.after())
        for file in files:
            ImportEdits(move, file, after, exported[file.path]).make()
        after = Modules(move.after())
        for file in files:
            self._verify(file, after)
        self._doubt_the_place(after, {move.now(file.path) for file in files if self._imports_moved(file)})

    def names_in_strings(self) -> Iterator[str]:
        modules = [path for path in self.moved if path.endswith((".py", ".pyi"))]
        if not modules:
            return
        stem, word = stem_of(self.move.path), re.escape(self.move.word)
        name = dotted(root_of(Modules(self.move.before), modules[0]), f"{stem}.py")
        if "." in name:
            yield rf"(?<![\w.]){_DOT.join(map(re.escape, name.split('.')))}(?!\w)"
            yield rf"""["'}}]\.+(?:\w+\.)*{word}\b|\b{re.escape(name.rpartition(".")[0])} import .*\b{word}\b"""
        # A script's folder is on the path too, whatever the module's full name is.
        if "." not in name or not self._package_file(dirname(stem)):
            yield rf"(?<![\w./-]){word}(?:{_DOT}(?!py\b)|:)[A-Za-z_]|(?:import|from|-m) +{word}\b"
        package = re.escape(name.rpartition(".")[0].rpartition(".")[2])
        yield rf"""\b{package}\b.*(["']){word}\1""" if package else rf"""(["']){word}\1"""

    def _package_file(self, folder: str) -> str:
        path = joined(folder, "__init__.py")
        return path if path in self.move.before.listing else ""

    def _concerned(self) -> list[str]:
        move = self.move
        # What is inside a package can import it with dots alone.
        inside = dirname(move.path) if is_package_file(move.path) else None
        near = [path for path in move.before.listing.paths if inside is not None and is_under(path, inside)]
        return self.own(dict.fromkeys([*move.concerned(), *near]))

    def _add_package_files(self) -> None:
        """A new folder becomes a package if the module comes from one, or if it lies in one."""
        move, listing = self.move, self.move.before.listing
        new = [folder for folder in parents(move.to) if folder and folder not in listing.folders]
        if new and (self._package_file(dirname(move.path)) or self._package_file(dirname(new[-1]))):
            wanted = (f"{folder}/__init__.py" for folder in new if basename(folder) != "src")
            move.additions |= {path: "" for path in wanted if path not in move.moves.values()}

    def _exported(self, files: list[Bindings]) -> defaultdict[str, set[str]]:
        """For each file, the names that others take from it, by an import, an attribute or a dotted string."""
        taken, word = defaultdict[str, set[str]](set), self.move.word
        for file in files:
            for target, _ in _reached(file):
                taken[target.path].add(target.name)
        holders = {
            name
            for file in files
            for name in re.findall(rf"""(\w+)(?:\.|, *["']){re.escape(word)}\b""", file.parsed.text)
        }
        for file in files:
            if basename(stem_of(file.path)) in holders:
                taken[file.path].add(word)
        return taken

    def _verify(self, file: Bindings, after: Modules) -> None:
        move, now = self.move, self.move.now(file.path)
        parsed = parse(now, after.tree.text(now)) if move.splices.get(file.path) else file.parsed
        if isinstance(parsed, str):
            return
        result = Bindings(after, now, parsed)
        reached = {target for target, _ in _reached(result)}

        def remark(node: Node, why: str) -> Remark:
            return Remark(file.path, file.parsed.span(node).start, why)

        for target, node in _reached(file):
            if (wanted := move.destination(target)) not in reached:
                move.broken.append(remark(node, f"no import can lead from here to {wanted.path}"))
        for clause in file.clauses:
            if file.target(clause):
                continue
            written = f"/{clause.module.strip('.').replace('.', '/')}"
            if taken := after.reach(now, clause.module, clause.name):
                move.doubts.append(remark(clause.node, f"now imports {taken.path}"))
            elif clause.module.startswith(".") and move.leaves_its_folder(file.path) and not move.is_folder:
                move.doubts.append(remark(clause.node, "a relative import that Jade could not follow"))
            elif clause.module.partition(".")[0] not in sys.stdlib_module_names and file.path != move.path:
                stems = (f"/{stem_of(path)}" for path in self.moved)
                if any(stem.endswith((written, f"{written}/{clause.name}")) for stem in stems):
                    move.doubts.append(remark(clause.node, f"may import {move.path}"))
        stem = stem_of(move.path)
        if file.path == self._package_file(dirname(stem)) and not file.modules.hiding(stem):
            # A package has its submodules' names with no import of them, and may list them in `__all__`.
            tokens = [each for each in file.tokens(move.word) if text_of(each) == move.word]
            loose = [*file.names(move.word), *(each for each in tokens if each.type == "string_content")]
            if all(each.local != move.word for each in file.clauses):
                move.doubts += [remark(node, f"may mean the module {move.word}") for node in loose]
        for token in file.tokens(move.word) if file.parsed.root.has_error else ():
            if token.type == "identifier" and token.parent and token.parent.has_error:
                move.doubts.append(remark(token, "next to a syntax error"))

    def _imports_moved(self, file: Bindings) -> bool:
        return any(target.path in self.move.moves for target, _ in _reached(file))

    def _doubt_the_place(self, after: Modules, importers: set[str]) -> None:
        move, listing = self.move, self.move.before.listing
        if not move.is_folder and basename(move.path) in _FOUND_BY_PLACE:
            move.doubts.append(Remark(move.path, None, f"{basename(move.path)} has its effect by its name and place"))
        twin = move.path.removesuffix("i") if move.path.endswith(".pyi") else f"{move.path}i"
        if twin in listing:
            move.doubts.append(Remark(twin, None, f"goes with {move.path}, and has not moved"))
        if re.search(r"(?:^|/)test_|_test\.py$", move.path) or move.is_folder:
            lost = [each for folder in parents(move.path) if (each := joined(folder, "conftest.py")) in listing]
            why = f"no longer applies to {move.to}"
            move.doubts += [Remark(each, None, why) for each in lost if not is_under(move.to, dirname(each))]
        for folder in parents(move.to):
            package = joined(folder, "__init__.py")
            if package in listing and not is_under(move.path, folder) and _leads_to(after, package, importers):
                move.doubts.append(Remark(package, None, f"now runs before {move.to}, and imports its users: a cycle"))


def _reached(file: Bindings) -> Iterator[tuple[ImportTarget, Node]]:
    yield from ((target, clause.node) for clause in file.clauses if (target := file.target(clause)))
    yield from ((use.target, use.node) for use in file.uses)


def _leads_to(modules: Modules, start: str, goals: set[str]) -> bool:
    found = [start]
    for path in found:
        for imported in modules.tree.outline(path).imports if len(found) < _FOLLOWED_FOR_A_CYCLE else ():
            targets = (modules.reach(path, imported.module, name) for name, _ in imported.names)
            found += dict.fromkeys(each.path for each in targets if each and each.path not in found)
    return bool(goals.intersection(found[1:]))


RULES = PythonMoves
