"""`jade-mcp init`."""

import json
import os
from contextlib import closing

import click

from jade_mcp.cli.root import ROOT_HELP, choose_root
from jade_mcp.errors import JadeError


@click.command()
@click.option("--root", metavar="DIR", help=ROOT_HELP)
def init(root: str | None) -> None:
    """Draft .jade/project.json, with one area for each project found."""
    from jade_mcp.checks.discovery import Survey, draft_areas, read_tree
    from jade_mcp.platform.process import Children
    from jade_mcp.scopes.checking import project_finders
    from jade_mcp.scopes.worktree import open_workspace
    from jade_mcp.workspace.config import PROJECT_FILE

    try:
        with closing(open_workspace(choose_root(root).path, Children())) as workspace, workspace.exclusive():
            if os.path.lexists(workspace.root / PROJECT_FILE):
                raise click.ClickException(f"{PROJECT_FILE} exists already. Edit it, or remove it to start again.")
            areas = draft_areas(Survey(read_tree(workspace), (), project_finders()))
            text = json.dumps({"areas": areas}, indent=2) + "\n"
            workspace.write(PROJECT_FILE, text.encode(), "init")
    except JadeError as error:
        raise click.ClickException(error.cause) from None
    click.echo(f"Wrote {workspace.root / PROJECT_FILE}")
    for area in areas:
        commands = "; ".join(f"{key}: {value}" for key, value in area.items() if key not in ("path", "language"))
        label = f"  {area['path']} ({area.get('language', 'make')})"
        click.echo(f"{label}: {commands}" if commands else label)
    click.echo("What it leaves out is discovered." if areas else "No known project was found: add an area yourself.")
