"""Which part of an edit to a Rust file is a change to its tests."""

import pytest

from jade_mcp.workspace.disk import Change, FileState
from jade_mcp.workspace.source import Source

OLD, NEW = "fn f() -> i32 { 1 }\n", "fn f() -> i32 { 2 }\n"
MODULE = "#[cfg(test)]\nmod tests {{ #[test] fn {}() {{}} }}\n"
A, B = MODULE.format("a"), MODULE.format("b")
NOT_A_TEST = "#[cfg(not(test))]\nfn g() {}\n"
LOOSE = "#[tokio::test]\nasync fn c() {}\n"


@pytest.mark.parametrize(
    ("before", "after", "first"),
    [
        (OLD + A, NEW + B, OLD + B),
        (OLD, NEW + A + LOOSE, OLD + A + LOOSE),
        (OLD + A + LOOSE, NEW + A, OLD + A),
        (f"mod m {{\n{OLD}}}\n", f"mod m {{\n{NEW}{A}}}\n", f"mod m {{\n{OLD}{A}}}\n"),
        (OLD + A, NEW + NOT_A_TEST + A, None),
        (None, NEW + A, None),
    ],
)
def test_only_the_tests_go_first(jade, before, after, first):
    splitter = jade({"Cargo.toml": '[package]\nname = "a"\n'}).worktree.checking.splitter
    states = (text and FileState(text.encode(), 0o100644) for text in (before, after))
    sources = (text and Source.from_bytes("src/lib.rs", text.encode()) for text in (before, after))

    part = splitter.test_part(Change("src/lib.rs", *states), *sources)
    assert (part and part.after.data.decode().split()) == (first and first.split())
