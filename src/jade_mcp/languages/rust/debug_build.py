"""Builds a Cargo package's programs or tests for a debugger, outside the repository."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from jade_mcp.checks.workbench import Workbench
from jade_mcp.errors import JadeError


class Artifact(NamedTuple):
    """An executable that Cargo built, with its root source file and its package's folder."""

    executable: str
    source: Path
    package: Path


def build_with_symbols(bench: Workbench, words: Sequence[str], cwd: Path) -> list[Artifact]:
    """`words` follow `cargo`, and begin with `build` or `test`."""
    settings = {f"CARGO_PROFILE_{profile}_DEBUG": "2" for profile in ("DEV", "TEST")}
    env = {**bench.env, **settings, "CARGO_TARGET_DIR": str(bench.workspace.cache / "cargo-debug")}
    command = [bench.tool("cargo"), *words, "--message-format=json-render-diagnostics"]
    # Cargo cannot be told to keep a new lock file elsewhere, so one that this build made is removed again.
    locks = [folder / "Cargo.lock" for folder in bench.folders_above(cwd)]
    absent = [lock for lock in locks if not os.path.lexists(lock)]
    try:
        output = replace(bench, env=env).build(command, cwd)
    finally:
        for lock in absent:
            lock.unlink(missing_ok=True)
    artifacts = [json.loads(line) for line in output.split("\n") if line.startswith('{"reason":"compiler-artifact"')]
    found = [
        Artifact(each["executable"], Path(each["target"]["src_path"]), Path(each["manifest_path"]).parent)
        for each in artifacts
        if each["executable"] and each["profile"]["test"] == (words[0] == "test")
    ]
    if not found:
        raise JadeError("cargo built no executable", "Name a binary's source file, or a test file.")
    return found
