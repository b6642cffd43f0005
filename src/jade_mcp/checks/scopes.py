"""Plans for the tests of a file, a name, a change, or the last failures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from jade_mcp.checks.impact import ImpactFinder
from jade_mcp.checks.model import Plan, cause_and_step
from jade_mcp.checks.planning import Planner, uncommitted_paths
from jade_mcp.checks.project import Selection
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

    def named(self, file: str | None, name: str | None, args: Sequence[str] = ()) -> Plan:
        try:
            selections = self._selector.by_file_and_name(file, name)
            return self._planned(_merged(selections), args)
        except NotATest as error:
            if name:
                return Plan("tests", gaps=(cause_and_step(error),))
            plan = self.reaching({error.path: ()}, args=args)
            return replace(plan, notes=(f"{error.path} holds no tests, so those that reach it were chosen.",))
        except Unavailable as error:
            return Plan("tests", gaps=(cause_and_step(error),))

    def selected(self, selectors: Sequence[str], args: Sequence[str] = ()) -> Plan:
        """Each selector is a path, a `path::name` or a name. `args` are further options for the runner."""
        selections: list[Selection] = []
        gaps, notes = [], []
        for selector in dict.fromkeys(selectors):
            try:
                selections += self._selector.by_selector(selector)
            except NotATest as error:
                reaching = [] if "::" in selector else self._finder.of({error.path: ()}).selections
                selections += reaching
                if reaching:
                    notes.append(f"{error.path} holds no tests, so those that reach it were chosen.")
                else:
                    gaps.append(cause_and_step(error))
            except Unavailable as error:
                gaps.append(cause_and_step(error))
        plan = self._planned(_merged(selections), args) if selections else Plan("tests")
        return replace(plan, gaps=(*gaps, *plan.gaps), notes=(*notes, *plan.notes))

    def everything(self, args: Sequence[str]) -> Plan:
        if not args:
            return self._planner.check("tests")
        return self._planned(self._selector.everything(), args)

    def _planned(self, selections: Sequence[Selection], args: Sequence[str]) -> Plan:
        return self._planner.tests([replace(selection, args=tuple(args)) for selection in selections])

    def of_file(self, file: str, direct_only: bool, args: Sequence[str] = ()) -> Plan:
        """As if that file had changed."""
        return self.reaching({self._workspace.read(file).path: ()}, direct_only, args)

    def failed(self, args: Sequence[str] = ()) -> Plan:
        try:
            selections = self._selector.by_failures(self._verdicts.failing())
        except Unavailable as error:
            return Plan("tests", gaps=(cause_and_step(error),))
        if not selections:
            return Plan("tests", gaps=("no test is known to have failed. Run scope=all first.",))
        return replace(self._planned(selections, args), runs_every_known_failure=True)

    def uncommitted(self, direct_only: bool, args: Sequence[str] = ()) -> Plan:
        workspace, paths = self._workspace, uncommitted_paths(self._workspace)
        if not paths:
            return Plan("tests", gaps=("no file has changed, so no test was chosen. Run scope=all.",))
        changed: dict[str, Sequence[str]] = dict.fromkeys(paths, ())
        for path in paths if len(paths) <= _FILES_WITH_SYMBOLS and not workspace.git.problem else ():
            committed, now = workspace.git.show("HEAD", path), workspace.peek(path)
            if committed and now and b"\0" not in committed:
                changed[path] = symbols_changed(Source.from_bytes(path, committed), now)
        return self.reaching(changed, direct_only, args)

    def reaching(
        self, changed: Mapping[str, Sequence[str]], direct_only: bool = False, args: Sequence[str] = ()
    ) -> Plan:
        impact = self._finder.of(changed, direct_only)
        if not impact.selections:
            what = next(iter(changed)) if len(changed) == 1 else "the changed files"
            wider = "impact" if direct_only else "all"
            verb = "directly uses" if direct_only else "is known to reach"
            return Plan("tests", gaps=(f"no test {verb} {what}, so none ran. Try run_tests with scope={wider}.",))
        notes = tuple(f"no test is known to reach {path}" for path in impact.unreached[:_NAMED_UNREACHED])
        plan = self._planned(impact.selections, args)
        return replace(plan, reasons=tuple(impact.reasons.items()), notes=plan.notes + notes)


def _merged(selections: Sequence[Selection]) -> list[Selection]:
    """As few runs as select the same tests: a project's whole files share one, as do the names in the same files."""
    whole = {path for each in selections if not each.names and each.named for path in each.files}
    merged: dict[object, Selection] = {}
    for each in selections:
        if each.files and whole.issuperset(each.files) and (each.names or not each.named):
            continue
        key = (each.project, each.named, each.files if each.names else bool(each.files))
        first = merged.get(key, each)
        files, names = (tuple(dict.fromkeys(both)) for both in (first.files + each.files, first.names + each.names))
        merged[key] = replace(each, files=files, names=names, doc_tests=not names, longer=first.longer or each.longer)
    return list(merged.values())


def symbols_changed(before: Source | None, after: Source | None) -> list[str]:
    if before is None or after is None:
        return []
    return [name for _, name in changed_symbols(after.path, before.text, after.text)]
