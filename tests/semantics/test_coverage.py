"""No reply vouches for code that was not seen, and none warns without cause. With the real pyrefly."""

import subprocess

import pytest

from jade_mcp import limits

FUEL = "def burn(miles: int) -> int:\n    return miles * 2\n"
TRIP = "from fuel import burn\n\n\ndef leg() -> int:\n    return burn(7)\n"
CAR = {"fuel.py": FUEL, "trip.py": TRIP}
BURN = {"path": "fuel.py", "symbolName": "burn"}
WIDER = {"path": "fuel.py", "oldText": "miles: int", "newText": "miles: int, load: int"}
OPTIONAL = {**WIDER, "newText": "miles: int, load: int = 0"}
GIT = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
TANK = "class Tank:\n    def fill(self, litres):\n        pass\n"
FILL = {"path": "tank.py", "oldText": "litres", "newText": "litres, grade"}


def first_line(reply):
    return reply.partition("\n")[0]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", '[project.scripts]\ngo = "fuel:burn"\n'),
        ("run.sh", "echo\npython -c 'import fuel; fuel.burn(1)'\n"),
        ("page.html", "<p>\n{{ fuel.burn }}</p>\n"),
        ("fast.pyx", "\nfrom fuel import burn\n"),
    ],
)
def test_a_use_in_another_language_is_named(jade, path, text):
    j = jade({**CAR, path: text})
    reply = j.call("references", BURN)
    assert first_line(reply).endswith("1 unconfirmed · exact · pyrefly · may be incomplete") and f"{path}:2: " in reply
    assert f"no new errors in what was checked\nnot checked: {path}:2 (" in j.call("replace_text", OPTIONAL)
    reply = j.call("rename", BURN, newName="spend")
    assert f"left in other languages:\n{path}:2: " in reply and f"not checked: {path}:2 (may still use burn)" in reply


def test_mere_words_raise_no_warning(jade):
    words = {
        "CHANGES.md": "fuel.burn() is new.\n",
        "ci.yml": "name: burn\n",
        "site.css": ".burn { color: red }\n",
        "fire.js": "// fuel.burn()\nfunction burn() {}\nburn();\n",
        "log.py": 'KINDS = {"burn": 1}\nprint(KINDS["burn"], "we burn it")\n',
    }
    j = jade(CAR | words)
    assert first_line(j.call("references", BURN)) == "2 uses in 1 file · exact · pyrefly · complete"
    note = {"op": "insert", "path": "CHANGES.md", "newText": "More.\n"}
    assert "not checked" not in j.call("apply", edits=[{"op": "replace_text", **OPTIONAL}, note])
    assert j.call("trace", path="fuel.py").startswith("fuel.py · 1 dependent · structural · imports · complete")
    assert "not checked" not in j.call("rename", BURN, newName="spend")


def test_a_file_that_is_too_big_is_named_by_every_tool(jade, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    j = jade({**CAR, "huge.py": TRIP + "#" * 1000, "film.txt": "x" * 2000})
    for reply in (j.call("references", BURN), j.call("trace", path="fuel.py"), j.call("diagnostics", path=".")):
        assert "may be incomplete" in first_line(reply) and "huge.py (" in reply and "film" not in reply
    assert "not checked: huge.py (too big)" in j.call("rename", BURN, newName="spend")
    assert "not checked" not in j.call("replace_text", path="fuel.py", oldText="* 2", newText="* 3")
    j.write("trip.py", None)
    assert "no file mentions" not in j.call("delete_symbol", symbolId="fuel.py::spend")


def test_a_folder_outside_a_sparse_checkout_is_named(jade):
    j = jade({**CAR, "far/tour.py": TRIP})
    j.git("sparse-checkout", "set", "near")
    reply = j.call("references", BURN)
    assert "may be incomplete" in first_line(reply) and "unverified: far/" in reply
    assert "not checked: far/" in j.call("replace_text", OPTIONAL)


def test_a_call_on_a_value_of_unknown_type_is_not_called_clean(jade):
    j = jade({"tank.py": TANK, "stop.py": "def stop(tank):\n    # tank.fill(0)\n    tank.fill(5)\n"})
    assert "not checked: stop.py:3 (may use what changed; pyrefly cannot tell)" in j.call("replace_text", FILL)
    assert "not checked" not in j.call("replace_text", path="tank.py", oldText="pass", newText="print(1)")


def test_a_caller_in_a_project_whose_imports_do_not_resolve_is_named(jade):
    j = jade({"a/pyproject.toml": "", "a/src/fuel.py": FUEL, "b/pyproject.toml": "", "b/trip.py": TRIP})
    reply = j.call("replace_text", WIDER, path="a/src/fuel.py")
    assert "b/trip.py:" in reply and "· no new errors\n" not in reply + "\n"


def test_code_for_another_system_is_not_called_clean(jade):
    other = 'import sys\n\nfrom fuel import burn\n\nif sys.platform == "os2":\n    burn(1)\n'
    reply = jade({"fuel.py": FUEL, "other.py": other}).call("replace_text", WIDER)
    assert "other.py:6" in reply


def test_a_language_with_no_server_names_the_callers(jade):
    j = jade({"lib.sh": "burn() {\n  :\n}\n", "run.sh": ". ./lib.sh\nburn\n"})
    assert "not checked" not in j.call("replace_text", path="lib.sh", oldText=":", newText="true")
    assert "not checked: run.sh (" in j.call("replace_text", path="lib.sh", oldText="burn", newText="spend")


def test_a_few_callers_past_the_limit_are_checked_and_more_are_named(jade, monkeypatch):
    monkeypatch.setattr(limits, "CALLER_FILES_CHECKED", 2)
    j = jade({"fuel.py": FUEL} | {f"trip{n}.py": TRIP for n in range(3)})
    assert j.call("replace_text", OPTIONAL).endswith("no new errors\nchecked 3 other files that may use what changed")
    j.write("trip3.py", TRIP)
    reply = j.call("replace_text", path="fuel.py", oldText="= 0", newText="= 1")
    assert "not checked: trip2.py, trip3.py (may use what changed; the nearest 2 of 4 were checked)" in reply


@pytest.mark.parametrize("how", ["edit", "restart", "outside", "no git"])
def test_diagnostics_with_no_path_sees_the_callers_that_broke(jade, how):
    files = {"fuel.py": FUEL} | {f"trip{n}.py": TRIP + "print(always_wrong)\n" for n in range(13)}
    j = jade(files, git=how != "no git")
    if how == "outside":
        j.write("fuel.py", FUEL.replace(WIDER["oldText"], WIDER["newText"]))
    else:
        j.call("replace_text", WIDER)
    if how == "restart":
        j.restart()
    reply = j.call("diagnostics")
    assert reply.startswith("13 errors in 14 files (1 changed, 13 that may use what changed)")
    assert "trip12.py:5: Missing" in reply and "always_wrong" not in reply


def test_diagnostics_with_no_path_sees_the_users_of_a_deleted_file(jade):
    j = jade(CAR)
    j.write("fuel.py", None)
    assert "\ntrip.py:1: " in j.call("diagnostics")


def test_a_merge_conflict_is_one_problem(jade):
    j = jade(CAR)
    for branch, factor in ((["-b", "other"], "3"), (["-"], "4")):
        j.git("checkout", *branch)
        j.write("fuel.py", FUEL.replace("2", factor))
        j.git("commit", "-am", factor)
    assert "CONFLICT" in subprocess.run([*GIT, "merge", "other"], cwd=j.root, capture_output=True, text=True).stdout
    reply = j.call("diagnostics")
    assert reply.startswith("1 error in fuel.py") and "fuel.py:2: merge conflict" in reply
    reply = j.call("insert", path="fuel.py", text="RATE = 1\n", position="start")
    assert "1 older" in reply and "until the merge conflict is resolved" in reply


def test_trace_names_who_loads_a_file_without_importing_it(jade):
    files = {
        "car/__init__.py": "",
        "car/fuel.py": FUEL,
        "load.py": 'import importlib\nimportlib.import_module("car.fuel")\n',
    }
    reply = jade({**files, "Makefile": "go:\n\tpython car/fuel.py\n"}).call("trace", path="car/fuel.py")
    assert "may be incomplete" in first_line(reply) and "Makefile:2, load.py:2 (names it" in reply


def test_a_definition_in_build_output_is_not_another_symbol(jade):
    j = jade({".gitignore": "built\n", "fuel.py": FUEL, "trip.py": TRIP.replace("from fuel", "from built.fuel")})
    j.write("built/fuel.py", FUEL)
    assert first_line(j.call("references", BURN)).startswith("0 uses, 2 unconfirmed")
    assert "not checked: trip.py:1,5 (" in j.call("replace_text", WIDER)


def test_references_and_rename_start_from_an_import(jade):
    j = jade(CAR)
    assert j.call("references", symbolId="trip.py::burn").startswith("fuel.py::burn · 2 uses")
    j.call("rename", symbolId="trip.py::burn", newName="spend")
    assert j.read("fuel.py") == FUEL.replace("burn", "spend")


def test_a_backup_is_not_taken_for_the_module(jade):
    assert "trip.py" not in jade({**CAR, "fuel.py.old": FUEL}).call("delete_file", path="fuel.py.old")


def test_an_old_error_that_names_a_moved_module_is_not_new(jade):
    j = jade({"pyproject.toml": "", "tank.py": TANK, "stop.py": "from tank import Tank\n\nTank().fill()\n"})
    reply = j.call("apply", edits=[{"op": "move", "path": "tank.py", "to": "can.py"}])
    assert "no new errors · 1 older" in reply and "deleted" not in reply


def test_the_importers_of_a_data_file_that_lost_a_key_are_named(jade):
    importer = 'import rates from "./rates.json"\nrates.{}\n'
    j = jade({"rates.json": '{"vat": 1, "fee": 2}\n', "a.ts": importer.format("vat"), "b.ts": importer.format("fee")})
    assert "a.ts" not in j.call("replace_text", path="rates.json", oldText="1", newText="3")
    for reply in j.call("replace_text", path="rates.json", oldText="vat", newText="tax"), j.call("diagnostics"):
        assert "a.ts (imports rates.json" in reply and "b.ts" not in reply
