"""The Python in a notebook's cells, with IPython's magics and shell commands put aside."""

import re
import textwrap
from collections.abc import Iterator

from jade_mcp.languages.json.syntax import LANGUAGE as JSON
from jade_mcp.languages.notebook.cells import PROSE, cells_in
from jade_mcp.languages.python import syntax_check
from jade_mcp.syntax.embedding import Embedded, blanked, overlaid
from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.workspace.positions import Span, line_number

# Under any other cell magic, the cell is in another language.
_FOREIGN_CELL = re.compile(r"\s*%%(?!(?:time|timeit|capture|prun|debug|memit)\b)")
_COMMAND = r"(?:\\\r?\n|[^\r\n])*"
_MAGIC = re.compile(
    rf"""[ \t]*(?: (?P<timed>%time(?:it)?(?:[ ]+-[nrp][ ]?\d+|[ ]+-[oq])*[ ]+)(?=[^\s-])(?!(?:for|while|with|if|try)\b)
                 | (?P<alone>[%!?]{_COMMAND} | [\w.*]+\?\??(?=[ \t]*\r?$)
                     | (?:pip|conda|cd|ls|mkdir|cat|matplotlib|load_ext)[ ]+
                       (?!(?:in|is|if|and|or|not)\b)[\w~"'$]{_COMMAND})
                 | [\w.]+(?:[ ]*,[ ]*[\w.]+)*[ ]*=[ ]*(?P<value>[%!]{_COMMAND}))""",
    re.VERBOSE | re.MULTILINE,
)
# Enough of Python's tokens to tell where a statement starts.
_TOKEN = re.compile(
    r"""\#[^\n]* | ('{3}|"{3})(?:\\.|.)*?(?:\1|\Z) | (['"])(?:\\.|[^\n])*?\2 | \\\r?\n | [(\[{}\])\n]""",
    re.VERBOSE | re.DOTALL,
)
_ANY_VALUE = "eval('')"
# IPython has these names built in, runs each cell by itself, and allows `await` outside a function.
_FALSE_ALARMS = (
    r"(?i)(?:find name|^|undefined name|^name) ?[`\"'](?:display|get_ipython|In|Out|_+|_i?\d+)[`\"']"
    r"|(?:await|async \w+)\W.*(?:async|asynchronous) (?:function|definition)|__future__"
)


def embedded(text: str) -> Embedded:
    if _is_json(text):
        return Embedded("python", blanked(text), (), (Span(0, len(text)),), blanked(text), unread="cells")
    pieces: list[tuple[int, str]] = []
    blocks: list[Span] = []
    loose: list[Span] = []
    unread = ""
    for cell in cells_in(text):
        span = Span(cell.start, cell.start + len(cell.body))
        if cell.tag in ("python", "code") and not _FOREIGN_CELL.match(cell.body):
            magics = list(_magics(cell.body))
            # A statement in place of the marker ends whatever the cell above left open.
            pieces += [(cell.marker, "pass")] if blocks else []
            pieces.append((cell.start, overlaid(cell.body, magics)))
            blocks.append(span)
            loose += (Span(cell.start + at, cell.start + at + len(piece)) for at, piece in magics)
        elif cell.tag not in PROSE:
            loose.append(span)
            unread = unread if _FOREIGN_CELL.match(cell.body) else f"{cell.tag} cells"
    code = overlaid(blanked(text), pieces)
    return Embedded("python", code, tuple(blocks), tuple(loose), code, unread=unread, false_alarms=_FALSE_ALARMS)


def problems(path: str, text: str) -> list[SyntaxProblem] | None:
    """The first error of each cell."""
    if _is_json(text):
        assert JSON.checker
        return JSON.checker.problems(path, text)
    inner = embedded(text)
    found: list[SyntaxProblem] = []
    for start, end in inner.blocks:
        above = line_number(text, start) - 1
        # IPython takes a cell that is indented throughout.
        errors = syntax_check.problems(textwrap.dedent(inner.code[start:end])) or ()
        found += (SyntaxProblem(above + each.line, re.sub(r" (?:on|at) line \d+", "", each.message)) for each in errors)
    return None if inner.unread and not inner.blocks else found


def _is_json(text: str) -> bool:
    """A damaged notebook, or one in a format before 4, is shown as it is stored."""
    return bool(text) and not text.startswith("# %%")


def _magics(body: str) -> Iterator[tuple[int, str]]:
    """Where each magic is, and Python of the same length to stand for it."""
    at = 0
    while at < len(body):
        if magic := _MAGIC.match(body, at):
            kind = magic.lastgroup or ""
            yield magic.start(kind), _stand_in(kind, magic[kind])
            at = magic.end()
        at = _next_statement(body, at)


def _stand_in(kind: str, magic: str) -> str:
    """Brackets reach to the magic's end, so a function that ends with one still holds all of it."""
    if kind == "timed":
        return "0;".ljust(len(magic))
    last = len(magic.rstrip()) - 1
    if not last:
        return "0"
    value = _ANY_VALUE if kind == "value" and len(magic.splitlines()[0].rstrip()) > len(_ANY_VALUE) + 1 else ""
    brackets = "()" if value else "[]"
    return overlaid(blanked(magic), [(0, brackets[0] + value), (last, brackets[1])])


def _next_statement(body: str, at: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(body, at):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "\n" and depth <= 0:
            return token.end()
    return len(body)
