"""Java programs, under Jade's own adapter for the JDK's debug interface."""

import os
import re
from pathlib import Path

from jade_mcp.checks.workbench import Workbench
from jade_mcp.errors import Ambiguous
from jade_mcp.languages.java.fastpath.classes import Classes, Classpath
from jade_mcp.languages.java.fastpath.model import Unit
from jade_mcp.languages.java.fastpath.tool import QUICK_START, Jdk, Shell
from jade_mcp.languages.java.hot_swap import LoadedClasses
from jade_mcp.platform.paths import is_under
from jade_mcp.runtime.adapter import DebugAdapter, LoadedCode
from jade_mcp.runtime.debuggers.dap import DapDebugger, Dialect, over_stdio
from jade_mcp.runtime.debuggers.interface import NO_CODE, Debugger
from jade_mcp.runtime.running import Invocation, Log
from jade_mcp.runtime.target import Program, Target
from jade_mcp.workspace.workspace import Workspace

_JDI_SOURCES = Path(__file__).with_name("jdi")
_CLASS_NAME = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*")


class JavaAdapter(DebugAdapter):
    """Runs a source file, a main class or a jar."""

    name = "java"
    languages = ("java",)
    file_kinds = "Java, a jar"
    chatter = "Listening for transport dt_socket"

    def debugger_name(self, bench: Workbench) -> str:
        Jdk.find(bench.programs.environment())
        return "JDI"

    def locate(self, bench: Workbench, name: str) -> str | None:
        if not _CLASS_NAME.fullmatch(name):
            return None
        ending = f"/{name.replace('.', '/')}.java"
        found = [path for path in bench.workspace.files.paths() if f"/{path}".endswith(ending)]
        if len(found) > 1:
            raise Ambiguous(f"{name} names {len(found)} files", "Send one as program.", detail="\n".join(found))
        return next(iter(found), None)

    def target(self, bench: Workbench, program: Program) -> Target | None:
        workspace, path = bench.workspace, program.path
        if path.endswith(".jar"):
            command = [Jdk.find(bench.env).java, "-jar", str(program.file)]
            return program.started_by(self.name, command, bench, f"java -jar {path}")
        if not path.endswith(".java"):
            return None
        declared = re.search(r"^\s*package\s+([\w.]+)\s*;", workspace.read(path).text, re.MULTILINE)
        package = declared[1] if declared else ""
        main = f"{package}.{program.file.stem}".lstrip(".")
        classes, shell = bench.environments.kept(Classes), Shell(bench.children, bench.env, bench.deadline.cancelled)
        if owner := classes.builds.owning(path, shell):
            build, module = owner
            unit = module.test if is_under(program.file, *module.test.sources) else module.main
            classpath, cwd = classes.compiled(build, module, unit, shell), Path(module.folder)
        else:
            classpath, cwd = _standalone(workspace, classes, path, package, shell), workspace.root
        return Target(
            self.name,
            Invocation([classpath.jdk.java, "-cp", str(classpath), main, *program.args], cwd, bench.env),
            f"java {main}",
            notes=(classpath.note,) if classpath.note else (),
            code_folders=tuple(entry for entry in classpath.entries if os.path.isdir(entry)),
        )

    def with_debug_port(self, target: Target, address: str, held: bool) -> Invocation:
        suspend = "y" if held else "n"
        return target.with_options([f"-agentlib:jdwp=transport=dt_socket,server=y,suspend={suspend},address={address}"])

    def attach(self, bench: Workbench, port: int, log: Log, in_tests: bool) -> Debugger:
        jdk, root = Jdk.find(bench.env), bench.workspace.root
        shell = Shell(bench.children, bench.env, bench.deadline.cancelled)
        classes = jdk.helper(sorted(_JDI_SOURCES.glob("*.java")), bench.workspace.cache, shell)
        sources = [str(root / path) for path in bench.workspace.files.paths() if path.endswith(".java")]
        dialect = Dialect(
            "attach",
            {"port": port, "sources": sources},
            exception_filters=["unhandled"],
            refusals={"without line numbers": NO_CODE},
            takes_end_line=True,
        )
        adapter = Invocation([jdk.java, *QUICK_START, "-cp", classes, "Adapter"], root, bench.env)
        return DapDebugger(over_stdio(bench.children, adapter, Log()), dialect, log, bench.deadline)

    def loaded_code(self, target: Target) -> LoadedCode | None:
        return LoadedClasses(target) if target.code_folders else None


def _standalone(workspace: Workspace, classes: Classes, path: str, package: str, shell: Shell) -> Classpath:
    """With no build, the program is its file and the files under the same source root that it names."""
    folder = Path(path).parent.as_posix().removesuffix(package.replace(".", "/")).strip("/")
    workspace.files.refresh()
    prefix = "" if folder in ("", ".") else f"{folder}/"
    nearby = [each for each in workspace.files.paths() if each.startswith(prefix) and each.endswith(".java")]
    files = [path]
    for each in files:
        source = workspace.peek(each)
        text = source.text if source else ""
        words = set(re.findall(r"\w+", text))
        for other in nearby:
            home = os.path.dirname(other.removeprefix(prefix)).replace("/", ".")
            visible = os.path.dirname(other) == os.path.dirname(each) or (home and f"{home}." in text)
            if Path(other).stem in words and visible and other not in files:
                files.append(other)
    jdk, output = Jdk.find(shell.env), str(workspace.root / path)
    unit = Unit(output, [], [], [], [], ["-encoding", "UTF-8"])
    classes.incremental.compile([unit], jdk, shell, [str(workspace.root / each) for each in files])
    return Classpath(jdk, classes.incremental.folders(output))


ADAPTER = JavaAdapter()
