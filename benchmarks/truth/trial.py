"""Plays draws against one warm server, has the judge look at each, and undoes it with git."""

import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import driver
from benchmarks.truth import claims
from benchmarks.truth.draws import KINDS, Draw, Pool

_JUDGE_SECONDS = 600
_COMPLAINT_KEPT = 3000
_WARMING_CALLS = 3
_TRIES_FOR_A_DRAW = 20
# On a busy machine an edit's check would often run out of time, and a reply that claims nothing cannot be false.
_PATIENT_JADE = """
from jade_mcp import limits
from jade_mcp.cli.main import main
limits.DIAGNOSTICS_WAIT_SECONDS = 60
main()
"""


def read_log(log: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def _warm(peer: driver.Peer, pool: Pool) -> None:
    """A cold language server would have the first draws refused or unchecked, which says nothing of their truth."""
    path, symbol = pool.symbols[0]
    for _ in range(_WARMING_CALLS):
        with suppress(driver.Refused):
            if "exact" in peer.call("references", {"path": path, "symbolName": symbol.qualified}):
                return


@dataclass
class Trial:
    """`judge` is a shell command that succeeds in `root` as long as the project works."""

    root: Path
    judge: str
    globs: Sequence[str]
    kinds: Sequence[str]
    seed: int
    log: Path

    def run(self, draws: int, seconds: float) -> None:
        """Add the draws that the log lacks. No new one starts after `seconds`."""
        end, project = time.monotonic() + seconds, self.root.name
        done = {
            each["number"] for each in read_log(self.log) if (each["project"], each["seed"]) == (project, self.seed)
        }
        if self._git("status", "--porcelain"):
            raise SystemExit(f"{self.root} has uncommitted changes, which undoing a draw would lose")
        if not done and (complaint := self._complaint()) is not None:
            raise SystemExit(f"the judge fails before any draw:\n{complaint[-_COMPLAINT_KEPT:]}")
        pool = Pool(self.root, self._git("ls-files", "-z").split("\0")[:-1], self.globs)
        with tempfile.TemporaryDirectory() as state, closing(self._jade(state)) as peer:
            _warm(peer, pool)
            drawn = self._drawn(pool, draws)
            for number in sorted(set(range(len(drawn))) - done):
                if time.monotonic() > end:
                    break
                kind, draw = drawn[number]
                entry = {"project": project, "seed": self.seed, "number": number, "kind": kind, **draw._asdict()}
                try:
                    entry |= self._play(peer, draw)
                finally:
                    self._git("reset", "--hard", "--quiet")
                    self._git("clean", "-d", "--force", "--quiet")
                with self.log.open("a") as log:
                    print(json.dumps(entry), file=log)
                print(number, entry["class"], json.dumps(draw.arguments), flush=True)

    def _jade(self, state: str) -> driver.Peer:
        command = [sys.executable, "-c", _PATIENT_JADE, "--root", str(self.root)]
        return driver.Peer(command, {"JADE_STATE_DIR": state}, prefix="jade_")

    def _drawn(self, pool: Pool, count: int) -> list[tuple[str, Draw]]:
        """The kinds take turns. A draw that has been made already is passed over, so that none counts twice."""
        chance, drawn = random.Random(self.seed), []
        for kind in itertools.islice(itertools.cycle(self.kinds), count * _TRIES_FOR_A_DRAW):
            if len(drawn) < count and (each := (kind, KINDS[kind](pool, chance))) not in drawn:
                drawn.append(each)
        return drawn

    def _play(self, peer: driver.Peer, draw: Draw) -> dict[str, Any]:
        began = time.monotonic()
        try:
            reply = peer.call(*draw)
        except driver.Refused as refusal:
            # A refusal claims that nothing was written.
            written = self._git("status", "--porcelain")
            return {"class": claims.FALSELY_CLEAN if written else claims.REFUSED, "reply": str(refusal), "broke": False}
        replied, complaint = time.monotonic(), self._complaint()
        paths = self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]
        return {
            "class": claims.classify(reply, complaint, paths),
            "reply": reply,
            "broke": complaint is not None,
            "seconds": {"reply": round(replied - began, 1), "judge": round(time.monotonic() - replied, 1)},
            "complaint": (complaint or "")[-_COMPLAINT_KEPT:],
        }

    def _complaint(self) -> str | None:
        # Bytecode is dated to the second, so one draw could be judged by the code of the last.
        env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(self.judge, shell=True, cwd=self.root, env=env, timeout=_JUDGE_SECONDS, **streams)
        return done.stdout.decode(errors="replace") if done.returncode else None

    def _git(self, *words: str) -> str:
        return subprocess.run(["git", *words], cwd=self.root, check=True, capture_output=True, text=True).stdout
