"""Reads a component file: markup with script blocks and expressions in it. Each framework adds its own notation."""

import re
from itertools import islice
from typing import NamedTuple

from jade_mcp.syntax.embedding import Embedded, blanked, overlaid, within
from jade_mcp.syntax.model import Import
from jade_mcp.workspace.positions import Span, line_number, line_start

_OPENING = re.compile(r"<!--|<(/?)([A-Za-z][\w.:-]*)|\{")
_ATTRIBUTE = re.compile(r"""[\s/]*(?:(>|\Z)|(\{)|([^\s/>][^\s/>=]*)(\s*=\s*)?)""")
_BARE_VALUE = re.compile(r"(?:[^\s>/]|/(?!>))*")
_STRING = r"""'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""
_BRACE = re.compile(rf"(?<!\w)(?:{_STRING})|`(?:\\.|[^`\\])*`|/\*(?s:.*?)\*/|(?<=\s)//[^\n]*|\\.|[{{}}]")
_HOLDS_MARKUP = re.compile(r"`|</|/>")
_NAME = re.compile(r"(?<![\w$])[^\W\d][\w$]*")
_EXPORT = ";export{}"
_ROOM = re.compile(r"(?:0;| {2}|; ) {7}(?=\r?\n|\Z)")
_SCRIPT_TYPE = re.compile(r"|module|(?:text|application)/(?:java|type|ecma)script|ts")
# What a plain server says of any component: it knows neither the framework's own names nor the template's uses.
_FALSE_ALARMS = (
    r"Cannot find module|never (?:read|used)|unused|Duplicate identifier|Cannot redeclare|Top-level 'await'|'await'"
    r"|import\.meta|ImportMeta|implicitly has"
    # Nor, since the file is in no project, the compiler's options.
    r"|target library|compiler option|'--\w+'|when targeting"
)


class Attribute(NamedTuple):
    """`value` is without its quotes or braces, and empty if there is none."""

    name: str
    start: int
    value: Span
    is_braced: bool = False


class ComponentReader:
    """Finds the code in one component. This reads expressions in single braces; a subclass adds its directives."""

    language = "typescript"
    has_braces = True  # whether `{` opens an expression inside a tag
    false_alarms = "(?!)"

    def __init__(self, text: str) -> None:
        self.text = text
        self.sees_script = True  # whether the template's names are those at the top of the script
        self._blocks: list[Span] = []
        self._loose: list[Span] = []
        self._expressions: list[Span] = []
        self._served: list[tuple[int, str]] = []
        self._bound: set[str] = set()
        self._imports: list[Import] = []
        self._has_unclosed = False

    def read(self, at: int = 0) -> Embedded:
        text = self.text
        while found := _OPENING.search(text, at):
            if found[0] == "<!--":
                at = self.find("-->", found.end())
            elif found[0] == "{":
                at = self.braces(found.start())
            else:
                at = self._tag(found)
        # These keep one block's last statement from running on into the next. It must not take them for its own.
        ends = [(end, ";" if text[line_start(text, end) : end].strip() else "0;") for _, end in self._blocks]
        ends = [(end, stop) for end, stop in ends if end < len(text)]
        code = overlaid(blanked(text), [*((start, text[start:end]) for start, end in self._blocks), *ends])
        starts = [(start - 1, ";") for start, _ in self._blocks if text[start - 1] == ">"]
        pieces = [(start, _NAME.sub(self._unless_bound, piece)) for start, piece in self._served if self.sees_script]
        return Embedded(
            self.language,
            code,
            tuple(self._blocks),
            tuple(self._loose),
            self._as_module(overlaid(code, [*pieces, *starts])),
            tuple(self._imports),
            "template" if self._loose else "",
            f"{_FALSE_ALARMS}|{self.false_alarms}",
            tuple(self._expressions),
        )

    def braces(self, start: int) -> int:
        """Read what a `{` in the markup opens, and give the offset at which to go on."""
        end = self._closing(start)
        self.expression(Span(start + 1, end))
        return self._past(end)

    def attribute(self, attribute: Attribute, of_component: bool) -> None:
        if of_component:
            self.code(Span(attribute.start, attribute.start + len(attribute.name)))
        if attribute.is_braced:
            self.expression(attribute.value)

    def raw_block(self, tag: str, attributes: dict[str, str], body: Span) -> None:
        """Read a script or a style."""
        if tag == "script" and _SCRIPT_TYPE.fullmatch(attributes.get("type", "")):
            if attributes.get("lang", "js") in ("js", "ts", "jsx", "tsx", "javascript", "typescript"):
                self.script(body)
                self.language = "tsx" if attributes.get("lang") in ("jsx", "tsx") else self.language
            else:
                self.code(body)

    def is_raw(self, tag: str, attributes: dict[str, str]) -> bool:
        return tag in ("script", "style")

    def script(self, body: Span) -> None:
        self._blocks.append(body)

    def code(self, span: Span, strings: bool = False) -> None:
        """Code that a plain server cannot be shown. Unless its `strings` may be code too, they are left out."""
        start, end = span
        is_plain = not strings and not _HOLDS_MARKUP.search(self.text, start, end)
        for string in re.compile(_STRING).finditer(self.text, start, end) if is_plain else ():
            self._loose.append(Span(start, string.start()))
            start = string.end()
        self._loose.append(Span(start, end))

    def expression(self, span: Span) -> None:
        """It is served in square brackets, in place of the characters around it: any run of those is valid."""
        self.code(span)
        self._expressions.append(span)
        start, end = span
        written, around = self.text[start:end], self.text[start - 1] + self.text[end : end + 1]
        if written.strip() and len(around.strip("\r\n")) == 2 and not re.search(r";|\s//|^\s*/\*", written):
            self._served.append((start - 1, f"[{self.as_served(written)}]"))

    def as_served(self, expression: str) -> str:
        return re.sub(r"^(\s*)\.\.\.", r"\1   ", expression)

    def name(self, start: int, name: str) -> None:
        """A name that stands by itself, with a character before it that can be spared."""
        self.code(Span(start, start + len(name)))
        if re.fullmatch(r"[\w$]+(?:\.[\w$]+)*", name):
            self._served.append((start - 1, f";{name}"))

    def binding(self, span: Span) -> None:
        """A pattern by which the template declares names of its own."""
        self.code(span)
        self._bound.update(_NAME.findall(self.text, *span))

    def find(self, closer: str, start: int) -> int:
        return found if (found := self.text.find(closer, start)) >= 0 else len(self.text)

    def _as_module(self, served: str) -> str:
        """Without an export, its names would be global, and so the same as another component's."""
        free = (room for room in _ROOM.finditer(served) if not within((*self._blocks, *self._loose), room.start()))
        return overlaid(served, [(room.start(), _EXPORT) for room in islice(free, 1)])

    def _unless_bound(self, name: re.Match[str]) -> str:
        """Scopes in the template are not followed, so a name that it binds anywhere is hidden from the server."""
        return "$" * len(name[0]) if name[0] in self._bound else name[0]

    def _closing(self, start: int) -> int:
        """After a brace that is never closed, all the rest counts as code, so the others need not be read."""
        depth = 0
        for token in () if self._has_unclosed else _BRACE.finditer(self.text, start):
            depth += (token[0] == "{") - (token[0] == "}")
            if not depth:
                return token.start()
        if not self._has_unclosed:
            self._has_unclosed = True
            self.code(Span(start, len(self.text)), strings=True)
        return start + 1

    def _past(self, end: int) -> int:
        return end if self._has_unclosed else end + 1

    def _tag(self, opening: re.Match[str]) -> int:
        tag, text = opening[2], self.text
        is_component = tag[0].isupper() or "-" in tag or "." in tag
        if is_component:
            self.name(opening.start(2), tag)
        attributes, end = self._attributes(opening.end())
        values = {each.name: text[slice(*each.value)] for each in attributes}
        for each in attributes:
            self.attribute(each, is_component)
        if opening[1] or not self.is_raw(tag, values):
            return end
        if values.get("src", "").startswith("."):
            self._imports.append(Import(values["src"], line=line_number(text, opening.start())))
        if text.endswith("/>", 0, end):
            return end
        closer = re.compile(rf"</{re.escape(tag)}\s*>|\Z").search(text, end)
        assert closer
        self.raw_block(tag, values, Span(end, closer.start()))
        return closer.end()

    def _attributes(self, at: int) -> tuple[list[Attribute], int]:
        found = []
        while (next_one := _ATTRIBUTE.match(self.text, at)) and next_one[1] is None:
            at = next_one.end()
            if next_one[2]:
                at = self._shorthand(next_one.start(2))
            elif next_one[4]:
                is_braced = self.has_braces and self.text.startswith("{", at)
                value, at = self._value(at, is_braced)
                found.append(Attribute(next_one[3], next_one.start(3), value, is_braced))
            else:
                found.append(Attribute(next_one[3], next_one.start(3), Span(at, at)))
        return found, next_one.end() if next_one else at

    def _shorthand(self, start: int) -> int:
        """`{name}` is the attribute's name too, so a rename must not simply replace it."""
        end = self._closing(start)
        (self.expression if self.text.startswith("{...", start) else self.code)(Span(start + 1, end))
        return self._past(end)

    def _value(self, at: int, is_braced: bool) -> tuple[Span, int]:
        if is_braced:
            end = self._closing(at)
            return Span(at + 1, end), self._past(end)
        if (quote := self.text[at : at + 1]) in ("'", '"', "`"):
            end = self.quoted(at + 1, quote)
            return Span(at + 1, end), min(end + 1, len(self.text))
        bare = _BARE_VALUE.match(self.text, at)
        assert bare
        return Span(*bare.span()), bare.end()

    def quoted(self, start: int, quote: str) -> int:
        """Read an attribute's quoted value, and give the offset of the quote that ends it."""
        end = self.find(quote, start)
        if quote == "`":
            self.code(Span(start, end), strings=True)
        return end
