"""Astro: the scripts of a component are read as TypeScript, of which JavaScript is a part."""

from jade_mcp.syntax.language import Language

LANGUAGE = Language("astro", (".astro",), guest="typescript", embedding=f"{__package__}.template")
