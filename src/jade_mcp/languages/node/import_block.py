"""Adds imports and exports to a script and takes them out, in the style that the file has."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from posixpath import dirname, splitext

from jade_mcp.editing.sketch import Sketch
from jade_mcp.editing.splicing import Splice
from jade_mcp.editing.statements import (
    lines_at,
    margin_of,
    paragraph_at,
    removal,
    whole_lines,
    with_comments,
    with_item,
    without_item,
)
from jade_mcp.languages.node.script_file import Export, ScriptFile, Taken, Taking
from jade_mcp.languages.node.specifiers import EMITTED, SCRIPTS, Locations, Specifier, dotted, specifiers_in
from jade_mcp.platform.paths import joined, parents, relative
from jade_mcp.syntax.rules import Node, of_type, pick, text_of
from jade_mcp.workspace.positions import Span, line_start

_LISTS = ("named_imports", "export_clause", "object_pattern")


class ScriptImports:
    """Edits the imports of the files in a sketch. `like` is the file whose habits one without imports takes."""

    def __init__(self, sketch: Sketch, like: str) -> None:
        self.sketch, self.locations, self._like = sketch, Locations(sketch.tree), like
        self._read = cache(lambda path, text: ScriptFile(path, sketch.parsed(path, text)))

    def file(self, path: str) -> ScriptFile:
        return self._read(path, self.sketch.text(path))

    def original(self, path: str) -> ScriptFile:
        return self._read(path, self.sketch.original(path))

    def target(self, path: str, source: str) -> str | None:
        return self.locations.find(path, Specifier(0, source, False))

    def each(self, path: str, wanted: Callable[[Taking], object]) -> Iterator[Taking]:
        """The takings that are wanted, read afresh each time. The caller must change each so that it no longer is."""
        while found := next(filter(wanted, self.file(path).takings), None):
            yield found

    def source(self, path: str, target: str) -> str:
        """How `path` names `target`: as it does already, or else as the files around name theirs."""
        if known := next(
            (each for each in self.file(path).takings if self.target(path, each.what.source) == target), None
        ):
            return known.what.source
        stem, ending = splitext(target)
        for model in (path, self._like, *self.sketch.before.listing.by_folder.get(dirname(self._like), ())):
            for each in specifiers_in(model, self.sketch.original(model)) if model.endswith(SCRIPTS) else ():
                found = self.target(model, each.text)
                if found and found.endswith(SCRIPTS) and each.is_relative:
                    written = splitext(each.text)[1]
                    is_as_stored = written == splitext(found)[1] and written in EMITTED
                    ending = ending if is_as_stored else EMITTED.get(ending, ending) if written in SCRIPTS else ""
                    return dotted(relative(stem + ending, dirname(path)))
        settings = (
            self.sketch.text(joined(each, name)) for each in parents(path) for name in ("tsconfig.json", "package.json")
        )
        is_strict = any(re.search(r'(?i)"node(?:next|1\d|2\d)"|"type"\s*:\s*"module"', each) for each in settings)
        needs_ending = is_strict or ending[1] in "mc" or (ending == ".js" and self.file(self._like).system == "import")
        return dotted(relative(stem + (EMITTED.get(ending, ending) if needs_ending else ""), dirname(path)))

    def ending(self, path: str) -> str:
        """The semicolon, if the file writes them."""
        for each in (path, self._like):
            kinds = ("import_statement", "lexical_declaration", "expression_statement")
            if first := of_type(self.original(each).parsed.root, *kinds):
                return ";" if text_of(first[0]).endswith(";") else ""
        return ";"

    def quoted(self, path: str, source: str) -> str:
        first = re.search(
            r"""(?:from |require\(|import )(["'])""", self.sketch.original(path) + self.sketch.original(self._like)
        )
        return f"{first[1]}{source}{first[1]}" if first else f'"{source}"'

    def statement(self, path: str, new: Taken) -> str:
        source, end = self.quoted(path, new.source), self.ending(path)
        if new.form in ("require", "await import"):
            return f"const {f'{{ {_item(new)} }}' if new.name else new.local} = {new.form}({source}){end}"
        is_bare = new.name == "default" and new.form == "import"
        names = new.local if is_bare else f"{{ {_item(new)} }}" if new.name else f"* as {new.local}"
        return f"{new.form} {'type ' if new.is_type else ''}{names} from {source}{end}"

    def add(self, path: str, new: Taken) -> None:
        for each in self.file(path).takings:
            if each.what[:4] == new[:4] and each.statement.parent == self.file(path).parsed.root:
                if new.is_type or not each.what.is_type:
                    return
                self.drop(path, each)
                break
        file = self.file(path)
        self.sketch.edit(path, [self._merged(file, new) or self._inserted(file, new)])

    def add_beside(self, path: str, taking: Taking, new: Taken) -> None:
        file, text = self.file(path), self.sketch.text(path)
        parsed, statement = file.parsed, taking.statement
        if statement in _header(file) and not parsed.embedded and new.form != "export":
            self.add(path, new)
        elif statement.parent == parsed.root and (merged := self._merged(file, new)):
            self.sketch.edit(path, [merged])
        else:
            start, end = parsed.span(statement).start, with_comments(parsed, statement).end
            shares_its_line = text[line_start(text, start) : start].strip()
            separator = "; " if shares_its_line and "//" not in text[start:end] else f"\n{margin_of(parsed, statement)}"
            self.sketch.edit(path, [Splice(end, end, separator + self.statement(path, new))])

    def replace(self, path: str, taking: Taking, new: Taken) -> None:
        def twins() -> list[Taking]:
            return [each for each in self.file(path).takings if each.what == taking.what]

        place = twins().index(taking)
        self.add_beside(path, taking, new)
        self.drop(path, twins()[place])

    def drop(self, path: str, taking: Taking) -> None:
        file, node = self.file(path), taking.node
        holder = node.parent
        if holder and holder.type in _LISTS and len(_items(holder)) == 1:
            node = holder.parent if holder.type == "object_pattern" and holder.parent else holder
        others = [each for each in file.takings if each.statement == taking.statement and each != taking]
        is_alone = not others and len(of_type(taking.statement, "variable_declarator")) < 2
        self._remove(path, taking.statement if is_alone else node, is_alone)

    def drop_all(self, path: str, going: set[Taken]) -> None:
        for taking in self.each(path, lambda each: each.what in going and each in self.file(path).imports):
            self.drop(path, taking)

    def is_used(self, path: str, local: str) -> bool:
        """A component's template uses names too, also as `my-name`."""
        file, spelt = self.file(path), "-?".join(map(re.escape, re.split(r"(?<=.)(?=[A-Z])", local)))
        in_template = file.parsed.embedded and re.findall(rf"(?i)(?<![\w/]){spelt}\b", self.sketch.text(path))[1:]
        return bool(file.scope.of(local) or in_template)

    def unexport(self, path: str, export: Export) -> None:
        """For one that is not the declaration itself."""
        file, holder = self.file(path), export.node.parent
        is_whole = holder == file.parsed.root or (
            holder and holder.type == "export_clause" and len(_items(holder)) == 1
        )
        self._remove(path, file.statement_of(export.node) if is_whole else export.node, bool(is_whole))

    def export(self, path: str, name: str) -> str:
        """Have the file export a name of its own, and give the name that it goes by."""
        file, end = self.file(path), self.ending(path)
        parsed = file.parsed
        if known := [each.name for each in file.exports if each.local == name]:
            return name if name in known else known[0]
        if (file.system or self.original(self._like).system) != "require":
            statements = dict.fromkeys(map(file.statement_of, file.scope.bound[name]))
            starts = (
                next(each for each in it.children if each.type not in ("decorator", "comment")) for it in statements
            )
            self.sketch.edit(path, [Splice(at, at, "export ") for at, _ in map(parsed.span, starts)])
        elif text_of(file.exported_whole) == name:
            return ""
        elif listed := file.exported_object:
            items = _items(listed)
            self.sketch.edit(
                path,
                [
                    with_item(parsed, items, name, len(items))
                    if items
                    else Splice(*parsed.span(listed), f"{{ {name} }}")
                ],
            )
        else:
            as_object = self.original(self._like).exported_object and not (
                file.scope.of("exports") or file.scope.of("module")
            )
            holder = "module.exports" if file.scope.of("module") else "exports"
            line = f"module.exports = {{ {name} }}{end}" if as_object else f"{holder}.{name} = {name}{end}"
            follows_one = re.search(r"(?m)^(?:module\.)?exports\.\w+ = \w+;?\n*\Z", parsed.text)
            self.sketch.edit(path, [paragraph_at(parsed.text, len(parsed.text), line, 0 if follows_one else 1, 0)])
        return name

    def keep_a_module(self, path: str) -> None:
        """A file with no import or export would share its names with all others."""
        if not self.file(path).system:
            text = self.sketch.text(path)
            self.sketch.edit(path, [paragraph_at(text, len(text), f"export {{}}{self.ending(path)}", 1, 0)])

    def default_system(self, path: str) -> str:
        manifest = self.sketch.text(joined(self.locations.package_of(path), "package.json"))
        return "import" if re.search(r'"type"\s*:\s*"module"', manifest) else "require"

    def add_typedef(self, path: str, name: str, source: str, exported: str) -> None:
        """For a name that only JSDoc uses, and so needs no import when the program runs."""
        line = f"/** @typedef {{import({self.quoted(path, source)}){f'.{exported}' if exported else ''}}} {name} */"
        file = self.file(path)
        at = whole_lines(file.parsed, header[-1]).end if (header := _header(file)) else _below_the_preamble(file)
        self.sketch.edit(path, [paragraph_at(self.sketch.text(path), at, line, 1, 1)])

    def _remove(self, path: str, node: Node, is_statement: bool) -> None:
        parsed = self.file(path).parsed
        span = Span(parsed.span(node).start, with_comments(parsed, node).end)
        self.sketch.edit(
            path, [removal(parsed, self.sketch.text(path), span) if is_statement else without_item(parsed, node)]
        )

    def _merged(self, file: ScriptFile, new: Taken) -> Splice | None:
        if new.name in ("", "default"):
            return None
        for each in file.takings:
            holder, whole_is_type = each.node.parent, bool(pick(each.statement, "type"))
            is_fit = (each.what.source, each.what.form, whole_is_type) == (new.source, new.form, new.is_type)
            if is_fit and holder and holder.type in _LISTS and each.statement.parent == file.parsed.root:
                items = _items(holder)
                place = sum(text_of(item).removeprefix("type ").lower() <= new.name.lower() for item in items)
                return with_item(file.parsed, items, _item(new), place)
        return None

    def _inserted(self, file: ScriptFile, new: Taken) -> Splice:
        parsed, text, line = file.parsed, self.sketch.text(file.path), self.statement(file.path, new)
        if not (header := _header(file)):
            return paragraph_at(text, _below_the_preamble(file), line, 0 if parsed.embedded else 1, 1)
        sources = {each.statement: each.what.source for each in file.takings}
        later = [each for each in header if each in sources and _rank(sources[each]) > _rank(new.source)]
        if later and later == header[-len(later) :] and new.form != "export":
            at = (
                line_start(text, parsed.span(later[0]).start)
                if later[0] == header[0]
                else whole_lines(parsed, later[0]).start
            )
            return lines_at(text, at, margin_of(parsed, later[0]) + line)
        return lines_at(text, whole_lines(parsed, header[-1]).end, margin_of(parsed, header[-1]) + line)


def _header(file: ScriptFile) -> list[Node]:
    """The first run of imports, if no code comes before it. ES imports are loaded first wherever they stand."""
    importing, found = {each.statement for each in file.imports}, list[Node]()
    for each in file.parsed.root.named_children:
        if each in importing or each.type == "import_statement":
            found.append(each)
        elif not _is_preamble(each) and (found or file.system == "require"):
            break
    return found


def _is_preamble(node: Node) -> bool:
    return node.type in ("comment", "hash_bang_line") or (
        node.type == "expression_statement" and bool(pick(node, "string"))
    )


def _below_the_preamble(file: ScriptFile) -> int:
    first = next((each for each in file.parsed.root.named_children if not _is_preamble(each)), None)
    return whole_lines(file.parsed, first).start if first else len(file.parsed.text)


def _items(holder: Node) -> list[Node]:
    return [each for each in holder.named_children if each.type != "comment"]


def _item(new: Taken) -> str:
    link = " as " if new.form in ("import", "export") else ": "
    return new.name if new.name == new.local else f"{new.name}{link}{new.local}"


def _rank(source: str) -> tuple[int, str]:
    """Node's own modules, packages, and then the project's files from far to near."""
    return 0 if source.startswith("node:") else 3 if source.startswith("./") else 2 if source.startswith(
        "."
    ) else 1, source.lower()
