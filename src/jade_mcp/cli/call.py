"""`jade-mcp call`: one tool call from a shell."""

import json
import sys
from contextlib import closing
from typing import Any

import click

from jade_mcp.cli.group import JUDGE_HELP, PROTECT_HELP, READ_ONLY_HELP, TOOLS_HELP
from jade_mcp.cli.root import ROOT_HELP, choose_root
from jade_mcp.errors import BadArgument
from jade_mcp.server.offer import open_session
from jade_mcp.tools.catalog import Profile

_EXAMPLES = """\b
Examples:
  jade-mcp call find query=Cart.total
  jade-mcp call grep query=TODO glob='*.py' limit=5
  jade-mcp call grep queries='["TODO", "FIXME"]'
  jade-mcp call create_file path=notes.txt content=- < draft.txt
"""


@click.command(short_help="Make one tool call and print the reply.", epilog=_EXAMPLES)
@click.argument("tool", required=False)
@click.argument("pairs", metavar="[KEY=VALUE]...", nargs=-1)
@click.option("--root", metavar="DIR", help=ROOT_HELP)
@click.option("--tools", metavar="PROFILE", default="all", show_default=True, help=TOOLS_HELP)
@click.option("--read-only", is_flag=True, help=READ_ONLY_HELP)
@click.option("--protect", is_flag=True, help=PROTECT_HELP)
@click.option("--judge", is_flag=True, help=JUDGE_HELP)
def call(
    tool: str | None, pairs: tuple[str, ...], root: str | None, tools: str, read_only: bool, protect: bool, judge: bool
) -> None:
    """Call TOOL and print the reply as a model would get it. With no TOOL, list the tools.

    Values are taken as typed; give a list as JSON. `KEY=-` reads the value from stdin, and `KEY:=JSON` gives it as
    JSON. Exits with 1 if the call is refused. Jobs and `continue` handles end with the command.
    """
    profile = Profile.parse(tools, read_only, protect, judge)
    if tool is None:
        for entry in profile.listing():
            click.echo(f"{entry['name'].removeprefix('jade_')}  {' '.join(entry['inputSchema'].get('properties', ()))}")
        return
    arguments = parse_pairs(pairs)
    with closing(open_session(choose_root(root).path, profile)) as session:
        answer = session.call(tool, arguments)
    sys.stdout.buffer.write(answer.text.encode() + b"\n")
    sys.exit(int(answer.refused))


def parse_pairs(pairs: tuple[str, ...]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for pair in pairs:
        spelled, equals, text = pair.partition("=")
        key = spelled.removesuffix(":")
        if not equals or not key:
            raise BadArgument(f"{pair!r} is not KEY=VALUE", "For example: jade-mcp call find query=main")
        if key in arguments:
            raise BadArgument(f"{key} is given twice", f'Give a list as JSON: {key}=\'["a", "b"]\'')
        try:
            text = sys.stdin.buffer.read().decode() if text == "-" else text.encode().decode()
            arguments[key] = text if key == spelled else json.loads(text)
        except ValueError as error:
            raise BadArgument(
                f"the value of {key} is not valid {'UTF-8' if key == spelled else 'JSON'}: {error}"
            ) from error
    return arguments
