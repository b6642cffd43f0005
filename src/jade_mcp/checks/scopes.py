"""Plans for the tests of a file, a name, a change, or the last failures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from jade_mcp.checks.impact import ImpactFinder
from jade_mcp.checks.model import Plan
from jade_mcp.checks.planning import Planner, cause_and_step, uncommitted_paths
from jade_mcp.checks.selection import NotATest, Selector
from jade_mcp.checks.verdicts import Verdicts
from jade_mcp.errors import Unavailable
from jade_mcp.index.symbols import changed_symbols
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.workspace import Workspace

_FILES_WITH_SYMBOLS = 20
_NAMED_UNREACHED = 3


@dataclass
class TestScopes:
    """Plans the tests of each scope that `run_tests` offers."""

    _workspace: Workspace
    _planner: Planner
    _selector: Selector
    _finder: ImpactFinder
    _verdicts: Verdicts

    def named(self, file: str | None, name: str | None) -> Plan:
        try:
            selections = self._selector.by_file_and_name(file, name)
            return self._planner.tests([replace(chosen, doc_tests=not chosen.names) for chosen in selections])
        except NotATest as error:
            if name:
                return Plan("tests", gaps=(cause_and_step(error),))
            plan = self.reaching({error.path: ()})
            return replace(plan, notes=(f"{error.path} holds no tests, so those that reach it were chosen.",))
        except Unavailable as error:
            return Plan("tests", gaps=(cause_and_step(error),))

    def of_file(self, file: str, direct_only: bool) -> Plan:
        """As if that file had changed."""
        return self.reaching({self._workspace.read(file).path: ()}, direct_only)

    def failed(self) -> Plan:
        try:
            selections = self._selector.by_failures(self._verdicts.failing())
        except Unavailable as error:
            return Plan("tests", gaps=(cause_and_step(error),))
        if not selections:
            return Plan("tests", gaps=("no test is known to have failed. Run scope=all first.",))
        return replace(self._planner.tests(selections), runs_every_known_failure=True)

    def uncommitted(self, direct_only: bool) -> Plan:
        workspace, paths = self._workspace, uncommitted_paths(self._workspace)
        if not paths:
            return Plan("tests", gaps=("no file has changed, so no test was chosen. Run scope=all.",))
        changed: dict[str, Sequence[str]] = dict.fromkeys(paths, ())
        for path in paths if len(paths) <= _FILES_WITH_SYMBOLS and not workspace.git.problem else ():
            committed, now = workspace.git.show("HEAD", path), workspace.peek(path)
            if committed and now and b"\0" not in committed:
                changed[path] = symbols_changed(Source.from_bytes(path, committed), now)
        return self.reaching(changed, direct_only)

    def reaching(self, changed: Mapping[str, Sequence[str]], direct_only: bool = False) -> Plan:
        impact = self._finder.of(changed, direct_only)
        if not impact.selections:
            what = next(iter(changed)) if len(changed) == 1 else "the changed files"
            wider = "impact" if direct_only else "all"
            verb = "directly uses" if direct_only else "is known to reach"
            return Plan("tests", gaps=(f"no test {verb} {what}, so none ran. Try run_tests with scope={wider}.",))
        notes = tuple(f"no test is known to reach {path}" for path in impact.unreached[:_NAMED_UNREACHED])
        plan = self._planner.tests(impact.selections)
        return replace(plan, reasons=tuple(impact.reasons.items()), notes=plan.notes + notes)


def symbols_changed(before: Source | None, after: Source | None) -> list[str]:
    if before is None or after is None:
        return []
    return [name for _, name in changed_symbols(after.path, before.text, after.text)]
