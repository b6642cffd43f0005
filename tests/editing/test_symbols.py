"""Each case is a text, one symbol edit and the text that must result."""
# ruff: noqa: E501

import pytest

from jade_mcp.editing.symbol_deletion import delete_symbol
from jade_mcp.editing.symbol_replacement import replace_symbol
from jade_mcp.errors import BadArgument, Unsafe
from jade_mcp.syntax.outline import outline
from jade_mcp.syntax.problems import added_problems


def edit(symbol, text, code=None):
    path, _, name = symbol.partition("::")
    name, _, line = name.partition("@")
    (declaration,) = [
        each for each in outline(path, text).declarations if each.qualified == name and line in ("", str(each.line))
    ]
    return delete_symbol(path, text, declaration) if code is None else replace_symbol(path, text, declaration, code)


def check(symbol, text, code, expected):
    result = edit(symbol, text, code).applied_to(text)
    assert result == expected
    assert not added_problems(symbol.partition("::")[0], text, result)


REPLACEMENTS = {
    "omitted decorators stay": ("m.py::go", "@a\n@b(1)\ndef go():\n    pass\n", "def go(n):\n    pass\n", "@a\n@b(1)\ndef go(n):\n    pass\n"),
    "one decorator replaces all": ("m.py::go", "@a\n@b\ndef go(): ...\n", "@c\ndef go(): ...", "@c\ndef go(): ...\n"),
    "kept decorators go to the namesake": ("m.py::go", "@a\ndef go(): ...\n", "def aid(): ...\ndef go(): aid()", "def aid(): ...\n@a\ndef go(): aid()\n"),
    "flush left, with a string": ("m.py::C.go", "class C:\n  @a\n  def go(s):\n    pass\n", "def go(s):\n  x = '''\n y\n'''\n\n  return x", "class C:\n  @a\n  def go(s):\n    x = '''\n y\n'''\n\n    return x\n"),
    "only the first line is flush": ("m.py::C.go", "class C:\n    def go(s):\n        pass\n", "def go(s):\n        return 2", "class C:\n    def go(s):\n        return 2\n"),
    "a neighbour after a flush first line": ("m.py::C.a", "class C:\n  def a(s): ...\n", "def a(s):\n    pass\n  def b(s): ...", "class C:\n  def a(s):\n    pass\n  def b(s): ...\n"),
    "indented too far": ("m.py::go", "def go():\n    pass\n", "    def go():\n        return 2\n", "def go():\n    return 2\n"),
    "spaces into a file of tabs": ("m.py::C.go", "class C:\n\tdef go(s):\n\t\tpass\n", "def go(s):\n    if s:\n        return 2", "class C:\n\tdef go(s):\n\t\tif s:\n\t\t\treturn 2\n"),
    "a copied comment is not doubled": ("m.py::go", "# why\ndef go():\n    pass\n    # end\n", "# why\ndef go():\n    return\n    # end", "# why\ndef go():\n    return\n    # end\n"),
    "a remark on a constant stays": ("m.py::N", "N = 1  # noqa\n", "N = 2", "N = 2  # noqa\n"),
    "a new remark replaces it": ("m.py::N", "N = 1  # one\n", "N = 2  # two", "N = 2  # two\n"),
    "a remark in a body goes with it": ("m.py::go", "def go():\n    f()  # why\n", "def go():\n    g()", "def go():\n    g()\n"),
    "the setter alone": ("m.py::C.n@5", "class C:\n    @property\n    def n(s): ...\n    @n.setter\n    def n(s, v): ...\n", "def n(s, w): ...", "class C:\n    @property\n    def n(s): ...\n    @n.setter\n    def n(s, w): ...\n"),
    "a nested function": ("m.py::f.g", "def f():\n    def g():\n        pass\n    return g\n", "def g():\n    return 1", "def f():\n    def g():\n        return 1\n    return g\n"),
    "after an emoji": ("m.js::b", "const a = '🙂'; const b = 1;\n", "const b = 2;", "const a = '🙂'; const b = 2;\n"),
    "a doc comment stays": ("m.ts::f", "/** Old. */\nexport function f() {}\n", "export function f(a) {}", "/** Old. */\nexport function f(a) {}\n"),
    "a doc comment is replaced": ("m.ts::f", "/** Old. */\nfunction f() {}\n", "/** New. */\nfunction f() {}", "/** New. */\nfunction f() {}\n"),
    "a comment above the doc does not hide it": ("m.ts::f", "// todo\n/** Old. */\nfunction f() {}\n", "function f(a) {}", "// todo\n/** Old. */\nfunction f(a) {}\n"),
    "flush left, ending in a bracket": ("m.py::C.go", "class C:\n    def go(s): ...\n", "def go(s):\n    f(\n    )", "class C:\n    def go(s):\n        f(\n        )\n"),
    "a plain comment is no doc": ("m.ts::f", "/** Old. */\nfunction f() {}\n", "// todo\nfunction f() {}", "/** Old. */\n// todo\nfunction f() {}\n"),
    "a member's decorator": ("m.ts::C.f", "class C {\n  @log()\n  f() {}\n}\n", "f() {\n  return `a\nb`;\n}", "class C {\n  @log()\n  f() {\n    return `a\nb`;\n  }\n}\n"),
    "braces copied from the first character": ("m.ts::C.f", "class C {\n  f() {}\n}\n", "f() {\n    g();\n  }", "class C {\n  f() {\n    g();\n  }\n}\n"),
    "one of two declarators": ("m.js::b", "export const a = 1, b = 2;\n", "export const b = 3;", "export const a = 1, b = 3;\n"),
    "a bare declarator": ("m.js::a", "let a = 1, b = 2;\n", "a = 3", "let a = 3, b = 2;\n"),
    "both declarators": ("m.js::a", "let a = 1, b = 2;\n", "const a = 3, b = 4;", "const a = 3, b = 4;\n"),
    "an object's method keeps its comma": ("m.js::o.f", "const o = {\n  f() {},\n  g() {},\n};\n", "f(a) {} // new", "const o = {\n  f(a) {}, // new\n  g() {},\n};\n"),
    "a member of a Go group": ("m.go::B", "package p\n\nconst (\n\tA = 1\n\t// B is two.\n\tB = 2\n)\n", "const B = 3", "package p\n\nconst (\n\tA = 1\n\t// B is two.\n\tB = 3\n)\n"),
    "a member of a Go var group": ("m.go::b", "package p\n\nvar (\n\tb = 2\n)\n", "var b = 3", "package p\n\nvar (\n\tb = 3\n)\n"),
    "a Go method": ("m.go::T.M", "package p\n\nfunc (t *T[K]) M() {}", "func (t T[K]) M() {}\n", "package p\n\nfunc (t T[K]) M() {}"),
    "new doc, old attributes": ("m.rs::S", "/// Old.\n#[derive(Debug)]\nstruct S;\n", "/// New.\nstruct S(u8);", "/// New.\n#[derive(Debug)]\nstruct S(u8);\n"),
    "old doc, new attributes": ("m.rs::S", "/// Old.\n#[derive(Debug)]\nstruct S;\n", "#[repr(C)]\nstruct S;", "/// Old.\n#[repr(C)]\nstruct S;\n"),
    "a method in an impl": ("m.rs::S.f", "impl T for S {\n    fn f() {}\n}\n", "fn f() {\n    g()\n}", "impl T for S {\n    fn f() {\n        g()\n    }\n}\n"),
    "an annotation on the same line": ("M.java::M.f", "class M {\n  @Override public void f() {}\n}\n", "void f() {}", "class M {\n  @Override void f() {}\n}\n"),
    "a field without its semicolon": ("M.java::M.a", "class M {\n  int a = 1;\n}\n", "int a = 2", "class M {\n  int a = 2;\n}\n"),
    "a Ruby singleton with a heredoc": ("m.rb::C.f", "class C\n  def self.f; end\nend\n", "def self.f\n  <<A\n x\nA\nend", "class C\n  def self.f\n    <<A\n x\nA\n  end\nend\n"),
    "Scala 3 with an end marker": ("m.scala::O.f", "object O:\n  def f =\n    1\n  end f\n  def g = 2\n", "def f =\n  3", "object O:\n  def f =\n    3\n  def g = 2\n"),
    "a last JSON key takes no comma": ("m.json::b", '{\n  "a": 1,\n  "b": 2\n}\n', '"b": 3,', '{\n  "a": 1,\n  "b": 3\n}\n'),
    "a YAML block scalar moves with its key": ("m.yaml::a.b", "a:\n  b: 1\n", "b: |\n  x", "a:\n  b: |\n    x\n"),
}  # fmt: skip

DELETIONS = {
    "between two functions": ("m.py::b", "def a(): ...\n\n\n@x\ndef b():\n    pass\n    # done\n\n\ndef c(): ...\n", "def a(): ...\n\n\ndef c(): ...\n"),
    "the first in a file": ("m.py::a", "def a(): ...\n\n\ndef b(): ...\n", "def b(): ...\n"),
    "the last in a file": ("m.py::b", "def a(): ...\n\n\ndef b(): ...\n", "def a(): ...\n"),
    "no final newline": ("m.py::B", "A = 1\r\n\r\nB = 2", "A = 1"),
    "the first method": ("m.py::C.a", "class C:\n    def a(s): ...\n\n    def b(s): ...\n", "class C:\n    def b(s): ...\n"),
    "the last method": ("m.py::C.b", "class C:\n    a = 1\n\n    def b(s): ...\n\n\nX = 1\n", "class C:\n    a = 1\n\n\nX = 1\n"),
    "the only method": ("m.py::C.a", "class C:\n    @x\n    def a(s):\n        pass\n", "class C:\n    pass\n"),
    "the only statement of a branch": ("m.py::A", "if x: A = 1\n", "if x: pass\n"),
    "the first on its line": ("m.py::A", "A = 1; B = 2\n", "B = 2\n"),
    "a licence is no doc comment": ("m.js::f", "// Copyright the authors\nfunction f() {}\nf();\n", "// Copyright the authors\nf();\n"),
    "a distant comment stays": ("m.js::f", "// Helpers\n\nfunction f() {}\n\nf();\n", "// Helpers\n\nf();\n"),
    "a neighbour's remark stays": ("m.js::b", "let a; // about a\nlet b; // about b\n", "let a; // about a\n"),
    "the first declarator": ("m.js::a", "const a = 1,\n  b = 2;\n", "const b = 2;\n"),
    "the last declarator": ("m.js::b", "const a = 1,\n  b = 2;\n", "const a = 1;\n"),
    "an enum member": ("m.ts::E.A", "enum E { A, B }\n", "enum E { B }\n"),
    "the last enum member": ("m.ts::E.B", "enum E { A, B }\n", "enum E { A }\n"),
    "the last Java constant": ("E.java::E.B", "enum E {\n  A,\n  B;\n  int n;\n}\n", "enum E {\n  A;\n  int n;\n}\n"),
    "one overload": ("M.java::M.f@4", "class M {\n  void f() {}\n  /** Doc. */\n  @A void f(int n) {}\n}\n", "class M {\n  void f() {}\n}\n"),
    "one of two Go fields": ("m.go::P.x", "package p\n\ntype P struct{ x, y int }\n", "package p\n\ntype P struct{ y int }\n"),
    "a Rust variant": ("m.rs::E.A", "enum E {\n    /// Doc.\n    #[default]\n    A, // first\n    B,\n}\n", "enum E {\n    B,\n}\n"),
    "a crate's doc stays": ("m.rs::f", "//! Crate.\nfn f() {}\n", "//! Crate.\n"),
    "a Ruby heredoc": ("m.rb::A", "A = <<~T\n  x\nT\nB = 1\n", "B = 1\n"),
    "a Ruby attribute": ("m.rb::C.a", "class C\n  attr_reader :a, :b\nend\n", "class C\n  attr_reader :b\nend\n"),
    "the only Scala 3 member": ("m.scala::O.f", "object O:\n  def f = 1\n\nval x = 1\n", "object O\n\nval x = 1\n"),
    "the only extension method": ("m.scala::f", "val x = 1\n\nextension (n: Int)\n  def f = n\n", "val x = 1\n"),
    "the last JSON key": ("m.json::b", '{\n  "a": 1,\n  "b": 2\n}\n', '{\n  "a": 1\n}\n'),
    "a shell function with a command chained to it": ("m.sh::f", "f() { :; } &&\n  complete x\n", "complete x\n"),
    "neighbours without semicolons": ("m.js::f", "const a = b\nfunction f() {}\n[1].map(g)\n", "const a = b;\n[1].map(g)\n"),
    "a shell function inside a chain": ("m.sh::f", "a &&\n  f() { :; } &&\n  b\n", "a &&\n  b\n"),
    "a Rust doc binds across a blank line": ("m.rs::f", "/// Doc.\n\nfn f() {}\nfn g() {}\n", "fn g() {}\n"),
    "an indented directive is no comment": ("m.c::X", "#define X 1\n  #define Y 2\n", "  #define Y 2\n"),
    "an indented statement is no comment": ("m.js::n", "let n = 1;\n  --total;\n", "  --total;\n"),
    "the next function's indented comment stays": ("m.js::f", "function f() {}\n  // G.\nfunction g() {}\n", "  // G.\nfunction g() {}\n"),
    "a pragma for the file stays": ("m.js::f", "// @ts-nocheck\n// F.\nfunction f() {}\n", "// @ts-nocheck\n"),
    "the only YAML key": ("m.yaml::a.b", "a:\n  b: 1\nc: 2\n", "a:\n  {}\nc: 2\n"),
}  # fmt: skip


@pytest.mark.parametrize("case", REPLACEMENTS)
def test_replace(case):
    check(*REPLACEMENTS[case])


@pytest.mark.parametrize("case", DELETIONS)
def test_delete(case):
    symbol, text, expected = DELETIONS[case]
    check(symbol, text, None, expected)


@pytest.mark.parametrize(
    ("symbol", "text", "code", "notes"),
    [
        ("m.py::f", "@a.b(1)\ndef f(): ...\n", "def f(): 1", ("kept its decorators: @a.b(…)",)),
        ("m.go::F", "package p\n// F.\nfunc F() {}\n", "func F(int) {}", ("kept its doc comment",)),
        ("m.ts::f", "export function f() {}\n", "function f() {}", ("f is no longer marked public or exported",)),
        ("m.py::f", "def f(): ...\n", "def g(): ...", ("f is now g; its uses were not renamed",)),
        ("m.py::f", "def f(): ...\n", "print(1)", ("the new code does not declare f",)),
        ("m.js::a", "let a, b, c;\n", "let a, b;", ("dropped c, which the new code leaves out",)),
        ("m.ts::C", "export @d class C {}\n", "export class C {;}", ("dropped @d, which the new code leaves out",)),
        ("m.py::f", "@a\ndef f(): ...\n", "@b\ndef f(): ...", ()),
    ],
)
def test_notes_say_what_was_decided(symbol, text, code, notes):
    assert edit(symbol, text, code).notes == notes


@pytest.mark.parametrize(
    ("symbol", "text", "code", "cause"),
    [
        ("m.py::a", "a, b = pair()\n", None, "shares its value with b"),
        ("m.py::a", "a = x.y = 1\n", None, "shares its value with x.y"),
        ("m.py::a", "a, b = pair()\n", "a = 1", "also declares b"),
        ("m.js::a", "const a = 1, b = 2;\n", "let a = 1;", "also declares b"),
        ("m.go::A", "package p\nconst (\n\tA = iota\n\tB\n)\n", None, "from their place"),
        ("m.rs::second", "fn first() {\n    if x {\n}\n\nfn second() {}\n", None, "in or around second"),
        ("m.js::a", "const a = 1, b = 2;\n", "a = 5 // five", "swallow the rest"),
        ("m.py::a", "a = 1; b = 2\n", "a = 5;  # five", "swallow the rest"),
        ("m.rs::E.A", "enum E { A, B,\n C }\n", "A = 1, // one", "swallow the rest"),
        ("m.pl::f", "sub f {\n}\n", None, "only a guess"),
        ("m.rs::f", "fn f() {\n    if x {\n}\n\nfn g() {}\n", "fn f() {}", "unclear where (f|it) ends"),
    ],
)
def test_what_could_lose_code_is_refused(symbol, text, code, cause):
    with pytest.raises(Unsafe, match=cause):
        edit(symbol, text, code)


def test_empty_code_is_not_a_deletion():
    with pytest.raises(BadArgument):
        edit("m.py::f", "def f(): ...\n", " \n")


def test_leads_stay_under_a_new_name_where_the_grammar_is_lost():
    text = "pub const trait Cut<R = Self> {\n    /// Why.\n    #[kept]\n    type Piece;\n}\n"
    assert edit("m.rs::Piece", text, "type Part;").applied_to(text) == text.replace("Piece", "Part")


def test_attributes_under_a_condition_stay():
    text = "[A]\n#if X\n[B]\n#endif\nclass Pen { }\n"
    check("m.cs::Pen", text, "class Pen { int n; }", text.replace("{ }", "{ int n; }"))


@pytest.mark.parametrize("code", [None, "void Go(int n) { }"])
def test_a_part_of_a_conditional_block_is_never_cut_out(code):
    text = "class Pen {\n#if X\n    [Old]\n    void Go() {\n#endif\n    }\n}\n"
    with pytest.raises(Unsafe):
        edit("m.cs::Pen.Go", text, code)


FISH = "() => <p>Fish & Chips & Peas</p>"  # valid, but more than the grammar can read


@pytest.fixture
def unrepaired(monkeypatch):
    """An ampersand in JSX then stands for any syntax that the grammar does not know."""
    monkeypatch.setattr("jade_mcp.syntax.parsing._repaired", lambda data, grammar: data)


RUN_ON = {
    "the next component": ("m.tsx::Dish", f"export const Dish = {FISH};\n\nexport const Price = () => <b>9</b>;\n"),
    "without semicolons": ("m.jsx::Dish", f"const Dish = {FISH}\nconst Price = () => <b>9</b>\n"),
    "on the same line": ("m.tsx::Dish", f"const Dish = {FISH}; const Price = () => <b>9</b>;\n"),
    "the next declarator": ("m.tsx::Dish", f"const Dish = {FISH},\n  Price = () => <b>9</b>;\n"),
    "the next member": ("m.tsx::Menu.dish", f"class Menu {{\n  dish = {FISH};\n  price = () => <b>9</b>;\n}}\n"),
    "an unfinished sum": ("m.py::A", "A = 1 +\nB = 2\nC = 3\n"),
    "an unfinished constant": ("m.js::A", "const A = 1 +\nconst B = 2\n"),
    "a variant": ("m.ts::E.A", "enum E { A = 1 +, B }\n"),
}


@pytest.mark.parametrize("code", [None, "other = 1"])
@pytest.mark.parametrize("case", RUN_ON)
def test_an_extent_that_an_error_ran_over_a_neighbour_is_refused(unrepaired, case, code):
    with pytest.raises(Unsafe, match="unclear where it ends"):
        edit(*RUN_ON[case], code)


@pytest.mark.parametrize(
    ("symbol", "broken", "mended", "rest"),
    [
        ("m.tsx::Dish", "function Dish() {\n  return <p>A & B & C</p>;\n}", "function Dish() {}", "\nconst n = 9;\n"),
        ("m.tsx::Dish", "const Dish = () => <p>Fish & Chips</p>;", "const Dish = 1;", "\nconst n = 9;\n"),
        ("m.py::a", "def a(\n    x,\n):\n    x = = 1\n    return x", "def a(): ...", "\ndef b(): ...\n"),
        ("m.go::A", "func A(x int, y int z) {\n\treturn\n}", "func A() {}", "\nfunc B() {}\n"),
        ("m.c::a", "int\na(void)\n{\n#if X\n  x = = 1;\n#endif\n}", "int a(void) {}", "\nint b;\n"),
    ],
)
def test_an_error_inside_a_plain_extent_can_be_mended(unrepaired, symbol, broken, mended, rest):
    assert outline(symbol.partition("::")[0], broken + rest).has_errors
    check(symbol, broken + rest, mended, mended + rest)


@pytest.mark.parametrize(
    ("symbol", "above", "declaration"),
    [
        ("m.c::f", "", "local int ZEXPORT f(unsigned char FAR *p) {\n  return 0;\n}"),
        ("m.c::f", "", "const char * ZEXPORT f(void) {\n  return 0;\n}"),
        ("m.c::f", "", "API int\nf(void)\n{\n  return 0;\n}"),
        ("m.h::f", "__BEGIN_DECLS\n", "extern int f (char *p)\n     __THROW __nonnull ((1));"),
        ("m.cpp::Box", "", "class MY_EXPORT Box : public Base {\n  MY_INLINE Local<Value> get() const;\n};"),
    ],
)
def test_a_declaration_with_macros_goes_whole(symbol, above, declaration):
    check(symbol, f"{above}{declaration}\nint other;\n", None, f"{above}int other;\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("let {\n  a = 1,\n  b,\n} = $props();\n", "let {\n  b,\n} = $props();\n"),
        ("let {\n  b,\n  key: a,\n} = $props();\n", "let {\n  b,\n} = $props();\n"),
        ("const { b, ...a } = c;\n", "const { b } = c;\n"),
    ],
)
def test_one_property_of_a_pattern_can_be_deleted(before, after):
    check("m.js::a", before, None, after)


@pytest.mark.parametrize(
    "text", ["const { a, ...rest } = c;\n", "const [a, b] = c;\n", "const { k: { a, b }, d } = c;\n"]
)
def test_a_name_whose_going_would_change_the_others_stays(text):
    with pytest.raises(Unsafe, match="cannot be deleted by itself"):
        edit("m.js::a", text, None)
