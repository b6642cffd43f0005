"""`jade-mcp agent`: a small coding agent for a model of the user's own."""

import importlib.util
import sys
from typing import Any

import click

from jade_mcp.agent import REASONING_LEVELS
from jade_mcp.cli.root import ROOT_HELP, choose_root
from jade_mcp.errors import BadArgument, Unavailable

_EXTRA = ("openai", "prompt_toolkit", "PIL", "pypdfium2")
_EPILOG = """\b
Examples:
  jade-mcp agent
  jade-mcp agent --until-tests-pass "Fix the failing test"
  jade-mcp agent --base-url http://localhost:8080/v1 /code-review

\b
Exit status: 0 done, 1 a fault, 3 stopped, 4 the tests still fail, 130 Ctrl+C.
"""


@click.command(short_help="Work on a task with a local model, or any other.", epilog=_EPILOG)
@click.argument("words", metavar="[TASK]", nargs=-1)
@click.option("--root", metavar="DIR", help=ROOT_HELP)
@click.option("--provider", metavar="NAME", default="", help="lmstudio, ollama, or a provider in your settings.")
@click.option("--base-url", metavar="URL", default="", help="The address of an OpenAI-compatible server.")
@click.option("--model", metavar="NAME", default="", help="Default: one that the server lists.")
@click.option("--max-turns", type=click.IntRange(1), metavar="N", default=200, help="Replies for a task. Default: 200.")
@click.option("--reasoning", type=click.Choice(list(REASONING_LEVELS)), default="default", help="How hard to think.")
@click.option("--yes", is_flag=True, help="Run commands and other servers' tools without asking.")
@click.option("--until-tests-pass", is_flag=True, help="A task is done only when the project's tests pass.")
@click.option("--resume", is_flag=True, help="Continue the last conversation in this folder.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON, and the progress on stderr.")
def agent(words: tuple[str, ...], root: str | None, reasoning: str, as_json: bool, **flags: Any) -> None:
    """Let a model work on TASK with Jade's tools, and exit. With no TASK, take tasks at a prompt.

    With no flags and no settings, it uses LM Studio or Ollama on this machine.
    """
    if missing := [name for name in _EXTRA if importlib.util.find_spec(name) is None]:
        raise Unavailable(
            f"the agent needs the extra [agent], and {missing[0]} is not installed",
            "In Jade's clone, run `make install EXTRAS=agent`, or `pip install '.[agent]'`.",
        )
    task = " ".join(words).strip()
    if words and not task:
        raise BadArgument("TASK is empty", "Leave it out to be prompted for one.")
    from jade_mcp import settings
    from jade_mcp.agent.agent import AgentOptions
    from jade_mcp.agent.terminal import run_agent
    from jade_mcp.server.log import attach_log

    folder = choose_root(root).path
    attach_log(folder)
    options = AgentOptions(reasoning=REASONING_LEVELS[reasoning], **flags)
    sys.exit(run_agent(folder, task, options, as_json, settings.LOCAL_PROVIDERS))
