"""A bare JSON-RPC client for the real `jade-mcp` process."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future

COMMAND = [sys.executable, "-m", "jade_mcp"]
# For a test that expects `checked: pyrefly` even on a loaded machine.
PATIENT_COMMAND = [
    sys.executable,
    "-c",
    "import jade_mcp.cli.main as cli, jade_mcp.limits as limits; limits.DIAGNOSTICS_WAIT_SECONDS = 120; cli.main()",
]
PATIENCE = 180


def handshake(version="2025-06-18"):
    return {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}}


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class StdioJade:
    """`env` adds to the environment. With `greet=False` the test makes its own first request."""

    def __init__(self, root, state, *flags, env=None, greet=True, command=COMMAND):
        self.process = subprocess.Popen(
            [*command, "--root", str(root), *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "JADE_STATE_DIR": str(state), **(env or {})},
        )
        self.unasked = []
        self._ids = itertools.count(1)
        self._futures = {}
        self._ended = None
        self._writing = threading.Lock()
        self._reader = threading.Thread(target=self._collect, daemon=True)
        self._reader.start()
        if greet:
            self.greeting = self.send("initialize", handshake()).result(PATIENCE)["result"]
            self.notify("notifications/initialized")

    def write(self, line):
        with self._writing:
            self.process.stdin.write(line + b"\n")
            self.process.stdin.flush()

    def notify(self, method, params=None):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params or {}}).encode())

    def expect(self, request):
        """The future reply to the request with this id, for a test that writes the line itself."""
        future = self._futures[request] = Future()
        future.id = request
        if self._ended:
            self._fail_waiting()
        return future

    def send(self, method, params=None):
        """The future holds the whole reply, and has the request's `id`."""
        future = self.expect(next(self._ids))
        self.write(json.dumps({"jsonrpc": "2.0", "id": future.id, "method": method, "params": params or {}}).encode())
        return future

    def start(self, tool, arguments=None):
        return self.send("tools/call", {"name": f"jade_{tool}", "arguments": arguments or {}})

    def answer(self, tool, arguments=None):
        reply = self.start(tool, arguments).result(PATIENCE)
        assert "result" in reply, reply
        [item] = reply["result"]["content"]
        return item["text"], reply["result"]["isError"]

    def close(self):
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            self._reader.join(30)
            self.process.stdout.close()
        assert isinstance(self._ended, EOFError), f"stdout held something other than protocol: {self._ended}"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def _collect(self):
        try:
            for line in self.process.stdout:
                message = json.loads(line)
                if future := "method" not in message and self._futures.pop(message.get("id"), None):
                    future.set_result(message)
                else:
                    self.unasked.append(message)
            self._ended = EOFError("the server exited")
        except (ValueError, AttributeError) as error:
            # A killed server may leave its last line unfinished.
            self._ended = error if line.endswith(b"\n") else EOFError("the server died")
        self._fail_waiting()

    def _fail_waiting(self):
        for request in list(self._futures):
            if future := self._futures.pop(request, None):
                future.set_exception(self._ended)
