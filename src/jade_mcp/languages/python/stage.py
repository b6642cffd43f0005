"""For a Python server that reads imports from the disk alone, and takes in changes to it in the background."""

import os
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.paths import parents
from jade_mcp.semantics.server import LanguageServer
from jade_mcp.semantics.waiting import NotReady

_FIRST_PAUSE_SECONDS = 0.002
_LONGEST_PAUSE_SECONDS = 0.05


def build_stage(root: Path, stage: Path, texts: Mapping[str, str | None]) -> None:
    """Make `stage` look like `root` with `texts` written. Only their folders are real; the rest is links.

    What is right already is left in place, since the server may be reading it.
    """
    needed = {folder for path in texts for folder in parents(path)}
    stage.mkdir(exist_ok=True)
    waiting = [""]
    while waiting:
        folder = waiting.pop()
        wanted = set(os.listdir(root / folder) if (root / folder).is_dir() else ()) - {".git"}
        wanted |= {os.path.basename(path) for path in (*texts, *needed) if path and os.path.dirname(path) == folder}
        for name in {*wanted, *os.listdir(stage / folder)}:
            path = os.path.join(folder, name)
            if name not in wanted or path in texts:
                _remove(stage / path)
            elif path in needed or (_is_real_folder(stage / path) and (root / path).is_dir()):
                if not _is_real_folder(stage / path):
                    _remove(stage / path)
                    (stage / path).mkdir()
                waiting.append(path)
            elif not (stage / path).is_symlink():
                _remove(stage / path)
                (stage / path).symlink_to(root / path)
    for path, text in texts.items():
        if text is not None:
            # Exclusive creation cannot follow a link back into the workspace.
            with open(stage / path, "xb") as file:
                file.write(text.encode())


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _remove(path: Path) -> None:
    if _is_real_folder(path):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


class Beacon:
    """A private module that changes along with each batch of files. Once the server sees it, it has seen them all."""

    def __init__(self, server: LanguageServer, folder: Path) -> None:
        self._server, self._module, self._watcher = server, folder / "jade_beacon.py", folder / "jade_watcher.py"
        self._sent = self._seen = 0

    def advance(self) -> str:
        """Returns the address to announce with the batch."""
        self._sent += 1
        self._module.parent.mkdir(exist_ok=True)
        self._module.write_text(f"class Batch{self._sent}_: ...\nbatch = Batch{self._sent}_()\n")
        return self._module.as_uri()

    def start(self, deadline: Deadline) -> None:
        """The server must have read the module once, or it would read the newest text and prove nothing."""
        if not self._sent:
            self.advance()
            text = "from jade_beacon import batch\n"
            (self._watcher.parent / "pyrefly.toml").write_text("skip-interpreter-query = true\n")
            self._watcher.write_text(text)
            document = {"uri": self._watcher.as_uri(), "languageId": "python", "version": 1, "text": text}
            self._server.notify("textDocument/didOpen", {"textDocument": document})
        self.wait(deadline)

    def wait(self, deadline: Deadline) -> None:
        question = {"textDocument": {"uri": self._watcher.as_uri()}, "position": {"line": 0, "character": 25}}
        pause = _FIRST_PAUSE_SECONDS
        while self._seen != self._sent:
            if f"Batch{self._sent}_" in str(self._server.ask("textDocument/hover", question, deadline)):
                self._seen = self._sent
            elif not deadline.remaining:
                raise NotReady(f"{self._server.name} is still reading the changed files")
            else:
                time.sleep(pause)
                pause = min(pause * 1.5, _LONGEST_PAUSE_SECONDS)
