"""What a Python probe costs beyond running the same test with pytest.

Usage: python -m benchmarks.probe_cost [ROUNDS]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jade_mcp.languages.python.environment import interpreter
from jade_mcp.tools.catalog import Profile
from jade_mcp.tools.session import Session
from tests.runtime.samples import PYTHON
from tests.support.project import make_project

TEST = "from shapes import area\n\n\ndef test_area():\n    assert area(6) == 36\n"
TARGET_SECONDS = 3


def main(rounds: int, scratch: Path) -> bool:
    os.environ["JADE_STATE_DIR"] = str(scratch / "state")
    root = make_project(scratch / "shapes", {"pytest.ini": "[pytest]\n", "shapes.py": PYTHON, "test_shapes.py": TEST})
    session = Session(root, Profile(), False)
    environments = session.worktree.checking.environments

    def probe() -> None:
        arguments = {"at": "shapes.py:3", "eval": "result + 1", "file": "test_shapes.py", "timeoutSeconds": 300}
        text = session.call("probe", arguments).text
        assert text.startswith("1 hit · pass") and "= 37" in text, text

    def plain() -> None:
        command = [interpreter("", environments), "-m", "pytest", "test_shapes.py"]
        subprocess.run(command, cwd=root, env=environments.variables(), capture_output=True, check=True)

    seconds: dict[str, list[float]] = {"plain": [], "probe": []}
    for _ in range(rounds + 1):
        for run in (plain, probe):
            started = time.perf_counter()
            run()
            seconds[run.__name__].append(time.perf_counter() - started)
    session.close()
    print(f"first probe, which compiles the debugger's bytecode: {seconds['probe'][0]:.2f} s")
    alone, probed = (statistics.median(each[1:]) for each in seconds.values())
    print(f"medians of {rounds}: pytest {alone:.2f} s, probe {probed:.2f} s")
    print(f"{probed - alone:.2f} s more (target: at most {TARGET_SECONDS})")
    return probed - alone <= TARGET_SECONDS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not main(int(sys.argv[1]) if sys.argv[1:] else 5, Path(folder).resolve()))
