"""Writes a new list of parameters for a drawn function."""

import random
from pathlib import Path
from typing import Any

from jade_mcp.editing.signature.lists import Code
from jade_mcp.editing.signature.rules import Parameter, Passing
from jade_mcp.languages.registry import provided
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.model import Declaration
from jade_mcp.syntax.parsing import parse
from jade_mcp.workspace.source import Source

# The underscore keeps a compiler from objecting that it is unused.
_NAME = "_drawn"
_DECLARED = {
    "python": f"{_NAME}: int",
    "typescript": f"{_NAME}: number",
    "tsx": f"{_NAME}: number",
    "javascript": _NAME,
    "go": f"{_NAME} int",
    "rust": f"{_NAME}: u8",
    "java": f"int {_NAME}",
}
_SHARE_SWAPPED = 0.5


def drawn(root: Path, path: str, symbol: Declaration, chance: random.Random) -> dict[str, Any] | None:
    """The op, or None if the symbol has no parameters to change."""
    text = Source.from_bytes(path, (root / path).read_bytes()).text
    language, parsed = language_of(path, text), parse(path, text)
    rules = next((each for each in provided("signatures", "RULES") if language.name in each.languages), None)
    header = rules and rules.header(Code(parsed), Code(parsed).node_at(symbol.name_start))
    if not header or header.is_accessor:
        return None
    parameters, values = list(header.parameters), []
    required = [at for at, each in enumerate(parameters) if each.is_positional and not each.is_optional]
    if len(required) > 1 and chance.random() < _SHARE_SWAPPED:
        first, second = chance.sample(required, 2)
        parameters[first], parameters[second] = (
            parameters[second]._replace(passing=parameters[first].passing),
            parameters[first]._replace(passing=parameters[second].passing),
        )
    else:
        start = sum(each.passing is Passing.RECEIVER for each in parameters)
        at = chance.randint(start, start + len(required))
        usual = Passing.EITHER if language.name == "python" else Passing.POSITION
        passing = parameters[at].passing if parameters[at:] and parameters[at].is_positional else usual
        parameters.insert(at, Parameter(_NAME, _DECLARED[language.name], None, passing, "int"))
        values = [f"{_NAME}=7"]
    items = [each.text for each in rules.written(parameters, header)]
    if values and _DECLARED[language.name] not in items:
        values = ["int=7"]  # The others have no names, so it may have none.
    name = f"{symbol.qualified}@{symbol.line}"
    return {"op": "signature", "path": path, "symbolName": name, "newText": ", ".join(items), "values": values}
