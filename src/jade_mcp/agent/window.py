"""Fits each request into the model's window."""

from collections.abc import Mapping, Sequence
from typing import Any

from jade_mcp.agent import compaction
from jade_mcp.agent.conversation import Conversation, Message, estimate
from jade_mcp.agent.model import ChatModel, Completion, ContextTooLong, ImagesRefused
from jade_mcp.agent.screen import Screen
from jade_mcp.agent.toolbox import Toolbox
from jade_mcp.errors import OverLimit
from jade_mcp.tools.reply import counted

# Shares of the window: room is made above the first, and down to the second.
_NEARLY_FULL = 0.8
_ROOMY = 0.65
_MOST_REFUSALS = 3
_CRAMPED_WINDOW = 8_000
_ENLARGE = "Load the model with a larger context: OLLAMA_CONTEXT_LENGTH for Ollama, -c for llama.cpp."


class ContextWindow:
    """One conversation as one model sees it."""

    def __init__(self, model: ChatModel, conversation: Conversation, toolbox: Toolbox, screen: Screen) -> None:
        self.model, self.conversation = model, conversation
        self.system = ""
        self._toolbox, self._screen = toolbox, screen
        # By how much the server's last count was above the estimate.
        self._undercount = 0
        self._has_warned = False

    @property
    def used(self) -> int:
        """In tokens."""
        return estimate(self._messages(), self.tools()) + self._undercount

    def next_reply(self, with_tools: bool = True, must_call: bool = False) -> Completion:
        model, refusals = self.model, 0
        if model.window < _CRAMPED_WINDOW and not self._has_warned:
            self._has_warned = True
            self._screen.warn(f"A window of {model.window:,} tokens leaves little room for code. {_ENLARGE}")
        if self.used > model.window * _NEARLY_FULL:
            self._make_room(int(model.window * _ROOMY))
        while True:
            messages, tools = self._messages(), self.tools() if with_tools else []
            try:
                completion = model.reply(messages, tools, must_call)
            except ImagesRefused as refusal:
                self._screen.warn(f"{model.name} takes no images, so they are left out ({refusal.cause})")
                model.learn(vision=False)
            except ContextTooLong as refusal:
                refusals += 1
                self._screen.warn(f"the conversation is too long for {model.name}")
                if refusal.window:
                    model.learn(window=refusal.window)
                if refusals > _MOST_REFUSALS or not self._make_room(int(min(self.used, model.window) * _ROOMY)):
                    raise OverLimit(f"it cannot be made to fit: {refusal.cause}", _ENLARGE) from None
            else:
                self._undercount = max(completion.prompt_tokens - estimate(messages, tools), 0)
                return completion

    def _make_room(self, target: int) -> bool:
        before, estimated = self.used, self.used - self._undercount
        summarised = compaction.summarise(self.conversation, self.model)
        # What the estimate missed shrinks with the text that it was missed in.
        self._undercount = self._undercount * (self.used - self._undercount) // estimated
        shortened = compaction.shorten_results(self.conversation, self.used - target)
        done = [
            f"summarised {counted(summarised, 'message')}" if summarised else "",
            f"shortened {counted(shortened, 'result')}" if shortened else "",
        ]
        if any(done):
            self._screen.note(f"{' and '.join(filter(None, done))}: about {before:,} → {self.used:,} tokens")
        return any(done)

    def _messages(self) -> list[Message]:
        return [{"role": "system", "content": self.system}, *self.conversation.to_send(self._may_see)]

    def tools(self) -> Sequence[Mapping[str, Any]]:
        return self._toolbox.definitions(self._may_see)

    @property
    def _may_see(self) -> bool:
        return self.model.facts.vision is not False
