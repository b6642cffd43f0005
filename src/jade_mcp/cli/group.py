"""The command group. Each command's module is imported only when it runs or help is asked for."""

import importlib

import click

from jade_mcp import __version__
from jade_mcp.cli.main import start_serving
from jade_mcp.cli.root import ROOT_HELP
from jade_mcp.errors import did_you_mean
from jade_mcp.tools.catalog import Profile

_COMMANDS = ("demo", "connect", "disconnect", "doctor", "agent", "call", "init", "install", "hook")

TOOLS_HELP = "The tools to list: all, lean or core. Add others as in lean+retrieve,trace."
READ_ONLY_HELP = "Offer no tool that writes or runs a command."
PROTECT_HELP = "Hide secrets, keep settings from edits, and honour the hosts' deny rules."
JUDGE_HELP = "Send text to the judge in your settings, for focus, retrieve and two more tools."

_ENVIRONMENT = """\b
Environment:
  JADE_WORKSPACE_ROOT   The root, when --root is not given.
  JADE_JSON=1           Reply in JSON instead of text.
  JADE_TELEMETRY=0      Keep no local usage counts.
  JADE_STATE_DIR        Hold all state and caches here, one folder per workspace.
  JADE_SETTINGS         Your settings.toml, which names model providers.
  JADE_METALS_IMPORT=1  Let the Scala language server import the build.
"""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"jade_mcp.cli.{cmd_name}"), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _COMMANDS and not args[0].startswith("-"):
            ctx.fail(f"No such command {args[0]!r}{did_you_mean(args[0], _COMMANDS)}. To serve a folder, use --root.")
        return super().resolve_command(ctx, args)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    subcommand_metavar="[COMMAND [ARGS]...]",
    epilog=_ENVIRONMENT,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.option("--root", metavar="DIR", help=ROOT_HELP)
@click.option("--tools", metavar="PROFILE", help=f"{TOOLS_HELP} Default: all.")
@click.option("--read-only", is_flag=True, help=READ_ONLY_HELP)
@click.option("--protect", is_flag=True, help=PROTECT_HELP)
@click.option("--judge", is_flag=True, help=JUDGE_HELP)
@click.option("--hooks", is_flag=True, help="Answer the hooks that `connect --hooks` gives the host.")
@click.version_option(__version__, "--version", message="%(prog)s %(version)s")
@click.pass_context
def jade(
    context: click.Context,
    root: str | None,
    tools: str | None,
    read_only: bool,
    protect: bool,
    judge: bool,
    hooks: bool,
) -> None:
    """Jade, the IDE for coding agents. With no command, it serves MCP over stdio."""
    if context.invoked_subcommand is None:
        start_serving(root, Profile.parse(tools or "all", read_only, protect, judge), hooks)
    # These may come before the command as well as after it.
    given = {name: value for name, value in context.params.items() if value not in (None, False)}
    context.default_map = {context.invoked_subcommand: given}
