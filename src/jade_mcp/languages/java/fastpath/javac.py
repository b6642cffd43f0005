"""A compiler process that stays warm between calls."""

import contextlib
import subprocess
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from jade_mcp.errors import Unavailable
from jade_mcp.languages.java.fastpath.tool import HELPERS, QUICK_START, BuildFailed, Jdk, Shell
from jade_mcp.platform.process import Child, Children
from jade_mcp.workspace.workspace import Workspace


class CompileErrors(BuildFailed):
    """The code is at fault, and the build tool would say the same."""


@dataclass
class Compiled:
    """For each source file, the classes written and a digest of what other files can see of it."""

    classes: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    interfaces: defaultdict[str, str] = field(default_factory=lambda: defaultdict(str))


class Javac:
    """One warm compiler for each JDK."""

    def __init__(self, workspace: Workspace, children: Children) -> None:
        self._workspace = workspace
        self._children = children
        self._warm: dict[Jdk, Child] = {}
        self._lock = threading.Lock()

    def compile(self, jdk: Jdk, options: Sequence[str], files: Sequence[str], shell: Shell) -> Compiled:
        compiled, errors, crashes = Compiled(), [], []
        request = "".join("\0".join(words) + "\n" for words in (options, files))
        if request.count("\n") != 2:
            raise Unavailable("a path holds a line break")
        with self._lock:
            child = self._started(jdk, shell)
            assert child.stdin and child.stdout
            with contextlib.suppress(OSError):
                child.stdin.write(request.encode(errors="replace"))
                child.stdin.flush()
            for line in child.stdout:
                match line.decode(errors="replace").rstrip("\n").replace("\x01", "\n").split("\0"):
                    case ["class", source, name]:
                        compiled.classes[source].append(name)
                    case ["api", source, digest]:
                        compiled.interfaces[source] += digest
                    case ["error", text]:
                        errors.append(text.removeprefix(f"{self._workspace.root}/"))
                    case ["crash", text]:
                        crashes.append(text)
                    case ["done", "true"]:
                        return compiled
                    case ["done", _]:
                        break
        if errors and not crashes:
            raise CompileErrors("the code does not compile", detail="\n".join(errors))
        raise Unavailable(f"javac failed: {crashes[0] if crashes else 'it exited'}")

    def close(self) -> None:
        for jdk in list(self._warm):
            self._end(jdk)

    def _started(self, jdk: Jdk, shell: Shell) -> Child:
        if jdk in self._warm and self._warm[jdk].poll() is not None:
            self._end(jdk)
        if jdk not in self._warm:
            classes = jdk.helper([HELPERS / "Compiler.java"], self._workspace.cache, shell)
            self._warm[jdk] = self._children.start(
                [jdk.java, *QUICK_START, "-cp", classes, "Compiler"],
                cwd=self._workspace.cache,
                env=shell.env,
                stdin=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        return self._warm[jdk]

    def _end(self, jdk: Jdk) -> None:
        with contextlib.suppress(OSError), self._warm.pop(jdk) as child:
            self._children.end(child)
