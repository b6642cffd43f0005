"""What Jade tells a server about itself, and how it answers the server's questions."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jade_mcp.semantics.family import Server


def greeting(folders: Sequence[Path], options: Any) -> dict[str, Any]:
    return {
        "processId": os.getpid(),
        "clientInfo": {"name": "jade"},
        "rootUri": folders[0].as_uri(),
        "rootPath": str(folders[0]),
        "workspaceFolders": workspace_folders(folders),
        "initializationOptions": options,
        "capabilities": {
            # Several servers accept other units and go on counting in their own.
            "general": {"positionEncodings": ["utf-16"]},
            "window": {"workDoneProgress": True, "showMessage": {}},
            "experimental": {"serverStatusNotification": True},
            "workspace": {
                "configuration": True,
                "workspaceFolders": True,
                "didChangeWatchedFiles": {"dynamicRegistration": True},
                "workspaceEdit": {"documentChanges": True, "resourceOperations": ["create", "rename", "delete"]},
                "fileOperations": {"willRename": True},
                "executeCommand": {},
            },
            "textDocument": {
                "synchronization": {"didSave": True},
                "publishDiagnostics": {
                    "versionSupport": True,
                    "relatedInformation": True,
                    "dataSupport": True,
                    "tagSupport": {"valueSet": [1]},
                },
                "diagnostic": {"dynamicRegistration": True},
                "definition": {},
                "references": {},
                "rename": {},
                "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
                "codeAction": {
                    "codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix"]}},
                    "dataSupport": True,
                    "resolveSupport": {"properties": ["edit"]},
                },
            },
        },
    }


def workspace_folders(folders: Sequence[Path]) -> list[dict[str, str]]:
    return [{"uri": folder.as_uri(), "name": folder.name} for folder in folders]


def filled(value: Any, places: Mapping[str, str]) -> Any:
    """`value` with each `{place}` in its strings filled in."""
    if isinstance(value, Mapping):
        return {key: filled(item, places) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [filled(item, places) for item in value]
    if isinstance(value, str):
        for place, text in places.items():
            value = value.replace(f"{{{place}}}", text)
    return value


def section(settings: Any, name: str | None) -> Any:
    for key in name.split(".") if name else ():
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def consent(spec: Server, question: Mapping[str, Any]) -> tuple[Any, str]:
    """The answer to a server's question, and the variable that would have made it a yes."""
    if not spec.consent or spec.consent[0] not in str(question.get("message")).lower():
        return None, ""
    _, yes, variable = spec.consent
    if os.environ.get(variable) != "1":
        return None, variable
    return next((action for action in question.get("actions", ()) if action.get("title") == yes), None), ""
