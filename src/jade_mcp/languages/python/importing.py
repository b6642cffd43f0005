"""Where a name that a Python file lacks may come from, and which of its imports nothing needs."""

import builtins
import datetime
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from importlib import import_module

from jade_mcp.editing.import_rules import Ground, ImportChoice, ImportRules
from jade_mcp.editing.statements import NameUse
from jade_mcp.errors import Unsafe
from jade_mcp.index.roles import is_test
from jade_mcp.languages.python.bindings import Clause, is_package_file
from jade_mcp.languages.python.import_block import PythonImports, spelling_of
from jade_mcp.languages.python.import_edits import Spelling
from jade_mcp.languages.python.scopes import may_be_a_key

# The standard modules whose members are usually imported by name. The first to have a name is its source.
_TAKEN_FROM = """collections collections.abc typing pathlib dataclasses functools itertools contextlib datetime decimal
    fractions enum abc io textwrap copy pprint tempfile uuid types unittest.mock urllib.parse concurrent.futures glob
    argparse operator time"""
_SUBMODULES = {"mock": "unittest"}
_IMPLICIT = ("reveal_type", "WindowsError", "get_ipython", "display")


@cache
def _standard_members() -> dict[str, str]:
    found = dict(_SUBMODULES)
    for name in _TAKEN_FROM.split():
        module = import_module(name)
        for member in getattr(module, "__all__", dir(module)):
            # `Set[int]` is typing's, and not the abstract class.
            found.setdefault(member, "typing" if member == "Set" else name)
    return found


class PythonImporter(ImportRules):
    """Needs no server. A server's own offers are passed over, since they come from any package that holds the word."""

    languages = ("python",)
    trusts_server = False

    @cached_property
    def _imports(self) -> PythonImports:
        return PythonImports(self.sketch, self.path)

    def unbound(self) -> dict[str, list[NameUse]]:
        file, found = self._imports.file(self.path), defaultdict(list)
        known = {*file.scope.bound, *file.scope.rebound, *dir(builtins), *_IMPLICIT}
        starred = self._starred(self.path, {self.path})
        for use in file.scope.uses if starred is not None else ():
            if (
                use.name not in known
                and use.name not in (starred or ())
                and not use.name.startswith("__")
                and not may_be_a_key(use)
            ):
                found[use.name].append(use)
        return found

    def _starred(self, path: str, seen: set[str]) -> set[str] | None:
        """The names that `import *` may bring. None if one is of a module that cannot be read."""
        file, names = self._imports.file(path), set[str]()
        for clause in (each for each in file.clauses if each.name == "*"):
            if not (target := file.target(clause)):
                return None
            further = set() if target.path in seen else self._starred(target.path, seen | {target.path})
            if further is None:
                return None
            names |= {*self._imports.file(target.path).scope.bound, *further}
        return names

    def candidates(self, name: str, uses: Sequence[NameUse]) -> Iterator[ImportChoice]:
        text = self.sketch.text(self.path)
        members = [each[1] if (each := re.compile(r"\.(\w+)").match(text, use.span.end)) else "" for use in uses]
        is_module = all(members) and (name != "datetime" or all(hasattr(datetime, each) for each in members))
        if is_module and name in sys.stdlib_module_names:
            submodule = _submodule(name, members[0])
            yield self._choice(Spelling(submodule, "", ""), Ground.STANDARD_MODULE)
        for path, imported, taken in self.habits(name):
            was = Spelling(imported.module, taken, name if name != (taken or imported.module) else "")
            target = self._imports.modules.reach(path, was.module, taken)
            if (
                (is_module or taken)
                and not (target and target.path == self.path)
                and (new := self._respelled(path, was))
            ):
                yield self._choice(new, Ground.HABIT)
        for path in self.declaring(name):
            if (is_test(self.path) or not is_test(path)) and (module := self._module(path)):
                yield self._choice(Spelling(module, name, ""), Ground.DECLARED)
        for path in self.sketch.tree.listing.ending_with(f"{name}.py") if is_module else ():
            declared = {each.name for each in self.sketch.outline(path).declarations}
            if path != self.path and declared >= set(members) and (module := self._module(path)):
                package = module.removesuffix(name)
                package = package.removesuffix(".") if package.strip(".") else package
                yield self._choice(Spelling(package, name, "") if package else Spelling(name, "", ""), Ground.DECLARED)
        if name in _standard_members():
            yield self._choice(Spelling(_standard_members()[name], name, ""), Ground.DECLARED)

    def _choice(self, new: Spelling, ground: Ground) -> ImportChoice:
        return ImportChoice(f"{new.head} {new.item}", ground, 0, partial(self._imports.add, self.path, new))

    def _module(self, target: str) -> str:
        try:
            return self._imports.module(self.path, target)
        except Unsafe:
            return ""

    def _respelled(self, holder: str, was: Spelling) -> Spelling | None:
        if not was.module.startswith("."):
            return was
        target = self._imports.modules.reach(holder, was.module, "")
        return was._replace(module=module) if target and (module := self._module(target.path)) else None

    def _idle(self) -> list[Clause]:
        file = self._imports.file(self.path)
        if is_package_file(self.path) or self.path.endswith((".pyi", "conftest.py")):
            return []

        def is_needed_unseen(name: str) -> bool:
            """By a type comment, an example, a notebook's magic, or as a fixture, which a test names as a parameter."""
            word, text = re.escape(name), self.sketch.text(self.path)
            in_text = re.search(rf"(?m)(?:# *type:|>>> |^\s*[%!]).*\b{word}\b|\b(?:locals|globals)\(\)", text)
            return bool(in_text or (is_test(self.path) and file.names(name))) or self._imports.is_taken_from(
                self.path, name
            )

        idle = (each for each in file.plain_clauses if not file.is_used(each) and not file.is_marked(each))
        return [each for each in idle if not _is_for_its_effect(each) and not is_needed_unseen(each.local)]

    def unused(self) -> dict[str, int]:
        return {each.local: self._imports.file(self.path).parsed.span(each.node).start for each in self._idle()}

    def drop(self, names: Sequence[str]) -> None:
        while going := {spelling_of(each) for each in self._idle()}:
            self._imports.drop_all(self.path, going)


def _is_for_its_effect(clause: Clause) -> bool:
    """Loading a submodule may be all that such an import is for."""
    is_standard = clause.module.partition(".")[0] in sys.stdlib_module_names
    return (clause.is_dotted and not is_standard) or clause.local in ("readline", "signals", "receivers")


def _submodule(module: str, member: str) -> str:
    """These packages do not load their modules."""
    is_bare = module in ("urllib", "concurrent", "xml", "http", "email", "importlib", "logging", "unittest")
    loaded = (
        "import_module",
        "reload",
        "main",
        "skip",
        "debug",
        "info",
        "warning",
        "error",
        "exception",
        "critical",
        "log",
    )
    is_a_module = member.isalpha() and member.islower() and (member not in loaded or module == "urllib")
    return f"{module}.{member}" if is_bare and is_a_module else module


IMPORTER = PythonImporter
