"""Python."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Formatter, Language, Manifest, PatternRules, SyntaxChecker
from jade_mcp.syntax.model import Import, SyntaxProblem
from jade_mcp.syntax.rules import Found, Grammar, Node, of_type, pick, text_of, words

_BLACK_SCRIPT = re.compile(rb"#!(/\S*python[\d.]*)\n(?s:.*)from black import patched_main\n")
_UNPACKING = words("pattern_list tuple_pattern list_pattern list_splat_pattern")
# The scanner starts counting afresh at each of these characters, and counts on across a backslash.
_INDENTATION = re.compile(r"[\n\r\f]((?:[ \t]+|\\\r?\n)++)")


def _assignment(statement: Node) -> Iterator[Found]:
    node = statement if statement.type == "assignment" else statement.named_children[0]
    targets: list[Node] = []
    while node.type == "assignment":
        targets.append(node.children[0])
        node = node.children[-1]
    targets.reverse()
    while targets:
        target = targets.pop()
        if target.type == "identifier":
            yield Found(target, rules.variable_kind(target))
        elif target.type in _UNPACKING:
            targets.extend(reversed(target.named_children))
        elif not target.is_extra:
            yield Found(target, rules.UNLISTED)


def _type_alias(node: Node) -> Iterator[Found]:
    # The grammar also reads `type(x).attribute = 1` as an alias.
    if name := pick(node, "left/identifier|left/generic_type/identifier"):
        yield Found(name, "type")


def _aliased(node: Node) -> tuple[str, str]:
    if node.type == "aliased_import":
        return text_of(pick(node, "name")), text_of(pick(node, "alias"))
    return text_of(node), text_of(node)


def _import(node: Node) -> Iterator[Import]:
    for module, local in map(_aliased, node.children_by_field_name("name")):
        yield Import(module, (("", local),))


def _import_from(node: Node) -> Iterator[Import]:
    names = [*node.children_by_field_name("name"), *of_type(node, "wildcard_import")]
    module = "__future__" if node.type == "future_import_statement" else text_of(pick(node, "module_name"))
    yield Import("".join(module.split()), tuple(map(_aliased, names)), "from")


def _public(name: str, head: str, parent_kind: str) -> bool:
    return not name.startswith("_") or (name.startswith("__") and name.endswith("__"))


def _indentation_levels(text: str) -> int:
    return len({run.count(" ") + 8 * run.count("\t") for run in set(_INDENTATION.findall(text))})


def _problems(path: str, text: str) -> list[SyntaxProblem] | None:
    from jade_mcp.languages.python.syntax_check import problems  # it loads the parser

    return problems(text)


def _resident_black(program: Path) -> list[str] | None:
    """Only for the plain script that an installer writes, whose first line names black's own Python."""
    with program.open("rb") as file:
        script = _BLACK_SCRIPT.match(file.read(1024))
    if not script or not hasattr(os, "fork"):
        return None
    return [os.fsdecode(script[1]), str(Path(__file__).with_name("reporters") / "jade_black.py")]


LANGUAGE = Language(
    "python",
    (".py", ".pyi", ".pyw"),
    formatters=(
        Formatter(
            ("black", "--quiet", "--stdin-filename", "{path}", "-"),
            configured_by=(("pyproject.toml", r"(?m)^\[tool\.black\]"), (".pre-commit-config.yaml", r"id: *black\b")),
            search_paths=("PYTHONPATH",),
            resident=_resident_black,
            # It guesses from the whole file which Python it may write for, and that decides on commas and brackets.
            far_reaching=r"(?m)fmt: *off|yapf: *disable|^\s*\*.*[^,\n]$|\bwith [^(].*\($",
        ),
        Formatter(
            ("ruff", "format", "--no-cache", "--force-exclude", "--stdin-filename", "{path}", "-"),
            configured_by=(
                ("ruff.toml", ""),
                (".ruff.toml", ""),
                ("pyproject.toml", r"(?m)^\[tool\.ruff[\].]"),
                (".pre-commit-config.yaml", r"id: *ruff-format\b"),
            ),
        ),
    ),
    interpreters=("python", "pypy", "uv"),
    checker=SyntaxChecker("Python syntax", _problems, far_reaching=r"\nglobal\b"),
    self_names=("self", "cls"),
    folder_stems=("__init__",),
    program_names=("__main__.py", "manage.py", "wsgi.py", "asgi.py"),
    main=r"""__name__ == ["']__main__["']""",
    manifests=(
        Manifest("pyproject.toml", rules.NAME_IN_TABLE.format(r"project|tool\.poetry")),
        Manifest("setup.py", r"""(?s)\bsetup\((?:.*?\bname\s*=\s*["']([^"']+))?"""),
    ),
    installed_folders=("site-packages",),
    roles=(("test", r"(?:^|/)(?:conftest|tests?)\.py$"),),
    grammar=Grammar(
        "tree_sitter_python",
        bases={"class_definition": "superclasses name"},
        declarations={
            "function_definition": rules.function(),
            "class_definition": rules.container("class"),
            "expression_statement": _assignment,
            "assignment": _assignment,
            "type_alias_statement": _type_alias,
        },
        groups=words(
            "block if_statement elif_clause else_clause try_statement except_clause finally_clause with_statement"
        ),
        wrappers=words("decorated_definition"),
        decorators=words("decorator"),
        doc_comment=rb"#:",
        interpolations=words("interpolation"),
        nested_hint=rb"def\s|class\s",
        public=_public,
        imports={
            "import_statement": _import,
            "import_from_statement": _import_from,
            "future_import_statement": _import_from,
        },
        import_hint=rb"import\b",
        filler="pass",
        nesting=_indentation_levels,
    ),
    patterns=PatternRules(
        lines_end_statements=True,
        bare_argument="generator_expression",
        contexts=(
            (r"[\w$]+=[^ =]", "f(…)\n"),
            ("", "…\n"),
            ("@", "…\ndef f(): 0\n"),
            ("except", "try: 0\n…\n"),
            ("", "{…}\n"),
        ),
    ),
)
