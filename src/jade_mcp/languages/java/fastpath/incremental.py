"""Compiles what changed, and what may depend on it, into Jade's cache."""

import contextlib
import filecmp
import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from jade_mcp import limits
from jade_mcp.languages.java.fastpath.javac import Compiled, Javac
from jade_mcp.languages.java.fastpath.model import Unit
from jade_mcp.languages.java.fastpath.tool import Jdk, Shell
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.files import locked
from jade_mcp.workspace.state import make_private
from jade_mcp.workspace.workspace import Workspace

_WORD = re.compile(r"[\w$]+")


class CompiledSource(NamedTuple):
    """A source file as it was last compiled."""

    digest: str
    interface: str
    classes: list[str]


Records = Mapping[str, CompiledSource]
_STATE = TypeAdapter(tuple[str, Records, Records])


def files_under(roots: Sequence[str], suffix: str = "") -> Iterator[tuple[str, str]]:
    """Each file, with its root. The disk is asked, as a build tool would, since ignored files count too."""
    for root in roots:
        for folder, _, names in os.walk(root, followlinks=True):
            paths = (os.path.join(folder, name) for name in sorted(names) if name.endswith(suffix))
            yield from ((root, path) for path in paths if os.path.isfile(path))


class Incremental:
    """Keeps each unit's classes in step with its sources."""

    def __init__(self, workspace: Workspace, javac: Javac) -> None:
        self._cache = workspace.cache / "jvm" / "units"
        self._javac = javac

    def folders(self, output: str) -> list[str]:
        """Jade's stand-ins for a unit's output folder."""
        return [str(self._home(output) / name) for name in ("classes", "resources")]

    def compile(self, units: Sequence[Unit], jdk: Jdk, shell: Shell, files: Sequence[str] = ()) -> int:
        """Bring the units up to date, in order, and count the files compiled. `files` stands in for source folders."""
        done: dict[str, Records] = {}
        count = 0
        with locked(make_private(self._cache) / "lock", Deadline(limits.JOB_SECONDS, shell.cancelled)):
            for unit in units:
                sources = files or [path for _, path in files_under(unit.sources, ".java")]
                done[unit.output], compiled = self._update(unit, sources, done, jdk, shell)
                _mirror(unit.resources, make_private(self._home(unit.output) / "resources"))
                count += compiled
        return count

    def _home(self, output: str) -> Path:
        return self._cache / hashlib.sha256(os.fsencode(output)).hexdigest()[:12]

    def _update(
        self, unit: Unit, sources: Sequence[str], done: Mapping[str, Records], jdk: Jdk, shell: Shell
    ) -> tuple[Records, int]:
        home = make_private(self._home(unit.output))
        classes = make_private(home / "classes")
        upstream = {path: record for entry in unit.compile_path for path, record in done.get(entry, {}).items()}
        classpath = [self.folders(entry)[0] if entry in done else entry for entry in unit.compile_path]
        jars = [(entry, os.path.getmtime(entry)) for entry in classpath if os.path.isfile(entry)]
        setup = ascii([jdk, unit.options, classpath, jars])
        old, old_upstream = _load(home / "state.json", setup)
        digests = {path: hashlib.sha256(Path(path).read_bytes()).hexdigest() for path in sources}
        dirty = {path for path in digests if path not in old or old[path].digest != digests[path]}
        dirty |= _dependents(_differing(old_upstream, upstream), {**old_upstream, **upstream, **old}) & digests.keys()
        # A class that is gone from the sources must not be found in the old output, so then all is compiled afresh.
        afresh = not old or not old.keys() <= digests.keys()
        if not (dirty or afresh):
            return old, 0
        while True:
            dirty = set(digests) if afresh else dirty
            with tempfile.TemporaryDirectory(dir=home) as staging:
                # Into a folder of its own, so that a compile error leaves the classes of a running program alone.
                path = os.pathsep.join([staging if afresh else str(classes), *classpath])
                options = [*unit.options, "-g", "-proc:none", "-sourcepath", staging, "-cp", path, "-d", staging]
                compiled = self._javac.compile(jdk, options, sorted(dirty), shell) if dirty else Compiled()
                new = {
                    each: CompiledSource(digests[each], compiled.interfaces[each], compiled.classes[each])
                    for each in dirty
                }
                before = {each: old[each] for each in dirty if each in old}
                if not afresh and any(_top_level(before[each]) - _top_level(new[each]) for each in before):
                    afresh = True
                    continue
                if more := (set() if afresh else _dependents(_differing(before, new), {**old, **new}) - dirty):
                    dirty |= more
                    continue
                records = new if afresh else {**old, **new}
                (home / "state.json").unlink(missing_ok=True)
                _install(Path(staging), classes, records)
            (home / "state.json").write_text(json.dumps([setup, records, upstream]))
            return records, len(dirty)


def _load(file: Path, setup: str) -> tuple[Records, Records]:
    with contextlib.suppress(OSError, ValueError):
        stored_setup, own, upstream = _STATE.validate_python(json.loads(file.read_bytes()))
        if stored_setup == setup:
            return own, upstream
    return {}, {}


def _differing(before: Records, after: Records) -> set[str]:
    old, new = ({(path, record.interface) for path, record in records.items()} for records in (before, after))
    return {path for path, _ in old ^ new}


def _top_level(record: CompiledSource) -> set[str]:
    return {name for name in record.classes if "$" not in name}


def _dependents(changed: Collection[str], records: Records) -> set[str]:
    """The files that name a changed type, and so on. A type reached without its name is reached through a named one."""
    if not changed:
        return set()
    words = {}
    for path in records:
        with contextlib.suppress(OSError):
            words[path] = set(_WORD.findall(Path(path).read_text("utf-8", "replace")))
    reached, frontier = set(changed), set(changed)
    while frontier:
        names = {name.rpartition(".")[2] for path in frontier for name in _top_level(records[path])}
        frontier = {path for path, used in words.items() if path not in reached and not names.isdisjoint(used)}
        reached |= frontier
    return reached


def _install(staging: Path, classes: Path, records: Records) -> None:
    shutil.copytree(staging, classes, copy_function=os.replace, dirs_exist_ok=True)
    wanted = {f"{classes}/{name.replace('.', '/')}.class" for record in records.values() for name in record.classes}
    _keep_only(wanted, classes)


def _keep_only(wanted: Collection[str], folder: Path) -> None:
    for _, path in files_under([str(folder)]):
        if path not in wanted:
            os.unlink(path)


def _mirror(roots: Sequence[str], copy: Path) -> None:
    """Resources are copied, as the build tool would, so that a test which writes beside one spares the original."""
    wanted = {str(copy / os.path.relpath(path, root)): path for root, path in files_under(roots)}
    _keep_only(wanted, copy)
    for target, source in wanted.items():
        if not os.path.exists(target) or not filecmp.cmp(target, source):
            os.makedirs(os.path.dirname(target), exist_ok=True)
            Path(target).unlink(missing_ok=True)
            shutil.copy2(source, target)
