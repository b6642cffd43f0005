"""The code in a Svelte component."""

import re

from jade_mcp.languages.node.components import Attribute, ComponentReader
from jade_mcp.syntax.embedding import Embedded
from jade_mcp.workspace.positions import Span

# Each form of a block's tag. What it leaves out of its groups is keywords.
_BLOCKS = tuple(
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"\s*/\w+\s*|\s*:(?:else|then|catch)\s*",
        r"\s*#each\s+(?P<value>.+)\s+as\s(?P<bound>.+)",
        r"\s*#each\s+(?P<value>[^,(]+),(?P<bound>.+)",
        r"\s*#await\s+(?P<value>.+?)\s+(?:then|catch)\b(?P<bound>.*)",
        r"\s*(?::then|:catch|#snippet)\s(?P<bound>.+)",
        r"\s*@?(?:const|let)\s(?P<bound>.+?)=(?P<value>.+)",
        r"\s*(?:[#@]\w+|:else\s+if)\s+(?P<value>.+)",
    )
)
_NAMES_A_FUNCTION = re.compile(r"(?:use|transition|in|out|animate):([\w$.]+)")
_STORE = re.compile(r"(?<![\w$.])\$(?=[^\W\d])")


class _SvelteReader(ComponentReader):
    # Runes and stores start with a dollar, and a `$:` statement declares what it assigns.
    false_alarms = r"Cannot find name '\$|Unused label|before being assigned"

    def expression(self, span: Span) -> None:
        block = next(filter(None, (form.fullmatch(self.text, *span) for form in _BLOCKS)), None)
        if block is None:
            super().expression(span)
            return
        if "bound" in block.groupdict():
            self.binding(Span(*block.span("bound")))
        if "value" in block.groupdict():
            super().expression(Span(*block.span("value")))

    def as_served(self, expression: str) -> str:
        """`$count` uses the store `count`. In an object it could be a key too."""
        return super().as_served(expression if re.search("[{'\"`]", expression) else _STORE.sub(" ", expression))

    def attribute(self, attribute: Attribute, of_component: bool) -> None:
        name, start, value, _ = attribute
        is_shorthand = value.start == value.end and name.startswith(("bind:", "class:", "style:"))
        if function := _NAMES_A_FUNCTION.match(name):
            self.name(start + function.start(1), function[1])
        if name.startswith("let:"):
            self.binding(value if attribute.is_braced else Span(start + len("let:"), start + len(name)))
        else:
            super().attribute(attribute, of_component or is_shorthand)

    def quoted(self, start: int, quote: str) -> int:
        while (brace := self.find("{", start)) < (end := self.find(quote, start)):
            start = self.braces(brace)
        return end

    def script(self, body: Span) -> None:
        super().script(body)
        for assigned in re.compile(r"\$:\s*\(?([^=;\n]+)=").finditer(self.text, *body):
            self.false_alarms += "".join(f"|Cannot find name '{name}'" for name in re.findall(r"\w+", assigned[1]))


def embedded(text: str) -> Embedded:
    return _SvelteReader(text).read()
