"""The shell that runs a command's text. On Windows that is Git's, or `cmd.exe` where Git is not installed."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from jade_mcp.errors import BadArgument
from jade_mcp.platform.paths import WINDOWS
from jade_mcp.platform.programs import program_at, usual_folders, which

# Quotes do not hide a percent sign from cmd.exe. An empty slice of a variable, put right after it, does.
_PERCENT = "%%cd:~,%"
_PLAIN_FOR_CMD = re.compile(r"[\w.:/\\@+-]+")


@cache
def git_shell(name: str) -> Path | None:
    """Git for Windows' `sh` or `bash`. The `bash.exe` on PATH may be the door to another system, WSL."""
    for folder in filter(os.path.isabs, [*os.get_exec_path(), *usual_folders()]):
        if git := program_at(Path(folder, "git")):
            # Git is in `cmd`, `bin` or `mingw64\bin`. The shell in `bin` puts the utilities on PATH.
            homes = [home for home in git.parents[:3] if (home / "usr/bin/sh.exe").is_file()]
            if shell := next(filter(None, (program_at(home / "bin" / name) for home in homes)), None):
                return shell
    return None


def is_posix_shell() -> bool:
    return not WINDOWS or git_shell("sh") is not None


def shell_name() -> str:
    """Which shell runs commands, on the one system where a caller cannot know. Empty elsewhere."""
    if not WINDOWS:
        return ""
    return "Git Bash" if is_posix_shell() else "cmd.exe"


def typed_shell(search_path: str) -> str:
    """For a command typed on the spot, which is mostly written for bash."""
    return "bash" if WINDOWS else which("bash", search_path) or "sh"


def quote(word: str) -> str:
    """The word as the shell must be given it, for it to stay one piece of text."""
    return shlex.quote(word) if is_posix_shell() else quote_for_cmd(word)


def quote_all(words: Iterable[str]) -> str:
    return " ".join(map(quote, words))


def quote_for_typing(words: Iterable[str]) -> str:
    """A command line to show to a person, for the system's own terminal."""
    return subprocess.list2cmdline(words) if WINDOWS else shlex.join(words)


def quote_for_cmd(word: str) -> str:
    """Holds through `cmd.exe`, through a batch file's `%*`, and through the program's own splitting of its line."""
    if _PLAIN_FOR_CMD.fullmatch(word):
        return word
    if "\n" in word or "\r" in word:
        raise BadArgument(f"cmd.exe cannot pass on a line break, and there is one in {word[:60]!r}")
    # Backslashes count double before a quote. A doubled quote is one, and leaves the text quoted for cmd.exe too.
    word = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return '"' + word.replace("%", _PERCENT) + '"'
