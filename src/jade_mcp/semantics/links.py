"""Where a language's folder tells of the places of a name that its servers leave behind."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from jade_mcp.index.tally import Gap
from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.texts import Spot, Text

if TYPE_CHECKING:
    from jade_mcp.semantics.resolution import Definition
    from jade_mcp.semantics.search import Search, Sorting

_RENAMING = re.compile(r"([\w$]+)[\s\\]+as[\s\\]+([\w$]+)")


@dataclass
class NameLinks:
    """What else is tied to the symbol of one search. This default leaves all of that to the server."""

    search: Search

    # The endings of files in other languages that can use this one's names, and a pattern for a line that does.
    # In these patterns `NAME` stands for the name.
    used_from: ClassVar[Mapping[str, str]] = {}
    # A pattern for a string or a comment that uses the name, where the rest only speak of it.
    spelt_out: ClassVar[str] = r"""["'](?:[\w$]+[.:#]+)*NAME["']"""
    # A pattern for a line that keeps code out of some builds.
    conditional: ClassVar[str] = "(?!)"
    # A pattern for the message with which a server marks the code that it leaves out.
    left_out: ClassVar[str] = "(?!)"
    # A pattern for the paths of files that a framework writes anew from the source.
    generated: ClassVar[str] = "(?!)"

    @classmethod
    def may_use(cls, mention: Mention, name: str, text: str) -> bool:
        """Whether a match in a string or a comment may be a use. `text` is its file's."""
        return fits(cls.spelt_out, name, mention.text)

    @classmethod
    def is_built_apart(cls, path: str, text: str) -> bool:
        """Whether some builds leave the whole file out."""
        return False

    @classmethod
    def aliases(cls, text: Text, uses: Sequence[int]) -> list[int]:
        """Where the uses at these offsets bind the symbol to a name whose own uses a server may not list."""
        renamings = [match for offset in uses if (match := _RENAMING.match(text.text, offset))]
        imported = {pair for each in text.outline.imports for pair in each.names} if renamings else set()
        return [match.start(2) for match in renamings if match.groups() in imported and match[1] != match[2]]

    def linked(self, ours: set[Spot], answers: Mapping[Mention, Sequence[Definition] | None]) -> list[Mention]:
        """The matches that the language's own rules make uses. `answers` are the server's for those not in `ours`."""
        return []

    def unproven(self, namesakes: Sequence[Mention]) -> list[Mention]:
        """Those that the server gives as their own definition only because it could not follow them."""
        return []

    def abridged(self) -> dict[str, str]:
        """For some of the search's files, a text that is quicker to check and has the same uses at the same places."""
        return {}

    def unnamed_uses(self) -> list[Gap]:
        """Where the symbol may be reached without its name being written."""
        return []

    def cannot_be(self, mention: Mention) -> bool:
        """Whether the way in which an unresolved match is written shows it to be something else."""
        return False

    def sure_by_name(self, mentions: Sequence[Mention], sorting: Sorting) -> list[Mention]:
        """Those of the unresolved matches in code that can only be the symbol, going by the text."""
        return []

    def must_follow(self, mention: Mention, edited: set[str]) -> bool:
        """Whether a rename may not leave this unresolved match behind. `edited` are the files that it changes."""
        text = self.search.documents.texts.get(mention.path)
        assert text
        is_bare = not self.search.is_member and text.text[mention.offset - 1] != "."
        return is_bare and mention.path in edited and bool(text.embedded)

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


def fits(pattern: str, name: str, line: str) -> bool:
    return bool(re.search(pattern.replace("NAME", rf"(?<!\w){re.escape(name)}(?!\w)"), line, re.MULTILINE))
