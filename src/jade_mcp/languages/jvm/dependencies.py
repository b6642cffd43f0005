"""Sources jars in Maven's and Gradle's local repositories, at the version that the build names."""

import contextlib
import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from jade_mcp.errors import Ambiguous, Unavailable
from jade_mcp.index.dependencies import Dependency, Dependent, Ecosystem

_WORD = r"\w[\w.+-]*"
_COORDINATES = ("groupId", "artifactId", "version")
_GRADLE = re.compile(rf"""["']({_WORD}):({_WORD})(?::([^"':@]+))?["':@]""")
_SETTING = re.compile(rf"""([\w.-]+)[ \t]*=[ \t]*["']?({_WORD})""")
_CATALOG = re.compile(rf'module\s*=\s*"({_WORD}):({_WORD})"\s*,\s*version(\.ref)?\s*=\s*"([^"]+)"')
_VARIABLE = re.compile(r"\$\{([\w.-]+)\}|\$(\w+)")

# Group and artifact, to the version; empty where a parent or a platform decides it.
_Declared = dict[tuple[str, str], str]


def names(project: Dependent) -> Iterator[str]:
    return (artifact for _, artifact in _declared(project))


def locate(project: Dependent, name: str) -> Dependency | None:
    """By artifact or `group:artifact`, with `@version` where the build files do not state one."""
    wanted, _, asked = name.partition("@")
    declared = _declared(project)
    found = [each for each in declared if wanted in (each[1], ":".join(each))]
    if len(found) > 1:
        raise Ambiguous(f"{name} could be {' or '.join(map(':'.join, found))}", "Send group:artifact.")
    if not found:
        return None
    group, artifact = found[0]
    jars = _sources_jars(group, artifact)
    version = declared[group, artifact] or asked
    if not version and jars:
        choices = " or ".join(f"{wanted}@{each}" for each in sorted(jars))
        raise Ambiguous(f"the build files do not state the version of {artifact}", f"Send {choices}.")
    if version not in jars:
        raise Unavailable(
            f"no sources jar of {group}:{artifact} {version}".rstrip() + " is on this machine",
            "Run `mvn dependency:sources`.",
        )
    return Dependency(name, version, jars[version])


def providing(project: Dependent, package: str) -> Dependency | None:
    """The dependency whose sources hold this package, or this class."""
    stem = package.replace(".", "/")
    for (group, artifact), version in _declared(project).items():
        if jar := _sources_jars(group, artifact).get(version):
            dependency = Dependency(f"{group}:{artifact}", version, jar)
            if any(stem in (path.rpartition("/")[0], path.rpartition(".")[0]) for path in dependency.paths):
                return dependency
    return None


def _sources_jars(group: str, artifact: str) -> dict[str, Path]:
    gradle = Path(os.environ.get("GRADLE_USER_HOME") or Path.home() / ".gradle")
    jars = [
        *(gradle / "caches/modules-2/files-2.1" / group / artifact).glob(f"*/*/{artifact}-*-sources.jar"),
        *Path.home().joinpath(".m2/repository", *group.split("."), artifact).glob(f"*/{artifact}-*-sources.jar"),
    ]
    return {jar.name[len(artifact) + 1 : -len("-sources.jar")]: jar for jar in jars if zipfile.is_zipfile(jar)}


def _declared(project: Dependent) -> _Declared:
    poms = list(_poms(project))
    scripts = [
        text
        for name in ("build.gradle", "build.gradle.kts", "gradle.properties", "libs.versions.toml")
        for _, text in project.manifests(name)
    ]
    settings = dict(pair for text in scripts for pair in _SETTING.findall(text))
    properties = (each for pom in reversed(poms) for each in pom.iterfind(".//{*}properties/*"))
    settings.update((each.tag.rpartition("}")[2], (each.text or "").strip()) for each in properties)
    found = [each for text in scripts for each in _GRADLE.findall(text)]
    for text in scripts:
        found += [(*names, f"${{{value}}}" if ref else value) for *names, ref, value in _CATALOG.findall(text)]
    for dependency in (each for pom in poms for each in pom.iterfind(".//{*}dependency")):
        found.append(tuple(dependency.findtext(f"{{*}}{name}", "").strip() for name in _COORDINATES))
    declared: _Declared = {}
    for coordinates in found:
        group, artifact, version = (_expanded(each, settings) for each in coordinates)
        if group and artifact and not declared.get((group, artifact)):
            declared[group, artifact] = version
    return declared


def _poms(project: Dependent) -> Iterator[ElementTree.Element]:
    for _, text in project.manifests("pom.xml"):
        with contextlib.suppress(ElementTree.ParseError):
            # Maven also knows HTML's entities, which turn up in authors' names.
            yield ElementTree.fromstring(re.sub(r"&\w+;", "", text))


def _expanded(text: str, settings: dict[str, str]) -> str:
    for _ in range(3):
        text = _VARIABLE.sub(lambda variable: settings.get(variable[1] or variable[2], variable[0]), text)
    return text if re.fullmatch(_WORD, text) else ""


ECOSYSTEM = Ecosystem("Maven sources jars", "java", names, locate, providing)
