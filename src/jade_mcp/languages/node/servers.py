"""The servers for TypeScript and JavaScript."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from jade_mcp.errors import Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import shell_command
from jade_mcp.semantics import lsp
from jade_mcp.semantics.adapter import ServerAdapter
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.family import Family, Installer, Server
from jade_mcp.semantics.waiting import OffProtocol

_NPM = ("npm", "install", "--global", "--prefix", "{home}")
# That server does not start without one. A folder of their own keeps its `tsc` from replacing version 7's.
_BESIDE_AN_OLDER_TYPESCRIPT = (
    'npm install --prefix "$1/typescript-5" typescript-language-server typescript@5'
    ' && ln -sf "$1/typescript-5/node_modules/.bin/typescript-language-server" "$1/bin"'
)


class TsserverAdapter(ServerAdapter):
    """Asks the compiler behind typescript-language-server for diagnostics, since that server's own come late."""

    def diagnose(
        self, documents: Documents, paths: Sequence[str], deadline: Deadline
    ) -> list[Sequence[lsp.Diagnostic] | Unavailable]:
        questions = [
            lsp.ExecuteCommandParams("typescript.tsserverRequest", [kind, {"file": documents.addresses.uri(path)}])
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
    start, end = (lsp.Position(item[side]["line"] - 1, item[side]["offset"] - 1) for side in ("start", "end"))
    severity = lsp.DiagnosticSeverity({"error": 1, "warning": 2}.get(item["category"], 4))
    return lsp.Diagnostic(lsp.Range(start, end), item["text"], severity, item["code"], source="typescript")


TSC = Server(
    name="tsc",
    command=("tsc", "--lsp", "--stdio"),
    installer=Installer(
        ((*_NPM, "typescript@7"),), manual="install Node.js, then run: npm install --global typescript"
    ),
    version=(("--version",), r"Version (?:[7-9]|\d\d)"),
    unsuited_to=("node_modules/typescript/package.json", r'"version":\s*"[0-6]\.'),
    # Type acquisition would download packages.
    options={"disablePushDiagnostics": True, "userPreferences": {"disableAutomaticTypeAcquisition": True}},
    settings={
        "js/ts": {"tsserver": {"automaticTypeAcquisition": {"enabled": False}}},
        "typescript": {"disableAutomaticTypeAcquisition": True},
    },
)

TYPESCRIPT_LANGUAGE_SERVER = Server(
    name="typescript-language-server",
    command=("typescript-language-server", "--stdio"),
    installer=Installer(
        (shell_command(_BESIDE_AN_OLDER_TYPESCRIPT, "{home}"),),
        manual="install Node.js, then run: npm install --global typescript-language-server typescript@5",
        note="uses the project's own TypeScript, version 6 or older, else its own copy of version 5",
        needs="npm",
    ),
    # The syntax server answers from one file while the project loads.
    options={"tsserver": {"useSyntaxServer": "never"}, "disableAutomaticTypingAcquisition": True},
    adapter=TsserverAdapter,
)

FAMILY = Family(
    key="typescript",
    language_ids={"typescript": "typescript", "tsx": "typescriptreact", "javascript": "javascript"},
    servers=(TSC, TYPESCRIPT_LANGUAGE_SERVER),
    manifests=("tsconfig.json", "jsconfig.json", "package.json"),
    keywords="break case catch class const continue debugger default delete do else enum export extends false finally "
    "for function if import in instanceof new null return super switch this throw true try typeof var void while with",
    identifier=r"#?(?!\d)[\w$]+",
    canary=";{name};",
    packages=("node_modules", "node_modules/@types", "node_modules/.package-lock.json"),
    toolchain="node",
    infers=True,
    stand_ins=("this", "super", "default"),
    implicit_members="constructor",
    unnamed_exports=r"export default\b|module\.exports\b",
    stubs=((".js", ".d.ts"), (".mjs", ".d.mts"), (".cjs", ".d.cts")),
)
