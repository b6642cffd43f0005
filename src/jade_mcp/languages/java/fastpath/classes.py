"""Up-to-date classes for a module: by Jade's own compile where that is faithful, else by the build tool."""

import os
from dataclasses import dataclass
from pathlib import Path

from jade_mcp.languages.java.fastpath.builds import Builds
from jade_mcp.languages.java.fastpath.incremental import Incremental, files_under
from jade_mcp.languages.java.fastpath.javac import Javac
from jade_mcp.languages.java.fastpath.model import Build, Module, Unit
from jade_mcp.languages.java.fastpath.tool import Jdk, Shell
from jade_mcp.platform.process import Children
from jade_mcp.workspace.workspace import Workspace


@dataclass(frozen=True)
class Classpath:
    """Compiled code and its jars, with the JDK that runs them."""

    jdk: Jdk
    entries: list[str]
    note: str = ""

    def __str__(self) -> str:
        return os.pathsep.join(self.entries)


def obstacle(build: Build, unit: Unit) -> str:
    """Why only the build tool can compile this unit and those it needs, if that is so."""
    for module, each in build.upstream(unit):
        if module.obstacle:
            return module.obstacle
        if any(os.path.exists(os.path.join(root, "module-info.java")) for root in each.sources):
            return "it uses the module path"
        if next(files_under(each.sources, ".kt"), None):
            return "it has Kotlin sources"
    return ""


class Classes:
    """A worktree's compiled classes, and the warm compiler behind them."""

    def __init__(self, workspace: Workspace, children: Children) -> None:
        self._javac = Javac(workspace, children)
        self.builds = Builds(workspace)
        self.incremental = Incremental(workspace, self._javac)

    def close(self) -> None:
        self._javac.close()

    def compiled(self, build: Build, module: Module, unit: Unit, shell: Shell) -> Classpath:
        jdk = Jdk.find(shell.env, module.java_home)
        units = {each.output: each for _, each in build.upstream(unit)}
        if reason := obstacle(build, unit):
            self._by_build_tool(build, module, unit, shell)
            folders = {output: [output, *each.built] for output, each in units.items()}
        else:
            self.incremental.compile(list(units.values()), jdk, shell)
            folders = {output: self.incremental.folders(output) for output in units}
        entries = [each for entry in (unit.output, *unit.run_path) for each in folders.get(entry, [entry])]
        return Classpath(jdk, entries, reason and f"compiled by {build.tool}: {reason}")

    def _by_build_tool(self, build: Build, module: Module, unit: Unit, shell: Shell) -> None:
        tests, top = unit is module.test, Path(build.folder)
        if build.tool == "Maven":
            chosen = [] if module.folder == build.folder else ["-pl", os.path.relpath(module.folder, top), "-am"]
            words = ["-B", "-q", *chosen, "test-compile" if tests else "compile"]
        else:
            words = ["--quiet", "--no-daemon", "testClasses" if tests else "classes"]
        shell.run([*self.builds.command(build.tool, top, shell), *words], top)
