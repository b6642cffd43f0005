"""`jade-mcp hook`: what a host runs around its own edits."""

import click

from jade_mcp.cli.hosts.hook_protocol import respond


@click.command(short_help="Answer a host's hook. Hosts run this.")
@click.argument("host")
@click.argument("step")
def hook(host: str, step: str) -> None:
    """Read an event of HOST from stdin, and answer it. `connect --hooks` has the host run this.

    STEP is `before` or `after` an edit, `refuse` to turn one down, or `follow` to send a call to the worktree that the
    host has moved to. If no Jade serves the host with --hooks, or anything fails, it prints nothing and exits with 0.
    """
    respond(host, step)
