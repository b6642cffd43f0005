"""Swaps changed classes into a running JVM, where that would take effect."""

import os
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from jade_mcp.checks.workbench import Workbench
from jade_mcp.errors import JadeError
from jade_mcp.languages.java.fastpath.incremental import files_under
from jade_mcp.languages.java.fastpath.tool import QUICK_START, Shell
from jade_mcp.runtime.adapter import SwapRefused
from jade_mcp.runtime.debuggers.dap import DapDebugger
from jade_mcp.runtime.debuggers.interface import Debugger
from jade_mcp.runtime.target import Target

Contents = Mapping[tuple[str, str], bytes]
_MEMBER = re.compile(r"^  (\S.*);\n((?:    .*\n)*)", re.MULTILINE)
_ANNOTATIONS = re.compile(r"^( *)RuntimeVisible\w*Annotations:\n((?:\1 .*\n)*)", re.MULTILINE)
_POSITIONS = re.compile(r"#\d+|^ +line \d+: \d+$", re.MULTILINE)


class LoadedClasses:
    """The classes and resources that a running JVM has."""

    def __init__(self, target: Target) -> None:
        self._invocation = target.invocation
        self._loaded = _contents(target.code_folders)

    def swap(
        self, bench: Workbench, target: Target, debugger: Callable[[], AbstractContextManager[Debugger]]
    ) -> list[str]:
        if target.invocation != self._invocation:
            raise SwapRefused("its classpath or environment changed")
        now, shell = _contents(target.code_folders), Shell(bench.children, bench.env, bench.deadline.cancelled)
        if reason := _obstacle(self._loaded, now, target.invocation.command[0], shell):
            raise SwapRefused(reason)
        files = {name: os.path.join(*key) for name, key in _changed_classes(self._loaded, now).items()}
        if not files:
            raise SwapRefused("no running class changed")
        try:
            with debugger() as jdi:
                assert isinstance(jdi, DapDebugger)
                stale = jdi.ask("redefineClasses", {"classes": files})["stillRunning"]
        except JadeError as refusal:
            raise SwapRefused(f"the JVM refused a hot swap: {refusal.cause}") from refusal
        if stale:
            raise SwapRefused(f"a changed method of {stale[0]} was running")
        self._loaded = now
        return list(files)


def _contents(folders: Sequence[str]) -> Contents:
    return {(root, os.path.relpath(path, root)): Path(path).read_bytes() for root, path in files_under(folders)}


def _changed_classes(before: Contents, after: Contents) -> dict[str, tuple[str, str]]:
    keys = (key for key in after if key in before and before[key] != after[key] and key[1].endswith(".class"))
    return {key[1].removesuffix(".class").replace("/", "."): key for key in keys}


def _obstacle(before: Contents, after: Contents, java: str, shell: Shell) -> str:
    """Why a swap, even if the JVM accepted it, would not give the program that the sources describe."""
    for key in sorted(before.keys() | after.keys()):
        if not key[1].endswith(".class") and before.get(key) != after.get(key):
            return f"the resource {key[1]} changed"
        if key not in after:
            return f"{key[1]} is gone"
    changed = _changed_classes(before, after)
    listings = _disassembled([each[key] for key in changed.values() for each in (before, after)], java, shell)
    for name, old, new in zip(changed, listings[::2], listings[1::2], strict=True):
        old_parts, new_parts = _start_up_parts(old, name), _start_up_parts(new, name)
        for part in old_parts:
            if old_parts[part] != new_parts[part]:
                return f"{part} of {name} changed"
    return ""


def _disassembled(classes: Sequence[bytes], java: str, shell: Shell) -> list[str]:
    if not classes:
        return []
    with tempfile.TemporaryDirectory() as scratch:
        for number, data in enumerate(classes):
            Path(scratch, f"{number}.class").write_bytes(data)
        javap = [str(Path(java).with_name("javap")), *(f"-J{option}" for option in QUICK_START), "-v", "-p"]
        output = shell.run([*javap, *(f"{number}.class" for number in range(len(classes)))], Path(scratch))
    return re.split(r"^Classfile ", output, flags=re.MULTILINE)[1:]


def _start_up_parts(listing: str, name: str) -> dict[str, list[str]]:
    """The parts of a class whose effect was had at start-up, without the numbers that any edit shifts."""
    # Joined strings and lambdas keep their constants in a table at the end.
    table = re.findall(r"^  \d+: .*\n(?:    .*\n)*", listing.partition("\nBootstrapMethods:\n")[2], re.MULTILINE)
    body = re.sub(
        r"InvokeDynamic #(\d+)",
        lambda use: " ".join(table[int(use[1])].split()[1:]) if int(use[1]) < len(table) else use[0],
        listing.partition("\n{\n")[2],
    )
    parts: dict[str, list[str]] = {"the static initialiser": [], "a constructor or field": [], "main": []}
    for signature, code in _MEMBER.findall(body.partition("\n}\n")[0] + "\n"):
        if signature == "static {}":
            parts["the static initialiser"].append(code)
        elif f" {name}(" in f" {signature}":
            parts["a constructor or field"].append(code)
        elif " void main(" in f" {signature}":
            parts["main"].append(code)
    parts["an annotation"] = [text for _, text in _ANNOTATIONS.findall(body)]
    return {
        part: [word for code in codes for word in _POSITIONS.sub("", code).split()] for part, codes in parts.items()
    }
