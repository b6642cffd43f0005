"""What a Python file's imports bind, and which modules its code reaches through those names."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from posixpath import basename, dirname
from typing import NamedTuple

from jade_mcp.index.imports.model import ImportTarget, SourceSet
from jade_mcp.languages.python.imports import PythonResolver
from jade_mcp.platform.paths import joined
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.parsing import Parsed
from jade_mcp.syntax.rules import Node, of_type, pick, text_of

_STATEMENTS = ("import_statement", "import_from_statement")


class Clause(NamedTuple):
    """One name of an import statement. `name` is empty after a plain `import`."""

    statement: Node
    node: Node
    module: str
    name: str
    alias: str

    @property
    def local(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]

    @property
    def is_dotted(self) -> bool:
        """Whether it binds only the first name of its module, as `import a.b` does."""
        return not (self.alias or self.name) and "." in self.module


class Use(NamedTuple):
    """Code that names a module, such as `a.b` in `a.b.f()`. `target.name` is the attribute that it takes."""

    clause: Clause
    node: Node
    target: ImportTarget


def stem_of(path: str) -> str:
    """A module's path as an import spells it."""
    return re.sub(r"(?:(?:^|/)__init__)?\.py[iw]?$", "", path)


def is_package_file(path: str) -> bool:
    return basename(path).startswith("__init__.")


class Modules:
    """The modules of one tree."""

    def __init__(self, tree: SourceSet) -> None:
        self.tree, self.resolver = tree, PythonResolver(tree)
        self.reach, self.hiding = cache(self._reach), cache(self._hiding)

    def _reach(self, path: str, module: str, name: str) -> ImportTarget | None:
        found = self.resolver.resolve(path, Import(module), name)
        if not found:
            return None
        if name and not found[0].name and (package := self.hiding(stem_of(found[0].path))) not in (None, path):
            return ImportTarget(str(package), name)
        return found[0]

    def _hiding(self, stem: str) -> str | None:
        """The package's file, if it binds this submodule's name to something else, as `from .x import x` does."""
        package, name = self.resolver.file_of(dirname(stem)), basename(stem)
        if not package or not is_package_file(package):
            return None
        outline = self.tree.outline(package)
        declared = any(each.name == name and not each.depth for each in outline.declarations)
        imported = any(
            local == name
            and self.resolver.resolve(package, each, taken) != [ImportTarget(self.resolver.file_of(stem) or "", "")]
            for each in outline.imports
            for taken, local in each.names
        )
        return package if declared or imported else None

    def descend(self, stem: str, attributes: Sequence[str]) -> tuple[str | None, int]:
        """The last module on the way from `stem` along `attributes`, and how many of them lead to it."""
        file, count = self.resolver.file_of(stem), 0
        for number, name in enumerate(attributes, 1):
            if stem not in self.tree.listing.folders or self.hiding(stem := joined(stem, name)):
                break
            if found := self.resolver.file_of(stem):
                file, count = found, number
        return file, count


class Bindings:
    """One file's imports, wherever they stand in it."""

    def __init__(self, modules: Modules, path: str, parsed: Parsed) -> None:
        self.modules, self.path, self.parsed = modules, path, parsed

    def tokens(self, word: str) -> Iterator[Node]:
        """The smallest node around each match of the word, be it a name, a string's content or a comment."""
        for match in re.finditer(rb"(?<!\w)%b(?!\w)" % re.escape(word.encode()), self.parsed.data):
            if node := self.parsed.root.descendant_for_byte_range(*match.span()):
                yield node

    def names(self, word: str) -> list[Node]:
        """The variables with this name, outside import statements."""
        return [node for node in self.tokens(word) if text_of(node) == word and _is_variable(node)]

    @cached_property
    def clauses(self) -> list[Clause]:
        found = []
        for statement in (token.parent for token in self.tokens("import") if token.type == "import"):
            if statement and statement.type in _STATEMENTS:
                module = "".join(text_of(pick(statement, "module_name")).split())
                for node in [*statement.children_by_field_name("name"), *of_type(statement, "wildcard_import")]:
                    aliased = node.type == "aliased_import"
                    name = "".join(text_of(pick(node, "name") if aliased else node).split())
                    alias = text_of(pick(node, "alias")) if aliased else ""
                    found.append(Clause(statement, node, module or name, name if module else "", alias))
        return found

    def target(self, clause: Clause) -> ImportTarget | None:
        return self.modules.reach(self.path, clause.module, clause.name)

    def bound_stem(self, clause: Clause) -> str | None:
        """The module that the clause's local name stands for, if it is one."""
        target = self.target(clause)
        if not target or target.name:
            return None
        stem = stem_of(target.path)
        return stem.rsplit("/", clause.module.count("."))[0] if clause.is_dotted else stem

    @cached_property
    def uses(self) -> list[Use]:
        stems = {clause: stem for clause in self.clauses if (stem := self.bound_stem(clause)) is not None}
        found = []
        for local in dict.fromkeys(clause.local for clause in stems):
            names = self.names(local)
            hidden_in = {_function_around(name) for name in names if _is_assigned(name)}
            for name in names:
                clause, chain = self._binding(name, hidden_in), _chain(name)
                if clause and clause in stems:
                    attributes = [text_of(pick(each, "attribute")) for each in chain[1:]]
                    file, count = self.modules.descend(stems[clause], attributes)
                    if file:
                        taken = "".join(attributes[count : count + 1])
                        found.append(Use(clause, chain[count], ImportTarget(file, taken)))
        return found

    def _binding(self, name: Node, hidden_in: set[Node | None]) -> Clause | None:
        """The import that a variable stands for: that of the nearest scope, unless a local variable hides it."""
        word, scope = text_of(name), _function_around(name)
        binding = [each for each in self.clauses if each.local == word]
        while True:
            here = [each for each in binding if _function_around(each.statement) == scope]
            if here or not scope or scope in hidden_in:
                earlier = [each for each in here if each.node.start_byte < name.start_byte]
                return earlier[-1] if earlier else next(iter(here), None)
            scope = _function_around(scope)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def _function_around(node: Node) -> Node | None:
    return next((each for each in ancestors(node) if each.type in ("function_definition", "lambda")), None)


def _is_variable(node: Node) -> bool:
    parent = node.parent
    if node.type != "identifier" or not parent or any(each.type in _STATEMENTS for each in ancestors(node)):
        return False
    label = {"attribute": "attribute", "keyword_argument": "name"}.get(parent.type)
    return not label or parent.child_by_field_name(label) != node


def _is_assigned(name: Node) -> bool:
    parent = name.parent
    if not parent:
        return False
    if parent.type in ("parameters", "lambda_parameters", "pattern_list", "tuple_pattern", "as_pattern_target"):
        return True
    binders = ("typed_parameter", "default_parameter", "typed_default_parameter", "assignment", "named_expression")
    return parent.type in (*binders, "for_statement", "for_in_clause") and parent.named_children[0] == name


def _chain(name: Node) -> list[Node]:
    """The name, and each attribute access that goes on from it."""
    chain = [name]
    while (parent := chain[-1].parent) and parent.type == "attribute" and pick(parent, "object") == chain[-1]:
        chain.append(parent)
    return chain
