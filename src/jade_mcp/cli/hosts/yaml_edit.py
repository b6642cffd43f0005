"""Setting or removing one value in YAML, as a splice that keeps comments, order and quoting."""

import json
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import yaml


class _AliasesInPlace(yaml.SafeLoader):
    """Gives an alias a node of its own: PyYAML would give its anchor's, which is elsewhere in the text."""

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        if not self.check_event(yaml.AliasEvent):
            return super().compose_node(parent, index)
        alias = self.get_event()  # type: ignore[no-untyped-call]
        return yaml.ScalarNode("alias", None, alias.start_mark, alias.end_mark)


def _end(node: yaml.Node) -> int:
    """Where a node's own text ends. A block's end mark lies past the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return int(node.end_mark.index)


def _member(mapping: yaml.Node, name: str) -> tuple[yaml.Node, yaml.Node] | None:
    return next(((key, value) for key, value in reversed(mapping.value) if key.value == name), None)


def _insert_block(text: str, after: int, depth: int, mapping: dict[str, Any]) -> str:
    """Add `mapping` on the lines that follow the one holding the offset `after`."""
    block = textwrap.indent(yaml.safe_dump(mapping, sort_keys=False, allow_unicode=True, width=10_000), " " * depth)
    if after and text[after - 1] != "\n":
        text = text if "\n" in text[after:] else text + "\n"
        after = text.index("\n", after) + 1
    return text[:after] + block + text[after:]


def _parent(parent: yaml.MappingNode, keys: Sequence[Any]) -> yaml.MappingNode:
    for name in keys[:-1]:
        found = _member(parent, name)
        if found is None or not isinstance(found[1], yaml.MappingNode):
            raise ValueError(f"{name} is an alias, which cannot be edited without changing other settings")
        parent = found[1]
    return parent


def remove(text: str, keys: Sequence[Any]) -> str:
    top = yaml.compose(text, _AliasesInPlace)
    assert isinstance(top, yaml.MappingNode)
    parent = _parent(top, keys)
    found = _member(parent, keys[-1])
    if found is None:
        raise ValueError(f"{keys[-1]} comes from an alias, which cannot be edited without changing other settings")
    start, end = found[0].start_mark.index, max(_end(found[1]), found[0].end_mark.index)
    if parent.flow_style:
        return text[:start] + re.sub(r"\A\s*,[ \t]*", "", text[end:])
    rest = text[end:] if text[end - 1] == "\n" else text[end:].partition("\n")[2]
    return text[: text.rfind("\n", 0, start) + 1] + rest


def put(text: str, keys: Sequence[Any], value: Any) -> str:
    """`text` with `value` at `keys`. All the keys but the last exist already."""
    top = yaml.compose(text, _AliasesInPlace)
    if not isinstance(top, yaml.MappingNode):
        return _insert_block(text, len(text), 0, {keys[-1]: value})
    parent = _parent(top, keys)
    inline = json.dumps(value, ensure_ascii=False)
    if old := _member(parent, keys[-1]):
        colon = text.index(":", old[0].end_mark.index) + 1
        end = max(colon, _end(old[1]))
        if isinstance(value, dict) and not parent.flow_style:
            return _insert_block(text[:colon] + text[end:], colon, old[0].start_mark.column + 2, value)
        return f"{text[:colon]} {inline}{text[end:]}"
    if parent.flow_style:
        brace = text.index("{", parent.start_mark.index) + 1
        return f"{text[:brace]}{json.dumps(keys[-1])}: {inline}{', ' if parent.value else ''}{text[brace:]}"
    return _insert_block(text, _end(parent), parent.value[0][0].start_mark.column, {keys[-1]: value})
