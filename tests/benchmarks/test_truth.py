"""The benchmark must be able to catch a false reply."""

import sys

import pytest

from benchmarks.truth import claims
from benchmarks.truth.trial import Trial, read_log
from tests.support.project import make_project, snapshot

CLEAN = "r1 → r2 · 2 files · on disk\nchecked: pyrefly · no new errors\n"


@pytest.mark.parametrize(
    ("reply", "complaint", "expected"),
    [
        (CLEAN, None, claims.CLEAN),
        (CLEAN, "a.py:1: error", claims.FALSELY_CLEAN),
        (CLEAN + "left in comments and prose:\na.py:1: # f\n", "a.py:1: error", claims.FALSELY_CLEAN),
        (CLEAN + "left in strings:\nb.py:1: 'f'\n", "a.py:1: error", claims.UNMATCHED),
        (CLEAN + "not checked: b.py (too big)\n", "a.py:1: error", claims.FALSELY_CLEAN),
        (CLEAN + "not checked: no time\n", "a.py:1: error", claims.FALSELY_CLEAN),
        (CLEAN + "left in strings:\na.py:1: 'f'\n", "a.py:1: error", claims.WARNED),
        (CLEAN + "left in strings:\na.py:1: 'f'\n", None, claims.WARNED),
        ("checked: pyrefly · 2 new errors\nb.py:1: wrong\n", "a.py:1: error", claims.WARNED),
    ],
)
def test_only_a_warning_about_the_damage_excuses_it(reply, complaint, expected):
    assert claims.classify(reply, complaint, ["a.py", "b.py"]) == expected


def test_a_trial_finds_what_no_text_shows_and_resumes(tmp_path):
    files = {"calc.py": "def half():\n    pass\n", "main.py": "import calc\n\ngetattr(calc, 'flah'[::-1])\n"}
    root = make_project(tmp_path / "project", files)
    before, trial = (
        snapshot(root),
        Trial(root, f"{sys.executable} main.py", ["calc.py"], ["move", "rename"], 1, tmp_path / "log"),
    )
    trial.run(1, 600)
    trial.run(2, 600)
    assert [entry["class"] for entry in read_log(trial.log)] == [claims.CLEAN, claims.FALSELY_CLEAN]
    assert snapshot(root) == before
