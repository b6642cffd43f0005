"""Moving a Python declaration to another module."""

import builtins
import re
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname

from jade_mcp.editing.relocation import Remark
from jade_mcp.editing.splicing import Splice
from jade_mcp.editing.statements import (
    NameUse,
    licence_of,
    margin_of,
    paragraph_at,
    removal,
    whole_lines,
    with_comments,
    with_item,
    without_item,
)
from jade_mcp.editing.transfer import ANOTHER_FILE, Load, TransferRules
from jade_mcp.errors import Unsafe
from jade_mcp.index.imports.model import ImportTarget, SourceSet
from jade_mcp.index.roles import is_test
from jade_mcp.languages.python.bindings import Clause, ancestors, is_package_file, stem_of
from jade_mcp.languages.python.deferring import defer_import
from jade_mcp.languages.python.following import Followers
from jade_mcp.languages.python.import_block import PythonFile, PythonImports, is_for_types, spelling_of
from jade_mcp.languages.python.import_edits import Spelling
from jade_mcp.languages.python.loading import Rehearsal, loads
from jade_mcp.languages.python.scopes import may_be_a_key
from jade_mcp.platform.paths import joined, parents
from jade_mcp.syntax.rules import Node, of_type, pick, text_of
from jade_mcp.workspace.positions import Span

_DECLARING = (
    "function_definition",
    "class_definition",
    "decorated_definition",
    "expression_statement",
    "assignment",
    "type_alias_statement",
)
# A decorator that may enter what it decorates somewhere.
_REGISTERS = (
    r"(?m)^@(?!(?:t|typing\w*|functools|contextlib|dataclasses|abc|enum|attrs?|pytest\.mark)\.)"
    r"(?:\w+\.\w|\w*(?:regist|receiv|fixture|hook))"
)
_EFFECT = re.compile(r"(?!__all__|TypeVar)(?:[\w.]+\(|\w+[.\[].*?[^=!<>]=[^=]|(?:for|with|del) )")
_LOOKS_UP = r"\b(?:globals\(\)|sys\.modules\[__name__\])|(?m:^\S.*\b(?:locals|vars)\(\))"


class PythonTransfer(TransferRules):
    """Follows names by scope, so it needs no server and misses no file for want of an index."""

    languages = ("python",)

    def carry_out(self) -> None:
        self._create()
        self._imports = imports = PythonImports(self.sketch, self.path)
        statements = self._statements(imports.file(self.path))
        self._refuse_shared_state(imports.file(self.path), statements)
        self._followers = followers = Followers(self, imports)
        followers.follow()
        origin = imports.file(self.path)
        spans = [with_comments(origin.parsed, each) for each in self._statements(origin)]
        self._uses = uses = [each for each in origin.scope.uses if each.inside(spans) and each.name not in self.names]
        self._refuse_clashes(uses)
        self._effects = self.effects_around(origin.parsed, spans, uses, _EFFECT)
        changes = list(self._inner_imports(origin, spans))
        wanted = list(self._needed(origin, uses, changes))
        is_guarded = is_for_types(statements[0])
        self._code = code = self._cut_guarded(spans, changes) if is_guarded else self.cut(spans, changes, "\n\n\n")
        self._paste(code, [] if is_guarded else uses)
        if is_guarded:
            guard = code.split()[1].rstrip(":").partition(".")[0]
            wanted = [(each, True) for each, _ in wanted]
            wanted[:0] = [(spelling_of(each), False) for each in origin.imports_of(guard)]
        has_annotations = any(each.is_type for each in uses) or re.search(r"->|\w: *\w", code)
        if origin.scope.postpones and has_annotations and not imports.file(self.to).scope.postpones:
            imports.add(self.to, Spelling("__future__", "annotations", ""))
        for spelling, for_types in wanted:
            imports.add(self.to, spelling, for_types)
        self._hand_over_exports()
        for name in self.names:
            if imports.file(self.path).scope.of(name) or name in imports.file(self.path).offered:
                imports.add(self.path, Spelling(self._imports.module(self.path, self.to), name, ""), is_guarded)
            elif is_package_file(self.path) and not name.startswith("_"):
                imports.add(self.path, Spelling(self._imports.module(self.path, self.to), name, name))
        self._drop_unused(self.path)
        for path in followers.requalified:
            file = imports.file(path)
            of_the_old = (each for each in file.plain_clauses if file.target(each) == ImportTarget(self.path, ""))
            if any(each.is_dotted or not file.names(each.local) for each in of_the_old):
                self._drop_unused(path)

    def _create(self) -> None:
        sketch, listing = self.sketch, self.sketch.before.listing
        if f"{self.path}i" in listing or self.path.endswith(".pyi") != self.to.endswith(".pyi"):
            raise Unsafe(f"cannot move {self.names[0]}: a module and its stub would disagree", "Move it by hand.")
        if sketch.is_new(self.to):
            sketch.create(self.to, licence_of(sketch.parsed(self.path)))
            new = [folder for folder in parents(self.to) if folder and folder not in listing.folders]
            if new and any(joined(dirname(each), "__init__.py") in listing for each in (self.path, new[-1])):
                for path in (f"{folder}/__init__.py" for folder in new if basename(folder) != "src"):
                    if path != self.to:
                        sketch.create(path, "")

    def _statements(self, file: PythonFile) -> list[Node]:
        """Every statement that binds one of the names. A name that shares one of them goes along."""
        found: set[Node] = set()
        for name in self.names:
            for node in file.scope.bound[name]:
                chain = [node, *ancestors(node)]
                statement = chain[-4] if is_for_types(node) and chain[-3].type == "block" else chain[-2]
                if _only_chooses(file, chain[-2], name):
                    statement = chain[-2]
                elif statement.type not in _DECLARING or ";" in (
                    text_of(statement.next_sibling),
                    text_of(statement.prev_sibling),
                ):
                    why = f"{name} is bound under a condition, or by a statement that does more"
                    raise self.refusal(self.path, file.parsed.span(node).start, why)
                found.add(statement)
            inside = (other for other, nodes in file.scope.bound.items() if any(_within(each, found) for each in nodes))
            self.names += [other for other in inside if other not in self.names]
        if len({each.parent for each in found}) > 1:
            raise self.refusal(self.path, 0, "only some of this is declared under TYPE_CHECKING")
        if not found or any(re.fullmatch(r"__(?:all|getattr|dir|path)__", name) for name in self.names):
            raise self.refusal(self.path, 0, "it has its meaning only in this module")
        return sorted(found, key=lambda each: each.start_byte)

    def _refuse_shared_state(self, file: PythonFile, statements: Sequence[Node]) -> None:
        """An import copies a value, so a variable that is assigned again cannot be used from two modules."""
        for name, nodes in file.scope.rebound.items():
            sides = {_within(each.node, statements) for each in file.scope.of(name)}
            if len(sides | {name in self.names}) > 1:
                why = f"{name} is assigned through `global`, and would be in two modules"
                step = "Move it together with all that uses it: symbolName takes several names, with commas."
                raise self.refusal(self.path, file.parsed.span(nodes[0]).start, why, step)

    def _refuse_clashes(self, uses: Sequence[NameUse]) -> None:
        origin, target = self._imports.file(self.path), self._imports.file(self.to)
        from_builtins = [
            each.name for each in uses if not origin.scope.bound.get(each.name) and hasattr(builtins, each.name)
        ]
        for name in [*self.names, *from_builtins]:
            if nodes := target.scope.bound.get(name):
                raise self.refusal(self.to, target.parsed.span(nodes[0]).start, f"{name} is taken", ANOTHER_FILE)
        before = self._imports.original(self.to).scope
        for name in self.names:
            if hasattr(builtins, name) and before.of(name) and not before.bound.get(name):
                raise self.refusal(self.to, 0, f"it would hide the built-in {name}", ANOTHER_FILE)

    def _inner_imports(self, origin: PythonFile, spans: Sequence[Span]) -> Iterator[Splice]:
        for statement, clause in {each.statement: each for each in origin.clauses}.items():
            module = pick(statement, "module_name")
            if module and any(start <= origin.parsed.span(module).start < end for start, end in spans):
                yield Splice(*origin.parsed.span(module), self._followers.carried(clause).module)

    def _needed(
        self, origin: PythonFile, uses: Sequence[NameUse], changes: list[Splice]
    ) -> Iterator[tuple[Spelling, bool]]:
        """The imports that the code needs in its new place. One whose name is taken there gets another."""
        target, followers = self._imports.file(self.to), self._followers
        for name in dict.fromkeys(each.name for each in uses):
            own, clauses = [each for each in uses if each.name == name], origin.imports_of(name)
            if not (nodes := origin.scope.bound.get(name)):
                if not hasattr(builtins, name) and not name.startswith("__"):
                    yield from self._through_stars(origin, name)
                continue
            for_types = all(map(is_for_types, nodes))
            if clauses:
                spellings = [followers.carried(each) for each in _meant(origin, clauses, own)]
            else:
                self.needs[name] = name.startswith("_") or (name not in origin.offered and self.is_only_a_part(own))
                spellings = [Spelling(self._imports.module(self.to, self.path), name, "")]
            meaning = self._meaning(origin, name)
            if meaning[0] == self.to and meaning[1]:
                changes += [Splice(*each.span, meaning[1]) for each in own]
            elif not (target.scope.bound.get(name) or (hasattr(builtins, name) and target.scope.of(name))) or (
                clauses and not spellings[0].name and self._meaning(target, name) == meaning
            ):
                yield from ((each, for_types) for each in spellings)
            elif self._meaning(target, name) == meaning:
                yield from ((spelling_of(each), for_types) for each in target.imports_of(name))
            else:
                alias = f"{basename(stem_of(self.path))}_{name.lstrip('_')}"
                is_fixed = any(each.is_dotted for each in clauses) or any(map(may_be_a_key, own))
                if target.names(alias) or origin.names(alias) or is_fixed:
                    why = f"it needs {name}, which means something else in {self.to}"
                    raise self.refusal(self.path, own[0].span.start, why, ANOTHER_FILE)
                changes += [Splice(*each.span, alias) for each in own]
                self.notes.append(f"{self.to} has another {name}, so this one is imported as {alias}")
                yield spellings[0]._replace(alias=alias), for_types

    def _through_stars(self, origin: PythonFile, name: str) -> Iterator[tuple[Spelling, bool]]:
        stars = [each for each in origin.plain_clauses if each.name == "*"]
        sources = {each: found.path for each in stars if (found := origin.target(each))}
        if known := [each for each, path in sources.items() if self._imports.file(path).scope.bound.get(name)]:
            if sources[known[-1]] != self.to:
                yield self._followers.carried(known[-1])._replace(name=name), False
        else:
            yield from ((self._followers.carried(each), False) for each in stars if sources.get(each) != self.to)

    def _meaning(self, file: PythonFile, name: str, depth: int = 4) -> tuple[str, str]:
        """The file or outside module that a name comes from in the end, and its name there."""
        if not (clauses := file.imports_of(name)):
            return file.path, name
        if clauses[0].is_dotted or not (target := file.target(clauses[0])):
            return name if clauses[0].is_dotted else clauses[0].module, clauses[0].name
        return (
            self._meaning(self._imports.file(target.path), target.name, depth - 1) if target.name and depth else target
        )

    def _cut_guarded(self, spans: Sequence[Span], changes: Sequence[Splice]) -> str:
        """What is declared under `if TYPE_CHECKING:` gets such a block of its own."""
        file = self._imports.file(self.path)
        block = self._statements(file)[0].parent
        assert block and block.parent
        head, margin = f"if {text_of(pick(block.parent, 'condition'))}:", margin_of(file.parsed, block)
        code = self.cut(spans, changes, f"\n\n{margin}")
        if all(
            any(start <= file.parsed.span(each).start < end for start, end in spans) for each in block.named_children
        ):
            text = self.sketch.text(self.path)
            at = text.index(head, file.parsed.span(block.parent).start)
            self.sketch.edit(
                self.path,
                [Splice(at, at + len(head), f"{head}\n{margin}pass")]
                if pick(block.parent, "alternative")
                else [removal(file.parsed, text, Span(at, at + len(head)))],
            )
        return f"{head}\n{margin}{code}"

    def _paste(self, code: str, uses: Sequence[NameUse]) -> None:
        target = self._imports.file(self.to)
        parsed, at_once = target.parsed, {each.name for each in uses if not (each.function or each.is_type)}
        needed = [parsed.span(node).start for name in at_once for node in target.scope.bound.get(name, ())]
        guards = [
            each for each in of_type(parsed.root, "if_statement") if "__name__" in text_of(pick(each, "condition"))
        ]
        last = whole_lines(parsed, guards[0]).start if guards else len(parsed.text)
        at = self.landing(parsed, [each for each in target.scope.uses if each.name in self.names], needed, last)
        self.sketch.edit(self.to, [paragraph_at(parsed.text, at, code, 2, 2)])

    def _hand_over_exports(self) -> None:
        """A package keeps offering what it did. A module's `__all__` loses the name, and the new one's gains it."""
        for name in self.names:
            origin, target = self._imports.file(self.path), self._imports.file(self.to)
            if not (entry := origin.offered.get(name)):
                continue
            holder = entry.parent
            if (
                holder
                and (holder.type == "list" or len(holder.named_children) > 2)
                and holder.type in ("list", "tuple")
                and not self._followers.keeps_offering
            ):
                self.sketch.edit(self.path, [without_item(origin.parsed, entry)])
            listed = list(target.offered.values())
            if (
                listed
                and name not in target.offered
                and listed[-1].parent
                and listed[-1].parent.type in ("list", "tuple")
            ):
                names = list(target.offered)
                place = sum(each < name for each in names) if names == sorted(names) else len(names)
                self.sketch.edit(self.to, [with_item(target.parsed, listed, text_of(entry), place)])

    def _drop_unused(self, path: str) -> None:
        imports, before = self._imports, self._imports.original(path)

        def left_over(file: PythonFile) -> set[Spelling]:
            idle = (each for each in file.plain_clauses if before.is_used(each) and not file.is_used(each))
            unmarked = (each for each in idle if not file.is_marked(each) and each.local not in self.names)
            return {spelling_of(each) for each in unmarked if not imports.is_taken_from(path, each.local)}

        # Once its block has gone, TYPE_CHECKING itself is unused.
        while going := left_over(imports.file(path)):
            imports.drop_all(path, going)

    def is_used_elsewhere(self, name: str) -> bool:
        # A namesake, or the word in a comment, is no use of it.
        return super().is_used_elsewhere(name) and self._imports.is_taken_from(self.path, name)

    def loads(self, tree: SourceSet, path: str) -> list[Load]:
        return list(loads(self._imports.modules, tree, path))

    def survives(self, cycle: Sequence[str]) -> bool:
        # A rehearsal sees imports by name, and not `module.name`.
        if self._followers.requalified.intersection(cycle):
            return False
        before, after = Rehearsal(self.sketch.before, self.loads), Rehearsal(self.sketch.tree, self.loads)
        return all(after.too_early(each) <= before.too_early(each) for each in {*cycle, *self.sketch.changed})

    def loosen(self, path: str, target: str, boldly: bool) -> bool:
        return defer_import(self, self._imports, path, target, boldly)

    def doubts(self) -> Iterator[Remark]:
        sketch, word = self.sketch, re.escape(basename(stem_of(self.path)))
        at = max(sketch.text(self.to).find(self._code.partition("\n")[0]), 0)
        place_bound = {"__name__", "globals"} | (
            {"__file__", "__package__"} if dirname(self.path) != dirname(self.to) else set()
        )
        for name in sorted(place_bound & {each.name for each in self._uses}):
            yield Remark(self.to, max(sketch.text(self.to).find(name, at), at), f"{name} now means another module")
        if all(each.target != self.to for each in self.loads(sketch.tree, self.path)):
            is_unused = not any(
                each.target == self.to for path in sketch.changed for each in self.loads(sketch.tree, path)
            )
            is_lost_test = re.match(r"(?i)test", self.names[0]) and not re.match(
                r"test_|.*_test\.py|tests\.py", basename(self.to)
            )
            if (
                is_lost_test
                or re.search(_REGISTERS, self._code)
                or (is_unused and re.search(r"(?m)^(?:class \w+\(|@)", self._code))
            ):
                yield Remark(self.to, at, f"may have been found or registered by loading {self.path}")
        if not self._imports.file(self.path).scope.bound.get(self.names[0]):
            why = f"looks up names of {self.path} at run time"
            yield from self.matches([self.path], _LOOKS_UP, why)
            by_name = rf"""\b(?:(?:get|has)attr\(\s*{word},\s*(?![\s"'])|{word}\.__dict__)"""
            by_name += rf"|\b(?:vars|dir|getmembers)\(\s*{word}\b"
            yield from self.matches(self.own(sketch.holding(basename(stem_of(self.path)))), by_name, why)
        staying = self._imports.file(self.path).scope.bound if is_test(self.path) else {}
        for name in re.findall(r"\w+", " ".join(re.findall(r"def \w+\(([^)]*)", self._code))):
            if name in staying and not self._imports.file(self.to).scope.bound.get(name):
                yield Remark(self.to, at, f"may need the fixture {name} of {self.path}")
        yield from self.reordered(self._effects)
        yield from self._followers.doubts({each.name for each in self._uses})

    def old_addresses(self) -> Iterator[tuple[str, str]]:
        word = re.escape(basename(stem_of(self.path)))
        for name in self.names:
            yield name, rf"""\b{word}(?:[.:]|["']?,\s*["']| import (?:\([^)]*|.*))\b{name}\b"""
        # A patch of what the code uses no longer reaches it.
        for name in {each.name for each in self._uses if not each.is_type}:
            yield name, rf"""(?:patch|setattr)[\w.]*\(\s*f?["']?(?:[\w.{{}}]*\.)?{word}(?:\.|["']?,\s*["']){name}["']"""


def _within(node: Node, statements: Sequence[Node] | set[Node]) -> bool:
    return any(each.start_byte <= node.start_byte < each.end_byte for each in statements)


def _only_chooses(file: PythonFile, statement: Node, name: str) -> bool:
    """Whether it is an `if` or a `try` that has the name in several branches, and binds no other."""
    inside = [other for other, nodes in file.scope.bound.items() for each in nodes if _within(each, [statement])]
    has_branches = statement.type == "try_statement" or (
        statement.type == "if_statement" and pick(statement, "else_clause")
    )
    return bool(has_branches) and len(inside) > 1 and set(inside) == {name}


def _meant(file: PythonFile, clauses: Sequence[Clause], uses: Sequence[NameUse]) -> Sequence[Clause]:
    """Of `import a.b` and `import a.c`, those whose module the code names."""
    named = [each for each in clauses if any(file.parsed.text.startswith(each.module, use.span.start) for use in uses)]
    return named or clauses


TRANSFER = PythonTransfer
