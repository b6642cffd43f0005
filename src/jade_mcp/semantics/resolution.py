"""Asks the server what each text match stands for, to find the uses that its own search left out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from jade_mcp.errors import JadeError
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics.callers import module_name
from jade_mcp.semantics.documents import Documents, Spot
from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.waiting import NotReady


class Definition(NamedTuple):
    """`width` is that of the name at the place, or 0 if the server pointed at something larger."""

    place: Spot
    width: int


@dataclass
class Sorting:
    """Text matches by what they stand for: the symbol, another of that name, or nothing that the server knows."""

    same: list[Mention] = field(default_factory=list)
    other: list[Mention] = field(default_factory=list)
    unknown: list[Mention] = field(default_factory=list)
    # Those of `unknown` that bind the symbol's name to something else, and so cannot be left as they are.
    rivals: list[Mention] = field(default_factory=list)
    late: bool = False


def definitions(
    documents: Documents, places: Sequence[Spot], deadline: Deadline, method: str = "definition"
) -> list[list[Definition] | None]:
    """For each place, where it is defined; None if the server ran out of time."""
    documents.add(dict.fromkeys(place.path for place in places))
    answers = documents.server.ask_all(f"textDocument/{method}", [documents.at(place) for place in places], deadline)
    with documents.reading_reply():
        return [None if isinstance(answer, NotReady) else _targets(documents, answer) for answer in answers]


def definition_of(documents: Documents, path: str, expression: str, deadline: Deadline) -> list[Definition]:
    """Where the last name of `expression` would be defined, if it were written at the end of the file."""
    answer = documents.server.ask("textDocument/definition", documents.append(path, expression), deadline)
    with documents.reading_reply():
        return _targets(documents, answer)


def sort_out(
    documents: Documents,
    name: str,
    declared: Iterable[Spot],
    known: Iterable[Spot],
    doubtful: Sequence[Mention],
    deadline: Deadline,
) -> Sorting:
    """`declared` are the symbol's declarations, and `known` the uses that the server has given already."""
    follows = documents.family.needs_following
    # Elsewhere a use can declare another symbol too, as in the shorthand `{ total }`.
    ours = {*declared, *(known if follows else ())}
    answers = dict(zip(doubtful, definitions(documents, [each.place for each in doubtful], deadline), strict=True))
    result = Sorting(late=None in answers.values())
    while found := [
        mention
        for mention, targets in answers.items()
        if mention.place in ours
        or (targets and all(target.place in ours for target in targets))
        or (follows and _is_own_alias(documents, mention, name, ours))
    ]:
        result.same += found
        for mention in found:
            del answers[mention]
        if follows:
            ours.update(mention.place for mention in found)
    adrift = {mention.place for mention, targets in answers.items() if _is_adrift(documents, mention, name, targets)}
    for mention, targets in answers.items():
        elsewhere = targets and all(_is_namesake(target, name, ours | adrift) for target in targets)
        (result.other if elsewhere else result.unknown).append(mention)
    return result


def _is_own_alias(documents: Documents, mention: Mention, name: str, ours: set[Spot]) -> bool:
    """Whether this is one half of `X as X`, the other half of which is the symbol."""
    text, gap = documents.text(mention.path), len(name) + len(" as ")
    assert text
    return any(
        Spot(mention.path, other) in ours and text.text.startswith(f"{name} as {name}", min(other, mention.offset))
        for other in (mention.offset - gap, mention.offset + gap)
    )


def _is_adrift(documents: Documents, mention: Mention, name: str, targets: list[Definition] | None) -> bool:
    """An import that leads nowhere is given as its own definition."""
    if not targets or any(target.place != mention.place for target in targets):
        return False
    outline = documents.outline(mention.path)
    declared = any(each.name_start == mention.offset for each in outline.declarations)
    return not declared and any(name in pair for each in outline.imports for pair in each.names)


def _is_namesake(target: Definition, name: str, excluded: set[Spot]) -> bool:
    """A call to a class may lead to a constructor, which says nothing about which class it was."""
    named = target.width == len(name) or (not target.width and module_name(target.place.path) == name)
    return named and target.place not in excluded


def _targets(documents: Documents, answer: Any) -> list[Definition]:
    if answer is None or isinstance(answer, JadeError):
        return []
    return [_target(documents, each) for each in (answer if isinstance(answer, list) else [answer])]


def _target(documents: Documents, location: Mapping[str, Any]) -> Definition:
    path = documents.path_of(location.get("targetUri") or location["uri"])
    where = location.get("targetSelectionRange") or location["range"]
    start, end = where["start"], where["end"]
    if path.startswith("/") or not documents.text(path):
        return Definition(Spot(path, 0), (end["character"] - start["character"]) * (start["line"] == end["line"]))
    span = documents.span(path, where)
    return Definition(Spot(path, span.start), (span.end - span.start) * (start["line"] == end["line"]))
