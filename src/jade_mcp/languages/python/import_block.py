"""Adds imports to a Python file and takes them out, in the order and the style that the file has."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from posixpath import dirname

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
from jade_mcp.errors import Unsafe
from jade_mcp.index.imports.model import ImportTarget
from jade_mcp.languages.python.bindings import Bindings, Clause, Modules, ancestors, is_package_file, stem_of
from jade_mcp.languages.python.import_edits import Spelling, dotted, relative_module, root_of
from jade_mcp.languages.python.scopes import ModuleNames
from jade_mcp.platform.paths import parents
from jade_mcp.syntax.rules import Node, descendants, of_type, pick, text_of
from jade_mcp.workspace.positions import Span, line_start, next_line_start

_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")
_DEFINITIONS = ("function_definition", "class_definition", "decorated_definition")


def spelling_of(clause: Clause) -> Spelling:
    return Spelling(clause.module, clause.name, clause.alias)


def local_of(spelling: Spelling) -> str:
    return spelling.alias or spelling.name or spelling.module.partition(".")[0]


def is_for_types(node: Node) -> bool:
    """Whether it stands under `if TYPE_CHECKING:`."""
    return any(each.type == "block" and each.parent and _checks_types(each.parent) for each in ancestors(node))


def _checks_types(node: Node) -> bool:
    return node.type == "if_statement" and bool(
        re.fullmatch(r"(?:\w+\.)?TYPE_CHECKING", text_of(pick(node, "condition")))
    )


class PythonFile(Bindings):
    """One text of one file."""

    @cached_property
    def scope(self) -> ModuleNames:
        return ModuleNames(self.parsed)

    @cached_property
    def header(self) -> list[Node]:
        """The top-level imports above the first function or class."""
        end = min((each.start_byte for each in of_type(self.parsed.root, *_DEFINITIONS)), default=sys.maxsize)
        return [each for each in of_type(self.parsed.root, *_IMPORTS) if each.start_byte < end]

    @cached_property
    def types_block(self) -> Node | None:
        return next((pick(each, "consequence") for each in self.parsed.root.children if _checks_types(each)), None)

    @cached_property
    def plain_clauses(self) -> list[Clause]:
        """Those that hold for the whole module, whatever happens."""

        def is_plain(holder: Node | None) -> bool:
            guard = holder.parent if holder else None
            return holder == self.parsed.root or bool(
                guard and guard.parent == self.parsed.root and _checks_types(guard)
            )

        return [each for each in self.clauses if is_plain(each.statement.parent)]

    def imports_of(self, name: str) -> list[Clause]:
        """The imports that bind a name, if nothing else does."""
        found = [each for each in self.plain_clauses if each.local == name]
        return found if len(found) == len(self.scope.bound.get(name, ())) else []

    @cached_property
    def offered(self) -> dict[str, Node]:
        """The names in `__all__`, each with its string."""
        holders = (each for each in self.parsed.root.children if re.match(r"__all__\b", text_of(each)))
        strings = (string for each in holders for string in descendants(each, "string"))
        return {text_of(pick(each, "string_content")): each for each in strings}

    @property
    def one_name_a_line(self) -> bool:
        heads = [text_of(pick(each, "module_name")) for each in self.header if each.type == "import_from_statement"]
        lists = any(len(each.children_by_field_name("name")) > 1 for each in self.header)
        return len(set(heads)) < len(heads) and not lists

    def is_used(self, clause: Clause) -> bool:
        """Of `import a.b` and `import a.c`, one is unused if all the code names the other."""
        uses = self.scope.of(clause.local)
        others = tuple(
            f"{each.module}."
            for each in self.plain_clauses
            if each.is_dotted and not f"{clause.module}.".startswith(f"{each.module}.")
        )
        return any(not (clause.is_dotted and self.parsed.text.startswith(others, each.span.start)) for each in uses)

    def is_marked(self, clause: Clause) -> bool:
        """Whether the import is there for other files, or for what it does."""
        start, end = self.parsed.span(clause.statement)
        lines = self.parsed.text[start : next_line_start(self.parsed.text, end)]
        is_passed_on = clause.alias == (clause.name or clause.module) or clause.local in self.offered
        return is_passed_on or clause.name == "*" or bool(re.search(r"(?i)noqa(?!:)|F401|unused-?import", lines))

    def below_the_preamble(self) -> int:
        """Past the docstring and the comments that are about the file."""
        first = next((each for each in self.parsed.root.named_children if each.type != "comment"), None)
        if not first:
            return len(self.parsed.text)
        is_docstring = first.type == "string" or (first.type == "expression_statement" and pick(first, "string"))
        lines = whole_lines(self.parsed, first)
        return lines.end if is_docstring else lines.start


class PythonImports:
    """Edits the imports of the files in a sketch. `like` is the file whose habits a new one takes."""

    def __init__(self, sketch: Sketch, like: str) -> None:
        self.sketch, self.modules = sketch, Modules(sketch.tree)
        self._read = cache(lambda path, text: PythonFile(self.modules, path, sketch.parsed(path, text)))
        self._like = like

    def file(self, path: str) -> PythonFile:
        return self._read(path, self.sketch.text(path))

    def original(self, path: str) -> PythonFile:
        return self._read(path, self.sketch.original(path))

    def each(self, path: str, wanted: Callable[[PythonFile, Clause], object]) -> Iterator[Clause]:
        """The clauses that are wanted, read afresh each time. The caller must change each so that it no longer is."""
        while clause := next((each for each in self.file(path).clauses if wanted(self.file(path), each)), None):
            yield clause

    def module(self, path: str, target: str, is_relative: bool | None = None) -> str:
        """How `path` names the module `target`: in the style of the files around, unless `is_relative` says."""
        modules = self.modules
        if is_relative is None:
            is_relative = self._prefers_relative(path)
        if is_relative and (name := relative_module(modules, path, target)):
            return name
        for root in [root_of(modules, target), *parents(target)]:
            if (name := dotted(root, target)) and modules.reach(path, name, "") == ImportTarget(target, ""):
                return name
        if name := relative_module(modules, path, target):
            return name
        raise Unsafe(f"no import can lead from {path} to {target}", "Choose another file.")

    def _prefers_relative(self, path: str) -> bool:
        for each in (path, self._like):
            file = self.original(each)
            if inner := [clause for clause in file.clauses if clause.module.startswith(".") or file.target(clause)]:
                return any(clause.module.startswith(".") for clause in inner)
        beside = [each for each in self.sketch.before.listing.by_folder[dirname(self._like)] if each.endswith(".py")]
        texts, package = (
            [f"\n{self.sketch.original(each)}" for each in beside],
            dotted(root_of(self.modules, path), path).partition(".")[0],
        )
        return sum("\nfrom ." in each for each in texts) > sum(f"\nfrom {package}" in each for each in texts)

    def add(self, path: str, new: Spelling, for_types: bool = False) -> None:
        for clause in self.file(path).plain_clauses:
            if spelling_of(clause) == new:
                if for_types or not is_for_types(clause.node):
                    return
                self.drop(path, clause)
                break
        if for_types and not self.file(path).types_block:
            self._open_types_block(path, new)
            return
        file = self.file(path)
        above = file.parsed.text[: file.parsed.span(file.header[-1]).start] if file.header else ""
        early = (
            file.scope.of(local_of(new))
            if re.search(rf"(?m)^(?!from |import ).*\b{re.escape(local_of(new))}\b", above)
            else ()
        )
        first_use = min((each.span.start for each in early), default=sys.maxsize)
        header = [each for each in file.header if file.parsed.span(each).end <= first_use]
        if for_types and not (header := of_type(file.types_block, *_IMPORTS)):
            assert file.types_block
            first = file.types_block.named_children[0]
            line = f"{margin_of(file.parsed, first)}{new.head} {new.item}"
            self.sketch.edit(path, [lines_at(file.parsed.text, whole_lines(file.parsed, first).start, line)])
        else:
            self.sketch.edit(path, [self._merged(file, header, new) or self._inserted(file, header, new)])

    def add_beside(self, path: str, clause: Clause, new: Spelling) -> None:
        """Under the same conditions as `clause`, and with the comment that its line has for a linter."""
        file = self.file(path)
        parsed, statement = file.parsed, clause.statement
        start, end = parsed.span(statement)
        remark = re.search(
            r"#\s*(?i:noqa|type:|pylint:|pyright:|isort:).*", parsed.text[start : next_line_start(parsed.text, end)]
        )
        if not remark and (statement in file.header or statement.parent == file.types_block):
            self.add(path, new, for_types=statement not in file.header)
        elif parsed.text[line_start(parsed.text, start) : start].strip() or parsed.text.startswith(";", end):
            self.sketch.edit(path, [Splice(end, end, f"; {new.head} {new.item}")])
        else:
            line = f"{margin_of(parsed, statement)}{new.head} {new.item}" + (f"  {remark[0]}" if remark else "")
            self.sketch.edit(path, [lines_at(parsed.text, next_line_start(parsed.text, end), line)])

    def add_inside(self, path: str, function: Node, new: Spelling) -> None:
        parsed = self.file(path).parsed
        body = [each for each in (pick(function, "body") or function).named_children if each.type != "comment"]
        has_docstring = len(body) > 1 and re.match(r"""[rRuU]?["']""", text_of(body[0]))
        first = body[1 if has_docstring else 0]
        gap = "" if first.type in _IMPORTS else "\n"
        line = f"{margin_of(parsed, first)}{new.head} {new.item}{gap}"
        self.sketch.edit(path, [lines_at(parsed.text, whole_lines(parsed, first).start, line)])

    def replace(self, path: str, clause: Clause, new: Spelling) -> None:
        def twins() -> list[Clause]:
            return [each for each in self.file(path).clauses if spelling_of(each) == spelling_of(clause)]

        place = twins().index(clause)
        self.add_beside(path, clause, new)
        self.drop(path, twins()[place])

    def drop(self, path: str, clause: Clause) -> None:
        file, statement, text = self.file(path), clause.statement, self.sketch.text(path)
        parsed, block = file.parsed, statement.parent
        if sum(each.statement == statement for each in file.clauses) > 1:
            self.sketch.edit(path, [without_item(parsed, clause.node)])
            return
        span = Span(parsed.span(statement).start, with_comments(parsed, statement).end)
        if block and block.parent and all(each == statement or each.type == "comment" for each in block.named_children):
            if not _checks_types(block.parent) or pick(block.parent, "alternative"):
                self.sketch.edit(path, [Splice(*parsed.span(statement), "pass")])
                return
            span = parsed.span(block.parent)
        if semicolon := re.compile(r"[ \t]*;").match(text, span.end):
            span = Span(span.start, semicolon.end())
        self.sketch.edit(path, [removal(parsed, text, span)])

    def drop_all(self, path: str, going: set[Spelling]) -> None:
        for clause in self.each(path, lambda file, each: spelling_of(each) in going and each in file.plain_clauses):
            self.drop(path, clause)

    def is_taken_from(self, path: str, name: str) -> bool:
        """Whether another file may get the name through this one."""
        if is_package_file(path):
            return True
        word = stem_of(path).rpartition("/")[2]
        qualified = re.compile(rf"""\b{re.escape(word)}(?:\.|["']?,\s*["']){name}\b""")
        for other in sorted(set(self.sketch.holding(name)) & set(self.sketch.holding(word)) - {path}):
            if self.sketch.language(other) != "python":
                continue
            text = self.sketch.text(other)
            for each in self.sketch.outline(other).imports:
                for taken, local in each.names:
                    target = self.modules.reach(other, each.module, taken)
                    if target and target.path == path and (target.name in (name, "*") or f"{local}.{name}" in text):
                        return True
            if qualified.search(text):
                return True
        return False

    def _open_types_block(self, path: str, new: Spelling) -> None:
        clauses = self.file(path).plain_clauses
        typing = next((each.local for each in clauses if each.module == "typing" and not each.name), "")
        if not typing:
            self.add(path, Spelling("typing", "TYPE_CHECKING", ""))
        file = self.file(path)
        last = (file.header or of_type(file.parsed.root, *_IMPORTS))[-1]
        block = f"if {typing}{'.' if typing else ''}TYPE_CHECKING:\n    {new.head} {new.item}"
        self.sketch.edit(path, [_paragraph(file, whole_lines(file.parsed, last).end, block)])

    def _merged(self, file: PythonFile, header: Sequence[Node], new: Spelling) -> Splice | None:
        if not new.name or new.name == "*" or file.one_name_a_line or self.original(self._like).one_name_a_line:
            return None
        for statement in header:
            clauses = [each for each in file.clauses if each.statement == statement]
            if clauses and clauses[0].module == new.module and clauses[0].name not in ("", "*"):
                place = sum(_name_order(each.name) <= _name_order(new.name) for each in clauses)
                return with_item(file.parsed, [each.node for each in clauses], new.item, place)
        return None

    def _inserted(self, file: PythonFile, header: Sequence[Node], new: Spelling) -> Splice:
        parsed, line = file.parsed, f"{new.head} {new.item}"
        if not header:
            return _paragraph(file, file.below_the_preamble(), line)
        firsts = {each.statement: spelling_of(each) for each in reversed(file.clauses)}
        future = Spelling("__future__", "annotations", "")
        ranks = {each: self._rank(file.path, firsts.get(each, future)) for each in header}
        rank, line = self._rank(file.path, new), margin_of(parsed, header[0]) + line
        section = [each for each in header if ranks[each][0] == rank[0]]
        if earlier := [each for each in section or header if ranks[each] <= rank]:
            return lines_at(parsed.text, whole_lines(parsed, earlier[-1]).end, line if section else f"\n{line}")
        at = line_start(parsed.text, parsed.span((section or header)[0]).start)
        return lines_at(parsed.text, at, line if section else f"{line}\n")

    def _rank(self, path: str, each: Spelling) -> tuple[int, bool, int, str, tuple[int, str]]:
        """As isort has it: the future, the standard library, packages, the project, and relative imports."""
        module = each.module.lstrip(".")
        if dots := len(each.module) - len(module):
            section = 4
        elif self.modules.reach(path, each.module, each.name):
            section = 3
        else:
            section = 0 if module == "__future__" else 1 if module.partition(".")[0] in sys.stdlib_module_names else 2
        return section, bool(each.name), -dots, module.lower(), _name_order(each.name)


def _name_order(name: str) -> tuple[int, str]:
    return 0 if name.isupper() and len(name) > 1 else 1 if name[:1].isupper() else 2, name.lower()


def _paragraph(file: PythonFile, at: int, lines: str) -> Splice:
    following = next(
        (
            each
            for each in file.parsed.root.named_children
            if each.type != "comment" and file.parsed.span(each).start >= at
        ),
        None,
    )
    # In a notebook, what looks blank around the code is the rest of the file.
    if file.parsed.embedded:
        return lines_at(file.parsed.text, at, lines)
    return paragraph_at(file.parsed.text, at, lines, 1, 2 if following and following.type in _DEFINITIONS else 1)
