"""A canary is a line with one error, added to the server's copy of a file and never to the file.

A report that names it is about this very text, and proves that the server checks the file at all.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable

from jade_mcp.semantics import lsp
from jade_mcp.semantics.documents import Documents

NAME = re.compile(r"jade_canary_\d+_")

_numbers = itertools.count(1)


def plant(documents: Documents, path: str, fresh: bool) -> str:
    """Open the file with a canary, and give its name. A `fresh` one has never been reported before."""
    documents.add([path])
    planted = NAME.search(documents.open[path].trailer)
    if not documents.family.canary or (planted and not fresh):
        return planted[0] if planted else ""
    name = f"jade_canary_{next(_numbers)}_"
    documents.update(path, documents.family.canary.replace("{name}", name))
    return name


def is_reported(canary: str, items: Iterable[lsp.Diagnostic]) -> bool:
    return any(canary in item.message for item in items)
