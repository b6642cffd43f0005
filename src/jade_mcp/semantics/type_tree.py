"""The subtypes and supertypes of a type, and the overrides of a member."""

import re
from collections.abc import Callable, Iterator

from jade_mcp.errors import BadArgument, Unavailable, first_few
from jade_mcp.index.definitions import Definitions
from jade_mcp.index.symbols import symbol_name
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.coverage import Coverage
from jade_mcp.semantics.lineage import Descent, Lineage, Named
from jade_mcp.semantics.relatives import ANONYMOUS, TYPE_KINDS, UNCONFIRMED, Relative, Relatives
from jade_mcp.syntax.model import Declaration
from jade_mcp.workspace.source import Source

_ABSTRACT = ("interface", "trait")


class TypeTree:
    """One walk along bases. It goes by the imports alone where no server answers."""

    def __init__(self, coverage: Coverage, definitions: Definitions, deadline: Deadline) -> None:
        self._coverage, self._definitions, self._deadline = coverage, definitions, deadline

    def subtypes(self, source: Source, declaration: Declaration, depth: int) -> Relatives:
        _must_be_a_type(declaration)
        return self._walk(source, declaration, lambda walk, start: walk.subtypes(start, depth))

    def supertypes(self, source: Source, declaration: Declaration, depth: int) -> Relatives:
        _must_be_a_type(declaration)
        return self._walk(source, declaration, lambda walk, start: walk.supertypes(start, depth))

    def overrides(self, source: Source, declaration: Declaration, depth: int) -> Relatives:
        if not declaration.container or declaration.kind in TYPE_KINDS:
            raise BadArgument(f"{declaration.qualified} is not a member of a type", "Name one, as in Class.method.")
        return self._walk(source, declaration, lambda walk, start: walk.overrides(start, depth))

    def _walk(
        self, source: Source, declaration: Declaration, rows: Callable[["_Walk", Named], list[Relative]]
    ) -> Relatives:
        coverage, start = self._coverage, Named(source.path, declaration.name_start, declaration)
        coverage.pool.warm(source.path)
        coverage.workspace.files.refresh(thorough=True)
        try:
            with coverage.pool.consult(source.path, self._deadline, {source.path: source.text}) as documents:
                walk = _Walk(
                    Lineage(coverage, self._definitions, source.path, documents, self._deadline), self._deadline
                )
                return Relatives(documents.server.name, True, rows(walk, start), walk.lineage.tally, walk.notes)
        except Unavailable as failure:
            deadline = Deadline(self._deadline.seconds, self._deadline.cancelled)
            walk = _Walk(Lineage(coverage, self._definitions, source.path, None, deadline), deadline)
            walk.lineage.tally.doubt(failure.cause)
            return Relatives("imports", False, rows(walk, start), walk.lineage.tally, walk.notes)


def _must_be_a_type(declaration: Declaration) -> None:
    if declaration.kind not in TYPE_KINDS:
        hint = "Name its type, or send relation=overrides." if declaration.container else "Send relation=callers."
        raise BadArgument(f"{declaration.qualified} is a {declaration.kind}, not a type", hint)


class _Walk:
    def __init__(self, lineage: Lineage, deadline: Deadline) -> None:
        self.lineage, self._deadline = lineage, deadline
        self.notes: list[str] = []

    def subtypes(self, start: Named, depth: int) -> list[Relative]:
        rows: dict[object, list[Relative]] = {start.key: []}
        listed = {start[:2]}
        for heir, base, sure in self._descents(start, depth):
            row = self._row(heir, UNCONFIRMED if not sure else "again" if heir[:2] in listed else "")
            rows[base.key].append(row)
            if sure:
                rows.setdefault(heir.key, row.below)
                listed.add(heir[:2])
        lines = {(path, self.lineage.line(path, offset)) for path, offset in listed}
        unnamed = map(self._row, self._implementing(start) if _is_abstract(start) else ())
        return rows[start.key] + [row for row in unnamed if (row.path, row.lines[0]) not in lines]

    def supertypes(self, start: Named, depth: int) -> list[Relative]:
        top: list[Relative] = []
        pending, seen = [(start, top, 1)], {start.key}
        for type_, rows, level in pending:
            rows += (Relative("", [], name, "derived") for name in self._derived(type_))
            for base in self._bases(type_):
                if isinstance(base, str):
                    rows.append(Relative("", [], base, "outside the workspace"))
                    continue
                rows.append(row := self._row(base, "again" if base.key in seen else ""))
                if base.key not in seen and level < depth:
                    pending.append((base, row.below, level + 1))
                seen.add(base.key)
        return top

    def overrides(self, start: Named, depth: int) -> list[Relative]:
        assert start.declaration
        name, owner = start.declaration.name, self._owner(start)
        served = self.lineage.implementations(start, [name])
        if served is None and owner is None:
            raise BadArgument(f"{start.declaration.qualified} is not a member of a type")
        above = list(self._overridden(owner, start.declaration)) if owner else []
        if served is not None:
            # Asked about an implementation, some servers give what it implements, or its siblings.
            is_leaf = bool(self.lineage.family and self.lineage.family.fits_unsaid) and not _is_abstract(owner)
            above += [it for it in served if is_leaf and _is_abstract(self._owner(it)) and it not in above]
            rows = [] if is_leaf else [self._row(it) for it in served if it not in above]
        else:
            assert owner
            rows = self._overriding(owner, name, depth)
        if above:
            named = [f"{row.path}:{row.lines[0]} {row.name}" for row in map(self._row, above)]
            self.notes.append(f"it overrides {first_few(named, 6)}")
        return rows

    def _descents(self, start: Named, depth: int) -> Iterator[Descent]:
        """Level by level, each type's own heirs once."""
        level, seen = [start], {start.key}
        for _ in range(depth):
            if not self._deadline.slice():
                places = [(each.path, self.lineage.line(*each[:2])) for each in level]
                self.lineage.tally.doubt_at("not followed further: out of time", places)
                return
            found = self.lineage.below(level)
            yield from found
            heirs = {it.heir.key: it.heir for it in found if it.sure and it.heir.key not in seen}
            seen.update(heirs)
            if not (level := [it for it in heirs.values() if it.declaration and it.declaration.kind != "impl"]):
                return

    def _implementing(self, type_: Named) -> list[Named]:
        """What the server relates to the type though no list of bases says so, as a macro or a method set does."""
        if not (self.lineage.family and self.lineage.family.fits_unsaid and type_.declaration):
            return []
        members = self.lineage.texts.outline(type_.path).declarations
        names = [it.name for it in members if it.container == type_.declaration.qualified and it.kind != "field"]
        return self.lineage.implementations(type_, names if _is_abstract(type_) else ()) or []

    def _derived(self, type_: Named) -> list[str]:
        family, text, declared = self.lineage.family, self.lineage.texts.get(type_.path), type_.declaration
        if not (family and text and declared):
            return []
        lists = re.findall(family.derives, text.text[declared.start : declared.name_start])
        return [name for each in lists for name in re.findall(r"[\w:]+", each)]

    def _bases(self, type_: Named) -> list[Named | str]:
        bases = list(self.lineage.above(type_))
        unsaid = [] if _is_abstract(type_) else self._implementing(type_)
        return bases + [each for each in unsaid if _is_abstract(each) and each not in bases]

    def _overriding(self, owner: Named, name: str, depth: int) -> list[Relative]:
        top: list[Relative] = []
        # For each type, the rows under the nearest override at or above it, and their depth.
        nearest, listed = {owner.key: (top, 1)}, set()
        for heir, base, sure in self._descents(owner, 1 << 30):
            rows, level = nearest[base.key]
            member, remark = self._member(heir, name), "" if sure else UNCONFIRMED
            if not member and (member := self._mixed_in(heir, base, name)):
                remark = remark or f"mixed into {self._row(heir).name}"
            if member and member not in listed:
                listed.add(member)
                row = self._row(member, remark)
                rows += [row] if level <= depth else []
                rows, level = row.below, level + 1
            nearest.setdefault(heir.key, (rows, level))
        return top

    def _mixed_in(self, heir: Named, base: Named, name: str) -> Named | None:
        """The member that a base listed before `base` brings along, where the first base to have one wins."""
        written = self.lineage.heir(heir)
        if not (self.lineage.family and self.lineage.family.rebinds_names and written and written.bases[1:]):
            return None
        for earlier in self.lineage.above(heir):
            if isinstance(earlier, Named) and earlier.key == base.key:
                break
            if isinstance(earlier, Named) and (member := self._member(earlier, name)):
                return member
        return None

    def _overridden(self, owner: Named, member: Declaration) -> Iterator[Named]:
        pending, seen = [owner], {owner.key}
        for type_ in pending:
            for base in (it for it in self.lineage.above(type_) if isinstance(it, Named) and it.key not in seen):
                seen.add(base.key)
                pending.append(base)
                if found := self._member(base, member.name, member):
                    yield found

    def _member(self, type_: Named, name: str, like: Declaration | None = None) -> Named | None:
        """Where names can be overloaded, one with as many parameters as `like`."""
        if not (owner := type_.declaration):
            heir = self.lineage.heir(type_)
            return self.lineage.named(type_.path, heir.members[name]) if heir and name in heir.members else None
        overloads = like and self.lineage.family and self.lineage.family.finds_implementations
        for each in self.lineage.texts.outline(type_.path).declarations:
            is_own = each.depth == owner.depth + 1 and owner.start <= each.start < owner.end
            if each.name == name and is_own and not (like and overloads and _arity(each) != _arity(like)):
                return Named(type_.path, each.name_start, each)
        return None

    def _owner(self, member: Named) -> Named | None:
        declarations = self.lineage.texts.outline(member.path).declarations
        holding = [it for it in declarations if it.start <= member.offset < it.end and it != member.declaration]
        owner = max(holding, key=lambda each: each.depth, default=None)
        is_type = owner and owner.kind in (*TYPE_KINDS, "impl")
        return Named(member.path, owner.name_start, owner) if owner and is_type else None

    def _row(self, named: Named, remark: str = "") -> Relative:
        outline, declared = self.lineage.texts.outline(named.path), named.declaration
        name = symbol_name(outline, declared) if declared else ANONYMOUS
        return Relative(named.path, [self.lineage.line(named.path, named.offset)], name, remark)


def _is_abstract(type_: Named | None) -> bool:
    return bool(type_ and type_.declaration and type_.declaration.kind in _ABSTRACT)


def _arity(declaration: Declaration) -> int:
    parameters = declaration.signature.partition(f"{declaration.name}(")[2].partition(")")[0]
    return parameters.count(",") + bool(parameters.strip())
