import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jade_mcp.index.patterns import Pattern

TEXTS = st.lists(st.sampled_from(["ab", "a", "é", " ", "\n", "\r\n", "ab\n" * 40]), max_size=8).map("".join)
CHANGES = st.dictionaries(
    st.sampled_from([f"{folder}{n}" for folder in ("", "d/") for n in range(5)]), st.none() | TEXTS
)


@pytest.mark.parametrize("cap", [0, 200, 10**6])
def test_a_search_equals_reading_each_line(jade, monkeypatch, cap):
    monkeypatch.setattr("jade_mcp.limits.CONTENTS_IN_MEMORY_BYTES", cap)
    monkeypatch.setattr("jade_mcp.index.shards._SHARD_FILES", 3)
    j, files = jade(git=False), {}
    contents = j.worktree.reading.contents

    @settings(max_examples=30)
    @given(CHANGES)
    def check(changes):
        j.write({path: text for path, text in changes.items() if text is not None or files.get(path) is not None})
        files.update(changes)
        lines = [
            (path, number, line)
            for path, text in sorted(files.items())
            if text
            for number, line in enumerate(text.replace("\r\n", "\n").removesuffix("\n").split("\n"), 1)
        ]
        for query, regex in [("ab", False), ("é", False), ("^$", True), ("a$", True), ("[^a]b?", True), ("x*", True)]:
            expected = [each for each in lines if re.search(query, each[2])]
            assert [match[:3] for match in contents.search(Pattern(query, regex=regex))] == expected
            assert sum(contents.count(Pattern(query, regex=regex)).lines.values()) == len(expected)
        holding = {path for path, _, line in lines if re.search(r"\bab\b", line, re.ASCII)}
        assert contents.files_with("ab") == sorted(holding)

    check()


def test_other_encodings_are_searched_as_text(jade):
    j = jade({"wide.txt": "süß\r\n".encode("utf-16"), "old.txt": b"s\xfc\xdf\n", "blob": b"\0s\xc3\xbc\xc3\x9f"})
    assert j.worktree.reading.contents.files_with("süß") == ["old.txt", "wide.txt"]


def test_a_change_that_the_watcher_missed_is_not_quoted(jade, tmp_path):
    j = jade({"a.txt": "flag on\n"})
    j.call("grep", query="flag")
    # A write through a link in another folder raises no event in this one.
    (tmp_path / "link").hardlink_to(j.root / "a.txt")
    (tmp_path / "link").write_text("flag off\n")
    assert j.call("grep", query="flag").endswith("a.txt:1: flag off")
