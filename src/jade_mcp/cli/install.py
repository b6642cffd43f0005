"""`jade-mcp install`: language servers and debuggers, without sudo."""

import json
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import click
from rich.console import Console

from jade_mcp.errors import BadArgument, Unavailable, did_you_mean
from jade_mcp.languages.registry import provided
from jade_mcp.platform.process import Children
from jade_mcp.platform.shell import quote_for_typing
from jade_mcp.scopes.worktree import open_workspace
from jade_mcp.semantics.discovery import install_command, install_key, try_starting, works
from jade_mcp.semantics.family import Installable
from jade_mcp.workspace.programs import Programs
from jade_mcp.workspace.state import install_folder

FAMILIES = provided("servers", "FAMILY")
SERVERS = {install_key(family, spec): (family, spec) for family in FAMILIES for spec in family.servers}
INSTALLABLES = (
    *(
        Installable(key, "server", spec.name, tuple(family.language_ids), spec.command[0], spec.installer, spec.version)
        for key, (family, spec) in SERVERS.items()
    ),
    *(item for family in FAMILIES for item in family.extras),
    *(item for adapter in provided("debugging", "ADAPTER") for item in adapter.installables),
)

_INSTALL_SECONDS = 1800
_LOG_LINES_SHOWN = 10


class Row(NamedTuple):
    """Something installable, where it is if it is installed, and the command that installs it."""

    item: Installable
    path: Path | None
    command: list[str]

    @property
    def is_alternative(self) -> bool:
        """Whether another server is Jade's first choice for these languages."""
        return self.item.key in SERVERS and self.item.key != SERVERS[self.item.key][0].key

    @property
    def fields(self) -> dict[str, Any]:
        item = self.item
        return {
            "key": item.key,
            "kind": item.kind,
            "name": item.name,
            "for": ", ".join(item.serves),
            "installed": self.path is not None,
            "path": str(self.path or ""),
            "command": self.command,
            "manual": item.installer.manual,
            "note": item.installer.note,
        }

    @property
    def state(self) -> str:
        if self.path:
            return f"installed: {self.path}"
        return quote_for_typing(self.command) if self.command else f"by hand: {self.item.installer.manual}"


class Machine:
    """What is installed for all projects: it looks from an empty folder, so no project's own programs count."""

    def __init__(self, empty: Path, programs: Programs, children: Children) -> None:
        self._empty, self._programs, self._children = empty, programs, children

    def row(self, item: Installable) -> Row:
        usable = (each for each in self._programs.candidates(item.program) if works(item.version, each, self._children))
        return Row(item, next(usable, None), install_command(item.installer, self._programs))

    def install(self, row: Row) -> str:
        """Why it failed, if it did."""
        (install_folder() / "bin").mkdir(parents=True, exist_ok=True)
        env = self._programs.tool_environment()
        done = self._children.run(row.command, cwd=self._empty, env=env, timeout=_INSTALL_SECONDS)
        if done.status != 0:
            log = (done.stdout + done.stderr).decode(errors="replace").strip().split("\n")[-_LOG_LINES_SHOWN:]
            return "\n  ".join(["it ran out of time" if done.status is None else f"exit {done.status}", *log])
        return ""

    def probe(self, item: Installable) -> str:
        """Why the program does not work, if it does not."""
        path = self.row(item).path
        if not path:
            return f"no working {item.program} was found afterwards"
        return try_starting(SERVERS[item.key][1], path, self._empty, self._children) if item.key in SERVERS else ""


@click.command()
@click.option("--list", "only_list", is_flag=True, help="Show what is installed and what can be.")
@click.option("--json", "as_json", is_flag=True, help="List as JSON.")
@click.option("--servers", metavar="KEYS", help="Install these without asking, as in go,java.")
@click.option("--all", "everything", is_flag=True, help="Install each language's first choice, and the debuggers.")
@click.option("--dry-run", is_flag=True, help="Show the commands and run none.")
def install(only_list: bool, as_json: bool, servers: str | None, everything: bool, dry_run: bool) -> None:
    """Install language servers and debuggers."""
    named = _named(servers) if servers is not None else []
    with (
        tempfile.TemporaryDirectory(prefix="jade-install-") as empty,
        closing(Children()) as children,
        closing(open_workspace(Path(empty), children)) as workspace,
    ):
        machine = Machine(workspace.root, Programs(workspace), children)
        rows = [machine.row(item) for item in named or INSTALLABLES]
        if as_json:
            click.echo(json.dumps([row.fields for row in rows], indent=2))
        elif only_list:
            _show(rows, numbered=False)
        elif named or everything:
            chosen = [row for row in rows if named or not row.is_alternative]
            results = [_install(machine, row, dry_run, ask=False) for row in chosen]
            # With --all, what can only be installed by hand is advice, not a failure.
            sys.exit(any(not ok and bool(named or row.command) for ok, row in zip(results, chosen, strict=True)))
        elif sys.stdin.isatty():
            results = [_install(machine, row, dry_run, ask=True) for row in _menu(rows)]
            sys.exit(not all(results))
        else:
            _show(rows, numbered=False)
            click.echo("No terminal for the menu: choose with --servers KEYS or --all.", err=True)


def _named(keys: str) -> list[Installable]:
    known = {name: item for item in INSTALLABLES for name in (item.name, item.key)}
    for family in FAMILIES:
        known |= dict.fromkeys(family.language_ids, known[family.key])
    wanted = keys.lower().replace(",", " ").split()
    if not wanted or (unknown := next((key for key in wanted if key not in known), None)):
        cause = f"nothing to install is called {unknown}{did_you_mean(unknown or '', known)}" if wanted else ""
        raise BadArgument(cause or "--servers is empty", f"Choose from {', '.join(item.key for item in INSTALLABLES)}.")
    return list({known[key].key: known[key] for key in wanted}.values())


def _show(rows: Sequence[Row], numbered: bool) -> None:
    labels = [row.item.key if row.item.name == row.item.key else f"{row.item.key} ({row.item.name})" for row in rows]
    width = max(map(len, labels))
    for number, (row, label) in enumerate(zip(rows, labels, strict=True), 1):
        mark = click.style("✓", fg="green") if row.path else " "
        line = f"{mark} {label:<{width}}  {row.state}"
        click.echo(f"{number:>2} {line}" if numbered else line)


def _menu(rows: Sequence[Row]) -> list[Row]:
    _show(rows, numbered=True)

    def chosen(answer: str) -> list[Row]:
        by_word = {word: row for number, row in enumerate(rows, 1) for word in (str(number), row.item.key)}
        words = answer.replace(",", " ").split()
        if unknown := [word for word in words if word not in by_word]:
            raise click.BadParameter(f"{unknown[0]} is not in the list")
        return [by_word[word] for word in words]

    answer: list[Row] = click.prompt("Install which (numbers or keys)?", "", show_default=False, value_proc=chosen)
    return answer


def _install(machine: Machine, row: Row, dry_run: bool, ask: bool) -> bool:
    item = row.item
    click.echo(f"{item.name}: {row.state}")
    if dry_run:
        return True
    if not row.path and not row.command:
        return False
    if not row.path and ask and not click.confirm("Run it?", default=True):
        return True
    with Console(stderr=True).status(f"Installing {item.name}") as status:
        try:
            failure = "" if row.path else machine.install(row)
            status.update(f"Starting {item.name}")
            failure = failure or machine.probe(item)
        except Unavailable as error:
            failure = error.cause
    click.echo(f"{item.name}: failed: {failure}" if failure else f"{item.name}: starts", err=bool(failure))
    return not failure
