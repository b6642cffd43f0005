"""Matching, and the bytes around an edit."""

import codecs
import os

import pytest

from jade_mcp import limits


def check(jade, before, after, tool="replace_text", path="notes.txt", **arguments):
    project = jade({path: before}, git=False)
    reply = project.call(tool, path=path, **arguments)
    assert project.bytes(path) == (after if isinstance(after, bytes) else after.encode())
    return reply


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("a\r\nb\r\nc\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\n"),
        ("a\nb\r\nc\n", "a\nb\nc\n", "a\nB\nc\n", "a\nB\r\nc\n"),
        ("a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"),
        ("a\r\r\nb\r\r\n", "a\nb", "a\nx\nb", "a\r\r\nx\r\r\nb\r\r\n"),
        ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
        ("a\r\nb\r\n", "\nb", "", "a\r\n"),
        ("a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"),
        ("// output encoding: latin1\né\n", "é", "ü", "// output encoding: latin1\nü\n"),
        ("# coding: ascii\né\n", "é", "ü", "# coding: ascii\nü\n"),
        ("„groß“ schön\n".encode("cp1252"), "schön", "für", "„groß“ für\n".encode("cp1252")),
        (b"\xc3\xa9\n\xe9\nA\nB\n", "\ufffd\nA\nB\n", "A\nB\n\ufffd\n", b"\xc3\xa9\nA\nB\n\xe9\n"),
        ("a\rb\n", "b", "c", "a\rc\n"),
        ("\ufeffa\n", "a", "b", "\ufeffb\n"),
        ("\ufeffa\n", "\ufeffa", "\ufeffb", "\ufeffb\n"),
        ("🙂 a\n", "a", r"$1 \g<0> \n", "🙂 $1 \\g<0> \\n\n"),
        (b"na\xefve \x8d\nv=1\n", "naïve", "naïf €", b"na\xeff \x80 \x8d\nv=1\n"),
        (b"\xc3\xa9 \xff v=1\n", "é \ufffd v=1", "é \ufffd v=2", b"\xc3\xa9 \xff v=2\n"),
        (b"# coding: koi8-r\n\xc4\xc1\n", "да", "нет", b"# coding: koi8-r\n\xce\xc5\xd4\n"),
        (
            codecs.BOM_UTF16_BE + "ü=1\r\n".encode("utf-16-be"),
            "1",
            "🙂",
            codecs.BOM_UTF16_BE + "ü=🙂\r\n".encode("utf-16-be"),
        ),
        ("a\n" + "z" * 300_000 + "\nb\n", "b\n", "c\n", "a\n" + "z" * 300_000 + "\nc\n"),
    ],
    ids=lambda value: repr(value[:14]),
)
def test_bytes_outside_the_edit_stay(jade, before, old, new, after):
    check(jade, before, after, oldText=old, newText=new)


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("all:\n\tld x.o\n", "    ld x.o", "    ld y.o\n    strip y", "all:\n\tld y.o\n\tstrip y\n"),
        (
            "\tif a {\n\t\tb\n\t}\n",
            "if a {\n  b\n}",
            "if a {\n  if c {\n    b\n  }\n}",
            "\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n",
        ),
        (
            "    a:\n        b\n",
            "a:\n  b\n",
            "a:\n  b\n  c:\n    d\n",
            "    a:\n        b\n        c:\n            d\n",
        ),
        ("a  \r\nb\r\n", "a\nb", "a\nc", "a  \r\nc\r\n"),
        ("  do f() {  \n    g(1); \n  }\n", "f() {\n    g(1", "h() {\n    g(2", "  do h() {\n    g(2); \n  }\n"),
        ("x\n  a", "    a\n", "    b\n", "x\n  b"),
    ],
)
def test_a_match_despite_indentation_is_announced_and_follows_the_file(jade, before, old, new, after):
    assert "matched despite other indentation" in check(jade, before, after, oldText=old, newText=new)


def test_matches_are_counted(jade):
    project = jade({"a.txt": "k\nv\nk\naaa\n  p\n  q\n\tp\n\tq\n"})
    edit = {"path": "a.txt", "newText": "j"}
    assert "2 times, at lines 1, 3" in project.refusal("replace_text", edit, oldText="k")
    assert "2 times, not 3" in project.refusal("replace_text", edit, oldText="k", count=3)
    assert "overlapping" in project.refusal("replace_text", edit, oldText="aa", count=2)
    assert "lines 5, 7" in project.refusal("replace_text", edit, oldText="p\nq")
    assert "empty" in project.refusal("replace_text", edit, oldText="")
    project.call("replace_text", edit, oldText="k", count=2)
    assert project.read("a.txt").startswith("j\nv\nj\n")


def test_a_miss_shows_the_first_differing_character(jade):
    reply = jade({"a.txt": "first\nit’s fine\n"}).refusal("replace_text", path="a.txt", oldText="it's fine", newText="")
    assert "line 2, column 3: the file has '’' (U+2019) where you sent \"'\"" in reply
    assert reply.endswith("\n2: it’s fine")


@pytest.mark.parametrize(
    ("before", "arguments", "after"),
    [
        ("a\r\n", {"text": "b"}, "a\r\nb\r\n"),
        ("a", {"text": "b\n"}, "a\nb\n"),
        ("a\r\nb", {"text": "c"}, "a\r\nb\r\nc"),
        ("a\nb\r", {"text": "c"}, "a\nb\r\nc"),
        ("k {\n}\n", {"text": "f {\n}", "anchor": "}", "position": "before"}, "k {\nf {\n}\n}\n"),
        ("", {"text": "a"}, "a\n"),
        ("\ufeffb\r\n", {"text": "a", "position": "start"}, "\ufeffa\r\nb\r\n"),
        ("one two\nend\n", {"text": "x", "anchor": "one"}, "one two\nx\nend\n"),
        ("a\none two\n", {"text": "x", "anchor": "two", "position": "before"}, "a\nx\none two\n"),
        ("a\nb\n", {"text": "x", "anchor": "\nb", "position": "before"}, "a\nx\nb\n"),
        ("a\nb\n", {"text": "a\nx\n", "anchor": "a"}, "a\nx\nb\n"),
        ("a\nb\n", {"text": "x\nb\n", "anchor": "b", "position": "before"}, "a\nx\nb\n"),
        ("a\nb\n", {"text": "ab\n", "anchor": "a"}, "a\nab\nb\n"),
        ("a\n\tb\n", {"text": "    c", "anchor": "    b"}, "a\n\tb\n\tc\n"),
    ],
)
def test_insert_lands_on_lines_of_its_own(jade, before, arguments, after):
    check(jade, before, after, "insert", **arguments)


@pytest.mark.parametrize(
    ("before", "content", "after"),
    [
        ("\ufeffa\r\nb\nc\r\n", "a\nb\nx\nc\n", "\ufeffa\r\nb\nx\nc\r\n"),
        ("a\r\nb", "x\nb\n", "x\r\nb"),
        ("a", "a\nb\n", "a\nb\n"),
        ("é\r\n".encode("utf-16"), "ü\n", "ü\r\n".encode("utf-16")),
    ],
)
def test_replace_file_keeps_the_form_of_the_file(jade, before, content, after):
    check(jade, before, after, "replace_file", content=content)


@pytest.mark.parametrize(
    ("before", "lines", "text", "after"),
    [
        ("a\r\nb\r\nc\r\n", (2, 2), "x\ny", "a\r\nx\r\ny\r\nc\r\n"),
        ("a\nb", (2, 2), "x\n", "a\nx"),
        ("a\r\nb", (2, 2), "", "a"),
        ("a\nb\nc\n", (1, 2), "", "c\n"),
    ],
)
def test_replace_range(jade, before, lines, text, after):
    project = jade({"a.txt": before}, git=False)
    edit = {"op": "replace_range", "path": "a.txt", "startLine": lines[0], "endLine": lines[1], "newText": text}
    project.call("apply", edits=[edit])
    assert project.read("a.txt") == after
    assert "no line 9" in project.refusal("apply", edits=[{**edit, "endLine": 9}])


def test_text_that_the_encoding_cannot_hold_is_refused(jade):
    project = jade({"a.xml": b'<?xml version="1.0" encoding="ISO-8859-1"?>\n<a>\xe0</a>\n', "b.txt": b"\xe0\n"})
    assert "U+20AC" in project.refusal("replace_text", path="a.xml", oldText="à", newText="€")
    assert "U+2603" in project.refusal("insert", path="b.txt", text="☃")
    assert "Windows-1252" in project.call("insert", path="b.txt", text="€")


def test_edits_that_would_change_the_meaning_of_other_bytes_are_refused(jade):
    project = jade({"a.rb": b"# coding: latin-1\nS = '\xe9'\n", "b.txt": b"\xc3\xa9 \xff\n"})
    assert "would be read as utf-8" in project.refusal("replace_text", path="a.rb", oldText="latin-1", newText="utf-8")
    assert "stray byte" in project.refusal("insert", path="b.txt", text="\ufffd")


def test_modes_and_links_survive_every_tool(jade):
    project = jade({"run.py": "def go():\n    return 1\n"})
    script = project.root / "run.py"
    script.chmod(0o750)
    os.link(script, project.root / "twin.py")
    os.symlink("run.py", project.root / "alias.py")
    project.call("replace_text", path="alias.py", oldText="1", newText="22")
    project.call("replace_symbol", symbolId="alias.py::go", newCode="def go():\n    return 3")
    project.call("insert", path="alias.py", text="X = 1")
    project.call("replace_file", path="alias.py", content="Y = 1\n")
    assert script.stat().st_mode & 0o777 == 0o750
    assert script.samefile(project.root / "twin.py") and (project.root / "alias.py").is_symlink()
    assert project.read("twin.py") == "Y = 1\n"
    both = [{"op": "insert", "path": name, "newText": name} for name in ("run.py", "twin.py")]
    assert "two names of one file" in project.refusal("apply", edits=both)


def test_deleting_a_link_leaves_its_target_and_can_be_undone(jade):
    project = jade({"real.txt": "kept\n"})
    os.symlink("real.txt", project.root / "link")
    before = project.files()
    project.call("delete_file", path="link")
    assert project.files() == {"real.txt": b"kept\n"}
    project.call("revert", checkpointId="r1")
    assert project.files() == before


def test_what_cannot_be_edited_is_refused(jade):
    project = jade({"locked.txt": "a\n", "dir/a.txt": "a\n"})
    (project.root / "locked.txt").chmod(0o444)
    assert "read-only" in project.refusal("insert", path="locked.txt", text="b")
    assert "read-only" in project.refusal("delete_file", path="locked.txt")
    assert "folder" in project.refusal("delete_file", path="dir")
    assert "never overwritten" in project.refusal("create_file", path="dir/a.txt", content="")
    assert "is a file" in project.refusal("create_file", path="dir/a.txt/b", content="")
    assert "create_file" in project.refusal("replace_file", path="new.txt", content="")
    for path in ("new/" + "x" * 300 + "/a.txt", "\ud800"):
        assert "not a path" in project.refusal("create_file", path=path, content="")
    clash = [{"op": "create", "path": path, "newText": ""} for path in ("d/b", "d")]
    assert "d is a folder" in project.refusal("apply", edits=clash)
    assert "NUL" in project.refusal("insert", path="dir/a.txt", text="\0")


def test_the_size_limit_at_its_edge(jade):
    full = b"a\n" + b"x" * (limits.FILE_BYTES - 3) + b"\n"
    project = jade({"full.txt": full, "over.txt": full + b"x"}, git=False)
    assert "32 MB" in project.refusal("read_range", path="over.txt")
    assert "32 MB" in project.refusal("replace_text", path="full.txt", oldText="a\n", newText="bb\n")
    project.call("replace_text", path="full.txt", oldText="a\n", newText="b\n")
    assert project.bytes("full.txt") == b"b" + full[1:]


def test_an_edit_that_changes_nothing_keeps_the_revision(jade):
    assert check(jade, "a\r\n", "a\r\n", oldText="a\n", newText="a\n") == "no change · still r1"


def test_only_lf_ends_a_line_and_reads_decode_as_edits_do(jade):
    project = jade({"a.txt": "p\u2028q\fr\x85\nkey\n", "w.txt": "\nkey é\r\n".encode("utf-16"), "b.txt": "\ufeffkey\n"})
    found = project.call("grep", query="key")
    assert all(line in found.split("\n") for line in ("a.txt:2: key", "w.txt:2: key é", "b.txt:1: key"))
    assert project.call("read_range", path="b.txt").endswith("\nkey")


def test_a_name_that_is_not_utf8_works_as_printed(jade):
    project = jade({"a.txt": ""})
    try:
        project.write("d\udce9j\udce0.txt", "needle\n")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    printed = project.call("grep", query="needle").split("\n")[1].partition(":")[0]
    project.call("replace_text", path=printed, oldText="needle", newText="pin")
    assert project.read("d\udce9j\udce0.txt") == "pin\n"
