"""What Maven or Gradle said about a build. Paths are absolute."""

from dataclasses import dataclass, field
from pathlib import Path

from jade_mcp.platform.paths import is_under


@dataclass(frozen=True)
class Unit:
    """One source set. A classpath entry is a jar, or the `output` of another unit."""

    output: str  # where the build tool puts its classes
    sources: list[str]
    resources: list[str]
    compile_path: list[str]
    run_path: list[str]
    options: list[str]
    built: list[str] = field(default_factory=list)  # other folders that the build tool fills


@dataclass(frozen=True)
class Module:
    """`obstacle` says why only the build tool can compile it; `test_obstacle`, why only it can run its tests."""

    folder: str
    main: Unit
    test: Unit
    obstacle: str = ""
    test_obstacle: str = ""
    framework: str = ""  # JUnit5, JUnit4 or TestNG
    java_home: str = ""
    listed: bool = True  # if not, it has an obstacle, and its classpaths were not asked for


@dataclass(frozen=True)
class Build:
    """The modules of one Maven or Gradle build."""

    tool: str
    folder: str
    modules: list[Module]

    def module_of(self, path: Path) -> Module | None:
        holders = (each for each in self.modules if is_under(path, *each.main.sources, *each.test.sources))
        return next(holders, None)

    def upstream(self, unit: Unit) -> list[tuple[Module, Unit]]:
        """The unit and all that it needs, each after its own needs."""
        owners = {each.output: (module, each) for module in self.modules for each in (module.main, module.test)}
        ordered: list[tuple[Module, Unit]] = []

        def visit(output: str) -> None:
            if found := owners.pop(output, None):
                for entry in (*found[1].compile_path, *found[1].run_path):
                    visit(entry)
                ordered.append(found)

        visit(unit.output)
        return ordered
