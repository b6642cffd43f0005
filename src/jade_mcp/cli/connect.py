"""`jade-mcp connect`: add Jade to a host's config."""

import sys
import sysconfig

import click

from jade_mcp.cli.group import JUDGE_HELP, TOOLS_HELP
from jade_mcp.cli.hosts.hookup import Hookup
from jade_mcp.cli.hosts.known import HOSTS
from jade_mcp.cli.root import ROOT_HELP, choose_root
from jade_mcp.errors import BadArgument, BadConfig
from jade_mcp.platform.programs import which
from jade_mcp.platform.shell import quote_for_typing
from jade_mcp.tools.catalog import Profile

DEFAULT_TOOLS = "lean"

host_argument = click.argument("name", metavar="HOST", type=click.Choice(list(HOSTS), case_sensitive=False))


@click.command(short_help="Add Jade to an agent host's config.")
@host_argument
@click.option("--root", metavar="DIR", help=ROOT_HELP)
@click.option("--tools", metavar="PROFILE", default=DEFAULT_TOOLS, show_default=True, help=TOOLS_HELP)
@click.option("--only-jade/--no-only-jade", default=None, help="Hide the host's own edit tools.")
@click.option("--hooks/--no-hooks", default=None, help="Have Jade check and journal the host's own edits.")
@click.option("--ask/--no-ask", default=None, help="Have the host ask before Jade runs a shell command. On at first.")
@click.option("--read-only/--no-read-only", default=None, help="Serve no tool that writes or runs a command.")
@click.option("--judge/--no-judge", default=None, help=JUDGE_HELP)
@click.option("--print", "only_print", is_flag=True, help="Show the settings and write nothing.")
def connect(
    name: str,
    root: str | None,
    tools: str,
    only_jade: bool | None,
    hooks: bool | None,
    ask: bool | None,
    read_only: bool | None,
    judge: bool | None,
    only_print: bool,
) -> None:
    """Add Jade to the config of HOST: claude, codex, goose, opencode, gemini or cursor.

    Jade will serve whichever folder the host is started in. goose has one config for all projects, and there --root
    ties Jade to that folder instead. A switch that you leave out stays as you last set it.

    Everything else in each file is kept, comments included. A file that cannot be parsed is left alone. Exits with 1
    if the host itself would not read one.
    """
    Profile.parse(tools)
    folder = choose_root(root).path
    hookup = Hookup(name, folder, jade_command(), blank=only_print)
    host, features = hookup.host, hookup.choose({"only-jade": only_jade, "hooks": hooks, "ask": ask})
    read_only = "--read-only" in hookup.command if read_only is None else read_only
    judge = hookup.choose_judge(judge)
    profile = Profile.parse(tools, read_only, judge=judge)
    if "only-jade" in features and not profile.lists("apply"):
        raise BadArgument("with both --only-jade and --read-only, nothing could edit", "Nothing was written.")
    # A project's config is copied into every worktree and clone, so a root in it would send their edits here.
    pin = ["--root", str(folder)] if host.per_user and root is not None else []
    switches = {"--protect": True, "--read-only": read_only, "--judge": judge, "--hooks": hookup.needs_hooks(features)}
    command = [*jade_command(), *pin, "--tools", tools, *(switch for switch, is_on in switches.items() if is_on)]
    hookup.connect(command, profile, features)
    if only_print:
        for file in hookup.files.values():
            if file.is_changed:
                click.echo(f"For {file.path}:", err=True)
                click.echo(file.text, nl=False, err=file is not hookup.config)
        return

    for path, is_changed in hookup.save():
        click.echo(f"{path}: {'written' if is_changed else 'already up to date'}")
    for note in hookup.notes:
        click.echo(note)
    if obstacle := hookup.obstacle():
        raise BadConfig(obstacle[0], f"Jade's settings are in the file. To have them loaded, {obstacle[1]}.")
    click.echo(f"{host.title} will run: {quote_for_typing(command)}")
    if pin:
        click.echo(f"Jade will edit {folder} wherever {host.title} is started. To undo that, connect without --root.")
    click.echo("\nNext: " + host.next_steps.format(root=folder))
    if "ask" in features and profile.lists("run") and hookup.asks(profile):
        click.echo("Jade's `run` is a shell, so it always needs your approval. `connect --no-ask` lifts that.")
    if name == "codex" and switches["--hooks"]:
        click.echo("Codex skips a hook until you have approved it: type `/hooks` there.")
    click.echo(f"If the tools do not appear, run `jade-mcp doctor`. `jade-mcp disconnect {name}` undoes all this.")


def jade_command() -> list[str]:
    """A command that starts this very Jade, and needs neither `PATH` nor an activated environment."""
    if script := which("jade-mcp", sysconfig.get_path("scripts")):
        return [script]
    # -P keeps the working directory, which is the user's repository, off the import path.
    return [sys.executable, "-P", "-m", "jade_mcp"]
