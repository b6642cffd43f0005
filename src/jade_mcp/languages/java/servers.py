"""Java's server."""

from jade_mcp.languages.java.adapters import JdtlsAdapter
from jade_mcp.languages.jvm.links import JvmLinks
from jade_mcp.semantics.family import Family, Installer, Server, Signal

_SETTINGS = {
    "java": {"maxConcurrentBuilds": 1, "autobuild": {"enabled": False}, "references": {"includeAccessors": False}}
}

JDTLS = Server(
    name="jdtls",
    command=(
        "jdtls",
        "--jvm-arg=-Djava.import.generatesMetadataFilesAtProjectRoot=false",
        "--jvm-arg=-XX:TieredStopAtLevel=1",
        "-configuration",
        "{scratch}/configuration",
        "-data",
        "{scratch}/data",
    ),
    installer=Installer(
        (("brew", "install", "jdtls"),),
        manual="install JDK 21 or newer and Eclipse JDT LS (the package jdtls in Homebrew and conda-forge)",
    ),
    options={"settings": _SETTINGS},
    settings=_SETTINGS,
    ready=Signal("language/status", r'"type": "ServiceReady"'),
    indexes=True,
    # Offered less, it renames a class and leaves its file. It creates files only in fixes that Jade does not offer.
    file_operations=("create", "rename", "delete"),
    diagnostics="push",
    adapter=JdtlsAdapter,
    revalidate="java/validateDocument",
)

FAMILY = Family(
    key="java",
    language_ids={"java": "java"},
    servers=(JDTLS,),
    manifests=("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
    links=JvmLinks,
    keywords="abstract assert boolean break byte case catch char class const continue default do double else enum "
    "extends false final finally float for goto if implements import instanceof int interface long native new null "
    "package private protected public return short static strictfp super switch synchronized this throw throws "
    "transient true try void volatile while _",
    identifier=r"(?!\d)[\w$]+",
    canary="interface _{name} extends {name} {}",
    nests=True,
    finds_implementations=True,
    toolchain="java",
    stand_ins=("this", "super"),
)
