"""A check that outlasts an edit's wait is finished in the background, and told once."""

import pytest

from jade_mcp import limits
from jade_mcp.languages.rust.adapter import CargoAdapter
from tests.support.stdio import until

SHOP = {
    "price.py": "def price(count):\n    return count\n\n\nold\n",
    "cart.py": "from price import price\n\nprice(1)\n",
}
MANIFEST = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
CRATE = {"Cargo.toml": MANIFEST, ".gitignore": "Cargo.lock\n", "src/lib.rs": "pub fn price() -> u32 {\n    1\n}\n"}


@pytest.fixture
def hasty(jade, monkeypatch):
    monkeypatch.setattr(limits, "DIAGNOSTICS_WAIT_SECONDS", 0)

    def opened(files):
        project = jade(files)
        project.session.warm()
        return project

    return opened


def late_reply(project, *earlier):
    replies = list(earlier)
    until(lambda: replies.append(project.call("workspace_tree")) or any("late check" in each for each in replies))
    [reply] = (each for each in replies if "late check" in each)
    return reply[reply.index("late check") :]


def test_a_late_result_comes_once_with_the_new_errors_alone(hasty):
    project = hasty(SHOP)
    reply = project.call("replace_text", path="price.py", oldText="(count)", newText="(count, tax)")
    assert "not checked" in reply and "a later reply will have its result" in reply
    reply = late_reply(project)
    assert reply.startswith("late check of price.py since r1: pyrefly · 1 new error\ncart.py:3: Missing argument `tax`")
    assert "late check" not in project.call("workspace_tree")


def test_a_check_that_ends_during_the_tests_is_in_their_reply(hasty, monkeypatch):
    monkeypatch.setattr(limits, "LATE_CHECK_GRACE_SECONDS", 120)
    project = hasty({**SHOP, "test_it.py": "def test_it():\n    assert True\n"})
    edit = {"op": "replace_text", "path": "price.py", "oldText": "(count)", "newText": "(count, tax)"}
    reply = project.call("apply", edits=[edit], tests=["test_it.py"])
    assert "tests: pass" in reply and "checked: pyrefly · 1 new error" in reply
    assert not any(words in reply for words in ("not checked", "late check", "a later reply"))
    assert "late check" not in project.call("workspace_tree")


def test_a_late_result_in_an_edits_own_reply_keeps_the_doubts_of_its_plan(hasty, monkeypatch):
    monkeypatch.setattr(limits, "LATE_CHECK_GRACE_SECONDS", 120)
    files = {"till.py": "def ring(): ...\n", "loose.py": "def use(thing):\n    getattr(thing, 'ring')()\n"}
    project = hasty({**files, "test_it.py": "def test_it():\n    assert True\n"})
    edit = {"op": "rename", "path": "till.py", "symbolName": "ring", "newName": "chime"}
    reply = project.call("apply", edits=[edit], tests=["test_it.py"])
    assert (
        "checked: pyrefly · no new errors in what was checked\nnot checked: loose.py:2 (may still use ring)\n" in reply
    )


def test_a_late_result_is_of_the_files_as_they_are_by_then(hasty, monkeypatch):
    project = hasty({**SHOP, "undone.py": "X = 1\n"})
    with monkeypatch.context() as held:
        held.setattr(project.worktree, "follow_up", lambda: None)
        project.call("replace_text", path="price.py", oldText="return count", newText="return mistake")
        project.call("replace_text", path="price.py", oldText="mistake", newText="2 * count")
        project.call("replace_text", path="undone.py", oldText="1", newText="mistake")
        project.call("revert", checkpointId="r3")
    assert late_reply(project).partition("\n")[0] == "late check of price.py since r1: pyrefly · no new errors"


@pytest.mark.parametrize(
    ("files", "starts"),
    [
        ({}, True),
        ({"Cargo.toml": MANIFEST + 'build = false\n[dependencies]\nproc-macro2 = "1"\n'}, True),
        ({".gitignore": "", "Cargo.lock": ""}, True),
        ({".gitignore": ""}, False),
        ({"build.rs": ""}, False),
        ({"Cargo.toml": MANIFEST + 'build = "make.rs"\n'}, False),
        ({"macros/Cargo.toml": "[lib]\nproc-macro = true\n"}, False),
        ({"Cargo.toml": MANIFEST + '[dependencies]\nother = { git = "../other" }\n'}, False),
        ({".cargo/config.toml": ""}, False),
        ({"rust-toolchain.toml": '[toolchain]\npath = "tools"\n'}, False),
    ],
)
def test_a_read_starts_no_build_that_runs_the_repositorys_code_or_adds_a_file(jade, files, starts):
    assert CargoAdapter.may_start_unasked(jade({**CRATE, **files}).worktree.workspace, "") is starts


@pytest.mark.conformance
def test_reading_rust_readies_the_first_edits_check(served):
    project = served(CRATE)
    project.call("read_range", path="src/lib.rs")
    until(lambda: "rust-analyzer ready" in project.call("capabilities"))
    assert not project.git("status", "--short")


@pytest.mark.conformance
def test_a_late_result_has_what_only_the_build_finds(hasty):
    project = hasty(CRATE)
    moved = "let name = String::new();\n    drop(name);\n    name.len() as u32"
    project.call("replace_text", path="src/lib.rs", oldText="1", newText=moved)
    reply = late_reply(project)
    assert "src/lib.rs:4: borrow of moved value" in reply and "no new errors\n" not in reply


@pytest.mark.conformance
def test_modules_share_one_gopls_and_each_is_checked(jade, monkeypatch):
    monkeypatch.setattr(limits, "DIAGNOSTICS_WAIT_SECONDS", 60)
    files, names = {}, ("east", "west", "east/inner")
    for name in names:
        files[f"{name}/go.mod"] = f"module example.com/{name}\n\ngo 1.21\n"
        files[f"{name}/fuel/fuel.go"] = "package fuel\n\nfunc Burn() int {\n\treturn 2\n}\n"
        files[f"{name}/trip.go"] = f'package trip\n\nimport "example.com/{name}/fuel"\n\nvar Leg = fuel.Burn()\n'
    project = jade(files)
    for name in names:
        uses = project.call("references", path=f"{name}/fuel/fuel.go", symbolName="Burn")
        assert "1 use in 1 file · exact · gopls · complete" in uses and f"\n{name}/trip.go:5" in uses
        reply = project.call("replace_text", path=f"{name}/fuel/fuel.go", oldText="Burn()", newText="Burn(int)")
        assert f"1 new error\n{name}/trip.go:5: not enough arguments" in reply
        project.call("revert", checkpointId="r1")
    assert project.worktree.editing.pool.describe("go") == "gopls ready"
