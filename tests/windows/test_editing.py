"""Reading, searching, editing and undoing through the real server."""

import json
import os
import subprocess
import sys
import threading

from jade_mcp.platform.paths import for_system
from tests.support.project import make_project
from tests.support.stdio import PATIENT_COMMAND, StdioJade
from tests.workspace import crashing_commit

SHOP = {
    "shop/__init__.py": "",
    "shop/prices.py": "def total(cents: int) -> int:\r\n    return cents * 2\r\n",
    "shop/cart.py": "from shop.prices import total\n\n\ndef checkout() -> int:\n    return total(3)\n",
}


def test_reading_and_searching_with_either_slash_and_a_drive_letter(windows):
    project = windows({**SHOP, "notes/é 1.txt": "naïve total\n"})
    whole = str(project.root / "shop/prices.py")
    for path in ("shop/prices.py", r"shop\prices.py", r".\shop\..\shop\prices.py", whole, whole[0].lower() + whole[1:]):
        assert project.call("read_range", path=path).startswith("shop/prices.py")
    assert "shop/prices.py::total" in project.call("find", query="total")
    assert "notes/é 1.txt:1: naïve total" in project.call("grep", query="naïve")
    assert "cart.py" not in project.call("grep", query="total", path=".\\notes")
    assert project.call("grep", query="def", glob=r"shop\*.py", exclude=r"shop\cart.py").startswith("1 match")
    project.write("shop/late.txt", "just written\n")
    assert "shop/late.txt:1" in project.call("grep", query="just written")
    assert "watcher: portable\n" in project.call("capabilities") + "\n"
    for path in (r"..\outside.txt", r"C:\Windows\win.ini", r"\Windows\win.ini", "Q:/x"):
        assert "outside the root" in project.refusal("read_range", path=path)


def test_names_that_are_not_files_are_refused(windows):
    project = windows({"a.txt": "1\n"})
    for path in ("nul", "sub/CON.txt", "com1", "a.txt:stream", "a.txt.", "a.txt ", ".git./config", "a?.txt", "C:a.txt"):
        assert "cannot be a file's path" in project.refusal("create_file", path=path, content="x")
        assert "cannot be a file's path" in project.refusal("read_range", path=path)
    project.call("create_file", path="console.txt", content="x")


def test_a_rule_that_names_a_drive_protects_a_file(tmp_path, private_state):
    root = tmp_path.resolve() / "project"
    rule = f"Read(//{root.as_posix().replace(':', '')}/private/**)"
    settings = json.dumps({"permissions": {"deny": [rule]}})
    make_project(root, {".claude/settings.json": settings, "private/a.txt": "x", ".env": "KEY=1"}, git=False)
    with StdioJade(root, private_state, "--protect") as jade:
        for path in (r"PRIVATE\a.txt", ".ENV"):
            assert "is protected" in jade.answer("read_range", {"path": path})[0]


def test_edits_and_their_undo_keep_every_other_byte(windows):
    before = {
        "lf.txt": b"one\nold\n",
        "crlf.txt": b"\xef\xbb\xbfone\r\nold\r\n",
        "mixed.txt": b"one\r\n\x1a\nold",
        "wide.txt": "\ufeffone\r\nold\r\n".encode("utf-16-le"),
        "run.bat": b"rem old\r\n",
    }
    project = windows(before)
    edits = [{"op": "replace_text", "path": path, "oldText": "old", "newText": "new"} for path in before]
    project.call("apply", edits=[*edits, {"op": "create", "path": r"made\new.cmd", "newText": "a\nb\n"}])
    after = {path: data.replace(b"old", b"new").replace(b"o\0l\0d", b"n\0e\0w") for path, data in before.items()}
    assert project.files() == {**after, "made/new.cmd": b"a\nb\n"}
    assert "mixed.txt:3: new" in project.call("grep", query="new")
    assert project.call("revert", checkpointId="r1").startswith("r2 → r3")
    assert project.files() == before and not (project.root / "made").exists()


def test_a_long_path(windows):
    project, path = windows({"a.txt": ""}), "/".join(["folder" * 10] * 6) + "/deep.txt"
    project.call("create_file", path=path, content="far down\n")
    project.call("replace_text", path=path, oldText="far", newText="way")
    assert f"{path}:1: way down" in project.call("grep", query="way down")
    assert os.path.getsize(for_system(project.root / path)) == 9
    project.call("revert", checkpointId="r1")
    assert os.listdir(project.root) == ["a.txt"]


def test_a_file_that_is_open_elsewhere_is_waited_for_and_then_refused(windows):
    project = windows({"a.txt": "1\n", "b.txt": "1\n"})
    edits = [{"op": "replace_text", "path": path, "oldText": "1", "newText": "2"} for path in ("a.txt", "b.txt")]
    with open(project.root / "b.txt") as held:
        refusal = project.refusal("apply", edits=edits)
        assert "cannot write b.txt: another program has it open" in refusal and "no file changed" in refusal
        reply = project.client.start("apply", {"edits": edits})
        while project.read("a.txt") == "1\n" and not reply.done():
            threading.Event().wait(0.02)
        held.close()
    assert not reply.result(60)["result"]["isError"]
    assert project.files() == {"a.txt": b"2\n", "b.txt": b"2\n"}


def test_a_write_keeps_the_attributes(windows):
    import win32con
    import win32file

    project = windows({".hidden": "1\n"})
    file = str(project.root / ".hidden")
    win32file.SetFileAttributes(file, win32con.FILE_ATTRIBUTE_HIDDEN | win32con.FILE_ATTRIBUTE_SYSTEM)
    before = win32file.GetFileAttributes(file)
    project.call("replace_text", path=".hidden", oldText="1", newText="2")
    assert win32file.GetFileAttributes(file) == before and project.read(".hidden") == "2\n"


def test_type_errors_references_and_rename(tmp_path, private_state):
    root = make_project(tmp_path / "a shop é", SHOP, git=False)
    with StdioJade(root, private_state, command=PATIENT_COMMAND) as jade:
        change = {"path": "shop/prices.py", "oldText": "cents: int", "newText": "cents: int, tax: int"}
        reply = jade.answer("replace_text", change)[0]
        assert "checked: pyrefly · 1 new error" in reply and "shop/cart.py:5: Missing argument `tax`" in reply
        assert "no new errors" in jade.answer("revert", {"checkpointId": "r1"})[0]
        uses = jade.answer("references", {"path": r"shop\prices.py", "symbolName": "total"})[0]
        assert "exact" in uses and "shop/cart.py:5" in uses
        for old, new in (("total", "amount"), ("amount", "due")):
            reply, refused = jade.answer("rename", {"path": "shop/prices.py", "symbolName": old, "newName": new})
            assert not refused and "no new errors" in reply, reply
    assert all((root / path).read_bytes() == text.replace("total", "due").encode() for path, text in SHOP.items())


def test_a_commit_that_is_killed_is_rolled_back_by_another_server(windows):
    project = windows(crashing_commit.BEFORE)
    torn = 0
    for step in range(20, 60, 3):
        if subprocess.run([sys.executable, crashing_commit.__file__, project.root, str(step)]).returncode == 0:
            break
        torn += project.read("one.txt") == "one\n"
        assert "interrupted edit" in project.call("read_range", path="one.txt")
        assert project.files() == crashing_commit.BEFORE
    assert torn


def test_two_servers_take_turns(windows, served):
    first = windows({"a.txt": ""})
    second = served(root=first.root)
    lines = [(each, f"{name}{n}") for n in range(8) for name, each in (("a", first), ("b", second))]
    replies = [each.client.start("insert", {"path": "a.txt", "text": line}) for each, line in lines]
    assert not any(reply.result(120)["result"]["isError"] for reply in replies)
    assert sorted(first.read("a.txt").split()) == sorted(line for _, line in lines)
