"""Search patterns: RE2, matched in UTF-8."""

import re
from collections.abc import Iterable, Iterator

import re2

from jade_mcp.errors import BadArgument

_UNANCHORED = re2._re2.RE2.Anchor.UNANCHORED
_TEXT_ANCHOR = re.compile(r"\\Q.*?(?:\\E|\Z)|\\.", re.DOTALL)
_AS_LINE_ANCHOR = {r"\A": "^", r"\z": "$", r"\Z": "$", r"\<": r"\b", r"\>": r"\b"}
_ESCAPE_OR_NEGATED_CLASS = re.compile(r"\\Q.*?(?:\\E|\Z)|\\.|\[\^\]?(?:\\.|[^\]\\])*\]", re.DOTALL)
# Past this many matches in one text, the standard library counts a literal faster than a call to RE2 for each.
_DENSE = 32


class Pattern:
    """A literal or a regular expression, matched against bytes. It stays within a line unless it names a line break."""

    def __init__(self, query: str, *, regex: bool = False, ignore_case: bool = False, captures: bool = False) -> None:
        self.spans_lines = "\n" in query or (regex and r"\n" in _ESCAPE_OR_NEGATED_CLASS.findall(query))
        literal = query.encode("utf-8", "replace")
        source = _line_anchored(query).encode("utf-8", "replace") if regex else re2.escape(literal)
        self._source: bytes = (b"(?i:%s)" if ignore_case else b"(?:%s)") % _closed(source)
        options = re2.Options()
        options.log_errors = False
        options.never_nl = not self.spans_lines
        options.never_capture = not captures
        options.case_sensitive = not ignore_case
        compiled = re2._re2.RE2(b"(?m)" + source, options)
        if not compiled.ok():
            reason = compiled.error().decode("utf-8", "replace").replace("(?m)", "")
            raise BadArgument(
                f"not a valid RE2 pattern: {reason}",
                "RE2 has no lookaround or backreferences; leave regex out to search for the text itself.",
            )
        # The wrapper builds two generators and an object for each match, which costs more than the matching.
        self._match = compiled.Match
        # The number of each group, by its name and by its digits.
        self.groups = {str(number): number for number in range(compiled.NumberOfCapturingGroups() + 1)}
        self.groups |= {name.decode(): number for name, number in compiled.NamedCapturingGroups()}
        is_plain = not (regex or ignore_case or self.spans_lines)
        self._rest_of_line = re.compile(re.escape(literal) + b".*") if is_plain else None

    @classmethod
    def any_of(cls, patterns: "Iterable[Pattern]") -> "Pattern":
        return cls(b"|".join(pattern._source for pattern in patterns).decode(), regex=True)

    def first(self, data: bytes, start: int, end: int) -> tuple[int, int]:
        """The span of the first match in `data[start:end]`, or (-1, -1)."""
        span: tuple[int, int] = self._match(_UNANCHORED, data, start, end)[0]
        return span

    def lines(self, data: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The span of the first match in each line that has one. Every line of `data` ends with a newline."""
        match, stop = self._match, end if self.spans_lines else end - 1
        while start < end:
            span = match(_UNANCHORED, data, start, stop)[0]
            if not 0 <= span[0] < end:
                return
            yield span
            start = data.index(b"\n", max(span[0], span[1] - 1)) + 1

    def matches(self, data: bytes) -> Iterator[list[tuple[int, int]]]:
        """The spans of every match and of its groups. An empty match counts only where no other has just ended."""
        at, ended = 0, -1
        while at <= len(data) and (spans := self._match(_UNANCHORED, data, at, len(data)))[0][0] >= 0:
            start, end = spans[0]
            is_past_the_lines = start == len(data) and data[-1:] in (b"", b"\n")
            is_inside_a_character = start < len(data) and 0x80 <= data[start] < 0xC0
            if start < end or not (start == ended or is_past_the_lines or is_inside_a_character):
                yield spans
            at, ended = max(end, start + 1), end

    def count_lines(self, data: bytes, start: int, end: int) -> int:
        count = 0
        for count, (at, _) in enumerate(self.lines(data, start, end), 1):
            if count == _DENSE and self._rest_of_line:
                return count - 1 + len(self._rest_of_line.findall(data, at, end))
        return count


def whole_word(word: str) -> Pattern:
    """`word`, where it is not part of a longer identifier."""
    before, after = (r"\b" if re.match(r"\w", edge, re.ASCII) else "" for edge in (word[:1], word[-1:]))
    return Pattern(f"{before}{escape(word)}{after}", regex=True)


def escape(text: str) -> str:
    quoted: bytes = re2.escape(text.encode("utf-8", "replace"))
    return quoted.decode()


def _line_anchored(query: str) -> str:
    # Many files are searched as one text, so the start and end of the text can only mean those of a line.
    return _TEXT_ANCHOR.sub(lambda escape: _AS_LINE_ANCHOR.get(escape[0], escape[0]), query)


def _closed(source: bytes) -> bytes:
    return source + b"\\E" if source.rfind(b"\\Q") > source.rfind(b"\\E") and b"\\\\Q" not in source else source
