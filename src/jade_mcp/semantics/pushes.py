"""Waits for the reports of a server that sends them unasked."""

from __future__ import annotations

from collections.abc import Sequence

from jade_mcp.errors import Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.server import file_of
from jade_mcp.semantics.waiting import NotReady

# A file's canary, and its diagnostics or the failure that stands for them.
Answer = tuple[str, "Sequence[lsp.Diagnostic] | Unavailable"]


def pushed(documents: Documents, paths: Sequence[str], deadline: Deadline) -> dict[str, Answer]:
    server = documents.server
    # A file that it has never reported on may be one that it ignores.
    altered = [path for path in sorted(documents.altered) if path in paths or _latest(documents, path)]
    if not (server.spec.revalidate and paths and altered):
        return _round(documents, paths, paths, deadline)
    # Until it has reported on a changed file, it may check the others against that file's old text.
    first = _round(documents, altered, paths, deadline)
    if documents.altered.intersection(altered):
        return {path: ("", _late(documents)) for path in paths}
    settled = first if len(altered) == 1 else {}
    return settled | _round(documents, [path for path in paths if path not in settled], paths, deadline)


def _round(documents: Documents, marked: Sequence[str], asked: Sequence[str], deadline: Deadline) -> dict[str, Answer]:
    server = documents.server
    earlier = {path: _latest(documents, path) for path in marked}
    planted = {path: documents.plant_canary(path, fresh=True) for path in marked}
    for path in marked if server.spec.revalidate else ():
        server.client.protocol.notify(server.spec.revalidate, {"textDocument": documents.addresses.identify(path)})

    def fresh(path: str) -> Sequence[lsp.Diagnostic] | None:
        published = _latest(documents, path)
        if not published or published is earlier[path]:
            return None
        # A syntax error can hide the canary, and a file that nobody asked about must not hold up the rest.
        current = path not in asked or any(planted[path] in item.message for item in published.diagnostics)
        return published.diagnostics if current or published.version == documents.open[path].version else None

    server.wait(lambda: all(fresh(path) is not None for path in marked), deadline)
    found = {path: items for path in marked if (items := fresh(path)) is not None}
    documents.altered -= found.keys()
    return {path: (planted[path], found.get(path, _late(documents))) for path in marked}


def _latest(documents: Documents, path: str) -> lsp.PublishDiagnosticsParams | None:
    return documents.server.published.get(file_of(documents.addresses.uri(path)))


def _late(documents: Documents) -> NotReady:
    server = documents.server
    return NotReady(server.explained(f"{server.name} did not report in time", documents.family.manifests))
