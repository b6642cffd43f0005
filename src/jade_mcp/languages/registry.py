"""Every language that Jade knows, and which one a file is in."""

import re
from types import MappingProxyType

from jade_mcp.languages import (
    c,
    cpp,
    csharp,
    css,
    dart,
    elixir,
    go,
    haskell,
    hcl,
    java,
    javascript,
    json,
    kotlin,
    lua,
    markdown,
    php,
    python,
    ruby,
    rust,
    scala,
    shell,
    sql,
    swift,
    toml,
    typescript,
    yaml,
    zig,
)
from jade_mcp.languages.spec import Language

LANGUAGES: tuple[Language, ...] = (
    python.PYTHON,
    go.GO,
    typescript.TYPESCRIPT,
    typescript.TSX,
    javascript.JAVASCRIPT,
    rust.RUST,
    java.JAVA,
    ruby.RUBY,
    scala.SCALA,
    kotlin.KOTLIN,
    swift.SWIFT,
    c.C,
    cpp.CPP,
    csharp.CSHARP,
    php.PHP,
    shell.SHELL,
    sql.SQL,
    css.CSS,
    markdown.MARKDOWN,
    yaml.YAML,
    toml.TOML,
    json.JSON,
    lua.LUA,
    elixir.ELIXIR,
    dart.DART,
    zig.ZIG,
    haskell.HASKELL,
    hcl.HCL,
)

_BY_EXTENSION = MappingProxyType({key: language for language in LANGUAGES for key in language.extensions})
_BY_FILE_NAME = MappingProxyType({key: language for language in LANGUAGES for key in language.file_names})
_BY_INTERPRETER = MappingProxyType({key: language for language in LANGUAGES for key in language.interpreters})
_CLAIMS = tuple((*claim, language) for language in LANGUAGES for claim in language.claims)
_FIRST_LINE_WINDOW = 200


def language_of(path: str, head: str = "") -> Language | None:
    """By the file's name, else by the interpreter on the first line of `head`, the start of its text."""
    name = path.rpartition("/")[2]
    _, dot, extension = name.rpartition(".")
    for claimed, pattern, claimant in _CLAIMS:
        if name.endswith(claimed) and re.search(pattern, head):
            return claimant
    language = _BY_FILE_NAME.get(name) or _BY_EXTENSION.get(dot + extension.lower())
    if language or not head.startswith("#!"):
        return language
    for word in head[2:_FIRST_LINE_WINDOW].partition("\n")[0].split():
        if language := _BY_INTERPRETER.get(re.sub(r".*/|[\d.]+$", "", word)):
            return language
    return None
