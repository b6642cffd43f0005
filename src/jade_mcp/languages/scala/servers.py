"""Scala's server."""

from jade_mcp.languages.jvm.links import JvmLinks
from jade_mcp.semantics.family import Family, Installer, Server, Signal

METALS = Server(
    name="metals",
    command=("metals",),
    installer=Installer((("cs", "install", "metals"),), manual="install Coursier, then run: cs install metals"),
    options={"statusBarProvider": "log-message", "isHttpEnabled": False},
    ready=Signal("window/logMessage", r"indexed workspace"),
    loading="Importing|Indexing",
    indexes=True,
    # It publishes an empty report before it has compiled anything.
    diagnostics="none",
    check_on_save="Compiling",
    # Importing runs the project's build tool, and writes .bloop/ and .metals/.
    consent=("import the build", "Import build", "JADE_METALS_IMPORT"),
)

FAMILY = Family(
    key="scala",
    language_ids={"scala": "scala"},
    servers=(METALS,),
    manifests=("build.sbt", "build.mill", "build.sc", "project.scala", "pom.xml", "build.gradle"),
    links=JvmLinks,
    keywords="abstract case catch class def do else enum export extends false final finally for given if implicit "
    "import lazy match new null object override package private protected return sealed super then this throw trait "
    "true try type val var while with yield _",
    nests=True,
    stand_ins=("this", "super"),
)
