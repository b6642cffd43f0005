"""cargo test. A file is scoped by its package, its target and its module path."""

import fnmatch
import posixpath
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Step, abridged
from jade_mcp.checks.project import Runner, Selection
from jade_mcp.checks.tree import Tree, stem
from jade_mcp.checks.workbench import DebugLaunch, Workbench
from jade_mcp.errors import BadArgument, Unavailable
from jade_mcp.languages.rust.debug_build import build_with_symbols
from jade_mcp.languages.rust.libtest import DOC_TEST, declaration_of
from jade_mcp.platform.paths import is_under, joined, relative

_MARK = re.compile(r"#\[(?:\w+::)*(?:test|rstest|test_case|quickcheck|cfg\(.*\btest\b)")
_GATE = r"""#!?\[cfg\((?:all\((?:test, *)?)?feature *= *"([^"]+)".*"""
_TAKES_A_VALUE = re.compile(
    r"-[pFjZEP]|--(?:package|exclude|bin|test|example|bench|features|jobs|target(?:-dir)?|(?:cargo-)?profile|config"
    r"|manifest-path|color|skip|test-threads|format|retries|filterset|filter-expr|partition|run-ignored)"
)
_FENCE = re.compile(r"^\s*//[/!] *```(.*)", re.MULTILINE)


def cargo_manifest(folder: str, tree: Tree) -> dict[str, Any]:
    try:
        return tomllib.loads(tree.text(folder, "Cargo.toml"))
    except tomllib.TOMLDecodeError:
        return {"package": {}}  # Cargo itself says best what is wrong with it.


class _Target(NamedTuple):
    root: str
    flags: tuple[str, ...]


def _targets(crate: str, tree: Tree) -> Iterator[_Target]:
    manifest = cargo_manifest(crate, tree)
    for kind in ("test", "bin", "example", "bench"):
        for target in manifest.get(kind, ()):
            if "path" in target and "name" in target:
                yield _Target(joined(crate, target["path"]), (f"--{kind}", target["name"]))
    yield _Target(joined(crate, manifest.get("lib", {}).get("path", "src/lib.rs")), ("--lib",))
    yield _Target(joined(crate, "src/main.rs"), ("--bins",))
    for folder, flag in (("tests", "--test"), ("src/bin", "--bin"), ("examples", "--example")):
        if flag != "--test" or manifest.get("package", {}).get("autotests", True):
            for path in tree.under(joined(crate, folder), ".rs"):
                if found := re.fullmatch(r"([^/]+)(?:\.rs|/main\.rs)", relative(path, joined(crate, folder))):
                    yield _Target(path, (flag, found[1]))


def _module(path: str, targets: list[_Target], tree: Tree) -> tuple[_Target, str]:
    """The target that compiles the file, and the file's module path in it."""
    if own := next((target for target in targets if target.root == path), None):
        return own, ""
    for target in sorted(targets, key=lambda target: -target.root.count("/")):
        if is_under(path, folder := posixpath.dirname(target.root)):
            parts = relative(path, folder).removesuffix(".rs").removesuffix("/mod").split("/")
            if re.search(rf"\bmod (?:r#)?{re.escape(parts[0])}\b", tree.text(target.root)):
                return target, "::".join(parts) + "::"
    raise Unavailable(f"no cargo target declares {path} as a module", "Run its tests by name.")


def _has_doc_tests(path: str, crate: str, tree: Tree) -> bool:
    openings = _FENCE.findall(tree.text(path))[::2]
    is_rust = any(re.match(r"$|rust|no_run|should_panic|compile_fail|edition", label.strip()) for label in openings)
    return is_rust and cargo_manifest(crate, tree).get("lib", {}).get("doctest", True)


@dataclass
class _Options:
    """What follows `cargo test`, sorted by what a selection may replace."""

    packages: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    filters: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)
    for_harness: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, selection: Selection) -> "_Options":
        options = cls([] if selection.start.program else ["--workspace"])
        for words in map(iter, (selection.start.arguments, selection.args)):
            flags = options.flags
            for word in words:
                name, equals, value = word.partition("=")
                option = (
                    [name, value] if equals else [word, next(words, "")] if _TAKES_A_VALUE.fullmatch(word) else [word]
                )
                if word == "--":
                    flags = options.for_harness
                elif not word.startswith("-"):
                    options.filters.append(word)
                elif name in ("-p", "--package", "--workspace", "--all", "--exclude"):
                    options.packages += option
                elif re.fullmatch(r"--(?:lib|doc|all-targets|(?:bin|test|example)s?|bench(?:es)?)", name):
                    options.targets += option
                elif name not in ("-q", "--quiet", "--no-fail-fast", "--fail-fast", "--nocapture"):
                    flags += option
        return options

    def takes_package(self, crate: str, folder: str, tree: Tree) -> bool:
        pairs = list(pairwise(self.packages))
        listed = [flag for flag, pattern in pairs if fnmatch.fnmatch(_package_name(crate, tree), pattern)]
        if {"--workspace", "--all"} & set(self.packages):
            return "--exclude" not in listed
        if self.packages:
            return bool(listed)
        folder = tree.nearest("Cargo.toml", joined(folder, "Cargo.toml"))
        manifest = cargo_manifest(folder, tree)
        members = manifest.get("workspace", {}).get("default-members", ["."] if "package" in manifest else ["*"])
        return any(fnmatch.fnmatch(crate, joined(folder, member)) for member in members) or not tree.has(
            folder, "Cargo.toml"
        )

    def takes_target(self, target: _Target) -> bool:
        kind = target.flags[0].removesuffix("s")
        wider = {"--all-targets", f"{kind}s", *(["--tests"] if kind in ("--lib", "--bin") else [])}
        if not self.targets:
            return kind in ("--lib", "--bin", "--test")
        return bool(wider & set(self.targets)) or f" {' '.join(target.flags)} " in f" {' '.join(self.targets)} "


def _package_name(crate: str, tree: Tree) -> str:
    return str(cargo_manifest(crate, tree).get("package", {}).get("name", stem(crate)))


def _uses_nextest(selection: Selection) -> bool:
    return "nextest" in selection.start.program


class Cargo(Runner):
    """Runs `cargo test`, or nextest if the project does, once for each target of the selection."""

    name = "cargo"
    suffixes = (".rs",)
    starts = r"(?:\S*/)?cargo(?: \+\S+)?(?: --(?:locked|offline|frozen))* (?:test|t|nextest (?:run|r))"
    nests = False

    def is_test(self, path: str, tree: Tree) -> bool:
        return path.endswith(".rs") and ("/tests/" in f"/{path}" or bool(_MARK.search(tree.text(path))))

    def why_silent(self, selection: Selection, path: str, tree: Tree) -> str:
        module = stem(posixpath.dirname(path) if path.endswith("/mod.rs") else path)
        siblings = tree.under(tree.nearest("Cargo.toml", path), ".rs")
        gates = [
            re.search(rf"{_GATE}\s*(?:#.*\s*)*(?:pub\S* )?mod {re.escape(module)};", tree.text(each))
            for each in siblings
        ]
        gates += [
            re.search(rf"{_GATE}\s*(?:#.*\s*)*(?:async )?fn {re.escape(name.rpartition('::')[2])}\b", tree.text(path))
            for name in selection.names
        ]
        if gate := next(filter(None, gates), re.search(_GATE, tree.text(path))):
            return f'it needs the Cargo feature {gate[1]}. Send args=["--features={gate[1]}"].'
        return ""

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        start, options = selection.start, _Options.of(selection)
        program, *command = start.program or ("cargo", "test")
        argv = [environments.program(program, selection.folder, start.env), *command, "--no-fail-fast"]
        # Without a backtrace, a failure inside a helper or a macro does not say which line of the test it came from.
        env = {"RUST_BACKTRACE": start.env.get("RUST_BACKTRACE") or "1", "RUST_LIB_BACKTRACE": "0"}
        env |= {"NEXTEST_NO_TESTS": "pass", "NEXTEST_STATUS_LEVEL": "pass", "NEXTEST_FAILURE_OUTPUT": "immediate"}
        steps = []
        for chosen, filters in self._runs(selection, options, tree):
            for_harness = [*filters, *options.for_harness]
            words = [*chosen, *options.flags, *(["--", *for_harness] if for_harness else [])]
            shown = abridged(" ".join(["cargo", *command]), words)
            steps.append(Step([*argv, *words], selection.folder, shown, env=env))
        return steps

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        options = _Options.of(selection)
        chosen, filters = next(self._runs(selection, options, tree))
        features = re.findall(r"--(?:all-features|no-default-features|features \S+)|-F \S+", " ".join(options.flags))
        words = ["test", *chosen, *" ".join(features).split(), "--no-run"]
        built, *others = build_with_symbols(bench, words, tree.root / selection.folder)
        if others:
            raise BadArgument("these tests are in several binaries, and a debugger follows one", "Send file.")
        command = [built.executable, "--test-threads=1", *filters]
        return DebugLaunch("rust", command, built.package, {"CARGO_MANIFEST_DIR": str(built.package)})

    def _runs(self, selection: Selection, options: _Options, tree: Tree) -> Iterator[tuple[list[str], list[str]]]:
        """For each run, the flags that choose its packages and targets, and the filters for its tests."""
        if any(name.startswith("-") for name in selection.names):
            raise Unavailable("the name of a Rust test cannot start with a dash", "Send it without.")
        has_docs = not _uses_nextest(selection) and options.targets in ([], ["--doc"])
        names = [name for name in selection.names if not name.endswith(DOC_TEST)]
        if items := [name.removesuffix(DOC_TEST) for name in selection.names if name.endswith(DOC_TEST)]:
            yield from [([*options.packages, "--doc"], items)] if has_docs else []
            if not names:
                return
        if not selection.files:
            yield [*options.packages, *options.targets], names or options.filters
            return
        crates = {path: tree.nearest("Cargo.toml", path) for path in selection.files}
        crates = {
            path: crate
            for path, crate in crates.items()
            if selection.named or options.takes_package(crate, selection.folder, tree)
        }
        # A manifest stands for its whole package, doc tests included.
        if whole := [crate for path, crate in crates.items() if path.endswith("Cargo.toml")]:
            packages = [word for crate in whole for word in ("-p", _package_name(crate, tree))]
            yield [*packages, *options.targets], names or options.filters
        modules: dict[tuple[str, _Target], dict[str, str]] = {}
        documented: dict[str, list[str]] = {}
        for path, crate in crates.items():
            if crate not in whole:
                target, module = _module(path, [each for each in _targets(crate, tree) if each.root in tree], tree)
                if selection.named or options.takes_target(target):
                    modules.setdefault((crate, target), {})[module] = tree.text(path)
                if (
                    selection.doc_tests
                    and has_docs
                    and target.flags == ("--lib",)
                    and _has_doc_tests(path, crate, tree)
                ):
                    documented.setdefault(crate, []).append(relative(path, crate))
        # Filters only add to each other, so the project's own cannot be narrowed further.
        kept = [] if selection.named or names else options.filters
        placed = {name for name in names for texts in modules.values() if _is_leaf(name, texts)}
        for (crate, target), texts in modules.items():
            own = [name for name in names if name not in placed or _is_leaf(name, texts)]
            if own or not names:
                filters = self._named(own, texts) if names else kept or self._in_modules(texts)
                yield ["-p", _package_name(crate, tree), *target.flags], filters
        for crate, paths in documented.items():
            yield ["-p", _package_name(crate, tree), "--doc"], kept or paths

    def _in_modules(self, texts: dict[str, str]) -> list[str]:
        if "" not in texts:
            return list(texts)
        # The root file's tests have no prefix of their own: they are what is left without its submodules.
        others = re.findall(r"^\s*(?:pub\S* )?mod (\w+);", texts[""], re.MULTILINE)
        # A filter matches anywhere in a test's path, so `parse::` would also skip `json_parse::` and `tests::parse::`.
        inline = (name for text in texts.values() for name in re.findall(r"\bmod (\w+) *\{", text))
        wanted = " ".join([*texts, *(f"{name}::" for name in ("tests", *inline))])
        return [word for name in others if f"{name}::" not in wanted for word in ("--skip", f"{name}::")]

    def _named(self, names: list[str], texts: dict[str, str]) -> list[str]:
        """Whole paths where the source shows them, since a bare name would also select every longer one."""
        paths = []
        for name in names:
            found = [name] if "::" in name and any(name.startswith(module) for module in texts) else []
            for module, text in texts.items() if not found else ():
                if declared := re.search(rf"^([ \t]*)(?:\w+ )*(?:fn |\w+!\(\s*){re.escape(name)}\b", text, re.M):
                    inline = re.findall(r"^(?:pub\S* )?mod (\w+) \{", text[: declared.start()], re.MULTILINE)
                    if len(declared[1]) > 4:
                        return names
                    found.append(module + (f"{inline[-1]}::" if inline and declared[1] else "") + name)
            if not found:
                return names
            paths += found
        return [*paths, "--exact"] if all("::" not in name or _is_leaf(name, texts) for name in names) else names


def _is_leaf(name: str, texts: dict[str, str]) -> bool:
    return any(map(declaration_of(name).search, texts.values()))
