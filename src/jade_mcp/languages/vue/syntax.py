"""Vue: the scripts of a component are read as TypeScript, of which JavaScript is a part."""

from jade_mcp.languages.javascript.syntax import PRETTIER
from jade_mcp.syntax.language import Language

LANGUAGE = Language("vue", (".vue",), formatters=(PRETTIER,), guest="typescript", embedding=f"{__package__}.template")
