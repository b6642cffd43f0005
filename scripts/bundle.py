"""Packs dist/jade.mcpb for Claude Desktop, with the format's own CLI, which validates the manifest first.

The bundle holds Jade's source. Its host installs the dependencies with uv, so one file serves Linux and macOS.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from jade_mcp import __version__
from jade_mcp.cli.connect import DEFAULT_TOOLS

CHECKOUT = Path(__file__).resolve().parents[1]
MCPB = ["npx", "--yes", "--ignore-scripts", "@anthropic-ai/mcpb@2.1.2"]

MANIFEST = {
    "manifest_version": "0.4",
    "name": "jade",
    "display_name": "Jade",
    "version": __version__,
    "description": "The IDE for coding agents: find, edit, check and undo in one project folder.",
    "author": {"name": "The Jade project"},
    "license": "Apache-2.0",
    "server": {
        "type": "uv",
        "entry_point": "src/jade_mcp/__main__.py",
        "mcp_config": {
            "command": "uv",
            "args": [
                *("run", "--compile-bytecode", "--directory", "${__dirname}", "jade-mcp"),
                *("--root", "${user_config.root}", "--tools", "${user_config.tools}"),
            ],
        },
    },
    "tools_generated": True,
    "compatibility": {"platforms": ["darwin", "linux"], "runtimes": {"python": ">=3.11"}},
    "user_config": {
        "root": {
            "type": "directory",
            "title": "Project folder",
            "description": "Jade reads and edits only inside this folder.",
            "required": True,
        },
        "tools": {
            "type": "string",
            "title": "Tools",
            "description": "all, lean or core; add others as in lean+retrieve",
            "default": DEFAULT_TOOLS,
        },
    },
}


def pack(bundle: Path) -> None:
    if not shutil.which("npx"):
        sys.exit("Packing a bundle needs Node: its CLI runs through npx.")
    bundle.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch)
        shutil.copytree(CHECKOUT / "src", stage / "src", ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("pyproject.toml", "README.md", "LICENSE"):
            shutil.copy(CHECKOUT / name, stage)
        (stage / "manifest.json").write_text(json.dumps(MANIFEST, indent=2))
        subprocess.run([*MCPB, "validate", stage / "manifest.json"], check=True)
        subprocess.run([*MCPB, "pack", stage, bundle], check=True, stdout=subprocess.DEVNULL)
    print(f"Packed {bundle}")


if __name__ == "__main__":
    pack(Path(sys.argv[1]).resolve() if sys.argv[1:] else CHECKOUT / "dist" / "jade.mcpb")
