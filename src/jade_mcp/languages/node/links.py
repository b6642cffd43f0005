"""Where a name of TypeScript or JavaScript can be used out of its servers' sight."""

import re
from collections.abc import Iterator, Sequence
from typing import ClassVar

from jade_mcp.editing.signature.lists import Code
from jade_mcp.index.tally import Gap
from jade_mcp.languages.node.signatures import RULES
from jade_mcp.semantics.links import NameLinks
from jade_mcp.semantics.texts import Text
from jade_mcp.syntax.parsing import Parsed, parse

_CALLED = re.compile(r"[\w$]+[(.<]")
_MAY_REBIND = re.compile(r"\bexports\b|\b(?:const|let|var)\s*\{|\(\s*\{[^()]*\}\s*\)\s*=>")


class NodeLinks(NameLinks):
    """Markup that runs script, and the strings by which code and its tests look a member up."""

    used_from: ClassVar = {
        ".html": r"NAME\(|\{\{[^}]*NAME|import\b.*NAME|[\])]=\"[^\"]*NAME",
        ".mdx": r"^import\b.*NAME",
    }
    spelt_out = (
        r"""\b(?:spyOn|spy|stub|method|replaceProperty|defineProperty|hasOwn\w*|toHaveProperty)\(.*["'`]NAME["'`]"""
        r"""|[\w)\]]\[["'`]NAME["'`]\]|["']NAME["'] in """
    )
    generated = r"(?:^|/)\.(?:svelte-kit|nuxt|astro|next|react-router)/"

    @classmethod
    def aliases(cls, text: Text, uses: Sequence[int]) -> list[int]:
        """Destructuring and CommonJS's exports bind names too."""
        found = super().aliases(text, uses)
        uncalled = [offset for offset in uses if not _CALLED.match(text.text, offset)]
        if uncalled and _MAY_REBIND.search(text.text) and isinstance(parsed := parse(text.path, text.text), Parsed):
            code = Code(parsed)
            bound = (RULES.alias(node) for node in map(code.node_at, uncalled) if node)
            found += [code.span(node).start for node in bound if node and "identifier" in node.type]
        return found

    def unnamed_uses(self) -> list[Gap]:
        """A Vue template may write `MyTill`, `vFocus` and `myProp` as `<my-till>`, `v-focus` and `:my-prop`."""
        search = self.search
        dashed = re.sub(r"\B(?=[A-Z])", "-", search.name).lower()
        if dashed == search.name:
            return []
        # A single word is most likely a tag of HTML's own, unless the file has the name too.
        holding = search.index.files_with(dashed) if "-" in dashed else search.holding
        components = filter(None, (search.documents.texts.get(path) for path in holding if path.endswith(".vue")))
        return [
            Gap(f"may use {search.name} as {dashed}", text.path, text.lines.number(offset))
            for text in components
            for offset in dashed_uses(text.text, dashed)
        ]


def dashed_uses(text: str, dashed: str) -> Iterator[int]:
    """Where it is a tag or, if it has a dash, an attribute's name. A CSS class or property is neither."""
    lead = r"""[<\s:@#]|\bis=["'](?:vue:)?""" if "-" in dashed else "<"
    for match in re.finditer(rf"({lead}){re.escape(dashed)}(?![\w-]|\s*:\s)", text):
        line = text[text.rfind("\n", 0, match.start() + 1) + 1 : match.start()]
        if match[1] == "<" or line.count('"') % 2 == 0:
            yield match.end(1)
