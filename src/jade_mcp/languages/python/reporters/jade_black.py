"""Keeps black loaded, in black's own Python. `jade_mcp.editing.residents` describes the requests.

Each runs black's real command line in a fork, so that nothing that black remembers, such as a config, outlives it.
"""

from __future__ import annotations

import gc
import io
import json
import os
import select
import sys
import traceback
from typing import Any

import black

assert sys.platform != "win32"

_IDLE_SECONDS = 900


def _answer(request: dict[str, Any]) -> dict[str, object]:
    output, errors = io.BytesIO(), io.BytesIO()
    sys.stdin = io.TextIOWrapper(io.BytesIO(request["text"].encode()), "utf-8")
    sys.stdout, sys.stderr = (io.TextIOWrapper(each, "utf-8", write_through=True) for each in (output, errors))
    sys.argv, status = request["command"], 0
    try:
        os.chdir(request["folder"])
        black.patched_main()
    except SystemExit as end:
        status = end.code if isinstance(end.code, int) else int(end.code is not None)
    except Exception:
        traceback.print_exc()
        status = 1
    return {"status": status, "stdout": output.getvalue().decode(), "stderr": errors.getvalue().decode()}


def _serve() -> None:
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    black.format_str("def warm(up): return {1:2}\n", mode=black.Mode())
    gc.freeze()
    while select.select([requests], [], [], _IDLE_SECONDS)[0] and (line := requests.readline()):
        if child := os.fork():
            if os.waitpid(child, 0)[1]:
                return
            continue
        try:
            answers.write(json.dumps(_answer(json.loads(line))).encode() + b"\n")
            answers.flush()
            os._exit(0)
        finally:
            os._exit(1)


if __name__ == "__main__":
    _serve()
