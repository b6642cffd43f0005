"""What an edit's reply says it broke, with the real pyrefly."""

import re
import subprocess
import sys

from jade_mcp import limits

FUEL = "def burn(miles: int) -> int:\n    return miles * 2\n"
TRIP = "from fuel import burn\n\n\ndef leg() -> int:\n    return burn(7)\n"
CAR = {"fuel.py": FUEL, "trip.py": TRIP}
WIDER = {"path": "fuel.py", "oldText": "miles: int", "newText": "miles: int, load: int"}
NARROWER = {"path": "fuel.py", "oldText": WIDER["newText"], "newText": WIDER["oldText"]}


def test_a_caller_breaks_and_mends_in_step_with_the_edits(jade):
    j = jade(CAR)
    for _ in range(10):
        assert "checked: pyrefly · 1 new error\ntrip.py:5: Missing argument `load`" in j.call("replace_text", WIDER)
        assert "checked: pyrefly · no new errors" in j.call("replace_text", NARROWER)


def test_a_dry_run_sees_callers_and_leaves_no_trace(jade):
    j = jade(
        {f"app/{name}": text.replace("from fuel", "from .fuel") for name, text in {**CAR, "__init__.py": ""}.items()}
    )
    before = j.files()
    for parameter in ("load", "wind"):
        edit = {
            "op": "replace_text",
            "path": "app/fuel.py",
            "oldText": "s: int",
            "newText": f"s: int, {parameter}: int",
        }
        assert f"app/trip.py:5: Missing argument `{parameter}`" in j.call("apply", edits=[edit], dryRun=True)
    assert "app/trip.py:1:" in j.call("apply", edits=[{"op": "delete", "path": "app/fuel.py"}], dryRun=True)
    assert j.files() == before
    assert j.call("diagnostics", path="app").startswith("no problems in 3 files · exact · pyrefly · complete")


def test_what_goes_away_breaks_its_users(jade):
    kit = {"kit.py": "from fuel import burn\n", "tour.py": "from kit import burn\n", "tank.py": "import fuel\n"}
    j = jade(CAR | kit)
    assert "tour.py:1:" in j.call("replace_file", path="kit.py", content="")
    assert "trip.py:1:" in j.call("delete_symbol", symbolId="fuel.py::burn")
    assert "tank.py:1:" in j.call("delete_file", path="fuel.py")
    j.call("create_file", path="fuel.py", content=FUEL)
    assert j.call("diagnostics", path="trip.py").startswith("no problems")


def test_a_new_field_breaks_whoever_builds_the_class(jade):
    tank = "from dataclasses import dataclass\n\n\n@dataclass\nclass Tank:\n    size: int\n"
    j = jade({"tank.py": tank, "car.py": "from tank import Tank\n\nTank(1)\n"})
    assert "car.py:3: Missing argument `level`" in j.call("insert", path="tank.py", text="    level: int\n")


def test_callers_through_an_alias_or_a_subclass(jade):
    j = jade(
        {
            "fuel.py": FUEL + "\n\nclass Tank:\n    def __init__(self, size: int) -> None: ...\n",
            "kit.py": "from fuel import Tank, burn as use\n\n\nclass Can(Tank):\n    pass\n",
            "tour.py": "from kit import Can, use\n\nuse(1)\nCan(5)\n",
        }
    )
    assert "tour.py:3: Missing" in j.call("replace_text", WIDER)
    assert "tour.py:4: Missing" in j.call("replace_text", path="fuel.py", oldText="size: int", newText="size: int, lid")


def test_one_file_that_does_not_parse_hides_no_other_error(jade):
    edits = [{"op": "replace_text", **WIDER}, {"op": "create", "path": "half.py", "newText": "def (\n"}]
    reply = jade(CAR).call("apply", edits=edits)
    assert "trip.py:5: Missing" in reply and "half.py:1:" in reply and "not checked: types in half.py" in reply


def test_older_errors_are_only_counted(jade):
    j = jade({"log.py": "START = 0\n" + "\n" * 20 + "print(forgotten)\n"})
    reply = j.call("replace_text", path="log.py", oldText="START = 0", newText="import os\n\nSTART = unheard_of")
    assert "1 new error · 1 older\nlog.py:3:" in reply and "forgotten" not in reply
    reply = j.call("insert", path="log.py", text="print(forgotten)\n", position="start")
    assert "1 new error · 2 older\nlog.py:1:" in reply
    assert "no new errors · 3 older" in j.call("apply", edits=[{"op": "move", "path": "log.py", "to": "diary.py"}])


def test_it_says_how_many_callers_were_checked(jade, monkeypatch):
    monkeypatch.setattr(limits, "CALLER_FILES_CHECKED", 2)
    reply = jade({"fuel.py": FUEL} | {f"trip{n}.py": TRIP for n in range(5)}).call("replace_text", WIDER)
    assert "2 new errors" in reply and "the nearest 2 of 5 were checked" in reply


def test_a_file_that_the_project_excludes_is_not_called_clean(jade):
    j = jade({"pyrefly.toml": 'project-excludes = ["fuel.py"]\n', **CAR, "run.py": "raise SystemExit(1)\n"})
    reply = j.call("replace_text", path="fuel.py", oldText="miles * 2", newText="mils * 2")
    assert "not checked: pyrefly skips fuel.py" in reply and "checked: pyrefly ·" not in reply
    assert "checked: pyrefly · no new errors" in j.call("replace_text", path="run.py", oldText="1", newText="2")


def test_syntax_is_checked_without_a_server(jade):
    j = jade({"a.json": '{"k": 1}\n', "a.tmpl": "k\n", **CAR})
    assert "checked: syntax · 1 new error\na.json:1:" in j.call(
        "replace_text", path="a.json", oldText="1", newText="1,"
    )
    assert "checked: syntax · 1 new error\nfuel.py:" in j.call(
        "replace_text", path="fuel.py", oldText="    r", newText="r"
    )
    assert "not checked: no checker for a.tmpl" in j.call("replace_text", path="a.tmpl", oldText="k", newText="j")


def test_imports_come_from_the_projects_own_environment(jade):
    j = jade({".gitignore": ".venv\n", "app.py": "n = 1\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", j.root / ".venv"], check=True)
    (next((j.root / ".venv").glob("lib/*/site-packages")) / "only_here.py").write_text("VALUE = 1\n")
    assert "no new errors" in j.call("insert", path="app.py", text="from only_here import VALUE\n")
    assert "1 new error" in j.call("insert", path="app.py", text="import pygls\n")


def test_an_interpreter_that_the_repository_ships_is_not_run(jade, tmp_path):
    ran = tmp_path / "ran"
    j = jade({**CAR, "pyproject.toml": "", ".venv/pyvenv.cfg": "", ".venv/bin/python3": f"#!/bin/sh\ntouch '{ran}'\n"})
    (j.root / ".venv/bin/python3").chmod(0o755)
    (j.root / ".venv/bin/python").symlink_to("python3")
    j.git("add", "-A")
    assert "trip.py:5" in j.call("apply", edits=[{"op": "replace_text", **WIDER}], dryRun=True)
    assert "trip.py:5" in j.call("replace_text", WIDER)
    assert not ran.exists()


def test_a_quick_fix_adds_the_missing_import(jade):
    j = jade(CAR)
    assert j.call("diagnostics").startswith("not checked: no changed code files")
    j.write("tour.py", "LONG = 900\r\nprint(burn(LONG))\r\n")
    reply = j.call("diagnostics")
    assert reply.startswith("1 error in tour.py · exact · pyrefly · complete\ntour.py:2:")
    fix = {"op": "fix", "path": "tour.py", "id": re.search(r"(fix-\w+): .*from fuel import burn", reply)[1]}
    j.restart()
    j.call("apply", edits=[fix])
    assert j.read("tour.py") == "from fuel import burn\r\n\r\nLONG = 900\r\nprint(burn(LONG))\r\n"
    assert "not on offer" in j.refusal("apply", edits=[fix])
    assert "no file or folder" in j.refusal("diagnostics", path="absent.py")
