"""The language servers that Jade knows, one module per family of languages."""

from jade_mcp.languages.servers import c, go, java, python, ruby, rust, scala, typescript
from jade_mcp.languages.servers.spec import Family

FAMILIES = tuple(module.FAMILY for module in (python, go, typescript, rust, java, scala, ruby, c))


def family_of(language_name: str) -> Family | None:
    return next((family for family in FAMILIES if language_name in family.language_ids), None)
