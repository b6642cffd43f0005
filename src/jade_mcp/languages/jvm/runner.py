"""What Maven, Gradle and sbt share: tests are classes and methods."""

import posixpath
import re
import threading
from pathlib import Path
from typing import NamedTuple

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Preparation, Step
from jade_mcp.checks.project import Runner, Selection
from jade_mcp.checks.tree import Tree, stem
from jade_mcp.checks.workbench import DebugLaunch
from jade_mcp.errors import BadArgument, JadeError, Unavailable
from jade_mcp.platform.paths import joined, relative, upwards

SUFFIXES = (".java", ".kt", ".scala", ".groovy")
_TEST_FOLDER = re.compile(r"(?:^|/)src/\w*[tT]est\w*/")
_TEST_NAME = re.compile(r"^Test|(?:Tests?|TestCase|Spec|Suite)$")


class JvmTest(NamedTuple):
    """A class or a method, as a build tool selects it."""

    owner: str  # a qualified or simple class name; empty for any class
    method: str  # empty for every method


def build_tool(program: str, folder: str, tree: Tree) -> str:
    """The command for its nearest wrapper, else its name. A wrapper that came from Windows may not be executable."""
    for script in (joined(above, f"{program}w") for above in upwards(folder)):
        if script in tree:
            path = posixpath.join(posixpath.dirname(relative(script, folder)) or ".", f"{program}w")
            return path if (tree.root / script).stat().st_mode & 0o100 else f"sh {path}"
    return program


def launcher(program: str, selection: Selection, tree: Tree, environments: Environments) -> tuple[list[str], str]:
    """How to start the build tool, and how to show that."""
    first, *rest = words = selection.start.program or build_tool(program, selection.folder, tree).split()
    return [environments.program(first, selection.folder, selection.start.env), *rest], " ".join(words)


def split_options(selection: Selection, with_values: str) -> tuple[list[str], list[str]]:
    """The options that the project and the caller give the build tool, and its goals."""
    options, goals, words = [], [], iter([*selection.start.arguments, *selection.args])
    for word in words:
        if word.startswith("-"):
            options += [word, next(words, "")] if re.fullmatch(with_values, word) else [word]
        else:
            goals.append(word)
    return options, goals


def class_patterns(owner: str) -> list[str]:
    """The class and those nested in it, as the JVM names them. A simple name may itself be that of a nested class."""
    binary = re.sub(r"(\b[A-Z][\w$]*)\.(?=[A-Z])", r"\1$", owner)
    names = [binary] if "." in binary else [binary, f"*${binary}"]
    return [*names, *(f"{name}$*" for name in names)] if owner else ["*"]


def qualified_class(path: str, tree: Tree) -> str:
    package = re.search(r"^package\s+([\w.]+)", tree.text(path), re.MULTILINE)
    return f"{package[1]}.{stem(path)}" if package else stem(path)


def jvm_tests(selection: Selection, tree: Tree) -> list[JvmTest]:
    classes = [qualified_class(path, tree) for path in selection.files]
    if not selection.names:
        return [JvmTest(owner, "") for owner in classes]
    tests = []
    for name in selection.names:
        # A parameterised test is selected by its method.
        bare = re.split(r"[(\[]", name.replace("::", "#"))[0]
        if not re.fullmatch(r"[\w$.#* ]+", bare):
            raise Unavailable(f"{name!r} is not the name of a class or a method", "Send Class, method or Class.method.")
        owner, _, method = bare.replace("#", ".").rpartition(".")
        is_class = method[:1].isupper() and not owner.rpartition(".")[2][:1].isupper()
        if is_class and "#" not in bare and not any(f" {method}(" in tree.text(path) for path in selection.files):
            tests.append(JvmTest(bare, ""))
        else:
            tests += [JvmTest(found, method) for found in ([owner] if owner else classes or [""])]
    return tests


def fast_path(selection: Selection, tree: Tree, environments: Environments) -> Preparation | None:
    """Swaps the build tool's step for a direct run. That is decided inside the job, since deciding may take a while."""

    def prepare(slow: Step, cancelled: threading.Event) -> Step:
        from jade_mcp.languages.java.fastpath.fast import direct_step

        return direct_step(selection, tree, slow, environments, cancelled)

    has_options = selection.args or any(
        re.match("-[DP]|--(?!batch|no-|console|quiet)", word) for word in selection.start.arguments
    )
    return prepare if selection.files and not has_options else None


def jvm_launch(step: Step, build_tool_options: list[str]) -> DebugLaunch:
    """The step is the fast path's if that could be taken, else the build tool's."""
    if step.shown == "javac":
        raise JadeError("the code does not compile", detail=step.feed.decode().strip())
    if list(step.argv[:2]) == ["sh", "-c"]:
        raise BadArgument("these tests are in several modules, and a debugger follows one", "Send one file.")
    return DebugLaunch("java", step.argv if Path(step.argv[0]).name == "java" else [*step.argv, *build_tool_options])


class JvmRunner(Runner):
    """A runner whose tests lie in a test source set."""

    suffixes = SUFFIXES
    nests = False

    def is_test(self, path: str, tree: Tree) -> bool:
        if not path.endswith(SUFFIXES) or not _TEST_FOLDER.search(path):
            return False
        return bool(_TEST_NAME.search(stem(path))) or "Test\n" in tree.text(path) or "@Test" in tree.text(path)
