import pytest

from jade_mcp.index.symbols import changed_symbols

FAKE = "const fake = { delay: () => 1, fetch() {} };"


@pytest.mark.parametrize(
    ("path", "frame", "old", "new", "changes"),
    [
        (
            "a.test.js",
            f"test('a', () => {{ {FAKE} }});\n@",
            "",
            f"test('b c', async () => {{ {FAKE} }});",
            [("added", 'test "b c"')],
        ),
        (
            "a.test.ts",
            "describe('a', () => {\n  it('b', () => {});\n@\n});",
            "",
            f"it.each([1])('c', () => {{ {FAKE} }});",
            [("added", 'test "a > c"')],
        ),
        ("a.test.js", "it('a', function () { const b = { fetch() { @ } }; });", "1", "2", [("changed", 'test "a"')]),
        (
            "a_spec.rb",
            "RSpec.describe A do\n  it 'b' do\n    1\n  end\n@\nend\n",
            "it 'c' do\n 2\nend",
            "",
            [("removed", 'test "A > c"')],
        ),
    ],
)
def test_a_test_is_named_by_its_title(path, frame, old, new, changes):
    assert changed_symbols(path, frame.replace("@", old), frame.replace("@", new)) == changes


def test_what_the_grammar_loses_past_valid_code_is_neither_removed_nor_added():
    frame = "class A {\n  fun a(x: Any) = @\n  fun b() = 2\n}\nfun c() = 3\n"
    plain, guarded = frame.replace("@", "1"), frame.replace("@", "when (x) { is Long if x > 0 -> 1; else -> 3 }")
    for sides in (plain, guarded), (guarded, plain):
        assert {change for change, _ in changed_symbols("k.kt", *sides)} == {"changed"}
    assert ("removed", "c") in changed_symbols("k.kt", plain, guarded.replace("fun c() = 3\n", ""))
