"""What the servers for TypeScript need beyond the protocol."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jade_mcp.errors import Unavailable
from jade_mcp.languages.node.frameworks import frameworks, package_beside
from jade_mcp.languages.node.surroundings import Surroundings
from jade_mcp.platform.deadline import Deadline
from jade_mcp.semantics import lsp
from jade_mcp.semantics.adapter import ServerAdapter
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.server import LanguageServer
from jade_mcp.semantics.texts import Text
from jade_mcp.semantics.waiting import Declined, OffProtocol
from jade_mcp.syntax.model import Import
from jade_mcp.workspace.programs import Programs

_SCRIPTS = Path(__file__).resolve().with_name("tsserver")
# Cannot find the module; it is not a module; it has no default export; no types for it; for an import with no names.
_ABOUT_A_MODULE = (2307, 2306, 1192, 2613, 7016, 2882)
_MODULES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", *(f".{each.name}" for each in frameworks()))
_REQUEST = "typescript.tsserverRequest"
_QUOTED = re.compile(r"""['"]([^'"]+)['"]""")


class TypeScriptAdapter(ServerAdapter):
    """What both servers share: they are started for one `Surroundings`, and may not know component files."""

    def __init__(self, server: LanguageServer) -> None:
        super().__init__(server)
        programs = server.launch.programs
        self._surroundings = Surroundings(programs, server.launch.project) if programs else None
        self._stand_ins = self._surroundings.stand_ins if self._surroundings else {}

    def is_outdated(self) -> bool:
        if not self._surroundings:
            return False
        now = self._surroundings.refreshed()
        if now is not self._surroundings and now.differs_from(self._surroundings):
            return True
        self._surroundings = now
        return False

    def unread_in(self, text: Text) -> str:
        for framework in (each for each in frameworks() if text.path.endswith(f".{each.name}")):
            if unread := super().unread_in(text):
                return f"{unread} (jade-mcp install --servers {framework.name})"
            if framework.name in self.language_ids and framework.left_out and f"<{framework.left_out}" in text.text:
                return f"the <{framework.left_out}> blocks of {text.path}, which its checker does not translate"
        return ""

    def diagnose(
        self, documents: Documents, paths: Sequence[str], deadline: Deadline
    ) -> list[Sequence[lsp.Diagnostic] | Unavailable]:
        return [
            found
            if isinstance(found, Unavailable)
            else [each for each in found if not self._misses_a_component(documents, path, each)]
            for path, found in zip(paths, self._ask(documents, paths, deadline), strict=True)
        ]

    def _ask(
        self, documents: Documents, paths: Sequence[str], deadline: Deadline
    ) -> list[Sequence[lsp.Diagnostic] | Unavailable]:
        return super().diagnose(documents, paths, deadline)

    def _misses_a_component(self, documents: Documents, path: str, error: lsp.Diagnostic) -> bool:
        """Whether the error is about the import of a component that exists, and that this server cannot read."""
        if error.code not in _ABOUT_A_MODULE or not self._surroundings or not (text := documents.texts.get(path)):
            return False
        named = _QUOTED.search(text.text, documents.addresses.span(path, error.range).start)
        endings = tuple(f".{each.name}" for each in frameworks() if each.name not in self.language_ids)
        if not named or not named[1].endswith(endings):
            return False
        drafts = documents.texts.drafts
        resolver = self._surroundings.resolver_with(drafts) if drafts else self._surroundings.resolver
        return bool(resolver.resolve(path, Import(named[1], ()), ""))


class TscAdapter(TypeScriptAdapter):
    """TypeScript 7 loads no plugins, but takes an open document for the file at that path, even a manifest."""

    _has_stand_ins = False

    @staticmethod
    def is_unsuited(programs: Programs, folder: str) -> bool:
        surroundings = Surroundings(programs, folder)
        return bool(surroundings.older_typescript or surroundings.checkers)

    def before_sync(self, deadline: Deadline) -> None:
        for file, text in () if self._has_stand_ins else self._stand_ins.items():
            manifest = lsp.TextDocumentItem(Path(file).as_uri(), "json", 1, text)
            self.server.client.text_document_did_open(lsp.DidOpenTextDocumentParams(manifest))
        self._has_stand_ins = True


class TsserverAdapter(TypeScriptAdapter):
    """Gives typescript-language-server Jade's plugin, and a compiler that the repository does not ship."""

    _must_reload = False

    def __init__(self, server: LanguageServer) -> None:
        super().__init__(server)
        launch, around = server.launch, self._surroundings
        checkers = around.checkers if around else {}
        self.language_ids = {name: name for name in checkers}
        own = around.older_typescript if around else None
        shipped = [own] if own and launch.programs and not launch.programs.trusted(own / "package.json") else []
        compiler = own if own and not shipped else package_beside(launch.program, "typescript")
        preload = f"--require {json.dumps(str(_SCRIPTS / 'preload.cjs'), ensure_ascii=False)}"
        server.places["tsserver"] = str(compiler / "lib" / "tsserver.js") if compiler else ""
        server.places["node_options"] = f"{launch.environment.get('NODE_OPTIONS', '')} {preload}"
        settings = {
            "root": launch.root,
            "scratch": os.path.realpath(launch.scratch),
            "shipped": shipped,
            "standIns": self._stand_ins,
            "unread": sorted(around.frameworks_in_use - checkers.keys()) if around else [],
            "frameworks": [
                {"name": each.name, "module": each.module, "checkers": checkers[each.name]}
                for each in frameworks()
                if each.name in checkers
            ],
        }
        (launch.scratch / "settings.json").write_text(json.dumps(settings, default=str))
        # The server only looks for plugins in a `node_modules`.
        plugin = launch.scratch / "node_modules" / "jade" / "index.js"
        plugin.parent.mkdir(parents=True)
        plugin.write_text(f"module.exports = require({json.dumps(str(_SCRIPTS / 'plugin.cjs'))});\n")

    def announce(self, events: list[lsp.FileEvent]) -> None:
        """The compiler watches the disk itself, but takes a second to notice a new file or a changed config."""
        self._must_reload |= any(
            each.uri.endswith(".json") or (each.type != lsp.FileChangeType.Changed and each.uri.endswith(_MODULES))
            for each in events
        )

    def after_sync(self, deadline: Deadline) -> None:
        if self._must_reload:
            reload = lsp.ExecuteCommandParams(_REQUEST, ["jadeReload", {}])
            # The plugin takes this request. Until it has been loaded, there is no project to reload.
            with contextlib.suppress(Declined):
                self.server.ask(self.server.client.workspace_execute_command, reload, deadline)
            self._must_reload = False

    def _ask(
        self, documents: Documents, paths: Sequence[str], deadline: Deadline
    ) -> list[Sequence[lsp.Diagnostic] | Unavailable]:
        """From the compiler behind the server, since the server's own diagnostics come late."""
        questions = [
            lsp.ExecuteCommandParams(_REQUEST, [kind, {"file": documents.addresses.uri(path)}])
            for path in paths
            for kind in ("syntacticDiagnosticsSync", "semanticDiagnosticsSync")
        ]
        answers: list[Any] = self.server.ask_all(self.server.client.workspace_execute_command, questions, deadline)
        try:
            return [
                next((answer for answer in pair if isinstance(answer, Unavailable)), None)
                or [_from_tsserver(item) for answer in pair for item in answer["body"]]
                for pair in zip(answers[::2], answers[1::2], strict=True)
            ]
        except (KeyError, TypeError, ValueError) as error:
            raise OffProtocol(self.server.name) from error


def _from_tsserver(item: dict[str, Any]) -> lsp.Diagnostic:
    # In a component, the two ends of an error can come from places in either order.
    start, end = sorted(lsp.Position(item[side]["line"] - 1, item[side]["offset"] - 1) for side in ("start", "end"))
    severity = lsp.DiagnosticSeverity({"error": 1, "warning": 2}.get(item["category"], 4))
    return lsp.Diagnostic(lsp.Range(start, end), item["text"], severity, item["code"], source="typescript")
