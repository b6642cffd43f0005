"""Builds Go, Rust, C and C++ with debug information, outside the repository."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from jade_mcp.errors import BadArgument, JadeError, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Children
from jade_mcp.runtime.running import Invocation, build
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.workspace import Workspace

SINGLE_FILE_COMPILERS = {
    ".c": ("cc", "-g", "-O0"),
    ".cc": ("c++", "-g", "-O0"),
    ".cpp": ("c++", "-g", "-O0"),
    ".cxx": ("c++", "-g", "-O0"),
    ".rs": ("rustc", "-g", "--edition=2021", "--crate-name=program"),
}


class NativeBuilds:
    def __init__(self, workspace: Workspace, children: Children, programs: Programs) -> None:
        self._workspace = workspace
        self._children = children
        self._programs = programs

    def go(self, source: Path, tests: bool, scratch: Path, env: Mapping[str, str], deadline: Deadline) -> str:
        """Only the module's own code is unoptimised, which spares rebuilding the standard library."""
        binary, module = scratch / "program", self.above(source, "go.mod")
        package = source if source.is_dir() else source.parent
        # A file with a build constraint, such as `ignore`, is a program of its own.
        alone = source.is_file() and (not module or re.search(rb"(?m)^//go:build ignore", source.read_bytes()))
        words = ["-gcflags=-N -l", str(source)] if alone else ["-gcflags=./...=-N -l", str(package)]
        command = [self._tool("go"), *(["test", "-c", "-vet=off"] if tests else ["build"]), "-o", str(binary), *words]
        build(self._children, Invocation(command, module or package, env), deadline)
        if not os.access(binary, os.X_OK):
            raise BadArgument(f"{package.name} has no tests" if tests else f"{package.name} is not package main")
        return str(binary)

    def single_file(self, source: Path, scratch: Path, env: Mapping[str, str], deadline: Deadline) -> str:
        compiler, *options = SINGLE_FILE_COMPILERS[source.suffix]
        command = [self._tool(compiler), *options, str(source), "-o", str(scratch / "program")]
        build(self._children, Invocation(command + ["-lm"] * (compiler == "cc"), source.parent, env), deadline)
        return str(scratch / "program")

    def cargo(self, words: Sequence[str], at: Invocation, deadline: Deadline) -> list[tuple[str, Path, Path]]:
        """Each executable that was built, with its root source file and its package's folder."""
        settings = {f"CARGO_PROFILE_{profile}_DEBUG": "2" for profile in ("DEV", "TEST")}
        env = {**at.env, **settings, "CARGO_TARGET_DIR": str(self._workspace.cache / "cargo-debug")}
        command = [self._tool("cargo"), *words, "--message-format=json-render-diagnostics"]
        # Cargo cannot be told to keep a new lock file elsewhere, so one that this build made is removed again.
        locks = [up / "Cargo.lock" for up in (at.cwd, *at.cwd.parents) if up.is_relative_to(self._workspace.root)]
        absent = [lock for lock in locks if not os.path.lexists(lock)]
        try:
            output = build(self._children, replace(at, command=command, env=env), deadline)
        finally:
            for lock in absent:
                lock.unlink(missing_ok=True)
        artifacts = [
            json.loads(line) for line in output.split("\n") if line.startswith('{"reason":"compiler-artifact"')
        ]
        found = [
            (each["executable"], Path(each["target"]["src_path"]), Path(each["manifest_path"]).parent)
            for each in artifacts
            if each["executable"] and each["profile"]["test"] == (words[0] == "test")
        ]
        if not found:
            raise JadeError("cargo built no executable", "Name a binary's source file, or a test file.")
        return found

    def above(self, path: Path, manifest: str) -> Path | None:
        inside = (up for up in (path, *path.parents) if up.is_relative_to(self._workspace.root))
        return next((up for up in inside if (up / manifest).is_file()), None)

    def _tool(self, name: str) -> str:
        if found := self._programs.find(name):
            return str(found)
        raise Unavailable(f"{name} is not installed")
