"""The rules of `docs/architecture.md` that neither ruff nor import-linter can hold."""

import ast
import re
from collections import defaultdict
from pathlib import Path

import jade_mcp

SOURCE = Path(jade_mcp.__file__).parent
FILES = {path.relative_to(SOURCE).as_posix(): path.read_text() for path in sorted(SOURCE.rglob("*.py"))}
TREES = {name: ast.parse(text) for name, text in FILES.items()}

ENGINES = ("editing/", "runtime/", "checks/", "semantics/", "index/", "syntax/", "workspace/", "platform/", "scopes/")
NAMES = """python pytest unittest conftest pyproject pyrefly pyright pylsp jedi mypy ruff debugpy venv pip pyvenv
    golang gopls gofmt delve dlv gopath rust rustc rustup cargo crate java jvm jdk jdi jdtls javac junit maven mvn
    gradle surefire kotlin scala sbt coursier typescript javascript tsc tsx tsserver tsconfig npm npx pnpm yarn bun
    deno volta jest vitest mocha ava eslint prettier ruby rspec minitest gemfile solargraph clangd cmake ctest
    makefile gdb lldb csharp php elixir haskell lua zig hcl markdown yaml sql css vue svelte astro django"""
# These are also plain words, so they count only where they cannot be.
IN_CONTEXT = re.compile(
    r"""\b(Go|Node|Swift|Dart)'s\b|\bgo\.(mod|sum|work)\b"""
    r"""|node_modules|package\.json|__(init|main)__\.py|["'](go|node)["']"""
    r"""|\w*\.(pyi?|go|rs|rb|kts?|[cm]?[jt]sx?|cpp|cs)["']"""
)
ALLOWED = {
    "workspace/config.py": {"python"},  # `env.python` is a key of the released project.json
    "workspace/text.py": {"python"},  # a coding comment counts only after a `#!` line that names it
    "workspace/database.py": {"sql"},
    "platform/portable_watcher.py": {"rust"},  # watchfiles' RustNotify
    "index/store.py": {"sql"},
    "runtime/debuggers/dap.py": {"makefile"},  # socket.makefile
}


def language_names(text):
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text.replace("Script", "script"))}
    return words & set(NAMES.split()) | {match[0] for match in IN_CONTEXT.finditer(text)}


def nodes(kind):
    return [(name, node) for name, tree in TREES.items() for node in ast.walk(tree) if isinstance(node, kind)]


def public_classes():
    return [(name, node) for name, node in nodes(ast.ClassDef) if not node.name.startswith("_")]


def named_languages():
    found = {name: language_names(text) - ALLOWED.get(name, set()) for name, text in FILES.items()}
    return [f"{name}: {sorted(words)}" for name, words in found.items() if words and name.startswith(ENGINES)]


def unexplained_classes():
    # A tool's arguments and results are explained by the tool that they belong to.
    described = ("Arguments", "Result")
    classes = [(name, node) for name, node in public_classes() if not ast.get_docstring(node)]
    return [
        f"{name}: {node.name}"
        for name, node in classes
        if not (name.startswith("tools/") and node.name.endswith(described))
    ]


def shared_class_names():
    homes = defaultdict(list)
    for name, node in public_classes():
        homes[node.name].append(name)
    return [f"{' '.join(files)}: {name}" for name, files in homes.items() if len(files) > 1]


def is_repetition(node):
    """A string or a list times anything but a plain count."""
    if not (
        isinstance(node.op, ast.Mult) and isinstance(node.left, ast.JoinedStr | ast.List | ast.Tuple | ast.Constant)
    ):
        return False
    if isinstance(node.left, ast.Constant) and not isinstance(node.left.value, str | bytes):
        return False
    return not re.search(r"^(len\(|\d+$|max\()|count|depth|width|level|number", ast.unparse(node.right)) or isinstance(
        node.right, ast.Compare | ast.BoolOp
    )


def multiplied_conditions():
    return [f"{name}:{node.lineno}: {ast.unparse(node)}" for name, node in nodes(ast.BinOp) if is_repetition(node)]


def private_launches():
    starts = re.compile(
        r"subprocess\.(Popen|run|check_\w+|call)\(|os\.(kill|killpg|system)\(|\bfcntl\b|/proc/|is_relative_to"
    )
    # Reporters run inside the project's own test process.
    own = {name: text for name, text in FILES.items() if not name.startswith("platform/") and "/reporters/" not in name}
    return [f"{name}: {match[0]}" for name, text in own.items() if (match := starts.search(text))]


def test_the_scan_for_languages_sees_names_in_every_position():
    assert language_names('class GoplsQuirk: ...\nif path.endswith(".go") or run_pytest(): ...  # TypeScript') == {
        "gopls",
        '.go"',
        "pytest",
        "typescript",
    }
    assert not language_names("node = tree.root  # go on, and make it trusted")


def test_no_engine_names_a_language_or_a_toolchain():
    assert named_languages() == []


def test_each_public_class_says_what_it_is_for():
    assert unexplained_classes() == []


def test_each_class_name_has_one_meaning():
    assert shared_class_names() == []


def test_no_text_is_multiplied_by_a_condition():
    assert multiplied_conditions() == []


def test_only_platform_starts_signals_locks_and_compares_folders():
    assert private_launches() == []
