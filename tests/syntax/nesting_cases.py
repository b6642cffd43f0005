"""Each grammar's own kinds of nesting, and long tokens that its scanner must remember. Run with DEPTH [EXTENSION…] to read them."""
# ruff: noqa: E501

import sys


def wrapped(opening, closing, before="", inner="x"):
    return lambda depth: before + opening * depth + inner + closing * depth + "\n"


def staircase(line, last="x", before="", step=" "):
    return lambda depth: before + "".join(f"{step * n}{line}\n" for n in range(depth)) + f"{step * depth}{last}\n"


def long_word(template):
    return lambda depth: template.replace("@", "A" * depth)


def pending(opening, before, ending="A\n"):
    return lambda depth: before + opening * depth + "\n" + ending * depth


BRACKETS = [wrapped("(", ")", "x = "), wrapped("[", "]", "x = "), wrapped("{", "}"), wrapped("/*", "*/")]
SHAPES = {
    "py": [
        staircase("if 'x':"),
        staircase("if 'x':", step="\t"),
        staircase("def f(a='x'):"),
        lambda depth: staircase("if 'x':")(depth).replace("\n", "\r"),
        lambda depth: staircase("if 'x':")(depth).replace("\n", "\r\n"),
        lambda depth: "".join("\t" * (n // 8) + " " * (n % 8) + "if 'x':\n" for n in range(depth)),
        lambda depth: staircase("if 'x':", step=" \\\n")(min(depth, 600)),
        wrapped("f'{", "}'"),
        lambda depth: staircase("if x:", wrapped("f'{", "}'")(depth))(min(depth, 190)),
    ],
    "yaml": [
        staircase("k:"),
        staircase("-"),
        staircase("? k"),
        staircase("&a k: !t"),
        wrapped("- ", ""),
        wrapped("? ", ""),
        wrapped(": ", ""),
        wrapped("-\t", ""),
        wrapped("- ", "", "--- "),
        wrapped("- ", "", "\ufeff"),
        wrapped("- &a ", ""),
        wrapped("k: ", ""),
        wrapped("- k: ", ""),
        wrapped("{k: ", "}"),
        lambda depth: "".join(f"{' ' * n}k:\n{' ' * n}-\n" for n in range(depth)),
        lambda depth: staircase("k:")(depth).replace("\n", "\r"),
    ],
    "md": [
        wrapped(">", ""),
        wrapped("> ", ""),
        wrapped("- ", ""),
        wrapped("1. ", ""),
        wrapped("> - ", ""),
        wrapped("- ", "", "\ufeff"),
        staircase("- x", step="  "),
        staircase("- x", step="\t"),
        staircase("-", step="  "),
        lambda depth: "".join(">" * n + " x\n" for n in range(depth)),
    ],
    "rb": [
        wrapped('"#{', '}"'),
        wrapped("%W(#{", "})"),
        wrapped("class A\n", "\nend"),
        long_word("x = <<@\ny\n@\n"),
        long_word("x = <<'@'\ny\n@\n"),
        pending("<<A, ", "f "),
        wrapped("<<A\n#{", "}\nA\n"),
        lambda depth: wrapped('"#{', '}"', inner="<<AB\nAB\n")(depth),
    ],
    "sh": [
        wrapped("$(", ")"),
        wrapped('"${a:-', '}"'),
        wrapped("f() {\n", "\n}"),
        long_word("cat <<@\ny\n@\n"),
        pending("<<A ", "cat "),
        wrapped("cat <<A\n$(", "\n)\nA"),
        wrapped("cat <<ABC |", ""),
    ],
    "php": [
        long_word("<?php $x = <<<@\ny\n@;\n"),
        wrapped("<<<A\n{$f(", ")}\nA", "<?php "),
        wrapped('"{$f(', ')}"', "<?php "),
        wrapped("if (1) {", "}", "<?php "),
    ],
    "scala": [staircase("object A:"), staircase("def f ="), wrapped('s"${', '}"', "val x = "), wrapped("<a>", "</a>", "val x = ")],
    "kt": [wrapped('"${', '}"', "val x = "), wrapped("class A {\n", "\n}")],
    "swift": [wrapped('"\\(', ')"', "let x = "), wrapped("#", "#", "let x = ", '"a"'), wrapped("#if A\n", "\n#endif"), wrapped('#"\\#(', ')"#')],
    "cs": [wrapped('$"{', '}"', "var x = "), wrapped('"', '"', "var x = "), wrapped("$", "", "var x = ", '"""a"""'), wrapped("#if A\n", "\n#endif")],
    "cpp": [long_word('auto x = R"@(y)@";\n'), wrapped("A<", ">"), wrapped("namespace a {", "}"), wrapped("template<class T> ", "", inner="int f();")],
    "c": [wrapped("#if A\n", "\n#endif"), wrapped("struct a {", "};"), wrapped("*", "", "int ")],
    "rs": [wrapped("#", "#", "const X: u8 = r", '"a"'), wrapped("mod a {", "}"), wrapped("a::{", "}", "use ")],
    "js": [wrapped("`${", "}`"), wrapped("<a>", "</a>"), wrapped("function f() {", "}"), wrapped("a => ", "", "const f = ")],
    "ts": [wrapped("A<", ">", "type T = "), wrapped("declare ", "", inner="class A {}"), wrapped("export ", "", inner="class A {}")],
    "tsx": [wrapped("<a b={", "}/>")],
    "go": [wrapped("struct{a ", "}", "package p\ntype T ")],
    "java": [wrapped("class A {", "}")],
    "sql": [long_word("SELECT $@$ x $@$;\n"), long_word("CREATE FUNCTION f() RETURNS int AS $@$ SELECT 1; $@$;\n"), wrapped("(SELECT ", ")", "SELECT ")],
    "css": [wrapped("a {", "}"), wrapped(":not(", ")")],
    "json": [wrapped('{"a":', "}", inner="1"), wrapped("[", "]", inner="1")],
    "toml": [wrapped("{a = ", "}", "x = ", "1"), wrapped("a.", "", inner="b = 1")],
    "lua": [wrapped("=", "", "x = [", "[a"), wrapped("function f()\n", "\nend")],
    "ex": [wrapped('"#{', '}"'), wrapped("defmodule A do\n", "\nend")],
    "dart": [wrapped("'${", "}'", "var x = ")],
    "zig": [wrapped("const A = struct {", "};")],
    "hs": [
        wrapped("do ", "", "f = "),
        wrapped("let a = ", " in a", "f = "),
        wrapped("case a of b -> ", "", "f = "),
        wrapped("(", ")", "f = "),
        wrapped("A {a = ", "}", "f = "),
        wrapped("{-", "-}"),
        wrapped("if | a -> ", "", "f = "),
        staircase("f = a where"),
    ],
    "tf": [wrapped('"${', '}"', "x = "), long_word("x = <<@\ny\n@\n"), wrapped("<<A\n${", "}\nA\n", "x = "), wrapped('"%{ if ', '}"', "x = "), wrapped("a {\n", "\n}")],
}  # fmt: skip


def read(path, text):
    from jade_mcp.scopes.process import load_languages
    from jade_mcp.syntax.outline import outline
    from jade_mcp.syntax.problems import syntax_problems
    from jade_mcp.syntax.regions import spans_of

    load_languages()

    syntax_problems(path, text)
    spans_of("string", path, text)
    return outline(path, text)


if __name__ == "__main__":
    for extension in sys.argv[2:] or SHAPES:
        for index, shape in enumerate(SHAPES[extension] + BRACKETS):
            print(extension, index, flush=True)
            read(f"deep.{extension}", shape(int(sys.argv[1])))
    print("survived")
