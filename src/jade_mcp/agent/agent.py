"""The agent between tasks: its model, its conversation, and what it can undo."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypedDict

from jade_mcp import limits
from jade_mcp.agent.conversation import Conversation, text_of
from jade_mcp.agent.images import image_tool
from jade_mcp.agent.model import ChatModel
from jade_mcp.agent.prompt import system_prompt
from jade_mcp.agent.providers import ModelServer, ServerFinder
from jade_mcp.agent.screen import Screen, worded
from jade_mcp.agent.skills import Skill, SkillShelf
from jade_mcp.agent.task import Ending, TaskLoop, TaskStatus
from jade_mcp.agent.toolbox import Interrupted, OfferedTool, Toolbox, ToolResult, jade_tools, shielded
from jade_mcp.agent.window import ContextWindow
from jade_mcp.errors import JadeError, NotFound, Unsafe, first_few
from jade_mcp.settings import Provider, UserSettings, load_settings, settings_file
from jade_mcp.tools.catalog import Profile
from jade_mcp.tools.reply import counted, dotted
from jade_mcp.tools.session import Session
from jade_mcp.workspace.state import state_folder
from jade_mcp.workspace.text import printable

_NOTE_CHARACTERS = 200
_GUIDES_PER_WINDOW = 6
_FORCE = "`/undo force` undoes the task, and those other changes with it."


@dataclass
class AgentOptions:
    """The command's flags. `reasoning` is empty for the model's own default."""

    provider: str = ""
    base_url: str = ""
    model: str = ""
    max_turns: int = 200
    reasoning: str = ""
    yes: bool = False
    until_tests_pass: bool = False
    resume: bool = False


class TaskReport(TypedDict, total=False):
    """What `--json` prints."""

    status: TaskStatus
    reason: str
    answer: str
    tests: str
    model: str
    checkpoint: str
    turns: int
    toolCalls: int
    inputTokens: int
    outputTokens: int
    seconds: float
    log: str


class Agent:
    """Takes tasks one after another, in one conversation."""

    def __init__(
        self,
        session: Session,
        settings: UserSettings,
        options: AgentOptions,
        screen: Screen,
        chosen: tuple[ModelServer, str],
        conversation: Conversation,
        mounted: Sequence[OfferedTool],
    ) -> None:
        self.session, self.options, self.screen = session, options, screen
        self.conversation = conversation
        self._settings = settings
        workspace = session.worktree.workspace
        self.shelf = SkillShelf(workspace, settings_file().parent / "skills", screen.warn)
        tools = [*jade_tools(session), self.shelf.tool(), image_tool(workspace), *mounted]
        self.toolbox = Toolbox(tools, screen, options.yes)
        self._warnings: set[str] = set()
        screen.record = lambda text: self.conversation.note(text)
        self.use(*chosen)

    def use(self, server: ModelServer, model: str) -> None:
        self.model = ChatModel(server, model, self.screen, self._settings.agent.context_window)
        self._open_window()

    def start_over(self) -> None:
        self.conversation = Conversation(self.conversation.log.parent)
        self._open_window()

    def work(self, task: str | None) -> TaskReport:
        """Do a task, which may open with `/skill`. With None, go on with the one that was left unfinished."""
        began, model = time.monotonic(), self.model
        tokens_in, tokens_out = model.tokens_in, model.tokens_out
        model.reasoning = self.options.reasoning
        loop = TaskLoop(self.session, self.window, self.toolbox, self.screen, self.options.until_tests_pass)
        try:
            self._prepare(task)
            ending = loop.run(self.options.max_turns)
        except KeyboardInterrupt:
            self.screen.say("")
            ending = Ending("interrupted", "by Ctrl+C")
        except JadeError as error:
            ending = Ending("failed", worded(error))
        self.conversation.close_open_calls()
        if ending.status == "done":
            self.conversation.finish()
        report = TaskReport(
            status=ending.status,
            reason=ending.reason,
            answer=loop.answer,
            tests=loop.tests,
            model=model.name,
            checkpoint="".join(self.conversation.checkpoints[-1:]),
            turns=loop.turns,
            toolCalls=loop.calls,
            inputTokens=model.tokens_in - tokens_in,
            outputTokens=model.tokens_out - tokens_out,
            seconds=round(time.monotonic() - began, 1),
            log=str(self.conversation.log),
        )
        self._sum_up(report)
        return report

    def undo(self, force: bool) -> str:
        """Take back the latest task that changed anything."""
        workspace = self.session.worktree.workspace
        while self.conversation.checkpoints:
            arguments = {"checkpointId": self.conversation.checkpoints[-1], "force": force}
            workspace.catch_up()
            if not force:
                self._spare_other_agents(self.conversation.checkpoints[-1])
            before = workspace.revision
            try:
                result = shielded(partial(self._revert, arguments))
            except Interrupted as interruption:
                # The revert may be on disk all the same.
                result = interruption.result
            if result.refused:
                raise JadeError(result.text, _FORCE)
            self.conversation.forget_checkpoint()
            self.conversation.claim(workspace.journal.authors.mine())
            if workspace.revision != before:
                self.conversation.tell(f"I undid your changes.\n{result.text}")
                self.conversation.finish()
                return result.text
        raise NotFound("no task of this conversation has changes left to undo")

    def _spare_other_agents(self, checkpoint: str) -> None:
        """`revert` guards only what others wrote since this process began, and a conversation can be older."""
        journal = self.session.worktree.workspace.journal
        own = journal.authors.mine().union(self.conversation.revisions)
        written = [it for it in journal.entries(journal.point(checkpoint).revision) if it.origin in ("edit", "run")]
        if theirs := sorted({entry.path for entry in written if entry.revision not in own}):
            raise Unsafe(f"another agent has edited {first_few(theirs)} since that task; nothing was undone", _FORCE)

    def _revert(self, arguments: Mapping[str, object], cancelled: threading.Event) -> ToolResult:
        answer = self.session.call("revert", arguments, cancelled)
        return ToolResult(answer.text, answer.refused)

    def _prepare(self, task: str | None) -> None:
        self.shelf.refresh()
        self._write_prompt()
        if task is None:
            self.conversation.tell("Go on with the task.")
            return
        skill = self.skill_named_in(task)
        point = self.session.call("checkpoint", {"note": printable(task[:_NOTE_CHARACTERS])})
        if point.result is None:
            raise JadeError(f"no checkpoint could be taken, so the task was not started: {point.text}")
        self.conversation.begin(task, str(point.result["checkpointId"]))
        if skill is None and self._settings.agent.choose_skill:
            skill = self.shelf.choose(task, self.model, "".join(map(text_of, self.conversation.messages)))
        if skill:
            self.screen.note(f"using the skill {skill.name}")
            self.conversation.tell(skill.instructions)

    def skill_named_in(self, task: str) -> Skill | None:
        return self.shelf.skills.get(task.split()[0][1:]) if task.startswith("/") else None

    def _open_window(self) -> None:
        self.window = ContextWindow(self.model, self.conversation, self.toolbox, self.screen)
        self._write_prompt()

    def _write_prompt(self) -> None:
        room = self.model.window * limits.BYTES_PER_TOKEN // _GUIDES_PER_WINDOW
        self.window.system = system_prompt(self.session, self.shelf.listing(), room, self._warn_once)

    def _warn_once(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.add(text)
            self.screen.warn(text)

    def _sum_up(self, report: TaskReport) -> None:
        if report["status"] != "done":
            self.screen.warn(f"{'Interrupted' if report['status'] == 'interrupted' else 'Stopped:'} {report['reason']}")
        if fault := self.conversation.log_fault:
            self._warn_once(f"cannot write {self.conversation.log} ({fault}), so this conversation cannot be resumed")
        self.screen.note(
            dotted(
                f"{report['seconds']:.1f} s",
                counted(report["turns"], "turn"),
                f"{report['inputTokens']:,} tokens in, {report['outputTokens']:,} out",
                f"context {self.window.used / self.model.window:.0%}",
                f"tests: {report['tests']}" if report["tests"] else "",
            )
        )


@contextmanager
def open_agent(
    root: Path, options: AgentOptions, screen: Screen, local: Mapping[str, Provider]
) -> Iterator[tuple[Agent, ServerFinder]]:
    """`local` holds the servers to look for when neither the flags nor the settings name one."""
    settings, folder = load_settings(root), state_folder(root) / "agent"
    conversation = Conversation.latest(folder) if options.resume else Conversation(folder)
    finder = ServerFinder(settings, local)
    chosen = finder.find(options.provider, options.base_url, options.model)
    with ExitStack() as stack:
        session = stack.enter_context(closing(Session(root, Profile.parse("lean", protect=True))))
        session.warm()
        tools = []
        if settings.mcp_servers:
            # The SDK is slow to import.
            from jade_mcp.agent.mounts import mounted

            tools = stack.enter_context(mounted(settings.mcp_servers, folder / "mcp-servers.log", screen))
        yield Agent(session, settings, options, screen, chosen, conversation, tools), finder
