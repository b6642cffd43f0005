def test_a_file(jade):
    j = jade({"a.py": "class Loom:\n    def weave(self, yarn):\n        pass\n"})
    assert j.call("outline", path="a.py") == (
        "a.py · 2 declarations in 3 lines · structural · tree-sitter · complete\n"
        "1-3 class Loom\n 2-3 def weave(self, yarn)"
    )


def test_a_folder_shows_public_symbols(jade):
    j = jade({"mill/a.py": "def spin():\n    pass\n\n\ndef _oil():\n    pass\n", "other.py": "X = 1\n"})
    assert j.call("outline", path="mill").split("\n")[1:] == ["mill/a.py", " 1 def spin()"]


def test_how_sure_it_is(jade):
    j = jade({"bad.py": "def f(:\n", "Loom.kt": "class Loom {\n    fun weave() {\n    }\n}\n"})
    assert "parse errors" in j.call("outline", path="bad.py")
    kotlin = j.call("outline", path="Loom.kt")
    assert "structural" in kotlin and "fun weave()" in kotlin
    assert "did you mean bad.py?" in j.refusal("outline", path="bda.py")


def test_nesting_that_would_crash_a_grammar_is_survived(jade):
    j = jade({"in.yml": "".join(f"{' ' * depth}key:\n" for depth in range(700)), "row.yml": "- " * 400 + "leaf\n"})
    for path in ("in.yml", "row.yml"):
        assert "text fallback" in j.call("outline", path=path)
    assert "row.yml" in j.call("retrieve", query="leaf")
