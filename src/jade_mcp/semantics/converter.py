"""Turns a server's JSON into lsprotocol's types, where the library's own rules would misread it."""

import contextlib
from typing import Any

from lsprotocol import types as lsp
from lsprotocol.converters import get_converter

CONVERTER = get_converter()


def _string(value: object, _: object) -> str:
    """The library would take an edit's `null` for the text "None"."""
    if not isinstance(value, str):
        raise TypeError(value)
    return value


def _action(data: dict[str, Any], _: object) -> lsp.Command | lsp.CodeAction:
    """The library takes a code action that also has a command for a bare command."""
    if isinstance(data.get("command"), str):
        return CONVERTER.structure(data, lsp.Command)
    return CONVERTER.structure(data, lsp.CodeAction)


def _report(data: dict[str, Any], _: object) -> lsp.RelatedFullDocumentDiagnosticReport:
    """Some servers leave a report's `kind` empty, which the library refuses."""
    return lsp.RelatedFullDocumentDiagnosticReport(CONVERTER.structure(data["items"], list[lsp.Diagnostic]))


def _greeting(data: dict[str, Any], _: object) -> lsp.InitializeResult:
    """A capability that breaks the protocol is left out: the server is still good for the rest."""
    readable = {}
    for name, value in data["capabilities"].items():
        with contextlib.suppress(Exception):
            CONVERTER.structure({name: value}, lsp.ServerCapabilities)
            readable[name] = value
    return lsp.InitializeResult(CONVERTER.structure(readable, lsp.ServerCapabilities))


CONVERTER.register_structure_hook(str, _string)
CONVERTER.register_structure_hook(lsp.Command | lsp.CodeAction, _action)
CONVERTER.register_structure_hook(lsp.InitializeResult, _greeting)
CONVERTER.register_structure_hook(lsp.RelatedFullDocumentDiagnosticReport, _report)
