"""Moving whatever scripts, components and style sheets import: one another, JSON, images and so on."""

import re
from posixpath import basename, dirname

from jade_mcp.editing.relocation import MoveRules, Remark
from jade_mcp.languages.node.specifiers import MARKUP, SCRIPTS, Locations, Specifier, dotted, specifiers_in
from jade_mcp.platform.paths import is_under, joined, relative
from jade_mcp.semantics.callers import module_name

_SETTINGS = re.compile(r"(?:[tj]sconfig[\w.-]*|package|jsr|deno)\.jsonc?")
# A value in such a file that can only be a path, up to any wildcard.
_SETTING = re.compile(r'"(?=[^"\n]*[./])([^"*\s]+?)(?:/?\*[^"\n]*)?"(?!\s*:)')
# A relative path that is completed when the program is built or run.
_PATTERN = re.compile(r"""["'`](\.\.?/(?:[^"'`\n*$]*/)?)[^"'`\n/]*(?:\*|\$\{|["']\s*\+)""")
FOUND_BY_PLACE = re.compile(
    r"(?:^|/)(?:\+[^/]+|[\w.-]+\.config\.\w+|app/.*(?:page|layout|route)\.\w+|middleware\.\w+|[^/]+\.vue"
    r"|(?:pages|routes|layouts|composables|server|__mocks__)/.+)$"
)


class NodeMoves(MoveRules):
    """Respells every specifier that would lead elsewhere, and takes a spelling only if it resolves to the same file."""

    languages = ("typescript", "tsx", "javascript", "css")
    knows_its_place = (
        r"\b__(?:dir|file)name\b|\bimport\.meta\.(?:dirname|filename)|(?<=fileURLToPath\()import\.meta\.url"
    )

    def follow(self) -> None:
        move = self.move
        paths = self._concerned()
        for path in paths:
            if _SETTINGS.fullmatch(basename(path)):
                self._follow_settings(path)
        before, after = Locations(move.before), Locations(move.after())
        importers = [path for path in paths if path.endswith(SCRIPTS + MARKUP) or self.own([path])]
        imported = {self._follow(path, each, before, after) for path in importers for each in self._specifiers(path)}
        for path in importers:
            self._doubt_patterns(path)
        if self.moved and not move.is_folder:
            self._doubt_the_place(before, after, is_imported=move.path in imported)

    def _specifiers(self, path: str) -> list[Specifier]:
        return specifiers_in(path, self.move.before.text(path))

    def _concerned(self) -> list[str]:
        move = self.move
        # An index is imported by its folder's name, and from inside that folder with dots alone.
        folders = [dirname(each) for each in (move.path, move.to) if basename(each).lstrip("_").startswith("index.")]
        words = [move.word.lstrip("_"), *map(module_name, [*folders, dirname(move.path), self._package(move.path)[0]])]
        inside = [path for path in move.before.listing.paths if folders and is_under(path, *folders)]
        return list(dict.fromkeys([*move.concerned(*filter(None, words)), *inside]))

    def _follow_settings(self, path: str) -> None:
        move = self.move
        for match in _SETTING.finditer(move.before.text(path)):
            old = joined(dirname(path), match[1])
            exists = old in move.before.listing or old in move.before.listing.folders
            if exists and joined(dirname(move.now(path)), match[1]) != move.now(old):
                new = relative(move.now(old), dirname(move.now(path))) + ("/" if match[1].endswith("/") else "")
                move.replace(path, *match.span(1), dotted(new) if match[1].startswith(".") else new)

    def _follow(self, path: str, specifier: Specifier, before: Locations, after: Locations) -> str | None:
        """Gives the file that the specifier named."""
        move, now = self.move, self.move.now(path)
        old = before.find(path, specifier)
        if not old:
            # Built or ignored files are not listed, but lie where they did. `./$types` is made for each folder.
            if specifier.is_relative and not specifier.text.startswith("./$"):
                target = move.now(joined(dirname(path), specifier.text))
                if joined(dirname(now), specifier.text) != target:
                    ending = "/" if specifier.text.endswith("/") else ""
                    move.replace(path, specifier.start, specifier.end, dotted(relative(target, dirname(now))) + ending)
            return None
        new = move.now(old)
        move.understand(path, specifier.start, specifier.end)
        if after.find(now, specifier) == new:
            return old
        text = after.spell(now, specifier, old, new)
        if not text or self._is_entry(specifier, old):
            move.broken.append(Remark(path, specifier.start, f"{specifier.text} would no longer lead to {new}"))
        else:
            move.replace(path, specifier.start, specifier.end, text)
        return old

    def _is_entry(self, specifier: Specifier, target: str) -> bool:
        """Whether the specifier names something that a package offers, which its build and `exports` decide."""
        name, manifest = self._package(target)
        is_offered = specifier.text == name or '"exports"' in manifest
        return bool(name) and is_under(specifier.text, name) and is_offered

    def _package(self, path: str) -> tuple[str, str]:
        """The name and the manifest of the package around a path."""
        tree = self.move.before
        manifest = tree.text(joined(Locations(tree).package_of(path), "package.json"))
        name = re.search(r'"name"\s*:\s*"([^"]+)"', manifest)
        return name[1] if name else "", manifest

    def _doubt_patterns(self, path: str) -> None:
        move = self.move
        for match in _PATTERN.finditer(move.before.text(path)):
            folder = joined(dirname(path), match[1])
            loses_its_way = joined(dirname(move.now(path)), match[1]) != move.now(folder)
            is_above = folder != move.path and is_under(move.path, folder) and path != move.path
            if (loses_its_way or is_above) and not move.is_understood(path, match.start(1)):
                move.doubts.append(Remark(path, match.start(), f"a computed path that starts with {match[1]}"))

    def _doubt_the_place(self, before: Locations, after: Locations, is_imported: bool) -> None:
        move = self.move
        if before.package_of(move.path) != after.package_of(move.to):
            why = "now in another package, whose dependencies and build may differ"
            move.doubts.append(Remark(move.path, None, why))
        if FOUND_BY_PLACE.search(move.path) and not is_imported:
            move.doubts.append(Remark(move.path, None, "a framework or tool may have found it by its old place"))
        folder, name = dirname(move.path), basename(move.path)
        stem = re.sub(r"(?:\.d)?\.\w+$", "", name)
        twins = [
            f"{stem}{ending}"
            for ending in ((".js", ".mjs", ".cjs") if ".d." in name else (".d.ts", ".d.mts", ".d.cts"))
        ]
        for each in (*twins, f"__snapshots__/{name}.snap", f"__mocks__/{name}"):
            if joined(folder, each) in move.before.listing:
                move.doubts.append(Remark(joined(folder, each), None, f"goes with {move.path}, and has not moved"))


RULES = NodeMoves
