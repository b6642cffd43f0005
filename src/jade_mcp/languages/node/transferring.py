"""Moving a declaration of TypeScript or JavaScript to another file, in ES modules and in CommonJS."""

import re
from collections.abc import Iterator, Sequence
from posixpath import dirname

from jade_mcp.editing.relocation import Remark
from jade_mcp.editing.splicing import Splice
from jade_mcp.editing.statements import NameUse, licence_of, paragraph_at, whole_lines, with_comments
from jade_mcp.editing.transfer import ANOTHER_FILE, Load, TransferRules
from jade_mcp.index.imports.model import SourceSet
from jade_mcp.languages.node.following import ScriptFollowers, renamed
from jade_mcp.languages.node.import_block import ScriptImports
from jade_mcp.languages.node.moving import NodeMoves
from jade_mcp.languages.node.script_file import Form, ScriptFile, Taken, exported_member
from jade_mcp.languages.node.specifiers import dotted, specifiers_in
from jade_mcp.platform.paths import joined, relative
from jade_mcp.semantics.callers import module_name
from jade_mcp.syntax.rules import Node, pick, text_of
from jade_mcp.workspace.positions import Span

_NOT_AT_ONCE = re.compile(r"\s*(?:import|export)\s+type\s|\s+(?!import |export ).*\brequire\(")
_FOR_THE_WHOLE_FILE = re.compile(
    r"""(?m)^(?:(["'])use (?:strict|client|server)\1;?|// @ts-(?:no)?check|// @flow|/\*\* @jsx.*\*/)$"""
)
_EFFECT = re.compile(r"(?!module\.|exports\.|import)(?:[\w$.]+\(|[\w$]+[.\[].*?[^=!<>]=[^=]|for |await )")
_TYPEDEF = r"/\*\*(?:(?!\*/)[\s\S])*?@(?:typedef\s*(?:\{.*\})?|callback)\s+NAME\b"


class ScriptTransfer(TransferRules):
    """Follows names by scope. Whatever the moved code needs of its old file, that file exports."""

    languages = ("typescript", "tsx", "javascript")

    def carry_out(self) -> None:
        sketch, path, to = self.sketch, self.path, self.to
        if sketch.is_new(to):
            directives = "".join(f"{each[0]}\n" for each in _FOR_THE_WHOLE_FILE.finditer(sketch.text(path)))
            sketch.create(to, licence_of(sketch.parsed(path)) + directives)
        self._imports = imports = ScriptImports(sketch, path)
        self._form = self._module_system()
        self._name_assigned_exports()
        self._refuse_shared_state(self._statements())
        exported = {each.name: each.local for each in imports.file(path).exports if each.local in self.names}
        self._followers = followers = ScriptFollowers(self, imports, exported)
        followers.follow()
        self._unexport()
        origin = imports.file(path)
        spans = self._spans(origin)
        self._uses = uses = [each for each in origin.scope.uses if each.inside(spans) and each.name not in self.names]
        self._refuse_clashes(uses)
        self._effects = self.effects_around(origin.parsed, spans, uses, _EFFECT)
        changes = list(self._inner_specifiers(spans))
        wanted = list(self._needed(origin, uses, changes))
        self._code = self.cut(spans, changes, "\n\n")
        self._paste(uses)
        for name, what in wanted:
            self._import(to, what if what.source else self._from(to, path, name, what.local))
        for name in self.names:
            if imports.file(path).scope.of(name):
                self._import(path, self._from(path, to, name, name))
            elif name in exported.values():
                imports.export(to, name)
        for name, local in exported.items() if followers.keeps_offering and self._form == "import" else ():
            imports.add(path, Taken(imports.source(path, to), local, name, "export", origin.is_only_a_type(local)))
        for each in (path, *followers.requalified):
            self._drop_unused(each)
        for each in (path, to) if self._form == "import" else ():
            imports.keep_a_module(each)

    def _module_system(self) -> Form:
        origin, target = self._imports.file(self.path), self._imports.file(self.to)
        if self.path.endswith(".d.ts") != self.to.endswith(".d.ts") or (origin.is_typed and not target.is_typed):
            raise self.refusal(
                self.to, 0, "the two files are of different kinds", "Choose a file with the same ending."
            )
        if (twin := re.sub(r"\.([cm]?)js$", r".d.\1ts", self.path)) != self.path and twin in self.sketch.before.listing:
            raise self.refusal(twin, 0, "a script and its declaration file would disagree")
        if not origin.system:
            raise self.refusal(self.path, 0, "the file is no module, so its names are global")
        if target.system not in ("", origin.system):
            raise self.refusal(self.to, 0, "one file is an ES module and the other CommonJS", "Choose another file.")
        return origin.system

    def _name_assigned_exports(self) -> None:
        """`exports.f = …` declares no name, so it becomes `const f = …` and an export of that."""
        for name in self.names:
            file = self._imports.file(self.path)
            members = [node for node in self._own_members(file) if exported_member(node) == name]
            if members and not file.scope.bound.get(name):
                first, *others = members
                statement = file.statement_of(first)
                if (
                    first.start_byte != statement.start_byte
                    or file.scope.of(name)
                    or not pick(statement, "assignment_expression")
                ):
                    raise self.refusal(
                        self.path, file.parsed.span(first).start, f"{name} has no declaration of its own"
                    )
                changes = [Splice(*file.parsed.span(each), name) for each in others]
                self.sketch.edit(self.path, [Splice(*file.parsed.span(first), f"const {name}"), *changes])
                self._imports.export(self.path, name)

    def _own_members(self, file: ScriptFile) -> Iterator[Node]:
        """Each `exports.a` and `module.exports.a`."""
        for use in (each for each in file.scope.uses if each.name in ("exports", "module")):
            holder = use.node.parent
            member = holder.parent if holder and use.name == "module" else holder
            if member and exported_member(member):
                yield member

    def _statements(self) -> list[Node]:
        """Every statement that declares one of the names. A name that shares one of them goes along."""
        file, found = self._imports.file(self.path), set[Node]()
        for name in self.names:
            statements = set(map(file.statement_of, file.scope.bound.get(name, ())))
            if not statements or any(
                each.type.endswith("statement") and not re.match("export_|expression_", each.type)
                for each in statements
            ):
                raise self.refusal(
                    self.path, 0, f"{name} has no top-level declaration of its own", "Give it one first."
                )
            found |= statements
            inside = (
                other for other, nodes in file.scope.bound.items() if found.intersection(map(file.statement_of, nodes))
            )
            self.names += [other for other in inside if other not in self.names]
        return sorted(found, key=lambda each: each.start_byte)

    def _spans(self, file: ScriptFile) -> list[Span]:
        """With the statements that complete a declaration, such as `Box.prototype.open = …`."""
        assigned = re.compile(rf"(?:{'|'.join(map(re.escape, self.names))})\.prototype\.[\w$]+\s*=")
        extensions = [each for each in file.parsed.root.named_children if assigned.match(text_of(each))]
        return sorted(with_comments(file.parsed, each) for each in [*self._statements(), *extensions])

    def _refuse_shared_state(self, statements: Sequence[Node]) -> None:
        """Only its own module can assign a variable, and CommonJS gives the others a copy."""
        file = self._imports.file(self.path)
        for use in (each for each in file.scope.assigned if file.scope.bound.get(each.name)):
            tied = file.scope.of(use.name) if self._form == "require" else [use]
            if any((file.statement_of(each.node) in statements) != (use.name in self.names) for each in tied):
                step = "Move it together with all that uses it: symbolName takes several names, with commas."
                raise self.refusal(self.path, use.span.start, f"{use.name} would be assigned from another module", step)

    def _unexport(self) -> None:
        """The names leave the old file's lists of exports, and a default export becomes a named one."""
        imports, path = self._imports, self.path
        if self._form == "require" and self._followers.keeps_offering:
            return
        while export := next(
            (
                each
                for each in imports.file(path).exports
                if each.local in self.names and each.node not in self._statements()
            ),
            None,
        ):
            imports.unexport(path, export)
        parsed = imports.file(path).parsed
        defaults = [parsed.span(word) for each in self._statements() if (word := pick(each, "default"))]
        self.sketch.edit(path, [Splice(start, end + 1, "") for start, end in defaults])

    def _refuse_clashes(self, uses: Sequence[NameUse]) -> None:
        origin, target = self._imports.file(self.path), self._imports.file(self.to)
        unbound = [
            each.name
            for each in uses
            if not origin.scope.bound.get(each.name) and each.span.end > each.span.start and each.node.type != "comment"
        ]
        # `process` is the same whether or not it is imported.
        same = {each.what.local for each in target.imports if each.what.source.startswith("node:")} - {*self.names}
        for name in [*self.names, *unbound]:
            if name not in same and (nodes := target.scope.bound.get(name)):
                raise self.refusal(self.to, target.parsed.span(nodes[0]).start, f"{name} is taken", ANOTHER_FILE)
        before = self._imports.original(self.to).scope
        for use in (use for name in self.names if not before.bound.get(name) for use in before.of(name)):
            if use.node.type != "comment":
                raise self.refusal(self.to, 0, f"it would hide the global {use.name}", ANOTHER_FILE)
        if self.to.endswith("ts") and any(each.node.type.startswith("jsx_") for each in uses):
            raise self.refusal(self.to, 0, "it holds JSX", "Choose a file that ends in .tsx.")
        for use in (each for each in uses if each.name in ("exports", "module") and each.name in unbound):
            raise self.refusal(
                self.path, use.span.start, f"it uses its file's own `{use.name}`", "Use a plain name there first."
            )

    def _carried(self, source: str) -> str:
        """A specifier of the old file, as the new one must spell it."""
        if not source.startswith(".") or dirname(self.path) == dirname(self.to):
            return source
        return dotted(relative(joined(dirname(self.path), source), dirname(self.to)))

    def _inner_specifiers(self, spans: Sequence[Span]) -> Iterator[Splice]:
        for each in specifiers_in(self.path, self.sketch.text(self.path)):
            if any(start <= each.start < end for start, end in spans):
                yield Splice(each.start, each.end, self._carried(each.text))

    def _needed(
        self, origin: ScriptFile, uses: Sequence[NameUse], changes: list[Splice]
    ) -> Iterator[tuple[str, Taken]]:
        """The imports that the code needs. One with no source is of the old file. A name that is taken gets another."""
        target, home = self._imports.file(self.to), self._followers.home
        for name in dict.fromkeys(each.name for each in uses):
            own, taking, rival = (
                [each for each in uses if each.name == name],
                origin.import_of(name),
                target.import_of(name),
            )
            if not origin.scope.bound.get(name):
                typedef = re.compile(_TYPEDEF.replace("NAME", re.escape(name)))
                if (
                    own[0].node.type == "comment"
                    and typedef.search(origin.parsed.text)
                    and not typedef.search(target.parsed.text)
                    and not target.scope.bound.get(name)
                ):
                    yield name, Taken(self._imports.source(self.to, self.path), name, name, is_type=True)
                continue
            meaning = home(self.path, taking.what) if taking else (self.path, name)
            what = taking.what._replace(source=self._carried(taking.what.source)) if taking else Taken("", name, name)
            if not taking and not all(each.is_type for each in own):
                self.needs[name] = all(each.local != name for each in origin.exports) or self.is_only_a_part(own)
            if meaning[0] == self.to and meaning[1]:
                changes += [renamed(each, meaning[1]) for each in own]
            elif rival and home(self.to, rival.what) == meaning:
                if rival.what.is_type and not all(each.is_type for each in own):
                    yield name, rival.what._replace(is_type=False)
            elif not target.scope.bound.get(name) and not any(
                each.node.type != "comment" and each.span.end > each.span.start for each in target.scope.of(name)
            ):
                yield name, what
            else:
                alias = f"{name}From{module_name(self.path).capitalize()}"
                changes += [renamed(each, alias) for each in own if each.span.end > each.span.start]
                self.notes.append(f"{self.to} has another {name}, so this one is imported as {alias}")
                yield name, what._replace(local=alias)

    def _from(self, path: str, holder: str, name: str, local: str) -> Taken:
        exported = self._imports.export(holder, name)
        return Taken(self._imports.source(path, holder), exported, local, self._form)

    def _import(self, path: str, what: Taken) -> None:
        """What only types use is imported as a type, which loads nothing. Decorators may read types at run time."""
        file = self._imports.file(path)
        uses = file.scope.of(what.local)
        is_type = bool(uses) and all(each.is_type for each in uses)
        if is_type and not file.is_typed:
            self._imports.add_typedef(path, what.local, what.source, what.name)
            return
        holder = self._imports.target(path, what.source)
        is_interface = holder in (self.path, self.to) and self._imports.file(str(holder)).is_only_a_type(what.name)
        is_type = is_interface or (is_type and not re.search(r"(?m)^\s*@\w", file.parsed.text))
        self._imports.add(path, what._replace(is_type=what.is_type or (is_type and what.form == "import")))

    def _paste(self, uses: Sequence[NameUse]) -> None:
        target = self._imports.file(self.to)
        parsed, at_once = target.parsed, {each.name for each in uses if not (each.function or each.is_type)}
        needed = [parsed.span(node).start for name in at_once for node in target.scope.bound.get(name, ())]
        last = len(parsed.text)
        for each in reversed(parsed.root.named_children):
            if not re.match(
                r"module\.exports\b|exports\.\w+ = \w+;?$|export (?:\{|default \w+;?$)|//|/\*", text_of(each)
            ):
                break
            last = whole_lines(parsed, each).start if each.type != "comment" else last
        at = self.landing(parsed, [each for each in target.scope.uses if each.name in self.names], needed, last)
        self.sketch.edit(self.to, [paragraph_at(parsed.text, at, self._code, 1, 1)])

    def _drop_unused(self, path: str) -> None:
        file, before = self._imports.file(path), self._imports.original(path)
        idle = (each.what for each in file.imports if before.scope.of(each.what.local))
        self._imports.drop_all(path, {each for each in idle if not self._imports.is_used(path, each.local)})

    def loads(self, tree: SourceSet, path: str) -> Iterator[Load]:
        lines = tree.text(path).split("\n")
        for each in tree.outline(path).imports:
            is_at_once = each.kind != "dynamic" and not _NOT_AT_ONCE.match(lines[each.line - 1])
            if is_at_once and (target := self._imports.target(path, each.module)):
                yield Load(target, each.line)

    def survives(self, cycle: Sequence[str]) -> bool:
        """ES modules bind their imports late, so only a use while the files load can fail."""
        users = (
            use
            for path in self.own(cycle)
            if path != self.to
            for name in self.names
            for use in self._imports.file(path).scope.of(name)
        )
        imported = (each for each in self._uses if self._imports.file(self.to).import_of(each.name))
        is_hoisted = bool(re.search(r"(?m)^export (?:async )?function\b", self._code)) and len(self.names) == 1
        return self._form == "import" and all(
            each.function or each.is_type for each in [*imported, *([] if is_hoisted else users)]
        )

    def doubts(self) -> Iterator[Remark]:
        sketch, locations = self.sketch, self._imports.locations
        at = max(sketch.text(self.to).find(self._code.partition("\n")[0]), 0)
        place_bound = (
            NodeMoves.knows_its_place
            if dirname(self.path) != dirname(self.to)
            else r"__filename|import\.meta\.(?:url|filename)|require\.main"
        )
        if found := re.search(place_bound, self._code):
            yield Remark(
                self.to, max(sketch.text(self.to).find(found[0], at), at), f"{found[0]} now means another file"
            )
        if locations.package_of(self.path) != locations.package_of(self.to):
            yield Remark(self.to, None, "in another package, whose dependencies and build may differ")
        runs = any(
            not (each.function or each.is_type)
            and each.node.parent
            and each.node.parent.type in ("call_expression", "decorator")
            for each in self._uses
        )
        if runs and all(each.target != self.to for path in sketch.changed for each in self.loads(sketch.tree, path)):
            yield Remark(self.to, at, f"no longer runs when {self.path} is loaded")
        yield from self.reordered(self._effects)
        yield from self._followers.doubts()

    def old_addresses(self) -> Iterator[tuple[str, str]]:
        word = re.escape(module_name(self.path))
        for name in self.names if not self._followers.keeps_offering else ():
            taken = rf"""\b{re.escape(name)}\b[^;'"]*\}}\s*(?:from|= require\()\s*["'][^"']*\b{word}(?:\.\w+)?["']"""
            yield name, rf"{taken}|\b{word}(?:\.[cm]?[jt]sx?)?[.#:]{re.escape(name)}\b"


TRANSFER = ScriptTransfer
