"""The servers for TypeScript and JavaScript."""

from jade_mcp.semantics.family import Family, Installer, Server

_NPM = ("npm", "install", "--global", "--prefix", "{home}")
# That server does not start without one. A folder of their own keeps its `tsc` from replacing version 7's.
_BESIDE_AN_OLDER_TYPESCRIPT = (
    'npm install --prefix "$0/typescript-5" typescript-language-server typescript@5'
    ' && ln -sf "$0/typescript-5/node_modules/.bin/typescript-language-server" "$0/bin"'
)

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
        (("sh", "-c", _BESIDE_AN_OLDER_TYPESCRIPT, "{home}"),),
        manual="install Node.js, then run: npm install --global typescript-language-server typescript@5",
        note="uses the project's own TypeScript, version 6 or older, else its own copy of version 5",
        needs="npm",
    ),
    # The syntax server answers from one file while the project loads.
    options={"tsserver": {"useSyntaxServer": "never"}, "disableAutomaticTypingAcquisition": True},
    diagnostics="tsserver",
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
    infers=True,
    stubs=((".js", ".d.ts"), (".mjs", ".d.mts"), (".cjs", ".d.cts")),
)
