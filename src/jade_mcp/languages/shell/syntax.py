"""Shell scripts."""

import re
from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Compiler, Language, PatternRules
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import Found, Grammar, Node, of_type, pick, text_of, words


def _variable(node: Node) -> Iterator[Found]:
    for assignment in of_type(node, "variable_assignment") or [node]:
        if (name := assignment.child_by_field_name("name")) and name.type == "variable_name":
            yield Found(name, rules.variable_kind(name))


def _source(node: Node) -> Iterator[Import]:
    if text_of(pick(node, "name")) in ("source", "."):
        written = re.sub("[\"']", "", text_of(pick(node, "argument")))
        if path := re.fullmatch(r"(\$.*[)}]/|\$\w+/)?([^$`*]+)", written):
            yield Import(path[2], kind="relative" if path[1] else "include")


LANGUAGE = Language(
    "shell",
    (".sh", ".bash", ".bats", ".ksh"),
    file_names=(".bashrc", ".bash_profile", ".profile"),
    interpreters=("sh", "bash", "dash", "ash", "ksh"),
    compiler=Compiler(
        (("bash", "-n", "-O", "extglob"),),
        r"(?m)^.*?: line (?P<line>\d+): (?!warning)(?P<message>.*)",
        (".bats", ".ksh"),
    ),
    grammar=Grammar(
        "tree_sitter_bash",
        declarations={
            "function_definition": rules.function(),
            "variable_assignment": _variable,
            "declaration_command": _variable,
        },
        doc_comment=rb"(?!#!)",
        strings=words("string raw_string ansi_c_string heredoc_body heredoc_end"),
        interpolations=words("simple_expansion expansion command_substitution"),
        nested_hint=rb"\(\)|function\s",
        public=lambda name, head, parent_kind: not name.startswith("_"),
        # A base before an expansion, as in `10#$n`.
        repairs=((rb"\b\d+(#)\$", b"+"),),
        imports={"command": _source},
        import_hint=rb"source\s|\.[ \t]",
        filler=":",
    ),
    patterns=PatternRules("echo $$$WORDS", name="bash"),
)
