"""A grammar's objection to new code is put to a compiler or a server."""

import pytest

from jade_mcp.syntax.problems import syntax_problems
from jade_mcp.workspace.programs import Programs

NEEDS_A_TOOLCHAIN = pytest.mark.conformance
# The path, the file with `@` for the symbol `f`, and its old and new code.
KNOWN_GAPS = [
    ("a.tsx", "@\n", "const f = 1;", "const f = () => <a href='?a&b'>Fish & Chips & Peas</a>;"),
    ("a.jsx", "@\n", "const f = 1;", "const f = () => <p>R&D</p>;"),
    ("a.ts", "@\n", "const f = 1;", "function f() {\n  let box: import('./box').Box<number> | null;\n}"),
    ("a.go", "package a\n\n@\n", "func f() {}", "func f() *int {\n\treturn new(1 + 2)\n}"),
    ("a.sh", "@\n", "f() { :; }", "f() {\n  echo $((10#$n))\n}"),
    ("a.kt", "@\n", "fun f() {}", "fun f(a: Any) = when (a) {\n    is Int if a > 1 -> 1\n    else -> 2\n}"),
    ("a.rs", 'unsafe extern "C" {\n    @\n}\n', "fn f();", "pub safe fn f();"),
    ("a.rs", 'unsafe extern "C" {\n    @\n}\n', "safe fn f();", "safe fn f(a: u8);"),
    ("a.css", "@\n", "f {\n  top: 0;\n}", "f {\n  @container card (width > 4em) {\n    top: 1px;\n  }\n}"),
]
# As above, with valid code that the grammar rejects, and broken code.
DISPUTED = [
    ("a.sh", "@\n", "f() { :; }", "f() {\n  cat <>x\n  for ((;;)) { :; }\n}", "f() {\n  if :; then :\n}"),
    pytest.param(
        "a.rs",
        "@\n",
        "fn f() {}",
        "fn f() {\n    let _ = builtin # offset_of(A, b);\n}",
        "fn f() {\n    let = ;\n}",
        marks=NEEDS_A_TOOLCHAIN,
    ),
    pytest.param(
        "a.go",
        "package a\n\n@\n",
        "func f() {}",
        "func f() {\n\t_ = make(1 + 2)\n}",
        "func f() {\n\tif {\n}",
        marks=NEEDS_A_TOOLCHAIN,
    ),
    pytest.param(
        "a.ts",
        "@\n",
        "const f = 1;",
        "function f() {\n  let a: import('./b').B<1>[];\n}",
        "function f() {",
        marks=NEEDS_A_TOOLCHAIN,
    ),
    pytest.param(
        "a.css",
        "@\n",
        "f {\n  top: 0;\n}",
        "f {\n  --a: ;\n  background: url(a/b;c.png);\n}",
        "f {\n  top: 0;",
        marks=NEEDS_A_TOOLCHAIN,
    ),
    pytest.param(
        "A.java",
        "class A {\n@\n}\n",
        "void f() {}",
        "void f() { int \\u0061 = 1; }",
        "void f() { int = ; }",
        marks=NEEDS_A_TOOLCHAIN,
    ),
    pytest.param(
        "a.rb",
        "@\n",
        "def f; end",
        "def f\n  x = % a \nend",
        "def f\n  if a\nend",
        marks=NEEDS_A_TOOLCHAIN,
    ),
    pytest.param(
        "a.c",
        "#define EACH(i) for (int i = 0; i < 3; i++)\n@\n",
        "void f(void) {}",
        "void f(void) {\n  switch (1) { case 1 ... 3: break; }\n}",
        "void f(void) {\n  int a = (1;\n}",
        marks=NEEDS_A_TOOLCHAIN,
    ),
]


@pytest.fixture
def no_programs(monkeypatch):
    candidates = Programs.candidates
    monkeypatch.setattr(
        Programs, "candidates", lambda self, name, near="": candidates(self, name if name == "git" else "none")
    )


@pytest.mark.parametrize(("path", "frame", "old", "new"), KNOWN_GAPS)
def test_known_gaps_in_the_grammars_need_no_compiler(jade, no_programs, path, frame, old, new):
    project = jade({path: frame.replace("@", old)})
    said = project.call("replace_symbol", symbolId=f"{path}::f", newCode=new)
    assert project.read(path) == frame.replace("@", new) and "unverified" not in said and "no new errors" in said
    project.call("delete_symbol", symbolId=f"{path}::f")
    assert project.read(path).split() == frame.replace("@", "").split()


@pytest.mark.parametrize(("path", "frame", "old", "valid", "broken"), DISPUTED)
def test_the_compiler_has_the_last_word(jade, path, frame, old, valid, broken):
    assert syntax_problems(path, frame.replace("@", valid))
    project = jade({path: frame.replace("@", old)})
    assert "would add a syntax error" in project.refusal("replace_symbol", symbolId=f"{path}::f", newCode=broken)
    said = project.call("replace_symbol", symbolId=f"{path}::f", newCode=valid)
    assert project.read(path) == frame.replace("@", valid)
    assert "unverified" not in said and "cannot parse" not in said


def test_with_no_compiler_the_code_is_written_as_unverified(jade, no_programs):
    project = jade({"a.kt": "fun f() {}\n\nfun g() {}\n"})
    said = project.call("replace_symbol", symbolId="a.kt::f", newCode="fun f() { a ?? b }")
    assert project.read("a.kt") == "fun f() { a ?? b }\n\nfun g() {}\n"
    assert "a.kt:1 is unverified" in said and "new error" not in said
    assert "unverified" in project.call("diagnostics", path="a.kt")


def test_a_text_edit_is_judged_by_the_compiler_too(jade):
    project = jade({"a.sh": "echo 1\n"})
    assert "no new errors" in project.call("replace_text", path="a.sh", oldText="echo 1", newText="cat <>x")
    assert "1 new error" in project.call("replace_text", path="a.sh", oldText="cat <>x", newText="fi ((")


def test_checking_a_script_runs_none_of_it(jade):
    project = jade({"a.sh": "f() { :; }\n"})
    project.call("replace_symbol", symbolId="a.sh::f", newCode=f"f() {{ cat <>x; }}\ntouch '{project.root}/ran'")
    assert list(project.files()) == ["a.sh"]


def test_a_component_with_ampersands_is_edited_and_its_neighbour_kept(jade, no_programs):
    rest = "export const Price = () => <b>nine</b>;\n"
    project = jade({"menu.tsx": f"export const Dish = () => <p>Fish & Chips & Peas</p>;\n\n{rest}"})
    project.call("delete_symbol", symbolId="menu.tsx::Dish")
    assert project.read("menu.tsx") == rest
