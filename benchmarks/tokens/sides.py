"""The two ways to do a task, each on its own copy of the project, recording what a model would write and read."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from benchmarks.driver import Peer

COMMAND_SECONDS = 300


class WrongAnswer(Exception):
    """A side did not reach the task's result, so its tokens cannot count."""


@dataclass(frozen=True)
class Exchange:
    request: str
    reply: str


class Side:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.exchanges: list[Exchange] = []

    def record(self, tool: str, arguments: dict, reply: str) -> str:
        self.exchanges.append(Exchange(f"{tool} {json.dumps(arguments, ensure_ascii=False)}", reply))
        return reply

    def git(self, *arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], cwd=self.root, text=True)

    def write(self, files: dict[str, str]) -> None:
        for path, text in files.items():
            (self.root / path).write_text(text)

    def changed_files(self) -> dict[str, str]:
        paths = [line[3:] for line in self.git("status", "--porcelain", "--untracked-files").splitlines()]
        return {path: (self.root / path).read_text() for path in paths}

    def reset(self) -> None:
        self.git("reset", "--hard", "--quiet")
        self.exchanges = []


class Shell(Side):
    def __init__(self, root: Path, environment: dict[str, str]) -> None:
        super().__init__(root)
        self.environment = environment

    def __call__(self, command: str) -> str:
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=self.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=COMMAND_SECONDS,
        )
        return self.record("bash", {"command": command}, done.stdout.rstrip())


class Jade(Side):
    def __init__(self, root: Path, peer: Peer) -> None:
        super().__init__(root)
        self.peer = peer
        self.start = re.search(r"cp-\d+", peer.call("checkpoint"))[0]

    def reset(self) -> None:
        # Jade takes back its own edits, or it would warn the next task of a change from outside.
        self.peer.call("revert", {"checkpointId": self.start, "force": True})
        super().reset()

    def __call__(self, tool: str, **arguments: object) -> str:
        return self.record(f"jade_{tool}", arguments, self.peer.call(tool, arguments))
