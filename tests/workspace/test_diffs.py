from hypothesis import given
from hypothesis import strategies as st

from jade_mcp.workspace.diffs import TextDiff

TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "c\n", "\n", "\n"]), max_size=14).map("".join)


@given(TEXTS, TEXTS)
def test_the_hunks_turn_the_old_text_into_the_new(before, after):
    diff = TextDiff(before, after)
    lines = list(diff.old)
    for hunk in reversed(diff.hunks):
        lines[hunk.old_start : hunk.old_end] = diff.new[hunk.new_start : hunk.new_end]
    assert "".join(lines) == after


def test_blank_lines_do_not_drag_a_diff_apart():
    diff = TextDiff("a\nold\n\n\nkeep\nz\n", "a\nnew\n\nmore\n\n\nkeep\ny\n")
    assert diff.unified(0) == "@@ -2 +2,3 @@\n-old\n+new\n+\n+more\n@@ -6 +8 @@\n-z\n+y\n"


def test_a_hunk_names_its_symbol_and_a_long_view_marks_its_gap(jade):
    project = jade({"a.rb": "class K\n  def m\n    1\n  end\nend\n"})
    reply = project.call("replace_text", path="a.rb", oldText="1", newText="\n    ".join("vwxyz"))
    assert "\nchanged K.m\n3:     v\n…\n7:     z\n" in reply
    assert "@@ -1,5 +1,9 @@ K.m\n" in project.call("diff")
