"""For every tool that takes a budget: no page exceeds it, and the pages together hold the whole answer."""

import itertools
import json
import re
import sys
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jade_mcp.tools import generate, paging
from jade_mcp.tools.rendering import JsonFormat, TextFormat
from jade_mcp.tools.reply import Excerpt
from jade_mcp.tools.telemetry import Telemetry
from tests.support.project import InProcess, make_project

COUNT = 14
LOUD = f"{sys.executable} -c \"for n in range(90): print('línea', n, 'of the output'); \"; exit 1"
FILES = {
    "core.py": "def größe(n):\n" + "".join(f"    n += {n}  # step {n} → on\n" for n in range(40)) + "    return n\n",
    "wide.py": "".join(f"def wide_function_{n}(first, second):\n    return missing_{n}\n\n\n" for n in range(COUNT)),
    "test_all.py": "".join(f"def test_number_{n}():\n    assert {n} == -1\n\n\n" for n in range(6)),
    "stop.py": "".join(f"value_number_{n} = 'text ' * 5\n" for n in range(20))
    .replace("value", "    value")
    .join(["def main():\n", "    return 0\n\n\nmain()\n"]),
    "talk.py": "import time\nfor n in range(90):\n    print('línea', n, 'of the log', flush=True)\ntime.sleep(300)\n",
    "pyproject.toml": "[tool.pytest.ini_options]\n",
    ".gitignore": "__pycache__\n.pytest_cache\n",
    ".jade/commands.json": json.dumps({"loud": {"run": LOUD, "kind": "lint"}}),
    **{
        f"a_long_folder_name_{n}/user.py": f"from core import größe\n\n\ndef use():\n    return größe({n})\n"
        for n in range(COUNT)
    },
}
CALLS = {
    "read_range": {"ranges": [{"path": "core.py"}, {"path": "absent.py"}, {"path": "wide.py"}]},
    "find": {"queries": ["größe", "use"]},
    "grep": {"query": "größe", "context": 1, "limit": 9},
    "outline": {"path": "."},
    "workspace_tree": {"depth": "symbols"},
    "retrieve": {"query": "use größe"},
    "context": {"symbolId": "core.py::größe"},
    "references": {"symbolId": "core.py::größe"},
    "trace": {"path": "core.py"},
    "diagnostics": {"path": "wide.py"},
    "history": {"symbolId": "core.py::größe", "includePatch": True},
    "changes": {},
    "diff": {},
    "events": {},
    "notes": {},
    "telemetry": {},
    "capabilities": {},
    "apply": {
        "edits": [{"op": "replace_text", "path": "core.py", "oldText": "step", "newText": "go", "count": 40}],
        "dryRun": True,
    },
    "check": {"kind": "lint"},
    "run_tests": {},
    "run_command": {"name": "loud"},
    "run": {"command": "seq 1 300"},
    "job_status": {"id": "job-1"},
    "job_output": {"id": "job-1"},
    "probe": {"at": ["stop.py:22"], "program": "stop.py"},
    "debug": {"action": "launch", "at": ["stop.py:22"], "program": "stop.py"},
    "app": {"action": "start", "program": "talk.py"},
}


def test_no_budgeted_tool_is_left_out():
    paged_beside_their_judge = {"evaluate", "select_evidence"}
    assert set(CALLS) | paged_beside_their_judge == {
        name for name, (_, tool) in generate.discover().items() if tool.budget
    }


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("budgets").resolve()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JADE_STATE_DIR", str(folder / "state"))
        j = InProcess(make_project(folder / "project", FILES), folder / "state")
        j.session.observers.append(Telemetry(j.worktree.workspace.state, j.session.profile).record)
        for n in range(COUNT):
            j.call("notes", action="add", text=f"finding number {n}, worth keeping for a long while")
            j.write(
                f"a_long_folder_name_{n}/user.py", j.read(f"a_long_folder_name_{n}/user.py").replace("return", "yield")
            )
        j.call("run_command", name="loud")
        yield j
        j.close()


def real_reply(project, tool, monkeypatch):
    """What the handler returned, and all of its items. Some tools take seconds, so each runs once."""
    replies, real = [], paging.first_place

    def keep(reply, budget):
        replies.append(reply := replace(reply, items=list(reply.items)))
        return real(reply, budget)

    with monkeypatch.context() as patch:
        patch.setattr(paging, "first_place", keep)
        assert len(project.call(tool, CALLS[tool], budget=100).encode()) <= 400
    return replies[0]


def pages(reply, budgets, layout):
    place, budgets = None, itertools.cycle(budgets)
    for _ in range(1000):
        budget = next(budgets) * 4
        filled = paging.fill(place or paging.first_place(reply, budget), budget, layout)
        text = layout.render(replace(filled.page, handle="c9999" if filled.following else ""))
        assert len(text.encode()) <= budget, text
        yield filled.page
        if not (place := filled.following):
            return
    raise AssertionError("the pages never end")


@pytest.mark.parametrize("tool", CALLS)
def test_pages_fit_and_add_up(project, tool, monkeypatch):
    reply = real_reply(project, tool, monkeypatch)
    assert reply.items
    assert reply.total in (None, len(reply.items))

    @settings(max_examples=12)
    @given(st.lists(st.integers(100, 700), min_size=1, max_size=4), st.sampled_from([TextFormat(), JsonFormat()]))
    @example([100], TextFormat())
    @example([100], JsonFormat())
    def check(budgets, layout):
        shown = list(pages(reply, budgets, layout))
        pieces = [piece for page in shown for piece in page.pieces]
        # Heads come again where an item is split, so bodies are compared as one text and heads one by one.
        bodies, heads, at = "".join(piece.body for piece in pieces), {piece.head for piece in pieces}, 0
        for item in reply.items:
            if reply.optional_detail and item.brief and item.brief in heads:
                continue
            if isinstance(item, Excerpt) or item.body or item.head not in heads:
                whole = paging._body(item)
                at = bodies.index(whole, at) + len(whole)
        for note in reply.notes:
            assert note in shown[0].notes or note in heads or note in bodies

    check()


def test_handles_lead_through_the_whole_answer_exactly_once(project):
    whole = project.call("grep", query="größe", budget=7500).split("\n")[1:]
    reply, lines = project.call("grep", query="größe", limit=7, budget=100), []
    while handle := re.search(r"continue=(\w+)$", reply):
        lines += reply.split("\n")[1:-1]
        reply = project.call("grep", {"continue": handle[1]})
    assert lines + reply.split("\n")[1:] == whole and len(whole) == 2 * COUNT + 1
