"""Go's server."""

from jade_mcp.languages.go.links import GoLinks
from jade_mcp.semantics.family import Family, Installer, Server

GOPLS = Server(
    name="gopls",
    command=("gopls",),
    installer=Installer(
        (("go", "install", "golang.org/x/tools/gopls@latest"),),
        manual="install Go, then run: go install golang.org/x/tools/gopls@latest",
    ),
    options={"pullDiagnostics": True},
    indexes=True,
    one_at_a_time=True,
)

FAMILY = Family(
    key="go",
    language_ids={"go": "go"},
    servers=(GOPLS,),
    manifests=("go.mod", "go.work"),
    shares_server=True,
    links=GoLinks,
    keywords="break case chan const continue default defer else fallthrough for func go goto if import interface map "
    "package range return select struct switch type var _",
    variables=("GOOS", "GOARCH", "CGO_ENABLED"),
    canary="var _ = {name}",
    folder_scope=True,
    finds_implementations=True,
    fits_unsaid=True,
    toolchain="go",
    directives=r"(?m)^//go:build .*",
    repeatable=("init", "_"),
)
