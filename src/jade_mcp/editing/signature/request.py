"""Reads what the caller wrote: the new list of parameters, and the values for the calls."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from jade_mcp.editing.signature.lists import Code, ListItem
from jade_mcp.editing.signature.reshaping import Reshaping, matched
from jade_mcp.editing.signature.rules import Header, Passing, SignatureRules, text_between
from jade_mcp.errors import BadArgument
from jade_mcp.syntax.parsing import parse


class NewList(NamedTuple):
    """`items` is the very text, if the caller gave it a layout or comments."""

    change: Reshaping
    items: Sequence[ListItem] | str


def read_list(path: str, text: str, old: Header, current: str, rules: SignatureRules) -> NewList:
    """`path` tells the language. The brackets and the receiver may be left out. `current` is the old list's text."""
    bare = text.strip()
    readings = [bare[1:-1], text] if bare.startswith("(") and bare.endswith(")") else [text]
    parsed = next(filter(None, (_parsed(path, each, rules) for each in readings)), None)
    if not parsed:
        raise BadArgument(
            "newText is not a list of parameters",
            f"Send only what goes between the brackets, which is now: {' '.join(current.split()) or 'nothing'}",
        )
    code, new = parsed
    if twice := [name for name, count in Counter(it.name for it in new.parameters if it.name).items() if count > 1]:
        raise BadArgument(f"newText has two parameters named {twice[0]}")
    parameters, written = list(new.parameters), text_between(code, new.listed.inside)
    receiver = next((each for each in old.parameters if each.passing is Passing.RECEIVER), None)
    if receiver and parameters and parameters[0].name == receiver.name:
        parameters[0] = parameters[0]._replace(passing=Passing.RECEIVER)
    elif receiver and not (parameters and parameters[0].passing is Passing.RECEIVER):
        if any(each.name == receiver.name for each in parameters):
            raise BadArgument(f"{receiver.name} has to stay the first parameter")
        space = written[: len(written) - len(written.lstrip())]
        joined = f"{space}{receiver.text},{space or ' '}{written.lstrip()}" if parameters else receiver.text
        return read_list(path, joined, old, current, rules)
    change = matched(old.parameters, parameters)
    if "\n" in written or new.listed.comments:
        return NewList(change, written)
    cells = {it.parameter.cell: old.parameters[it.origin].cell for it in change.new if it.origin is not None}
    items = [ListItem(text_between(code, cell.span), cells.get(at)) for at, cell in enumerate(new.listed.cells)]
    return NewList(change, items)


def _parsed(path: str, text: str, rules: SignatureRules) -> tuple[Code, Header] | None:
    lead, _, tail = rules.header_frame.partition("LIST")
    ending = "\n" if rules.line_comment in text.rpartition("\n")[2] else ""
    parsed = parse(path, lead + text + ending + tail)
    if isinstance(parsed, str) or parsed.root.has_error:
        return None
    code = Code(parsed)
    name = code.node_at(lead.index("NAME"))
    header = rules.header(code, name) if name else None
    is_whole = header and header.listed.inside == (len(lead), len(lead + text + ending))
    return (code, header) if header and is_whole else None


def read_values(path: str, values: Sequence[str], change: Reshaping, rules: SignatureRules) -> dict[str, str]:
    keys, found = [it.key for it in change.new if it.parameter.passing is not Passing.RECEIVER], {}
    for entry in values:
        key, _, value = (part.strip() for part in entry.partition("="))
        if key not in keys or not value:
            example = next((each.key for each in change.added), "fee")
            raise BadArgument(
                f"values has {entry[:80]!r}, which gives no value to a parameter of newText",
                f'Send one "name=expression" for each new parameter, such as "{example}=0".',
            )
        if key in found or not _is_one_expression(path, value, rules):
            raise BadArgument(f"values must give {key} one expression", "Send each parameter as an entry of its own.")
        found[key] = value
    return found


def _is_one_expression(path: str, value: str, rules: SignatureRules) -> bool:
    lead, _, tail = rules.call_frame.partition("CALL")
    parsed = parse(path, f"{lead}f({value}){tail}")
    if isinstance(parsed, str) or parsed.root.has_error:
        return False
    code = Code(parsed)
    name = code.node_at(len(lead))
    site = rules.call(code, name) if name else None
    spans = [each.value for each in site.arguments if not each.needs_brackets] if site else []
    return spans == [(len(lead) + 2, len(lead) + 2 + len(value))]
