"""One connection: takes a tool's name and arguments, and gives its answer."""

import importlib
import itertools
import logging
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, NamedTuple

from jade_mcp import limits
from jade_mcp.errors import Advice, BadArgument, Forbidden, JadeError, NotFound, Stale
from jade_mcp.platform.spelling import real_path
from jade_mcp.scopes.connection import ConnectionScope
from jade_mcp.scopes.process import ProcessScope
from jade_mcp.scopes.worktree import Worktree
from jade_mcp.tools import paging
from jade_mcp.tools.arguments import SharedArguments, spelling
from jade_mcp.tools.base import Call, Tool
from jade_mcp.tools.catalog import Profile, bare_name
from jade_mcp.tools.rendering import Format, JsonFormat, Page, TerseFormat, TextFormat, clip
from jade_mcp.tools.reply import Entry, Item, Provenance, Reply, Result
from jade_mcp.workspace.protection import Access
from jade_mcp.workspace.workspace import Workspace

_SHARED = frozenset({"root", "budget", "continue"})


class Answer(NamedTuple, Generic[Result, Entry]):
    """One page of a reply, as `text` and as values. `kind` is the class of a refusal, and empty for any other answer.

    `result` is None for a refusal, and for a reply that is all in its items. `handle` continues a page that was cut.
    """

    text: str
    refused: bool = False
    kind: str = ""
    result: Result | None = None
    items: Sequence[Item[Entry]] = ()
    provenance: Provenance | None = None
    notes: Sequence[str] = ()
    handle: str = ""


class _Continuation(NamedTuple):
    """The rest of an answer, and the state of the worktree that it describes."""

    place: paging.PageStart
    budget: int
    root: str
    revision: int
    files_cursor: int


class Session:
    """What a client calls tools through."""

    def __init__(self, root: Path, profile: Profile | None = None, as_json: bool = False, pinned: bool = True) -> None:
        """Unless the root is `pinned`, a call goes to whichever folder its host works in."""
        self._pinned = pinned
        self.root = real_path(root)
        self.profile = profile or Profile()
        self._is_lasting = False
        self.observers: list[Callable[[str, Mapping[str, Any], Answer, float], None]] = []
        self._format: Format = JsonFormat() if as_json else TerseFormat() if self.profile.terse else TextFormat()
        self._process = ProcessScope()
        access = Access(self.profile.read_only, self.profile.protect, self.root)
        self._connection = ConnectionScope(self.root, self._process, access)
        self._continuations: dict[str, _Continuation] = {}
        self._handles = itertools.count(1)

    @property
    def worktree(self) -> Worktree:
        return self._connection.main

    def call(
        self,
        tool: Tool[Any, Result, Entry] | str,
        arguments: Mapping[str, Any] | None = None,
        cancelled: threading.Event | None = None,
        progress: Callable[[str], None] | None = None,
        working_folder: str = "",
    ) -> Answer[Result, Entry]:
        """Blocks until the tool has answered. Whatever goes wrong is a refusal, never an exception.

        Given the tool itself and not its name, a type checker knows the fields of the answer.
        """
        began = time.perf_counter()
        name, arguments = bare_name(tool) if isinstance(tool, str) else tool.name, arguments or {}
        call = Call(name, self.worktree, self.profile, cancelled or threading.Event(), progress or (lambda _: None))
        try:
            answer = self._answer(self._tool(name), arguments, call, working_folder)
        except JadeError as error:
            answer = self._refusal(error)
        except Exception as error:
            logging.getLogger("jade_mcp").exception("%s failed", name)
            answer = self._refusal(JadeError(f"Jade failed inside {name}: {type(error).__name__}: {error}"))
        for observe in self.observers:
            observe(name, arguments, answer, time.perf_counter() - began)
        return answer

    def using(self, root: str) -> AbstractContextManager[Worktree]:
        """The worktree that a call's `root` would name, for work that is not a tool's."""
        return self._connection.using(root)

    def warm(self) -> None:
        """For a session that will take many calls: load the workspace now, and language servers as files are read."""
        self._is_lasting = True
        self.worktree.reading.index.warm()

    def close(self) -> None:
        self._connection.close()
        self._process.close()

    def _tool(self, name: str) -> Tool[Any]:
        module = self.profile.modules.get(name)
        if module is None:
            listed = filter(self.profile.lists, self.profile.modules)
            raise NotFound(f"there is no tool {name[:60]}{self.profile.hint_for(name, listed)}")
        tool: Tool[Any] = getattr(importlib.import_module(f"jade_mcp.tools.handlers.{module}"), name)
        if self.profile.read_only and not (tool.read_only or tool.judged):
            raise Forbidden(f"{name} can write or run commands, and Jade is read-only", "Tell the user what to change.")
        return tool

    def _answer(self, tool: Tool[Any], given: Mapping[str, Any], call: Call, folder: str) -> Answer[Any, Any]:
        if not isinstance(given, Mapping):
            raise BadArgument("the arguments must be an object")
        shared = SharedArguments.parse({key: value for key, value in given.items() if spelling(key) in _SHARED})
        if shared.handle:
            return self._continue(shared.handle, shared.budget)
        own = {key: value for key, value in given.items() if spelling(key) not in _SHARED}
        arguments = tool.arguments.parse(own)
        root = self._connection.follow(folder, shared.root, not self._pinned) if folder else shared.root
        with self._connection.using(root) as worktree, worktree.workspace.files.steady():
            workspace = worktree.workspace
            workspace.catch_up()
            judge = self._connection.consult(worktree, call.cancelled) if self.profile.judge else None
            try:
                reply = tool.handler(arguments, replace(call, worktree=worktree, budget=shared.budget, judge=judge))
            except JadeError as error:
                error.detail = "\n".join(filter(None, [error.detail, *_notices(workspace, call)]))
                raise
            finally:
                if self._is_lasting:
                    worktree.follow_up()
            if call.cancelled.is_set() and (unheard := _unheard(reply, call)):
                workspace.notify(unheard)
            if notices := _notices(workspace, call):
                reply = replace(reply, notes=[*notices, *reply.notes])
            tokens = reply.budget if shared.budget is None else shared.budget
            budget = _in_bytes(tool.budget or limits.MAX_BUDGET_TOKENS if tokens is None else tokens)
            place = paging.first_place(reply, budget)
            state = _Continuation(place, budget, root, workspace.revision, workspace.files.last_cursor)
            return self._deliver(paging.fill(place, budget, self._format), state, worktree)

    def _continue(self, handle: str, tokens: int | None) -> Answer:
        state = self._continuations.get(handle.strip().removeprefix("continue="))
        if state is None:
            raise NotFound(f"continue={handle[:40]} is unknown or has expired", "Repeat the call without it.")
        if tokens is not None:
            state = state._replace(budget=_in_bytes(tokens))
        with self._connection.using(state.root) as worktree:
            workspace = worktree.workspace
            workspace.catch_up()
            filled = paging.fill(state.place, state.budget, self._format)
            if not state.place.backlog.reply.durable:
                _check_unchanged(workspace, state, filled.page)
            return self._deliver(filled, state, worktree)

    def _deliver(self, filled: paging.Filled, state: _Continuation, worktree: Worktree) -> Answer:
        for source, first, last in filled.seen:
            worktree.seen.saw(source, first, last)
        if filled.seen and self._is_lasting and not self.profile.read_only:
            worktree.anticipate_edit(filled.seen[0][0].path)
        page = filled.page
        if filled.following:
            number = next(self._handles)
            page = replace(page, handle=f"c{number}")
            self._continuations[page.handle] = state._replace(place=filled.following)
            self._continuations.pop(f"c{number - limits.OPEN_CONTINUATIONS}", None)
        reply, text = state.place.backlog.reply, self._format.render(page)
        kind = "failed" if reply.refused else ""
        return Answer(text, reply.refused, kind, reply.data, page.pieces, page.provenance, page.notes, page.handle)

    def _refusal(self, error: JadeError) -> Answer[Any, Any]:
        steps = (step for step in error.steps if not isinstance(step, Advice) or self.profile.lists(step.tool))
        step = next((step.text if isinstance(step, Advice) else step for step in steps), "")
        cause = clip(error.cause, limits.REPLY_BYTES // 15)
        headline = f"{cause}{'' if cause.endswith(('.', '?')) else '.'} {step}" if step else cause
        detail = [Item("", clip(error.detail, limits.REPLY_BYTES // 8))] if error.detail else []
        page = Page(clip(headline, limits.REPLY_BYTES // 10), pieces=detail, data={"error": error.kind})
        return Answer(self._format.render(page), True, error.kind)


def _notices(workspace: Workspace, call: Call) -> list[str]:
    """A cancelled call's reply is never read, so they wait for the next."""
    return [] if call.cancelled.is_set() else workspace.take_notices()


def _unheard(reply: Reply[Any, Any], call: Call) -> str:
    """What a cancelled call has done or left running all the same."""
    data = reply.data or {}
    if data.get("status") == "running" and not call.abandoned:
        collect = f": job_status id={data['id']} wait=true collects it" if call.lists("job_status") else ""
        return f"Your {call.tool} timed out in the host, but {data['id']} was not stopped{collect}."
    if data.get("previousRevision"):
        return f"Your {call.tool} was cancelled after it had written: {reply.headline}."
    return ""


def _in_bytes(tokens: int) -> int:
    return min(max(tokens, limits.MIN_BUDGET_TOKENS), limits.MAX_BUDGET_TOKENS) * limits.BYTES_PER_TOKEN


def _check_unchanged(workspace: Workspace, state: _Continuation, page: Page) -> None:
    again = "Repeat the call without continue."
    if workspace.revision != state.revision:
        raise Stale(f"that answer is from r{state.revision}, and the workspace is at r{workspace.revision}", again)
    quoted = {piece.data["path"] for piece in page.pieces if piece.data and isinstance(piece.data.get("path"), str)}
    # A file that was only searched does not move the revision.
    if quoted and state.files_cursor and (changed := quoted & workspace.files.changes_since(state.files_cursor)[1]):
        raise Stale(f"{min(map(str, changed))} has changed since that answer", again)
