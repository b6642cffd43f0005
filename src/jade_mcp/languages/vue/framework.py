"""Vue's checker."""

from pathlib import Path

from jade_mcp.languages.node.frameworks import Framework

FRAMEWORK = Framework(
    "vue",
    Path(__file__).with_suffix(".cjs"),
    checkers=(("vue-tsc", "vue-tsc"), ("vue-language-server", "@vue/language-server")),
)
