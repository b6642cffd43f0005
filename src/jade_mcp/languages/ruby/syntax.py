"""Ruby."""

import re
from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Compiler, Language, Manifest, PatternRules
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import Found, Grammar, Node, of_type, pick, present, text_of, unquoted, words

_ATTRIBUTES = words("attr_reader attr_writer attr_accessor")
_SCANNER_STATE = re.compile(r"""<<(?!(?<=\w<<)\d)[~-]?(?:(["'`])([^\n]*?)\1|(\w+))|#\{|[{}]""")
_LOADERS = words("require require_relative load autoload")


def _namespace(node: Node) -> Iterator[Found]:
    if path := pick(node, "name"):
        owner = text_of(path.child_by_field_name("scope")).strip(":").replace("::", ".")
        yield Found(pick(path, "name") or path, node.type, members=present(pick(node, "body")), owner=owner)


def _singleton_method(node: Node) -> Iterator[Found]:
    if name := pick(node, "name"):
        holder = text_of(pick(node, "object"))
        yield Found(name, "method", pick(node, "body"), owner="" if holder == "self" else holder)


def _constant(node: Node) -> Iterator[Found]:
    if (name := pick(node, "left")) and name.type == "constant":
        yield Found(name, "constant", members=present(pick(node, "right/block/body")))


def _call(node: Node) -> Iterator[Found]:
    """`attr_reader :a, :b` and `private def m`."""
    arguments = pick(node, "arguments")
    if text_of(pick(node, "method")) in _ATTRIBUTES:
        for symbol in of_type(arguments, "simple_symbol"):
            yield Found(symbol, "property", label=text_of(symbol)[1:], part=symbol)
    for definition in of_type(arguments, "method", "singleton_method"):
        yield from rules.function()(definition)


def _test(node: Node) -> Iterator[Found]:
    title, body = (
        pick(node, "arguments/string|arguments/constant|arguments/scope_resolution"),
        pick(node, "block/body|block"),
    )
    return rules.titled_test(
        text_of(pick(node, "method")), title, body, r"[xf]?(?:test|it|describe|context|specify|scenario|feature)$"
    )


def _require(node: Node) -> Iterator[Import]:
    loader, path = text_of(pick(node, "method")), pick(node, "arguments/string")
    if loader in _LOADERS and path and not pick(path, "interpolation") and not pick(node, "receiver"):
        yield Import(unquoted(path), kind="relative" if loader == "require_relative" else "require")


def _scanner_levels(text: str) -> int:
    """The scanner overruns its memory when open heredocs, with the strings around them, nearly fill it.

    It holds 1,024 bytes, so four count as a level.
    """
    if "<<" not in text:
        return 0
    deepest = heredoc_bytes = 0
    heredocs: dict[str, int] = {}
    strings = [0]  # for each open brace, how many strings enclose it
    for line in text.split("\n"):
        if heredocs.get(word := line.strip()):
            heredocs[word] -= 1
            heredoc_bytes -= len(word) + 4
        for mark in _SCANNER_STATE.finditer(line):
            if mark[0].startswith("<<"):
                word = mark[3] or mark[2]
                heredocs[word] = heredocs.get(word, 0) + 1
                heredoc_bytes += len(word) + 4
            elif mark[0] != "}":
                strings.append(strings[-1] + (mark[0] == "#{"))
            elif len(strings) > 1:
                strings.pop()
            if heredoc_bytes:
                deepest = max(deepest, (heredoc_bytes + 5 * strings[-1]) // 4)
    return deepest


LANGUAGE = Language(
    "ruby",
    (".rb", ".rake", ".gemspec", ".ru"),
    file_names=("Rakefile", "Gemfile", "Guardfile", "Vagrantfile"),
    interpreters=("ruby", "jruby"),
    program_names=("config.ru",),
    main=r"__FILE__ == \$",
    manifests=(Manifest(".gemspec"),),
    compiler=Compiler((("ruby", "--disable-gems", "-c"),), r"(?m)-:(?P<line>\d+): (?!warning)(?P<message>.*)"),
    grammar=Grammar(
        "tree_sitter_ruby",
        bases={"class": "superclass name/name|name"},
        declarations={
            "class": _namespace,
            "module": _namespace,
            "method": rules.function(),
            "singleton_method": _singleton_method,
            "assignment": _constant,
            "call": _call,
        },
        tests={"call": _test},
        groups=words("singleton_class body_statement if unless then else elsif begin"),
        doc_comment=rb"(?!#!|#.*(?:frozen_string_literal|coding|typed):)",
        strings=words("string heredoc_body regex subshell string_array symbol_array"),
        interpolations=words("interpolation"),
        nested_hint=rb"def\s|class\s|module\s",
        access_markers=words("identifier"),
        imports={"call": _require},
        import_hint=rb"require|load\b",
        nesting=_scanner_levels,
    ),
    patterns=PatternRules(),
)
