"""Where a name of TypeScript or JavaScript can be used out of its servers' sight."""

from typing import ClassVar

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
