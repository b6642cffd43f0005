"""One request to a model: streamed, retried where that can help, and with its refusals told apart."""

import itertools
import json
import re
import secrets
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import openai
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall

from jade_mcp.agent.conversation import Message, estimate
from jade_mcp.agent.providers import ModelServer
from jade_mcp.agent.screen import Screen
from jade_mcp.errors import JadeError, Unavailable
from jade_mcp.workspace.text import printable

RETRY_SECONDS: Sequence[float] = (1, 2, 4, 8)
_LONGEST_WAIT_SECONDS = 60
_ASSUMED_WINDOW = 32_768
_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum model length|(prompt|input) is too long|too many (input )?tokens", re.I
)
_WINDOW_IN_REFUSAL = re.compile(r"context (?:length|size|window) (?:is |of only |of |\()(\d{3,})", re.I)
_NO_VISION = re.compile(r"image|\bvision|multi-?modal", re.I)
_THINKING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.S)


class ContextTooLong(JadeError):
    """The server refused the conversation for its length. `window` is the limit, if it named one."""

    window: int | None = None


class ImagesRefused(JadeError):
    """The server refused the conversation for the images in it."""


class _Transient(Exception):
    def __init__(self, reason: str, wait: float = 0) -> None:
        self.reason, self.wait = reason, wait


@dataclass
class ToolCall:
    """A call as the model wrote it. `arguments` should be JSON."""

    id: str = ""
    name: str = ""
    arguments: str = ""


@dataclass
class Completion:
    """A model's whole reply."""

    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    finish: str = ""
    # Zero where the server does not count.
    prompt_tokens: int = 0
    reply_tokens: int = 0


class ChatModel:
    """The model in use, what is known of it, and the tokens that it has taken."""

    def __init__(self, server: ModelServer, name: str, screen: Screen, window: int | None = None) -> None:
        self.server, self.name = server, name
        self.reasoning = ""
        self.facts = server.facts(name)
        self.tokens_in = self.tokens_out = 0
        self._screen = screen
        self._set_window = window
        self._has_answered = False

    @property
    def window(self) -> int:
        return min(filter(None, [self._set_window, self.facts.window]), default=_ASSUMED_WINDOW)

    @property
    def knows_window(self) -> bool:
        return bool(self._set_window or self.facts.window)

    def learn(self, **facts: Any) -> None:
        self.facts = replace(self.facts, **facts)

    def reply(self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]], must_call: bool) -> Completion:
        """Shown as it arrives."""
        request: dict[str, Any] = {"messages": messages}
        if tools:
            request["tools"] = tools
        if tools and must_call:
            try:
                return self._complete({**request, "tool_choice": "required"}, None)
            except JadeError as refusal:
                # Not every server can insist on a call.
                if "tool_choice" not in refusal.cause:
                    raise
        return self._complete(request, None)

    def ask(self, question: str, most_characters: int) -> str:
        """A question outside the conversation. Its answer is not shown, and is cut off if it rambles."""
        return self._complete({"messages": [{"role": "user", "content": question}]}, most_characters).text

    def _complete(self, request: dict[str, Any], most_characters: int | None) -> Completion:
        if self.reasoning:
            request["reasoning_effort"] = self.reasoning
        for attempt in itertools.count():
            try:
                completion = self._attempt(request, most_characters)
                break
            except _Transient as fault:
                if attempt == len(RETRY_SECONDS):
                    raise Unavailable(f"{self.server.url} failed {attempt + 1} times: {fault.reason}") from None
                wait = min(max(fault.wait, RETRY_SECONDS[attempt]), _LONGEST_WAIT_SECONDS)
                self._screen.warn(f"{fault.reason} · retry {attempt + 1} of {len(RETRY_SECONDS)} in {wait:g} s")
                time.sleep(wait)
        self.tokens_in += completion.prompt_tokens or estimate(request["messages"], request.get("tools", ()))
        written = [completion.text, *(call.arguments for call in completion.calls)]
        self.tokens_out += completion.reply_tokens or estimate([{"content": "".join(written)}])
        if not (self._has_answered or self.facts.window):
            # A server that loads models on demand knows the window only now.
            self.learn(window=self.server.facts(self.name).window)
        self._has_answered = True
        return completion

    def _attempt(self, request: Mapping[str, Any], most_characters: int | None) -> Completion:
        reader = _StreamReader(self._screen if most_characters is None else None)
        try:
            with (
                self._screen.waiting(self.name),
                self.server.client.chat.completions.create(
                    model=self.name, stream=True, stream_options={"include_usage": True}, **request
                ) as stream,
            ):
                for chunk in stream:
                    reader.take(chunk)
                    if most_characters is not None and len(reader.answer) > most_characters:
                        reader.completion.finish = "length"
                        break
        except openai.APIError as error:
            raise self._meaning_of(error, request) from None
        except (ValueError, TypeError, AttributeError):
            raise _Transient("the reply was not in the form of OpenAI's API") from None
        return reader.finished()

    def _meaning_of(self, error: openai.APIError, request: Mapping[str, Any]) -> Exception:
        said = self.server.describe(error)
        if isinstance(error, openai.APIConnectionError):
            return _Transient(f"no connection: {said}")
        # An error in the middle of a stream has no status.
        status = error.status_code if isinstance(error, openai.APIStatusError) else 500
        # Local servers give these two as 500 as often as 400.
        if status == 413 or (status not in (401, 403, 429) and _TOO_LONG.search(f"{said} {error.code}")):
            too_long = ContextTooLong(said)
            too_long.window = int(named[1]) if (named := _WINDOW_IN_REFUSAL.search(said)) else None
            return too_long
        has_images = any(isinstance(message.get("content"), list) for message in request["messages"])
        if has_images and status not in (401, 403, 429) and _NO_VISION.search(said):
            return ImagesRefused(said)
        if status == 429 or status >= 500:
            return _Transient(said, _asked_wait(error))
        advice = []
        if status in (401, 403):
            advice = ["Check the key in the variable that the provider's api_key_env names."]
        elif status == 404:
            advice = [self.server.hint_for(self.name)]
        elif self.reasoning and re.search("think|reason", said, re.I):
            advice = ["Set reasoning to default."]
        return JadeError(f"{self.server.name} refused the request: {said}", *advice)


class _StreamReader:
    """Joins chunks. The SDK's own joiner needs an index on every call, and raises when a reply is cut for length."""

    def __init__(self, screen: Screen | None) -> None:
        self.completion = Completion()
        self._screen = screen
        self._open_calls: dict[int | None, ToolCall] = {}

    @property
    def answer(self) -> str:
        return _THINKING.sub("", self.completion.text).strip()

    def take(self, chunk: ChatCompletionChunk) -> None:
        if chunk.usage:
            self.completion.prompt_tokens = int(chunk.usage.prompt_tokens or 0)
            self.completion.reply_tokens = int(chunk.usage.completion_tokens or 0)
        for choice in chunk.choices or ():
            self.completion.finish = choice.finish_reason or self.completion.finish
            if not (delta := choice.delta):
                continue
            self.completion.text += delta.content or ""
            if self._screen:
                self._screen.think(getattr(delta, "reasoning_content", "") or getattr(delta, "reasoning", "") or "")
                self._screen.stream(delta.content or "")
            for piece in delta.tool_calls or ():
                self._take_call(piece)

    def finished(self) -> Completion:
        completion = self.completion
        if completion.finish in ("error", "abort") or not (completion.finish or completion.reply_tokens):
            raise _Transient("the reply broke off")
        if completion.finish == "content_filter":
            raise JadeError("the server's content filter stopped the reply")
        if completion.finish == "length":
            # The last call is unfinished, even if its arguments parse. Half an edit must not be written.
            del completion.calls[-1:]
        completion.text = printable(self.answer)
        taken = set()
        for call in completion.calls:
            if not call.id or call.id in taken:
                # Some chat templates insist on nine letters and digits.
                call.id = secrets.token_hex(5)[:9]
            taken.add(call.id)
        return completion

    def _take_call(self, piece: ChoiceDeltaToolCall) -> None:
        name, arguments = (piece.function.name, piece.function.arguments) if piece.function else ("", "")
        call = self._open_calls.get(piece.index)
        # Some servers give every call the same index, or none.
        if call is None or (name and call.name and piece.id != call.id):
            call = self._open_calls[piece.index] = ToolCall()
            self.completion.calls.append(call)
            if self._screen:
                # A long edit can take a local model minutes to write.
                self._screen.spin(f"writing a call to {name or 'a tool'}")
        call.id, call.name = call.id or piece.id or "", call.name or name or ""
        call.arguments += json.dumps(arguments) if isinstance(arguments, dict) else arguments or ""


def _asked_wait(error: openai.APIError) -> float:
    if isinstance(error, openai.APIStatusError):
        with suppress(ValueError):
            return int(error.response.headers.get("retry-after", ""))
    return 0
