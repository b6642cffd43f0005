"""Python's overrides: members of one name whose classes inherit from each other."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from jade_mcp.index.index import Index
from jade_mcp.languages.python.nodes import Nodes, enclosing
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_absolute
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.mentions import mention_at
from jade_mcp.semantics.resolution import definition_of, definitions
from jade_mcp.semantics.texts import Spot
from jade_mcp.semantics.waiting import NotReady
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.rules import pick

_TOKEN = re.compile(r"#[^\n]*|[\w.]+\s*=|[\w.]+|[()\[\]:,]")
_PROTOCOL = re.compile(r"[(,.\s]Protocol\s*[\[,)]")
# What follows the target of an assignment: a type or more targets, and the sign.
_ASSIGNED = r"(?=[ \t]*(?::[^=\n]+|,[\w ,.*]*)?=(?!=))"


class Member(NamedTuple):
    """The places of a class's name and of one of its members'."""

    owner: Spot
    place: Spot


class Hierarchy:
    """Classes' bases, learnt from the server as they are needed."""

    def __init__(self, documents: Documents, index: Index, nodes: Nodes, deadline: Deadline) -> None:
        self._documents, self._index, self._nodes, self._deadline = documents, index, nodes, deadline
        self._bases: dict[Spot, list[Spot]] = {}

    def members(self, name: str, paths: Sequence[str]) -> list[Member]:
        found, declaring = [], {*self._index.declaring(name), *self._documents.texts.drafts}
        # The index spares parsing the files that only use the name. It knows nothing of an ignored one.
        for path in (path for path in paths if path in declaring or path not in self._index):
            declarations = self._documents.texts.outline(path).declarations
            for each in (each for each in declarations if each.name == name and each.container):
                owner = next((o for o in declarations if o.qualified == each.container and _holds(o, each)), None)
                if owner and owner.kind != "function" and owner.kind != "method":
                    found.append(Member(Spot(path, owner.name_start), Spot(path, each.name_start)))
        return list(dict.fromkeys([*found, *self._assigned(name, paths)]))

    def overrides(self, place: Spot, name: str, paths: Sequence[str]) -> list[Member]:
        """The member at `place`, and all that it overrides or is overridden by, through any number of steps."""
        family = [member for member in self.members(name, [place.path]) if member.place == place]
        rest = [member for member in self.members(name, paths) if member.place != place] if family else []
        while joining := self.related(family, rest) or self._mixed_in(family, rest):
            family += joining
            rest = [member for member in rest if member not in joining]
        return family

    def heirs(self, family: Iterable[Member], classes: set[Spot]) -> set[Spot]:
        """Those of `classes` that have one of these members, as their own or from a base."""
        self._learn(classes)
        owners = {member.owner for member in family}
        return {each for each in classes if owners & self._lineage(each)}

    def ancestors(self, family: Iterable[Member]) -> set[Spot]:
        """These members' classes, and all their bases in the workspace."""
        owners = {member.owner for member in family}
        self._learn(owners)
        return {ancestor for owner in owners for ancestor in self._lineage(owner)}

    def has_library_base(self, family: Iterable[Member]) -> bool:
        return any(len(self._base_names(each)) > len(self._bases.get(each, ())) for each in self.ancestors(family))

    def inherited_from_outside(self, family: Iterable[Member], name: str) -> str:
        """The file outside the workspace that has a base's member of this name, if there is one."""
        for owner in dict.fromkeys(member.owner for member in family):
            declared = self._documents.texts.declared_at(owner)
            assert declared
            expression = f"super({declared.qualified}, {declared.qualified}()).{name}"
            targets = definition_of(self._documents, owner.path, expression, self._deadline)
            if outside := next(filter(self._documents.is_outside, (each.place.path for each in targets)), ""):
                return outside
        return ""

    def protocols(self, family: Sequence[Member], name: str, paths: Iterable[str]) -> Iterator[tuple[str, int]]:
        """Where a Protocol declares `name`, and no method that these members' classes lack. They fit it unsaid."""
        texts = self._documents.texts
        for text in filter(None, map(texts.get, paths if family else ())):
            for each in text.outline.declarations if "Protocol" in text.text else ():
                if each.kind != "class" or not _PROTOCOL.search(each.signature):
                    continue
                asked = [it for it in text.outline.declarations if it.container == each.qualified]
                member = next((it for it in asked if it.name == name), None)
                if member and all(it.place != Spot(text.path, member.name_start) for it in family):
                    offered = {it for owner in self.ancestors(family) for it in self._declared_in(owner)}
                    if all(it.name in offered for it in asked if it.kind == "method"):
                        yield text.path, member.line

    def _declared_in(self, owner: Spot) -> list[str]:
        texts = self._documents.texts
        declared = texts.declared_at(owner)
        return [it.name for it in texts.outline(owner.path).declarations if declared and _holds(declared, it)]

    def related(self, family: list[Member], others: list[Member]) -> list[Member]:
        """Those of `others` whose class is the class of one of `family`, or above or below it."""
        if not family or not others:
            return []
        self._learn({member.owner for member in (*family, *others)})
        owners = {member.owner for member in family}
        above = {ancestor for owner in owners for ancestor in self._lineage(owner)}
        return [other for other in others if other.owner in above or owners & self._lineage(other.owner)]

    def _assigned(self, name: str, paths: Iterable[str]) -> Iterator[Member]:
        """`self.name = ...` declares a member too, though no outline lists it."""
        texts, assignment = self._documents.texts, re.compile(rf"(?<![\w.])(?:self|cls)\.({name}){_ASSIGNED}")
        for text in filter(None, map(texts.get, paths)):
            for match in assignment.finditer(text.text) if f".{name}" in text.text else ():
                node = self._nodes.at(mention_at(text, match.start(1)))
                holder = enclosing(node, "class_definition") if node and node.type == "identifier" else None
                if (named := pick(holder, "name")) and texts.declared_at(owner := self._nodes.place(text.path, named)):
                    yield Member(owner, Spot(text.path, match.start(1)))

    def _mixed_in(self, family: list[Member], others: list[Member]) -> list[Member]:
        """Those of `others` whose class is a base beside one of `family`, where the one overrides the other."""
        if not others:
            return []
        joint = {each for member in (*family, *others) for each in self._mixing(member.owner)}
        beside = {base for each in self.heirs(family, joint) for base in self._lineage(each)}
        return [other for other in others if other.owner in beside]

    def _mixing(self, owner: Spot) -> list[Spot]:
        """The classes that list this one among several bases, if it is a mixin: one with no base, or so named."""
        declared = self._documents.texts.declared_at(owner)
        if not declared or (self._bases.get(owner) and "Mixin" not in declared.name):
            return []
        listed = re.compile(rf"[(,.\s]{declared.name}\b")
        return [
            Spot(path, each.name_start)
            for path in self._index.files_with(declared.name)
            if self._documents.serves(path)
            for each in self._index.indexed(path).declarations
            if each.kind == "class" and "," in each.signature and listed.search(each.signature.partition(each.name)[2])
        ]

    def _lineage(self, owner: Spot) -> set[Spot]:
        seen, waiting = {owner}, [owner]
        while waiting:
            fresh = set(self._bases.get(waiting.pop(), ())) - seen
            seen |= fresh
            waiting += fresh
        return seen

    def _learn(self, owners: set[Spot]) -> None:
        while owners := {owner for owner in owners if owner not in self._bases and not is_absolute(owner.path)}:
            asked = [(owner, base) for owner in owners for base in self._base_names(owner)]
            self._bases |= {owner: [] for owner in owners}
            answers = definitions(self._documents, [base for _, base in asked], self._deadline)
            for (owner, _), targets in zip(asked, answers, strict=True):
                if targets is None:
                    raise NotReady(f"{self._documents.server.name} did not answer in time")
                self._bases[owner] += [target.place for target in targets if not is_absolute(target.place.path)]
            owners = {base for owner in owners for base in self._bases[owner]}

    def _base_names(self, owner: Spot) -> list[Spot]:
        """The last name of each base in `class Owner(a.Base[T], metaclass=M):`."""
        text = self._documents.texts.get(owner.path)
        if not text or not text.text[max(0, owner.offset - 20) : owner.offset].rstrip().endswith("class"):
            return []
        found, brackets, previous = [], "", ""
        for token in _TOKEN.finditer(text.text, owner.offset):
            if token[0] in "([":
                brackets += token[0]
            elif token[0] in ")]":
                brackets = brackets[:-1]
            elif token[0] == ":" and not brackets:
                break
            elif brackets == "(" and previous in "(," and token[0].replace(".", "_").isidentifier():
                found.append(Spot(owner.path, token.start() + token[0].rfind(".") + 1))
            previous = previous if token[0].startswith("#") else token[0]
        return found


def _holds(owner: Declaration, member: Declaration) -> bool:
    return owner.start <= member.start < owner.end
