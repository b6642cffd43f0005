"""Renames, with the real pyrefly."""

import json
import subprocess
import sys

import pytest

FUEL = "def burn(miles: int) -> int:\n    return miles * 2\n"
TRIP = "from fuel import burn\n\n\ndef leg() -> int:\n    return burn(7)\n"
BURN = {"path": "fuel.py", "symbolName": "burn"}

ENGINES = {
    "base.py": "class Engine:\n    def start(self) -> int:\n        return 0\n",
    "middle.py": "import base\n\n\nclass Piston(base.Engine):\n    pass\n",
    "diesel.py": "from middle import Piston\n\n\nclass Diesel(Piston):\n    def start(self) -> int:\n"
    "        return super().start() + 1\n\n\nprint(Diesel().start())\n",
    "electric.py": "from base import Engine\n\n\nclass Electric(Engine):\n"
    "    def start(self) -> int:\n        return 2\n",
}
CLOCK = {"clock.py": "class Clock:\n    def start(self):\n        pass\n\n\nClock().start()\n"}
PACKAGE = {
    "pyproject.toml": "",
    "src/car/__init__.py": 'from .parts import Wheel as Wheel\n\n__all__ = [\n    "Wheel",  # round (mostly)\n]\n',
    "src/car/parts.py": '__all__ = ("Wheel",)\n\n\nclass Wheel:\n'
    "    def __init__(self) -> None:\n        self.size = 1\n"
    '\n    def twin(self) -> "Wheel":\n        return Wheel()\n',
    "src/car/all.py": "from .parts import *\n\n__all__ = ['Wheel']\n",
    "tests/test_car.py": "import car\nfrom car import Wheel as Disc\n\nprint(car.Wheel(), Disc())\n",
}


def replaced(files, old, new):
    return {name: text.replace(old, new).encode() for name, text in files.items()}


def test_a_function_and_what_is_left(jade):
    others = {
        "hooks.py": 'import fuel\n\n# Calls burn.\nhook = getattr(fuel, "burn")\n\n\ndef any(tank):\n    tank.burn()\n',
        "wood.py": "def burn():\n    pass\n",
        "README.md": "Use burn.\n",
    }
    j = jade({"fuel.py": FUEL, "trip.py": TRIP, **others})
    assert j.call("rename", BURN, newName="spend").split("\n") == [
        "r1 → r2 · 2 files · +3 -3 · on disk",
        "fuel.py, trip.py",
        "renamed burn to spend: 3 sites in 2 files (pyrefly)",
        "left in code, unconfirmed:",
        "hooks.py:8: tank.burn()",
        "left in strings:",
        'hooks.py:4: hook = getattr(fuel, "burn")',
        "left in comments and prose:",
        "hooks.py:3: # Calls burn.",
        "left 1 match of other symbols named burn",
        "left in other files: README.md",
        "checked: pyrefly · no new errors in what was checked",
        "not checked: hooks.py:4,8 (may still use burn)",
    ]
    assert j.files() == replaced({"fuel.py": FUEL, "trip.py": TRIP}, "burn", "spend") | replaced(others, "", "")


def test_a_call_in_generated_code_is_a_possible_use(jade):
    writer = (
        'def write(out):\n    """Does as fuel.burn(1) does."""\n    out("for x in (await fuel.burn())")\n'
        '    out(f"{out} = burn({out})")\n    raise ValueError("call burn() first")\n    # don\'t fuel.burn(2)\n'
    )
    reply = jade({"fuel.py": FUEL, "writer.py": writer}).call("rename", BURN, newName="spend")
    assert reply.endswith("not checked: writer.py:3,4 (may still use burn)")


@pytest.mark.parametrize("on_the_path", [False, True])
def test_re_exports_and_export_lists(jade, monkeypatch, on_the_path):
    j = jade(PACKAGE)
    monkeypatch.setenv("PYTHONPATH", str(j.root / "src") * on_the_path)
    j.call("rename", symbolId="src/car/parts.py::Wheel", newName="Tyre")
    assert j.files() == replaced(PACKAGE, "Wheel", "Tyre")


@pytest.mark.parametrize("symbol", ["base.py::Engine.start", "diesel.py::Diesel.start"])
def test_overrides_go_together_and_strangers_stay(jade, symbol):
    j = jade(ENGINES | CLOCK)
    j.call("rename", symbolId=symbol, newName="ignite")
    assert j.files() == replaced(ENGINES, "start", "ignite") | replaced(CLOCK, "", "")


def test_bytes_around_the_name_survive(jade):
    files = {
        "fuel.py": b"\xef\xbb\xbfdef burn(miles):\r\n    return miles\n",
        "trip.py": 'from fuel import burn\r\n# a\rb = 1\nlegs = "🚗é", burn(7)'.encode(),
        "old.py": b"# coding: latin-1\nimport fuel\nlegs = '\xe9\xe9', fuel.burn(7)\n",
        "stray.py": b"import fuel\nlegs = '\xc3\xa9\xff', fuel.burn(7)\n",
    }
    j = jade(files)
    j.call("rename", BURN, newName="spend")
    assert j.files() == {name: data.replace(b"burn", b"spend") for name, data in files.items()}


def test_names_that_are_invalid_or_taken(jade):
    j = jade(
        {
            "fuel.py": FUEL + "\n\ndef fill():\n    return len('')\n",
            "trip.py": TRIP + "\n\ndef far(scale):\n    return burn(scale)\n",
            **ENGINES,
            "turbo.py": "from base import Engine\n\n\nclass Turbo(Engine):\n"
            "    def boost(self) -> int:\n        return 3\n",
        }
    )
    for name, why in {
        "two words": "not a valid name",
        "": "not a valid name",
        "9lives": "not a valid name",
        "class": "a keyword",
        "burn": "has that name already",
        "fill": "taken at fuel.py:5",
        "len": "taken at fuel.py:6",
        "leg": "taken at trip.py:4",
        "scale": "taken at trip.py:8",
    }.items():
        assert why in j.refusal("rename", BURN, newName=name, force=True), name
    assert "taken at turbo.py:5" in j.refusal("rename", symbolId="base.py::Engine.start", newName="boost")


def test_a_rename_that_adds_errors_needs_force(jade):
    j = jade(
        {
            "kinds.py": "from typing import Protocol\n\n\nclass Runs(Protocol):\n    def go(self) -> None: ...\n",
            "car.py": "class Car:\n    def go(self) -> None: ...\n",
            "race.py": "from car import Car\nfrom kinds import Runs\n\nentry: Runs = Car()\n",
        }
    )
    arguments = {"symbolId": "car.py::Car.go", "newName": "drive"}
    refusal = j.refusal("rename", arguments)
    assert "would add 1 error" in refusal and "race.py:4:" in refusal and "force" in refusal
    assert "1 new error\nrace.py:4:" in j.call("rename", arguments, force=True)


def test_an_override_of_a_library_method_needs_force(jade):
    j = jade({"pump.py": "import threading\n\n\nclass Pump(threading.Thread):\n    def run(self):\n        pass\n"})
    arguments = {"symbolId": "pump.py::Pump.run", "newName": "work"}
    assert "overrides a member in" in j.refusal("rename", arguments)
    assert "1 site in 1 file" in j.call("rename", arguments, force=True)


def test_a_library_in_an_environment_under_the_root_is_outside_too(jade):
    pump = "import motors\n\n\nclass Pump(motors.Motor):\n    def run(self):\n        pass\n"
    j = jade({".gitignore": ".venv\n", "pump.py": pump})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", j.root / ".venv"], check=True)
    library = next(j.root.glob(".venv/**/site-packages")) / "motors.py"
    library.write_text(motor := "class Motor:\n    def run(self):\n        pass\n")
    arguments = {"symbolId": "pump.py::Pump.run", "newName": "work"}
    assert "site-packages/motors.py" in j.refusal("rename", arguments)
    change = {"op": "signature", "path": "pump.py", "symbolName": "Pump.run", "newText": "n", "values": ["n=1"]}
    assert "overrides a member in site-packages/motors.py" in j.refusal("apply", edits=[change])
    assert "1 site in 1 file" in j.call("rename", arguments, force=True)
    assert library.read_text() == motor


def test_an_old_error_that_names_the_symbol_is_not_a_new_one(jade):
    j = jade({"fuel.py": FUEL, "trip.py": TRIP.replace("(7)", "()")})
    assert "no new errors · 1 older" in j.call("rename", BURN, newName="spend")


def test_a_dry_run_and_then_apply_on_earlier_edits(jade):
    j = jade({"fuel.py": FUEL, "trip.py": TRIP})
    before = j.files()
    reply = j.call("rename", BURN, newName="spend", dryRun=True)
    assert "+    return spend(7)" in reply and "checked: pyrefly · no new errors" in reply and j.files() == before
    edits = [
        {"op": "insert", "path": "fuel.py", "position": "start", "newText": "RATE = 2\n"},
        {"op": "create", "path": "tour/plan.py", "newText": "import fuel\n\nfuel.burn(1)\n"},
        {"op": "rename", **BURN, "newName": "spend"},
        {"op": "rename", "path": "fuel.py", "symbolName": "spend", "newName": "use"},
    ]
    assert "no new errors" in j.call("apply", edits=edits)
    assert j.read("tour/plan.py") == "import fuel\n\nfuel.use(1)\n"
    assert j.read("trip.py") == TRIP.replace("burn", "use")


def test_a_file_with_no_server_is_not_renamed_by_text(jade):
    j = jade({"run.sh": "burn() {\n  :\n}\nburn\n"}, tools="core+rename")
    assert "no language server" in j.refusal("rename", path="run.sh", symbolName="burn", newName="spend")


def test_move_updates_imports_or_says_that_it_did_not(jade):
    j = jade(
        {"pyproject.toml": "", "fuel.py": FUEL, "trip.py": TRIP + 'PATCHED = "fuel.burn"\n', "notes.txt": "fuel\n"}
    )
    reply = j.call("apply", edits=[{"op": "move", "path": "fuel.py", "to": "petrol.py"}])
    assert 'updated imports in 1 file\nleft in strings:\ntrip.py:6: PATCHED = "fuel.burn"\n' in reply
    assert "no new errors" in reply
    assert j.read("trip.py").startswith(TRIP.replace("fuel", "petrol")) and j.read("petrol.py") == FUEL
    assert "exists" in j.refusal("apply", edits=[{"op": "move", "path": "petrol.py", "to": "trip.py"}])
    j.call("apply", edits=[{"op": "move", "path": "notes.txt", "to": "docs/notes.txt"}])
    assert j.read("docs/notes.txt") == "fuel\n"


def test_references_are_exact_at_once_and_follow_outside_changes(jade):
    j = jade({"fuel.py": FUEL, "trip.py": TRIP, "wood.py": "def burn():\n    'Will burn.'\n"})
    assert j.call("references", BURN).split("\n") == [
        "2 uses in 1 file · exact · pyrefly · complete",
        "trip.py:1: from fuel import burn",
        "trip.py:5: return burn(7)  [in leg]",
        "matches not listed: 1 of other symbols with this name, 1 in comments and strings",
    ]
    j.write({"fuel.py": "\n\n" + FUEL, "trip.py": None, "tour.py": "import fuel as f\n\nLONG = f.burn(900)\n"})
    assert "1 use in 1 file · exact · pyrefly · complete\ntour.py:3: LONG" in j.call("references", BURN)


def test_references_through_a_re_export_in_json(jade):
    reply = json.loads(jade(PACKAGE, as_json=True).call("references", symbolId="src/car/parts.py::Wheel"))
    assert reply["unconfirmed"] == 0
    assert {(item["path"], item["line"]) for item in reply["items"]} >= {
        ("tests/test_car.py", 4),
        ("src/car/parts.py", 9),
    }


@pytest.mark.parametrize("line", [4, 6])
def test_both_branches_of_a_conditional_declaration_go_together(jade, line):
    files = {
        "fuel.py": 'import sys\n\nif sys.platform == "win32":\n    def burn(): ...\nelse:\n    def burn(): ...\n',
        "trip.py": "from fuel import burn\n\nburn()\n",
    }
    j = jade(files)
    j.call("rename", symbolId=f"fuel.py::burn@{line}", newName="spend")
    assert j.files() == replaced(files, "burn", "spend")


@pytest.mark.parametrize("path", ["fuel.py", "fuel.pyi"])
def test_a_module_and_its_stub_go_together(jade, path):
    files = {"fuel.py": FUEL, "fuel.pyi": "def burn(miles: int) -> int: ...\n", "trip.py": TRIP}
    j = jade(files)
    j.call("rename", symbolId=f"{path}::burn", newName="spend")
    assert j.files() == replaced(files, "burn", "spend")


def test_a_fallback_for_an_import_is_not_renamed_without_the_import(jade):
    fuel = "try:\n    from json import loads\nexcept ImportError:\n    def loads(s): ...\n"
    j = jade({"fuel.py": fuel, "trip.py": "from fuel import loads\n"})
    assert "fuel.py:2: from json import loads" in j.refusal("rename", symbolId="fuel.py::loads", newName="read")
    assert "1 unconfirmed" in j.call("references", symbolId="fuel.py::loads")


def test_a_line_with_a_sure_use_and_a_doubtful_match_is_listed_once(jade):
    user = "from fuel import burn\n\n\ndef go(car):\n    return burn() + car.burn()\n"
    j = jade({"fuel.py": "def burn():\n    return 1\n", "trip.py": user})
    assert j.call("references", symbolId="fuel.py::burn").split("\n") == [
        "2 uses in 1 file, 1 unconfirmed · exact · pyrefly · may be incomplete",
        "trip.py:1: from fuel import burn",
        "trip.py:5: return burn() + car.burn()  [partly unconfirmed; in go]",
    ]
