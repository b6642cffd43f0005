"""One text search, in whichever reading of its query has hits."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from jade_mcp.errors import BadArgument
from jade_mcp.index.contents import Contents, Counts, FixedContents
from jade_mcp.index.patterns import Pattern
from jade_mcp.index.roles import precedence
from jade_mcp.index.shards import Match, matches_in

_LOOKS_LIKE_A_PATTERN = re.compile(r"[^|\s]\\?\|[^|\s]|\.[*+]|\\[bswdSWD(.\[]|^\^|.\$$|\[\^?\w-\w|\(\?[i:]")
_BASIC_SYNTAX = re.compile(r"\\([|()+?])")


class TextSearch(NamedTuple):
    """A query and its hits. `remark` says how the query was read, if not as it was given."""

    query: str
    pattern: Pattern
    contents: Contents | FixedContents
    counts: Counts
    remark: str = ""
    found: Mapping[str, Sequence[Match]] | None = None  # the matches, where `pattern` only chose the files

    @property
    def spans_lines(self) -> bool:
        return self.found is not None or self.pattern.spans_lines

    @property
    def total(self) -> int:
        return sum(self.counts.lines.values())

    def paths(self, limit: int) -> list[str]:
        """The files with hits. Source comes first if there are more than `limit` matches."""
        return sorted(self.counts.lines, key=precedence) if self.total > limit else list(self.counts.lines)

    def matches(self, *paths: str) -> Iterator[Match]:
        for path in paths:
            if self.found is None:
                yield from matches_in(path, self.contents.data(path), self.pattern)
            else:
                yield from self.found.get(path, ())


def search_text(
    query: str,
    as_regex: bool,
    ignore_case: bool,
    contents: Contents | FixedContents,
    wanted: Callable[[str], bool] | None,
) -> TextSearch:
    """As asked, else in the other readings of the query until one has hits."""
    readings = [(query, as_regex, "")]
    if r"\|" in query:
        readings.append((_BASIC_SYNTAX.sub(r"\1", query), True, r"read as a pattern with \| for |"))
        readings.append((query.replace(r"\|", "|"), True, r"read as a pattern with \| for |"))
    if as_regex and re.search(r"[][(){}*+?|^$\\]", query):
        readings.append((query, False, "read as literal text"))
    elif not as_regex and _LOOKS_LIKE_A_PATTERN.search(query):
        readings.append((query, True, "read as a pattern"))
    as_asked: TextSearch | BadArgument | None = None
    for text, regex, how in readings:
        try:
            pattern = Pattern(text, regex=regex, ignore_case=ignore_case)
        except BadArgument as error:
            as_asked = as_asked or error
            continue
        if how and regex and pattern.first(b"", 0, 0)[0] == 0:
            continue  # It would match every line.
        why = "is not a valid pattern" if isinstance(as_asked, BadArgument) else "has no hits as given"
        search = TextSearch(query, pattern, contents, contents.count(pattern, wanted), how and f"{query} {why}; {how}.")
        if search.total:
            return search
        as_asked = as_asked or search
    if isinstance(as_asked, BadArgument):
        raise as_asked
    assert as_asked
    return as_asked


def lines_matched(searches: Sequence[TextSearch]) -> dict[str, int]:
    """How many lines of each file any of the searches matches."""
    found = [search for search in searches if search.total]
    if len(found) <= 1 and all(search.found is None for search in found):
        return found[0].counts.lines if found else {}
    paths = {path for search in found for path in search.counts.lines}
    if any(search.spans_lines for search in found):
        # Joined into one pattern with it, the others would span lines too.
        return {path: len({match.line for each in found for match in each.matches(path)}) for path in sorted(paths)}
    return found[0].contents.count(Pattern.any_of(search.pattern for search in found), paths.__contains__).lines
