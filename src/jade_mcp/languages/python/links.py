"""What Python's servers leave behind in references and renames: overrides, re-exports, keywords, fixtures and more."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from jade_mcp.index.tally import Gap
from jade_mcp.languages.python.abridging import without_other_bodies
from jade_mcp.languages.python.fixtures import fixture_uses, stray_requests
from jade_mcp.languages.python.hierarchy import Hierarchy, Member
from jade_mcp.languages.python.lookups import built_names, is_called_by_convention, named_after_class
from jade_mcp.languages.python.nodes import Nodes, callee, enclosing, last_name
from jade_mcp.semantics.callers import module_name
from jade_mcp.semantics.links import NameLinks, fits
from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.resolution import Definition, definitions, types_of
from jade_mcp.semantics.texts import Spot
from jade_mcp.syntax.rules import Node, pick, text_of

_EXPORT_LIST = re.compile(r"^__all__\b[^=(\n]*[=(]\s*[\[(]?(?:#[^\n]*|[^\])#])*", re.MULTILINE)
_FIELD_LIST = re.compile(r"__(?:slots|match_args)__\b[^=\n]*=\s*[\[(][^\])]*$")
_PATCHED = re.compile(r"""\b(?:patch|setattr|delattr)\(\s*["']([\w.]+)\.$""")
# These give a copy of their first argument, with the fields that their keywords name changed.
_COPIERS = ("replace", "evolve")
_NEIGHBOURS_READ = 30
_TEMPLATES = (".html", ".jinja", ".jinja2", ".j2", ".mako")
# Code that a program writes: a call in a one-line string. A message would say `name()`, with no object or argument.
_CALL_IN_A_STRING = r"""(?<!["'])["'](?!["'])[^`]*?(?:\.NAME\(|NAME\((?!\)))"""


class PythonLinks(NameLinks):
    """Finds them in the text, and asks the server only where a name is defined."""

    used_from = (
        dict.fromkeys(_TEMPLATES, r"\{[{%][^}]*[.|]NAME|\{[{%][^}]*NAME\(")
        | dict.fromkeys((".rst", ".md"), r"^[ \t]*>>> .*NAME")
        | {".pyx": "NAME", ".pxd": "NAME"}
    )
    # A dotted path, a doctest, code to evaluate, or the bare name where it is neither a key nor compared.
    spelt_out = (
        r"""["'](?:\w+[.:])+NAME[\w.]*["']|^\s*(?:>>>|\.\.\.) .*NAME|(?<![\w.])(?:eval|exec)\(.*NAME"""
        r"""|(?<![\w\])]\[)(?<![=!]= )["']NAME["'](?!\s*(?::|[=!]=))"""
    )

    @classmethod
    def may_use(cls, mention: Mention, name: str, text: str) -> bool:
        is_generated_call = mention.region == "string" and fits(_CALL_IN_A_STRING, name, mention.text)
        return is_generated_call or super().may_use(mention, name, text)

    @cached_property
    def _strangers(self) -> set[Mention]:
        """The keywords that turned out to be for a copy of another class."""
        return set()

    @cached_property
    def _nodes(self) -> Nodes:
        return Nodes(self.search.documents.texts)

    @cached_property
    def _hierarchy(self) -> Hierarchy:
        return Hierarchy(self.search.documents, self.search.index, self._nodes, self.search.deadline)

    @cached_property
    def _members(self) -> list[Member]:
        return self._hierarchy.overrides(self.search.place, self.search.name, self.search.files)

    def overrides(self) -> list[Spot]:
        return [member.place for member in self._members]

    def overridden_outside(self) -> str:
        return self._hierarchy.inherited_from_outside(self._members, self.search.name)

    def relatives_named(self, name: str, paths: Iterable[str]) -> list[Spot]:
        named = self._hierarchy.members(name, list(paths)) if self._members else []
        return [member.place for member in self._hierarchy.related(self._members, named)]

    def linked(self, ours: set[Spot], answers: Mapping[Mention, Sequence[Definition] | None]) -> list[Mention]:
        search = self.search
        used = [each for each in search.mentions if each.place in ours or _leads_into(answers.get(each), ours)]
        lost = [
            each
            for each, targets in answers.items()
            if not any(target.is_called(search.name) and target.place != each.place for target in targets or ())
        ]
        by_kind = self._keywords(lost) if self._members else self._globals(used)
        return [*by_kind, *self._strings(used), *fixture_uses(search, self._nodes, used)]

    def unproven(self, namesakes: Sequence[Mention]) -> list[Mention]:
        """The keywords of class patterns whose class is unknown, and requests for a fixture from nowhere."""
        search, found = self.search, stray_requests(self.search, self._nodes)
        if self._members:
            classes = {each: at for each in namesakes if "case" in search.text_of(each) and (at := self._matched(each))}
            answers = definitions(search.documents, list(classes.values()), search.deadline)
            found += [each for each, to in zip(classes, answers, strict=True) if not to]
        return found

    def abridged(self) -> dict[str, str]:
        return without_other_bodies(self.search)

    def unnamed_uses(self) -> list[Gap]:
        search = self.search
        protocols = self._hierarchy.protocols(self._members, search.name, search.files)
        why = f"{search.name} may be used through this Protocol"
        return [*(Gap(why, path, line) for path, line in protocols), *self._looked_up()]

    def _looked_up(self) -> list[Gap]:
        search, ours = self.search, self.search.declaration
        if ours and ours.kind == "class":
            return list(named_after_class(search))
        if "_" not in search.name.strip("_") or not ours:
            return []
        # Whoever looks it up has the class or the module at hand.
        holder = ours.container.rpartition(".")[2] or module_name(search.place.path)
        looking = set(search.index.files_with("getattr"))
        near = [path for path in search.index.files_with(holder) if path in looking and search.documents.serves(path)]
        above = (each.path for each in self._hierarchy.ancestors(self._members))
        gaps = list(built_names(search, dict.fromkeys([search.place.path, *above, *near[:_NEIGHBOURS_READ]])))
        if is_called_by_convention(search.name, search.is_member, self._hierarchy.has_library_base(self._members)):
            gaps.append(Gap(f"a library may call {search.name} by its name"))
        return gaps

    def cannot_be(self, mention: Mention) -> bool:
        return mention in self._strangers

    def is_own_alias(self, mention: Mention, ours: set[Spot]) -> bool:
        """As in `X as X`."""
        name, text = self.search.name, self.search.documents.texts.get(mention.path)
        assert text
        gap = len(f"{name} as ")
        return any(
            Spot(mention.path, other) in ours and text.text.startswith(f"{name} as {name}", min(other, mention.offset))
            for other in (mention.offset - gap, mention.offset + gap)
        )

    def rival_imports(self, mentions: Iterable[Mention]) -> list[Mention]:
        """As when a top-level declaration is the fallback for a failed import."""
        search, texts = self.search, self.search.documents.texts
        if search.is_member or not texts.declared_at(search.place):
            return []
        outline = texts.outline(search.place.path)

        def binds(mention: Mention) -> bool:
            line = max((each.line for each in outline.imports if each.line <= mention.line), default=0)
            bound = (local for each in outline.imports if each.line == line for _, local in each.names)
            nested = any(each.start <= mention.offset < each.end for each in outline.declarations)
            return search.name in bound and not nested

        return [each for each in mentions if each.path == search.place.path and binds(each)]

    def exports(self, renamed: set[Spot], staying: Sequence[Mention]) -> list[Mention]:
        """The entries of `__all__` in the modules where the name is the renamed one."""
        search, name, found = self.search, self.search.name, []
        if search.is_member:
            return []
        edited, contested = {place.path for place in renamed}, {each.path for each in staying}
        for each in (each for each in search.mentions if each.region == "string" and each.place not in renamed):
            text = search.documents.texts.get(each.path)
            assert text
            listed = any(match.start() < each.offset < match.end() for match in _EXPORT_LIST.finditer(text.text))
            if listed and {text.text[each.offset - 1], text.text[each.offset + len(name)]} <= {"'", '"'}:
                imported = {local for statement in text.outline.imports for _, local in statement.names}
                by_import = name in imported and each.path in edited - contested
                by_star = "*" in imported and name not in imported and not staying
                if each.path == search.place.path or by_import or by_star:
                    found.append(each)
        return found

    def _keywords(self, mentions: Sequence[Mention]) -> list[Mention]:
        """A field as a keyword: of its class or a subclass, called or matched, or of a copy that is made of one."""
        search, documents = self.search, self.search.documents
        named = {each: at for each in mentions if (at := self._matched(each) or self._called(each))}
        typed = {each: at for each in mentions if (at := self._copied(each))}
        classes = [
            *zip(named, definitions(documents, list(named.values()), search.deadline), strict=True),
            *zip(named, types_of(documents, list(named.values()), search.deadline), strict=True),
            *zip(typed, types_of(documents, list(typed.values()), search.deadline), strict=True),
        ]
        heirs = self._hierarchy.heirs(self._members, {each.place for _, to in classes for each in to or ()})
        for mention, targets in classes:
            own = [target for target in targets or () if documents.texts.declared_at(target.place)]
            if mention in typed and own and heirs.isdisjoint(target.place for target in own):
                self._strangers.add(mention)
        return [mention for mention, to in classes if _leads_into(to, heirs)]

    def _keyword(self, mention: Mention, kind: str) -> Node | None:
        """The node of this kind that the match is the keyword of."""
        after = self.search.around(mention)[1]
        node = self._nodes.at(mention) if after.startswith("=") and self._is_listed(mention) else None
        return node.parent if node and node.parent and node.parent.type == kind else None

    def _is_listed(self, mention: Mention) -> bool:
        before = self.search.around(mention)[0]
        return before.endswith(("(", ",")) or "#" in before.rpartition("\n")[2]

    def _matched(self, mention: Mention) -> Spot | None:
        pattern = enclosing(self._keyword(mention, "keyword_pattern"), "class_pattern")
        return self._place(mention, last_name(pattern.children[0]) if pattern else None)

    def _called(self, mention: Mention) -> Spot | None:
        return self._place(mention, callee(enclosing(self._keyword(mention, "keyword_argument"), "call")))

    def _copied(self, mention: Mention) -> Spot | None:
        call = enclosing(self._keyword(mention, "keyword_argument"), "call")
        called, arguments = text_of(callee(call)), pick(call, "arguments")
        if called == "_replace":
            return self._place(mention, last_name(pick(pick(call, "function"), "object")))
        return (
            self._place(mention, last_name(arguments.named_children[0])) if arguments and called in _COPIERS else None
        )

    def _place(self, mention: Mention, node: Node | None) -> Spot | None:
        return self._nodes.place(mention.path, node) if node else None

    def _globals(self, used: Sequence[Mention]) -> Iterator[Mention]:
        """A server takes an assignment under `global` for the declaration of something new."""
        for statement in (each for each in used if each.text.lstrip().startswith("global ")):
            function = enclosing(self._nodes.at(statement), "function_definition")
            for each in self.search.mentions:
                node = (
                    self._nodes.at(each) if function and each.path == statement.path and each.region == "code" else None
                )
                is_bare = not self.search.around(each)[0].endswith(".") if node else False
                if is_bare and enclosing(node, "function_definition") == function:
                    yield from [] if self._keyword(each, "keyword_argument") else [each]

    def _strings(self, used: Sequence[Mention]) -> Iterator[Mention]:
        """The entries of a class's `__slots__` and `__match_args__`, and the dotted paths that tests patch."""
        search, texts, ours = self.search, self.search.documents.texts, self.search.declaration
        owners = [(owner.path, found) for owner, _ in self._members if (found := texts.declared_at(owner))]
        binding = [search.place.path] if search.is_member else [each.path for each in used]
        suffix = f".{ours.container}" if ours and ours.container else ""
        modules = {
            "." + path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") + suffix for path in binding
        }
        for each in (each for each in search.mentions if each.region == "string"):
            before, after = search.around(each)
            if before.endswith(("'", '"')) and after.startswith(("'", '"')):
                for path, owner in owners:
                    inside = path == each.path and owner.start < each.offset < owner.end
                    if inside and _FIELD_LIST.search(search.text_of(each), owner.start, each.offset):
                        yield each
            elif (patched := _PATCHED.search(before)) and any(it.endswith(f".{patched[1]}") for it in modules):
                yield each


def _leads_into(targets: Sequence[Definition] | None, places: set[Spot]) -> bool:
    return bool(targets) and all(target.place in places for target in targets or ())
