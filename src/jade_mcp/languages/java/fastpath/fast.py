"""Runs chosen Java tests without starting Maven or Gradle."""

import os
import re
import shlex
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Failure, Results, Run, Step, abridged
from jade_mcp.checks.project import Selection
from jade_mcp.checks.tree import Tree
from jade_mcp.errors import Unavailable
from jade_mcp.languages.java.fastpath.classes import Classes, obstacle
from jade_mcp.languages.java.fastpath.javac import CompileErrors
from jade_mcp.languages.java.fastpath.model import Build, Module
from jade_mcp.languages.java.fastpath.tool import HELPERS, BuildFailed, Shell
from jade_mcp.languages.jvm.reports import read_junit
from jade_mcp.languages.jvm.runner import JvmTest, jvm_tests, qualified_class
from jade_mcp.platform.paths import is_under
from jade_mcp.platform.process import shell_command

# Linux refuses a single argument past 128 KB.
_ARGUMENT_CHARACTERS = 100_000


def direct_step(
    selection: Selection, tree: Tree, slow: Step, environments: Environments, stop: threading.Event
) -> Step:
    """A direct run, or else `slow`, the build tool's, with the reason."""
    shell = Shell(environments.children, environments.variables(selection.folder), stop)
    scratch = environments.new_scratch()
    try:
        return replace(_direct(selection, tree, scratch, shell, environments), env=slow.env)
    except CompileErrors as errors:
        # As a step, so that the errors reach the job's log and are read like any compiler's.
        script = shell_command('cat "$1"; exit 1', str(scratch / "input"))
        return Step(script, "", "javac", scratch=scratch, feed=f"{errors.detail}\n".encode())
    except BuildFailed as error:
        return replace(slow, note=f"run by the build tool: asking it for the classpath failed ({_complaint(error)})")
    except Unavailable as error:
        return replace(slow, note=f"run by the build tool: {error.cause}")


def _direct(selection: Selection, tree: Tree, scratch: Path, shell: Shell, environments: Environments) -> Step:
    classes = environments.kept(Classes)
    modules: dict[str, tuple[Build, Module, list[str]]] = {}
    for path in selection.files:
        owner = classes.builds.owning(path, shell, insist=False) if path.endswith(".java") else None
        if not owner or not is_under(tree.root / path, *owner[1].test.sources):
            raise Unavailable(f"{path} is not among the build's Java test sources")
        build, module = owner
        if reason := obstacle(build, module.test) or module.test_obstacle:
            raise Unavailable(reason)
        if not module.framework:
            raise Unavailable("it uses neither JUnit nor TestNG")
        modules.setdefault(module.folder, (build, module, []))[2].append(path)
    commands, shown = {}, []
    for number, (build, module, files) in enumerate(modules.values()):
        classpath = classes.compiled(build, module, module.test, shell)
        tests = jvm_tests(replace(selection, files=tuple(files)), tree)
        chosen = _chosen(tests, [qualified_class(path, tree) for path in files], Path(classpath.entries[0]))
        if not chosen:
            raise Unavailable("no class in the chosen files has that name")
        runner = f"Run{module.framework}"
        sources = [HELPERS / "TestRun.java", HELPERS / f"{runner}.java"]
        jars = [
            entry for entry in classpath.entries if re.search(r"(junit|testng|opentest|apiguardian)[^/]*\.jar$", entry)
        ]
        helper = classpath.jdk.helper(sources, environments.cache, shell, jars)
        options = ["-ea", f"-Dbasedir={module.folder}", "-cp", f"{classpath}{os.pathsep}{helper}"]
        commands[module.folder] = [classpath.jdk.java, *options, runner, f"{scratch}/{number}.xml", *chosen]
        shown += [".".join(filter(None, [test.owner.rpartition(".")[2], test.method])) for test in tests]
    folder, argv = _as_one(commands, tree.root)
    label = abridged(f"java {module.framework}", dict.fromkeys(shown))
    return Step(argv, folder, label, read=lambda run: _read(scratch, len(commands), run), scratch=scratch)


def _complaint(error: BuildFailed) -> str:
    """The tool's first line that says what is wrong, which an exit status does not."""
    said = error.detail.rpartition("* What went wrong:")[2].replace("[ERROR]", "")
    lines = (line.strip() for line in said.split("\n"))
    return next((line[:200] for line in lines if line and not line.endswith(":")), error.cause)


def _read(scratch: Path, expected: int, run: Run) -> Results:
    """Never None, which would let a JVM that ran no test, or exited early with 0, pass."""
    reports = sorted(scratch.glob("*.xml"))
    results = read_junit(reports, run.locator) or Results()
    if len(reports) < expected and not run.status:
        results.fail(Failure("the JVM exited before its tests had finished"))
    return results


def _chosen(tests: Sequence[JvmTest], owners: Sequence[str], classes: Path) -> list[str]:
    """`Class#method` for each class of the chosen files, nested ones too, that a test's owner names."""
    names = []
    for owner in owners:
        file, package = classes / owner.replace(".", "/"), owner[: owner.rfind(".") + 1]
        found = [*file.parent.glob(f"{file.name}.class"), *sorted(file.parent.glob(f"{file.name}$*.class"))]
        names += [package + each.stem for each in found if not re.search(r"\$\d", each.stem)]
    chosen = []
    for test in tests:
        pattern = re.escape(test.owner.replace("$", ".") or "*").replace(r"\*", ".*")
        for name in names:
            if re.search(rf"(^|\.){pattern}(\.|$)", name.replace("$", ".")):
                chosen.append(f"{name}#{test.method or '*'}")
    return chosen


def _as_one(commands: dict[str, list[str]], root: Path) -> tuple[str, list[str]]:
    """Each module's tests get a JVM of their own, in the module's folder."""
    (folder, argv), *others = commands.items()
    if others:
        runs = [f"cd {shlex.quote(home)} && {shlex.join(words)} || status=1" for home, words in commands.items()]
        folder, argv = str(root), list(shell_command("\n".join(["status=0", *runs, "exit $status"])))
    if max(map(len, argv)) > _ARGUMENT_CHARACTERS:
        raise Unavailable("its classpath is too long for a command line")
    return "" if Path(folder) == root else os.path.relpath(folder, root), argv
