"""The SDK's own client, made synchronous, for commands that talk to a real Jade as a host does."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp_types import TextContent

from jade_mcp.errors import Unavailable

CallTool = Callable[[str, dict[str, Any]], tuple[str, bool]]


@contextmanager
def connected(command: list[str], env: Mapping[str, str]) -> Iterator[CallTool]:
    """Start `command` as an MCP server. The function that this gives returns a reply's text, and if it is a refusal."""
    server = StdioServerParameters(command=command[0], args=command[1:], env=dict(env))
    with (
        open(os.devnull, "w") as quiet,
        start_blocking_portal() as portal,
    ):
        connection = portal.wrap_async_context_manager(Client(stdio_client(server, errlog=quiet)))
        try:
            client = connection.__enter__()
        except Exception as error:
            raise Unavailable(f"the server did not start: {command[0]}", "Run `jade-mcp doctor`.") from error

        def call_tool(name: str, arguments: dict[str, Any]) -> tuple[str, bool]:
            try:
                result = portal.call(client.call_tool, name, arguments)
            except MCPError as error:
                raise Unavailable(f"the server failed in {name}: {error}", "Run `jade-mcp doctor`.") from error
            return "".join(item.text for item in result.content if isinstance(item, TextContent)), result.is_error

        try:
            yield call_tool
        finally:
            # The SDK's task groups would wrap the caller's own exception in groups, so it is not passed in.
            connection.__exit__(None, None, None)
