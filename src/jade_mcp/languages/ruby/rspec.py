"""RSpec."""

import json
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Failure, Results, Run, Step, abridged
from jade_mcp.checks.project import Runner, Selection
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.ruby.reports import ruby_places


def through_bundler(program: str, folder: str, tree: Tree, environments: Environments) -> tuple[list[str], str]:
    """How to start a Ruby program with the project's gems, and how to show that."""
    if tree.has(folder, "Gemfile"):
        return [environments.program("bundle", folder), "exec", program], f"bundle exec {program}"
    return [environments.program(program, folder)], program


class RSpec(Runner):
    """Runs RSpec, and reads its JSON report."""

    name = "rspec"
    suffixes = (".rb",)

    def is_test(self, path: str, tree: Tree) -> bool:
        return path.endswith("_spec.rb")

    def settings(self, folder: str, tree: Tree) -> str:
        return tree.text(folder, ".rspec")

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        scratch = environments.new_scratch()
        report = scratch / "report.json"
        argv, shown = through_bundler("rspec", selection.folder, tree, environments)
        words = [*selection.arguments, *(f"--example={name}" for name in selection.names)]
        argv += ["--format", "progress", "--format", "json", "--out", str(report), *words]
        return [
            Step(argv, selection.folder, abridged(shown, words), read=lambda run: _read(report, run), scratch=scratch)
        ]


def _read(report: Path, run: Run) -> Results | None:
    try:
        document = json.loads(report.read_bytes())
    except (OSError, ValueError):
        return None
    results = Results()
    for example in document["examples"]:
        results.passed += example["status"] == "passed"
        results.skipped += example["status"] == "pending"
        if example["status"] == "failed":
            error = example["exception"]
            kind = "" if error["class"].startswith("RSpec::") else f"{error['class']}: "
            places = ruby_places("\n".join(error["backtrace"] or ()), run.locator)
            places = places or run.locator.places([(example["file_path"], example["line_number"])])
            file = run.locator.path(example["id"].rpartition("[")[0])
            results.fail(Failure(kind + error["message"], places, example["full_description"], file))
    for message in document.get("messages", ()):
        if "error occurred" in message or "While loading" in message:
            results.failures.append(Failure(message.partition("\n# ")[0], ruby_places(message, run.locator)))
    return results
