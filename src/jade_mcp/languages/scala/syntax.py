"""Scala 2 and 3."""

import re
from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Formatter, Language, Manifest, PatternRules
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import Found, Grammar, Node, descendants, of_type, pick, text_of, words


def _values(kind: str) -> rules.Rule:
    def rule(node: Node) -> Iterator[Found]:
        for pattern in node.children_by_field_name("pattern") or node.children_by_field_name("name"):
            for name in descendants(pattern, "identifier", "operator_identifier"):
                yield Found(name, kind, part=None if pattern.type.endswith("pattern") else name)

    return rule


def _enum_cases(node: Node) -> Iterator[Found]:
    for case in of_type(node, "simple_enum_case", "full_enum_case"):
        if name := pick(case, "name"):
            yield Found(name, "variant", part=case)


def _import(node: Node) -> Iterator[Import]:
    statement = re.sub(r"//.*|/\*(?s:.*?)\*/", "", text_of(node))[len("import") :]
    for clause in re.findall(r"(?:[^,{]|\{[^}]*\})+", statement):
        module, _, selectors = clause.partition("{") if "{" in clause else clause.rpartition(".")
        names = []
        for selector in selectors.strip().rstrip("}").split(","):
            name, *renamed = re.split(r"\s*=>\s*|\s+as\s+", selector.strip())
            if name in ("_", "*") or name.split()[:1] == ["given"]:
                names.append(("*", "*"))
            elif name and renamed != ["_"]:
                names.append((name, renamed[0] if renamed else name))
        yield Import("".join(module.split()).rstrip("."), tuple(names))


LANGUAGE = Language(
    "scala",
    (".scala", ".sc", ".sbt"),
    formatters=(
        Formatter(
            ("scalafmt", "--stdin", "--quiet", "--assume-filename", "{path}"), configured_by=((".scalafmt.conf", ""),)
        ),
    ),
    interpreters=("scala", "scala-cli"),
    main=r"def main\(args|^@main\b",
    manifests=(Manifest("build.sbt"),),
    roles=(("test", rf"{rules.TEST_CLASS}\.scala$"),),
    grammar=Grammar(
        "tree_sitter_scala",
        bases=dict.fromkeys(("class_definition", "trait_definition", "object_definition"), "extends_clause name"),
        declarations={
            "class_definition": rules.container("class"),
            "object_definition": rules.container("object"),
            "package_object": rules.container("object"),
            "trait_definition": rules.container("trait"),
            "enum_definition": rules.container("enum"),
            "enum_case_definitions": _enum_cases,
            "given_definition": rules.container("constant", members="with_template_body"),
            "function_definition": rules.function(),
            "function_declaration": rules.named("function"),
            "type_definition": rules.named("type"),
            "val_definition": _values("constant"),
            "val_declaration": _values("constant"),
            "var_definition": _values("variable"),
            "var_declaration": _values("variable"),
        },
        groups=words("package_clause template_body extension_definition"),
        collapsing=words("extension_definition"),
        decorators=words("annotation"),
        comments=words("comment block_comment"),
        doc_comment=rb"(?!//>)",
        strings=words("string interpolated_string character_literal"),
        interpolations=words("interpolation"),
        nested_hint=rb"def\s|class\s|object\s",
        public=lambda name, head, parent_kind: "private" not in head,
        imports={"import_declaration": _import},
        import_hint=rb"import\s",
        package=rules.package_from("package_clause", "package_identifier"),
    ),
    patterns=PatternRules(),
)
