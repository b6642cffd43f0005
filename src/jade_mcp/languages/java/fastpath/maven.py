"""Asks Maven what a build is made of, and judges whether Jade can reproduce it."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from jade_mcp.languages.java.fastpath.model import Build, Module, Unit
from jade_mcp.languages.java.fastpath.tool import BuildFailed, Shell
from jade_mcp.languages.jvm.maven import read_pom
from jade_mcp.platform.paths import is_under

_HELP = "org.apache.maven.plugins:maven-help-plugin:3.4.1"
_DEPENDENCY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1"
_LISTING = "target/jade-dependencies.txt"
_LISTED = re.compile(r"^ +([^:\s]+):([^:]+):([^:]+):(?:([^:]+):)?([^:]+):(compile|provided|runtime|test|system):(/.*)")
_AFTER_TESTS = re.compile(r".*(package|integration-test|clean|site)|verify|install|deploy|none")
_NO_BEARING = re.compile(
    r"maven-(clean|jar|war|source|javadoc|install|deploy|site|gpg|shade|assembly|failsafe|enforcer|release)-plugin"
    r"|(jacoco|spring-boot|nexus-staging|central-publishing)-maven-plugin"
)
_COMPILER_FLAGS = {"release": "--release", "source": "-source", "target": "-target", "encoding": "-encoding"}
_UNDERSTOOD = {
    "maven-compiler-plugin": {*_COMPILER_FLAGS, "parameters", "showWarnings", "showDeprecation", "debug", "optimize"},
    "maven-resources-plugin": {"encoding", "propertiesEncoding", "delimiters", "useDefaultDelimiters"},
    "maven-surefire-plugin": {"trimStackTrace", "redirectTestOutputToFile", "printSummary", "useFile", "reportFormat"},
}
_ONLY_WARNINGS = re.compile(r"compilerArg(s|ument)( -Xlint\S*)+")
_TEST_PROPERTIES = re.compile(
    r"argLine|skipTests|maven\.test\..*|groups|excludedGroups|enableAssertions|surefire\.(?!ver).*"
)
_COMPILER_PROPERTIES = re.compile(r"maven\.compiler\.(test.*|enablePreview|failOnWarning|executable|compilerId)")


class _Dependency(NamedTuple):
    group: str
    name: str
    version: str
    scope: str
    entry: str


def describe(maven: Sequence[str], folder: Path, scratch: Path, shell: Shell, also: str = "") -> Build:
    """Listing a classpath takes a whole compile where there is an obstacle, so of those only `also` is listed."""
    # These runs end before the optimising compiler would pay for itself.
    quick = f"-XX:TieredStopAtLevel=1 {shell.env.get('MAVEN_OPTS', '')}"
    shell, effective = replace(shell, env={**shell.env, "MAVEN_OPTS": quick}), scratch / "effective.xml"
    shell.run([*maven, "-B", "-q", f"{_HELP}:effective-pom", f"-Doutput={effective}"], folder)
    top = read_pom(effective.read_bytes())
    poms = {_module_folder(pom, folder): pom for pom in top.findall("project") or [top]}
    obstacles = _obstacles(poms)
    with_code = [home for home, pom in poms.items() if _text(pom, "packaging") != "pom"]
    wanted = [Path(also)] if also else [home for home in with_code if not obstacles[home]]
    modules_wanted = ",".join(os.path.relpath(home, folder) for home in wanted)
    chosen = ["-pl", modules_wanted, "-am"] if wanted != with_code else []
    listings: dict[Path, str] | None = None if wanted else {}
    if wanted and not any(obstacles[home] for home in poms if home in wanted or home not in with_code):
        listings = _list_in_copy([*maven, *chosen], folder, list(poms), scratch, shell)
    if listings is None:
        listings = _list([*maven, *chosen], folder, {home: home for home in wanted}, shell)
    siblings = {(_text(pom, "groupId"), _text(pom, "artifactId")): pom for pom in poms.values()}
    modules = []
    for home in with_code:
        dependencies = list(_dependencies(listings.get(home, ""), siblings))
        extras = _provided_by_surefire(dependencies, maven, folder, scratch.parent / "jars", shell)
        module = _module(poms[home], home, dependencies, extras, obstacles[home], _test_obstacle(poms[home], folder))
        modules.append(replace(module, listed=home in wanted))
    return Build("Maven", str(folder), modules)


def _text(element: Element, path: str) -> str:
    return (element.findtext(path) or "").strip()


def _module_folder(pom: Element, top: Path) -> Path:
    # The effective POM names no base folder, but its paths lie inside it.
    folders = (up for key in ("scriptSourceDirectory", "directory") for up in Path(_text(pom, f"build/{key}")).parents)
    return next((up for up in folders if (up / "pom.xml").is_file() and up.is_absolute()), top)


def _list(maven: Sequence[str], folder: Path, homes: Mapping[Path, Path], shell: Shell) -> dict[Path, str]:
    # Without the compile phase, Maven 3 looks for sibling modules in the repository.
    options = ["-DoutputAbsoluteArtifactFilename", "-Dsort=false", f"-DoutputFile={_LISTING}"]
    shell.run([*maven, "-B", "-q", "test-compile", f"{_DEPENDENCY}:list", *options], folder)
    files = {home: place / _LISTING for home, place in homes.items()}
    return {home: file.read_text(errors="replace") for home, file in files.items() if file.exists()}


def _list_in_copy(
    maven: Sequence[str], folder: Path, homes: Sequence[Path], scratch: Path, shell: Shell
) -> dict[Path, str] | None:
    """In a copy of the POMs alone, which writes nothing to the repository and works while the code is broken."""
    if not all(is_under(home, folder) for home in homes):
        return None
    copies = {home: scratch / "poms" / home.relative_to(folder) for home in homes}
    for home, copy in copies.items():
        # An empty test folder is what makes Maven accept a sibling's test jar before it is packaged.
        (copy / "target" / "test-classes").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(home / "pom.xml", copy / "pom.xml")
    if (folder / ".mvn").is_dir():
        shutil.copytree(folder / ".mvn", scratch / "poms" / ".mvn")
    try:
        return _list(maven, scratch / "poms", copies, shell)
    except BuildFailed:
        return None


def _dependencies(listing: str, siblings: Mapping[tuple[str, str], Element]) -> Iterator[_Dependency]:
    for line in listing.split("\n"):
        if (match := _LISTED.match(re.sub(r"\x1b\[[0-9;]*m", "", line))) and match[3] != "pom":
            group, name, kind, classifier, version, scope, file = match.groups()
            entry = file.partition(" -- module ")[0].strip().removesuffix(" (optional)")
            sibling = siblings.get((group, name))
            if sibling is not None and _text(sibling, "version") == version:
                tests = kind == "test-jar" or classifier == "tests"
                entry = _text(sibling, "build/testOutputDirectory" if tests else "build/outputDirectory")
            yield _Dependency(group, name, version, scope, entry)


def _provided_by_surefire(
    dependencies: Sequence[_Dependency], maven: Sequence[str], folder: Path, jars: Path, shell: Shell
) -> list[str]:
    """The parts of JUnit 5 that Surefire adds when a project does not declare them."""
    versions = {each.name: each.version for each in dependencies}
    platform = versions.get("junit-platform-commons")
    if not platform:
        return []
    wanted = [("org.junit.platform", f"junit-platform-{part}", platform) for part in ("launcher", "engine")]
    if jupiter := versions.get("junit-jupiter-api"):
        wanted.append(("org.junit.jupiter", "junit-jupiter-engine", jupiter))
    found = []
    for group, name, version in wanted:
        if name in versions:
            continue
        jar = jars / f"{name}-{version}.jar"
        if not jar.exists():
            with tempfile.TemporaryDirectory() as fetched:
                options = [f"-Dartifact={group}:{name}:{version}", f"-DoutputDirectory={fetched}"]
                shell.run([*maven, "-B", "-q", f"{_DEPENDENCY}:copy", *options], Path(fetched))
                jars.mkdir(exist_ok=True)
                shutil.move(os.path.join(fetched, jar.name), jar)
        found.append(str(jar))
    return found


def _module(
    pom: Element, home: Path, dependencies: Sequence[_Dependency], extras: list[str], obstacle: str, test_obstacle: str
) -> Module:
    def entries(*scopes: str) -> list[str]:
        return [each.entry for each in dependencies if not scopes or each.scope in scopes]

    def folders(path: str) -> list[str]:
        return [str(home / (each.text or "")) for each in pom.findall(f"build/{path}")]

    options = _compiler_options(pom)
    main = Unit(
        _text(pom, "build/outputDirectory"),
        folders("sourceDirectory"),
        folders("resources/resource/directory"),
        entries("compile", "provided", "system"),
        entries("compile", "runtime", "system"),
        options,
    )
    test = Unit(
        _text(pom, "build/testOutputDirectory"),
        folders("testSourceDirectory"),
        folders("testResources/testResource/directory"),
        [main.output, *entries()],
        [main.output, *entries(), *extras],
        options,
    )
    names = {each.name for each in dependencies}
    frameworks = {"junit-platform-commons": "JUnit5", "testng": "TestNG", "junit": "JUnit4"}
    present = [framework for name, framework in frameworks.items() if name in names]
    surefire = _text(pom, "build/plugins/plugin[artifactId='maven-surefire-plugin']/version")
    if "JUnit5" in present and [int(part) for part in re.findall(r"\d+", surefire)[:2]] < [2, 22]:
        test_obstacle = f"Surefire {surefire} predates JUnit 5"
    if len(present) > 1 and not (present == ["JUnit5", "JUnit4"] and "junit-vintage-engine" in names):
        test_obstacle = f"it mixes {' and '.join(present)}"
    return Module(str(home), main, test, obstacle, test_obstacle, next(iter(present), ""))


def _settings(pom: Element, plugin: str) -> dict[str, str]:
    found = pom.findall(f"build/plugins/plugin[artifactId='{plugin}']//configuration/*")
    return {setting.tag: " ".join("".join(setting.itertext()).split()) for setting in found}


def _compiler_options(pom: Element) -> list[str]:
    settings = _settings(pom, "maven-compiler-plugin")
    values = {
        name: settings.get(name) or _text(pom, f"properties/maven.compiler.{name}")
        for name in (*_COMPILER_FLAGS, "parameters")
    }
    values["encoding"] = values["encoding"] or _text(pom, "properties/project.build.sourceEncoding")
    if values["release"]:
        values["source"] = values["target"] = ""
    options = [word for name, flag in _COMPILER_FLAGS.items() if values[name] for word in (flag, values[name])]
    return [*options, "-parameters"] if values["parameters"] == "true" else options


def _not_understood(pom: Element, plugin: str, properties: re.Pattern[str]) -> str:
    for setting, value in _settings(pom, plugin).items():
        if setting not in _UNDERSTOOD[plugin] and not _ONLY_WARNINGS.fullmatch(f"{setting} {value}"):
            return f"{plugin} sets {setting}"
    return next((f"it sets {each.tag}" for each in pom.findall("properties/*") if properties.fullmatch(each.tag)), "")


def _obstacles(poms: Mapping[Path, Element]) -> dict[Path, str]:
    """Each module's own obstacle, or else that of a sibling that it needs."""

    def name(element: Element) -> tuple[str, ...]:
        return tuple(_text(element, key) for key in ("groupId", "artifactId", "version"))

    found = {name(pom): _obstacle(pom, home) for home, pom in poms.items()}
    needs = {name(pom): list(map(name, pom.findall("dependencies/dependency"))) for pom in poms.values()}
    for _ in poms:
        found = {key: own or next(filter(None, map(found.get, needs[key])), "") for key, own in found.items()}
    return {home: found[name(pom)] for home, pom in poms.items()}


def _obstacle(pom: Element, home: Path) -> str:
    for plugin in pom.findall("build/plugins/plugin"):
        name = _text(plugin, "artifactId")
        for execution in plugin.findall("executions/execution"):
            standard = name in _UNDERSTOOD and _text(execution, "id").startswith("default-")
            if not (standard or _NO_BEARING.fullmatch(name) or _AFTER_TESTS.fullmatch(_text(execution, "phase"))):
                return f"{name} runs before the tests"
    for resource in pom.findall("build/resources/resource") + pom.findall("build/testResources/testResource"):
        reshaped = any(each.tag in ("includes", "excludes", "targetPath") for each in resource)
        if (reshaped or _text(resource, "filtering") == "true") and (home / _text(resource, "directory")).is_dir():
            return "it filters resources"
    if pom.findall("profiles/profile/activation/file"):
        return "a profile depends on which files exist"
    plugins = ("maven-compiler-plugin", "maven-resources-plugin")
    return next(filter(None, (_not_understood(pom, plugin, _COMPILER_PROPERTIES) for plugin in plugins)), "")


def _test_obstacle(pom: Element, top: Path) -> str:
    if (top / ".mvn" / "maven.config").exists():
        return ".mvn/maven.config passes options to the tests"
    if pom.findall("build/plugins/plugin[artifactId='maven-surefire-plugin']/dependencies/*"):
        return "maven-surefire-plugin has providers of its own"
    return _not_understood(pom, "maven-surefire-plugin", _TEST_PROPERTIES)
