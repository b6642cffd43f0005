"""`jade-mcp disconnect`: take Jade out of a host's config."""

import click

from jade_mcp.cli.connect import host_argument, jade_command
from jade_mcp.cli.hosts.hookup import Hookup
from jade_mcp.cli.root import ROOT_HELP, choose_root


@click.command(short_help="Take Jade out of an agent host's config.")
@host_argument
@click.option("--root", metavar="DIR", help=ROOT_HELP)
def disconnect(name: str, root: str | None) -> None:
    """Take out of HOST's config all that `connect` put in: the server, its hooks and its rules.

    The rest of each file is kept, comments included. The journal is kept too.
    """
    hookup = Hookup(name, choose_root(root).path, jade_command())
    hookup.disconnect()
    lines = [f"{path}: {'took Jade out' if path.exists() else 'removed'}" for path in hookup.clear()]
    click.echo("\n".join([*lines, *hookup.notes]) or f"{hookup.config.path} has nothing of Jade's.")
