"""sbt. It selects suites; selecting one test in a suite differs with each framework."""

import re
from collections.abc import Iterator

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Results, Run, Step, abridged
from jade_mcp.checks.places import Locator
from jade_mcp.checks.project import Project, Selection, build_scripts
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.checks.tree import Tree
from jade_mcp.errors import Unavailable
from jade_mcp.languages.jvm.reports import read_junit, written_by
from jade_mcp.languages.jvm.runner import JvmRunner, qualified_class, split_options
from jade_mcp.platform.paths import is_under, joined

# How each framework is told to run the tests whose title holds some text.
_TITLE_FILTERS = (("scalatest", '-z "{}"'), ("munit", '"--tests=.*\\\\Q{}\\\\E.*"'), ("specs2", 'ex "{}"'))


class Sbt(JvmRunner):
    """Runs sbt's `test` or `testOnly`."""

    name = "sbt"
    starts = r"(?:\S*/)?sbt(?= .*test)"

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        suites = [qualified_class(path, tree) for path in selection.files]
        commands = [self._by_name(name, suites, selection, tree) for name in selection.names]
        commands = commands or ["testOnly " + " ".join(suites) if suites else "test"]
        argv = [environments.program("sbt", selection.folder, selection.start.env), "-batch", "-no-colors"]
        argv += ["-Dsbt.server.autostart=false", *split_options(selection, "-mem|-java-home")[0]]
        return [Step([*argv, task], selection.folder, abridged("sbt", [task]), read=_read) for task in commands]

    def _by_name(self, name: str, suites: list[str], selection: Selection, tree: Tree) -> str:
        if re.search(r'[";\\\n]', name):
            raise Unavailable(f"sbt cannot be given {name!r}", "Send a part of it without quotes or semicolons.")
        if re.fullmatch(r"(?:[a-z]\w*\.)*[A-Z][\w*]*", name):
            return f"testOnly {name} *.{name}"
        if in_suite := re.fullmatch(r"([A-Z]\w*)\.(.+)", name):
            suites, name = [in_suite[1], f"*.{in_suite[1]}"], in_suite[2]
        build = " ".join(tree.text(path) for path in tree.under(selection.folder, (".sbt", "Dependencies.scala")))
        for framework, option in _TITLE_FILTERS:
            if framework in build:
                return f"testOnly {' '.join(suites) or '*'} -- {option.format(name)}"
        raise Unavailable("sbt selects a single test only with ScalaTest, MUnit or specs2", "Send the suite's name.")


def _read(run: Run) -> Results | None:
    tree, folder = run.locator.tree, run.locator.folder
    modules = {f"/{path}".partition("/src/")[0][1:] for path in tree.paths if "/src/test/" in f"/{path}"}
    folders = [tree.root / module / "target" / "test-reports" for module in modules if is_under(module, folder)]
    return read_junit(written_by(run, (path for reports in folders for path in reports.glob("*.xml"))), run.locator)


def _read_log(output: str, locator: Locator) -> Results | None:
    pattern = r"^\[\w+\] (?:Passed|Failed|Error): Total \d+, Failed (\d+), Errors (\d+), Passed (\d+)"
    summaries = [(int(a) + int(b), int(c)) for a, b, c in re.findall(pattern, output, re.MULTILINE)] or [
        (int(failed), int(passed))
        for passed, failed in re.findall(r"^\[info\] Tests: succeeded (\d+), failed (\d+)", output, re.MULTILINE)
    ]
    if not summaries and not re.search(r"^\[info\] No tests (to run|were executed)", output, re.MULTILINE):
        return None
    return Results(sum(passed for _, passed in summaries), sum(failed for failed, _ in summaries))


def find_sbt(tree: Tree) -> Iterator[Project]:
    for folder in tree.outermost("build.sbt"):
        manifest = joined(folder, "build.sbt")
        scripts = build_scripts(manifest, "sbt", "-batch compile", "-batch Test/compile")
        yield Project(folder, "scala", manifest, scripts, Sbt())


TOOLCHAIN = Toolchain([find_sbt], log_readers=[_read_log])
