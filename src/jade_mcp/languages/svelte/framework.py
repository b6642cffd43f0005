"""Svelte's checker. Its server and svelte-check are not started, since they run the project's svelte.config.js."""

from pathlib import Path

from jade_mcp.languages.node.frameworks import Framework

FRAMEWORK = Framework(
    "svelte",
    Path(__file__).with_suffix(".cjs"),
    checkers=(("svelteserver", "svelte-language-server"),),
    needs=("@volar/typescript",),
)
