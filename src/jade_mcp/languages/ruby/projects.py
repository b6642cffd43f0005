"""Ruby projects, with RSpec or minitest."""

from collections.abc import Iterator

from jade_mcp.checks.impact import ByName
from jade_mcp.checks.project import Project, Runner, Script
from jade_mcp.checks.toolchain import Toolchain
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.ruby.minitest import Minitest
from jade_mcp.languages.ruby.reports import read_minitest_log, read_rspec_log
from jade_mcp.languages.ruby.rspec import RSpec
from jade_mcp.platform.paths import joined

_MANIFESTS = ("Gemfile", ".rspec", "Rakefile")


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
TOOLCHAIN = Toolchain([find_ruby], _Constants(), log_readers=[read_rspec_log, read_minitest_log], missing=_MISSING)
