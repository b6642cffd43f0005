"""AVA. Its log is read."""

import re
from pathlib import Path

from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Selection
from jade_mcp.checks.tree import Tree
from jade_mcp.languages.node.runner import NodeRunner

_IGNORED = re.compile(r"(?:^|/)(?:_(?!_tests__/)|helpers?/|fixtures?/)")


class Ava(NodeRunner):
    """Runs AVA, which selects by a title with wildcards."""

    name = program = "ava"
    config_stems = ("ava.config",)
    test_folders = ("test", "tests", "__tests__")
    dropped_options = ("-w", "--tap")

    def is_test(self, path: str, tree: Tree) -> bool:
        return not _IGNORED.search(path) and super().is_test(path, tree)

    def step(self, selection: Selection, tree: Tree, scratch: Path) -> Step:
        texts = [tree.text(path) for path in selection.files]
        words = self.targets(selection).copy()
        for name in selection.names:
            whole = any(re.search(rf"""\b(?:test|it)[\w.]*\(\s*['"`]{re.escape(name)}['"`]""", text) for text in texts)
            words.append(f"--match={name}" if whole and not name.startswith("!") else f"--match=*{name}*")
        argv = [*self.options, *words]
        return Step(argv, selection.folder, abridged("ava", words))
