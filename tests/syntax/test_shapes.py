"""Structural patterns: what each language matches, and the text that a rewrite leaves."""

import ast
import random
import re

import pytest

from jade_mcp.editing.splicing import Splice, spliced
from jade_mcp.errors import BadArgument
from jade_mcp.index.structural import document_of
from jade_mcp.scopes.process import load_languages
from jade_mcp.syntax.language import known_languages
from jade_mcp.syntax.shapes.matching import rule_for
from jade_mcp.syntax.shapes.model import Shape
from jade_mcp.syntax.shapes.program import matched

load_languages()


def rewritten(extension, text, pattern, new):
    """The new text, and why each site was left that was."""
    found = matched(Shape.of(pattern, new), document_of(f"a.{extension}", text))
    assert not found.misfit
    splices, end = [], 0
    for site in found.sites:
        if not site.left and site.start >= end:
            splices.append(Splice(site.start, end := site.end, site.new))
    return spliced(text, splices), [site.left for site in found.sites if site.left]


CALLS = {
    "py": "x = @\n",
    "js": "let x = @;\n",
    "ts": "let x: number = @;\n",
    "tsx": "let x = <b a={@} />;\n",
    "go": "package p\n\nfunc f() { x := @; _ = x }\n",
    "rs": "fn f() { let x = @; }\n",
    "java": "class A { int f() { return @; } }\n",
    "c": "int f() { return @; }\n",
    "cpp": "int f() { return @; }\n",
    "cs": "class A { int F() { return @; } }\n",
    "php": "<?php\n$x = @;\n",
    "rb": "x = @\n",
    "scala": "object A { val x = @ }\n",
    "kt": "val x = @\n",
    "swift": "let x = @\n",
    "lua": "local x = @\n",
    "ex": "x = @\n",
    "dart": "int f() { return @; }\n",
    "zig": "const x = @;\n",
    "tf": "x = @\n",
    "vue": '<template><p :a="@">old(1, 2) {{ @ }}</p></template>\n<script setup>\nconst x = @\n</script>\n',
    "svelte": "<script>\nconst x = @\n</script>\n<p>old(1, 2) {@}</p>\n",
    "astro": "---\nconst x = @\n---\n<p>old(1, 2) {@}</p>\n",
    "ipynb": "# %% [markdown]\nold(1, 2)\n# %% [python]\n%time 1\nx = @\n",
}


@pytest.mark.parametrize("extension", CALLS)
def test_a_call_is_rewritten_in_each_language(extension):
    before, after = (CALLS[extension].replace("@", it) for it in ("old(1, old(2, 3))", "fresh(fresh(3, 2), 1)"))
    assert rewritten(extension, before, "old($A, $B)", "fresh($B, $A)") == (after, [])


def test_the_example_of_each_language_is_a_pattern_in_it():
    for language in (each for each in known_languages() if each.patterns):
        rules = language.patterns
        assert not isinstance(rule_for(rules.example, rules.name or language.name, rules), str), language.name


REWRITES = [
    # Parentheses come where an operator would otherwise regroup, and nowhere else.
    ("py", "twice($X)", "$X * 2", "twice(a + b), twice(a), twice(a * b)", "(a + b) * 2, a * 2, a * b * 2"),
    ("py", "add($A, $B)", "$A + $B", "x = add(a, b) * add(c, d - e)", "x = (a + b) * (c + (d - e))"),
    ("py", "add($A, $B)", "$A + $B", "add(add(a, b), add(c, d))", "a + b + (c + d)"),
    ("py", "eq($A, $B)", "assert $A == $B", "eq(a < b, c if d else e)", "assert (a < b) == (c if d else e)"),
    ("py", "eq($A, $B)", "$A == $B", "x = eq(a, b) == c", "x = (a == b) == c"),
    ("py", "ok($X)", "assert $X", "def f():\n    ok(a and\n       b)", "def f():\n    assert (a and\n       b)"),
    ("js", "size($X)", "$X.length", "async () => size(await a) + size(b)", "async () => (await a).length + b.length"),
    ("go", "isEmpty($X)", "len($X) == 0", "func f() { g(!isEmpty(a)) }", "func f() { g(!(len(a) == 0)) }"),
    (
        "java",
        "$A.equals($B)",
        "$A == $B",
        "class A { boolean x = !a.equals(b); }",
        "class A { boolean x = !(a == b); }",
    ),
    ("py", "eq($A, $B)", "assert $A == $B", "eq(not a, lambda: 1)", "assert (not a) == (lambda: 1)"),
    ("js", "same($X)", "$X", "f = () => same({a: 1})", "f = () => ({a: 1})"),
    ("ts", "Array<$T>", "$T[]", "let a: Array<b | c>, d: Array<e>", "let a: (b | c)[], d: e[]"),
    # Layout
    ("go", "if a { return $$$R }", "if a { f(); return $$$R }", "if a {\n\treturn 1\n}", "if a { f(); return 1 }"),
    ("py", "a.f($$$A)", "g($$$A)", "a.f(  # why\n    1,\n    2,  # two\n)", "g(  # why\n    1,\n    2,  # two\n)"),
    ("py", "f($X, None)", "g($X)", "f(\n    [\n        1,\n    ],\n    None,\n)", "g([\n    1,\n])"),
    ("py", "f($X, None)", "g($X)", "f(\n    '''a\n    b''',\n    None,\n)", "g('''a\n    b''')"),
    ("py", "f($$$A)", "f(ctx, $$$A)", "f(); f(1,)", "f(ctx); f(ctx, 1)"),
    ("py", "f($$$A)", "f($$$A, z=1)", "f(); f(1,)", "f(z=1); f(1, z=1)"),
    ("py", "f($$$)", "g($$$)", "f(1, 2)", "g(1, 2)"),
    ("py", "f($_, $X)", "g($X)", "f(1, 2)", "g(2)"),
    ("py", "f($X, $X)", "g($X)", "f(1, 1); f(1, 2)", "g(1); f(1, 2)"),
    ("js", "$X.a()", "$X.b()", "x\n  .c()\n  .a()", "x\n  .c()\n  .b()"),
    (
        "py",
        "with lock:\n    $$$BODY",
        "if ready:\n    with lock:\n        $$$BODY",
        "def f():\n    with lock:\n        a('''\n x''')\n\n        b()  # c",
        "def f():\n    if ready:\n        with lock:\n            a('''\n x''')\n\n            b()  # c",
    ),
    (
        "go",
        "must($X)",
        "if err := $X; err != nil {\n    return err\n}",
        "func f() {\n\tmust(g())\n}",
        "func f() {\n\tif err := g(); err != nil {\n\t\treturn err\n\t}\n}",
    ),
    ("py", "f($X)", "a($X)\nb($X)", "if c:\n    f(1)\n    d", "if c:\n    a(1)\n    b(1)\n    d"),
    ("js", "f($X)", "a($X);\nb($X);", "{\n  f(1);\n}", "{\n  a(1);\n  b(1);\n}"),
    ("py", "f($X)", "g($X)", "é = '😀'; f('ü')\r\nf(\r\n  1)\r", "é = '😀'; g('ü')\r\ng(\r\n  1)\r"),
    ("py", "get($X)", "get_$X('$X')", "get(a)", "get_a('a')"),
    # Pieces that are not code by themselves
    ("py", "wait=$X", "timeout=$X", "wait=1; f(wait=2)", "wait=1; f(timeout=2)"),
    ("py", "@old", "@new", "@old\ndef f(): old", "@new\ndef f(): old"),
    ("js", "wait: $X", "timeout: $X", "f({wait: 1})", "f({timeout: 1})"),
    ("js", "var $X = $Y", "let $X = $Y", "var a = 1;", "let a = 1;"),
    ("ts", "old($$$P) { $$$B }", "fresh($$$P) { $$$B }", "class A { old(a) { b; } }", "class A { fresh(a) { b; } }"),
    ("go", "fmt.Println($X)", "log.Print($X)", "func f() { fmt.Println(a) }", "func f() { log.Print(a) }"),
    ("go", "interface{}", "any", "func f(a interface{}) {}", "func f(a any) {}"),
    ("java", "return $X", "return f($X)", "class A { int g() { return 1; } }", "class A { int g() { return f(1); } }"),
    ("java", "@Before", "@BeforeEach", "class A { @Before void g() {} }", "class A { @BeforeEach void g() {} }"),
    ("c", "g($X)", "h($X)", "void f() { g(a); }", "void f() { h(a); }"),
    ("rs", "$X.unwrap()", "$X?", "fn f() { ok!(a.unwrap(), vec![b.unwrap()]); }", "fn f() { ok!(a?, vec![b?]); }"),
    ("rs", "$X.unwrap()", "$X?", "fn f() { g!(a.unwrap()).unwrap(); }", "fn f() { g!(a?)?; }"),
    ("rs", "old!($$$A)", "new!($$$A)", "fn f() { old!(1, old!(2)); }", "fn f() { new!(1, new!(2)); }"),
    (
        "rs",
        "assert!($A == $B)",
        "assert_eq!($A, $B)",
        "fn f() { assert!(a.b() == -c); }",
        "fn f() { assert_eq!(a.b(), -c); }",
    ),
    ("rs", "check($X)", "assert!($X)", "fn f() { check(a > b); }", "fn f() { assert!(a > b); }"),
    ("rs", "Vec<$T>", "Deque<$T>", "fn f(a: Vec<u8>) {}", "fn f(a: Deque<u8>) {}"),
    ("java", "Vector<$T>", "List<$T>", "class A { Vector<B> b; }", "class A { List<B> b; }"),
    (
        "rb",
        "$X.select { |$V| $B }.first",
        "$X.find { |$V| $B }",
        "a.select { |x| x > 1 }.first",
        "a.find { |x| x > 1 }",
    ),
    ("css", "color: $X", "fill: $X", "a { color: red; }", "a { fill: red; }"),
    ("json", '"a": $X', '"b": $X', '{"a": [1]}', '{"b": [1]}'),
    ("yaml", "a: $X", "b: $X", "c:\n  a: 1", "c:\n  b: 1"),
    ("sh", "echo $X", r"say \$HOME $X", "echo a", "say $HOME a"),
    ("hs", "old $A $B", "new $B $A", "x = old 1 2", "x = new 2 1"),
    ("md", "## $X", "### $X", "# a\n\n## b", "# a\n\n### b"),
    # Deletion
    ("js", "log($$$)", "", "a();\n  log(1);\nb();", "a();\nb();"),
    ("py", "log($$$)", "", "if a:\n    log(1)\n    log(2)\nlog(3)\nb", "if a:\n    pass\nb"),
    ("py", "old=$X", "", "f(a, old=1); f(old=1, b=2)", "f(a); f(b=2)"),
]


@pytest.mark.parametrize("extension, pattern, new, before, after", REWRITES)
def test_rewrites(extension, pattern, new, before, after):
    assert rewritten(extension, before + "\n", pattern, new) == (after + "\n", [])


@pytest.mark.parametrize(
    "extension, pattern, new, text, why",
    [
        ("py", "assert $X", "check($X)", "assert a, 'message'", "more than the pattern"),
        ("py", "from a import b", "from c import b", "from a import b, d", "more than the pattern"),
        ("js", "function $F() {}", "const $F = () => {}", "async function f() {}", "more than the pattern"),
        ("js", "if ($X) { $$$A }", "when($X, () => { $$$A })", "if (a) { b } else { c }", "more than the pattern"),
        ("py", "f($X, None)", "g($X)", "f(a,  # why\n  None)", "comment"),
        ("py", "f($A, $B)", "x = $A == $B", "g(f(a, b=1), 2)", "would"),
        ("py", "eq($A, $B)", "assert $A == $B", "eq(*a, b)", "spread"),
        ("js", "f($X)", "a($X); b($X)", "if (c) f(1);", "grouped"),
        ("js", "f($X)", "", "if (c)\n  f(1);\ng();", "next statement"),
        ("js", "f($X)", "", "x = f(1) + 2;", "would"),
        ("vue", "f($X)", 'g("a")', '<template><p :a="f(1)"/></template>', "quote"),
    ],
)
def test_a_site_that_would_lose_or_change_something_is_left(extension, pattern, new, text, why):
    result, left = rewritten(extension, text + "\n", pattern, new)
    assert result == text + "\n" and len(left) == 1 and why in left[0]


@pytest.mark.parametrize("pattern", ["f($X", "def f(:", "a()\nb()", "if $X:", "f(a b)"])
def test_a_broken_pattern_is_known_to_be(pattern):
    assert matched(Shape.of(pattern), document_of("a.py", "f(1)\n")).misfit


def test_new_text_may_use_only_the_holes_of_the_pattern():
    with pytest.raises(BadArgument, match=r"\$Y, but the pattern captures \$X"):
        Shape.of("f($X)", "g($Y)")


FORMS = ["{} + {}", "{} * {}", "{} ** {}", "-{}", "not {}", "{} and {}", "{} or {}", "{} < {}", "{}.b", "{}[{}]"]
FORMS += ["{} if c else {}", "lambda: {}", "g({})", "[{}, {}]", "{} - {}", "{} in {}"]


def expression(draw, depth):
    """As Python itself prints it, with only the parentheses that it needs."""
    if not depth:
        return "a"
    form = draw.choice([*FORMS, *["f({}, {})"] * 8])
    return ast.unparse(ast.parse(form.format(*(f"({expression(draw, draw.randrange(depth))})" for _ in range(2)))))


class Expansion(ast.NodeTransformer):
    def __init__(self, form):
        self.form = form

    def visit_Call(self, node):
        self.generic_visit(node)
        if ast.unparse(node.func) != "f":
            return node
        return ast.parse(self.form.format(*(f"({ast.unparse(each)})" for each in node.args)), mode="eval").body


def test_a_rewrite_groups_as_a_rewrite_of_pythons_own_tree_does():
    draw, compared = random.Random(16), 0
    for _ in range(400):
        text, form = f"x = {expression(draw, 4)}\n", draw.choice(FORMS)
        result, left = rewritten("py", text, "f($A, $B)", form.format("$A", "$B"))
        if not left and "f(" in text:
            compared += 1
            # Python flattens a chain of one boolean operator, which changes no meaning.
            expected, found = (ast.unparse(it) for it in (Expansion(form).visit(ast.parse(text)), ast.parse(result)))
            is_chain = " and " in form or " or " in form
            assert found == expected or (is_chain and re.sub("[()]", "", found) == re.sub("[()]", "", expected)), text
    assert compared > 150


@pytest.mark.parametrize("pattern", ["print($$$A)", "print($A)"])
def test_a_call_of_a_bare_generator_is_found_and_named_as_left(pattern):
    calls = ["print(x for x in all(z for z in é))", "print(1)", "print(y for y in w)"]
    text = "\n# é\n" + "\nsum(n for n in m)\n".join(calls) + "\n"
    found = matched(Shape.of(pattern), document_of("a.py", text))
    assert [text[site.start : site.end] for site in found.sites] == calls
    left = ["its argument has no brackets of its own"] * 2
    assert rewritten("py", text, pattern, "log($A)") == (text.replace("print(1)", "log(1)"), left)


def test_a_pattern_can_spell_out_a_bare_generator():
    assert rewritten("py", "f(x for x in y)\n", "f($E for $V in $I)", "g($E for $V in $I)") == ("g(x for x in y)\n", [])
