"""Jade on the MCP SDK's low-level server, which takes every message but the greeting, the tool list and a ping."""

import gc
import itertools
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

import anyio
import anyio.from_thread
import anyio.lowlevel
import anyio.to_thread
import mcp_types as types
from anyio.abc import ObjectReceiveStream, ObjectSendStream
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from jade_mcp import __version__, limits
from jade_mcp.errors import Cancelled, JadeError
from jade_mcp.server.offer import NAME, Offer
from jade_mcp.server.order import CallOrder
from jade_mcp.server.pending import INVALID_REQUEST, OpenRequests, crashed, failure
from jade_mcp.server.wire import Message, is_request
from jade_mcp.tools.resources import PROMPTS, prompt_text, read_resource, resources_for
from jade_mcp.tools.session import Answer

Context = ServerRequestContext[Any]
T = TypeVar("T")
# goose names its session's folder in every call.
_WORKING_FOLDER = "agent-working-dir"
_read_any_message = types.jsonrpc_message_adapter.validate_python


class _Handlers:
    def __init__(self, offer: Offer, pending: OpenRequests) -> None:
        self._offer = offer
        self._pending = pending
        self._order = CallOrder()
        self._workers = anyio.CapacityLimiter(limits.PARALLEL_CALLS)

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        cancelled, steps = self._pending.cancellation(context.request_id), itertools.count(1)
        loop = anyio.lowlevel.current_token()

        def progress(text: str) -> None:
            if not cancelled.is_set():
                anyio.from_thread.run(context.session.report_progress, next(steps), None, _sendable(text), token=loop)

        def call() -> Answer:
            session = self._offer.session()
            if cancelled.is_set():
                raise Cancelled("The call was cancelled before it began; nothing was done")
            folder = (params.meta or {}).get(_WORKING_FOLDER)
            folder = folder if isinstance(folder, str) else ""
            return session.call(
                params.name, params.arguments, cancelled=cancelled, progress=progress, working_folder=folder
            )

        answer = await self._work(call, params.name)
        return types.CallToolResult(content=[_text(answer.text)], is_error=answer.refused)

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        text = _sendable(await self._work(lambda: read_resource(self._offer.session(), params.uri)))
        contents = types.TextResourceContents(uri=params.uri, mime_type="text/plain", text=text)
        return types.ReadResourceResult(contents=[contents])

    async def get_prompt(self, context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        text = await self._work(partial(prompt_text, params.name, params.arguments or {}, self._offer.profile))
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=_text(text))])

    async def _work(self, answer: Callable[[], T], tool: str = "") -> T:
        """Answer in a thread. Cancelling does not abandon it: no commit is cut short, and an edit keeps its turn."""
        try:
            async with self._order.turn(tool):
                return await anyio.to_thread.run_sync(answer, limiter=self._workers)
        except JadeError as refusal:
            advice = [step for step in refusal.steps if isinstance(step, str)][:1]
            raise MCPError(types.INVALID_PARAMS, _sendable(". ".join([refusal.cause, *advice]))) from refusal
        except Exception as error:
            raise MCPError(**crashed(error)["error"]) from error


def _always(result: Callable[..., T], **fields: object) -> Callable[[Context, object], Awaitable[T]]:
    async def handler(context: Context, params: object) -> T:
        return result(**fields)

    return handler


def _sendable(text: str) -> str:
    """The SDK fails on a lone surrogate, which is how a file name that is not UTF-8 reads."""
    return text.encode(errors="replace").decode()


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=_sendable(text))


def run(offer: Offer, pending: OpenRequests, receive: Callable[[], Message], send: Callable[[Message], None]) -> None:
    """Serve for ever. The SDK never sees the end of input, at which it would cancel the calls in flight."""

    async def take_in(incoming: ObjectSendStream[SessionMessage | Exception]) -> None:
        while True:
            message = await anyio.to_thread.run_sync(receive, abandon_on_cancel=True)
            read = types.JSONRPCRequest.model_validate if is_request(message) else _read_any_message
            try:
                await incoming.send(SessionMessage(read(message)))
            except ValidationError:
                if is_request(message):
                    pending.answer(message["id"], failure(INVALID_REQUEST, "Invalid request"))

    async def give_out(outgoing: ObjectReceiveStream[SessionMessage]) -> None:
        async for item in outgoing:
            send(item.message.model_dump(by_alias=True, exclude_unset=True))

    async def serve() -> None:
        handlers = _Handlers(offer, pending)
        server: Server[Any] = Server(
            NAME,
            version=__version__,
            instructions=offer.instructions,
            on_list_tools=_always(types.ListToolsResult, tools=offer.profile.listing()),
            on_call_tool=handlers.call_tool,
            on_list_resources=_always(types.ListResourcesResult, resources=resources_for(offer.profile)),
            on_list_resource_templates=_always(types.ListResourceTemplatesResult, resource_templates=[]),
            on_read_resource=handlers.read_resource,
            on_list_prompts=_always(types.ListPromptsResult, prompts=PROMPTS),
            on_get_prompt=handlers.get_prompt,
        )
        to_sdk, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
        outgoing, from_sdk = anyio.create_memory_object_stream[SessionMessage]()
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(take_in, to_sdk)
            tasks.start_soon(give_out, from_sdk)
            await server.run(incoming, outgoing, server.create_initialization_options())

    gc.freeze()
    anyio.run(serve)
