"""The checks behind `jade-mcp doctor`. They start language servers, but never a command from a host's config."""

import contextlib
import os
import re
import shlex
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal, NamedTuple

from jade_mcp.cli.connect import jade_command
from jade_mcp.cli.hosts.config_file import ConfigFile
from jade_mcp.cli.hosts.hookup import Hookup
from jade_mcp.cli.hosts.known import HOSTS, Entry, command_of, is_remote
from jade_mcp.cli.root import choose_root
from jade_mcp.errors import BadArgument, Forbidden, JadeError
from jade_mcp.platform.paths import WINDOWS, is_under
from jade_mcp.platform.programs import which
from jade_mcp.semantics.family import Family
from jade_mcp.semantics.pool import Pool
from jade_mcp.server.log import LOG_NAME
from jade_mcp.settings import load_settings
from jade_mcp.tools.catalog import Profile
from jade_mcp.tools.reply import counted
from jade_mcp.tools.session import Session
from jade_mcp.workspace.git import NOT_A_REPOSITORY
from jade_mcp.workspace.state import make_private
from jade_mcp.workspace.workspace import Workspace

# A few scripts in another language do not make its missing server a fault.
_MAIN_LANGUAGE_SHARE = 0.1
_PINNED = "pins a --root, so work started in another worktree or project would edit that folder"
_NOT_INSTALLED = re.compile(r"(.* is not installed) \((.*)\)", re.DOTALL)

_MOVE_THE_STATE = "setx JADE_STATE_DIR ~/.jade-state" if WINDOWS else "export JADE_STATE_DIR=~/.jade-state"


class Finding(NamedTuple):
    """One line of the diagnosis, and what to run about it."""

    status: Literal["ok", "note", "FAULT"]
    subject: str
    text: str
    remedy: str = ""


_NO_HOST = Finding("note", "hosts", "no config that Jade knows has a jade entry", "jade-mcp connect HOST")


def ok(subject: str, text: str) -> Finding:
    return Finding("ok", subject, text)


def fault(subject: str, text: str, remedy: str) -> Finding:
    return Finding("FAULT", subject, text, remedy)


def examine(root_flag: str | None) -> Iterator[Finding]:
    try:
        root, origin = choose_root(root_flag)
    except BadArgument as refusal:
        yield fault("root", refusal.cause, "jade-mcp doctor --root DIR")
        return
    yield ok("root", f"{root} (from {origin})")
    with contextlib.closing(Session(root)) as session:
        workspace = session.worktree.workspace
        yield _git(workspace)
        yield _state(workspace)
        yield from _log(workspace)
        yield from _config_files(session)
        yield from _judge(workspace)
        yield from _servers(workspace, session.worktree.editing.pool)
        yield from list(_hosts(root)) or [_NO_HOST]


def _git(workspace: Workspace) -> Finding:
    problem = workspace.git.problem
    if problem == NOT_A_REPOSITORY:
        return Finding("note", "git", f"{problem}: edits and revert work, history does not", "git init")
    if "safe.directory" in problem:
        return fault("git", problem.partition(" (")[0], 'git config --global --add safe.directory "$PWD"')
    if problem:
        missing = "not installed" in problem
        return fault("git", problem, "apt install git, or brew install git" if missing else "git status")
    version = workspace.git.run("version").decode(errors="replace").strip()
    return ok("git", version + ("" if workspace.git.head() else ", no commits yet"))


def _state(workspace: Workspace) -> Finding:
    for folder in (workspace.state, workspace.cache):
        try:
            with tempfile.TemporaryFile(dir=make_private(folder), buffering=0) as trial:
                trial.write(b"x")
        except OSError as error:
            problem = f"{folder} cannot be written ({error.strerror})"
            return fault("state", problem, _MOVE_THE_STATE)
    # Windows has no such bits: the folder inherits the access list of the user's profile.
    if not WINDOWS and workspace.state.stat().st_mode & 0o077:
        return fault("state", f"other users can read {workspace.state}", f"chmod 700 {_quoted(workspace.state)}")
    try:
        workspace.catch_up()
        revision = workspace.revision
    except JadeError as error:
        return fault("state", error.cause, f"mv {_quoted(workspace.state)} ~/jade-state.old")
    notices = " ".join(workspace.take_notices())
    return Finding("note" if notices else "ok", "state", f"{workspace.state}, at r{revision}. {notices}".rstrip(". "))


def _quoted(path: Path) -> str:
    """For a shell, and still good once the home folder is shown as `~`."""
    home = Path.home()
    return f"~/{shlex.quote(path.relative_to(home).as_posix())}" if is_under(path, home) else shlex.quote(str(path))


def _log(workspace: Workspace) -> Iterator[Finding]:
    log = workspace.state / LOG_NAME
    with contextlib.suppress(OSError):
        if count := len(re.findall(rb"(?m)^\d{4}-\d\d-\d\d \S+ ERROR ", log.read_bytes())):
            yield Finding("note", "log", f"{counted(count, 'error')} in {log}. Read it before you share it")


def _config_files(session: Session) -> Iterator[Finding]:
    readers: dict[str, Callable[[], object]] = {
        ".jade/project.json": session.worktree.workspace.project,
        ".jade/commands.json": session.worktree.commands.load,
        ".jade/notes.json": session.worktree.notes.load,
    }
    present = [name for name in readers if os.path.lexists(session.root / name)]
    if not present:
        yield ok("config", "none, so commands are discovered")
    for name in present:
        try:
            readers[name]()
            yield ok("config", name)
        except JadeError as error:
            yield fault("config", error.cause, f"${{EDITOR:-vi}} {name}")


def _judge(workspace: Workspace) -> Iterator[Finding]:
    """Where text would go. Nothing is sent to find out."""
    try:
        if not load_settings(workspace.root).judge.provider:
            yield ok("judge", "none is set up, so no text is sent")
            return
        from jade_mcp.judgments.destination import destination_for

        yield Finding("note", "judge", f"with --judge, {destination_for(workspace, workspace.root).describe()}")
    except Forbidden as error:
        yield ok("judge", f"no text is sent, since {error.cause}")
    except JadeError as error:
        yield fault("judge", error.cause, " ".join(step for step in error.steps if isinstance(step, str)))


def _servers(workspace: Workspace, pool: Pool) -> Iterator[Finding]:
    try:
        present = [family for path in workspace.files.paths() if (family := pool.family_for(path))]
    except JadeError as error:
        yield fault("files", error.cause, "jade-mcp doctor --root A_SMALLER_FOLDER")
        return
    counts = Counter(family.key for family in present)
    families = {family.key: family for family in present}

    def start(family: Family) -> Finding:
        subject = f"{family.key} ({counted(counts[family.key], 'file')})"
        probe = pool.probe(next(iter(family.language_ids)))
        if probe.ok:
            return ok(subject, probe.text)
        if missing := _NOT_INSTALLED.fullmatch(probe.text):
            is_main = counts[family.key] >= _MAIN_LANGUAGE_SHARE * len(present)
            return Finding("FAULT" if is_main else "note", subject, missing[1], missing[2])
        if "project.json" in probe.text:
            return fault(subject, probe.text, "${EDITOR:-vi} .jade/project.json")
        return fault(subject, probe.text, f"jade-mcp install --servers {family.key}")

    with ThreadPoolExecutor() as starters:
        yield from starters.map(start, [families[key] for key, _ in counts.most_common()])


def _hosts(root: Path) -> Iterator[Finding]:
    for name, host in HOSTS.items():
        connect = f"jade-mcp connect {name}"
        for path in dict.fromkeys([host.path(root), *([host.former_path()] if host.former_path else [])]):
            try:
                yield from _entry(name, ConfigFile(path), root)
            except JadeError as error:
                unreadable = fault(host.title, error.cause, f"mend that file, then: {connect}")
                yield unreadable if _mentions_jade(path) else unreadable._replace(status="note")


def _entry(name: str, config: ConfigFile, root: Path) -> Iterator[Finding]:
    host, connect = HOSTS[name], f"jade-mcp connect {name}"
    entry, where = host.entry_in(config), f"the entry in {config.path}"
    if entry is None:
        return
    hookup = Hookup(name, root, jade_command()) if config.path == host.path(root) else None
    if is_remote(entry):
        yield fault(host.title, f"{where} is a remote server", f"remove it, then: {connect}")
    elif obstacle := hookup.obstacle() if hookup else host.obstacle(config):
        yield fault(host.title, obstacle[0], f"edit that file: {obstacle[1]}")
    elif problem := _entry_problem(entry, root) or (hookup and _hookup_problem(hookup, root)):
        # In the entry of an earlier release, which serves other projects too, `connect` mends only the root.
        is_mended = hookup or problem == _PINNED
        yield fault(host.title, f"{where} {problem}", connect if is_mended else f"remove it, then: {connect}")
    elif hookup and "--protect" not in command_of(entry):
        yield Finding("note", host.title, f"{where} lacks --protect, so Jade would show files of secrets", connect)
    else:
        yield ok(host.title, str(config.path))


def _mentions_jade(file: Path) -> bool:
    with contextlib.suppress(OSError):
        return file.is_file() and b"jade" in file.read_bytes().replace(b"\0", b"")
    return False


def _option(command: list[str], name: str) -> str:
    """The option's value, unless it is absent or holds a variable that only the host can expand."""
    words = [part for word in command for part in (word.split("=", 1) if word.startswith("--") else [word])]
    value = words[words.index(name) + 1] if name in words[:-1] else ""
    return "" if "${" in value else value


def _entry_problem(entry: Entry, root: Path) -> str:
    command = command_of(entry)
    program = command[0] if command else ""
    if "${" not in program and not which(root / program if os.path.dirname(program) else program):
        return "names a program that does not exist"
    if entry.get("enabled") is False:
        return "is disabled"
    try:
        Profile.parse(_option(command, "--tools") or "all", judge="--judge" in command)
    except BadArgument:
        return "has a --tools that Jade refuses"
    if os.path.isabs(os.path.expanduser(_option(command, "--root"))):
        return _PINNED
    return ""


def _hookup_problem(hookup: Hookup, root: Path) -> str:
    if hookup.host.trust and not hookup.host.trust(root)[1]:
        return f"is not loaded, because {hookup.host.title} does not trust this folder"
    features = {feature for feature in hookup.host.features if any(hookup.standing(feature))}
    if hookup.needs_hooks(features) and "--hooks" not in hookup.command:
        return "lacks --hooks, so Jade does not answer the host's hooks"
    return ""
