"""Each build's description, asked for once and kept until a build file changes."""

import contextlib
import hashlib
import os
import re
import tempfile
import threading
import time
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter

from jade_mcp import __version__
from jade_mcp.errors import Unavailable
from jade_mcp.languages.java.fastpath import gradle, maven
from jade_mcp.languages.java.fastpath.model import Build, Module
from jade_mcp.languages.java.fastpath.tool import BuildFailed, Shell
from jade_mcp.platform.paths import is_under, parents
from jade_mcp.platform.programs import which
from jade_mcp.workspace.state import make_private
from jade_mcp.workspace.workspace import Workspace

_BUILD_FILE = re.compile(
    r"(^|/)(pom\.xml|[^/]*\.gradle(\.kts)?|gradle\.properties|[^/]*\.versions\.toml|[^/]*\.lockfile"
    r"|(\.mvn|gradle|buildSrc|build-logic)/.*)$"
)
_USER_SETTINGS = ("~/.m2/settings.xml", "~/.gradle/gradle.properties")
_PROCESSORS = "META-INF/services/javax.annotation.processing.Processor"
# A failure may come from outside the build files, as from a network that is down, so it is not kept for good.
_FAILURE_SECONDS = 3600


class Builds:
    """Finds the build and the module that compile a file."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._format = TypeAdapter(Build)
        self._lock = threading.Lock()

    def owning(self, path: str, shell: Shell, insist: bool = True) -> tuple[Build, Module] | None:
        """Without `insist`, a build that failed lately is not asked again, and the module may not be `listed`."""
        for tool, folder in self._candidates(path):
            build = self._described(tool, folder, shell, insist)
            module = build.module_of(self._workspace.root / path)
            if module and insist and not module.listed:
                build = self._described(tool, folder, shell, insist, module.folder)
                module = build.module_of(self._workspace.root / path)
            if module:
                return build, module
        return None

    def command(self, tool: str, folder: Path, shell: Shell) -> list[str]:
        name = "mvn" if tool == "Maven" else "gradle"
        if (wrapper := folder / f"{name}w").is_file():
            return ["sh", str(wrapper)]
        if program := which(name, path=shell.env.get("PATH")):
            return [program]
        raise Unavailable(f"{name} is not on PATH, and the project has no wrapper", f"Install {tool}.")

    def _candidates(self, path: str) -> list[tuple[str, Path]]:
        """Outermost first, since a module cannot be built without its siblings."""
        above = [self._workspace.root / folder for folder in reversed(parents(path))]
        found = [("Maven", folder) for folder in above if (folder / "pom.xml").is_file()]
        for pattern in ("settings.gradle*", "build.gradle*"):
            if folders := [folder for folder in above if any(folder.glob(pattern))]:
                return [*found, ("Gradle", folders[-1])]
        return found

    def _described(self, tool: str, folder: Path, shell: Shell, retry: bool, also: str = "") -> Build:
        home = make_private(self._workspace.cache / "jvm" / "builds")
        name = hashlib.sha256(os.fsencode(f"{tool} {folder} {also}")).hexdigest()[:12]
        with self._lock:
            file = home / f"{name}-{self._fingerprint(folder, shell)}.json"
            with contextlib.suppress(OSError, ValueError):
                build = self._format.validate_json(file.read_bytes())
                if all(map(os.path.exists, _jars(build))):
                    return build
            failed = file.with_suffix(".failed")
            with contextlib.suppress(OSError):
                if not retry and time.time() - failed.stat().st_mtime < _FAILURE_SECONDS:
                    cause, _, detail = failed.read_text("utf-8").partition("\n")
                    raise BuildFailed(cause, detail=detail)
            for old in home.glob(f"{name}-*"):
                old.unlink(missing_ok=True)
            with tempfile.TemporaryDirectory(dir=home) as scratch:
                describe = partial(maven.describe, also=also) if tool == "Maven" else gradle.describe
                try:
                    build = describe(self.command(tool, folder, shell), folder, Path(scratch), shell)
                except BuildFailed as failure:
                    failed.write_text(f"{failure.cause}\n{failure.detail}", "utf-8")
                    raise
            build = replace(build, modules=[_checked_for_processors(module, tool) for module in build.modules])
            file.write_bytes(self._format.dump_json(build))
            return build

    def _fingerprint(self, folder: Path, shell: Shell) -> str:
        root, files = self._workspace.root, self._workspace.files
        files.refresh()
        settings = [shell.env.get(name) for name in ("JAVA_HOME", "MAVEN_ARGS", "MAVEN_OPTS", "GRADLE_OPTS")]
        # Whether these folders exist decides whether a filter on them matters.
        resources = sorted({path.partition("/resources/")[0] for path in files.paths() if "/resources/" in path})
        digest = hashlib.sha256(ascii([__version__, settings, resources]).encode())
        listed = [root / path for path in files.paths() if _BUILD_FILE.search(path)]
        for file in (*sorted(listed), *(Path(each).expanduser() for each in _USER_SETTINGS)):
            with contextlib.suppress(OSError):
                ours = is_under(file, root)
                digest.update(os.fsencode(file) + (file.read_bytes() if ours else b"%d" % file.stat().st_mtime_ns))
        return digest.hexdigest()[:16]


def _jars(build: Build) -> set[str]:
    entries = (entry for module in build.modules for entry in module.test.run_path + module.main.compile_path)
    return {entry for entry in entries if entry.endswith(".jar") and not entry.startswith(build.folder + os.sep)}


def _checked_for_processors(module: Module, tool: str) -> Module:
    """Maven lets javac run any annotation processor that it finds on the classpath; Gradle does not."""
    for jar in module.test.compile_path if tool == "Maven" and not module.obstacle else ():
        with contextlib.suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(jar) as archive:
            if _PROCESSORS in archive.namelist():
                return replace(module, obstacle=f"{os.path.basename(jar)} generates code")
    return module
