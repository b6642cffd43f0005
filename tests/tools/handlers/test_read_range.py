import hashlib
import json
import os

import pytest

FIVE = "one\ntwo\nthree\nfour\nfive\n"


def test_header_gives_range_revision_and_digest(jade):
    digest = hashlib.sha256(FIVE.encode()).hexdigest()[:12]
    assert jade({"n.txt": FIVE}).call("read_range", path="n.txt", lines="2-3") == (
        f"n.txt:2-3 of 5 · r1 · digest={digest}\ntwo\nthree"
    )


def test_every_spelling_of_a_range(jade):
    j = jade({"n.txt": FIVE})
    spellings = [{"lines": each} for each in ("4-5", "4,5", "4:5", "4..5", "4 5", "4-", "4-99", "L4-L5", [4, 5])]
    spellings += [{"startLine": 4}, {"start_line": "4", "endLine": 5}, {"path": "n.txt:4-5"}]
    for spelling in spellings:
        assert j.call("read_range", {"path": "n.txt", **spelling}).split("\n")[1:] == ["four", "five"], spelling
    assert j.call("read_range", path="n.txt", lines=2).split("\n")[1:] == ["two"]
    assert j.call("read_range", path="n.txt", endLine=1).split("\n")[1:] == ["one"]


@pytest.mark.parametrize(("lines", "cause"), [("9", "has 5 lines"), ("4-2", "ends before"), ("top", "not a range")])
def test_a_bad_range_is_refused(jade, lines, cause):
    assert cause in jade({"n.txt": FIVE}).refusal("read_range", path="n.txt", lines=lines)


def test_one_bad_range_fails_alone(jade):
    j = jade({"n.txt": FIVE})
    reply = j.call("read_range", ranges=[{"path": "gone.txt"}, {"path": "n.txt", "lines": "5"}])
    assert reply.startswith("not read: there is no file gone.txt") and reply.endswith("\nfive")
    assert "not read" in j.refusal("read_range", ranges=[{"path": "gone.txt"}, {"path": "../out"}])
    assert "limit is 20" in j.refusal("read_range", ranges=[{"path": "n.txt"}] * 21)


def test_what_is_not_a_text_file_is_refused(jade):
    j = jade({"pic.bin": b"\0\1\2", "folder/x": ""})
    os.mkfifo(j.root / "pipe")
    for path in ("pic.bin", "folder", "pipe", "/etc/hostname"):
        j.refusal("read_range", path=path)
    assert "required" in j.refusal("read_range")
    assert "folder/x is empty" in j.call("read_range", path="folder/x")


def test_a_guessed_encoding_is_announced(jade):
    j = jade({"old.py": b"def men\xfc():\n    pass\n"})
    for reply in (j.call("read_range", path="old.py"), j.call("find", query="menü"), j.call("outline", path="old.py")):
        assert "read as Windows-1252" in reply and "menü" in reply


def test_a_skeleton_keeps_all_but_bodies(jade):
    code = "import os\n\n\nclass Oven:\n    heat = 3\n\n    def bake(self):\n        a = 1\n        return a\n"
    j = jade({"oven.py": code, "oven.go": "package oven\n\n// Bake bakes.\nfunc Bake() {\n\tsecret()\n}\n"})
    assert j.call("read_range", path="oven.py", mode="skeleton").partition("\n")[2] == (
        "import os\n\n\nclass Oven:\n    heat = 3\n\n    def bake(self): ⋯ 8-9"
    )
    assert j.call("read_range", path="oven.go", mode="skeleton").endswith("// Bake bakes.\nfunc Bake() ⋯ 4-6")


def test_json_holds_the_same(jade):
    (item,) = json.loads(jade({"n.txt": FIVE}, as_json=True).call("read_range", path="n.txt", lines="2"))["items"]
    assert (item["path"], item["startLine"], item["endLine"], item["text"]) == ("n.txt", 2, 2, "two\n")
