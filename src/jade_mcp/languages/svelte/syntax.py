"""Svelte: the scripts of a component are read as TypeScript, of which JavaScript is a part."""

from jade_mcp.syntax.language import Language

LANGUAGE = Language("svelte", (".svelte",), guest="typescript", embedding=f"{__package__}.template")
