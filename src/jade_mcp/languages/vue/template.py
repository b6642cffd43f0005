"""The code in a Vue component."""

import re

from jade_mcp.languages.node.components import Attribute, ComponentReader
from jade_mcp.syntax.embedding import Embedded
from jade_mcp.workspace.positions import Span

_LOOP = re.compile(r"\s(?:in|of)\s+")
_BOUND_IN_STYLE = re.compile(r"""v-bind\(\s*['"]?([^'")]*)""")


class _VueReader(ComponentReader):
    has_braces = False
    false_alarms = r"Cannot find name '(?:define[A-Z]\w+|withDefaults|[A-Z]|use[A-Z]\w+)'"

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.sees_script = False

    def braces(self, start: int) -> int:
        if not self.text.startswith("{{", start) or (end := self.find("}}", start)) == len(self.text):
            return start + 1
        self.expression(Span(start + 2, end))
        return end + 2

    def attribute(self, attribute: Attribute, of_component: bool) -> None:
        name, value = attribute.name, attribute.value
        is_directive = name.startswith(("v-", ":", "@", "#", "."))
        # `:total` alone means `:total="total"`, and `:[key]` takes its name from a variable.
        super().attribute(attribute, of_component or "[" in name or (":" in name and value.start == value.end))
        if name.startswith(("#", "v-slot")) or name == "slot-scope":
            self.binding(value)
        elif name == "v-for" and (loop := _LOOP.search(self.text, *value)):
            self.binding(Span(value.start, loop.start()))
            self.expression(Span(loop.end(), value.end))
        elif is_directive:
            self.expression(value)
        elif name in ("ref", "generic"):
            self.code(value)

    def is_raw(self, tag: str, attributes: dict[str, str]) -> bool:
        is_foreign = tag == "template" and (attributes.get("lang", "html") != "html" or "src" in attributes)
        return is_foreign or tag in ("script", "style", "docs", "i18n")

    def raw_block(self, tag: str, attributes: dict[str, str], body: Span) -> None:
        super().raw_block(tag, attributes, body)
        self.sees_script = self.sees_script or (tag == "script" and "setup" in attributes)
        if tag == "template":
            self.code(body, strings=True)
        for bound in _BOUND_IN_STYLE.finditer(self.text, *body) if tag == "style" else ():
            self.code(Span(*bound.span(1)))


def embedded(text: str) -> Embedded:
    return _VueReader(text).read()
