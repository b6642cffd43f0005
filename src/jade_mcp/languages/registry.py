"""The language folders, and the parts that they provide. `docs/contributing.md` lists the parts."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

# Where one directory holds projects of several kinds, the earlier folder here has the first say.
FOLDERS = (
    "make",
    "node",
    "go",
    "rust",
    "jvm",
    "java",
    "scala",
    "kotlin",
    "python",
    "notebook",
    "ruby",
    "c",
    "cpp",
    "typescript",
    "tsx",
    "javascript",
    "vue",
    "svelte",
    "astro",
    "swift",
    "csharp",
    "php",
    "shell",
    "sql",
    "css",
    "markdown",
    "yaml",
    "toml",
    "json",
    "lua",
    "elixir",
    "dart",
    "zig",
    "haskell",
    "hcl",
)


def provided(part: str, name: str) -> list[Any]:
    """`name` from the module `part` of each folder that has one. Nothing of a part loads before it is asked for."""
    modules = (f"{__package__}.{folder}.{part}" for folder in FOLDERS)
    return [getattr(import_module(module), name) for module in modules if find_spec(module)]
