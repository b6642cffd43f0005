"""Turns what was found into splices: each declaration's new list, and each call's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from jade_mcp.editing.signature.arguments import MISFIT, Bound, Rearranging, bound
from jade_mcp.editing.signature.finding import FoundCall, UseFinder
from jade_mcp.editing.signature.lists import CommaList, LastComma, ListItem, relisted
from jade_mcp.editing.signature.reshaping import Reshaping, followed
from jade_mcp.editing.signature.rules import Passing, SignatureRules
from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.proposals import Replacement, spliced
from jade_mcp.semantics.texts import Spot, Texts
from jade_mcp.syntax.embedding import within
from jade_mcp.workspace.positions import Span

_TYPES = ("class", "struct", "interface", "type", "enum")


@dataclass
class Relisting:
    """The edits for one change. `home` is the declaration whose new list the caller wrote, as `wanted`."""

    finder: UseFinder
    texts: Texts
    rules: SignatureRules
    home: Spot
    change: Reshaping
    wanted: Sequence[ListItem] | str
    values: Mapping[str, str]
    edits: dict[str, list[Replacement]] = field(default_factory=dict)
    changes: dict[Spot, Reshaping] = field(default_factory=dict)
    rewritten: list[Mention] = field(default_factory=list)
    # The calls inside the function itself that were given its own new parameter.
    forwarding: list[Mention] = field(default_factory=list)

    def plan(self) -> None:
        reached = self.finder.reached
        for place, header in reached.headers.items():
            is_home = place == self.home
            self.changes[place] = (
                self.change if is_home else followed(self.change, header, place.path, self.values, self.rules)
            )
        calls = list(reached.calls.values())
        steps = [
            (header.listed, place.path, partial(self._declare, place)) for place, header in reached.headers.items()
        ]
        for call, owners, is_unbound in zip(calls, self._owners(calls), self._unbound(calls), strict=True):
            steps.append((call.site.listed, call.mention.path, partial(self._call, call, owners, is_unbound)))
        # A list that lies inside another starts later, and has to be ready first.
        for _, _, step in sorted(steps, key=lambda each: (each[1], -each[0].inside.start)):
            step()

    def _owners(self, calls: Sequence[FoundCall]) -> Iterator[list[Spot]]:
        """For each call, the declarations that it may be written for, the likeliest first."""
        places = list(dict.fromkeys([self.home, *self.changes]))
        shapes = {tuple((it.name, it.passing, it.is_optional) for it in each.old) for each in self.changes.values()}
        resolved = self.finder.resolve([each.mention.place for each in calls]) if len(shapes) > 1 else None
        for targets in resolved or [set()] * len(calls):
            yield sorted(places, key=lambda place: place not in targets)

    def _unbound(self, calls: Sequence[FoundCall]) -> list[bool]:
        if self.finder.constructor or not self.finder.reached.headers[self.home].has_receiver:
            return [each.site.passes_receiver for each in calls]
        asked = {
            number: Spot(each.mention.path, each.site.qualifier)
            for number, each in enumerate(calls)
            if each.site.qualifier is not None
        }
        through_type = {
            number
            for number, targets in zip(asked, self.finder.resolve(list(asked.values())), strict=True)
            if any((it := self.texts.declared_at(place)) and it.kind in _TYPES for place in targets)
        }
        return [it.site.passes_receiver or it.site.is_unbound or at in through_type for at, it in enumerate(calls)]

    def _declare(self, place: Spot) -> None:
        header, change = self.finder.reached.headers[place], self.changes[place]
        items = self.wanted if place == self.home else self.rules.written([it.parameter for it in change.new], header)
        ends_in_rest = bool(change.new) and change.new[-1].parameter.is_variadic
        self._replace(place.path, header.listed, items, self.rules.comma_after_rest if ends_in_rest else None)

    def _call(self, call: FoundCall, owners: Sequence[Spot], is_unbound: bool) -> None:
        (mention, site), reached = call, self.finder.reached
        fitting = self._fitting(call, owners, is_unbound)
        if isinstance(fitting, str):
            reached.left[mention] = fitting
            return
        change, given = fitting
        own = self._own_parameters(mention)
        values = {it.key: it.parameter.type for it in change.added} if site.is_citation else {**self.values, **own}
        names = {tuple(it.name for it in each.old if it.is_positional) for each in self.changes.values()}
        read = partial(self._read, mention.path)
        rearranging = Rearranging(site, given, change, values, read, self.rules.omitted, len(names) > 1)
        items = rearranging.items()
        if not isinstance(items, str) and self._would_end_its_quotes(mention, items):
            items = "a value's quotes would not fit there"
        if isinstance(items, str):
            reached.left[mention] = items
        elif self._replace(mention.path, site.listed, items) and not site.is_citation:
            self.rewritten.append(mention)
            self.forwarding += [mention] if own else []
            for why in rearranging.doubts:
                reached.tally.doubt_at(why, [(mention.path, mention.line)])

    def _fitting(self, call: FoundCall, owners: Sequence[Spot], is_unbound: bool) -> tuple[Reshaping, Bound] | str:
        # What is called on a type may yet be a method of that type's own type.
        ways = (True, False) if is_unbound and call.site.qualifier is not None else (is_unbound,)
        for has_receiver in ways:
            for change in map(self.changes.__getitem__, owners):
                given = bound(call.site, change.old, has_receiver, bool(self.rules.omitted))
                if given != MISFIT:
                    return given if isinstance(given, str) else (change, given)
        return MISFIT

    def _own_parameters(self, mention: Mention) -> dict[str, str]:
        """Inside the function or an override, a call passes on what that was given."""
        code = self.finder.code(mention.path)
        for place, header in self.finder.reached.headers.items():
            body = header.body if place.path == mention.path and mention.region == "code" else None
            if code and body and within([code.span(body)], mention.offset):
                added = (it for it in self.changes[place].added if it.parameter.passing is not Passing.RECEIVER)
                return {it.key: it.parameter.name for it in added if it.parameter.name and not it.parameter.is_variadic}
        return {}

    def _would_end_its_quotes(self, mention: Mention, items: Sequence[ListItem]) -> bool:
        code = self.finder.code(mention.path)
        inner = code.parsed.embedded if code else None
        is_quoted = mention.region == "string" or (inner is not None and within(inner.loose, mention.offset))
        return is_quoted and any('"' in each.text for each in items if each.cell is None)

    def _text(self, path: str) -> str:
        return self.texts.of([path])[path]

    def _read(self, path: str, span: Span) -> str:
        inner = (it for it in self.edits.get(path, ()) if span.start <= it.start and it.end <= span.end)
        shifted = [Replacement(it.start - span.start, it.end - span.start, it.text) for it in inner]
        return spliced(self._text(path)[span.start : span.end], shifted)

    def _replace(
        self, path: str, listed: CommaList, items: Sequence[ListItem] | str, last_comma: LastComma | None = None
    ) -> bool:
        """Whether that changes anything."""
        start, end = listed.inside
        if isinstance(items, str):
            new = items if listed.has_brackets else f"({items})"
        elif [each.text for each in items] == [self._read(path, cell.span) for cell in listed.cells]:
            return False
        else:
            text, comma = self._text(path), last_comma or self.rules.last_comma
            new = relisted(text, listed, items, lambda said: said.startswith(self.rules.line_comment), comma)
        others = [each for each in self.edits.get(path, ()) if not (start <= each.start and each.end <= end)]
        self.edits[path] = sorted([*others, Replacement(start, end, new)])
        return True
