"""The agent's two modes: one task and an exit status, or a prompt that takes many."""

import io
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory
from prompt_toolkit.input import create_input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from rich.console import Console

from jade_mcp.agent.agent import Agent, AgentOptions, TaskReport, open_agent
from jade_mcp.agent.commands import SlashCommands, in_use
from jade_mcp.agent.screen import Screen, harmless, worded
from jade_mcp.errors import BadArgument, JadeError
from jade_mcp.settings import Provider
from jade_mcp.tools.rendering import clip
from jade_mcp.tools.reply import counted
from jade_mcp.workspace.state import make_private

EXIT_STATUSES = {"done": 0, "failed": 1, "stopped": 3, "tests_failing": 4, "interrupted": 130}
_BAD_COMMAND_LINE = 2
_QUOTED_TASK_BYTES = 200


def run_agent(root: Path, task: str, options: AgentOptions, as_json: bool, local: Mapping[str, Provider]) -> int:
    """Gives the exit status. With `as_json`, stdout holds only the report."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    is_attended = sys.stdin.isatty()
    screen = Screen(Console(stderr=as_json), input if is_attended else None, _drop_typed_keys)
    status = None
    try:
        with open_agent(root, options, screen, local) as (agent, finder):
            screen.note(in_use(agent))
            goes_on = not agent.conversation.is_finished and (as_json or not is_attended)
            if not (task or goes_on):
                if as_json:
                    raise BadArgument("--json needs a task, or an unfinished one to resume")
                _converse(agent, SlashCommands(agent, finder))
                return 0
            report = agent.work(task or None)
            if report["status"] != "done" and not agent.conversation.log_fault:
                screen.note("To go on from here, repeat the command with --resume in place of the task.")
    except (JadeError, OSError) as fault:
        error = fault if isinstance(fault, JadeError) else JadeError(str(fault))
        Screen(Console(stderr=True)).fail(error)
        report = TaskReport(status="failed", reason=worded(error))
        status = _BAD_COMMAND_LINE if isinstance(error, BadArgument) else None
    except KeyboardInterrupt:
        report = TaskReport(status="interrupted")
    if as_json:
        print(json.dumps({key: value for key, value in report.items() if value != ""}))
    return status or EXIT_STATUSES[report["status"]]


def _drop_typed_keys() -> None:
    keyboard = create_input()
    # Raw, so that a line without its Enter goes too.
    with keyboard.raw_mode():
        while keyboard.read_keys():
            pass


def _converse(agent: Agent, commands: SlashCommands) -> None:
    screen, conversation = agent.screen, agent.conversation
    if conversation.messages:
        task = clip(conversation.task, _QUOTED_TASK_BYTES)
        screen.note(f"Resumed {counted(len(conversation.messages), 'message')}. The last task: {task}")
        if not conversation.is_finished:
            screen.note('It is unfinished: type "go on" to carry on with it.')
    if screen.is_attended:
        screen.note("Type a task. /help lists the commands, and Ctrl+D leaves.")
        read: Callable[[], str] = partial(line_editor(conversation.log.parent, commands.names).prompt, "\n> ")
    else:
        read = input
    while not commands.wants_to_leave:
        try:
            if line := read().strip():
                commands.take(line)
        except KeyboardInterrupt:
            if not screen.is_attended:
                raise
        except EOFError:
            return


def line_editor(folder: Path, commands: Callable[[], list[str]]) -> PromptSession[str]:
    """Its history is kept in `folder`."""
    keys = KeyBindings()

    @keys.add("enter")
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.newline(copy_margin=False)
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline(copy_margin=False)

    return PromptSession(
        history=FileHistory(make_private(folder) / "history"),
        multiline=True,
        prompt_continuation="  ",
        key_bindings=keys,
        completer=_CommandCompleter(commands),
        complete_while_typing=False,
    )


class _CommandCompleter(Completer):
    def __init__(self, commands: Callable[[], list[str]]) -> None:
        self._commands = commands

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        for name in self._commands():
            if typed and f"/{name}".startswith(typed):
                yield Completion(harmless(f"/{name}"), -len(typed))
