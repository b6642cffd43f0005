"""cargo test. A file is scoped by its package, its target and its module path."""

import posixpath
import re
import tomllib
from collections.abc import Iterator
from itertools import takewhile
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


class Cargo(Runner):
    """Runs `cargo test` once for each target of the selection."""

    name = "cargo"
    suffixes = (".rs",)

    def is_test(self, path: str, tree: Tree) -> bool:
        return path.endswith(".rs") and ("/tests/" in f"/{path}" or bool(_MARK.search(tree.text(path))))

    def steps(self, selection: Selection, tree: Tree, environments: Environments) -> list[Step]:
        cargo = environments.program("cargo", selection.folder)
        # Without a backtrace, a failure inside a helper or a macro does not say which line of the test it came from.
        env = {"RUST_BACKTRACE": environments.variable("RUST_BACKTRACE") or "1", "RUST_LIB_BACKTRACE": "0"}
        return [
            Step([cargo, "test", "--no-fail-fast", *words], selection.folder, abridged("cargo test", words), env=env)
            for words in self._arguments(selection, tree)
        ]

    def launch(self, selection: Selection, step: Step, tree: Tree, bench: Workbench) -> DebugLaunch:
        words = next(self._arguments(selection, tree))
        flags = list(takewhile(lambda word: word != "--", words))
        built, *others = build_with_symbols(bench, ["test", *flags, "--no-run"], tree.root / selection.folder)
        if others:
            raise BadArgument("these tests are in several binaries, and a debugger follows one", "Send file.")
        command = [built.executable, "--test-threads=1", *words[len(flags) + 1 :]]
        return DebugLaunch("rust", command, built.package, {"CARGO_MANIFEST_DIR": str(built.package)})

    def _arguments(self, selection: Selection, tree: Tree) -> Iterator[list[str]]:
        if any(name.startswith("-") for name in selection.names):
            raise Unavailable("the name of a Rust test cannot start with a dash")
        names = [name for name in selection.names if not name.endswith(DOC_TEST)]
        if items := [name.removesuffix(DOC_TEST) for name in selection.names if name.endswith(DOC_TEST)]:
            yield ["--workspace", "--doc", "--", *items]
            if not names:
                return
        if not selection.files:
            yield ["--workspace", *(["--", *names] if names else [])]
            return
        # A manifest stands for its whole package, doc tests included.
        whole = [posixpath.dirname(path) for path in selection.files if path.endswith("Cargo.toml")]
        if whole:
            yield [word for crate in whole for word in self._package(crate, tree)] + (["--", *names] if names else [])
        modules: dict[tuple[str, _Target], dict[str, str]] = {}
        documented: dict[str, list[str]] = {}
        for path in selection.files:
            if (crate := tree.nearest("Cargo.toml", path)) not in whole:
                targets = [target for target in _targets(crate, tree) if target.root in tree]
                target, module = _module(path, targets, tree)
                modules.setdefault((crate, target), {})[module] = tree.text(path)
                if selection.doc_tests and target.flags == ("--lib",) and _has_doc_tests(path, crate, tree):
                    documented.setdefault(crate, []).append(relative(path, crate))
        placed = {name for name in names for texts in modules.values() if _is_leaf(name, texts)}
        for (crate, target), texts in modules.items():
            own = [name for name in names if name not in placed or _is_leaf(name, texts)]
            if names and not own:
                continue
            filters = self._named(own, texts) if names else self._in_modules(texts)
            yield [*self._package(crate, tree), *target.flags, *(["--", *filters] if filters else [])]
        for crate, paths in documented.items():
            yield [*self._package(crate, tree), "--doc", "--", *paths]

    def _package(self, crate: str, tree: Tree) -> list[str]:
        return ["-p", cargo_manifest(crate, tree).get("package", {}).get("name", stem(crate))]

    def _in_modules(self, texts: dict[str, str]) -> list[str]:
        if "" not in texts:
            return list(texts)
        # The root file's tests have no prefix of their own: they are what is left without its submodules.
        others = re.findall(r"^\s*(?:pub\S* )?mod (\w+);", texts[""], re.MULTILINE)
        skipped = [name for name in others if not any(module.startswith(f"{name}::") for module in texts)]
        return [f"--skip={name}::" for name in skipped if not "tests".endswith(name)]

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
