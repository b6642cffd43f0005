"""The servers for TypeScript and JavaScript."""

from jade_mcp.languages.node.adapters import TscAdapter, TsserverAdapter
from jade_mcp.languages.node.frameworks import frameworks, with_tsserver
from jade_mcp.languages.node.links import NodeLinks
from jade_mcp.semantics.family import Family, Installer, Server

_NPM = ("npm", "install", "--global", "--prefix", "{home}")

TSC = Server(
    name="tsc",
    command=("tsc", "--lsp", "--stdio"),
    installer=Installer(
        ((*_NPM, "typescript@7"),), manual="install Node.js, then run: npm install --global typescript"
    ),
    version=(("--version",), r"Version (?:[7-9]|\d\d)"),
    adapter=TscAdapter,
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
    installer=with_tsserver("typescript-language-server"),
    options={
        # The syntax server answers from one file while the project loads.
        "tsserver": {"useSyntaxServer": "never", "path": "{tsserver}"},
        "disableAutomaticTypingAcquisition": True,
        "plugins": [{"name": "jade", "location": "{scratch}", "languages": [each.name for each in frameworks()]}],
    },
    environment={"NODE_OPTIONS": "{node_options}", "JADE_TSSERVER_SETTINGS": "{scratch}/settings.json"},
    adapter=TsserverAdapter,
)

FAMILY = Family(
    key="typescript",
    language_ids={"typescript": "typescript", "tsx": "typescriptreact", "javascript": "javascript"},
    servers=(TSC, TYPESCRIPT_LANGUAGE_SERVER),
    manifests=("tsconfig.json", "jsconfig.json", "package.json"),
    # A server finds each file's own config, but looks no higher than the folder that it was started in.
    umbrellas=(
        ("tsconfig.json", ""),
        ("jsconfig.json", ""),
        ("pnpm-workspace.yaml", ""),
        ("package.json", r'"workspaces"\s*:'),
    ),
    extras=tuple(each.installable for each in frameworks()),
    links=NodeLinks,
    keywords="break case catch class const continue debugger default delete do else enum export extends false finally "
    "for function if import in instanceof new null return super switch this throw true try typeof var void while with",
    identifier=r"#?(?!\d)[\w$]+",
    canary=";{name};",
    packages=("node_modules", "node_modules/@types", "node_modules/.package-lock.json", ".*/tsconfig.json"),
    toolchain="node",
    infers=True,
    stand_ins=("this", "super", "default"),
    constructors=("constructor",),
    implicit_members="constructor",
    unnamed_exports=r"export default\b|module\.exports\b",
    stubs=((".js", ".d.ts"), (".mjs", ".d.mts"), (".cjs", ".d.cts")),
)
