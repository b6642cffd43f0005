"""Moving Rust files. A file's place is its module's path, so its `mod` line and every path through it follow."""

import re
from posixpath import basename, dirname

from jade_mcp.editing.relocation import MoveRules, Relocation, Remark
from jade_mcp.index.imports.model import SourceSet
from jade_mcp.languages.rust.imports import RustResolver
from jade_mcp.languages.rust.paths import PathEdits, Shift
from jade_mcp.platform.paths import is_under, joined, parents, relative
from jade_mcp.syntax.model import Import
from jade_mcp.workspace.positions import Lines

# With the attributes and comments above it.
_DECLARATION = r"(?m)^((?:(?:#\[.*\]|///.*)\r?\n)*(?:#\[.*\] *)?)(pub(?:\([^)]*\))? )?mod ({});.*\n?"
_FOUND_BY_CARGO = re.compile(
    r"build\.rs|src/(?:lib|main)\.rs|(?:tests|examples|benches|src/bin)/(?:[^/]+|[^/]+/main)\.rs"
)


class RustMoves(MoveRules):
    """Moves a module within its crate. Whatever else would lose its `mod` line is named as broken."""

    languages = ("rust",)
    knows_its_place = r"\binclude(?:_str|_bytes)?!"

    def __init__(self, move: Relocation) -> None:
        self._old, self._new = _module(move.path), _module(move.to)
        # The folder of a module's submodules has to follow it, and so does the file of a folder's module.
        if self._old != self._new and not is_under(move.to, self._old):
            if move.path == f"{self._old}.rs" and self._old in move.before.listing.folders:
                move.take_along(self._old, self._new)
            elif move.is_folder and f"{self._old}.rs" in move.before.listing:
                move.take_along(f"{self._old}.rs", f"{self._new}.rs")
        super().__init__(move)
        self._resolver = RustResolver(move.before)

    def follow(self) -> None:
        if not self.moved:
            return
        move, paths = self.move, self.own(self.move.concerned())
        for path in paths:
            self._follow_path_attributes(path)
        file = next((each for each in self.moved if _module(each) == self._old), None)
        if file and self._old != self._new and (shift := self._redeclare(file, paths)):
            for path in paths:
                if parsed := self.parsed(path):
                    edits = PathEdits(move, self._resolver, shift, path, parsed)
                    if path == file and shift.old[:-1] != shift.new[:-1]:
                        edits.follow_parent()
                    edits.follow_module()
        self._verify(paths)

    def _follow_path_attributes(self, path: str) -> None:
        move = self.move
        for target, imported in _submodules(move.before, path):
            if imported.kind == "path":
                for match in re.finditer(rf'#\[path\s*=\s*"({re.escape(imported.module)})"', move.before.text(path)):
                    move.replace(path, *match.span(1), relative(move.now(target), dirname(move.now(path))))

    def _redeclare(self, file: str, paths: list[str]) -> Shift | None:
        """Rename the `mod` line, or take it to the new parent. None if that cannot be done."""
        move, old, name = self.move, self._resolver.module_path(file), basename(self._new)
        pattern = _DECLARATION.format(re.escape(basename(self._old)))
        declaring = (path for path in paths if any(each == file for each, _ in _submodules(move.before, path)))
        lines = [(path, match) for path in declaring for match in re.finditer(pattern, move.before.text(path))]
        if not (old and lines and name.isidentifier()) or any("#[path" in match[1] for _, match in lines):
            return None
        if dirname(self._old) == dirname(self._new):
            for path, match in lines:
                move.replace(path, *match.span(3), name)
            return Shift(file, old, [*old[:-1], name])
        (parent, line), base = lines[0], parents(self._old)[len(old) - 1]
        new = relative(self._new, base).split("/")
        if lines[1:] or "macro_use" in line[1] or not all(each.isidentifier() for each in new):
            return None
        # Whoever could see it in its old parent must still see it.
        visibility = "pub " if line[2] == "pub " else "pub(crate) "
        declaration = f"{line[1]}{visibility}mod {name};\n"
        root, folder = self._resolver.crate_root(file), dirname(self._new)
        while not (home := root if folder == base else self._file_of(folder)):
            move.additions[f"{folder}/mod.rs"] = declaration
            declaration, folder = f"{visibility}mod {basename(folder)};\n", dirname(folder)
        if home == parent:
            move.replace(parent, *line.span(), declaration)
        else:
            move.replace(parent, *line.span(), "")
            self._declare(home, declaration)
        if new[: len(old) - 1] != old[:-1]:
            move.doubts.append(Remark(file, None, f"no longer sees what is private to {'::'.join(old[:-1])}"))
        return Shift(file, old, new, "" if move.additions else home)

    def _file_of(self, folder: str) -> str | None:
        return next((each for each in (f"{folder}.rs", f"{folder}/mod.rs") if each in self.move.before.listing), None)

    def _declare(self, path: str, declaration: str) -> None:
        """After the file's other `mod` lines, or else below its own comments and attributes."""
        text = self.move.before.text(path)
        others = list(re.finditer(_DECLARATION.format(r"\w+"), text))
        head = re.match(r"(?:(?://[^/].*|//|#!\[(?s:.*?)\]|/\*(?s:.*?)\*/|)[ \t]*\r?\n)*", text)
        assert head
        at = others[-1].end() if others else head.end()
        starts_line = not at or text[at - 1] == "\n"
        self.move.replace(path, at, at, ("" if starts_line else "\n") + declaration + ("" if others else "\n"))

    def _verify(self, paths: list[str]) -> None:
        move, after = self.move, self.move.after()
        declaring = {*map(move.now, [*paths, *self.own(move.splices)]), *move.additions}
        declared = {target for path in declaring for target, _ in _submodules(after, path)}
        for path in paths:
            kept = {target for target, _ in _submodules(after, move.now(path))}
            for target, imported in _submodules(move.before, path):
                has_new_parent = _module(target) == self._old and move.now(target) in declared
                if move.now(target) not in kept and not (has_new_parent and self._lost_its_line(path, imported, after)):
                    offset = Lines(move.before.text(path)).start(imported.line)
                    move.broken.append(Remark(path, offset, f"mod {imported.module} would not find {move.now(target)}"))
        for path in self.moved:
            if _is_target(move.before, path) and not _is_target(after, move.now(path)):
                move.broken.append(Remark(path, None, "Cargo would no longer find this file"))

    def _lost_its_line(self, path: str, imported: Import, after: SourceSet) -> bool:
        imports = after.outline(self.move.now(path)).imports
        return not any(each.kind == "mod" and each.module == imported.module for each in imports)


def _module(path: str) -> str:
    return dirname(path) if basename(path) == "mod.rs" else path.removesuffix(".rs")


def _is_target(tree: SourceSet, path: str) -> bool:
    """Whether Cargo builds the file because of where it lies."""
    package = next((each for each in parents(path) if joined(each, "Cargo.toml") in tree.listing), None)
    return package is not None and bool(_FOUND_BY_CARGO.fullmatch(relative(path, package)))


def _submodules(tree: SourceSet, path: str) -> list[tuple[str, Import]]:
    declared = (each for each in tree.outline(path).imports if each.kind in ("mod", "path"))
    resolver = RustResolver(tree)
    return [(target.path, each) for each in declared for target in resolver.resolve(path, each, "") or ()]


RULES = RustMoves
