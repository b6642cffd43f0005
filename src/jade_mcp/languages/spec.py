"""What Jade needs to know of a language."""

from dataclasses import dataclass, field

from jade_mcp.languages.rules import Grammar


@dataclass(frozen=True)
class Formatter:
    """A program that formats its standard input. `{path}` in the command stands for the file.

    It applies where a folder above the file holds one of `configured_by`: a file name, and a pattern that the
    file must hold. With none listed it always applies.
    """

    command: tuple[str, ...]
    configured_by: tuple[tuple[str, str], ...] = ()
    # Arguments read from the nearest such file: its name, a pattern with one group, and the argument it fills.
    options: tuple[tuple[str, str, str], ...] = ()


@dataclass(frozen=True)
class Language:
    name: str
    extensions: tuple[str, ...]
    formatters: tuple[Formatter, ...] = ()
    grammar: Grammar | None = field(default=None, compare=False, repr=False)
    file_names: tuple[str, ...] = ()
    # Another language's extension, and a pattern that shows such a file to be in this one.
    claims: tuple[tuple[str, str], ...] = ()
    interpreters: tuple[str, ...] = ()  # as a script's first line names them, without a version
