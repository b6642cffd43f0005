"""Checking a server's rename against the text, and telling new errors from old ones."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jade_mcp.semantics.proposals import renamed_sites, spliced
from jade_mcp.semantics.reports import Problem
from jade_mcp.semantics.review import TextChange, added


@pytest.mark.parametrize(
    ("before", "after", "sites"),
    [
        ("a(a) + ab", "z(z) + ab", 2),
        ("a # a", "z # a", 1),
        ("{ a }; a", "{ a: z }; z", 2),
        ("export { a }", "export { z as a }", 1),
        ("S { a: z }", "S { z }", 1),
        ("f(a: a)", "f(a: z)", 1),
    ],
)
def test_renames_are_accepted(before, after, sites):
    found = renamed_sites(before, after, "a", "z")
    assert len(found) == sites and spliced(before, found) == after


def test_a_server_may_change_line_endings_but_the_file_does_not():
    assert spliced("a\r\nb\r\na", renamed_sites("a\r\nb\r\na", "z\nb\nz", "a", "z")) == "z\r\nb\r\nz"


@pytest.mark.parametrize("after", ["z + zb\n", "z + ab", "z  + ab\n", "zz + ab\n", "z + ab\nmore", " + ab\n", ""])
def test_anything_else_is_not(after):
    assert isinstance(renamed_sites("a + ab\n", after, "a", "z"), int)


@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "ab", "z", "é"]), st.booleans(), st.sampled_from([" ", ".", "\r\n", ": "]))
    )
)
def test_any_choice_of_sites_is_recovered(words):
    before = "".join(word + gap for word, _, gap in words)
    after = "".join(("z" if chosen and word == "a" else word) + gap for word, chosen, gap in words)
    assert spliced(before, renamed_sites(before, after, "a", "z")) == after


def new_error_lines(before, after):
    def errors(text):
        return [Problem("f", n, "bad", code=line) for n, line in enumerate(text.split("\n"), 1) if "!" in line]

    return [problem.line for problem in added(errors(before), errors(after), TextChange("f", before, after))]


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        ("a\nx!\n", "new\nlines\na\nx!\n", []),
        ("x!\na\nb\nc\n", "a\nb\nc\nx!\n", []),
        ("a\nx!\nb\n", "a\nx! + 1\nb\n", []),
        ("a\nx!\n", "x!\na\nx!\n", [1]),
        ("x!\na\nb\ny\n", "x\na\nb\ny!\n", [4]),
    ],
)
def test_an_error_that_only_moved_is_not_new(before, after, lines):
    assert new_error_lines(before, after) == lines
