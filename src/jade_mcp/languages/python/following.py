"""Points the users of a moved Python declaration at its new module."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname

from jade_mcp.editing.relocation import Remark
from jade_mcp.editing.splicing import Splice
from jade_mcp.editing.transfer import TransferRules
from jade_mcp.index.imports.model import ImportTarget
from jade_mcp.languages.python.bindings import Clause, ancestors, is_package_file, stem_of
from jade_mcp.languages.python.import_block import PythonFile, PythonImports, local_of, spelling_of
from jade_mcp.languages.python.import_edits import Spelling
from jade_mcp.platform.paths import parents
from jade_mcp.syntax.rules import pick, text_of
from jade_mcp.workspace.positions import Span


class Followers:
    """`keeps_offering` if the old module must go on listing the names in `__all__`."""

    def __init__(self, move: TransferRules, imports: PythonImports) -> None:
        self._move, self._imports, self._sketch = move, imports, move.sketch
        self._word = basename(stem_of(move.path))
        # The files in which a name was reached through the old module, whose import may now be unused.
        self.requalified: set[str] = set()
        self.keeps_offering = is_package_file(move.path)

    def follow(self) -> None:
        move = self._move
        starring = [
            path for path in move.own(self._sketch.holding(self._word)) if "import *" in self._sketch.text(path)
        ]
        for path in dict.fromkeys([*move.holders(), *starring]):
            # A package goes on offering its names, so those who take them from it need no change.
            if is_package_file(move.path) and path != move.to and not any(each.startswith("_") for each in move.names):
                continue
            if self._word in self._sketch.text(path) or is_package_file(move.path):
                self._follow_names(path)
                self._follow_attributes(path)
                self._follow_star(path)

    def carried(self, clause: Clause) -> Spelling:
        """An import of the old file, as the new one must spell it."""
        move, spelling = self._move, spelling_of(clause)
        if not clause.module.startswith(".") or dirname(move.path) == dirname(move.to):
            return spelling
        module = clause.module.lstrip(".")
        above = parents(move.path)[len(clause.module) - len(module) - 1 :][:1]
        stem = "/".join(filter(None, [*above, *module.split(".")]))
        return spelling._replace(
            module=self._imports.module(move.to, self._imports.modules.resolver.file_of(stem) or f"{stem}.py", True)
        )

    def _is_moved(self, target: ImportTarget | None) -> bool:
        return target is not None and target.path == self._move.path and target.name in self._move.names

    def _follow_names(self, path: str) -> None:
        move, imports = self._move, self._imports
        for clause in imports.each(path, lambda file, each: self._is_moved(file.target(each))):
            if path != move.to:
                module = self._imports.module(path, move.to, clause.module.startswith("."))
                imports.replace(path, clause, Spelling(module, clause.name, clause.alias))
                continue
            imports.drop(path, clause)
            if clause.local != clause.name:
                uses = imports.file(path).scope.of(clause.local)
                self._sketch.edit(path, [Splice(*each.span, clause.name) for each in uses])

    def _attributes(self, file: PythonFile) -> Iterator[tuple[Clause, Span, str]]:
        """Each `module.name` that means a moved name, in code or in a quoted type."""
        for use in file.uses:
            if self._is_moved(use.target) and use.node.parent:
                yield use.clause, file.parsed.span(use.node.parent), use.target.name
        tokens = (each for name in self._move.names for each in file.tokens(name))
        # Reading a whole file's scopes is slow, so only those that need it are read.
        is_quoted = any(each.type == "string_content" for each in tokens)
        for clause in file.plain_clauses if is_quoted else ():
            if file.target(clause) == ImportTarget(self._move.path, ""):
                written = re.compile(rf"{re.escape(clause.module if clause.is_dotted else clause.local)}\.(\w+)")
                for each in file.scope.of(clause.local):
                    match = written.match(file.parsed.text, each.span.start)
                    if match and match[1] in self._move.names and each.node.type == "string_content":
                        yield clause, Span(*match.span()), match[1]

    def _follow_attributes(self, path: str) -> None:
        move, imports = self._move, self._imports
        while found := list(self._attributes(file := imports.file(path))):
            clause = found[0][0]
            self.requalified.add(path)
            new = None if path == move.to else self._module_import(file, clause)
            prefix = "" if not new else f"{new.module if not (new.name or new.alias) else local_of(new)}."
            place = file.clauses.index(clause)
            self._sketch.edit(path, [Splice(*span, prefix + name) for each, span, name in found if each == clause])
            file = imports.file(path)
            clause = file.clauses[place]
            scope = next((each for each in ancestors(clause.node) if each.type == "function_definition"), None)
            is_idle = scope and not any(scope in ancestors(each) for each in file.names(clause.local))
            if new and is_idle:
                imports.replace(path, clause, new)
            elif new:
                imports.add_beside(path, clause, new)
            elif is_idle:
                imports.drop(path, clause)

    def _module_import(self, file: PythonFile, like: Clause) -> Spelling:
        """The import of the new module itself, in the form in which `like` imports the old one."""
        to = self._move.to
        if known := next(
            (
                each
                for each in file.clauses
                if each.statement.parent == like.statement.parent and file.target(each) == ImportTarget(to, "")
            ),
            None,
        ):
            return spelling_of(known)
        module = self._imports.module(file.path, to, like.module.startswith("."))
        if not module.strip("."):
            module = self._imports.module(file.path, to, False)
        names = module.lstrip(".")
        package, _, name = names.rpartition(".")
        package = module[: len(module) - len(names)] + package
        if not like.name and not like.alias and module.partition(".")[0] == like.local:
            return Spelling(module, "", "")
        is_taken = file.names(name) or any(
            each.local == name and file.target(each) != ImportTarget(to, "") for each in file.clauses
        )
        is_ours = any(file.target(each) == ImportTarget(to, "") and each.local == name for each in file.clauses)
        alias = f"{name}_module" if is_taken and not is_ours else ""
        is_hidden = self._imports.modules.hiding(stem_of(to))
        return (
            Spelling(package, name, alias)
            if package and not is_hidden
            else Spelling(module, "", alias or (name if package else ""))
        )

    def _follow_star(self, path: str) -> None:
        """Those who got a name through `*` import it by name, if they use it or pass it on."""
        move, imports = self._move, self._imports
        offered = imports.file(move.path).offered
        for name in move.names:
            file = imports.file(path)
            star = next((each for each in file.clauses if file.target(each) == ImportTarget(move.path, "*")), None)
            if not star or path == move.to or (name not in offered if offered else name.startswith("_")):
                continue
            if is_package_file(path) and offered and "__all__" in file.parsed.text and name not in file.offered:
                self.keeps_offering = True
            elif not file.scope.bound.get(name) and (
                file.scope.of(name) or name in file.offered or imports.is_taken_from(path, name)
            ):
                imports.add_beside(
                    path, star, Spelling(self._imports.module(path, move.to, star.module.startswith(".")), name, "")
                )

    def doubts(self, used: set[str]) -> Iterator[Remark]:
        """`used` are the names that the moved code took from its old module."""
        move = self._move
        for path in move.own(self._sketch.holding(self._word)):
            text = self._sketch.text(path)
            if assigned := [name for name in {*used, *move.names} if re.search(rf"\.{name} *=[^=]", text)]:
                for use in self._imports.file(path).uses:
                    holder = use.node.parent
                    is_set = (
                        holder
                        and holder.parent
                        and pick(holder.parent, "left") == holder
                        and holder.parent.type == "assignment"
                    )
                    if is_set and use.target.path in (move.path, move.to) and use.target.name in assigned:
                        yield Remark(
                            path,
                            self._imports.file(path).parsed.span(use.node).start,
                            f"sets {use.target.name} in only one of the modules that now have it",
                        )
            if not any(name in text for name in move.names) or path in (move.path, move.to):
                continue
            file = self._imports.file(path)
            for clause in file.clauses:
                if clause.name in move.names and clause.module.endswith(self._word) and not file.target(clause):
                    yield Remark(
                        path, file.parsed.span(clause.node).start, f"may import {clause.name} from {move.path}"
                    )
            known = {use.node for use in file.uses}
            for token in (each for name in move.names for each in file.tokens(name)):
                owner = pick(token.parent, "object") if token.parent and token.parent.type == "attribute" else None
                is_new = owner not in known and owner != token and not is_package_file(move.path)
                if (
                    owner
                    and is_new
                    and re.search(rf"""\b{re.escape(self._word)}["')\]]*$""", text_of(owner))
                    and (owner.type != "identifier" or not file.scope.bound.get(self._word))
                ):
                    yield Remark(path, file.parsed.span(token).start, f"may take {text_of(token)} from {move.path}")
