"""Where a language's folder tells of the places of a name that its servers leave behind."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.texts import Spot

if TYPE_CHECKING:
    from jade_mcp.semantics.search import Search


@dataclass
class NameLinks:
    """What else is tied to the symbol of one search. This default leaves all of that to the server."""

    search: Search

    def overrides(self) -> list[Spot]:
        """The members that the symbol overrides or is overridden by."""
        return []

    def overridden_outside(self) -> str:
        """The file outside the workspace with a member that the symbol overrides, if there is one."""
        return ""

    def relatives_named(self, name: str, paths: Iterable[str]) -> list[Spot]:
        """The members called `name` in the classes above and below the symbol's."""
        return []

    def is_own_alias(self, mention: Mention, ours: set[Spot]) -> bool:
        """Whether this is one half of a re-export, the other half of which is in `ours`."""
        return False

    def rival_imports(self, mentions: Iterable[Mention]) -> list[Mention]:
        """Those of `mentions` that bind the symbol's name, in the symbol's scope, to something else."""
        return []

    def exports(self, renamed: set[Spot], staying: Sequence[Mention]) -> list[Mention]:
        """The strings that export the symbol. `staying` are the matches in code that keep the old name."""
        return []
