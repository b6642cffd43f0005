"""A checkout that others work in, replace, or whose state they delete."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.project import make_project
from tests.support.stdio import until


def test_an_agent_is_told_once_that_another_undid_its_edit(jade):
    mine = jade({"a.txt": "1\n", "b.txt": "1\n"})
    other = jade(root=mine.root)
    mine.call("replace_text", path="a.txt", oldText="1", newText="2")
    other.call("replace_text", path="a.txt", oldText="2", newText="2 and 3")
    assert "undid" not in mine.call("read_range", path="b.txt")

    other.call("revert", checkpointId="r1", force=True)
    assert "Another agent undid your edits to a.txt; r3 has them." in mine.call("read_range", path="b.txt")
    assert "undid" not in mine.call("read_range", path="b.txt") + other.call("read_range", path="b.txt")


def test_line_one_of_a_verdict_names_a_file_that_changed_during_it(jade):
    recipe = "build:\n\ttouch ../begun report; until [ -e ../go ]; do sleep 0.02; done\n"
    project = jade({"Makefile": recipe, "a.txt": "1\n"})
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(project.call, "check")
        until((project.root / "../begun").exists)
        project.call("replace_text", path="a.txt", oldText="1", newText="2")
        project.write("../go")
    assert reply.result().partition("\n")[0].endswith(" · a.txt changed while it ran")
    assert "while it ran" not in project.call("check")


@pytest.mark.parametrize("way", ["moved", "deleted"])
def test_a_root_that_is_swapped_for_another_is_followed_at_once(jade, way):
    project = jade({"a.py": "old = 1\n"})
    assert "a.py:1" in project.call("grep", query="old")
    assert "no new errors" in project.call("insert", path="a.py", text="x = 1\n")
    if way == "moved":
        project.root.rename(project.root.with_name("aside"))
    else:
        shutil.rmtree(project.root)
    make_project(project.root, {"b.py": "fresh = 1\n"})

    assert "b.py:1" in project.call("grep", query="fresh") and "a.py" not in project.call("grep", query="old")
    project.write("c.py", "later = 1\n")
    assert "c.py:1" in project.call("grep", query="later")
    assert "1 new error" in project.call("insert", path="b.py", text="y = absent\n")


def test_a_deleted_state_folder_is_reported_once_and_checks_go_on(jade):
    project = jade({"a.py": "x = 1\ny = 1\n"})
    project.call("replace_text", path="a.py", oldText="x = 1", newText="x = 2")
    shutil.rmtree(project.state)

    reply = project.call("replace_text", path="a.py", oldText="y = 1", newText="y = absent")
    assert "history is lost" in reply and "checked: pyrefly · 1 new error" in reply
    assert "history is lost" not in project.call("run", command="echo z = 1 >> a.py")
    project.call("revert", checkpointId="r1")
    assert project.read("a.py") == "x = 2\ny = 1\n"
