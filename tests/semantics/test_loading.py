"""The protocol's libraries are slow to import, so they wait until a server is started."""

import subprocess
import sys

WIRING = """
import sys
import jade_mcp.scopes.editing
from jade_mcp.languages.registry import provided
assert provided("servers", "FAMILY")
print(sorted({"lsprotocol", "pygls"} & set(sys.modules)))
from jade_mcp.semantics import lsp
print(lsp.Position(1, 2), "lsprotocol" in sys.modules)
"""


def test_the_engines_and_adapters_load_without_them():
    assert subprocess.check_output([sys.executable, "-c", WIRING], text=True) == "[]\n1:2 True\n"
