"""Finds the commands in a piece of shell text. It never changes what they mean: the shell still runs them."""

import glob
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

_WORD = r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\[^\n]|\$\{[^}]*\}|[<>]&|[^\s;&|()`"'\\])+"""
_TOKEN = re.compile(rf"(?P<comment>#[^\n]*)|(?P<word>{_WORD})|\\\n|(?P<end>[;&|()`\n])", re.DOTALL)
_HERE_DOCUMENT = re.compile(rf"""(?:"[^"]*"|'[^']*'|[^\s<"';&|()])*<<(?!<)(-?)[ \t]*({_WORD})""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_KEYWORD = re.compile(r"if|then|else|elif|fi|while|until|do|done|esac|exec|time|[!{}]|(?:cross-)?env")
_UTILITY = re.compile(
    r"echo|printf|which|command|type|hash|rm|mkdir|cp|mv|ln|touch|cat|tee|grep|ls|cd|test|\[\[?|true|exit|set|for|case"
)
# After these, a program's name is a package to fetch.
_NAMES_A_PACKAGE = re.compile(r"install|add|show|get|sync")
_TAKES_A_PACKAGE = re.compile(r"--(?:with|group|extra|package|from)")
_NEEDS_THE_SHELL = re.compile(r"[$`<>~]")


@dataclass(frozen=True)
class ShellCommand:
    """One simple command: its words as written, and the offset of each."""

    words: Sequence[str]
    offsets: Sequence[int]

    @property
    def head(self) -> int:
        """The number of the word that names the program."""
        opening = (
            at for at, word in enumerate(self.words) if not (_ASSIGNMENT.match(word) or _KEYWORD.fullmatch(word))
        )
        return next(opening, len(self.words))

    @property
    def is_utility(self) -> bool:
        """Whether it cannot start a test."""
        return self.head == len(self.words) or bool(_UTILITY.fullmatch(self.words[self.head]))

    def is_plain(self, at: int) -> bool:
        """Whether the words from `at` can run without a shell, given `variables`."""
        unquoted = (re.sub(r"'[^']*'", "", word) for word in self.words)
        opens_plainly = all(_ASSIGNMENT.match(word) or word.endswith("env") for word in self.words[:at])
        return at == self.head and opens_plainly and not any(map(_NEEDS_THE_SHELL.search, unquoted))

    @property
    def variables(self) -> dict[str, str]:
        assigned = (_unquoted(word).partition("=") for word in self.words[: self.head] if _ASSIGNMENT.match(word))
        return {name: value for name, _, value in assigned}

    def expanded(self, at: int, folder: Path) -> list[str]:
        """The words from `at`, without quotes, and with patterns turned into the files that they match."""
        words = []
        for word in self.words[at:]:
            is_pattern = re.search(r"[*?\[]", word) and not re.search(r"""["'\\]""", word)
            words += (sorted(glob.glob(word, root_dir=folder)) if is_pattern else []) or [_unquoted(word)]
        return words

    def program_places(self) -> Iterator[int]:
        """The words that may name a program: the head, and any that a wrapper might be given."""
        for at in () if self.is_utility else range(self.head, len(self.words)):
            if at > self.head and _NAMES_A_PACKAGE.fullmatch(self.words[at - 1]):
                return
            if at == self.head or not _TAKES_A_PACKAGE.fullmatch(self.words[at - 1]):
                yield at


def _unquoted(word: str) -> str:
    try:
        return "".join(shlex.split(word))
    except ValueError:
        return word  # A lone quote inside `${…}`, which only the shell can read.


def _tokens(text: str) -> Iterator[re.Match[str]]:
    """Without the bodies of here-documents, which are data."""
    at = 0
    last_lines: list[str] = []
    while token := _TOKEN.search(text, at):
        yield token
        at = token.end()
        if token["word"] and "<<" in token[0] and (opening := _HERE_DOCUMENT.match(text, token.start())):
            indent = r"\t*" if opening[1] else ""
            last_lines.append(indent + re.escape(_unquoted(re.split("[<>]", opening[2])[0])))
        while token["end"] == "\n" and last_lines:
            # Where no line ends it, `<<` was a shift.
            if end := re.compile(rf"^{last_lines.pop(0)}(?:\n| \n\Z)", re.MULTILINE).search(text, at):
                at = end.end()


def shell_commands(text: str) -> Iterator[ShellCommand]:
    words: list[re.Match[str]] = []
    for token in _tokens(text + " \n"):
        if token["word"]:
            words.append(token)
        elif token["end"] and words:
            yield ShellCommand([word[0] for word in words], [word.start() for word in words])
            words = []


def opening_words(pattern: str, words: Sequence[str]) -> int:
    """How many of the first words the pattern matches, when they are joined by spaces."""
    line = " ".join(re.sub(r"\s", "_", word) for word in words)
    match = re.match(rf"(?:{pattern})(?= |$)", line) if pattern else None
    return match[0].count(" ") + 1 if match else 0
