"""What jdtls offers beyond the protocol."""

from __future__ import annotations

from functools import partial
from posixpath import basename
from typing import TYPE_CHECKING, Any

from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.adapter import ServerAdapter
from jade_mcp.semantics.waiting import Declined

if TYPE_CHECKING:
    from jade_mcp.semantics.documents import Documents
    from jade_mcp.semantics.texts import Spot


class JdtlsAdapter(ServerAdapter):
    """Moves a static member to the class that a file is named after."""

    moves = "a static member, to a class that exists"

    def move_declaration(self, documents: Documents, place: Spot, to: str, deadline: Deadline) -> lsp.WorkspaceEdit:
        from lsprotocol.converters import get_converter

        file, position = documents.addresses.at(place)
        package, name = documents.texts.outline(to).package, basename(to).removesuffix(".java")
        question = {
            "moveKind": "moveStaticMember",
            "sourceUris": [file.uri],
            "params": lsp.CodeActionParams(file, lsp.Range(position, position), lsp.CodeActionContext([])),
            "destination": f"{package}.{name}".lstrip("."),
        }
        answer: Any = self.server.ask(
            partial(self.server.client.protocol.send_request, "java/move"), question, deadline
        )
        if not (answer and answer.get("edit")):
            raise Declined(f"jdtls says: {(answer or {}).get('errorMessage') or 'nothing to move'}".rstrip("."))
        return get_converter().structure(answer["edit"], lsp.WorkspaceEdit)
