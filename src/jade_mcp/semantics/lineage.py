"""The bases that types name, and which declarations those names stand for."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.index.definitions import Definitions
from jade_mcp.index.tally import Tally
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_absolute
from jade_mcp.semantics import lsp
from jade_mcp.semantics.callers import module_name
from jade_mcp.semantics.coverage import Coverage
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.relatives import TYPE_KINDS
from jade_mcp.semantics.resolution import Definition, definitions, is_adrift, is_copy, targets_of
from jade_mcp.semantics.search import Search
from jade_mcp.semantics.texts import Spot, Texts
from jade_mcp.syntax.heritage import BaseName, Heir, heirs_in
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.parsing import parse

_ALIAS = re.compile(r"[^=(]*(?:<[^=]*>)?\s*=\s*(?:[\w$]+(?:\.|::))*([\w$]+)(?:[\[<].*[\]>])?;?")
_ALIAS_STEPS = 5


class Named(NamedTuple):
    """A name in a file, as a declaration has it. An anonymous type has only its place."""

    path: str
    offset: int
    declaration: Declaration | None = None

    @property
    def key(self) -> tuple[str, str | int]:
        """The same for its twins in a stub file, or in another branch of an `if`."""
        if not self.declaration or self.declaration.kind not in TYPE_KINDS:
            return self.path, self.offset
        folder, name = os.path.split(self.path)
        return f"{folder}/{name.partition('.')[0]}", self.declaration.qualified


class Descent(NamedTuple):
    """A type that names a base. If nothing could tell what that name stands for, it is not `sure`."""

    heir: Named
    base: Named
    sure: bool = True


class Lineage:
    """Reads bases from the syntax, and resolves them with a server or, with no `documents`, through the imports."""

    def __init__(
        self, coverage: Coverage, by_syntax: Definitions, home: str, documents: Documents | None, deadline: Deadline
    ) -> None:
        self._coverage, self._by_syntax, self._documents, self._deadline = coverage, by_syntax, documents, deadline
        self.texts = documents.texts if documents else Texts(coverage.workspace, False, lambda _: False)
        self.tally = Tally(unseen=coverage.unseen(home))
        self.family = coverage.pool.family_for(home)
        self._is_kin = coverage.is_kin(home)
        self._heirs: dict[str, list[Heir]] = {}

    def named(self, path: str, offset: int) -> Named:
        return Named(path, offset, self.texts.declared_at(Spot(path, offset)))

    def heirs(self, path: str) -> list[Heir]:
        if path not in self._heirs:
            text = self.texts.get(path)
            parsed = parse(path, text.text) if text else "unreadable"
            self._heirs[path] = [] if isinstance(parsed, str) else sorted(heirs_in(parsed))
            if isinstance(parsed, str) or not parsed.grammar.bases:
                self.tally.doubt(parsed if isinstance(parsed, str) else "bases are not read in this language", [path])
            elif parsed.root.has_error:
                self.tally.doubt("parse errors", [path])
        return self._heirs[path]

    def heir(self, type_: Named) -> Heir | None:
        return next((each for each in self.heirs(type_.path) if each.name_start == type_.offset), None)

    def line(self, path: str, offset: int) -> int:
        text = self.texts.get(path)
        return text.lines.number(offset) if text else 0

    def below(self, types: Sequence[Named]) -> list[Descent]:
        """The types that name one of these as a base."""
        by_key = {each.key: each for each in types if each.declaration}
        spellings, paths = self._spellings(by_key.values())
        asked: list[tuple[str, Heir, BaseName]] = []
        opened: set[str] = set()
        for path in paths:
            if len(opened) == limits.SERVER_OPEN_FILES or not self._deadline.slice():
                self.tally.doubt("too many files hold the names", [path])
            elif named := [(path, heir, it) for heir in self.heirs(path) for it in heir.bases if it.name in spellings]:
                asked += named
                opened.add(path)
        found = []
        for (path, heir, base), targets in zip(asked, self.resolve([(it[0], it[2]) for it in asked]), strict=True):
            meant = spellings[base.name]
            ours = [by_key[it.key] for it in targets or () if it.key in by_key]
            is_lost = targets is None or any(self._may_stand_for(it, meant) for it in targets)
            if ours or is_lost:
                sure = bool(ours) and not base.computed
                found.append(Descent(self.named(path, heir.name_start), ours[0] if ours else meant, sure))
                if not sure:
                    self.tally.doubt_at(f"may extend {base.name}", [(path, self.line(path, heir.name_start))])
        return found

    def above(self, type_: Named) -> Iterator[Named | str]:
        """Its bases in order: each as its declaration or, outside the workspace, as its name."""
        bases = [(part.path, base) for part in self.parts(type_) if (heir := self.heir(part)) for base in heir.bases]
        for (path, base), targets in zip(bases, self.resolve(bases), strict=True):
            inside = [it for it in targets or () if it.path in self._coverage.workspace.files]
            kinds = {it.declaration.kind for it in inside if it.declaration}
            if inside and kinds & TYPE_KINDS:
                yield inside[0]
            elif inside or targets is None:
                self.tally.doubt_at(f"cannot tell what type {base.name} is", [(path, self.line(path, base.offset))])
            elif not base.computed:
                yield base.name

    def parts(self, type_: Named) -> list[Named]:
        """The type, and the blocks that implement something for it elsewhere."""
        if not (type_.declaration and self.family and self.family.finds_implementations):
            return [type_]
        name, index = type_.declaration.name, self._coverage.index
        blocks = [
            Named(path, each.name_start, each)
            for path in self._files([name])
            for each in index.indexed(path).declarations
            if each.kind == "impl" and each.name.endswith(f" for {name}")
        ]
        answers = self.resolve([(each.path, BaseName(name, each.offset, False)) for each in blocks])
        for block, targets in zip(blocks, answers, strict=True):
            if targets is None:
                self.tally.doubt_at(f"may be for {name}", [(block.path, self.line(block.path, block.offset))])
        ours = (
            it for it, targets in zip(blocks, answers, strict=True) if any(to.key == type_.key for to in targets or ())
        )
        return [type_, *ours]

    def implementations(self, of: Named, telling: Collection[str]) -> list[Named] | None:
        """The server's own list, where the language needs it. Members with the `telling` names could add to it."""
        documents = self._documents
        if not (documents and documents.family.finds_implementations and of.declaration):
            return None
        server, paths = documents.server, self._files(telling)
        self._prepare([of.path])
        question = lsp.ImplementationParams(*documents.addresses.at(Spot(of.path, of.offset)))
        answer = server.ask(server.client.text_document_implementation, question, self._deadline)
        found = [self._declared(each) for each in targets_of(documents, answer)]
        found = [each for each in found if each.path in self._coverage.workspace.files and each[:2] != of[:2]]
        apart = set(self._coverage.outside_build(documents, of.path, paths))
        apart |= {
            path for path in paths if documents.family.links.is_built_apart(path, self.texts.of([path]).get(path, ""))
        }
        listed = {(each.path, self.line(each.path, each.offset)) for each in found}
        for path in sorted(apart):
            rivals = [it for it in self.texts.outline(path).declarations if it.container and it.name in telling]
            if not any(each == path for each, _ in listed):
                self.tally.doubt_at("may be left out of this build", [(path, each.line) for each in rivals])
        if server.blind_spot:
            self.tally.doubt(server.blind_spot)
        return sorted(set(found), key=lambda each: each[:2])

    def resolve(self, names: Sequence[tuple[str, BaseName]]) -> list[list[Named] | None]:
        """What each stands for, through any aliases; None where nothing can tell."""
        answers = self._definitions(names)
        for _ in range(_ALIAS_STEPS):
            onward = {at: alias for at, it in enumerate(answers) if it and (alias := self._aliased(it[0]))}
            for at, targets in zip(onward, self._definitions(list(onward.values())), strict=True):
                answers[at] = targets
        return answers

    def _definitions(self, names: Sequence[tuple[str, BaseName]]) -> list[list[Named] | None]:
        if not names:
            return []
        if not (documents := self._documents):
            return [self._through_imports(path, base) for path, base in names]
        places = [Spot(path, base.offset) for path, base in names]
        self._prepare([place.path for place in places])
        answers = definitions(documents, places, self._deadline)
        if None in answers:
            self.tally.doubt(f"{documents.server.name} did not answer in time")
        return [
            [self._declared(it) for it in targets]
            if targets and not is_adrift(documents, place, base.name, targets)
            else None
            for place, (_, base), targets in zip(places, names, answers, strict=True)
        ]

    def _through_imports(self, path: str, base: BaseName) -> list[Named] | None:
        if not (source := self._coverage.workspace.peek(path)):
            return None
        qualifier = re.search(r"(?:\w+(?:\.|::))*\Z", source.text[max(base.offset - 200, 0) : base.offset])
        name = (qualifier[0] if qualifier else "").replace("::", ".") + base.name
        hits = self._by_syntax.in_workspace(source, name, source.lines.number(base.offset))
        return [Named(hit.path, hit.declaration.name_start, hit.declaration) for hit in hits] or None

    def _prepare(self, paths: Sequence[str]) -> None:
        assert self._documents
        unique = list(dict.fromkeys(paths))
        Search(self._documents, Spot(unique[0], 0), "", unique, self._deadline, self._coverage.index).prepare()

    def _declared(self, target: Definition) -> Named:
        """Some servers point at a declaration's start, and not at its name."""
        path, offset = target.place
        if is_absolute(path):
            return Named(path, offset)
        near = (it for it in self.texts.outline(path).declarations if it.start <= offset <= it.name_start)
        declared = self.texts.declared_at(target.place) or (None if target.width else next(near, None))
        return Named(path, declared.name_start if declared else offset, declared)

    def _aliased(self, named: Named) -> tuple[str, BaseName] | None:
        """The name on the right of `Alias = Type`."""
        text, declared = named.declaration and self.texts.get(named.path), named.declaration
        found = text and declared and _ALIAS.fullmatch(text.text, declared.name_start, declared.end)
        return (named.path, BaseName(found[1], found.start(1), False)) if found else None

    def _may_stand_for(self, target: Named, meant: Named) -> bool:
        """A built copy may, and so may a variable, a parameter or an import that leads nowhere."""
        is_listed = target.path in self._coverage.workspace.files
        is_type = target.declaration and target.declaration.kind in TYPE_KINDS
        return is_copy(target.path, meant.path, is_listed) or (is_listed and not is_type)

    def _files(self, words: Collection[str]) -> list[str]:
        kin = set(filter(self._is_kin, self._coverage.workspace.files.paths()))
        return self._coverage.index.files_with_any(words, kin) if words else []

    def _spellings(self, types: Iterable[Named]) -> tuple[dict[str, Named], list[str]]:
        """Every name under which these types go, as imports and aliases rename them; and the files that hold one."""
        spellings = {each.declaration.name: each for each in types if each.declaration}
        # Where an import is an assignment, it takes a name and never stands for one that goes unsaid.
        exports = self.family.unnamed_exports if self.family and not self.family.rebinds_names else "(?!)"
        unnamed = re.compile(f"(?m)^(?:{exports})")
        modules = {
            module_name(it.path): it for it in spellings.values() if unnamed.search(self.texts.of([it.path])[it.path])
        }
        paths: dict[str, None] = {}
        fresh = {*spellings, *modules}
        while fresh:
            known = set(spellings)
            for path in self._files(fresh):
                paths[path] = None
                if not self._deadline.slice():
                    continue
                outline = self._coverage.index.indexed(path)
                for each in outline.imports:
                    whole = modules.get(module_name(each.module))
                    for taken, local in each.names:
                        if meant := spellings.get(taken) or (whole if taken in ("", "default") else None):
                            spellings.setdefault(local, meant)
                for declared in outline.declarations:
                    if (
                        "=" in declared.signature
                        and (alias := _ALIAS.fullmatch(declared.signature))
                        and alias[1] in spellings
                    ):
                        spellings.setdefault(declared.name, spellings[alias[1]])
            fresh = set(spellings) - known - {"default", "*"}
        return spellings, sorted(paths)
