import pytest

from jade_mcp.syntax.problems import added_problems, checker_name, syntax_problems


def lines(problems):
    return [problem.line for problem in problems]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("m.py", "type Pair[T] = tuple[T, T]\n"),
        ("m.py", "def f[\n    T: int = bool,\n    *Ts,\n](x): ...\nclass C[**P]: ...\n"),
        ("m.py", 'x = f"{d["k"]}" t"{y}"\n'),
        ("m.py", "try: ...\nexcept A, B: ...\n"),
        ("m.py", "# coding: latin-1\nx = '\udce9'\nawait x\n"),
        ("tsconfig.base.json", '{\n  // why\n  "a": ["//", 1,],\n}\n'),
        ("m.json", "1" * 5000),
        ("m.yaml", "a: !Ref &x b\nc: *x\n---\nd: 1\n"),
        ("m.toml", "[a]\r\nb = 1\r\n"),
        ("m.go", "package p\n\ntype T struct{}"),
        ("m.ts", "export type * from './a';\ninterface I<out T> {}\n"),
        ("m.kt", "class A { fun f() = 1 }\n"),
    ],
)
def test_valid_text_has_no_problems(path, text):
    assert syntax_problems(path, text) == []


@pytest.mark.parametrize(
    ("path", "text", "line"),
    [
        ("m.py", "def f():\nreturn 1\n", 2),
        ("m.py", "def f():\n    pass\nreturn 1\n", 3),
        ("m.py", "type T[A] = int\nx = f'{d['k']}'\nif x:\ny = 1\n", 4),
        ("m.py", "def f[T, ,](): ...\n", 1),
        ("m.py", "x = f'{a b}'\n", 1),
        ("m.py", "a = 1\rb = 2\nc = = 3\n", 2),
        ("m.py", "a = 1\nb = '\0'\n", 2),
        ("package.json", '{\n  "a": 1 // no\n}', 2),
        ("tsconfig.json", '{\n  "a": [,]\n}', 2),
        ("m.json", '{"NaN": 1,\n "a": NaN}', 2),
        ("m.yaml", "a: 1\n b: 2\n", 2),
        ("m.yaml", "a: 1\nb: *missing\n", 2),
        ("m.toml", "a = 1\na = 2\n", 2),
        ("m.rs", "fn f() {}\nfn g() { let x = 1 }\n", 2),
    ],
)
def test_an_error_has_its_line(path, text, line):
    assert lines(syntax_problems(path, text)) == [line]


def test_python_warnings_stay_quiet(recwarn):
    assert syntax_problems("m.py", "x = '\\d' is 1\n") == []
    assert not recwarn.list


def test_what_cannot_be_checked_is_not_called_clean():
    assert syntax_problems("m.txt", "{") is None
    assert added_problems("m.md", "", "{") is None
    assert syntax_problems("m.json", "[" * 100_000) is None
    assert [checker_name(path) for path in ("m.txt", "m.py", "m.go")] == ["", "Python syntax", "tree-sitter syntax"]


@pytest.mark.parametrize(
    ("path", "before", "after", "expected"),
    [
        ("m.go", "package p\nvar = 1\n", "package p\n\nvar a = 2\nvar = 1\n", []),
        ("m.js", "let = ;\n\nf();\n", "let = ;\n\nf(;\n", [3]),
        ("m.py", "a = 1\nb = = 2\n", "import os\na = 1\nb = = 2\n", []),
        ("m.py", "a = 1\nb = = 2\n", "a = = 1\nb = = 2\n", [1]),
        ("m.py", "a = = 1\n\n\nb = 2\n", "a = = 1\n\n\nb = [2))\n", [4]),
        ("m.py", "a = = 1\n\n\nif b:\nc\n", "a = 1\n\n\nif b:\nc\n", []),
        ("m.py", "def f():\n    pass\n\n\nx = = 1\n", "def f():\npass\n\n\nx = = 1\n", [2]),
        ("m.json", "", "{", [1]),
    ],
)
def test_only_added_problems_count(path, before, after, expected):
    assert sorted(set(lines(added_problems(path, before, after)))) == expected
