"""Asks Gradle what a build is made of, and judges whether Jade can reproduce it."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jade_mcp.languages.java.fastpath.model import Build, Module, Unit
from jade_mcp.languages.java.fastpath.tool import HELPERS, Shell

_MAIN_TASKS = {"compileJava", "processResources", "classes"}
_STANDARD_TASKS = _MAIN_TASKS | {"compileTestJava", "processTestResources", "testClasses"}
_OBSTACLES = {
    "processors": "it runs annotation processors",
    "filtered": "it filters sources",
    "reshaped": "it filters resources",
    "customised": "it adds actions to compiling",
}
Described = Mapping[str, Any]


def describe(gradle: Sequence[str], folder: Path, scratch: Path, shell: Shell) -> Build:
    options = ["--quiet", "--no-daemon", "-Dorg.gradle.configuration-cache=false", "--project-cache-dir", str(scratch)]
    output = shell.run([*gradle, *options, "--init-script", HELPERS / "describe.gradle", "jadeDescribe"], folder)
    projects = [json.loads(line[5:]) for line in output.split("\n") if line.startswith("jade:{")]
    # A sibling shows on a classpath as its jar or as its folders.
    outputs = {project["jar"]: project["main"]["output"] for project in projects}
    for unit in (project[scope] for project in projects for scope in ("main", "test")):
        outputs |= dict.fromkeys(unit["built"], unit["output"])
    return Build("Gradle", str(folder), [_module(project, outputs) for project in projects])


def _module(project: Described, outputs: Mapping[str, str]) -> Module:
    main, test = _unit(project["main"], outputs, []), _unit(project["test"], outputs, project["launcher"])
    obstacles = [f"the task {name} runs before the tests" for name in sorted({*project["before"]} - _STANDARD_TASKS)]
    obstacles += [text for key, text in _OBSTACLES.items() if project["main"][key] or project["test"][key]]
    known = set(outputs.values())
    for entry in (*main.compile_path, *test.compile_path, *test.run_path):
        if entry not in known and (not os.path.isfile(entry) or "/build/libs/" in entry):
            obstacles.append(f"Gradle builds {os.path.basename(entry)} for it")
    obstacle = next(iter(obstacles), "")
    test_obstacle = next((f"the test task sets {name}" for name in project["settings"]), "")
    return Module(project["folder"], main, test, obstacle, test_obstacle, project["framework"], project["javaHome"])


def _unit(unit: Described, outputs: Mapping[str, str], extras: list[str]) -> Unit:
    def entries(key: str) -> list[str]:
        return [each for each in dict.fromkeys(outputs.get(one, one) for one in unit[key]) if each != unit["output"]]

    compile_path, run_path = entries("compilePath"), entries("runPath") + extras
    built = [each for each in unit["built"] if each != unit["output"]]
    return Unit(unit["output"], unit["sources"], unit["resources"], compile_path, run_path, unit["options"], built)
