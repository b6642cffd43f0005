"""The tally computes completeness from what it was told."""

from jade_mcp.index.tally import Tally


def test_a_file_that_nothing_accounts_for_is_unverified():
    tally = Tally(["a.py", "b.py"])
    tally.settle("use", ["a.py", "a.py"])
    assert tally.gaps() == ["b.py (not looked at)"] and not tally.complete
    tally.settle("prose", ["b.py"])
    assert tally.complete and tally.counts == {"use": 2, "prose": 1}


def test_a_doubt_stands_beside_the_uses_in_its_file_and_is_named_once():
    tally = Tally(["a.py"], unseen={"big.py": "too big"})
    tally.settle("use", ["a.py"])
    tally.doubt_at("no type", [("a.py", 9), ("a.py", 4), ("b.py", 1), ("c.py", 2)])
    tally.doubt_at("said again", [("a.py", 4)])
    tally.doubt("the server was late")
    assert tally.gaps(most=2) == ["big.py (too big)", "a.py:4,9, b.py:1 and 1 more (no type)", "the server was late"]
    assert tally.gaps(besides={("a.py", 4), ("a.py", 9), ("b.py", 1), ("c.py", 2)}) == [
        "big.py (too big)",
        "the server was late",
    ]
