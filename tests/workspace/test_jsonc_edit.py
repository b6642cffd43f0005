import json

from hypothesis import given
from hypothesis import strategies as st

from jade_mcp.workspace import jsonc
from jade_mcp.workspace.jsonc_edit import offset_of, put, remove

TEXTS = st.text('a,}]"/')
SEPARATORS = st.sampled_from([",", " ,\n", ", // x, }\r\n", " /* , */ ,", " // x\n,", ", /* x\n] */ "])


def listed(entries, separator, trailing):
    return separator.join(entries) + (separator if trailing and entries else "")


@given(
    st.dictionaries(st.sampled_from("abc"), TEXTS), st.sampled_from("abcd"), SEPARATORS, st.booleans(), st.booleans()
)
def test_one_member_changes_and_the_rest_stay(members, key, separator, trailing, spread):
    entries = [f'"{name}": {json.dumps(value)}' for name, value in members.items()]
    text = '{"in": {' + listed(entries, separator, trailing) + "}}"
    changed, removed = put(text, ["in", key], {"new": [1]}, spread), remove(text, ["in", key])

    assert jsonc.loads(changed)["in"] == {**members, key: {"new": [1]}}
    assert jsonc.loads(removed)["in"] == {name: value for name, value in members.items() if name != key}
    assert changed.count("x") == removed.count("x") == text.count("x")


@given(st.lists(TEXTS, max_size=3), st.integers(0, 3), SEPARATORS, st.booleans())
def test_a_list_gains_or_loses_one_element(values, position, separator, trailing):
    text = "[" + listed([json.dumps(value) for value in values], separator, trailing) + "]"
    longer, shorter = put(text, [len(values)], "new"), remove(text, [position])

    assert jsonc.loads(longer) == [*values, "new"]
    assert jsonc.loads(shorter) == values[:position] + values[position + 1 :]
    assert longer.count("x") == shorter.count("x") == text.count("x")


def test_a_blank_file_keeps_its_comment():
    assert put("// ours", [0], 1) == "// ours\n[\n  1\n]\n"
    assert put("", ["a"], 1) == '{\n  "a": 1\n}\n'


def test_the_deepest_part_of_a_place_is_found():
    text = '{"a": [1, {"b": 2}]}'
    assert offset_of(text, ["a", 1, "b", "c"]) == text.index('"b"')
    assert offset_of(text, ["a", 1, "absent"]) == text.index('{"b"')
