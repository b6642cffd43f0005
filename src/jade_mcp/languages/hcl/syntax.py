"""HCL and Terraform, from the language pack. A block is named by its last label, within its type and other labels."""

from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Language, PatternRules
from jade_mcp.syntax.rules import Found, Grammar, Node, of_type, pick, present, unquoted, words


def _block(node: Node) -> Iterator[Found]:
    *owners, name = of_type(node, "identifier", "string_lit")
    members = present(pick(node, "body"))
    yield Found(name, "block", members=members, label=unquoted(name), owner=".".join(map(unquoted, owners)))


LANGUAGE = Language(
    "hcl",
    (".hcl", ".tf", ".tfvars"),
    grammar=Grammar(
        "hcl",
        "",
        declarations={"block": _block, "attribute": rules.named("key", "identifier")},
        groups=words("body"),
        strings=words("string_lit quoted_template heredoc_template"),
        interpolations=words("template_interpolation"),
    ),
    patterns=PatternRules("name = $VALUE", (("", "…\n"), ("", "x = …\n"))),
)
