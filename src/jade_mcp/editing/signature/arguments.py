"""Gives a call the arguments that its function's new parameters ask for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from jade_mcp.editing.signature.lists import ListItem
from jade_mcp.editing.signature.reshaping import NewParameter, Reshaping
from jade_mcp.editing.signature.rules import CallSite, Parameter, Passing
from jade_mcp.errors import BadArgument
from jade_mcp.workspace.positions import Span

SPREAD = "passes a spread"
MISFIT = "its arguments do not fit the old parameters"


class Bound(NamedTuple):
    """A call's arguments by number: the receiver's, each named parameter's, and those that are left over."""

    receiver: list[int]
    named: dict[int, int]
    rest: list[int]
    keywords: list[int]


def bound(site: CallSite, parameters: Sequence[Parameter], has_receiver: bool, is_lenient: bool) -> Bound | str:
    """Which argument goes to which parameter, or why that cannot be told."""
    found, kinds = Bound([], {}, [], []), {each.passing for each in parameters}
    waiting = [at for at, each in enumerate(parameters) if each.is_positional]
    by_name = {it.name: at for at, it in enumerate(parameters) if it.passing in (Passing.EITHER, Passing.KEYWORD)}
    for number, argument in enumerate(site.arguments):
        is_first = has_receiver and number == 0
        if argument.spread is Passing.REST and (waiting or is_first or Passing.REST not in kinds):
            return SPREAD
        if argument.keyword in by_name:
            if found.named.setdefault(by_name[argument.keyword], number) != number:
                return MISFIT
        elif argument.keyword or argument.spread is Passing.OTHER_KEYWORDS:
            found.keywords.append(number)
        elif is_first:
            found.receiver.append(number)
        elif waiting:
            found.named[waiting.pop(0)] = number
        else:
            found.rest.append(number)
    if is_lenient:
        return found
    keywords = [site.arguments[number] for number in found.keywords]
    is_short = any(not parameters[at].is_optional for at in _unfilled(parameters, found))
    if (
        (is_short and not any(each.spread for each in keywords))
        or (has_receiver and not found.receiver)
        or (found.rest and Passing.REST not in kinds)
        or (any(each.keyword for each in keywords) and Passing.OTHER_KEYWORDS not in kinds)
    ):
        return MISFIT
    return found


def _unfilled(parameters: Sequence[Parameter], given: Bound) -> list[int]:
    named = (at for at, each in enumerate(parameters) if not each.is_variadic and each.passing is not Passing.RECEIVER)
    return [at for at in named if at not in given.named]


class _Passed(NamedTuple):
    parameter: Parameter
    # The number of an argument that the call has, or the text of a new one, or None if it is left out.
    value: int | str | None


@dataclass
class Rearranging:
    """One call on its way to the new parameters. `read` gives a span's text, with the calls inside it changed."""

    site: CallSite
    given: Bound
    change: Reshaping
    values: Mapping[str, str]
    read: Callable[[Span], str]
    omitted: str
    # Whether a keyword might miss, since an override has other names.
    shuns_keywords: bool
    # What the caller should look at, although the call was rewritten.
    doubts: list[str] = field(default_factory=list)

    def items(self) -> list[ListItem] | str:
        """The new arguments, or why there are none."""
        arguments, given = self.site.arguments, self.given
        kinds = {each.parameter.passing for each in self.change.new}
        gone = {each.passing for each in self.change.dropped}
        rest = [] if Passing.REST in gone else given.rest
        keywords = list(given.keywords)
        hidden = _unfilled(self.change.old, given) if any(arguments[at].spread for at in keywords) else []
        if {*hidden} - {each.origin for each in self.change.new}:
            return SPREAD
        if Passing.OTHER_KEYWORDS in gone and any(arguments[at].spread for at in keywords):
            return SPREAD
        named = (it for it in self.change.new if not it.parameter.is_variadic)
        passed = [self._passed(it, keywords, hidden) for it in named if it.parameter.passing is not Passing.RECEIVER]
        keywords = [at for at in keywords if arguments[at].spread or Passing.OTHER_KEYWORDS in kinds]
        positional = [each for each in passed if each.parameter.is_positional]
        count = self._how_many_by_position(positional, bool(rest))
        order: list[tuple[str, int | str]] = [("", at) for at in given.receiver]
        for parameter, value in positional[:count]:
            if value is None and (hidden or not (self.omitted or parameter.default)):
                return SPREAD if hidden else f"has no argument for {parameter.name}"
            order.append(("", (self.omitted or parameter.default) if value is None else value))
        order += [("", at) for at in rest]
        by_name = [
            (it.name, value) for it, value in (*positional[count:], *passed[len(positional) :]) if value is not None
        ]
        by_name += [(arguments[at].keyword, at) for at in keywords]
        order += sorted(by_name, key=lambda each: self._rank(each[1]))
        self._doubt([value for _, value in order if isinstance(value, int)], bool(hidden))
        return [self._written(keyword, value, len(order)) for keyword, value in order]

    def _passed(self, new: NewParameter, keywords: list[int], hidden: Sequence[int]) -> _Passed:
        """Takes from `keywords` one that now has a parameter of its own."""
        parameter, origin, key = new
        if origin in self.given.named:
            return _Passed(parameter, self.given.named[origin])
        if origin in hidden:
            return _Passed(parameter, None)
        for at in keywords:
            if parameter.name and self.site.arguments[at].keyword == parameter.name:
                keywords.remove(at)
                return _Passed(parameter, at)
        if key in self.values:
            return _Passed(parameter, self.values[key])
        was = None if origin is None else self.change.old[origin]
        if parameter.is_optional or (was and not was.is_optional):
            return _Passed(parameter, None)
        if value := was and (was.default or self.omitted):
            return _Passed(parameter, value)
        raise BadArgument(f"the calls need an argument for {key}", f'Send it in values, as "{key}=…".')

    def _how_many_by_position(self, positional: Sequence[_Passed], has_rest: bool) -> int:
        """As many as must be, and after those as many as were."""
        if has_rest:
            return len(positional)
        filled = [(number, each) for number, each in enumerate(positional, 1) if each.value is not None]
        forced = [number for number, each in filled if each.parameter.passing is Passing.POSITION]
        if self.shuns_keywords:
            unbroken = (it for count, it in enumerate(filled, 1) if it[0] == count)
            forced += [number for number, each in unbroken if self._was_by_position(each.value)]
        count = max(forced, default=0)
        while positional[count:] and (value := positional[count].value) is not None:
            is_required = isinstance(value, str) and not positional[count].parameter.is_optional
            leads = isinstance(value, str) and any(self._was_by_position(it.value) for it in positional[count:])
            if not (self._was_by_position(value) or is_required or leads):
                break
            count += 1
        return count

    def _was_by_position(self, value: int | str | None) -> bool:
        return isinstance(value, int) and not self.site.arguments[value].keyword

    def _rank(self, value: int | str) -> float:
        """Keywords keep their order. New ones come last, but before a spread."""
        if isinstance(value, int):
            return value
        last = len(self.site.arguments) - 1
        return (
            last - 0.5
            if self.site.arguments and self.site.arguments[last].spread is Passing.OTHER_KEYWORDS
            else last + 1
        )

    def _written(self, keyword: str, value: int | str, total: int) -> ListItem:
        lead = f"{keyword}=" if keyword else ""
        if isinstance(value, str):
            return ListItem(lead + value)
        argument = self.site.arguments[value]
        if argument.needs_brackets and (total > 1 or keyword):
            return ListItem(f"{lead}({self.read(argument.value)})", value)
        if keyword == argument.keyword:
            return ListItem(self.read(self.site.listed.cells[value].span), value)
        return ListItem(lead + self.read(argument.value), value)

    def _doubt(self, kept: Sequence[int], is_hidden: bool) -> None:
        arguments = self.site.arguments
        if any(each.has_effects for number, each in enumerate(arguments) if number not in kept):
            self.doubts.append("a dropped argument may have had side effects")
        swapped = ((arguments[a], arguments[b]) for a, b in combinations(kept, 2) if a > b)
        if any((a.has_effects or b.has_effects) and not (a.is_constant or b.is_constant) for a, b in swapped):
            self.doubts.append("arguments that may have side effects now run in another order")
        if is_hidden and not self.change.keeps_calls:
            self.doubts.append(f"rewritten, but {SPREAD}")
