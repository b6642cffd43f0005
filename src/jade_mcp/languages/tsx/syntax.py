"""TypeScript's rules, on the grammar that also reads JSX."""

from dataclasses import replace

from jade_mcp.languages.javascript.syntax import PATTERNS, PRETTIER, SYNTAX_ERRORS
from jade_mcp.languages.typescript.syntax import GRAMMAR
from jade_mcp.syntax.language import Language

LANGUAGE = Language(
    "tsx",
    (".tsx",),
    formatters=(PRETTIER,),
    folder_stems=("index",),
    preloads_server=True,
    syntax_errors=SYNTAX_ERRORS,
    grammar=replace(GRAMMAR, function="language_tsx"),
    patterns=PATTERNS,
)
