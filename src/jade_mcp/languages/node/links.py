"""Where a name of TypeScript or JavaScript can be used out of its servers' sight."""

import re
from typing import ClassVar

from jade_mcp.index.tally import Gap
from jade_mcp.semantics.links import NameLinks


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

    def unnamed_uses(self) -> list[Gap]:
        """A Vue template may write `MyTill`, `vFocus` and `myProp` as `<my-till>`, `v-focus` and `:my-prop`."""
        search = self.search
        dashed = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "-", search.name).lower()
        components = (
            [path for path in search.index.files_with(dashed) if path.endswith(".vue")] if "-" in dashed else []
        )
        written = re.compile(
            rf"<{re.escape(dashed)}[\s/>]|[\s:@]{re.escape(dashed)}(?:[=.>]|:\w+=|\s*/>|$|\s+[\w:@-]+=)", re.M
        )
        return [
            Gap(f"may use {search.name} as {dashed}", text.path, text.lines.number(match.start() + 1))
            for text in filter(None, map(search.documents.texts.get, components))
            for match in written.finditer(text.text)
        ]
