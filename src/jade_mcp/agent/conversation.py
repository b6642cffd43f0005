"""The messages so far. Each change is appended to a log at once, and replaying the log resumes the conversation."""

import json
import logging
import os
import secrets
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from jade_mcp import limits
from jade_mcp.errors import NotFound
from jade_mcp.workspace.state import make_private
from jade_mcp.workspace.text import printable

# As OpenAI's chat API takes it. `content` is a list only where it holds an image.
Message = dict[str, Any]

_LOGS_KEPT = 30
_IMAGE_TOKENS = 1_500
_MESSAGE_TOKENS = 4
_UNANSWERED = "Interrupted before its result came. It may or may not have been carried out."


def text_of(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "[image]") for part in content)


def estimate(messages: Sequence[Mapping[str, Any]], tools: Sequence[Mapping[str, Any]] = ()) -> int:
    """In tokens."""
    images = sum(part["type"] == "image_url" for message in messages for part in _parts(message))
    texts = [*map(text_of, messages), *(json.dumps(message.get("tool_calls", "")) for message in messages)]
    size = sum(len(text.encode(errors="replace")) for text in [*texts, *map(json.dumps, tools)])
    return size // limits.BYTES_PER_TOKEN + images * _IMAGE_TOKENS + len(messages) * _MESSAGE_TOKENS


class Conversation:
    """Everything but the system prompt, which is made afresh for each task."""

    def __init__(self, folder: Path) -> None:
        self.messages: list[Message] = []
        self.task = ""
        self.is_finished = True
        self.checkpoints: list[str] = []
        self.revisions: list[int] = []  # those that this conversation wrote
        # No two processes write one log, so a resumed conversation starts a new one.
        self.log = folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{secrets.token_hex(2)}.jsonl"
        self.log_fault = ""
        self._is_begun = False

    @classmethod
    def latest(cls, folder: Path) -> Self:
        # A full disk or a kill can leave the newest log with nothing in it.
        for log in _logs(folder):
            resumed = cls(folder)
            for line in log.read_bytes().splitlines():
                # A kill can leave the last line unfinished.
                with suppress(ValueError, TypeError, KeyError):
                    resumed._apply(json.loads(line))
            if resumed.messages:
                return resumed
        raise NotFound("there is no conversation to resume in this folder", "Leave out --resume.")

    def begin(self, task: str, checkpoint: str) -> None:
        self._change(task=printable(task), finished=False, checkpoints=[*self.checkpoints, checkpoint])
        self.tell(task)

    def finish(self) -> None:
        self._change(finished=True)

    def forget_checkpoint(self) -> None:
        self._change(checkpoints=self.checkpoints[:-1])

    def claim(self, revisions: set[int]) -> None:
        if not revisions.issubset(self.revisions):
            self._change(revisions=sorted(revisions.union(self.revisions)))

    def tell(self, text: str, images: Sequence[str] = ()) -> None:
        """Add a message on the user's side. `images` are data URLs."""
        self.close_open_calls()
        parts = [{"type": "image_url", "image_url": {"url": url}} for url in images]
        content = [{"type": "text", "text": printable(text)}, *parts] if images else printable(text)
        self.add({"role": "user", "content": content})

    def answer(self, call_id: str, text: str) -> None:
        self.add({"role": "tool", "tool_call_id": call_id, "content": printable(text)})

    def add(self, message: Message) -> None:
        self._change(add=message)

    def rewrite(self, messages: Sequence[Message]) -> None:
        self._change(messages=list(messages))

    def note(self, text: str) -> None:
        """For whoever reads the log. It alone starts none."""
        if self._is_begun:
            self._write({"note": text})

    def close_open_calls(self, why: str = _UNANSWERED) -> None:
        """A server refuses a conversation in which a call has no result."""
        answered = set()
        for message in reversed(self.messages):
            if message["role"] != "tool":
                for call in message.get("tool_calls", ()):
                    if call["id"] not in answered:
                        self.answer(call["id"], why)
                return
            answered.add(message["tool_call_id"])

    def to_send(self, with_images: bool) -> list[Message]:
        """Neighbouring user messages are joined, since some chat templates demand that roles alternate."""
        sent: list[Message] = []
        for message in self.messages:
            if isinstance(message["content"], list) and not with_images:
                message = {**message, "content": f"{text_of(message)}\n(Left out: this model cannot see images.)"}
            if sent and sent[-1]["role"] == message["role"] == "user":
                earlier = sent.pop()
                if isinstance(earlier["content"], str) and isinstance(message["content"], str):
                    message = {"role": "user", "content": f"{earlier['content']}\n\n{message['content']}"}
                else:
                    message = {"role": "user", "content": [*_parts(earlier), *_parts(message)]}
            sent.append(message)
        return sent

    def _change(self, **record: Any) -> None:
        if not self._is_begun:
            self._is_begun = True
            state = {"task": self.task, "finished": self.is_finished, "checkpoints": self.checkpoints}
            self._write({**state, "revisions": self.revisions, "messages": self.messages})
            with suppress(OSError):
                for old in _logs(self.log.parent)[_LOGS_KEPT:]:
                    old.unlink()
        self._apply(record)
        self._write(record)

    def _apply(self, record: Mapping[str, Any]) -> None:
        if "add" in record:
            self.messages.append(record["add"])
        self.messages = record.get("messages", self.messages)
        self.task = record.get("task", self.task)
        self.is_finished = record.get("finished", self.is_finished)
        self.checkpoints = record.get("checkpoints", self.checkpoints)
        self.revisions = record.get("revisions", self.revisions)

    def _write(self, record: Mapping[str, Any]) -> None:
        line = json.dumps({"time": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", **record})
        try:
            make_private(self.log.parent)
            with open(self.log, "a", encoding="ascii", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
                log.write(line + "\n")
        except OSError as error:
            logging.getLogger("jade_mcp").warning("cannot write %s: %s", self.log, error)
            self.log_fault = error.strerror or str(error)


def _parts(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    content = message.get("content") or ""
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _logs(folder: Path) -> list[Path]:
    """The one last written comes first."""
    return sorted(folder.glob("*.jsonl"), key=lambda log: (log.stat().st_mtime_ns, log.name), reverse=True)
