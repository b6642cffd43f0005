"""Finding a dependency by name, in whichever ecosystem has it."""

import posixpath
from pathlib import Path

from jade_mcp.errors import Advice, JadeError, NotFound, did_you_mean
from jade_mcp.index.dependencies.model import PREFIX, Dependency, Dependent
from jade_mcp.index.layout import Layout
from jade_mcp.languages.go import dependencies as go
from jade_mcp.languages.jvm import dependencies as maven
from jade_mcp.languages.node import dependencies as node
from jade_mcp.languages.python import dependencies as python
from jade_mcp.languages.rust import dependencies as cargo
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.workspace import Workspace

_ECOSYSTEMS = (go, cargo, node, maven, python)
_BY_LANGUAGE = {"go": (go, "/"), "rust": (cargo, "::"), "typescript": (node, "/"), "python": (python, ".")}
_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt")


class DependencySources:
    def __init__(self, workspace: Workspace, layout: Layout, programs: Programs) -> None:
        self._layout = layout
        self._programs = programs
        self._project = Dependent(workspace.root, layout.manifests, self._interpreters)

    def open(self, name: str) -> Dependency:
        name = name.strip().removeprefix(PREFIX).rstrip("/")
        if found := self.lookup(name):
            return found
        raise self._unknown(name)

    def lookup(self, name: str) -> Dependency | None:
        return next((found for each in _ECOSYSTEMS if (found := each.locate(self._project, name))), None)

    def providing(self, language: str, module: str) -> Dependency | None:
        """The dependency that an import of `module` in this language reaches."""
        if language == "java":
            return maven.providing(self._project, module)
        if language not in _BY_LANGUAGE:
            return None
        ecosystem, separator = _BY_LANGUAGE[language]
        parts = module.split(separator)
        # A Go module's path may have any length; the others' names are one part, or two with a scope.
        lengths = range(len(parts), 1, -1) if language == "go" else [2 if module.startswith("@") else 1]
        names = (separator.join(parts[:length]) for length in lengths)
        return next((found for name in names if (found := ecosystem.locate(self._project, name))), None)

    def split(self, label: str) -> tuple[Dependency, str]:
        """`dep:<name>/<path>` as the dependency and the path in it. A name may hold slashes too."""
        parts = label.removeprefix(PREFIX).split("/")
        for length in range(len(parts), 0, -1):
            if found := self.lookup("/".join(parts[:length])):
                return found, "/".join(parts[length:])
        raise self._unknown(parts[0])

    def read(self, label: str) -> tuple[Dependency, Source]:
        dependency, path = self.split(label)
        return dependency, source_in(dependency, path)

    def _unknown(self, name: str) -> JadeError:
        known = {each for ecosystem in _ECOSYSTEMS for each in ecosystem.names(self._project)}
        return NotFound(
            f"no dependency {name} is installed for this project{did_you_mean(name, sorted(known))}",
            "Jade reads the virtual environment, node_modules, the Go and cargo caches and Maven sources jars.",
        )

    def _interpreters(self) -> list[Path]:
        folders = [posixpath.dirname(path) for name in _PYTHON_MANIFESTS for path, _ in self._layout.manifests(name)]
        found = (self._programs.python(folder) for folder in dict.fromkeys(["", *folders]))
        return list(dict.fromkeys(interpreter for interpreter in found if interpreter))


def source_in(dependency: Dependency, path: str) -> Source:
    data = dependency.read(path)
    if data is None:
        ending = [each for each in dependency.paths if each.endswith(f"/{path}") or path.endswith(f"/{each}")]
        hint = f" (did you mean {max(ending, key=len)}?)" if ending else did_you_mean(path, dependency.paths)
        raise NotFound(
            f"{dependency.title} has no file {path or 'given'}{hint}",
            Advice(f"grep with dependency={dependency.name} searches all its files.", "grep"),
        )
    return Source.from_bytes(dependency.label(path), data)
