"""Rewrites the matches of a fragment. Each replacement is parsed in its place, and must mean there what it says."""

import re
from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import NamedTuple

from ast_grep_py import SgNode

from jade_mcp.syntax.shapes.filling import Capture, Filling, fill, in_place, laid_out
from jade_mcp.syntax.shapes.matching import Fragment
from jade_mcp.syntax.shapes.model import HOLE, Document, Occurrence, Shape
from jade_mcp.syntax.shapes.trees import FROZEN, around, faults, frozen, is_comment, is_string, span, tree, walk
from jade_mcp.workspace.positions import Span, indentation, line_start, next_line_start

_LAYOUT = re.compile(rf"\\\r?\n|[\s,;{FROZEN}]")
_HOLDS_STATEMENTS = re.compile("block|body|statements|statement_list|declaration_list|compound|case|default|section")
_IS_STATEMENT = re.compile("statement|block|definition|clause|module")
_HAS_OPERANDS = re.compile("binary|unary|operator|ternary|conditional|member|attribute$")
_ONLY_IN_LISTS = re.compile("splat|spread|keyword_argument")
_IN_ATTRIBUTE = re.compile(r"""=(?:(")[^"]*|(')[^']*)\Z""")
_NOT_PARSING = "the result would not parse"


class _LeftAlone(Exception):
    """Why a match cannot be rewritten safely."""


class _Setting(NamedTuple):
    """The code around a match that is enough to parse it by, and how many faults it has already."""

    before: str
    after: str
    faults: int


class Rewriting:
    """The sites of one fragment, settled from the innermost outwards."""

    def __init__(self, query: Shape, document: Document, fragment: Fragment, earlier: Sequence[Occurrence]) -> None:
        assert query.template is not None
        self._document, self._fragment, self._text = document, fragment, fragment.text
        self._holes = HOLE.findall(query.pattern)
        self._pattern = [
            it.lstrip("$") if at % 2 else it for at, it in enumerate(re.split(f"({HOLE.pattern})", query.pattern))
        ]
        self._template = _with_frozen_strings(query.template, document.language)
        self._uses_tabs = document.text.count("\n\t") > document.text.count("\n  ")
        shift = fragment.shift
        self._done = sorted(Occurrence(it.start - shift, it.end - shift, it.new) for it in earlier if not it.left)

    def sites(self) -> Iterator[Occurrence]:
        shift = self._fragment.shift
        for match in sorted(self._fragment.matches, key=lambda each: (span(each).end, -span(each).start)):
            try:
                site = self._rewritten(match)
                insort(self._done, site)
            except _LeftAlone as why:
                site = Occurrence(*span(match), left=str(why))
            yield Occurrence(site.start + shift, site.end + shift, site.new, site.left)

    def _rewritten(self, match: SgNode) -> Occurrence:
        if match.find(kind="ERROR") or any(each.kind() == "ERROR" for each in match.ancestors()):
            raise _LeftAlone("in code that does not parse")
        (start, end), whole = span(match), frozen(self._text, match)
        captures = {hole.lstrip("$"): self._capture(match, hole, whole) for hole in self._holes}
        held = [each.where for each in captures.values()]
        comments = [
            it for it in map(span, filter(is_comment, walk(match))) if not any(a <= it.start < b for a, b in held)
        ]
        self._check_all_is_matched(Span(start, end), captures, comments)
        if self._template == [""]:
            return self._deleted(match)
        if whole.endswith(";") and not any(parts[-1].endswith((";", "}")) for parts in (self._pattern, self._template)):
            end -= 1
        elif self._template[-1].endswith(";") and not whole.endswith(";") and self._text.startswith(";", end):
            end += 1
        margin = self._margin(start)
        parts = self._in_place(Span(start, end), captures, [self._text[a:b] for a, b in comments])
        if parts is None and comments:
            raise _LeftAlone("a comment would be lost")
        parts = parts or laid_out(self._template, captures, margin, self._uses_tabs)
        attribute = self._fragment.in_markup and _IN_ATTRIBUTE.search(self._line_before(start))
        if attribute and (attribute[1] or attribute[2]) in "".join(self._template):
            raise _LeftAlone("a quote in newText would end the attribute")
        return Occurrence(start, end, self._settled(parts, captures, margin, self._setting(match, Span(start, end))))

    def _line_before(self, offset: int) -> str:
        offset += self._fragment.shift
        return self._document.text[line_start(self._document.text, offset) : offset]

    def _margin(self, offset: int) -> str:
        return indentation(self._line_before(offset))

    def _capture(self, match: SgNode, hole: str, whole: str) -> Capture:
        name, is_list = hole.lstrip("$"), hole.startswith("$$$")
        nodes = match.get_multiple_matches(name) if is_list else list(filter(None, [match.get_match(name)]))
        while is_list and nodes and (nodes[-1].kind() == "," or (is_comment(nodes[-1]) and self._is_inline(name))):
            nodes.pop()
        if not nodes:
            return Capture(Span(0, 0), "", "", is_list)
        where, offset = Span(span(nodes[0]).start, span(nodes[-1]).end), span(match).start
        parts, at = [], where.start
        inside = self._done[bisect_left(self._done, (where.start,)) :]
        for inner in sorted(inside, key=lambda each: (each.start, -each.end)):
            # A deleted line takes its margin and its ending along.
            if inner.start >= at and inner.end <= where.end:
                parts += [whole[at - offset : inner.start - offset], inner.new]
                at = inner.end
        text = "".join(parts) + whole[at - offset : where.end - offset]
        parent = nodes[0].parent()
        return Capture(
            where, text, self._margin(where.start), is_list, nodes[0].kind(), parent.kind() if parent else ""
        )

    def _is_inline(self, name: str) -> bool:
        """Whether code follows the hole on its line of the template, which a closing comment would swallow."""
        return any(
            it == name and after.partition("\n")[0]
            for it, after in zip(self._template[1::2], self._template[2::2], strict=True)
        )

    def _check_all_is_matched(self, where: Span, captures: dict[str, Capture], comments: Sequence[Span]) -> None:
        """The matcher passes over keywords, and over whatever follows the pattern's last part."""
        actual, at = "", where.start
        for start, end in [*comments, (where.end, where.end)]:
            actual, at = actual + self._text[at:start], end
        expected = "".join(
            self._text[slice(*captures[part].where)] if number % 2 else part
            for number, part in enumerate(self._pattern)
        )
        with_comments = self._text[where.start : where.end]
        if _LAYOUT.sub("", expected) not in (_LAYOUT.sub("", actual), _LAYOUT.sub("", with_comments)):
            raise _LeftAlone("holds more than the pattern")

    def _in_place(self, where: Span, captures: dict[str, Capture], comments: Sequence[str]) -> list[str] | None:
        held = [captures[name].where for name in self._pattern[1::2]]
        edges = [where.start, *(edge for each in held for edge in each), where.end]
        if edges == sorted(edges):
            gaps = [self._text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
            with suppress(LookupError):
                return in_place(self._pattern, self._template, gaps, comments)
        return None

    def _setting(self, match: SgNode, where: Span) -> _Setting:
        """The smallest code around the match that parses alone as it does in the file."""
        text, language = self._text, self._document.language
        if self._document.code is not self._document.text and not self._fragment.shift:
            text = self._document.code
        *ancestors, root = [match, *match.ancestors()]
        for node in ancestors:
            start, end = span(node)
            first, end = line_start(text, start), max(end, where.end)
            is_top = node is ancestors[-1]
            if (is_top or start < where.start or end > where.end + 1) and not text[first:start].strip():
                alone = tree(text[first:end] + "\n", language)
                own = Span(span(match).start - first, span(match).end - first)
                if not faults(alone) and (same := around(alone, own)).kind() == match.kind() and span(same) == own:
                    return _Setting(text[first : where.start], text[where.end : end] + "\n", 0)
        return _Setting(text[: where.start], text[where.end :], len(faults(root)))

    def _settled(self, parts: list[str], captures: dict[str, Capture], margin: str, setting: _Setting) -> str:
        """Adds the parentheses without which a neighbouring operator would take part of a capture, or of the whole."""

        def attempt(bracketed: set[int]) -> tuple[Filling, SgNode, set[int]]:
            filled = fill(parts, captures, margin, bracketed)
            root = tree(setting.before + filled.text + setting.after, self._document.language)
            places = {at: it for at, it in filled.places.items() if not captures[parts[at]].is_list}
            places[0] = Span(0, len(filled.text))
            torn = {at for at, it in places.items() if not _is_whole(root, _moved(it, len(setting.before)))}
            for at in places.keys() - torn - {0}:
                capture, node = captures[parts[at]], around(root, _moved(places[at], len(setting.before)))
                if _ONLY_IN_LISTS.search(capture.kind) and not _is_listed(node, capture):
                    raise _LeftAlone("a spread or a named argument would stand as a value")
            torn |= {at for at, it in places.items() if _only_the_grammar_allows(root, _moved(it, len(setting.before)))}
            if self._document.rules.lines_end_statements:
                torn |= {at for at, it in places.items() if _runs_on(root, _moved(it, len(setting.before)))}
            return filled, root, torn

        def parses(root: SgNode) -> bool:
            return len(faults(root)) <= setting.faults

        plain, plain_root, torn = attempt(set())
        torn -= {at for at in torn if at and _is_glued(parts, at)}
        if not torn and parses(plain_root):
            return plain.text
        is_list = bool(re.search("[,;]", _outside_brackets("x".join(parts[::2]))))
        # The end of a line may have cut a capture short, and so left the grammar at a loss.
        holes = torn - {0} or {at for at in plain.places if not parses(plain_root) and "\n" in captures[parts[at]].text}
        whole = set() if is_list else {0}
        # One loose capture can hide another.
        every = {at for at, it in plain.places.items() if _outside_brackets(plain.text[slice(*it)]).count(" ")}
        for bracketed in (holes, whole, holes | whole, holes | every, holes | every | whole):
            if bracketed and not any(at and captures[parts[at]].is_list for at in bracketed):
                filled, root, still = attempt(bracketed)
                if parses(root) and not still & (torn | bracketed) - ({0} if is_list else set()):
                    return filled.text
        if not parses(plain_root):
            raise _LeftAlone(_NOT_PARSING)
        if torn != {0} or not _is_a_run(plain_root, _moved(Span(0, len(plain.text)), len(setting.before))):
            raise _LeftAlone("the result would be grouped differently")
        return plain.text

    def _deleted(self, match: SgNode) -> Occurrence:
        text, statement = self._text, match
        while (parent := statement.parent()) and parent.parent() and not _HOLDS_STATEMENTS.search(parent.kind()):
            if parent.text().rstrip("; \n") != match.text().rstrip("; \n"):
                break
            statement = parent
        start, end = span(statement)
        is_listed = parent is not None and (not parent.parent() or _HOLDS_STATEMENTS.search(parent.kind()))
        if not is_listed and "statement" in statement.kind():
            raise _LeftAlone("the next statement would take its place")
        if is_listed and parent and parent.parent() and self._document.filler:
            others = (span(it) for it in parent.children() if it.is_named() and not is_comment(it))
            gone = [each for each in self._done if not each.new]
            if all(it == (start, end) or any(a <= it.start < b for a, b, *_ in gone) for it in others):
                return Occurrence(start, end, self._document.filler)
        if not is_listed and parent and _HAS_OPERANDS.search(parent.kind()):
            raise _LeftAlone("the expression around it would lose a part")
        if not is_listed:
            if comma := re.match(r"[ \t]*,[ \t]*", text[end : next_line_start(text, end)]):
                end += comma.end()
            elif comma := re.search(r",[ \t]*\Z", text[line_start(text, start) : start]):
                start -= len(comma[0])
            setting = self._setting(match, Span(start, end))
            if len(faults(tree(setting.before + setting.after, self._document.language))) > setting.faults:
                raise _LeftAlone(_NOT_PARSING)
        first, last = line_start(text, start), next_line_start(text, end - 1)
        is_alone = not text[first:start].strip() and not text[end:last].strip()
        return Occurrence(first, last) if is_alone else Occurrence(start, end)


def _with_frozen_strings(template: Sequence[str], language: str) -> list[str]:
    text = "".join(template)
    root = tree(text, language)
    start, end = span(root)
    text, parts = text[:start] + frozen(text, root) + text[end:], []
    for part in template:
        parts.append(text[: len(part)])
        text = text[len(part) :]
    return parts


def _moved(where: Span, by: int) -> Span:
    return Span(where.start + by, where.end + by)


def _is_glued(parts: Sequence[str], at: int) -> bool:
    """Whether the hole is only a part of a name."""
    return bool(re.search(r"\w\Z", parts[at - 1]) or re.match(r"\w", parts[at + 1]))


def _outside_brackets(code: str) -> str:
    while (shorter := re.sub(r"""\([^()]*\)|\[[^][]*\]|\{[^{}]*\}|"[^"]*"|'[^']*'""", "", code)) != code:
        code = shorter
    return code


def _is_whole(root: SgNode, where: Span) -> bool:
    """Whether this is one node, apart from the semicolon that ends it; or only words in a string or a comment."""
    node = around(root, where)
    start, end = span(node)
    if start == where.start and not node.text()[where.end - start :].strip("; \r\n"):
        return node.kind() != "ERROR"
    return end > where.start and (is_string(node) or is_comment(node))


def _is_listed(node: SgNode, capture: Capture) -> bool:
    parent = node.parent()
    return bool(
        parent and (parent.kind() == capture.held_by or re.search("list|array|tuple|dict|object", parent.kind()))
    )


def _only_the_grammar_allows(root: SgNode, where: Span) -> bool:
    """Grammars are lenient about a bare function as an operand, and about an object as the body of one."""
    node = around(root, where)
    parent, before = node.parent(), node.prev()
    if node.kind() in ("lambda", "arrow_function", "named_expression", "yield"):
        return parent is not None and bool(_HAS_OPERANDS.search(parent.kind()))
    return node.kind() == "object" and before is not None and before.kind() == "=>"


def _runs_on(root: SgNode, where: Span) -> bool:
    """Whether an expression goes on past the end of a line, with no brackets to hold it together."""
    node = around(root, where)
    if "\n" not in node.text() or span(node) != where:
        return False

    def is_bracketed(each: SgNode) -> bool:
        return any(child.kind() in ("(", "[", "{") for child in each.children())

    def breaks(each: SgNode) -> bool:
        if is_string(each) or is_bracketed(each) or _IS_STATEMENT.search(each.kind()):
            return False
        start, text, children = span(each).start, each.text(), each.children()
        gaps = (text[span(a).end - start : span(b).start - start] for a, b in pairwise(children))
        return any("\n" in gap and "\\" not in gap for gap in gaps) or any(map(breaks, children))

    holders = takewhile(lambda each: not _IS_STATEMENT.search(each.kind()), node.ancestors())
    return breaks(node) and not any(map(is_bracketed, holders))


def _is_a_run(root: SgNode, where: Span) -> bool:
    """Whether this is several whole statements or items of one list."""
    inside = [it for it in around(root, where).children() if span(it).end > where.start and span(it).start < where.end]
    if not inside:
        return False
    return span(inside[0]).start == where.start and not inside[-1].text()[where.end - span(inside[-1]).start :].strip(
        "; \r\n"
    )
