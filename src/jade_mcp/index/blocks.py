"""The nesting of lines by their indentation, which serves for statements, data and logs alike."""

from jade_mcp.workspace.positions import Lines, indentation

BLOCK_LINES = 16
_NEARBY_LINES = 2
# A test or a callback that no name declares is worth showing whole up to this length.
_STATEMENT_LINES = 30


class Blocks:
    """Which line opens each of the `wanted` lines' block, and where each block ends."""

    def __init__(self, lines: Lines, wanted: range) -> None:
        self._wanted = wanted
        self._opener: dict[int, int] = {}
        self._end: dict[int, int] = {}
        still_open: list[tuple[int, int]] = []
        previous = 0
        for number in wanted:
            if not (line := lines.line(number)).strip():
                continue
            # A line that closes a bracket belongs to the one that opened it.
            depth = 2 * len(indentation(line)) + line.lstrip().startswith((")", "]", "}"))
            while still_open and still_open[-1][0] >= depth:
                self._end[still_open.pop()[1]] = previous
            if still_open:
                self._opener[number] = still_open[-1][1]
            still_open.append((depth, number))
            previous = number
        self._end |= {number: previous for _, number in still_open}

    def openers(self, number: int) -> set[int]:
        found = set()
        while number := self._opener.get(number, 0):
            found.add(number)
        return found

    def holding(self, number: int, most_lines: int = _STATEMENT_LINES) -> range:
        """The largest short block that the line opens or lies in; else the line alone."""
        blocks = (self._opened_by(opener) for opener in sorted({number, *self.openers(number)}))
        return next((block for block in blocks if len(block) <= most_lines), range(number, number + 1))

    def around(self, number: int) -> set[int]:
        """The line's neighbours, the short block that holds it, and the lines that open the longer ones."""
        nearby = range(number - _NEARBY_LINES, number + _NEARBY_LINES + 1)
        own = self._opened_by(number)[:BLOCK_LINES]
        kept = {*nearby, *own, *self.holding(number, BLOCK_LINES), *self.openers(number)}
        return {each for each in kept if each in self._wanted}

    def _opened_by(self, number: int) -> range:
        return range(number, self._end.get(number, number) + 1)
