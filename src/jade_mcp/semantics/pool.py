"""One server per language family and project: started on first use, stopped when idle, restarted a few times."""

import contextlib
import glob
import hashlib
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from jade_mcp import limits
from jade_mcp.errors import BadConfig, JadeError, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import is_under, upwards
from jade_mcp.platform.process import Children, is_running
from jade_mcp.semantics.compilers import Compilers
from jade_mcp.semantics.discovery import Discovery, install_advice
from jade_mcp.semantics.documents import Documents
from jade_mcp.semantics.family import Family, Server
from jade_mcp.semantics.handshake import filled
from jade_mcp.semantics.reports import report_on
from jade_mcp.semantics.server import LanguageServer, Launch
from jade_mcp.semantics.texts import Overlay, language_in
from jade_mcp.semantics.waiting import Crashed, NoServer, NotReady
from jade_mcp.syntax.language import Language, known_languages, language_of
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.state import make_private
from jade_mcp.workspace.workspace import Workspace


class ServedFolder(NamedTuple):
    """The files that share a server: those of one family under one folder."""

    key: str
    folder: str


class Probe(NamedTuple):
    """Whether a server started, in words too. `missing` says that none is installed."""

    ok: bool
    text: str
    missing: bool = False


@dataclass
class _Slot:
    family: Family
    folder: str
    spec: Server
    program: Path
    documents: Documents | None = None
    # When each folder of installed packages had last changed, as the server started.
    packages: dict[str, int] = field(default_factory=dict)
    # Whether another server was the first choice when that was last looked into.
    passed_over: bool = False
    crashes: list[tuple[float, str]] = field(default_factory=list)
    used: float = field(default_factory=time.monotonic)
    # A draft that one call shows the server must not reach another call's answer.
    turn: threading.Lock = field(default_factory=threading.Lock)


class Pool:
    """A worktree's language servers, each lent to one call at a time."""

    def __init__(
        self, workspace: Workspace, programs: Programs, children: Children, families: Sequence[Family]
    ) -> None:
        self._families = {name: family for family in families for name in family.language_ids}
        self._workspace, self._programs, self._children = workspace, programs, children
        self._discovery = Discovery(workspace, programs, children)
        self._slots: dict[tuple[ServedFolder, str], _Slot] = {}
        self._expected: dict[str, Language] = {}
        self.compilers = Compilers(programs, children)
        self._lock = threading.Lock()
        self._making_room = threading.RLock()
        self._closed = threading.Event()
        self._janitor: threading.Thread | None = None

    def family_for(self, path: str) -> Family | None:
        language = language_in(self._workspace, path) or self._expected.get(path)
        return (self._families.get(language.name) or self._families.get(language.guest)) if language else None

    def expect(self, path: str, text: str) -> None:
        """Tell of a file that may not be on disk, since a script is known only by its text."""
        if not language_of(path) and (language := language_in(self._workspace, path, text)):
            self._expected[path] = language

    def project_of(self, path: str) -> ServedFolder | None:
        family = self.family_for(path)
        return ServedFolder(family.key, self._discovery.project_of(family, path)) if family else None

    @contextlib.contextmanager
    def consult(
        self,
        path: str,
        deadline: Deadline,
        overlay: Overlay | None = None,
        written: tuple[str, ...] = (),
        fallback: bool = False,
    ) -> Iterator[Documents]:
        """Sole use of the file's server, ready and told of every change. `fallback` picks the second choice."""
        slot = self._slot(*self._place(path), fallback)
        if not deadline.wait(lambda seconds: slot.turn.acquire(timeout=seconds)):
            raise NotReady(f"{slot.spec.name} is busy with another call")
        try:
            documents = self._running(slot)
            documents.server.wait_greeted(deadline)
            documents.sync(deadline, overlay, written)
            documents.add([path])
            documents.server.wait_ready(deadline)
            yield documents
        finally:
            slot.used = time.monotonic()
            slot.turn.release()

    def warm(self, path: str) -> None:
        """Start the file's server, if it has one and there is room, without waiting."""
        if self._is_cold(path):
            threading.Thread(target=self._start_early, args=(path,), name="lsp-warm", daemon=True).start()

    def preload(self, path: str) -> None:
        """As `warm`, but wait until the server has also loaded the file's project, which is most of the time taken."""
        if self._is_cold(path) and self._may_start_unasked(path) and self._start_early(path):
            deadline = Deadline(limits.SERVER_WAIT_SECONDS)
            with contextlib.suppress(JadeError, OSError), self.consult(path, deadline) as documents:
                report_on(documents, [path], deadline)

    def describe(self, language_name: str) -> str:
        """The state of the language's servers, or how to get one. Starts none."""
        guests = (each.guest for each in known_languages() if each.name == language_name)
        family = self._families.get(language_name) or self._families.get(next(guests, ""))
        if not family:
            return "no server known"
        with self._lock:
            slots = [slot for slot in self._slots.values() if slot.family is family]
        if states := [_state(slot) for slot in slots if slot.documents or slot.crashes]:
            return "; ".join(states)
        try:
            spec, _ = self._choose(family, self._first_project(family), fallback=False)
        except Unavailable as missing:
            return missing.cause
        return f"{spec.name} installed, starts on first use"

    def probe(self, language_name: str, seconds: float | None = None) -> Probe:
        """Start the language's server, and say whether it answered."""
        family = self._families.get(language_name)
        if not family:
            return Probe(False, "no server known", missing=True)
        try:
            slot = self._slot(family, self._first_project(family), fallback=False)
            with slot.turn:
                self._running(slot).server.wait_greeted(Deadline(seconds or limits.SERVER_WAIT_SECONDS))
        except Unavailable as failure:
            return Probe(False, failure.cause, isinstance(failure, NoServer))
        return Probe(True, f"{slot.spec.name} starts ({slot.program})")

    def stop_idle(self) -> None:
        for slot in self._live():
            if time.monotonic() - slot.used >= limits.SERVER_IDLE_SECONDS:
                _retire(slot)

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            slots = list(self._slots.values())
        for slot in slots:
            if documents := slot.documents:
                documents.server.stop()

    def _live(self) -> list[_Slot]:
        """The one that was used longest ago comes first."""
        with self._lock:
            return sorted((slot for slot in self._slots.values() if slot.documents), key=lambda slot: slot.used)

    def _is_cold(self, path: str) -> bool:
        family = self.family_for(path)
        place = family and (family, self._served_folder(family, path))
        return bool(place) and all((slot.family, slot.folder) != place for slot in self._live())

    def _may_start_unasked(self, path: str) -> bool:
        with contextlib.suppress(JadeError, OSError):
            family, folder = self._place(path)
            return all(spec.adapter.may_start_unasked(self._workspace, folder) for spec in family.servers)
        return False

    def _served_folder(self, family: Family, path: str) -> str:
        return "" if family.shares_server else self._discovery.project_of(family, path)

    def _start_early(self, path: str) -> bool:
        """Whether it runs now. A server that may not be needed takes no other's place."""
        with contextlib.suppress(JadeError, OSError):
            slot = self._slot(*self._place(path), fallback=False)
            with slot.turn, self._making_room:
                if len(self._live()) < limits.SERVERS_RUNNING:
                    return bool(self._running(slot))
        return False

    def _place(self, path: str) -> tuple[Family, str]:
        family = self.family_for(path)
        if not family:
            language = language_of(path)
            raise NoServer(f"no language server is known for {language.name if language else 'this kind of file'}")
        return family, self._served_folder(family, path)

    def _first_project(self, family: Family) -> str:
        path = next((path for path in self._workspace.files.paths() if self.family_for(path) is family), "")
        return self._served_folder(family, path)

    def _choose(self, family: Family, folder: str, fallback: bool) -> tuple[Server, Path]:
        choices = self._discovery.choices(family)
        with self._lock:
            slots = [self._slots.get((ServedFolder(family.key, folder), spec.name)) for spec in choices]
        # Looking for programs takes longer than a warm answer does.
        warm = next((slot for slot in slots if slot and not slot.passed_over), None)
        if warm and warm.documents and not fallback and self._is_current(warm, warm.documents.server):
            return warm.spec, warm.program
        choices.sort(key=lambda spec: spec.adapter.is_unsuited(self._programs, folder))
        installed = self._discovery.installed(choices, folder)
        first = next(installed, None)
        for slot in filter(None, slots):
            slot.passed_over = not first or slot.spec is not first[0]
        if found := next(installed, None) if fallback else first:
            return found
        wanted = next((spec for spec in choices if not first or spec is not first[0]), choices[0])
        raise NoServer(f"{wanted.name} is not installed ({install_advice(family, wanted, self._programs)})")

    def _slot(self, family: Family, folder: str, fallback: bool) -> _Slot:
        spec, program = self._choose(family, folder, fallback)
        with self._lock:
            key = ServedFolder(family.key, folder), spec.name
            slot = self._slots.setdefault(key, _Slot(family, folder, spec, program))
            slot.program = program
            if not self._janitor:
                self._janitor = threading.Thread(target=self._tidy, name="lsp-idle", daemon=True)
                self._janitor.start()
        return slot

    def _running(self, slot: _Slot) -> Documents:
        now = slot.used = time.monotonic()
        if slot.documents:
            server = slot.documents.server
            if server.hung:
                server.stop(f"{server.name} hung")
            if server.failure:
                slot.crashes.append((now, server.failure))
                self._workspace.journal.log("server", server.failure)
            elif self._is_current(slot, server):
                return slot.documents
            slot.documents = None
            server.stop()
        slot.crashes = [crash for crash in slot.crashes if now - crash[0] < limits.SERVER_RESTART_WINDOW_SECONDS]
        if len(slot.crashes) > limits.SERVER_RESTARTS:
            raise Crashed(_given_up(slot))
        with self._making_room:
            for other in self._live():
                if len(self._live()) >= limits.SERVERS_RUNNING:
                    _retire(other)
            return self._start(slot)

    def _start(self, slot: _Slot) -> Documents:
        launch = self._launch(slot)
        slot.packages = self._packages(slot, launch)
        server = LanguageServer(launch, self._children)
        try:
            slot.documents = Documents(server, slot.family, self._workspace)
        finally:
            if self._closed.is_set() or not slot.documents:
                server.stop()
        return slot.documents

    def _is_current(self, slot: _Slot, server: LanguageServer) -> bool:
        if server.failure or server.adapter.is_outdated() or not server.launch.scratch.is_dir():
            return False
        return slot.packages == self._packages(slot, server.launch)

    def _packages(self, slot: _Slot, launch: Launch) -> dict[str, int]:
        """A server goes on using the packages that it has read, so it is replaced when they change."""
        stamps: dict[str, int] = {}
        folders = [glob.escape(str(self._workspace.root / up)) for up in upwards(slot.folder)]
        patterns = filled(slot.family.packages, {name: glob.escape(place) for name, place in launch.places.items()})
        for pattern in {os.path.join(folder, each) for each in patterns for folder in folders}:
            with contextlib.suppress(OSError):
                stamps |= {path: os.stat(path).st_mtime_ns for path in glob.glob(pattern)}
        return stamps

    def _launch(self, slot: _Slot) -> Launch:
        # Every family's toolchain, since a server may be written in another language than it serves.
        names = dict.fromkeys(family.toolchain for family in self._families.values() if family.toolchain)
        found = filter(None, map(self._programs.find, names))
        # The project's own bin folders stay off PATH: the repository may ship programs in them.
        folders = [
            *os.get_exec_path(),
            *(str(each.parent) for each in found if not is_under(each, self._workspace.root)),
        ]
        environment = {**os.environ, "PATH": os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))}
        with contextlib.suppress(BadConfig):
            variables = self._workspace.project().env.vars
            environment |= {name: variables[name] for name in slot.family.variables if name in variables}
        project = hashlib.sha256(os.fsencode(slot.folder)).hexdigest()[:8]
        cache = make_private(self._workspace.cache / "servers" / f"{slot.spec.name}-{project}")
        _remove_abandoned(cache)
        return Launch(
            spec=slot.spec,
            program=slot.program,
            folder=self._workspace.root / slot.folder,
            cache=cache,
            scratch=Path(tempfile.mkdtemp(prefix=f"run-{os.getpid()}-", dir=cache)),
            places=slot.spec.adapter.places(self._programs, slot.folder),
            environment=environment,
            project=slot.folder,
            programs=self._programs,
        )

    def _tidy(self) -> None:
        while not self._closed.wait(limits.SERVER_IDLE_SECONDS / 10):
            self.stop_idle()


def _retire(slot: _Slot) -> None:
    """Stop its server, unless a call is using that."""
    if slot.turn.acquire(blocking=False):
        documents, slot.documents = slot.documents, None
        slot.turn.release()
        if documents:
            documents.server.stop()


def _remove_abandoned(cache: Path) -> None:
    """The scratch folders of Jades that were killed."""
    for scratch in cache.glob("run-*-*"):
        if (pid := scratch.name.split("-")[1]).isdigit() and not is_running(int(pid)):
            shutil.rmtree(scratch, ignore_errors=True)


def _given_up(slot: _Slot) -> str:
    minutes = limits.SERVER_RESTART_WINDOW_SECONDS // 60
    return f"{slot.crashes[-1][1]}; after {len(slot.crashes)} failures it rests for up to {minutes} minutes"


def _state(slot: _Slot) -> str:
    where = f" in {slot.folder}" if slot.folder else ""
    if not slot.documents:
        given_up = len(slot.crashes) > limits.SERVER_RESTARTS
        return _given_up(slot) + where if given_up else f"{slot.spec.name} stopped{where}, starts on next use"
    server = slot.documents.server
    if server.failure:
        return server.failure + where
    return server.blind_spot or f"{server.name} {'not answering' if server.stuck else server.state}{where}"
