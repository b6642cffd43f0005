"""Work on the declarations around a change gives what work on the whole file does."""

import random
from functools import partial

import pytest

from jade_mcp import limits
from jade_mcp.editing.symbol_deletion import delete_symbol
from jade_mcp.editing.symbol_replacement import replace_symbol
from jade_mcp.editing.symbol_sites import planned_nearby
from jade_mcp.index.symbols import changed_symbols
from jade_mcp.syntax import parsing
from jade_mcp.syntax.outline import fresh_outline, outline, remember, revision
from jade_mcp.syntax.problems import added_problems, is_harmless


def many(template, count=24):
    return "".join(template.replace("NUM", str(number)) for number in range(count))


METHODS = many("    @cached\n    def mNUM(self):\n        import modNUM\n        return 'é🙂 NUM'\n\n")
LONG = {
    "long.py": "import os\n\n\n" + many("def fNUM(x):\n    return x + NUM\n\n\n") + f"class A:\n{METHODS}\nEND = 1\n",
    "windows.py": f"class A:\n{METHODS}".replace("\n", "\r\n"),
    "long.go": "package a\n\n" + many("// FNUM adds.\nfunc (t T) FNUM(x int) int {\n\treturn x + NUM\n}\n\n"),
    "long.rs": "impl A {\n" + many("    /// Adds.\n    pub fn fNUM(x: u8) -> u8 {\n        x + NUM\n    }\n\n") + "}\n",
    "Long.java": "package a;\n\nclass Long {\n" + many("  int fNUM(int x) {\n    return x + NUM;\n  }\n\n") + "}\n",
    "long.ts": many("function fNUM(x: number) {\n  return x + NUM;\n}\n\n") + "export { f3 };\n",
    "long.c": many("#ifdef A\nint fNUM(void) {\n  return NUM;\n}\n#endif\n\n"),
    "long.md": "# Title\n\n" + many("## Part NUM\n\nSome words about it.\n\n"),
}


def changed(path, text, chance):
    lines, each = text.splitlines(keepends=True), chance.choice(fresh_outline(path, text).declarations)
    at = chance.randrange(len(lines))
    return chance.choice(
        [
            "".join(lines[:at] + lines[at + 1 :]),
            "".join([*lines[:at], chance.choice(lines), *lines[at:]]),
            text[: each.name_start] + "z" + text[each.name_start :],
            text[: each.start] + text[each.end :],
        ]
    )


@pytest.mark.parametrize("path", LONG)
def test_a_revised_outline_is_the_fresh_one(path):
    text, chance, revised = LONG[path], random.Random(1), 0
    for _ in range(30):
        after = changed(path, text, chance)
        remember(path, text, fresh_outline(path, text))
        revised += revision(path, text, after) is not None
        assert not (is_harmless(path, text, after) and added_problems(path, text, after))
        assert outline(path, after) == fresh_outline(path, after)
    assert revised >= 5


@pytest.mark.parametrize("path", LONG)
def test_a_symbol_edit_planned_nearby_is_the_one_planned_on_the_whole(path):
    text, nearby = LONG[path], 0
    for each in outline(path, text).declarations[::4]:
        renamed = text[each.start : each.name_start] + "z" + text[each.name_start : each.end]
        for plan in (delete_symbol, partial(replace_symbol, new_code=renamed)):
            if edit := planned_nearby(plan, path, text, each):
                assert edit == plan(path, text, each)
                nearby += 1
    assert nearby >= 5


def test_a_namesake_that_was_left_out_still_counts():
    text = LONG["long.py"]
    outline("twice.py", text)
    assert changed_symbols("twice.py", text, text.replace("def f20(", "def f5(")) == [
        ("changed", "f5"),
        ("removed", "f20"),
    ]


@pytest.mark.parametrize("line", ["return 1", "from __future__ import annotations", "global f2", "  x = 1"])
def test_an_error_that_only_the_compiler_knows_is_not_harmless(line):
    text = LONG["long.py"]
    outline("strict.py", text)
    assert is_harmless("strict.py", text, text.replace("def f20(", "x = 1\ndef f20("))
    assert not is_harmless("strict.py", text, text.replace("def f20(", f"{line}\ndef f20("))


def test_symbol_edits_parse_little_more_than_what_they_change(jade, monkeypatch):
    text = many("pub fn fNUM(x: u32) -> u32 {\n    x + NUM\n}\n\n", 400)
    project, parsed, parse = jade({"many.rs": text}), [], parsing._tree
    monkeypatch.setattr(limits, "DIAGNOSTICS_WAIT_SECONDS", 0)
    monkeypatch.setattr(parsing, "_tree", lambda language, data: parsed.append(len(data)) or parse(language, data))
    code = "pub fn fNUM(x: u32) -> u32 {\n    x - NUM\n}"
    edits = [
        {"op": "replace_symbol", "path": "many.rs", "symbolName": f"f{at}", "newText": code.replace("NUM", str(at))}
        for at in range(100, 200)
    ]
    project.call("apply", edits=edits, format=False)
    assert project.read("many.rs").count("x - ") == 100 and project.read("many.rs").replace("x - ", "x + ") == text
    assert sum(parsed) < 15 * len(text)
