"""Other MCP servers, named in the user's settings, as further tools."""

import math
import os
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import wait
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

import anyio
from anyio.abc import TaskStatus
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp_types import CallToolResult, EmbeddedResource, ImageContent, ResourceLink, TextContent, TextResourceContents
from mcp_types import Tool as ListedTool

from jade_mcp.agent.screen import Screen
from jade_mcp.agent.toolbox import OfferedTool, ToolRequest, ToolResult, fitted
from jade_mcp.errors import Cancelled, Unavailable
from jade_mcp.settings import MountSettings, secret_in, settings_file
from jade_mcp.workspace.state import make_private

# The first start may download the server.
START_SECONDS = 60
_CALL_SECONDS = 300
_LONGEST_NAME = 64

_Opened = tuple[Client, list[ListedTool]]


@contextmanager
def mounted(servers: Mapping[str, MountSettings], log: Path, screen: Screen) -> Iterator[list[OfferedTool]]:
    """A server that does not start is reported and left out. What the servers print goes to `log`."""
    make_private(log.parent)
    tools: dict[str, OfferedTool] = {}
    with open(log, "w", encoding="utf-8") as errors, start_blocking_portal() as portal:
        closing = portal.call(anyio.Event)
        try:
            for name, server in servers.items():
                try:
                    with screen.waiting(f"starting {name}"):
                        _, (client, listed) = portal.start_task(_hold, server, errors, closing)
                except Exception as error:
                    screen.warn(f"the MCP server {name} was not mounted: {_cause(error)}. Its output is in {log}")
                    continue
                for tool in listed:
                    offered = _free_name(f"{name}__{tool.name}", tools)
                    run = partial(_call, portal, client, name, tool.name)
                    tools[offered] = OfferedTool(offered, tool.description or "", tool.input_schema, run, server.ask)
            yield list(tools.values())
        finally:
            portal.call(closing.set)


async def _hold(server: MountSettings, errors: TextIO, closing: anyio.Event, task_status: TaskStatus[_Opened]) -> None:
    with anyio.fail_after(START_SECONDS) as patience:
        async with Client(server.url or stdio_client(_launch(server), errlog=errors)) as client:
            page = await client.list_tools()
            tools = list(page.tools)
            while page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
                tools += page.tools
            patience.deadline = math.inf
            task_status.started((client, tools))
            await closing.wait()


def _launch(server: MountSettings) -> StdioServerParameters:
    return StdioServerParameters(
        command=os.path.expanduser(server.command),
        args=list(server.args),
        env={**{name: secret_in(name) for name in server.env_vars}, **server.env},
        # In the repository, a launcher could pick up the repository's own program of that name.
        cwd=settings_file().parent,
    )


def _call(portal: BlockingPortal, client: Client, server: str, tool: str, request: ToolRequest) -> ToolResult:
    future = portal.start_task_soon(client.call_tool, tool, dict(request.arguments), _CALL_SECONDS)
    while not wait([future], 0.05).done:
        if request.cancelled.is_set():
            future.cancel()
            raise Cancelled("the call was cancelled")
    try:
        return _as_result(future.result(), request.room)
    except Exception as error:
        raise Unavailable(f"the MCP server {server} failed: {_cause(error)}") from None


def _as_result(answer: CallToolResult, room: int) -> ToolResult:
    texts, images = [], []
    for part in answer.content:
        if isinstance(part, TextContent):
            texts.append(part.text)
        elif isinstance(part, ImageContent):
            texts.append("An image follows.")
            images.append(f"data:{part.mime_type};base64,{part.data}")
        elif isinstance(part, EmbeddedResource) and isinstance(part.resource, TextResourceContents):
            texts.append(part.resource.text)
        else:
            texts.append(str(part.uri) if isinstance(part, ResourceLink) else f"({part.type} left out)")
    text = "\n".join(texts) or str(answer.structured_content or "Done, with no output.")
    return ToolResult(fitted(text, room), answer.is_error, images)


def _free_name(wanted: str, taken: Mapping[str, OfferedTool]) -> str:
    """A name that every model API accepts."""
    stem = name = re.sub(r"[^A-Za-z0-9_-]", "_", wanted)[:_LONGEST_NAME]
    number = 1
    while name in taken:
        number += 1
        name = f"{stem[: _LONGEST_NAME - 4]}_{number}"
    return name


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return "it did not answer in time" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
