"""Every language that Jade knows, and which one a file is in."""

import re
from types import MappingProxyType

from jade_mcp.languages import go, java, javascript, json, python, ruby, rust, scala, toml, typescript, yaml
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
    yaml.YAML,
    toml.TOML,
    json.JSON,
)

_BY_EXTENSION = MappingProxyType({key: language for language in LANGUAGES for key in language.extensions})
_BY_FILE_NAME = MappingProxyType({key: language for language in LANGUAGES for key in language.file_names})
_BY_INTERPRETER = MappingProxyType({key: language for language in LANGUAGES for key in language.interpreters})
_FIRST_LINE_WINDOW = 200


def language_of(path: str, head: str = "") -> Language | None:
    """By the file's name, else by the interpreter on the first line of `head`, the start of its text."""
    name = path.rpartition("/")[2]
    _, dot, extension = name.rpartition(".")
    language = _BY_FILE_NAME.get(name) or _BY_EXTENSION.get(dot + extension.lower())
    if language or not head.startswith("#!"):
        return language
    for word in head[2:_FIRST_LINE_WINDOW].partition("\n")[0].split():
        if language := _BY_INTERPRETER.get(re.sub(r".*/|[\d.]+$", "", word)):
            return language
    return None
