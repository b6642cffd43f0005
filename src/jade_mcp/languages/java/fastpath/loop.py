"""The way into this package, which loads the rest only once a Java project needs it."""

import threading
from dataclasses import replace
from typing import TYPE_CHECKING

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step
from jade_mcp.checks.project import Selection
from jade_mcp.checks.tree import Tree
from jade_mcp.platform.process import Children
from jade_mcp.workspace.workspace import Workspace

if TYPE_CHECKING:
    from jade_mcp.languages.java.fastpath.classes import Classes


class JavaLoop:
    def __init__(self, workspace: Workspace, children: Children, environments: Environments) -> None:
        self._workspace = workspace
        self._children = children
        self._environments = environments

    def classes(self) -> "Classes":
        from jade_mcp.languages.java.fastpath.classes import Classes

        return self._environments.kept(Classes)

    def quickened(self, selection: Selection, tree: Tree, step: Step) -> Step:
        """`step` runs the build tool. What replaces it is decided inside the job, since deciding may take a while."""
        runner = selection.project.runner
        if not (runner and runner.name in ("maven", "gradle") and selection.files):
            return step

        def prepare(cancelled: threading.Event) -> Step:
            from jade_mcp.languages.java.fastpath.fast import FastTests
            from jade_mcp.languages.java.fastpath.tool import Shell

            shell = Shell(self._children, self._environments.variables(selection.folder), cancelled)
            return FastTests(self._workspace, self.classes()).step(selection, tree, step, shell)

        return replace(step, prepare=prepare)
