"""What a call of make would run. The reading is rough: it only has to show whether the tests' runner is among it."""

import re
import shlex
from collections.abc import Iterator, Sequence

from jade_mcp.checks.discovery import Survey
from jade_mcp.checks.project import CalledScript, Dispatcher, Project, Start
from jade_mcp.checks.tree import Tree
from jade_mcp.platform.paths import joined

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_VARIABLE = re.compile(r"^ *(?:(?:export|override) +)*([\w.-]+)[ \t]*([:?+]*)=[ \t]*([^#\n]*)", re.MULTILINE)
_RULE = re.compile(
    r"^([^\s#:=][^#:=\n]*)::?(?!:?=)([^;#\n]*)(?:;(.*)|.*)\n((?:(?:[\t#]|ifn?(?:eq|def)|else|endif).*\n|\n)*)",
    re.MULTILINE,
)
_REFERENCE = re.compile(r"(?<!\$)\$(?:\(([\w.-]+)\)|\{([\w.-]+)\})")
_FINDS_A_PROGRAM = re.compile(r"\$\(shell (?:which|command -v) (\S+?)(?: [^()]*)?\)")
_NESTING = 6


class _Makefile:
    def __init__(self, start: Start, tree: Tree) -> None:
        self.folder, self.goals, name = start.folder, [], ""
        given, words = {"MAKE": "make", "CURDIR": "."}, iter(start.arguments)
        for word in words:
            if option := re.fullmatch(r"(-C|-f|--directory|--file)=?(.*)", word):
                value = option[2] or next(words, "")
                is_folder = option[1] in ("-C", "--directory")
                self.folder, name = (joined(self.folder, value), name) if is_folder else (self.folder, value)
            elif "=" in word:
                given[word.partition("=")[0]] = word.partition("=")[2]
            elif not word.startswith("-") and not word.isdigit():
                self.goals.append(word)
        text = tree.text(
            self.folder, name or next((each for each in MAKEFILES if tree.has(self.folder, each)), "Makefile")
        )
        included = " ".join(re.findall(r"^-?include +(.+)", text, re.MULTILINE)).split()
        text = "\n".join([text, *(tree.text(self.folder, path) for path in included), ""]).replace("\\\n", " ")
        self._variables: dict[str, str] = {}
        for variable, operator, value in _VARIABLE.findall(_FINDS_A_PROGRAM.sub(r"\1", text)):
            earlier = self._variables.get(variable, "")
            self._variables[variable] = f"{earlier} {value}" if operator == "+" else value.strip() or earlier
        self._variables |= given
        self._rules = [
            (self._expanded(rule[1]).split(), rule[2], rule[3] or "", rule[4]) for rule in _RULE.finditer(text)
        ]
        self.goals = self.goals or [rule[0][0] for rule in self._rules if rule[0] and rule[0][0][0] != "."][:1]
        self.shell = self._expanded(self._variables.get("SHELL", "/bin/sh"))
        self.exists = bool(text.strip())

    def _expanded(self, text: str) -> str:
        for _ in range(_NESTING):
            text = _REFERENCE.sub(lambda used: self._variables.get(used[1] or used[2], ""), text)
        return text

    def commands(self, target: str, seen: set[str]) -> Iterator[str]:
        """Those of the target's prerequisites, then its own."""
        if target in seen:
            return
        seen.add(target)
        for targets, needs, inline, recipe in self._rules:
            if target in targets and "=" not in needs:
                for needed in self._expanded(needs).split():
                    yield from self.commands(needed, seen)
                lines = [inline, *re.findall(r"^\t(.+)", recipe, re.MULTILINE)]
                yield from filter(None, (self._expanded(line).lstrip("@+- \t").replace("$$", "$") for line in lines))


class Make(Dispatcher):
    """make itself runs, so that exports, prerequisites and functions all apply. Only its shell is replaced."""

    starts = r"(?:\S*/)?g?make"

    def scripts(self, start: Start, project: Project, survey: Survey) -> list[CalledScript]:
        makefile, seen = _Makefile(start, survey.tree), set[str]()
        lines = [line for goal in makefile.goals for line in makefile.commands(goal, seen)] or [""]
        return [
            CalledScript(line, makefile.folder, instead=True, shell=makefile.shell) for line in lines if makefile.exists
        ]

    def command(self, start: Start, scripts: Sequence[CalledScript], shell: Sequence[str]) -> Sequence[str]:
        own = shlex.split(scripts[0].shell) if "$" not in scripts[0].shell else ["bash"]
        words = (word.replace(" ", "\\ ") for word in [*shell, *own])
        return [*start.program, *start.arguments, f"SHELL={' '.join(words)}"]
