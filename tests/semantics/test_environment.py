"""A project's own virtual environment, with the real pyrefly."""

import subprocess
import sys

SIBLINGS = {
    ".gitignore": ".venv\n",
    "fuel/pyproject.toml": "",
    "fuel/src/fuel/__init__.py": "def burn(miles: int) -> int:\n    return miles\n",
    "trip/pyproject.toml": "",
    "trip/src/trip/__init__.py": "from fuel import burn\n\nburn(7)\n",
}


def site_packages(j):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", j.root / ".venv"], check=True)
    return next((j.root / ".venv").glob("lib/*/site-packages"))


def test_a_draft_is_seen_through_an_editable_install(jade):
    j = jade(SIBLINGS)
    (site_packages(j) / "editable.pth").write_text(f"{j.root}/fuel/src\n{j.root}/trip/src\n")
    wider = {"op": "replace_text", "path": "fuel/src/fuel/__init__.py", "oldText": "s: int", "newText": "s: int, load"}
    assert "trip/src/trip/__init__.py:3: Missing argument" in j.call("apply", edits=[wider], dryRun=True)
    j.call("rename", symbolId="fuel/src/fuel/__init__.py::burn", newName="spend")
    assert j.read("trip/src/trip/__init__.py") == "from fuel import spend\n\nspend(7)\n"


def test_packages_that_come_and_go_while_the_server_runs(jade):
    j = jade({".gitignore": ".venv\n", "app.py": "from only_here import VALUE\n\nprint(VALUE)\n"})
    assert j.call("diagnostics", path="app.py").startswith("1 error")
    package = site_packages(j) / "only_here.py"
    package.write_text("VALUE = 1\n")
    assert j.call("diagnostics", path="app.py").startswith("no problems")
    package.unlink()
    assert j.call("diagnostics", path="app.py").startswith("1 error")
