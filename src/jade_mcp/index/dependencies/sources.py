"""Finding a dependency by name, in whichever ecosystem has it."""

from collections.abc import Callable, Sequence
from functools import cache

from jade_mcp.errors import Advice, JadeError, NotFound, did_you_mean
from jade_mcp.index.dependencies.model import PREFIX, Dependency, Dependent, Ecosystem
from jade_mcp.workspace.source import Source


class DependencySources:
    """Opens the project's dependencies. `ecosystems` is called when one is asked for, so none loads before."""

    def __init__(self, project: Dependent, ecosystems: Callable[[], Sequence[Ecosystem]]) -> None:
        self._project = project
        self._ecosystems = cache(ecosystems)

    def open(self, name: str) -> Dependency:
        name = name.strip().removeprefix(PREFIX).rstrip("/")
        if found := self.lookup(name):
            return found
        raise self._unknown(name)

    def lookup(self, name: str) -> Dependency | None:
        return next((found for each in self._ecosystems() if (found := each.locate(self._project, name))), None)

    def providing(self, language: str, module: str) -> Dependency | None:
        """The dependency that an import of `module` in this language reaches."""
        ecosystem = next((each for each in self._ecosystems() if each.language == language), None)
        return ecosystem.providing(self._project, module) if ecosystem else None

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
        known = {each for ecosystem in self._ecosystems() for each in ecosystem.names(self._project)}
        return NotFound(
            f"no dependency {name} is installed for this project{did_you_mean(name, sorted(known))}",
            f"Jade reads {', '.join(each.place for each in self._ecosystems())}.",
        )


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
