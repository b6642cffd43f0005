"""Rust."""

import re
from collections.abc import Iterator

from jade_mcp.syntax import rules
from jade_mcp.syntax.language import Compiler, Formatter, Language, Manifest, PatternRules
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.rules import Found, Grammar, Node, descendants, pick, present, text_of, words


def _type_name(node: Node) -> Node:
    return next(descendants(node, "type_identifier", "primitive_type"), node)


def _impl(node: Node) -> Iterator[Found]:
    """Named `impl Trait for Type`, so that the type's own name stays unambiguous."""
    if target := pick(node, "type"):
        name, trait = _type_name(target), pick(node, "trait")
        owner = " ".join(text_of(name).split())
        label = f"impl {text_of(_type_name(trait))} for {owner}" if trait else f"impl {owner}"
        yield Found(name, "impl", members=present(pick(node, "body")), label=label, scope=owner)


def _inline_modules(node: Node) -> list[str]:
    names = []
    at = node.parent
    while at:
        if at.type == "mod_item":
            names.append(text_of(pick(at, "name")))
        at = at.parent
    return names[::-1]


def _mod(node: Node) -> Iterator[Import]:
    if pick(node, "body"):
        return
    name = text_of(pick(node, "name"))
    before = node.prev_sibling
    while before and (before.is_extra or before.type == "attribute_item"):
        if path := re.fullmatch(r'#\[path\s*=\s*"(.*)"\]', text_of(before)):
            yield Import("/".join([*_inline_modules(node), path[1]]), (("", name),), "path")
            return
        before = before.prev_sibling
    yield Import("::".join([*_inline_modules(node), name]), (("", name),), "mod")


def _from_file(path: list[str], inside: list[str]) -> list[str]:
    """A path written inside inline modules, as the top of the file would write it."""
    if not inside or path[0] not in ("self", "super"):
        return path
    inside, path = list(inside), path[path[0] == "self" :]
    while inside and path[:1] == ["super"]:
        inside.pop()
        path = path[1:]
    return path if path[:1] == ["super"] else ["self", *inside, *path]


def _use(node: Node) -> Iterator[Import]:
    kind = "export" if pick(node, "visibility_modifier") else "use"
    inside = _inline_modules(node)
    pending: list[tuple[list[str], Node]] = [([], argument) for argument in present(pick(node, "argument"))]
    while pending:
        prefix, at = pending.pop()
        if at.type == "use_list":
            pending.extend((prefix, child) for child in reversed(at.named_children) if not child.is_extra)
            continue
        written = at.child_by_field_name("path") if at.type in ("scoped_use_list", "use_as_clause") else at
        path = prefix + re.findall(r"[\w#$]+|\*", text_of(written))
        if at.type == "scoped_use_list":
            pending.extend((path, inner) for inner in present(pick(at, "list")))
        elif path:
            *module, name = _from_file(path[:-1] if prefix and path[-1] == "self" else path, inside)
            local = text_of(pick(at, "alias")) or name
            yield Import("::".join(module) or name, ((name if module else "", local),), kind)


def _public(name: str, head: str, parent_kind: str) -> bool:
    return head.startswith(("pub", "impl", "unsafe impl", "macro_rules")) or parent_kind in ("trait", "enum")


_EDITION = r"""(?m)^\s*(?:package\.)?edition\s*=\s*["'](\d+)["']"""

LANGUAGE = Language(
    "rust",
    (".rs",),
    formatters=(Formatter(("rustfmt", "--emit", "stdout"), options=(("Cargo.toml", _EDITION, "--edition={}"),)),),
    folder_stems=("mod",),
    package_stems=("lib",),
    main=r"^(?:pub )?(?:async )?fn main\(",
    manifests=(Manifest("Cargo.toml", rules.NAME_IN_TABLE.format("package")),),
    roles=(("test", r"(?:^|/)tests?\.rs$"),),
    # Each edition has syntax that the other lacks.
    compiler=Compiler(
        tuple(("rustfmt", f"--edition={year}") for year in (2024, 2018)),
        r"(?m)^error\S*: (?P<message>.*)\n *--> <stdin>:(?P<line>\d+)",
    ),
    preloads_server=True,
    grammar=Grammar(
        "tree_sitter_rust",
        bases={"impl_item": "trait type", "trait_item": "bounds name"},
        declarations={
            "function_item": rules.function(),
            "function_signature_item": rules.named("function"),
            "struct_item": rules.container("struct", members="field_declaration_list"),
            "union_item": rules.container("struct"),
            "enum_item": rules.container("enum"),
            "enum_variant": rules.named("variant"),
            "field_declaration": rules.named("field"),
            "trait_item": rules.container("trait"),
            "impl_item": _impl,
            "mod_item": rules.container("module"),
            "type_item": rules.named("type"),
            "associated_type": rules.named("type"),
            "const_item": rules.named("constant"),
            "static_item": rules.named("variable"),
            "macro_definition": rules.named("macro"),
        },
        groups=words("foreign_mod_item declaration_list"),
        decorators=words("attribute_item"),
        decorators_stand_alone=True,
        comments=words("line_comment block_comment"),
        doc_comment=rb"(?!/[/*]!)",
        binding_comment=rb"///(?!/)|/\*\*(?![*/])",
        strings=words("string_literal raw_string_literal char_literal"),
        nested_hint=rb"fn\s|struct\s|enum\s",
        public=_public,
        # The items of an `unsafe extern` block. A word must stay in front, or the extent would start after it.
        repairs=(
            (rb"(?m)^[ \t]*(safe(?= fn| static)|unsafe(?= static))", b"pub"),
            (rb"\bpub(?:\([^)]*\))? (safe(?= fn| static)|unsafe(?= static))", b""),
        ),
        imports={"mod_item": _mod, "use_declaration": _use},
        import_hint=rb"mod\s|use\s",
    ),
    patterns=PatternRules(
        "$X.map($F)",
        (
            (r"[A-Z]\w*<.*>$", "type X = …;\n"),
            ("", "fn f() { let _ = …; }\n"),
            ("", "…\n"),
            ("", "…;\n"),
            ("", "fn f() { match x { … } }\n"),
        ),
        arguments="token_tree",
        inner="fn f() { […]; }\n",
        unparsed=("macro_definition",),
    ),
)
