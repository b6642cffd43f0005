"""Points the users of a moved declaration at its new script."""

import re
from collections.abc import Iterator, Mapping
from posixpath import basename, dirname, splitext

from jade_mcp.editing.relocation import Remark
from jade_mcp.editing.splicing import Splice
from jade_mcp.editing.statements import NameUse
from jade_mcp.editing.transfer import TransferRules
from jade_mcp.index.roles import is_test
from jade_mcp.languages.node.import_block import ScriptImports
from jade_mcp.languages.node.moving import FOUND_BY_PLACE
from jade_mcp.languages.node.script_file import ScriptFile, Taken, Taking
from jade_mcp.languages.node.specifiers import Specifier, specifiers_in
from jade_mcp.platform.paths import is_under, joined, relative
from jade_mcp.semantics.callers import module_name

_MEMBER_OF_A_CALL = re.compile(r"""["'`]\s*\)\)?\.([\w$]+)""")
_MOCKED = re.compile(r"(?:[mM]ock\w*|Actual|\.module)\s*(?:<.*>)?\(\s*(?:import\()?.\Z")
_BARRELS_FOLLOWED = 6


def renamed(use: NameUse, name: str) -> Splice:
    return Splice(
        *use.span, f"{use.name}: {name}" if use.node.type.startswith("shorthand") and name != use.name else name
    )


class ScriptFollowers:
    """`exported` leads from each name under which the old file exported something that moves, to its own name."""

    def __init__(self, move: TransferRules, imports: ScriptImports, exported: Mapping[str, str]) -> None:
        self._move, self._imports, self._sketch, self._exported = move, imports, move.sketch, exported
        self._types = {each for each in exported.values() if imports.file(move.path).is_only_a_type(each)}
        # The files in which a name was reached through the old module, whose import may now be unused.
        self.requalified: set[str] = set()
        self._is_index = basename(move.path).startswith("index.")
        words = [module_name(move.path), *(each for each in exported if each != "default")]
        near = [
            each for each in self._sketch.before.listing.paths if self._is_index and is_under(each, dirname(move.path))
        ]
        self.importers = [
            path
            for path in move.own([*(path for word in words for path in self._sketch.holding(word)), *near])
            if any(self._specifiers(path))
        ]
        # Whether the old file must go on exporting the names, since not all of their users can be seen.
        self.keeps_offering = self._is_entry() or any(map(self._uses_it_whole, self.importers))

    def follow(self) -> None:
        move = self._move
        self._take_home()
        for path in self.importers if self._exported else ():
            if path == move.to or not self._is_index:
                self._follow_names(path)
                self._follow_members(path)
                self._follow_calls(path)
            if path != move.to and not self.keeps_offering:
                self._follow_star(path)

    def home(self, path: str, what: Taken, depth: int = _BARRELS_FOLLOWED) -> tuple[str, str]:
        """The file or package that a taken name comes from in the end, and its name there."""
        target = self._imports.target(path, what.source)
        if not target or not what.name or not depth or not self._move.own([target]):
            return target or what.source, what.name
        file = self._imports.original(target)
        own = next((each.local for each in file.exports if each.name == what.name), "")
        if taking := file.import_of(own):
            return self.home(target, taking.what, depth - 1)
        for each in (each.what for each in file.takings if each.what.form == "export" and not own):
            if each.local == what.name:
                return self.home(target, each, depth - 1)
            if each.name == "*":
                path, name = self.home(target, each._replace(name=what.name), depth - 1)
                if self._move.own([path]) and self._imports.original(path).scope.bound.get(name):
                    return path, name
        return target, own or what.name

    def _specifiers(self, path: str) -> Iterator[Specifier]:
        found = specifiers_in(path, self._sketch.text(path))
        return (each for each in found if self._imports.locations.find(path, each) == self._move.path)

    def _is_ours(self, path: str, taking: Taking) -> bool:
        return self._imports.target(path, taking.what.source) == self._move.path

    def _is_entry(self) -> bool:
        path = self._move.path
        package = self._imports.locations.package_of(path)
        stem = re.escape(splitext(relative(path, package))[0].removeprefix("src/"))
        is_listed = re.search(rf'[/"]{stem}(?:\.d)?\.[cm]?[jt]sx?"', self._sketch.text(joined(package, "package.json")))
        is_found = FOUND_BY_PLACE.search(path) or ("default" in self._exported and not self.importers)
        return self._is_index or bool(is_listed or is_found)

    def _uses_it_whole(self, path: str) -> bool:
        file, text = self._imports.file(path), self._sketch.text(path)
        ours = [each for each in file.takings if self._is_ours(path, each)]
        for each in filter(lambda each: self._is_a_namespace(each.what), ours):
            if (
                each not in file.imports
                or file.parsed.embedded
                or not all(_member(file, use) for use in file.scope.of(each.what.local))
            ):
                return True
        loose = (each for each in self._specifiers(path) if all(each.start != it.specifier.start for it in ours))
        return any(
            not _MEMBER_OF_A_CALL.match(text, each.end) or text.startswith(").then", each.end + 1)
            for each in loose
            if not re.search(r"import\s*.\Z", text[: each.start][-12:])
            and not _MOCKED.search(text[: each.start][-160:])
        )

    def _is_a_namespace(self, what: Taken) -> bool:
        return not what.name or (what.name == "default" and self._imports.original(self._move.path).system == "require")

    def _source(self, path: str, was: Specifier) -> str:
        """Empty for a file of another package, which can reach only what this one offers."""
        move, locations = self._move, self._imports.locations
        spelt = locations.spell(path, was, move.path, move.to) or self._imports.source(path, move.to)
        is_foreign = locations.package_of(path) != locations.package_of(move.to) and not was.is_relative
        return "" if is_foreign and self.keeps_offering else spelt

    def _take_home(self) -> None:
        """The new file needs no import of what it now declares, even one that went through a barrel."""
        move, imports = self._move, self._imports

        def is_moved(each: Taking) -> bool:
            path, name = self.home(move.to, each.what)
            return path == move.path and name in move.names

        for taking in imports.each(move.to, is_moved):
            name, local = self.home(move.to, taking.what)[1], taking.what.local
            imports.drop(move.to, taking)
            if local != name and taking.what.form == "export":
                end = len(self._sketch.text(move.to))
                self._sketch.edit(
                    move.to, [Splice(end, end, f"export {{ {name} as {local} }}{imports.ending(move.to)}\n")]
                )
            elif local != name:
                self._sketch.edit(move.to, [renamed(each, name) for each in imports.file(move.to).scope.of(local)])

    def _follow_names(self, path: str) -> None:
        def is_moved(each: Taking) -> bool:
            return (
                each.what.name in self._exported
                and self._is_ours(path, each)
                and bool(self._source(path, each.specifier))
            )

        for taking in self._imports.each(path, is_moved):
            new = taking.what._replace(
                source=self._source(path, taking.specifier), name=self._exported[taking.what.name]
            )
            self._imports.replace(path, taking, new)

    def _follow_members(self, path: str) -> None:
        """`prices.total` becomes `total`, imported by name."""
        imports = self._imports
        for was in [
            each for each in imports.file(path).imports if self._is_a_namespace(each.what) and self._is_ours(path, each)
        ]:
            source = self._source(path, was.specifier)
            for exported, name in self._exported.items() if source else ():
                file, written = imports.file(path), f"{was.what.local}.{exported}"
                uses = [each for each in file.scope.of(was.what.local) if _member(file, each) == exported]
                if not uses or any(
                    re.match(r"\s*=[^=>]", file.parsed.text[each.span.start + len(written) :][:8]) for each in uses
                ):
                    continue
                is_taken = path != self._move.to and re.search(
                    rf"(?<![\w$.'\"]){re.escape(name)}(?![\w$])", file.parsed.text
                )
                local = f"{was.what.local}_{name}" if is_taken else name
                self._sketch.edit(
                    path, [Splice(each.span.start, each.span.start + len(written), local) for each in uses]
                )
                self.requalified.add(path)
                beside = imports.file(path).import_of(was.what.local)
                if beside and path != self._move.to:
                    is_type = was.what.is_type or (file.is_typed and name in self._types)
                    imports.add_beside(path, beside, Taken(source, name, local, was.what.form, is_type))

    def _follow_calls(self, path: str) -> None:
        """Such as `require("./prices").total`, and `import("./prices").Total` in a type."""
        text, changes = self._sketch.text(path), []
        for each in self._specifiers(path):
            member = _MEMBER_OF_A_CALL.match(text, each.end)
            if member and member[1] in self._exported and (source := self._source(path, each)):
                changes += [Splice(each.start, each.end, source), Splice(*member.span(1), self._exported[member[1]])]
        if changes:
            self._sketch.edit(path, changes)

    def _follow_star(self, path: str) -> None:
        """A barrel goes on offering what it did."""
        for exported, name in self._exported.items():
            file = self._imports.file(path)
            stars = {
                self._imports.target(path, each.what.source): each for each in file.takings if each.what.name == "*"
            }
            own = [
                *(each.name for each in file.exports),
                *(each.what.local for each in file.takings if each.what.form == "export"),
            ]
            star = stars.get(self._move.path)
            if star and exported not in ("default", *own) and not (self._move.to in stars and exported == name):
                is_type = star.what.is_type or name in self._types
                self._imports.add_beside(
                    path, star, Taken(self._source(path, star.specifier), name, exported, "export", is_type)
                )

    def doubts(self) -> Iterator[Remark]:
        move, names = self._move, "|".join(map(re.escape, self._exported))
        for path in self.importers if names else ():
            text = self._sketch.text(path)
            for each in self._specifiers(path):
                if _MOCKED.search(text[: each.start][-160:]):
                    yield Remark(path, each.start, f"mocks {move.path}, and so no longer {move.names[0]}")
            for taking in self._imports.file(path).takings:
                if (
                    self._is_a_namespace(taking.what)
                    and self._is_ours(path, taking)
                    and (is_test(path) or not self.keeps_offering)
                ):
                    pattern = rf"""\b{re.escape(taking.what.local)}(?:,\s*["'](?:{names})["']|\.(?:{names})\s*=[^=>])"""
                    yield from move.matches([path], pattern, f"replaces it in {move.path}, where it no longer is")


def _member(file: ScriptFile, use: NameUse) -> str:
    found = re.compile(r"\.([\w$]+)").match(file.parsed.text, use.span.end)
    return found[1] if found else ""
