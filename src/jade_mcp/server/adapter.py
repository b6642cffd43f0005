"""Jade on the MCP SDK's low-level server: the authority on every request that the front does not take."""

import itertools
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import anyio
import anyio.from_thread
import anyio.lowlevel
import anyio.to_thread
import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.shared.exceptions import MCPError

from jade_mcp import __version__, limits
from jade_mcp.errors import JadeError
from jade_mcp.server.offer import NAME, Offer
from jade_mcp.server.wire import Message

Context = ServerRequestContext[Any]


class _Handlers:
    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        self._workers = anyio.CapacityLimiter(limits.PARALLEL_CALLS)

    async def list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult.model_validate(self._offer.listing(context.method))

    async def list_resources(self, context: Context, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult.model_validate(self._offer.listing(context.method))

    async def list_templates(self, context: Context, params: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult.model_validate(self._offer.listing(context.method))

    async def list_prompts(self, context: Context, params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult.model_validate(self._offer.listing(context.method))

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        cancelled, steps, loop = threading.Event(), itertools.count(1), anyio.lowlevel.current_token()

        def progress(text: str) -> None:
            if not cancelled.is_set():
                anyio.from_thread.run(context.session.report_progress, next(steps), None, text, token=loop)

        try:
            result = await self._work(
                partial(self._offer.call, params.name, params.arguments or {}, cancelled, progress)
            )
        except anyio.get_cancelled_exc_class():
            cancelled.set()
            raise
        return types.CallToolResult.model_validate(result)

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        return types.ReadResourceResult.model_validate(await self._work(partial(self._offer.resource, params.uri)))

    async def get_prompt(self, context: Context, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        result = await self._work(partial(self._offer.prompt, params.name, params.arguments or {}))
        return types.GetPromptResult.model_validate(result)

    async def _work(self, answer: Callable[[], Message]) -> Message:
        """Answer off the event loop. A cancelled request's thread runs on, so that no commit is cut short."""
        try:
            return await anyio.to_thread.run_sync(answer, abandon_on_cancel=True, limiter=self._workers)
        except JadeError as refusal:
            advice = [step for step in refusal.steps if isinstance(step, str)][:1]
            raise MCPError(code=types.INVALID_PARAMS, message=". ".join([refusal.cause, *advice])) from refusal


class _Lines:
    """The little of a file that the SDK's stdio transport uses."""

    def __init__(self, receive: Callable[[], str], write: Callable[[str], None]) -> None:
        self.readline = receive
        self.write = write

    def flush(self) -> None:
        """Each line is sent as it is written."""


def run(offer: Offer, receive: Callable[[], str], write: Callable[[str], None]) -> None:
    """Serve the lines from `receive` until it gives an empty one, passing each reply to `write`."""

    async def serve() -> None:
        handlers = _Handlers(offer)
        server: Server[Any] = Server(
            NAME,
            version=__version__,
            instructions=offer.instructions,
            on_list_tools=handlers.list_tools,
            on_call_tool=handlers.call_tool,
            on_list_resources=handlers.list_resources,
            on_list_resource_templates=handlers.list_templates,
            on_read_resource=handlers.read_resource,
            on_list_prompts=handlers.list_prompts,
            on_get_prompt=handlers.get_prompt,
        )
        lines = anyio.AsyncFile[str](cast(Any, _Lines(receive, write)))
        async with stdio_server(lines, lines) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(serve)
