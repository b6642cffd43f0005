"""A minimal MCP client over stdio, so that the time measured is the server's."""

import itertools
import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

JADE = str(Path(sys.executable).with_name("jade-mcp"))


class Refused(Exception):
    pass


class Peer:
    """A server that has been greeted and asked for its tools, which took `greeted_in` seconds."""

    def __init__(self, command: Sequence[str], env: Mapping[str, str] | None = None, prefix: str = "") -> None:
        self.spawned_at = time.perf_counter()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(command, env={**os.environ, **(env or {})}, **pipes)
        self._ids, self._prefix = itertools.count(1), prefix
        client = {"name": "benchmark", "version": "1"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self._write({"method": "notifications/initialized"})
        self.tools = self.request("tools/list", {})["tools"]
        self.greeted_in = time.perf_counter() - self.spawned_at

    def request(self, method: str, params: Mapping[str, Any]) -> Any:
        number = next(self._ids)
        self._write({"id": number, "method": method, "params": params})
        for line in self.process.stdout:
            message = json.loads(line)
            if message.get("id") == number and "method" not in message:
                if "error" in message:
                    raise Refused(message["error"])
                return message["result"]
        raise EOFError("the server exited")

    def call(self, tool: str, arguments: Mapping[str, Any] | None = None) -> str:
        result = self.request("tools/call", {"name": self._prefix + tool, "arguments": arguments or {}})
        text = "".join(item.get("text", "") for item in result["content"])
        if result.get("isError"):
            raise Refused(f"{tool}: {text}")
        return text

    def close(self) -> None:
        self.process.stdin.close()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()

    def _write(self, message: Mapping[str, Any]) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()


def jade(root: Path, state: Path, *flags: str, env: Mapping[str, str] | None = None) -> Peer:
    return Peer([JADE, "--root", str(root), *flags], {"JADE_STATE_DIR": str(state), **(env or {})}, prefix="jade_")
