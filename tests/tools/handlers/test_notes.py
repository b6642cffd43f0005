import json

import pytest

FILES = {"api/rate.py": "", "web.py": ""}
NOTES = ".jade/notes.json"


def add(j, text, **more):
    return j.call("notes", action="add", text=text, **more).split()[1]


def test_a_note_outlives_the_server_and_shows_on_its_files(jade):
    j = jade(FILES)
    identifier = add(j, "Rates are per minute", paths=["api"], tags=["limits"])
    assert add(j, "Rates are per minute", paths=["api"], tags=["limits"]) == identifier
    j.restart()
    assert f"note {identifier}: Rates are per minute" in j.call("trace", path="api/rate.py")
    assert "Rates" not in j.call("trace", path="web.py")
    add(j, "Something else")
    for narrowing in ({"query": "minutes"}, {"tags": "limits"}, {"paths": "api/rate.py"}):
        assert j.call("notes", **narrowing) == f"1 note of 2\n{identifier}: Rates are per minute · api · #limits"


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_the_file_stays_plain_json(jade, order):
    j = jade(FILES)
    ids = [add(j, text) for text in ("a ] b", 'c, "d"', "e // f")]
    left = list(ids)
    for number in order:
        j.call("notes", action="remove", id=ids[number])
        left.remove(ids[number])
        assert [note["id"] for note in json.loads(j.read(NOTES))] == left
    assert [add(j, "again")] == [note["id"] for note in json.loads(j.read(NOTES))]


def test_comments_and_endings_survive(jade):
    before = '\ufeff// ours\r\n[\r\n  {"id": "a", "text": "one"} // keep\r\n]\r\n'
    j = jade({NOTES: before})
    identifier = add(j, "two")
    assert j.read(NOTES) == before.replace("} // keep", f'}}, // keep\r\n  {{"id": "{identifier}", "text": "two"}}')
    j.call("notes", action="remove", id=identifier)
    assert j.read(NOTES) == before


def test_a_broken_file_is_named_and_kept(jade):
    j = jade({**FILES, NOTES: '[\n{"id": "a", "text": 3}]'})
    assert f"{NOTES}:2: [0].text" in j.refusal("notes", action="add", text="x")
    assert "notes not shown" in j.call("trace", path="web.py")


def test_bad_requests(jade):
    j = jade(FILES)
    assert "text is required" in j.refusal("notes", action="add")
    assert "no file or folder" in j.refusal("notes", action="add", text="x", paths=["nope.py"])
    assert "no note n-1" in j.refusal("notes", action="remove", id="n-1")
    assert "action is required" in j.refusal("notes", text="x")


@pytest.mark.parametrize("tail", [",", " ,\n", " /* a, b] */ ,", " // a, b\n"])
def test_a_trailing_comma_goes_with_its_note(jade, tail):
    j = jade({NOTES: f'[{{"id": "a", "text": "t"}}{tail}]'})
    j.call("notes", action="remove", id="a")
    identifier = add(j, "next")
    assert j.call("notes") == f"1 note\n{identifier}: next"
