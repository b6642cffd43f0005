"""Count tokens with o200k_base, whose data the npm package gpt-tokenizer ships."""

import json
import subprocess

from benchmarks.corpus import CACHE

VERSION = "4.1.2"
SCRIPT = """
const { encode } = require("gpt-tokenizer/encoding/o200k_base");
const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(texts.map((text) => encode(text).length)));
"""


def count_tokens(texts: list[str]) -> dict[str, int]:
    folder = CACHE / f"gpt-tokenizer-{VERSION}"
    if not (folder / "node_modules/gpt-tokenizer/package.json").exists():
        install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, f"gpt-tokenizer@{VERSION}"]
        subprocess.run(install, check=True)
    counts = subprocess.check_output(["node", "-e", SCRIPT], input=json.dumps(texts), text=True, cwd=folder)
    return dict(zip(texts, json.loads(counts), strict=True))
