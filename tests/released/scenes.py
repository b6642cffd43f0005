"""What is played against a Jade: once against release 8c25ea4 by `record.py`, and against today's by the tests."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.stdio import StdioJade

FIXTURES = Path(__file__).with_name("fixtures")

SHOP = {
    "pyproject.toml": b'[project]\nname = "shop"\nversion = "1"\n\n[tool.pytest.ini_options]\n',
    "cart.py": b"def total(prices):\n    amount = sum(prices)\n    return amount\n\n\ndef spare():\n    return 0\n",
    "till.py": b"from cart import total\n\n\ndef ring():\n    return total([1, 2])\n\n\nprint(ring())\n",
    "test_till.py": b"from till import ring\n\n\ndef test_ring():\n    assert ring() == 3\n",
    "idle.py": b"import time\n\nprint('up', flush=True)\ntime.sleep(600)\n",
}
_BREAK = {"op": "replace_text", "path": "till.py", "oldText": "total([1, 2])", "newText": "total([1, 2], 3)"}
# Each is a tool's name, perhaps with a word on the case, and its arguments. Later calls build on earlier ones.
CALLS = {
    "capabilities": {},
    "workspace_tree": {},
    "read_range": {"path": "cart.py", "lines": "1-3"},
    "read_range refused": {"path": "absent.py"},
    "outline": {"path": "cart.py"},
    "find": {"query": "total"},
    "grep": {"query": "total", "context": 1},
    "grep cut": {"query": "total", "limit": 1},
    "retrieve": {"query": "total of prices"},
    "trace": {"path": "cart.py"},
    "references": {"symbolId": "cart.py::total"},
    "context": {"symbolId": "cart.py::total"},
    "history": {"symbolId": "cart.py::total", "includePatch": True},
    "run_tests": {},
    "job_status": {"id": "job-1"},
    "job_output": {"id": "job-1"},
    "probe": {"at": ["cart.py:3"], "program": "till.py", "eval": ["amount + 1"], "timeoutSeconds": 120},
    "debug launch": {"action": "launch", "at": ["cart.py:3"], "program": "till.py", "timeoutSeconds": 120},
    "debug stack": {"action": "stack"},
    "debug variables": {"action": "variables"},
    "debug eval": {"action": "eval", "eval": ["amount"]},
    "debug detach": {"action": "detach"},
    "app start": {"action": "start", "program": "idle.py", "name": "idle", "timeoutSeconds": 1},
    "app status": {"action": "status"},
    "app stop": {"action": "stop", "name": "idle"},
    "checkpoint": {"note": "sound"},
    "apply dry": {"edits": [_BREAK], "dryRun": True},
    "apply": {"edits": [_BREAK], "check": "tests"},
    "diagnostics": {"path": "till.py"},
    "run_tests failing": {},
    "changes": {},
    "diff": {},
    "revert": {"checkpointId": "cp-1"},
    "replace_text": {"path": "cart.py", "oldText": "return 0", "newText": "return 1"},
    "insert": {"path": "cart.py", "text": "\n\nLIMIT = 3\n"},
    "replace_symbol": {"symbolId": "cart.py::spare", "newCode": "def spare():\n    return 2\n"},
    "delete_symbol": {"symbolId": "cart.py::spare"},
    "rename": {"symbolId": "cart.py::total", "newName": "summed"},
    "create_file": {"path": "memo.txt", "content": "one\n"},
    "replace_file": {"path": "memo.txt", "content": "two\n"},
    "delete_file": {"path": "memo.txt"},
    "declare_command": {"name": "compile", "run": "echo built", "kind": "build", "description": "Build it"},
    "run_command": {"name": "compile"},
    "run_command list": {},
    "check": {"kind": "build"},
    "check dry": {"kind": "build", "dryRun": True},
    "notes add": {"action": "add", "text": "Prices are cents.", "paths": ["cart.py"], "tags": ["money"]},
    "notes": {},
    "events": {},
    "telemetry": {},
}

# A project before the edits in the stored journal: each file's bytes and mode.
UNEDITED = {
    "Makefile": (b"build:\n\ttrue\ntest:\n\ttrue\n", 0o644),
    "plain.txt": (b"one\ntwo\n", 0o644),
    "windows.txt": (b"\xef\xbb\xbfone\r\ntwo\r\nno end", 0o644),
    "latin.txt": (b"caf\xe9 one\n", 0o644),
    "launch.sh": (b"#!/bin/sh\necho one\n", 0o755),
    "doomed/private.bin": (bytes(range(256)), 0o600),
    "wanders.sh": (b"#!/bin/sh\necho far\n", 0o755),
}


def serving(command, root, state, as_json=True):
    """With this interpreter's programs first on PATH, so that pytest is found."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    return StdioJade(root, state, command=command, env={"JADE_JSON": str(int(as_json)), "PATH": path})


def committed(root, files):
    """A repository whose one commit has the same id on every machine."""
    for name, (content, mode) in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
        (root / name).chmod(mode)
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for role in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{role}_NAME": "tests", f"GIT_{role}_EMAIL": "", f"GIT_{role}_DATE": "2026-01-01T00:00:00Z"}
    for words in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm", "Start"]):
        subprocess.run(["git", *words], cwd=root, env=env, check=True)
    return root


def json_fields(command, scratch):
    """For each of `CALLS`, its reply's fields with their types, as in `.items[].path: string`."""
    root = committed(scratch / "shop", {name: (content, 0o644) for name, content in SHOP.items()})
    fields = {}
    with serving(command, root, scratch / "state") as jade:
        for case, arguments in CALLS.items():
            text, refused = jade.answer(case.split()[0], arguments)
            assert refused == case.endswith("refused"), (case, text)
            fields[case] = sorted(set(_fields(json.loads(text), "")))
    return fields


def _fields(value, place):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, f"{place}.{key}")
    elif isinstance(value, list):
        yield f"{place}: array"
        for inner in value:
            yield from _fields(inner, f"{place}[]")
    else:
        kinds = {str: "string", bool: "boolean", int: "number", float: "number", type(None): "null"}
        yield f"{place}: {kinds[type(value)]}"


def command_line(command):
    """Each command's flags and environment variables, by its help. The server's own are under ""."""

    def help_of(*words):
        return subprocess.run([*command, *words, "--help"], capture_output=True, text=True, check=True).stdout

    top = help_of()
    pages = {"": top} | {name: help_of(name) for name in re.findall(r"(?m)^  ([a-z]+)  ", top.split("Commands:")[1])}
    offered = r"(?m)^ {2,4}(?:-\w, )?(--[\w-]+(?: [A-Z]+)?|JADE_\w+)"
    return {name: sorted(re.findall(offered, page)) for name, page in pages.items()}
