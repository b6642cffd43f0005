"""A Java program from a source file, a main class or a jar."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from jade_mcp.errors import Ambiguous
from jade_mcp.languages.java.fastpath.classes import Classpath
from jade_mcp.languages.java.fastpath.jdk import Jdk
from jade_mcp.languages.java.fastpath.loop import JavaLoop
from jade_mcp.languages.java.fastpath.model import Unit
from jade_mcp.languages.java.fastpath.tool import Shell
from jade_mcp.runtime.running import Invocation
from jade_mcp.runtime.target import Target
from jade_mcp.workspace.workspace import Workspace


class JavaPrograms:
    def __init__(self, workspace: Workspace, loop: JavaLoop) -> None:
        self._workspace = workspace
        self._classes = loop.classes()

    def file_of(self, class_name: str) -> str | None:
        ending = f"/{class_name.replace('.', '/')}.java"
        found = [path for path in self._workspace.files.paths() if f"/{path}".endswith(ending)]
        if len(found) > 1:
            raise Ambiguous(f"{class_name} names {len(found)} files", "Send one as program.", detail="\n".join(found))
        return next(iter(found), None)

    def target(self, path: str, args: Sequence[str], shell: Shell) -> Target:
        root = self._workspace.root
        if path.endswith(".jar"):
            command = [Jdk.find(shell.env).java, "-jar", str(root / path), *args]
            return Target("java", Invocation(command, root, shell.env), f"java -jar {path}")
        declared = re.search(r"^\s*package\s+([\w.]+)\s*;", self._workspace.read(path).text, re.MULTILINE)
        package = declared[1] if declared else ""
        main = f"{package}.{Path(path).stem}".lstrip(".")
        if owner := self._classes.builds.owning(path, shell):
            build, module = owner
            in_tests = any((root / path).is_relative_to(each) for each in module.test.sources)
            classpath = self._classes.compiled(build, module, module.test if in_tests else module.main, shell)
            cwd = Path(module.folder)
        else:
            classpath, cwd = self._standalone(path, package, shell), root
        return Target(
            "java",
            Invocation([classpath.jdk.java, "-cp", str(classpath), main, *args], cwd, shell.env),
            f"java {main}",
            notes=(classpath.note,) if classpath.note else (),
            class_folders=tuple(entry for entry in classpath.entries if os.path.isdir(entry)),
        )

    def _standalone(self, path: str, package: str, shell: Shell) -> Classpath:
        """With no build, the program is its file and the files under the same source root that it names."""
        folder = Path(path).parent.as_posix().removesuffix(package.replace(".", "/")).strip("/")
        self._workspace.files.refresh()
        prefix = "" if folder in ("", ".") else f"{folder}/"
        nearby = [each for each in self._workspace.files.paths() if each.startswith(prefix) and each.endswith(".java")]
        files = [path]
        for each in files:
            source = self._workspace.peek(each)
            text = source.text if source else ""
            words = set(re.findall(r"\w+", text))
            for other in nearby:
                home = os.path.dirname(other.removeprefix(prefix)).replace("/", ".")
                visible = os.path.dirname(other) == os.path.dirname(each) or (home and f"{home}." in text)
                if Path(other).stem in words and visible and other not in files:
                    files.append(other)
        jdk, output = Jdk.find(shell.env), str(self._workspace.root / path)
        unit = Unit(output, [], [], [], [], ["-encoding", "UTF-8"])
        self._classes.incremental.compile([unit], jdk, shell, [str(self._workspace.root / each) for each in files])
        return Classpath(jdk, self._classes.incremental.folders(output))
