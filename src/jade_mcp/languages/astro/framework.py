"""Astro's checker."""

from pathlib import Path

from jade_mcp.languages.node.frameworks import Framework

FRAMEWORK = Framework(
    "astro",
    Path(__file__).with_suffix(".cjs"),
    checkers=(("astro-ls", "@astrojs/language-server"), ("astro-check", "@astrojs/check")),
    left_out="script",
)
