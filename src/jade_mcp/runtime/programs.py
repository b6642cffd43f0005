"""From a `program` argument to something that can be started."""

import os
import posixpath
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.errors import BadArgument, Unavailable
from jade_mcp.languages.java.fastpath.tool import Shell
from jade_mcp.languages.java.programs import JavaPrograms
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Children
from jade_mcp.runtime.native import SINGLE_FILE_COMPILERS, NativeBuilds
from jade_mcp.runtime.running import Invocation
from jade_mcp.runtime.target import Target
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.state import make_private
from jade_mcp.workspace.workspace import Workspace

_JAVASCRIPT = (".js", ".mjs", ".cjs")
_TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx")
_EXECUTABLE_MAGIC = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_DOTTED = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*")


class ProgramTargets:
    def __init__(
        self,
        workspace: Workspace,
        children: Children,
        programs: Programs,
        environments: Environments,
        native: NativeBuilds,
        java: JavaPrograms,
    ) -> None:
        self._workspace = workspace
        self._children = children
        self._programs = programs
        self._environments = environments
        self._native = native
        self._java = java

    def target(self, program: str, args: Sequence[str], deadline: Deadline) -> Target:
        """`program` is a file, a Go package's folder, a Java main class, or `-m` and a Python module."""
        root = self._workspace.root
        if module := re.fullmatch(rf"-m +({_DOTTED.pattern})", program):
            return self._python(["-m", module[1], *args], "", self._environments.variables(""), program)
        path = self._workspace.resolve(program)
        if not (root / path).exists():
            main_class = self._java.file_of(program) if _DOTTED.fullmatch(program) else None
            if not main_class and " " in program:
                raise BadArgument(f"no file {program!r}", "Send the file as program, and its arguments as args.")
            if not main_class:
                raise self._workspace.missing(path)
            path = main_class
        file = root / path
        folder = path if file.is_dir() else posixpath.dirname(path)
        env = self._environments.variables(folder)
        if file.suffix == ".py":
            return self._python([str(file), *args], folder, env, path)
        if file.suffix in _JAVASCRIPT + _TYPESCRIPT:
            command = [*self.node(folder, file.suffix in _TYPESCRIPT), str(file), *args]
            return Target("node", Invocation(command, root, env), f"node {path}")
        if file.suffix in (".java", ".jar"):
            return self._java.target(path, args, Shell(self._children, env, deadline.cancelled))
        scratch = make_private(self._workspace.cache / "jobs" / os.urandom(8).hex())
        target = Target("native", Invocation([], root, env), shlex.quote(path or "."), scratch=scratch)
        try:
            built = self._compiled(file, target, scratch, deadline)
        except BaseException:
            target.discard()
            raise
        return replace(built, invocation=replace(built.invocation, command=[*built.invocation.command, *args]))

    def node(self, folder: str, typescript: bool) -> list[str]:
        node = self._programs.find("node", folder)
        if not node:
            raise Unavailable("node is not installed")
        if not typescript:
            return [str(node)]
        if tsx := self._programs.find("tsx", folder):
            return [str(node), "--import", tsx.resolve().with_name("loader.mjs").as_uri()]
        flag = "--experimental-strip-types"
        if self._children.run([node, flag, "--version"], cwd=self._workspace.root, timeout=10).status == 0:
            return [str(node), flag, "--no-warnings"]
        raise Unavailable(
            "this Node cannot run TypeScript, and tsx is not installed",
            "Run `npm install --save-dev tsx`, or send the compiled file as program: its source map is followed.",
        )

    def _python(self, words: Sequence[str], folder: str, env: Mapping[str, str], shown: str) -> Target:
        python = self._programs.python(folder)
        if not python:
            raise Unavailable("no Python interpreter was found")
        self._environments.drop_stale_caches()
        invocation = Invocation([str(python), *words], self._workspace.root, env)
        return Target("python", invocation, f"python {shown}")

    def _compiled(self, file: Path, target: Target, scratch: Path, deadline: Deadline) -> Target:
        env = target.invocation.env
        if file.suffix == ".go" or (file.is_dir() and any(file.glob("*.go"))):
            binary, target = self._native.go(file, False, scratch, env, deadline), replace(target, platform="go")
        elif (file.suffix == ".rs" or file.is_dir()) and (crate := self._native.above(file, "Cargo.toml")):
            binary, target = self._cargo(file, crate, env, deadline), replace(target, rust=True)
        elif file.suffix in SINGLE_FILE_COMPILERS:
            binary = self._native.single_file(file, scratch, env, deadline)
            target = replace(target, rust=file.suffix == ".rs")
        else:
            binary, target = str(file), _as_executable(file, target)
        return replace(target, invocation=replace(target.invocation, command=[binary]))

    def _cargo(self, file: Path, crate: Path, env: Mapping[str, str], deadline: Deadline) -> str:
        kind = "--examples" if file.is_relative_to(crate / "examples") else "--bins"
        built = self._native.cargo(["build", kind], Invocation([], crate, env), deadline)
        chosen = [each for each in built if each[1] == file] or built
        if len(chosen) > 1:
            roots = "\n".join(os.path.relpath(source, self._workspace.root) for _, source, _ in built)
            raise BadArgument("the package has several binaries", "Send one's source file as program.", detail=roots)
        return chosen[0][0]


def _as_executable(file: Path, target: Target) -> Target:
    data = b""
    if file.is_file() and os.access(file, os.X_OK):
        with file.open("rb") as opened:
            data = opened.read(64 << 20)
    if not data.startswith(_EXECUTABLE_MAGIC):
        raise BadArgument(
            f"{target.shown} is not a program that Jade can start",
            "Send a Python, JavaScript, TypeScript, Go, Rust, C, C++ or Java file, a jar or an executable.",
        )
    return replace(target, platform="go" if b"\xff Go buildinf:" in data else "native", rust=b"/rustc/" in data)
