"""The token benchmark counts a task only if these checks pass, so each must be able to fail."""

import pytest

from benchmarks.corpus import commit_all
from benchmarks.tokens.answers import expect_files, expect_places, expect_texts, matches_in
from benchmarks.tokens.sides import Side, WrongAnswer

FILES = ["a.py", "b/c.py"]


@pytest.mark.parametrize("reply", ["2 matches\na.py:3:f()\nb/c.py:7:g()", "a.py\n3:f()\n\nb/c.py\n7:g()"])
def test_matches_are_read_with_or_without_headings(reply):
    assert matches_in(reply, FILES) == {("a.py", 3): "f()", ("b/c.py", 7): "g()"}


def test_a_line_listed_under_another_file_is_missing():
    with pytest.raises(WrongAnswer, match=r"b/c\.py"):
        expect_places("a.py\n3:f()\n7:g()", FILES, {("a.py", 3), ("b/c.py", 7)})


@pytest.mark.parametrize("texts", [[], ["FAIL", "a.py:3"]])
def test_missing_text_fails_and_so_does_expecting_none(texts):
    with pytest.raises(WrongAnswer):
        expect_texts("FAIL", texts)


@pytest.mark.parametrize("written", [{}, {"a.py": "new \n"}, {"a.py": "new\n", "stray.py": ""}])
def test_only_the_expected_tree_passes(tmp_path, written):
    side = Side(tmp_path)
    side.write({"a.py": "old\n"})
    commit_all(tmp_path)
    side.write(written)
    with pytest.raises(WrongAnswer):
        expect_files(side, {"a.py": "new\n"})
    (tmp_path / "stray.py").unlink(missing_ok=True)
    side.write({"a.py": "new\n"})
    expect_files(side, {"a.py": "new\n"})
