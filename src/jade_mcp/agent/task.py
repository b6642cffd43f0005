"""The loop: one task, from the model's first reply until it is done or stopped."""

import json
import re
import threading
from collections.abc import Sequence
from typing import Literal, NamedTuple

from jade_mcp import limits
from jade_mcp.agent.conversation import Message
from jade_mcp.agent.model import Completion, ToolCall
from jade_mcp.agent.screen import Screen
from jade_mcp.agent.toolbox import Interrupted, Toolbox, ToolResult, as_recorded, shielded
from jade_mcp.agent.window import ContextWindow
from jade_mcp.tools.catalog import bare_name
from jade_mcp.tools.reply import counted
from jade_mcp.tools.session import Session

TaskStatus = Literal["done", "failed", "stopped", "tests_failing", "interrupted"]

_REPEATS = 3
_LONGEST_CYCLE = 3
_MOST_IDLE_REPLIES = 3
_RESULTS_PER_WINDOW = 8
_SHOWN_DIFF_TOKENS = 1_000
_WRITERS = ("apply", "run", "revert", "job_status")
_CALL_IN_TEXT = re.compile(
    r"<tool_call>|<function=|\[TOOL_CALLS\]"
    r'|(\A|```\w*)\s*\[?\s*\{\s*"name"\s*:\s*"[\w.]+"\s*,\s*"(arguments|parameters)"\s*:'
)
_REFLECT = """\
You have made the same call three times, and it will not give anything new. Call no tool now. In a few lines, say \
what you have learned, why that call does not help, and what you will do differently."""


class Ending(NamedTuple):
    """How a task ended. `reason` is empty when it is done."""

    status: TaskStatus
    reason: str = ""


class TaskLoop:
    """Asks the model and carries out its calls, turn by turn."""

    def __init__(
        self, session: Session, window: ContextWindow, toolbox: Toolbox, screen: Screen, until_tests_pass: bool
    ) -> None:
        self.turns = self.calls = 0
        self.answer = self.tests = ""
        self._session, self._window, self._toolbox, self._screen = session, window, toolbox, screen
        self._conversation = window.conversation
        self._until_tests_pass = until_tests_pass
        self._recent_calls: list[str] = []
        self._has_reflected = self._must_reflect = False
        # Left to choose, a small model often talks about the task instead of starting it.
        self._must_call = until_tests_pass
        # Replies that ended nothing, since the model last did something.
        self._unusable_replies = self._false_finishes = 0

    def run(self, max_turns: int) -> Ending:
        while self.turns < max_turns:
            if self._must_reflect:
                self._reflect()
            elif ending := self._turn():
                return ending
        return Ending("stopped", f"it reached the limit of {counted(max_turns, 'turn')}")

    def _turn(self) -> Ending | None:
        reply = self._next_reply(with_tools=True)
        if reply.calls:
            self._unusable_replies = 0
            return self._carry_out(reply.calls)
        if correction := _correction(reply):
            self._unusable_replies += 1
            if self._unusable_replies == _MOST_IDLE_REPLIES:
                return Ending("stopped", f"the model gave {_MOST_IDLE_REPLIES} unusable replies in a row")
            self._screen.warn(f"to the model: {correction}")
            self._conversation.tell(correction)
            self._must_call = self._until_tests_pass
            return None
        self.answer = reply.text
        return self._judge() if self._until_tests_pass else Ending("done")

    def _next_reply(self, with_tools: bool) -> Completion:
        reply = self._window.next_reply(with_tools, self._must_call)
        self.turns, self._must_call = self.turns + 1, False
        message: Message = {"role": "assistant", "content": reply.text}
        if reply.calls and with_tools:
            message["tool_calls"] = [as_recorded(call) for call in reply.calls]
        if reply.text or "tool_calls" in message:
            self._conversation.add(message)
        return reply

    def _carry_out(self, calls: Sequence[ToolCall]) -> Ending | None:
        images: list[str] = []
        for call in calls:
            result = self._call(call)
            images += result.images
            # Waiting for a job again is not a loop.
            self._recent_calls = [] if result.is_pending else [*self._recent_calls, _identity(call)]
            if self._is_looping():
                self._conversation.close_open_calls("Not run: you are repeating yourself.")
                if self._has_reflected:
                    return Ending("stopped", "the model kept repeating the same call")
                self._must_reflect = True
                break
        if images:
            # The API takes images only from the user's side.
            self._conversation.tell("The images from those calls:", images)
        return None

    def _call(self, call: ToolCall) -> ToolResult:
        workspace = self._session.worktree.workspace
        before = workspace.revision
        self.calls += 1
        try:
            result = self._toolbox.call(call, self._window.model.window // _RESULTS_PER_WINDOW)
        except Interrupted as interruption:
            self._conversation.answer(call.id, f"The user interrupted this call.\n{interruption.result.text}")
            self._conversation.close_open_calls("Not run: the user interrupted.")
            self._show_changes(before)
            raise
        finally:
            self._conversation.claim(workspace.journal.authors.mine())
        self._conversation.answer(call.id, result.text)
        if workspace.revision != before and bare_name(call.name) in _WRITERS:
            self._false_finishes = 0
            self._show_changes(before)
        return result

    def _show_changes(self, revision: int) -> None:
        changes = self._session.call("diff", {"since": f"r{revision}", "budget": _SHOWN_DIFF_TOKENS})
        for item in changes.items:
            path = str(item.data["path"]) if item.data else ""
            self._screen.diff(f"{item.head or path}\n{item.body}".strip())
        if changes.handle:
            self._screen.say("… /diff shows the rest", "dim")

    def _is_looping(self) -> bool:
        """One call three times in a row, or a short cycle of calls."""
        recent = self._recent_calls
        return any(recent[-length * _REPEATS :] == recent[-length:] * _REPEATS for length in _cycle_lengths(recent))

    def _reflect(self) -> None:
        self._screen.warn("The model is repeating itself, so it is asked to think again.")
        self._must_reflect, self._has_reflected, self._recent_calls = False, True, []
        self._conversation.tell(_REFLECT)
        self._next_reply(with_tools=False)
        self._conversation.tell("Now go on, in that different way.")

    def _judge(self) -> Ending | None:
        """The model says that it is done. The tests decide."""
        self._screen.call("run_tests", {})
        with self._screen.waiting("run_tests"):
            verdict = shielded(self._run_tests)
        self._screen.result(verdict.text, verdict.refused)
        if self.tests == "pass":
            return Ending("done")
        if self.tests == "unavailable":
            return Ending("tests_failing", f"the tests could not be run: {verdict.text}")
        self._conversation.tell(f"The task is not done, since the tests do not pass. Fix the cause.\n{verdict.text}")
        self._false_finishes += 1
        if self._false_finishes == _MOST_IDLE_REPLIES:
            return Ending("tests_failing", "the tests still fail, and the model has stopped changing anything")
        self._must_call = True
        return None

    def _run_tests(self, cancelled: threading.Event) -> ToolResult:
        patience = {"timeoutSeconds": limits.MAX_WAIT_SECONDS}
        answer = self._session.call("run_tests", patience, cancelled)
        while answer.result and answer.result["status"] == "running" and not cancelled.is_set():
            answer = self._session.call("job_status", {"id": answer.result["id"], **patience}, cancelled)
        if answer.result and answer.result["status"] == "running":
            answer = self._session.call("job_status", {"id": answer.result["id"], "cancel": True})
        self.tests = str(answer.result["status"]) if answer.result else "unavailable"
        return ToolResult(answer.text, answer.refused)


def _cycle_lengths(calls: Sequence[str]) -> range:
    return range(1, min(_LONGEST_CYCLE, len(calls) // _REPEATS) + 1)


def _identity(call: ToolCall) -> str:
    try:
        arguments = json.dumps(json.loads(call.arguments), sort_keys=True)
    except (ValueError, RecursionError):
        arguments = call.arguments
    return f"{bare_name(call.name)} {arguments}"


def _correction(reply: Completion) -> str:
    """For a reply with no call that is no answer either."""
    if _CALL_IN_TEXT.search(reply.text):
        return "That tool call was written as text, so it was not run. Send it as a real tool call."
    if reply.finish == "length":
        return "Your reply was cut off. Go on, in fewer words."
    return "" if reply.text else "Your reply was empty. Call a tool, or say what you did."
