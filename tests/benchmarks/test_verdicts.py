"""The benchmark of verdicts notices when Jade and the project's command differ."""

import subprocess
import sys
from pathlib import Path

from tests.checks.conftest import python_with_pytest  # noqa: F401
from tests.support.project import make_project

FILES = {
    "pytest.ini": "[pytest]\n",
    "m.py": "def is_one(n):\n    return n == 1\n",
    "test_m.py": "from m import is_one\n\n\ndef test_one():\n    assert is_one(1)\n\n\ndef test_two():\n    assert not is_one(2)\n",  # noqa: E501
    "test_far.py": "def test_far():\n    pass\n",
}


def test_it_finds_a_test_that_only_jade_runs_and_takes_its_faults_out(tmp_path):
    root = make_project(tmp_path / "shop", FILES, True)
    command = f'"{sys.executable}" -m pytest -p no:cacheprovider --ignore=test_far.py --junitxml="$REPORTS/all.xml"'
    options = ["--sources", r"^m\.py$", "--results", tmp_path / "results.json"]

    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.verdicts", root, command, *options],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        check=False,
    )

    assert "3 passed, not 2" in done.stdout, done.stdout + done.stderr
    assert "| shop | 2 | 0/1 | 1/1 | 2/2 | 1/1 | 1/1 | 100% |" in done.stdout and done.returncode == 1
    assert (root / "m.py").read_text() == FILES["m.py"]
