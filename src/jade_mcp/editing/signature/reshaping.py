"""Works out each declaration's new parameters from the one list that the caller gave."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from jade_mcp.editing.signature.rules import Header, Parameter, Passing, SignatureRules


class NewParameter(NamedTuple):
    """`origin` numbers the old parameter that it continues. `key` is its name in the list that the caller gave."""

    parameter: Parameter
    origin: int | None
    key: str


class Reshaping(NamedTuple):
    """One declaration's parameters, before and after."""

    old: Sequence[Parameter]
    new: Sequence[NewParameter]

    @property
    def added(self) -> list[NewParameter]:
        return [each for each in self.new if each.origin is None]

    @property
    def dropped(self) -> list[Parameter]:
        kept = {each.origin for each in self.new}
        return [each for number, each in enumerate(self.old) if number not in kept]

    @property
    def keeps_calls(self) -> bool:
        """Whether every call that was right still is, and means the same."""
        if self.dropped:
            return False
        has_rest = any(each.passing is Passing.REST for each in self.old)
        for number, (parameter, origin, _) in enumerate(self.new):
            if origin is None:
                if not (parameter.is_optional or parameter.is_variadic) or (has_rest and parameter.is_positional):
                    return False
                continue
            was = self.old[origin]
            is_moved = parameter.is_positional and origin != number
            if is_moved or was.passing != parameter.passing or (was.is_optional and not parameter.is_optional):
                return False
        return True


def matched(old: Sequence[Parameter], new: Sequence[Parameter]) -> Reshaping:
    """By name. One that has no name goes by its text, then by its type, then by its place."""
    tests: list[Callable[[Parameter, Parameter], bool]] = [
        lambda a, b: bool(a.name) and a.name == b.name and a.is_variadic == b.is_variadic,
        lambda a, b: a.passing == b.passing and (a.is_variadic or a.passing is Passing.RECEIVER),
        lambda a, b: not a.name and a.text.split() == b.text.split(),
        lambda a, b: not (a.name and b.name) and bool(a.type) and a.type == b.type,
        lambda a, b: not a.name and not b.name and a.cell == b.cell and not (a.type and b.type),
    ]
    origins: dict[int, int] = {}
    for test in tests:
        for number, parameter in enumerate(new):
            free = (at for at, was in enumerate(old) if at not in origins.values() and test(was, parameter))
            if number not in origins and (origin := next(free, None)) is not None:
                origins[number] = origin
    keys = [each.name or each.type or each.text for each in new]
    return Reshaping(old, [NewParameter(each, origins.get(at), keys[at]) for at, each in enumerate(new)])


def followed(
    change: Reshaping, header: Header, path: str, values: Mapping[str, str], rules: SignatureRules
) -> Reshaping:
    """The same change to an override or an overload, which keeps its own names, types and further parameters."""
    own, new = header.parameters, list[NewParameter]()
    counterparts = _counterparts(change.old, own)
    extra = [at for at in range(len(own)) if at not in counterparts.values()]
    lacking = set[int]()
    for parameter, origin, key in change.new:
        if parameter.passing is Passing.RECEIVER:
            continue
        if origin is None:
            at = next((at for at in extra if _is_same(own[at], parameter)), None)
            extra = [each for each in extra if each != at]
        else:
            at = counterparts.get(origin)
        if at is None:
            lacking |= set() if origin is None else {len(new)}
            new.append(NewParameter(rules.fitted(parameter._replace(cell=None), header, path), None, key))
        else:
            kept = own[at] if origin is None else _updated(own[at], change.old[origin], parameter)
            new.append(NewParameter(kept if kept == own[at] else rules.fitted(kept, header, path), at, key))
    kinds = {each.passing for each in own}
    new = [each for number, each in enumerate(new) if not _can_do_without(number, new, lacking, kinds)]
    new += [NewParameter(own[at], at, "") for at in extra]
    new.sort(key=lambda each: each.parameter.passing)
    for number, each in enumerate(new):
        is_late = each.parameter.is_positional and any(it.parameter.is_optional for it in new[:number])
        if is_late and each.origin is None and not each.parameter.is_optional and each.key in values:
            new[number] = each._replace(parameter=rules.with_default(each.parameter, values[each.key]))
    return Reshaping(own, new)


def _is_same(own: Parameter, new: Parameter) -> bool:
    return own.passing == new.passing if new.is_variadic else bool(own.name) and own.name == new.name


def _counterparts(theirs: Sequence[Parameter], own: Sequence[Parameter]) -> dict[int, int]:
    """For each of `theirs`, the number of the one in `own` that gets the same argument."""
    found: dict[int, int] = {}
    for number, parameter in enumerate(theirs):
        at = next((at for at, each in enumerate(own) if _is_same(each, parameter)), None)
        if at is not None and parameter.passing > Passing.POSITION:
            found[number] = at
    places = ([at for at, each in enumerate(side) if each.is_positional] for side in (theirs, own))
    for number, at in zip(*places, strict=False):
        if number not in found and at not in found.values():
            found[number] = at
    return found


def _updated(own: Parameter, was: Parameter, now: Parameter) -> Parameter:
    """Its own text stays, unless it was declared just like the one that changes."""
    passing = own.passing if was.passing == now.passing else now.passing
    if was.text.split() == now.text.split() or not (own.name and now.name):
        return own._replace(passing=passing)
    if own.type == was.type and own.default == was.default:
        text = re.sub(rf"(?<![\w$]){re.escape(now.name)}(?![\w$])", lambda _: own.name, now.text, count=1)
        return now._replace(name=own.name, text=text, cell=own.cell, passing=passing)
    return own._replace(passing=passing)


def _can_do_without(number: int, new: Sequence[NewParameter], lacking: set[int], kinds: set[Passing]) -> bool:
    """Whether a declaration may leave a parameter to its variadic ones, or ignore it like those before it."""
    parameter, origin, _ = new[number]
    if origin is not None:
        return False
    if not parameter.is_positional:
        return number in lacking or (parameter.passing is Passing.KEYWORD and Passing.OTHER_KEYWORDS in kinds)
    last_own = max(
        (at for at, it in enumerate(new) if it.origin is not None and it.parameter.is_positional), default=-1
    )
    takes_any = Passing.REST in kinds and all(it.parameter.passing is not Passing.REST for it in new)
    return number > last_own and (takes_any or any(last_own < at <= number for at in lacking))
