"""Whether a Rust file is part of every build of its crate's tests."""

import posixpath
import re

from jade_mcp.checks.tree import Tree

_CONDITION = re.compile(r"\bcfg\w*(?:!\s*\{|\((?!test\)))")
_COMMENT = re.compile(r"(?m)^\s*//.*")


def is_wholly_built(path: str, tree: Tree) -> bool:
    """No `cfg` stands in the file, nor on any `mod` line between it and the crate's root."""
    return not _CONDITION.search(tree.text(path)) and _is_reached(path, tree)


def _is_reached(path: str, tree: Tree) -> bool:
    folder, name = posixpath.split(path.removesuffix(".rs").removesuffix("/mod"))
    is_top = tree.has(posixpath.dirname(folder), "Cargo.toml")
    if is_top and (name in ("lib", "main") or posixpath.basename(folder) == "tests"):
        return True
    parents = [f"{folder}/lib.rs", f"{folder}/main.rs"] if is_top else [f"{folder}.rs", f"{folder}/mod.rs"]
    parent = next((each for each in parents if each in tree), "")
    text = _COMMENT.sub("", tree.text(parent)) if parent else ""
    # An indented line may be inside a macro or an inline module.
    line = re.search(rf"(?m)^(?:pub\S* )?mod {re.escape(name)};", text)
    if not line or "#![cfg(" in text:
        return False
    attributes = re.split("[;}]", text[: line.start()])[-1]
    return not _CONDITION.search(attributes) and "#[path" not in attributes and _is_reached(parent, tree)
