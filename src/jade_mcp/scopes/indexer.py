"""The program that parses for the index, in a process of its own."""

import sys

from jade_mcp.index.worker import serve
from jade_mcp.scopes.process import load_languages

if __name__ == "__main__":
    load_languages()
    serve(sys.argv[1])
