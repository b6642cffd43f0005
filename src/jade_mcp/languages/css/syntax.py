"""CSS: rules are named by their selectors."""

import re
from collections.abc import Iterator

from jade_mcp.languages.javascript.syntax import PRETTIER
from jade_mcp.syntax.language import Compiler, Language, PatternRules
from jade_mcp.syntax.rules import Found, Grammar, Node, pick, text_of, words


def _rule(node: Node) -> Iterator[Found]:
    if block := pick(node, "block|keyframe_block_list"):
        prelude = (node.text or b"")[: block.start_byte - node.start_byte].decode()
        label = " ".join(re.sub(r"/\*(?s:.*?)\*/", "", prelude).split())
        if node.type == "rule_set" and not pick(block, "rule_set") and b"--" not in (block.text or b""):
            yield Found(node.children[0], "rule", block, label=label)
        else:
            yield Found(node.children[0], "rule", members=[block], label=label)


def _custom_property(node: Node) -> Iterator[Found]:
    if text_of(node.children[0]).startswith("--"):
        yield Found(node.children[0], "variable")


LANGUAGE = Language(
    "css",
    (".css",),
    formatters=(PRETTIER,),
    roles=(("data", r"\.min\.css$"),),
    compiler=Compiler(
        (("prettier", "--no-config", "--no-editorconfig", "--parser", "css"),),
        r"SyntaxError: (?:CssSyntaxError: )?(?P<message>.*) \((?P<line>\d+):\d+\)",
    ),
    grammar=Grammar(
        "tree_sitter_css",
        declarations={
            **dict.fromkeys(words("rule_set media_statement supports_statement keyframes_statement at_rule"), _rule),
            "declaration": _custom_property,
        },
        strings=words("string_value"),
        # A named container, and a range such as `(width > 40em)`.
        repairs=((rb"@container(\s[^{};]*)\{", b""), (rb"@media[^{};]*?\(([^(){};]*[<>][^(){};]*)\)", b"a")),
    ),
    patterns=PatternRules("color: $VALUE", ((r"[\w$-]+: [^{]*$", "x { …; }\n"), ("", "…\n"), ("", "x { y: …; }\n"))),
)
