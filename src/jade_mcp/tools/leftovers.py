"""Names the places that still mention a deleted symbol."""

import itertools
from dataclasses import replace

from jade_mcp.editing.editor import Outcome
from jade_mcp.errors import JadeError
from jade_mcp.index.contents import Contents
from jade_mcp.index.patterns import whole_word
from jade_mcp.tools.reply import listed

_NAMES_LOOKED_FOR = 10
_MOST_COUNTED = 1000


class Leftovers:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents

    def noted(self, outcome: Outcome) -> Outcome:
        names = list(dict.fromkeys(outcome.deleted_names))[:_NAMES_LOOKED_FOR] if outcome.written else []
        return replace(outcome, notes=[*outcome.notes, *map(self._note, names)])

    def _note(self, name: str) -> str:
        try:
            matches = list(itertools.islice(self._contents.search(whole_word(name)), _MOST_COUNTED))
        except JadeError as error:
            return f"not searched for remaining uses of {name}: {error.cause}"
        if not matches:
            return f"no file mentions {name} any more"
        places = listed([f"{match.path}:{match.line}" for match in matches])
        return f"the name {name} is still at {places}{', at least' * (len(matches) == _MOST_COUNTED)}"
