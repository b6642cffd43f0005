"""Moving Rust files. A file's place is its module's path, so a new name in the same folder is a rename."""

import re
from posixpath import basename, dirname

from jade_mcp.editing.relocation import MoveRules, Relocation, Remark
from jade_mcp.index.imports.model import SourceSet
from jade_mcp.languages.rust.imports import RustResolver
from jade_mcp.platform.paths import relative
from jade_mcp.semantics.mentions import mentions_in
from jade_mcp.semantics.texts import Text
from jade_mcp.syntax.model import Import
from jade_mcp.workspace.positions import Lines


class RustMoves(MoveRules):
    """Has the server rename a module. A move to another parent is left to the caller, with the places to change."""

    languages = ("rust",)
    knows_its_place = r"\binclude(?:_str|_bytes)?!"

    def __init__(self, move: Relocation) -> None:
        self._old, self._new = _module(move.path), _module(move.to)
        # The folder of a renamed module's submodules has to follow it.
        has_children = move.path == f"{self._old}.rs" and self._old in move.before.listing.folders
        if has_children and self.wants_server():
            move.take_along(self._old, self._new)
        super().__init__(move)

    def wants_server(self) -> bool:
        return self._old != self._new and dirname(self._old) == dirname(self._new)

    def follow(self) -> None:
        if not self.moved:
            return
        move, paths = self.move, self.own(self.move.concerned())
        for path in paths:
            self._follow_path_attributes(path)
        after, broken = move.after(), len(move.broken)
        for path in paths:
            kept = {target for target, _ in _submodules(after, move.now(path))}
            for target, imported in _submodules(move.before, path):
                if move.now(target) not in kept:
                    offset = Lines(move.before.text(path)).start(imported.line)
                    move.broken.append(Remark(path, offset, f"mod {imported.module} would not find {move.now(target)}"))
        if self._old != self._new:
            self._report_paths(paths, move.broken if move.broken[broken:] else move.doubts)
        if basename(move.path) in ("lib.rs", "main.rs", "build.rs") or self._leaves_targets():
            move.doubts.append(Remark(move.path, None, "Cargo found it by its old place"))

    def _leaves_targets(self) -> bool:
        is_target = basename(dirname(self.move.path)) in ("tests", "examples", "benches", "bin")
        return is_target and self.move.leaves_its_folder(self.move.path)

    def _follow_path_attributes(self, path: str) -> None:
        move = self.move
        for target, imported in _submodules(move.before, path):
            if imported.kind == "path":
                for match in re.finditer(rf'#\[path\s*=\s*"({re.escape(imported.module)})"', move.before.text(path)):
                    move.replace(path, *match.span(1), relative(move.now(target), dirname(move.now(path))))

    def _report_paths(self, paths: list[str], remarks: list[Remark]) -> None:
        """The server does not see code that is switched off, nor all that is in macros."""
        move, name, resolver = self.move, basename(self._old), RustResolver(self.move.before)
        for path in paths:
            text = move.before.text(path)
            for mention in mentions_in([Text(path, text)], name):
                if mention.region == "string" or move.is_understood(path, mention.offset):
                    continue
                lead = re.search(r"(?:\w+::)*$", text[max(0, mention.offset - 200) : mention.offset])
                written = f"{lead[0] if lead else ''}{name}"
                is_path = "::" in written or text.startswith("::", mention.offset + len(name))
                targets = resolver.resolve(path, Import(written, kind="use"), "") if is_path else []
                is_code = mention.region == "code" or re.match(r"\s*//[/!] +use ", mention.text)
                if is_code and any(each.path in move.moves and not each.name for each in targets or ()):
                    remarks.append(Remark(path, mention.offset, f"names the module as {written}"))


def _module(path: str) -> str:
    return dirname(path) if basename(path) == "mod.rs" else path.removesuffix(".rs")


def _submodules(tree: SourceSet, path: str) -> list[tuple[str, Import]]:
    resolver, declared = (
        RustResolver(tree),
        (each for each in tree.outline(path).imports if each.kind in ("mod", "path")),
    )
    return [(target.path, each) for each in declared for target in resolver.resolve(path, each, "") or ()]


RULES = RustMoves
