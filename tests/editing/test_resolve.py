"""The op `resolve`, on the conflicts that git itself leaves."""

import subprocess

import pytest

MIDDLE = "".join(f"same {number}\n" for number in range(8))


def version(word):
    return f"{word} é\nmore {word}\n{MIDDLE}{word} two\nend\n"


def merged(jade, style="merge", form=str.encode, text=version):
    j = jade({"a.txt": form(text("base"))})
    for branch, word in (("side", "theirs"), ("mine", "ours")):
        j.git("checkout", "-qb", branch, "main")
        j.write("a.txt", form(text(word)))
        j.git("commit", "-qam", word)
    with pytest.raises(subprocess.CalledProcessError):
        j.git("-c", f"merge.conflictStyle={style}", "merge", "side")
    return j


def resolve(**fields):
    return {"op": "resolve", "path": "a.txt", **fields}


@pytest.mark.parametrize(
    "style, form",
    [
        ("merge", str.encode),
        ("diff3", lambda text: text.replace("\n", "\r\n").encode()),
        ("diff3", lambda text: text.encode("utf-8-sig")),
        ("merge", lambda text: ("top\n" + text).encode("utf-8-sig")),
        ("diff3", lambda text: text.encode("latin-1")),
    ],
)
def test_a_side_is_the_file_that_its_branch_had(jade, style, form):
    j = merged(jade, style, form)
    conflicted, index = j.bytes("a.txt"), j.git("ls-files", "--stage")
    for take, label in (("ours", "HEAD"), ("theirs", "side")):
        assert f"with {take} ({label})" in j.call("apply", edits=[resolve(take=take)])
        assert j.bytes("a.txt") == form(version(take)) and j.git("ls-files", "--stage") == index
        j.call("revert", checkpointId="r1")
        assert j.bytes("a.txt") == conflicted


def test_both_sides_of_a_first_line_leave_one_byte_order_mark(jade):
    j = merged(jade, form=lambda text: text.encode("utf-8-sig"), text=lambda word: f"{word}\nend\n")
    j.call("apply", edits=[resolve(take="both")])
    assert j.bytes("a.txt") == "ours\ntheirs\nend\n".encode("utf-8-sig")


def test_each_conflict_is_named_by_its_line_on_disk(jade):
    j = merged(jade)
    assert "conflicts at 1, 16" in j.refusal("apply", edits=[resolve(newText="x")])
    assert "they start at 1, 16" in j.refusal("apply", edits=[resolve(take="ours", startLine=9)])
    assert "either take or newText" in j.refusal("apply", edits=[resolve()])
    assert "still in conflict: a.txt:10" in j.call("apply", edits=[resolve(newText="x", startLine=3)], dryRun=True)
    reply = j.call("apply", edits=[resolve(newText="x", startLine=1), resolve(take="both", startLine=16)])
    assert j.read("a.txt") == f"x\n{MIDDLE}ours two\ntheirs two\nend\n" and "still in" not in reply
    assert "no conflict markers" in j.refusal("apply", edits=[resolve(take="ours")])


def test_an_underline_is_not_taken_for_the_divider(jade):
    j = jade(
        {"a.txt": "<<<<<<< a\nHeading\n=======\n=======\nb\n>>>>>>> b\n<<<<<<< a\nc\n========\n=======\n>>>>>>> b\n"}
    )
    assert "Send newText" in j.refusal("apply", edits=[resolve(take="ours")])
    j.call("apply", edits=[resolve(newText="", startLine=1), resolve(take="ours", startLine=7)])
    assert j.read("a.txt") == "c\n========\n"


def test_the_conflict_of_an_earlier_merge_goes_with_the_base(jade):
    base = "<<<<<<<<< one\nx\n=========\ny\n>>>>>>>>> two\n"
    j = jade({"a.txt": f"<<<<<<< a\nours\n||||||| merged\n{base}=======\ntheirs\n>>>>>>> b\n"})
    j.call("apply", edits=[resolve(take="both")])
    assert j.read("a.txt") == "ours\ntheirs\n"
