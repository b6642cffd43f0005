"""Renames symbols in a copy of a Python project, one at a time, and compares its tests with what they were.

Usage: renames.py PROJECT PYTHON SYMBOL_ID...
PYTHON has pytest and the project's dependencies; the project itself is imported from the copy's src/.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from jade_mcp.tools.catalog import Profile
from jade_mcp.tools.session import Session


def pytest_counts(root, python):
    environment = {**os.environ, "PYTHONPATH": str(root / "src"), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [python, "-m", "pytest", "-q", "--tb=line", "-p", "no:cacheprovider"]
    output = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True).stdout
    counts = re.findall(r"\d+ (?:passed|failed|errors?|skipped|xfailed)", output.strip().rpartition("\n")[2])
    if not counts:
        sys.exit(f"pytest gave no counts:\n{output}")
    return ", ".join(counts)


def main(project, python, *symbols):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["JADE_STATE_DIR"] = f"{scratch}/state"
        root = Path(shutil.copytree(project, f"{scratch}/project")).resolve()
        expected, differing = pytest_counts(root, python), 0
        if "passed" not in expected:
            sys.exit(f"the project's tests do not run: {expected}")
        print(f"before: {expected}", flush=True)
        session = Session(root, Profile.parse("all"), False)
        try:
            for symbol in symbols:
                old = re.split(r"[:.]", symbol.partition("@")[0])[-1]
                answer = session.call("rename", {"symbolId": symbol, "newName": f"{old}_2"})
                counts = "refused" if answer.refused else pytest_counts(root, python)
                print(f"\n{answer.text}\n{symbol}: {'as before' if counts == expected else counts}", flush=True)
                differing += counts != expected
                session.call("revert", {"checkpointId": "r1"})
        finally:
            session.close()
    return differing


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
