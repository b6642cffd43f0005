"""`jade-mcp connect`: add Jade to a host's config."""

import os
import shlex
import sys
from pathlib import Path
from typing import Any

import click

from jade_mcp.cli.group import TOOLS_HELP
from jade_mcp.cli.hosts.config_file import JSON, ConfigFile, merged
from jade_mcp.cli.hosts.known import HOSTS, Entry, command_of, gemini_trust, gemini_trust_file, is_remote
from jade_mcp.cli.root import ROOT_HELP, choose_root
from jade_mcp.errors import BadConfig, Forbidden
from jade_mcp.platform.paths import is_under
from jade_mcp.tools.catalog import Profile

DEFAULT_TOOLS = "lean"


@click.command(short_help="Add Jade to an agent host's config.")
@click.argument("name", metavar="HOST", type=click.Choice(list(HOSTS), case_sensitive=False))
@click.option("--root", metavar="DIR", help=ROOT_HELP)
@click.option("--tools", metavar="PROFILE", default=DEFAULT_TOOLS, show_default=True, help=TOOLS_HELP)
@click.option("--print", "only_print", is_flag=True, help="Show the entry and write nothing.")
def connect(name: str, root: str | None, tools: str, only_print: bool) -> None:
    """Add Jade to the config of HOST: claude, codex, goose, opencode, gemini or cursor.

    Jade will serve whichever folder the host is started in. Codex and goose have one config for all projects, and
    there --root ties Jade to that folder instead.

    Everything else in the file is kept, comments included. A file that cannot be parsed is left alone. Exits with 1
    if the host itself would not read the file.
    """
    Profile.parse(tools)
    host, folder = HOSTS[name], choose_root(root).path
    # A project's config is copied into every worktree and clone, so a root in it would send their edits here.
    pin = ["--root", str(folder)] if host.per_user and root is not None else []
    command = [*jade_command(), *pin, "--tools", tools]
    if only_print:
        click.echo(f"For {host.path(folder)}:", err=True)
        click.echo(merged("", host.form, host.settings(command)), nl=False)
        return

    if not host.per_user and not is_under(host.path(folder).resolve(), folder):
        raise Forbidden(
            f"{host.path(folder)} is a link that leads out of the project",
            f"Add by hand what `jade-mcp connect {name} --print` shows. Nothing was written.",
        )
    config = host.config(folder)
    old = host.entry_in(config)
    if old and is_remote(old):
        raise BadConfig(
            f"{config.path} already has a remote server named jade",
            "Rename or remove it, then run this command again. Nothing was written.",
        )
    changes = [(config, host.settings(command, old), _outcome(old))]
    if name == "gemini":
        changes += _trust_for_gemini(folder)
    # Every file is checked before any is written.
    for file, data, outcome in [(file, file.with_settings(settings), outcome) for file, settings, outcome in changes]:
        if data is not None:
            file.write(data)
        click.echo(f"{file.path}: {'already up to date' if data is None else outcome}")
    if obstacle := host.obstacle(host.config(folder)):
        raise BadConfig(obstacle[0], f"The jade entry is in the file. To have it loaded, {obstacle[1]}.")
    click.echo(f"{host.title} will run: {shlex.join(command)}")
    if pin:
        click.echo(f"Jade will edit {folder} wherever {host.title} is started. To undo that, connect without --root.")
    click.echo("\nNext: " + host.next_steps.format(root=folder))
    click.echo("If the tools do not appear, run `jade-mcp doctor`.")


def jade_command() -> list[str]:
    """A command that starts this very Jade, and needs neither `PATH` nor an activated environment."""
    script = Path(sys.executable).with_name("jade-mcp")
    if script.is_file() and os.access(script, os.X_OK):
        return [str(script)]
    # -P keeps the working directory, which is the user's repository, off the import path.
    return [sys.executable, "-P", "-m", "jade_mcp"]


def _outcome(old: Entry | None) -> str:
    return (
        "added the jade server" if old is None else f"updated the jade server (it ran: {shlex.join(command_of(old))})"
    )


def _trust_for_gemini(root: Path) -> list[tuple[ConfigFile, dict[str, Any], str]]:
    """Gemini CLI starts no server in a folder that it does not trust."""
    rules = ConfigFile(gemini_trust_file(), JSON)
    trusted = gemini_trust(rules.settings, root)
    if trusted is False:
        raise Forbidden(
            f"{rules.path} marks {root} as not trusted, so Gemini CLI would not start Jade",
            "Change that with `/permissions` in Gemini CLI, then run this command again. Nothing was written.",
        )
    outcome = f"marked {root} as trusted, so Gemini CLI will load this project's servers, hooks and settings"
    return [] if trusted else [(rules, {str(root): "TRUST_FOLDER"}, outcome)]
