"""An agent in the test's own process, with a scripted model. No test here may look for a real local server."""

import io
import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from rich.console import Console

from jade_mcp.agent.agent import AgentOptions, open_agent
from jade_mcp.agent.commands import SlashCommands
from jade_mcp.agent.screen import Screen
from tests.support.model_server import ScriptedModel
from tests.support.project import make_project

NOTES = {"notes.txt": "one\ntwo\n"}


@pytest.fixture(autouse=True)
def no_local_servers_and_no_waiting(monkeypatch):
    monkeypatch.setattr("jade_mcp.settings.LOCAL_PROVIDERS", {})
    monkeypatch.setattr("jade_mcp.agent.model.RETRY_SECONDS", (0, 0))


@pytest.fixture
def servers():
    started = []

    def start(*models):
        started.append(ScriptedModel(models))
        return started[-1]

    yield start
    for server in started:
        server.close()
    assert [fault for server in started for fault in server.faults] == []


@pytest.fixture
def model(servers):
    return servers("small")


@pytest.fixture
def settings():
    """Writes the user's settings. The question about skills is off, unless a test sets `[agent]` itself."""
    file = Path(os.environ["JADE_SETTINGS"])

    def write(text="", agent="choose_skill = false"):
        file.write_text(f"{text}\n[agent]\n{agent}\n", encoding="utf-8")
        return file

    write()
    return write


class Driven:
    """`answers` is what the user types when asked; with None, nobody is there."""

    def __init__(self, stack, root, options, answers, local):
        self.root, self._output = root, io.StringIO()
        screen = Screen(Console(file=self._output, width=200), None if answers is None else lambda: answers.pop(0))
        self.agent, finder = stack.enter_context(open_agent(root, options, screen, local))
        self.work = self.agent.work
        self._commands = SlashCommands(self.agent, finder)

    @property
    def shown(self):
        return self._output.getvalue()

    def type(self, line):
        """What that line showed."""
        before = len(self.shown)
        self._commands.take(line)
        return self.shown[before:]

    def read(self, name):
        return (self.root / name).read_bytes().decode()


@pytest.fixture
def start(tmp_path, model, settings):
    root = tmp_path.resolve() / "a project"
    with ExitStack() as stack:

        def open_driven(files=NOTES, answers=None, local=None, git=True, **flags):
            if not root.exists():
                make_project(root, files, git)
            return Driven(stack, root, AgentOptions(**{"base_url": model.url, **flags}), answers, local or {})

        yield open_driven
