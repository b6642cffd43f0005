"""Minitest. It has no report, so its log is read."""

import posixpath
import re

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Runner, Selection
from jade_mcp.checks.tree import Tree, as_argument
from jade_mcp.languages.ruby.rspec import through_bundler

_LOAD_THEN_RUN = "ARGV.shift(Integer(ARGV.shift)).each { |file| require File.expand_path(file) }"


class Minitest(Runner):
    """Loads the test files into one Ruby process."""

    name = "minitest"
    suffixes = (".rb",)

    def is_test(self, path: str, tree: Tree) -> bool:
        name = posixpath.basename(path)
        return bool(re.fullmatch(r"test_(?!helper\.).*\.rb|.*_test\.rb", name)) and "test/" in path

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        folder = selection.folder
        files = selection.files or [path for path in tree.under(folder, ".rb") if self.is_test(path, tree)]
        argv, shown = through_bundler("ruby", folder, tree, environments)
        names = "|".join(re.escape(name).replace("\\ ", "[ _]") for name in selection.names)
        filters = [f"--name=/{names}/"] if names else []
        argv += ["-Ilib", "-Itest", "-e", _LOAD_THEN_RUN, "--", str(len(files))]
        argv += [*(as_argument(path, folder) for path in files), *filters]
        return [Step(argv, folder, abridged(f"{shown} -Itest", [*(selection.arguments or ["test/"]), *filters]))]
