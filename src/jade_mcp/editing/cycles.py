"""Finds the import cycle that a move of declarations would make."""

from collections.abc import Callable, Iterator
from functools import cache

from jade_mcp.editing.transfer import TransferRules

Edges = Callable[[str], list[str]]


def new_cycle(rules: TransferRules) -> list[str]:
    """The files of one such cycle, from the one with the new import round to itself. Empty if there is none."""
    sketch = rules.sketch
    before: Edges = cache(lambda path: [each.target for each in rules.loads(sketch.before, path)])
    after: Edges = cache(lambda path: [each.target for each in rules.loads(sketch.tree, path)])

    def was_on_a_cycle(first: str, second: str) -> bool:
        # A new file stands for the one that it was split from.
        first, second = (rules.path if sketch.is_new(each) else each for each in (first, second))
        return bool(_route(before, first, second) and _route(before, second, first))

    for path, target in _added(rules, before, after):
        if way_back := _route(after, target, path):
            cycle = [path, *way_back]
            is_split = {path, target} == {rules.path, rules.to} and path in after(target)
            if is_split or not (was_on_a_cycle(path, target) and rules.survives(cycle)):
                return cycle
    return []


def _added(rules: TransferRules, before: Edges, after: Edges) -> Iterator[tuple[str, str]]:
    for path in rules.sketch.changed:
        yield from ((path, each) for each in dict.fromkeys(after(path)) if each != path and each not in before(path))


def _route(edges: Edges, start: str, goal: str) -> list[str]:
    """A shortest way of at least one step, with both ends."""
    routes, pending = {start: [start]}, [start]
    for path in pending:
        for target in edges(path):
            if target == goal and target != path:
                return [*routes[path], goal]
            if target not in routes:
                routes[target] = [*routes[path], target]
                pending.append(target)
    return []
