"""Ruby projects, and their runners: RSpec and minitest."""

import fnmatch
import posixpath
import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.impact import ByName
from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Project, Runner, Script, Selection
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.checks.tree import Tree, as_argument
from jade_mcp.languages.ruby.reports import read_minitest_log, read_rspec_log, read_rspec_report
from jade_mcp.platform.paths import is_under, joined

_LOAD_THEN_RUN = "ARGV.shift(Integer(ARGV.shift)).each { |file| require File.expand_path(file) }"
_TAKES_A_VALUE = re.compile(
    r"-[IrftoeEPO]|--(?:require|format|tag|out|example|(?:exclude-)?pattern|order|seed|default-path)"
)
_BRACES = re.compile(r"([^,{]*)(?:\{([^}]*)\})?([^,]*)")
_MANIFESTS = ("Gemfile", ".rspec", "Rakefile")


def _through_bundler(
    program: str, selection: Selection, tree: Tree, environments: Environments
) -> tuple[list[str], str]:
    """How to start a Ruby program with the project's gems, and how to show that."""
    folder, env = selection.folder, selection.start.env
    if tree.has(folder, "Gemfile"):
        return [environments.program("bundle", folder, env), "exec", program], f"bundle exec {program}"
    return [environments.program(program, folder, env)], program


def _is_taken(path: str, paths: list[str], settings: str) -> bool:
    """RSpec runs any file that it is given, so its patterns are applied here."""
    left_out = ",".join(re.findall(r"""--exclude-pattern[ =]["']?([^"'\s]+)""", settings))
    # Braces hold alternatives, each of which may be a pattern.
    patterns = [
        f"{before}{each}{after}" for before, inner, after in _BRACES.findall(left_out) for each in inner.split(",")
    ]
    excluded = any(fnmatch.fnmatch(path, "*" + each.replace("**/", "*")) for each in patterns if each)
    return not excluded and is_under(path, *(posixpath.normpath(each) for each in paths or [_default_path(settings)]))


def _default_path(settings: str) -> str:
    return next(iter(re.findall(r"--default-path[ =](\S+)", settings)), "spec")


class RSpec(Runner):
    """Runs RSpec, and reads its JSON report."""

    name = "rspec"
    starts = r"(?:bundle exec )?(?:(?:\S*/)?rspec|(?:bin/)?rake(?: spec| test|$))"
    suffixes = (".rb",)

    def is_test(self, path: str, tree: Tree) -> bool:
        return path.endswith("_spec.rb")

    def settings(self, folder: str, tree: Tree) -> str:
        return tree.text(folder, ".rspec")

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        scratch = environments.new_scratch()
        report = scratch / "report.json"
        argv, shown = _through_bundler("rspec", selection, tree, environments)
        given = list(selection.start.arguments) if "rspec" in " ".join(selection.start.program) else []
        paths = [
            word for before, word in pairwise(["", *given]) if not _TAKES_A_VALUE.fullmatch(before) and word[:1] != "-"
        ]
        settings = " ".join([tree.text(selection.folder, ".rspec"), *given])
        files = [path for path in selection.arguments if selection.named or _is_taken(path, paths, settings)]
        if selection.files and not files:
            return []
        words = [*(files or paths), *(f"--example={name}" for name in selection.names)]
        words += [*(word for word in given if word not in paths), *selection.args]
        argv += ["--format", "progress", "--format", "json", "--out", str(report), *words]
        read = partial(read_rspec_report, report)
        return [Step(argv, selection.folder, abridged(shown, words), read=read, scratch=scratch)]


class Minitest(Runner):
    """Loads the test files into one Ruby process. It has no report, so its log is read."""

    name = "minitest"
    starts = r"(?:bundle exec )?(?:bin/)?(?:rake(?: test|$)|rails test)"
    suffixes = (".rb",)

    def is_test(self, path: str, tree: Tree) -> bool:
        name = posixpath.basename(path)
        return bool(re.fullmatch(r"test_(?!helper\.).*\.rb|.*_test\.rb", name)) and "test/" in path

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        folder = selection.folder
        files = selection.files or [path for path in tree.under(folder, ".rb") if self.is_test(path, tree)]
        argv, shown = _through_bundler("ruby", selection, tree, environments)
        names = "|".join(re.escape(name).replace("\\ ", "[ _]") for name in selection.names)
        filters = [f"--name=/{names}/"] if names else []
        argv += ["-Ilib", "-Itest", "-e", _LOAD_THEN_RUN, "--", str(len(files))]
        argv += [*(as_argument(path, folder) for path in files), "--verbose", *filters, *selection.args]
        paths = [as_argument(path, folder) for path in files]
        loads = [*(f"-r./{path}" for path in paths), "-e", "", "--"] if paths[1:] else paths
        return [Step(argv, folder, abridged(f"{shown} -Ilib -Itest", [*loads, *filters, *selection.args]))]


def find_ruby(tree: Tree) -> Iterator[Project]:
    for folder in tree.folders_with(*_MANIFESTS):
        manifest = next(joined(folder, name) for name in _MANIFESTS if tree.has(folder, name))
        runner: Runner | None = None
        if tree.under(joined(folder, "spec"), "_spec.rb"):
            runner = RSpec()
        elif tree.under(joined(folder, "test"), ".rb"):
            runner = Minitest()
        scripts = {}
        if tree.has(folder, ".rubocop.yml") and tree.has(folder, "Gemfile"):
            scripts["lint"] = Script("bundle exec rubocop --format emacs", joined(folder, ".rubocop.yml"), "bundle")
        if runner or scripts:
            yield Project(folder, "ruby", manifest, scripts, runner)


class _Constants(ByName):
    suffixes = (".rb",)
    nested_classes = True
    starts_programs = r"\bOpen3\b"
    loads_by_name = r"\bDir(\[|\.glob)"


_MISSING = (r"^bundler: command not found: (\S+)", r"^Could not find gem '(\S+?)[' ]")
TOOLCHAIN = Toolchain(
    [find_ruby],
    _Constants(),
    log_readers=[read_rspec_log, read_minitest_log],
    missing=_MISSING,
    checkers=r"(?:bundle exec )?(?:rubocop|standardrb)",
)
