"""Packages in `node_modules`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from jade_mcp.index.dependencies import Dependency, Dependent, Ecosystem
from jade_mcp.platform.paths import is_under


def names(project: Dependent) -> Iterator[str]:
    for modules in _module_folders(project):
        for manifest in (*modules.glob("*/package.json"), *modules.glob("@*/*/package.json")):
            yield manifest.parent.relative_to(modules).as_posix()


def locate(project: Dependent, name: str) -> Dependency | None:
    if not re.fullmatch(r"(@\w[\w.-]*/)?\w[\w.-]*", name):
        return None
    for modules in _module_folders(project):
        folder = (modules / name).resolve()
        # Package managers link within the project or into a store; a link to anywhere else is not a dependency.
        if not is_under(folder, project.root) and "node_modules" not in folder.parts:
            continue
        try:
            version = json.loads((folder / "package.json").read_bytes()).get("version", "")
        except (OSError, ValueError, AttributeError):
            continue
        return Dependency(name, str(version), folder)
    return None


def providing(project: Dependent, module: str) -> Dependency | None:
    return locate(project, "/".join(module.split("/")[: 2 if module.startswith("@") else 1]))


def _module_folders(project: Dependent) -> list[Path]:
    homes = [project.root, *((project.root / path).parent for path, _ in project.manifests("package.json"))]
    return [home / "node_modules" for home in dict.fromkeys(homes) if (home / "node_modules").is_dir()]


ECOSYSTEM = Ecosystem("node_modules", "typescript", names, locate, providing)
