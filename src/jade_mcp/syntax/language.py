"""What reading a language takes, and which language a file is in."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from jade_mcp.syntax.model import SyntaxProblem
from jade_mcp.syntax.rules import Grammar
from jade_mcp.workspace.containers import use_container

_FIRST_LINE_WINDOW = 200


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
    ignore_file: str = ""  # lists what it must leave alone, but is read only from the folder that it runs in
    # Variables that list folders from which it loads code. The project's own folders are taken out of them.
    search_paths: tuple[str, ...] = ()
    # Given the program, a command that stays running in its place, if there is one. See `editing.residents`.
    resident: Callable[[Path], list[str] | None] | None = None
    # A pattern for text whose formatting depends on distant parts of the file. By default, any text.
    far_reaching: str = ""


class SyntaxChecker(NamedTuple):
    """A language's real parser. Given a path and its text, `problems` answers None if it cannot tell."""

    title: str
    problems: Callable[[str, str], list[SyntaxProblem] | None]
    # A pattern for text in which one declaration can make a distant one an error. By default, any text.
    far_reaching: str = ""


class Compiler(NamedTuple):
    """A program that only parses. It is asked where the grammar objects, and the code is valid if any command agrees.

    The code is its standard input, and also the file `{file}`.
    """

    commands: tuple[tuple[str, ...], ...]
    error: str  # a pattern for one error in its output, with the groups `line` and `message`
    dialects: tuple[str, ...] = ()  # extensions of files that it does not know


class PatternRules(NamedTuple):
    """How a structural pattern is read in a language that ast-grep knows. In code here, `…` marks a place to fill."""

    example: str = "f($X, $$$REST)"
    # Code in which to parse a pattern, each after a regular expression for the patterns that it suits.
    contexts: tuple[tuple[str, str], ...] = (("", "…\n"),)
    name: str = ""  # of the grammar in ast-grep, if it is not the language's own
    lines_end_statements: bool = False  # even after an operator, unless in brackets
    arguments: str = ""  # the type of node that holds a macro's arguments as bare tokens, in brackets
    inner: str = "…\n"  # code in which to parse those, or an expression of a template
    bare_argument: str = ""  # the type of node that shares a call's brackets when it is the only argument
    unparsed: tuple[str, ...] = ()  # the types of node that hold code which cannot be matched


class Manifest(NamedTuple):
    """A file that makes its folder a package."""

    name: str  # or an extension
    declares: str = ""  # a pattern that it must hold; the group, if any, is the package's name
    only_gathers: str = "(?!)"  # a pattern that shows it to do no more than list other packages


@dataclass(frozen=True)
class Language:
    """The plain facts about a language: its files, how to read them, and what their names mean."""

    name: str
    extensions: tuple[str, ...]
    formatters: tuple[Formatter, ...] = ()
    grammar: Grammar | None = field(default=None, compare=False, repr=False)
    file_names: tuple[str, ...] = ()
    # Another language's extension, and a pattern that shows such a file to be in this one.
    claims: tuple[tuple[str, str], ...] = ()
    interpreters: tuple[str, ...] = ()  # as a script's first line names them, without a version
    checker: SyntaxChecker | None = None  # judges its syntax in place of the grammar
    compiler: Compiler | None = None
    # A pattern for the `code: message` of those errors of its servers that are about syntax.
    syntax_errors: str = ""
    self_names: tuple[str, ...] = ("self", "this", "Self")  # how code names the object or type around it
    folder_stems: tuple[str, ...] = ()  # a file with such a stem stands for its folder
    package_stems: tuple[str, ...] = ()  # and one with such a stem, for its whole package
    program_names: tuple[str, ...] = ()  # of files that are run as programs
    main: str = ""  # a pattern that shows a file to be a program; RE2 finds leading literal text fastest
    manifests: tuple[Manifest, ...] = ()
    installed_folders: tuple[str, ...] = ()  # where its package managers put other people's code
    # For roles of `index.roles.Role`, a pattern that finds the paths which have that role.
    roles: tuple[tuple[str, str], ...] = ()
    # Whether reading a file starts its language server: for one that is slow to load. Its adapter may object.
    preloads_server: bool = False
    patterns: PatternRules | None = None
    # For files that hold code of another language: that language, and a module whose `embedded(text)` finds the code.
    guest: str = ""
    embedding: str = ""
    container: str = ""  # a module that is a `workspace.containers.Container`

    @property
    def code_name(self) -> str:
        """The language of the code in its files."""
        return self.guest or self.name


_by_name: dict[str, Language] = {}
_by_file_name: dict[str, Language] = {}  # and by extension
_by_interpreter: dict[str, Language] = {}
_claims: dict[tuple[str, str], Language] = {}


def use_languages(languages: Iterable[Language]) -> None:
    """Called as a process starts. Every reader of text asks `language_of`, and the answers never change."""
    for language in languages:
        _by_name[language.name] = language
        _by_file_name.update(dict.fromkeys((*language.file_names, *language.extensions), language))
        _by_interpreter.update(dict.fromkeys(language.interpreters, language))
        _claims.update(dict.fromkeys(language.claims, language))
        for extension in language.extensions if language.container else ():
            use_container(extension, language.container)


def language_named(name: str) -> Language:
    return _by_name[name]


def known_languages() -> Iterable[Language]:
    assert _by_name, "this process has not been handed its languages"
    return _by_name.values()


@cache
def folder_stems() -> frozenset[str]:
    """The stems by which a file stands for its folder, in any language."""
    return frozenset(stem for language in known_languages() for stem in language.folder_stems)


def language_of(path: str, head: str = "") -> Language | None:
    """By the file's name, else by the interpreter on the first line of `head`, the start of its text."""
    assert _by_name, "this process has not been handed its languages"
    name = path.rpartition("/")[2]
    _, dot, extension = name.rpartition(".")
    for (claimed, pattern), claimant in _claims.items():
        if name.endswith(claimed) and re.search(pattern, head):
            return claimant
    language = _by_file_name.get(name) or _by_file_name.get(dot + extension.lower())
    if language or not head.startswith("#!"):
        return language
    for word in head[2:_FIRST_LINE_WINDOW].partition("\n")[0].split():
        if language := _by_interpreter.get(re.sub(r".*/|[\d.]+$", "", word)):
            return language
    return None
