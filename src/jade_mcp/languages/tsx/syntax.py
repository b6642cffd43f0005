"""TypeScript's rules, on the grammar that also reads JSX."""

from dataclasses import replace

from jade_mcp.languages.javascript.syntax import PRETTIER
from jade_mcp.languages.typescript.syntax import GRAMMAR
from jade_mcp.syntax.language import Language

LANGUAGE = Language(
    "tsx", (".tsx",), formatters=(PRETTIER,), folder_stems=("index",), grammar=replace(GRAMMAR, function="language_tsx")
)
