"""Running a build tool or the project's JDK to its end, unless the caller leaves."""

import contextlib
import hashlib
import os
import tempfile
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jade_mcp import limits
from jade_mcp.errors import JadeError, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import Children
from jade_mcp.platform.programs import which
from jade_mcp.workspace.state import make_private

HELPERS = Path(__file__).with_name("helpers")
# For Jade's own short-lived JVMs. Tests and apps get the defaults.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xshare:auto")


class BuildFailed(JadeError):
    """`detail` holds the compiler's or the build tool's own words."""


@dataclass(frozen=True)
class Shell:
    """Runs build tools with one call's variables, until that call is cancelled."""

    children: Children
    env: Mapping[str, str]
    cancelled: threading.Event

    def run(self, command: Sequence[str | Path], cwd: Path) -> str:
        deadline = Deadline(limits.JOB_SECONDS, self.cancelled)
        done = self.children.run(command, cwd=cwd, env=self.env, timeout=deadline, merged=True)
        output = done.stdout.decode(errors="replace")
        if done.status != 0:
            lines = output.strip().split("\n")
            errors = [line for line in lines if line.startswith("[ERROR] ") and line[8:].strip()]
            ending = "ran out of time" if done.status is None else f"exited with status {done.status}"
            raise BuildFailed(f"{Path(command[0]).name} {ending}", detail="\n".join(errors[:15] or lines[-30:]))
        return output


@dataclass(frozen=True)
class Jdk:
    """The `java` and `javac` of one installation."""

    java: str
    javac: str

    @classmethod
    def find(cls, env: Mapping[str, str], home: str = "") -> "Jdk":
        """As Maven and Gradle choose it: the build's own toolchain, JAVA_HOME, then PATH."""
        homes = [os.path.join(each, "bin") for each in (home, env.get("JAVA_HOME")) if each]
        for path in (*homes, env.get("PATH", "")):
            if javac := which("javac", path=path):
                real = Path(javac).resolve()
                return cls(str(real.with_name("java")), str(real))
        raise Unavailable("no JDK: javac is not in JAVA_HOME or on PATH", "Install a JDK, 11 or newer.")

    def helper(self, sources: Sequence[Path], cache: Path, shell: Shell, classpath: Sequence[str] = ()) -> str:
        """A folder with the classes of `sources`, compiled once for this JDK."""
        key = hashlib.sha256(f"{self.javac} {os.stat(self.javac).st_mtime_ns} {classpath}".encode())
        for source in sources:
            key.update(source.read_bytes())
        folder = make_private(cache / "jvm" / "helpers") / key.hexdigest()[:16]
        if not folder.is_dir():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                classes = make_private(Path(scratch, "classes"))
                options = ["-encoding", "UTF-8", "-proc:none", "-nowarn", "-cp", os.pathsep.join(classpath) or scratch]
                quick = [f"-J{option}" for option in QUICK_START]
                shell.run([self.javac, *quick, *options, "-d", classes, *sources], folder.parent)
                # Another server may have got there first, with the same classes.
                with contextlib.suppress(OSError):
                    classes.rename(folder)
        return str(folder)
