"""Writes the catalog and the tool reference from the handlers: `python -m jade_mcp.tools.generate`."""

import importlib
import json
import pkgutil
import sys
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.json_schema import SkipJsonSchema

from jade_mcp.tools import handlers, lean
from jade_mcp.tools.arguments import Arguments, bare_type
from jade_mcp.tools.base import Tool
from jade_mcp.tools.catalog import CATALOG_FILE, CORE, PREFIX

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", dict: "object"}
_REFERENCE_OPENING = """\
# Tools

Generated from the catalog by `make generate`. Hosts list each tool as `jade_<name>`. `*` marks a required argument.
[Calls and replies](replies.md) covers what all tools share, `root`, `budget` and `continue` among it.
"""


def discover() -> dict[str, tuple[str, Tool[Any]]]:
    """Every tool with its module, the core ones first."""
    found = {
        tool.name: (module.name, tool)
        for module in pkgutil.iter_modules(handlers.__path__)
        for tool in vars(importlib.import_module(f"{handlers.__name__}.{module.name}")).values()
        if isinstance(tool, Tool)
    }
    return {name: found[name] for name in [*CORE, *sorted(found)] if name in found}


def catalog_text() -> str:
    tools = discover()
    catalog = {
        "tools": [_entry(tool) for _, tool in tools.values() if not tool.judged],
        "judge": [_entry(tool) for _, tool in tools.values() if tool.judged],
        "lean": [_lean_entry(tools[name][1]) for name in lean.TOOLS],
        "modules": {name: module for name, (module, _) in tools.items()},
    }
    return json.dumps(catalog, indent=1, ensure_ascii=False) + "\n"


def reference_text() -> str:
    sections = [_REFERENCE_OPENING]
    for name, (_, tool) in discover().items():
        facts = [profile for profile, listed in (("lean", lean.TOOLS), ("core", CORE)) if name in listed]
        facts += ["read-only"] if tool.read_only else []
        facts += ["only with [`--judge`](judgments.md)"] if tool.judged else []
        facts += [f"default budget {tool.budget:,} tokens"] if tool.budget else []
        rows = _rows(_schema(tool.arguments))
        table = ["", "| Argument | Type | Meaning |", "|---|---|---|", *rows] if rows else []
        summary = tool.description + (f" ({', '.join(facts)})" if facts else "")
        sections.append("\n".join([f"## {name}", "", summary, *table, ""]))
    return "\n".join(sections)


def _entry(tool: Tool[Any], unlisted_too: bool = False) -> dict[str, Any]:
    schema = _schema(tool.arguments, unlisted_too)
    if tool.budget:
        schema["properties"] |= {"budget": {"type": "integer"}, "continue": {"type": "string"}}
    if tool.rooted:
        schema["properties"]["root"] = {"type": "string"}
    hints = {"readOnlyHint": True} if tool.read_only else {"destructiveHint": tool.destructive}
    # A tool that does not say is taken to reach the world.
    hints["openWorldHint"] = tool.open_world
    return {"name": PREFIX + tool.name, "description": tool.description, "inputSchema": schema, "annotations": hints}


def _lean_entry(tool: Tool[Any]) -> dict[str, Any]:
    description, meanings = lean.TOOLS[tool.name]

    def narrowed(schema: dict[str, Any], within: str) -> dict[str, Any]:
        if "items" in schema:
            return schema | {"items": narrowed(schema["items"], within)}
        if within == "edits.op.":
            return schema | {"enum": [op for op in schema["enum"] if op not in lean.UNLISTED_OPS]}
        if "properties" not in schema:
            return schema
        listed = {name: field for name, field in schema["properties"].items() if within + name in meanings}
        properties = {
            name: narrowed(field, f"{within}{name}.") | {"description": meanings[within + name]}
            for name, field in listed.items()
        }
        return schema | {"properties": properties}

    entry = _entry(tool, unlisted_too=True)
    # This is what the protocol assumes.
    if tool.destructive:
        entry["annotations"].pop("destructiveHint", None)
    return entry | {"description": description, "inputSchema": narrowed(entry["inputSchema"], "")}


def _schema(annotation: Any, unlisted_too: bool = False) -> dict[str, Any]:
    """Only the keywords that every model API accepts."""
    kind = bare_type(annotation)
    if get_origin(kind) is Literal:
        return {"type": "string", "enum": list(get_args(kind))}
    if get_origin(kind) in (list, tuple):
        return {"type": "array", "items": _schema(get_args(kind)[0])}
    if not (isinstance(kind, type) and issubclass(kind, Arguments)):
        return {"type": _JSON_TYPES[get_origin(kind) or kind]}
    fields = {
        field.alias or name: field
        for name, field in kind.model_fields.items()
        if unlisted_too or not any(type(mark) is SkipJsonSchema for mark in field.metadata)
    }
    properties = {
        name: _schema(field.annotation) | ({"description": field.description} if field.description else {})
        for name, field in fields.items()
    }
    # Preconditions are inherited, and so come first in the model, but matter least to a reader.
    properties = dict(sorted(properties.items(), key=lambda entry: entry[0].startswith("expected")))
    required = [name for name, field in fields.items() if field.is_required()]
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})


def _rows(schema: dict[str, Any], within: str = "") -> list[str]:
    rows = []
    for name, field in schema.get("properties", {}).items():
        element = field.get("items", field)
        kind = ", ".join(f"`{choice}`" for choice in element["enum"]) if "enum" in element else element["type"]
        star = "*" if name in schema.get("required", ()) else ""
        meaning = field.get("description", "").replace("|", "\\|")
        rows.append(f"| `{within}{name}`{star} | {'list of ' if 'items' in field else ''}{kind} | {meaning} |")
        rows += _rows(element, f"{within}{name}[].")
    return rows


if __name__ == "__main__":
    CATALOG_FILE.write_text(catalog_text(), "utf-8")
    Path(sys.argv[1] if len(sys.argv) > 1 else "docs/tools.md").write_text(reference_text(), "utf-8")
