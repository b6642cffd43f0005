"""go test, and builds for a debugger. Go runs packages, so a file is scoped by the names of the tests in it."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Results, Run, Step, abridged
from jade_mcp.checks.project import Runner, Selection
from jade_mcp.checks.tree import Tree
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.errors import BadArgument, Unavailable
from jade_mcp.languages.go.reports import SUITE_METHOD, GoEvents, read_go_log
from jade_mcp.platform.paths import is_under, joined, relative

_TEST = re.compile(r"^func ((?:Test|Example|Fuzz)\w*)\(", re.MULTILINE)
_TEST_BODY = re.compile(r"^func (Test\w*)\((.*\}$|(?s:.*?)^\})", re.MULTILINE)
_TAKES_A_VALUE = re.compile(
    r"p|o|tags|count|timeout|parallel|cpu|shuffle|vet|exec|mod(?:file)?|overlay|pgo|\w+flags|\w+profile|cover(?:mode|pkg)"
    r"|bench(?:time)?|fuzz(?:time)?|list|outputdir|trace|toolexec|build(?:mode)|compiler"
)
# A file whose name ends in one of these is built only for that system or processor.
SYSTEMS = "aix|android|darwin|dragonfly|freebsd|illumos|ios|js|linux|netbsd|openbsd|plan9|solaris|wasip1|windows"
PROCESSORS = r"386|amd64|arm|arm64|loong64|mips\w*|ppc64(?:le)?|riscv64|s390x|wasm"
PLATFORM_SUFFIX = rf"_(?:{SYSTEMS}|{PROCESSORS})"
_FOR_A_PLATFORM = re.compile(rf"{PLATFORM_SUFFIX}_test\.go$")


def module_path(folder: str, tree: Tree) -> str:
    declared = re.search(r'^module\s+"?([^\s"]+)', tree.text(folder, "go.mod"), re.MULTILINE)
    return declared[1] if declared else ""


def _literal(name: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", name.replace(" ", "_"))


@dataclass
class _Options:
    """What follows `go test`: flags, packages, and the words for the test binary."""

    flags: list[str] = field(default_factory=list)
    packages: list[str] = field(default_factory=list)
    filters: dict[str, str] = field(default_factory=dict)  # by `run` and `skip`
    for_binary: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, selection: Selection) -> "_Options":
        options = cls()
        for words in map(iter, (selection.start.arguments, selection.args)):
            for word in words:
                name, equals, value = word.lstrip("-").removeprefix("test.").partition("=")
                if not word.startswith("-"):
                    options.packages.append(word)
                elif name == "args":
                    options.for_binary += [word, *words]
                elif name in ("run", "skip"):
                    options.filters[name] = value if equals else next(words, "")
                elif name == "C" and not equals:
                    next(words, "")
                elif not equals and _TAKES_A_VALUE.fullmatch(name):
                    options.flags += [word, next(words, "")]
                elif name not in ("json", "v", "C"):
                    options.flags.append(word)
        return options

    def takes(self, package: str, folder: str, module_folder: str, module: str) -> bool:
        names = (f"./{relative(package, folder)}".removesuffix("/."), joined(module, relative(package, module_folder)))
        patterns = (re.escape(each.rstrip("/")).replace(r"/\.\.\.", "(?:/.*)?") for each in self.packages or ["."])
        return any(re.fullmatch(pattern, name) for pattern in patterns for name in names)


class GoTest(Runner):
    """Runs `go test -json` on the selection's packages."""

    name = "go"
    suffixes = (".go",)
    starts = r"(?:\S*/)?(?:(?:rich)?go test|gotestsum(?: (?!--(?: |$))\S+)*(?: --)?)"
    nests = False

    def is_test(self, path: str, tree: Tree) -> bool:
        return path.endswith("_test.go") and "/testdata/" not in f"/{path}"

    def why_silent(self, selection: Selection, path: str, tree: Tree) -> str:
        if constraint := re.search(r"^//go:build (.+)", tree.text(path), re.MULTILINE):
            tag = re.search(r"(?<![!\w])\w+", constraint[1])
            step = f' Send args=["-tags={tag[0]}"].' if tag else ""
            return (
                f"{posixpath.basename(path)} has the build tag `{constraint[1]}`, which this run does not meet.{step}"
            )
        return "its name keeps it to another platform." if _FOR_A_PLATFORM.search(path) else ""

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        options, start, home = _Options.of(selection), selection.start, selection.project.folder
        module, folder = module_path(home, tree), start.folder if is_under(start.folder, home) else home
        if folder != start.folder or (not options.packages and start.program[1:] != ("test",)):
            options.packages = ["./..."]
        packages = sorted({posixpath.dirname(path) for path in selection.files})
        if packages and not selection.named:
            packages = [package for package in packages if options.takes(package, folder, home, module)]
            files = tuple(path for path in selection.files if posixpath.dirname(path) in packages)
            if not (selection := replace(selection, files=files)).files:
                return []
        chosen = _chosen_tests(selection, options.filters.get("run", ""), tree)
        if chosen == []:
            return []
        if chosen:
            options.filters["run"] = _pattern(chosen)
        go = environments.program(
            start.program[0] if start.program[:1] and start.program[0].endswith("/go") else "go", folder, start.env
        )
        depth = min((name.count("/") for name in chosen or ()), default=0)

        def step(targets: list[str], events: GoEvents) -> Step:
            filters = options.filters | (
                {"skip": "|".join(filter(None, [options.filters.get("skip"), _pattern(events.done)]))}
                if events.done
                else {}
            )
            words = [
                *targets,
                *options.flags,
                *(word for name, value in filters.items() for word in (f"-{name}", value)),
            ]
            return Step(
                [go, "test", "-json", "-count=1", *words, *options.for_binary],
                folder,
                abridged("go test", words),
                read=lambda run: events.results(run.locator.within(home), module),
                decoder=events,
                then=lambda: [step([package], later) for package, later in events.continuations.items()],
            )

        targets = [f"./{relative(package, folder)}".removesuffix("/.") for package in packages]
        return [step(targets or options.packages, GoEvents(depth))]

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        packages = {posixpath.dirname(path) for path in selection.files}
        if len(packages) != 1:
            raise BadArgument("a debugger follows the tests of one Go package", "Send one file.")
        package, options = packages.pop(), _Options.of(selection)
        flags = " ".join(options.flags)
        tags = [f"-tags={tags}" for tags in re.findall(r"-tags[= ](\S+)", flags)]
        command = [build_with_symbols(bench, tree.root / package, tests=True, flags=tags), "-test.v"]
        command += ["-test.short"] if "-short" in options.flags else []
        if chosen := _chosen_tests(selection, options.filters.get("run", ""), tree):
            options.filters["run"] = _pattern(chosen)
        command += [*(f"-test.{name}={value}" for name, value in options.filters.items()), *options.for_binary[1:]]

        # The binary prints a plain log, which lacks the package's last line that `go test` would add.
        def read(run: Run) -> Results | None:
            closing = "FAIL" if run.status else "ok  "
            return read_go_log(f"{run.output}\n{closing}\tpackage\n", run.locator.within(package)) or Results()

        return DebugLaunch("go", command, tree.root / package, read=read)


def _declared(paths: Iterable[str], tree: Tree) -> list[str]:
    """The files' tests. A method of a suite is a subtest of each test that names the suite's type."""
    tests = []
    for path in paths:
        tests += [name for name in _TEST.findall(tree.text(path)) if name != "TestMain"]
        if methods := SUITE_METHOD.findall(tree.text(path)):
            texts = map(tree.text, tree.directly_in(posixpath.dirname(path), "_test.go"))
            bodies = [found for text in texts for found in _TEST_BODY.findall(text)]
            tests += [
                f"{name}/{method}"
                for suite, method in methods
                for name, body in bodies
                if re.search(rf"\b{suite}\b", body)
            ]
    return tests


def _chosen_tests(selection: Selection, own_filter: str, tree: Tree) -> list[str] | None:
    """None for every test of the selection's packages. `own_filter` is the project's `-run`."""
    packages = {posixpath.dirname(path) for path in selection.files}
    in_packages = {path for package in packages for path in tree.directly_in(package, "_test.go")}
    if (
        not selection.names
        and in_packages <= set(selection.files)
        and not (own_filter and selection.named and packages)
    ):
        return None
    known = _declared(selection.files, tree)
    if not selection.names:
        if not known and selection.named:
            raise Unavailable(f"{selection.files[0]} declares no test", "Name its folder to run the package.")
        with contextlib.suppress(re.error):
            return [name for name in known if selection.named or re.search(own_filter.partition("/")[0], name)]
        return known
    chosen = []
    for name in selection.names:
        test, slash, subtests = name.rpartition(".")[2].partition("/") if "/" not in name else name.partition("/")
        own_names = {whole: whole.rpartition("/")[2] for whole in known}
        exact = [whole for whole, own in own_names.items() if own == test]
        matching = exact or [whole for whole, own in own_names.items() if test in own] or [test]
        chosen += [whole + slash + subtests for whole in matching]
    return chosen


def _pattern(tests: Sequence[str]) -> str:
    """Go splits a pattern into alternatives, and each of those at its slashes."""
    tops = [_literal(name) for name in dict.fromkeys(tests) if "/" not in name]
    nested = ["/".join(f"^{_literal(part)}$" for part in name.split("/")) for name in tests if "/" in name]
    return "|".join([*([f"^({'|'.join(tops)})$"] if tops[1:] else [f"^{top}$" for top in tops]), *nested])


def build_with_symbols(bench: Workbench, source: Path, tests: bool, flags: Sequence[str] = ()) -> str:
    """Only the module's own code is unoptimised, which spares rebuilding the standard library."""
    binary, module = bench.binary(), bench.nearest("go.mod", source)
    package = source if source.is_dir() else source.parent
    # A file with a build constraint, such as `ignore`, is a program of its own.
    alone = source.is_file() and (not module or re.search(rb"(?m)^//go:build ignore", source.read_bytes()))
    words = ["-gcflags=-N -l", str(source)] if alone else ["-gcflags=./...=-N -l", str(package)]
    action = ["test", "-c", "-vet=off"] if tests else ["build"]
    bench.build([bench.tool("go"), *action, *flags, "-o", binary, *words], module or package)
    if not os.access(binary, os.X_OK):
        raise BadArgument(f"{package.name} has no tests" if tests else f"{package.name} is not package main")
    return binary
