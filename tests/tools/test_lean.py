"""The lean profile: a short list, fully described, and terse replies."""

import json
import re

from pydantic.alias_generators import to_camel

from jade_mcp.tools import lean
from jade_mcp.tools.catalog import Profile, bare_name, instructions
from jade_mcp.tools.op_registry import OPS

LEAN = Profile.parse("lean")


def described(schema, within=""):
    for name, field in schema.get("items", schema).get("properties", {}).items():
        yield within + name, field.get("description")
        yield from described(field, f"{within}{name}.")


def test_ten_tools_with_every_argument_described():
    assert len(LEAN.listing()) <= 10 and len(json.dumps({"tools": LEAN.listing()})) <= 9_000
    for tool in LEAN.listing():
        schema = tool["inputSchema"]
        assert dict(described(schema)) == lean.TOOLS[bare_name(tool["name"])][1]
        assert set(schema.get("required", ())) <= schema["properties"].keys()


def test_every_listed_op_has_its_required_fields():
    meanings = lean.TOOLS["apply"][1]
    for op in OPS.keys() - lean.UNLISTED_OPS:
        required = {name for name, field in OPS[op].model_fields.items() if field.is_required()}
        assert {f"edits.{to_camel(name)}" for name in required} <= meanings.keys(), op


def test_an_op_is_named_by_the_fields_that_it_is_of_little_use_without():
    meanings = lean.TOOLS["apply"][1]
    for op, fields in {
        "signature": ["symbolName", "newText", "values"],
        "move": ["symbolName", "to"],
        "rewrite": ["pattern"],
        "resolve": ["take"],
        "delete": ["recursive"],
    }.items():
        assert all(op in meanings[f"edits.{field}"] for field in fields), op


def test_the_instructions_fit_what_hosts_show(jade):
    text = instructions(jade().root, LEAN)
    assert len(text.encode()) < 2_000 and len(text.partition("\n")[0]) <= 250
    assert "prove=true" in text[:250]


def test_a_file_is_named_once(jade):
    j = jade({"deep/a.py": "def one():\n    pin()\n\n\ndef two():\n    pin()\n", "z.txt": "pin\n"}, tools="lean")
    assert j.call("grep", queries=["pin", "def one"]).split("\n")[1:] == [
        *("deep/a.py", "1: def one():", "2: pin()", "6: pin()", "z.txt", "1: pin")
    ]
    for tool, arguments in [
        ("grep", {"query": "pin", "before": 1}),
        ("grep", {"query": "pin", "show": "symbols"}),
        ("find", {"queries": ["one", "two"]}),
        ("read_range", {"path": "deep/a.py", "ranges": [{"lines": "1"}, {"lines": "5-6"}]}),
    ]:
        assert j.call(tool, arguments).count("deep/a.py") == 1, arguments


def test_line_one_keeps_only_what_should_make_a_reader_wary(jade):
    j = jade({"a.txt": "pin\n" * 99, "b.py": "def broken(:\n    pass\n\n\ndef whole():\n    pass\n"}, tools="lean")
    assert j.call("read_range", path="a.txt", lines="1") == "a.txt:1 of 99\npin"
    assert j.call("grep", query="nothing") == "no matches in 2 files"
    assert j.call("grep", query="pin").startswith("99 matches in 1 file · cut\n")
    assert "parse errors" in j.call("find", query="whole")


def test_refusals_name_only_listed_tools(jade):
    j = jade({"a.py": "def f():\n    pass\n"}, tools="lean")
    unlisted = [name for name in LEAN.modules if "_" in name and not LEAN.lists(name) and name not in OPS]
    for edit in [
        {"op": "create", "path": "a.py", "newText": "x"},
        {"op": "replace_text", "path": "b.py", "oldText": "x", "newText": "y"},
        {"op": "replace_symbol", "path": "a.py", "symbolName": "g", "newText": "x"},
        {"op": "replace_symbol", "path": "a.py", "symbolName": "f", "newText": " "},
    ]:
        assert not re.search("|".join([*unlisted, "outline"]), j.refusal("apply", edits=[edit]))


def test_a_type_comes_with_the_methods_declared_outside_it(jade):
    other = "fn other() {\n    unrelated_to_the_pot();\n    unrelated_to_the_pot();\n}\n"
    rust = f"struct Pot;\n\n{other}\nimpl Pot {{\n    fn pour(&self) {{}}\n}}\n"
    body = "\tstir()\n" * 40
    go = f"package p\n\ntype Pan struct{{}}\n\nfunc (p Pan) Fry() {{\n{body}}}\n\nfunc (p Pan) Sear() {{\n{body}}}\n"
    j = jade({"a.rs": rust, "a.go": go}, tools="lean")
    assert j.call("find", query="Pot").endswith("\nstruct Pot;\n⋯ 2-7\nimpl Pot {\n    fn pour(&self) {}\n}")
    assert j.call("find", query="Pan").endswith("struct{}\n⋯ 4-47 func (p Pan) Fry()\n⋯ 48-89 func (p Pan) Sear()")


def test_grep_gives_what_the_next_turn_would_ask_for(jade):
    test = "import pytest\nfrom a import (\n    old,\n)\n\n\ndef test_it():\n    assert 'OLD'\n"
    reply = jade({"a.py": "old = 1\n" * 9, "test_a.py": test}, tools="lean").call("grep", query="OLD", show="symbols")
    assert "test_a.py:1-4\nimport pytest\nfrom a import (\n    old,\n)\n::test_it" in reply
    assert reply.endswith("with ignoreCase, OLD has 11 matches")


def test_a_passing_fix_and_its_undoing_say_only_what_is_news(jade):
    test = "import pytest, a\n\n\n@pytest.mark.parametrize('n', [1, 2])\ndef test_f(n):\n    assert a.f(n) == n\n"
    j = jade({"a.py": "def f(n):\n    return -n\n", "test_a.py": test}, tools="lean")
    fix = {"op": "replace_text", "path": "a.py", "oldText": "-n", "newText": "n"}
    lines = j.call("apply", edits=[fix], tests=["test_a.py::test_f"]).split("\n")
    assert lines[0].endswith("tests: pass") and lines[2:] == ["pass · 2 passed · job-1"]
    assert j.call("revert", checkpointId="r1").startswith("r2 → r3 · a.py · +1 -1 · undone\n")
    assert "passed: test_f[1], test_f[2]" in j.call("apply", edits=[fix], tests=["test_"])
