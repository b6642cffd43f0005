"""A file system that ignores case or Unicode form gives one file several spellings. Jade uses the one on disk."""

import os
import unicodedata

import pytest

from jade_mcp.platform import spelling
from jade_mcp.workspace.disk import Change, read_state
from tests.workspace.crashing_commit import fault_at

COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "café") for form in ("NFC", "NFD"))


@pytest.fixture
def folding(jade, tmp_path):
    (tmp_path / "probe").touch()
    if not (tmp_path / "PROBE").exists():
        pytest.skip("needs a file system that ignores case (make test-wine has one)")
    return lambda files: jade(files, git=False)


def move(path, to):
    return {"op": "move", "path": path, "to": to}


def test_a_name_in_the_other_unicode_form_is_respelt(tmp_path, monkeypatch):
    """The file system is told to find either form, as a Mac's does."""
    (tmp_path / DECOMPOSED).mkdir()
    (tmp_path / DECOMPOSED / "Menu.txt").touch()
    lexists = os.path.lexists
    monkeypatch.setattr(os.path, "lexists", lambda path: lexists(unicodedata.normalize("NFD", path)))
    names = spelling.NameRules(tmp_path, ignores_case=False, ignores_form=True)
    assert names.on_disk(f"{COMPOSED}/Menu.txt") == f"{DECOMPOSED}/Menu.txt"
    assert names.on_disk(f"{COMPOSED}/new/{COMPOSED}") == f"{DECOMPOSED}/new/{COMPOSED}"
    assert names.same(COMPOSED, DECOMPOSED) and not names.same("a", "A")


def test_where_case_counts_two_spellings_are_two_files(jade):
    project = jade({"a.txt": "small\n"}, git=False)
    if (project.root / "A.TXT").exists():
        pytest.skip("this file system ignores case")
    project.call("create_file", path="A.txt", content="big\n")
    assert project.files() == {"a.txt": b"small\n", "A.txt": b"big\n"}


def test_two_spellings_have_one_key(folding):
    project = folding({"Docs/Notes.txt": "one\ntwo\n"})
    assert project.call("read_range", path="docs/NOTES.TXT").startswith("Docs/Notes.txt")
    assert project.call("read_range", path=str(project.root / "docs/notes.txt").upper()).startswith("Docs/Notes.txt")
    project.call("replace_text", path="DOCS/notes.txt", oldText="one", newText="1")
    project.call("replace_text", path="docs/Notes.txt", oldText="two", newText="2")
    project.call("create_file", path="docs/more.txt", content="2\n")
    assert project.files() == {"Docs/Notes.txt": b"1\n2\n", "Docs/more.txt": b"2\n"}
    assert {entry.path for entry in project.worktree.workspace.journal.entries(0)} == set(project.files())
    assert project.worktree.workspace.files.paths() == ["Docs/Notes.txt", "Docs/more.txt"]
    project.call("revert", checkpointId="r1")
    assert project.files() == {"Docs/Notes.txt": b"one\ntwo\n"}


def test_the_staleness_guard_knows_both_spellings(folding):
    project = folding({"Notes.txt": "one\ntwo\n"})
    project.call("read_range", path="notes.txt")
    project.write("NOTES.txt", "zero\none\ntwo\n")
    project.refusal("replace_range", path="NOTES.TXT", startLine=1, endLine=1, newCode="1")


def test_two_spellings_of_the_root_share_a_journal(folding, jade):
    project = folding({"a.txt": "1\n"})
    project.call("replace_text", path="a.txt", oldText="1", newText="2")
    jade(root=project.root.with_name(project.root.name.upper())).call("revert", checkpointId="r1", force=True)
    assert project.read("a.txt") == "1\n"


def test_no_spelling_makes_a_second_file_over_the_first(folding):
    project = folding({"a.txt": "mine\n"})
    assert "a.txt exists" in project.refusal("create_file", path="A.TXT", content="x")
    twice = [{"op": "create", "path": path, "newText": path} for path in ("b.txt", "B.txt")]
    assert "b.txt exists" in project.refusal("apply", edits=twice)
    apart = [{"op": "create", "path": path, "newText": path} for path in ("new/c.txt", "NEW/d.txt")]
    assert "one name on this file system" in project.refusal("apply", edits=apart)
    project.call("delete_file", path="a.txt")
    project.write("A.txt", "someone else's\n")
    assert "one name on this file system" in project.refusal("revert", checkpointId="r1", force=True)


def test_git_is_protected_in_any_case(folding):
    project = folding({".git/config": "[core]\n", "a.txt": ""})
    for path in (".GIT/config", ".Git/hooks/pre-commit", "GIT~1/hooks/x"):
        assert "under .git" in project.refusal("apply", edits=[{"op": "create", "path": path, "newText": "x"}])
    assert "under .git" in project.refusal("replace_text", path=".GIT/CONFIG", oldText="core", newText="x")
    assert project.read(".git/config") == "[core]\n"


def test_a_move_that_changes_only_case(folding):
    before = {"Shapes.py": b"SIDES = 4\r\n", "main.py": b"from Shapes import SIDES\r\n"}
    project = folding(before)
    edit = {"op": "replace_text", "path": "shapes.py", "oldText": "4", "newText": "5"}
    assert "no new errors" in project.call("apply", edits=[move("Shapes.py", "shapes.py"), edit])
    assert project.files() == {"shapes.py": b"SIDES = 5\r\n", "main.py": b"from shapes import SIDES\r\n"}
    assert project.worktree.workspace.files.paths() == ["main.py", "shapes.py"]
    project.call("revert", checkpointId="r1")
    assert project.files() == before


def test_a_folder_that_changes_only_case(folding):
    before = {".gitignore": b"*.log\n", "Docs/a.txt": b"a", "Docs/Deep/b.txt": b"b", "Docs/run.log": b"ignored"}
    project = folding(before)
    project.call("apply", edits=[move("Docs", "docs")])
    assert project.files() == {path.replace("Docs", "docs"): data for path, data in before.items()}
    project.call("revert", checkpointId="r1")
    assert project.files() == before


def test_a_change_of_case_from_outside_leaves_one_file_in_the_index(folding):
    project = folding({"a.txt": "needle\n"})
    assert "a.txt:1" in project.call("grep", query="needle")
    (project.root / "a.txt").rename(project.root / "between").rename(project.root / "A.txt")
    found = project.call("grep", query="needle")
    assert "A.txt:1" in found and "a.txt" not in found


def test_a_change_of_case_that_fails_at_any_step_is_rolled_back(folding):
    before = {"Docs/a.txt": b"a", "Docs/b.txt": b"b"}
    project = folding(before)
    workspace = project.worktree.workspace
    workspace.catch_up()
    states = {path: read_state(workspace.root, path) for path in before}
    changes = [Change(path.lower(), None, state) for path, state in states.items()]
    changes += [Change(path, state, None) for path, state in states.items()]

    def fail(name):
        raise OSError(5, "Input/output error")

    for step in range(2, 100):
        try:
            with fault_at(step, fail):
                workspace.commit(changes, "test")
            break
        except Exception as error:
            assert "rolled back" in str(error) and project.files() == before, f"step {step}"
    assert step > 10 and project.files() == {"docs/a.txt": b"a", "docs/b.txt": b"b"}
