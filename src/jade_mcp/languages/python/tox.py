"""What tox would run for a project's tests. tox itself is not started: it would build environments of its own."""

import configparser
import re
import shlex
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from jade_mcp.checks.tree import Tree

_FACTORS = re.compile(r"([\w!{},.-]+): +(.*)")
_INNERMOST = re.compile(r"(?<!\\)\{([^{}]*)\}")
_SEVERAL_WORDS = re.compile(r"\{((?:env:|tty:|\[)[^{}]*)\}")
_POSARGS = re.compile(r"\{posargs(?::((?:[^{}]|\{[^{}]*\})*))?\}|\[\]")
_NESTING = 6
_UNKNOWN = "\0"


class ToxSection(NamedTuple):
    """One of tox's environments, with its placeholders filled in."""

    commands: list[list[str]]
    variables: dict[str, str]
    folder: str  # as written, so relative to the project's or absolute


def tox_section(
    folder: str, tree: Tree, name: str = "", env: Mapping[str, str] | None = None, scratch: str = "."
) -> ToxSection:
    """The environment of that name, or what all have in common. `scratch` stands in for tox's own folders."""
    home = str(tree.root / folder)
    known = dict.fromkeys(("toxinidir", "toxroot"), home) | {"/": "/", ":": ":", "envname": name or "py"}
    known |= dict.fromkeys(("envtmpdir", "envlogdir", "envdir", "toxworkdir", "workdir", "tempdir"), scratch)
    reader = _Reader(known | {"envpython": "python", "envbindir": ""}, env or {}, name)
    with suppress(ValueError, TypeError, AttributeError, configparser.Error):
        pyproject = tree.text(folder, "pyproject.toml")
        table = tomllib.loads(pyproject).get("tool", {}).get("tox", {}) if "[tool.tox" in pyproject else {}
        for text in (tree.text(folder, "tox.ini"), tree.text(folder, "setup.cfg"), table.get("legacy_tox_ini", "")):
            if "[testenv" in text:
                return reader.ini(text)
        return reader.toml(table or tomllib.loads(tree.text(folder, "tox.toml")))
    return ToxSection([], {}, "")


class _Reader:
    def __init__(self, known: Mapping[str, str], env: Mapping[str, str], name: str) -> None:
        self._known, self._env, self._name = known, dict(env), name
        self._ini = configparser.ConfigParser(interpolation=None, strict=False)

    def ini(self, text: str) -> ToxSection:
        self._ini.read_string(text)
        pairs = (line.partition("=") for line in self._setting("setenv", "set_env"))
        variables = self._variables({name.strip(): value.strip() for name, equals, value in pairs if equals})
        commands = [self._command(line) for line in self._setting("commands")]
        return ToxSection(commands, variables, self._filled("".join(self._setting("changedir", "change_dir"))))

    def _command(self, line: str) -> list[str]:
        """What may stand for several words is filled in first. A folder is one word, even if its name holds a space."""
        line = _SEVERAL_WORDS.sub(self._value, _POSARGS.sub(r"\1", line))
        return self._words(shlex.split(line.lstrip("-! ")))

    def _setting(self, *keys: str) -> list[str]:
        places = ((section, key) for section in (f"testenv:{self._name}", "testenv") for key in keys)
        return next((list(self._lines(*place)) for place in places if self._ini.has_option(*place)), [])

    def _lines(self, section: str, key: str, depth: int = 0) -> Iterator[str]:
        """Those that apply to this environment, with the lines that they take from other sections."""
        factors = {"py", "py3", *self._name.split("-")}
        for line in self._ini.get(section, key, fallback="").replace("\\\n", " ").split("\n"):
            if conditional := _FACTORS.fullmatch(line):
                choices = (choice.split("-") for choice in conditional[1].split(","))
                holds = any(all((each.lstrip("!") in factors) != each.startswith("!") for each in c) for c in choices)
                line = conditional[2] if holds else ""
            if (other := re.fullmatch(r"\{\[(.+)\](\w+)\}", line)) and depth < _NESTING:
                yield from self._lines(other[1], other[2], depth + 1)
            elif line:
                yield line

    def toml(self, table: Mapping[str, Any]) -> ToxSection:
        settings = {**table.get("env_run_base", {}), **table.get("env", {}).get(self._name, {})}
        given = settings.get("set_env", {})
        tables = [each for each in (given if isinstance(given, list) else [given]) if "replace" not in each]
        variables = self._variables({name: " ".join(self._plain(each[name])) for each in tables for name in each})
        commands = [self._words(self._plain(words)) for words in settings.get("commands", ())]
        return ToxSection(commands, variables, self._filled("".join(self._plain(settings.get("change_dir", "")))))

    def _plain(self, value: Any) -> list[str]:
        """The words of a TOML value, in which a table stands for a placeholder."""
        if isinstance(value, list):
            return [word for part in value for word in self._plain(part)]
        if isinstance(value, dict):
            is_set = value.get("replace") == "env" and value.get("name") in self._env
            return [self._env[value["name"]]] if is_set else self._plain(value.get("default", []))
        return [str(value)]

    def _variables(self, written: Mapping[str, str]) -> dict[str, str]:
        filled = {name: self._filled(value) for name, value in written.items()}
        variables = {name: value for name, value in filled.items() if _UNKNOWN not in value}
        self._env |= variables
        return variables

    def _words(self, written: Sequence[str]) -> list[str]:
        words = (self._filled(word.removeprefix("{envbindir}/")) for word in written)
        return [word for word in words if word and _UNKNOWN not in word]

    def _filled(self, text: str) -> str:
        for _ in range(_NESTING):
            text = _INNERMOST.sub(self._value, text)
        return text

    def _value(self, placeholder: re.Match[str]) -> str:
        kind, _, rest = placeholder[1].partition(":")
        if kind == "env":
            name, _, default = rest.partition(":")
            return self._env.get(name, default)
        if kind == "posargs":
            return rest
        if other := re.fullmatch(r"\[(.+)\](\w+)", placeholder[1]):
            return " ".join(self._ini.get(other[1], other[2], fallback=_UNKNOWN).split())
        return self._known.get(placeholder[1].replace("_", ""), _UNKNOWN)
