"""Builds a Go program, or a package's tests, for a debugger."""

import os
import re
from pathlib import Path

from jade_mcp.checks.workbench import Workbench
from jade_mcp.errors import BadArgument


def build_with_symbols(bench: Workbench, source: Path, tests: bool) -> str:
    """Only the module's own code is unoptimised, which spares rebuilding the standard library."""
    binary, module = bench.binary(), bench.nearest("go.mod", source)
    package = source if source.is_dir() else source.parent
    # A file with a build constraint, such as `ignore`, is a program of its own.
    alone = source.is_file() and (not module or re.search(rb"(?m)^//go:build ignore", source.read_bytes()))
    words = ["-gcflags=-N -l", str(source)] if alone else ["-gcflags=./...=-N -l", str(package)]
    action = ["test", "-c", "-vet=off"] if tests else ["build"]
    bench.build([bench.tool("go"), *action, "-o", binary, *words], module or package)
    if not os.access(binary, os.X_OK):
        raise BadArgument(f"{package.name} has no tests" if tests else f"{package.name} is not package main")
    return binary
