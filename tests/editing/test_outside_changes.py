"""Changes that someone else makes: they are seen at once, and never destroyed unseen."""

import os

import pytest

TWO = "def first\n  1\nend\n\ndef second\n  2\nend\n"
REWRITE_FIRST = ("replace_symbol", {"symbolId": "a.rb::first", "newCode": "def first\n  0\nend"})


def lines(first, last, text):
    edit = {"op": "replace_range", "path": "a.rb", "startLine": first, "endLine": last, "newText": text}
    return "apply", {"edits": [edit]}


@pytest.fixture
def project(jade):
    opened = jade({"a.rb": TWO})
    opened.call("read_range", path="a.rb")
    return opened


@pytest.mark.parametrize(
    "edit",
    [
        REWRITE_FIRST,
        lines(2, 2, "  0"),
        ("delete_symbol", {"symbolId": "a.rb::first"}),
        ("replace_file", {"path": "a.rb", "content": "\n"}),
        ("delete_file", {"path": "a.rb"}),
    ],
    ids=lambda edit: edit[0],
)
def test_destroying_an_unseen_change_is_refused_once(project, edit):
    project.write("a.rb", TWO.replace("1", "1 + theirs"))
    assert "-  1\n+  1 + theirs" in project.refusal(*edit)
    assert project.call(*edit).startswith("r2 → r3")


def test_a_change_elsewhere_is_kept_and_still_guarded(project):
    project.write("a.rb", "X = 5\n\n" + TWO.replace("2", "22"))
    project.call(*REWRITE_FIRST)
    assert project.read("a.rb") == "X = 5\n\n" + TWO.replace("2", "22").replace("1", "0")
    assert "+  22" in project.refusal("delete_symbol", symbolId="a.rb::second")


def test_reading_another_part_does_not_count_as_seeing_the_change(project):
    project.write("a.rb", TWO.replace("1", "11"))
    project.call("find", query="second")
    assert "+  11" in project.refusal(*REWRITE_FIRST)


def test_reading_the_change_lifts_the_guard(project):
    project.write("a.rb", TWO.replace("1", "11"))
    project.call("find", query="first")
    project.call(*REWRITE_FIRST)


def test_line_numbers_that_moved_are_refused_unless_read_again(jade):
    for read_again in (False, True):
        project = jade({"a.rb": TWO})
        project.call("read_range", path="a.rb")
        project.write("a.rb", "# top\n" + TWO)
        if read_again:
            project.call("read_range", path="a.rb", lines="6-8")
            project.call(*lines(7, 7, "  9"))
            assert project.read("a.rb") == "# top\n" + TWO.replace("2", "9")
        else:
            assert "+# top" in project.refusal(*lines(6, 6, "  9"))


def test_earlier_edits_of_one_apply_are_not_taken_for_outside_changes(project):
    project.write("a.rb", TWO.replace("2", "22"))
    grow = {"op": "insert", "path": "a.rb", "newText": "# a\n# b\n# c\n# d\n", "position": "start"}
    drop = {"op": "delete_symbol", "path": "a.rb"}
    assert "+  22" in project.refusal("apply", edits=[grow, {**drop, "symbolName": "second"}])
    project.call("apply", edits=[grow, {**drop, "symbolName": "first"}])


def test_a_move_does_not_slip_past_the_guard(project):
    project.write("a.rb", TWO.replace("2", "22"))
    edits = [
        {"op": "move", "path": "a.rb", "to": "b.rb"},
        {"op": "delete_symbol", "path": "b.rb", "symbolName": "second"},
    ]
    assert "+  22" in project.refusal("apply", edits=edits)


def test_a_change_that_keeps_size_and_time_is_seen(project):
    file = project.root / "a.rb"
    project.call("grep", query="first")
    old = file.stat()
    project.write("a.rb", TWO.replace("first", "fresh"))
    os.utime(file, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert "a.rb:1: def fresh" in project.call("grep", query="def f")
    assert "r2" in project.call("read_range", path="a.rb").split("\n")[0]


@pytest.mark.parametrize("listed_first", [False, True])
def test_the_revision_moves_for_files_that_were_read_even_ignored_ones(jade, listed_first):
    project = jade({".gitignore": "local.txt\n", "local.txt": "1\n", "unread.txt": "1\n", "b.txt": ""})
    if listed_first:
        project.call("grep", query="1")
    project.call("read_range", path="local.txt")
    project.write({"unread.txt": "2\n"})
    assert project.call("checkpoint").startswith("cp-1 · r1")
    project.write({"local.txt": "22\n"})
    assert "Changed since: local.txt" in project.refusal("insert", path="b.txt", text="x", expectedRevision="r1")


def test_a_change_while_no_server_ran_moves_the_revision(project):
    project.close()
    project.write("a.rb", None)
    project.restart()
    assert "r2 outside · a.rb" in project.call("events")


def test_a_checkout_is_seen_by_the_next_call(project):
    project.call("find", query="first")
    project.git("checkout", "-qb", "other")
    project.write({"a.rb": None, "lib/new/b.rb": "def first\n  77\nend\n"})
    project.git("add", "-A")
    project.git("commit", "-qm", "Move")
    assert "77" in project.call("find", query="first")
    project.git("checkout", "-q", "main")
    assert "77" not in project.call("find", query="first")
