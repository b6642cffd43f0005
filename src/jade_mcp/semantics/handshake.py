"""What Jade tells a server about itself."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jade_mcp.semantics import lsp


def greeting(folders: Sequence[Path], options: Any, file_operations: Sequence[str]) -> lsp.InitializeParams:
    workspace = lsp.WorkspaceClientCapabilities(
        configuration=True,
        workspace_folders=True,
        did_change_watched_files=lsp.DidChangeWatchedFilesClientCapabilities(dynamic_registration=True),
        workspace_edit=lsp.WorkspaceEditClientCapabilities(
            document_changes=True, resource_operations=[lsp.ResourceOperationKind(each) for each in file_operations]
        ),
        file_operations=lsp.FileOperationClientCapabilities(will_rename=True),
        execute_command=lsp.ExecuteCommandClientCapabilities(),
    )
    quick_fixes = lsp.ClientCodeActionKindOptions([lsp.CodeActionKind.QuickFix])
    documents = lsp.TextDocumentClientCapabilities(
        synchronization=lsp.TextDocumentSyncClientCapabilities(did_save=True),
        publish_diagnostics=lsp.PublishDiagnosticsClientCapabilities(
            version_support=True,
            related_information=True,
            data_support=True,
            tag_support=lsp.ClientDiagnosticsTagOptions([lsp.DiagnosticTag.Unnecessary]),
        ),
        diagnostic=lsp.DiagnosticClientCapabilities(dynamic_registration=True),
        definition=lsp.DefinitionClientCapabilities(),
        implementation=lsp.ImplementationClientCapabilities(),
        references=lsp.ReferenceClientCapabilities(),
        rename=lsp.RenameClientCapabilities(),
        document_symbol=lsp.DocumentSymbolClientCapabilities(hierarchical_document_symbol_support=True),
        code_action=lsp.CodeActionClientCapabilities(
            code_action_literal_support=lsp.ClientCodeActionLiteralOptions(quick_fixes),
            data_support=True,
            resolve_support=lsp.ClientCodeActionResolveOptions(["edit"]),
        ),
    )
    return lsp.InitializeParams(
        process_id=os.getpid(),
        client_info=lsp.ClientInfo("jade"),
        root_uri=folders[0].as_uri(),
        root_path=str(folders[0]),
        workspace_folders=workspace_folders(folders),
        initialization_options=options,
        capabilities=lsp.ClientCapabilities(
            workspace=workspace,
            text_document=documents,
            # Several servers accept other units and go on counting in their own.
            general=lsp.GeneralClientCapabilities(position_encodings=[lsp.PositionEncodingKind.Utf16]),
            window=lsp.WindowClientCapabilities(
                work_done_progress=True, show_message=lsp.ShowMessageRequestClientCapabilities()
            ),
            experimental={"serverStatusNotification": True},
        ),
    )


def workspace_folders(folders: Sequence[Path]) -> list[lsp.WorkspaceFolder]:
    return [lsp.WorkspaceFolder(folder.as_uri(), folder.name) for folder in folders]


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
