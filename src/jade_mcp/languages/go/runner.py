"""go test. It runs packages, so a file is scoped by the names of the tests in it."""

import posixpath
import re

from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Runner, Selection, Toolbox
from jade_mcp.checks.tree import Tree
from jade_mcp.errors import Unavailable
from jade_mcp.languages.go.reports import GoEvents
from jade_mcp.platform.paths import relative

_TEST = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)


def _literal(name: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", name.replace(" ", "_"))


class GoTest(Runner):
    name = "go"
    suffixes = (".go",)

    def is_test(self, path: str, tree: Tree) -> bool:
        return path.endswith("_test.go") and "/testdata/" not in f"/{path}"

    def steps(self, selection: Selection, tree: Tree, toolbox: Toolbox) -> list[Step]:
        folder = selection.folder
        packages = sorted({posixpath.dirname(path) for path in selection.files})
        arguments = [f"./{relative(package, folder)}".removesuffix("/.") for package in packages] or ["./..."]
        shown = abridged("go test", arguments)
        if pattern := self._pattern(selection, packages, tree):
            arguments += ["-run", pattern]
            shown = (
                abridged(f"{shown} -run", [pattern]) if selection.names else abridged("go test", selection.arguments)
            )
        declared = re.search(r'^module\s+"?([^\s"]+)', tree.text(folder, "go.mod"), re.MULTILINE)
        events = GoEvents(min((name.count("/") for name in selection.names), default=0))
        return [
            Step(
                [toolbox.program("go", folder), "test", "-json", "-count=1", *arguments],
                folder,
                shown,
                read=lambda run: events.results(run.locator, declared[1] if declared else ""),
                decoder=events,
            )
        ]

    def _pattern(self, selection: Selection, packages: list[str], tree: Tree) -> str:
        in_packages = {path for path in tree.under("", "_test.go") if posixpath.dirname(path) in packages}
        if not selection.names and in_packages <= set(selection.files):
            return ""
        known = [name for path in selection.files for name in _TEST.findall(tree.text(path)) if name != "TestMain"]
        if not selection.names:
            if not known:
                raise Unavailable(f"{selection.files[0]} declares no test", "Name its folder to run the package.")
            return f"^({'|'.join(known)})$"
        patterns = []
        for name in selection.names:
            test, *subtests = name.split("/")
            matching = [test] if test in known else [other for other in known if test in other] or [test]
            top = _literal(matching[0]) if len(matching) == 1 else f"({'|'.join(matching)})"
            patterns.append("/".join(f"^{part}$" for part in (top, *map(_literal, subtests))))
        return "|".join(patterns)
