"""What Jade needs to know of a language."""

from dataclasses import dataclass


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
