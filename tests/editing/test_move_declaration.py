"""The op `move` with a symbol, through `apply` and a real server. Each language's own forms are in tests/languages."""

FILES = {
    "prices.py": "import math\n\n\ndef tax(net: int) -> int:\n    return math.ceil(net / 5)\n\n\nFEE = 1\n",
    "cart.py": "from prices import tax\n\nDUE = tax(10)\n",
}


def step(symbol="tax", to="levy.py", path="prices.py", **more):
    return {"op": "move", "path": path, "symbolName": symbol, "to": to, **more}


def test_a_move_is_previewed_checked_and_undone(jade):
    project = jade(FILES)
    before = project.files()
    assert "+from levy import tax" in project.call("apply", edits=[step()], dryRun=True)
    assert project.files() == before
    reply = project.call("apply", edits=[step()])
    assert "moved declaration tax to levy.py; updated 1 user" in reply
    assert "no new errors" in reply and "not checked" not in reply
    project.call("revert", checkpointId="r1")
    assert project.files() == before

    late = {"op": "create", "path": "late.py", "newText": "import prices\n\nprices.tax(1)\n"}
    wider = {"op": "replace_text", "path": "levy.py", "oldText": "net: int", "newText": "net: int, rate: int"}
    assert "2 new errors" in project.call("apply", edits=[late, step(), wider])
    assert project.read("late.py") == "import levy\n\nlevy.tax(1)\n"


def test_an_old_error_goes_along_and_a_new_one_is_refused(jade):
    broken = "def tax() -> int:\n    return 'none'\n"
    project = jade({"prices.py": broken, "b.py": "def g():\n    return tax()\n", "c.py": "tax = 1\n"})
    assert "no new errors · 1 older" in project.call("apply", edits=[step()])
    # In its new place, the name that it lacks means something that cannot be called.
    assert "would add 1 error (pyrefly)" in project.refusal("apply", edits=[step("g", "c.py", "b.py")])
    assert "1 new error" in project.call("apply", edits=[step("g", "c.py", "b.py", force=True)])


def test_bad_requests_are_refused(jade):
    project = jade(FILES | {"lib.rs": "fn tax() {}\n"})
    assert "did you mean tax" in project.refusal("apply", edits=[step("tux")])
    assert "already" in project.refusal("apply", edits=[step(to="prices.py")])
    assert "folder" in project.refusal("apply", edits=[step(to="lib/")])
    assert "language" in project.refusal("apply", edits=[step(to="levy.ts")])
    assert "no import can lead" in project.refusal("apply", edits=[step(to="sales-tax.py")])
    assert "no rules" in project.refusal("apply", edits=[step(path="lib.rs", to="levy.rs")])
