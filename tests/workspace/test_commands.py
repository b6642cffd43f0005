"""`.jade/commands.json`, through run_command and declare_command."""

import json

import pytest

FILE = ".jade/commands.json"
BY_A_PERSON = '{\r\n  // keep this\r\n  "sum": {"run": "echo $((70 + 7))", "owner": "ops"}, // and this\r\n}\r\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it_is_read_and_keeps_its_form(jade, encoding):
    j = jade({FILE: BY_A_PERSON.encode(encoding)})
    assert j.call("run_command", name="sum").endswith("\n77")

    j.call("declare_command", name="sum", description="adds")
    j.call("declare_command", name="gen", run="true", kind="generate")

    expected = BY_A_PERSON.replace('"ops"}', '"ops", "description": "adds"}').replace(
        "and this\r\n", 'and this\r\n  "gen": {"run": "true", "kind": "codegen"},\r\n'
    )
    assert j.bytes(FILE) == expected.encode(encoding)


def test_declaring_listing_and_removing(jade):
    j = jade({"Makefile": "docs:\n", "package.json": '{"scripts": {"dev": "vite"}}'})
    assert j.call("declare_command", name="a", run="true") == f"r1 → r2 · {FILE} · declared a"
    assert "nothing changed" in j.call("declare_command", name="a", run="true")

    assert j.call("run_command", name="b").split("\n") == [
        "unavailable · no command b is declared",
        "a: true",
        "Add one with declare_command, such as: make docs, npm run dev",
    ]
    j.call("declare_command", name="a", remove=True)
    assert json.loads(j.read(FILE)) == {}


def test_commands_of_a_kind_run_in_name_order(jade):
    j = jade({FILE: json.dumps({name: {"run": f"printf {name} >> ../order", "kind": "lint"} for name in "bca"})})

    assert j.call("check", kind="lint").startswith("pass")
    assert j.read("../order") == "abc"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"a": {"run":\n', f"{FILE}:3"),
        ("{}".encode("utf-16")[:-1], "save it as UTF-8"),
        ('{"a": "x",\n"b": {"run": "x",\n"kind": 1}}', f"{FILE}:3: b.kind"),
        ("[]", "must be an object"),
        ('{"a": {\n"run": 1}}', f"{FILE}:2: a.run: must be a string"),
        ('{"a": {"Run": "x"}}', "did you mean run"),
        ('{"a": {"run": "x", "kind": "lnt"}}', "a.kind"),
        ('{"a": {"run": "x"}, "a": {"run": "y"}}', "given twice"),
    ],
)
def test_an_invalid_file_is_named_and_kept_and_breaks_nothing_else(jade, content, cause):
    j = jade({FILE: content, "Makefile": "build:\n"})

    assert cause in j.refusal("declare_command", name="b", run="true")
    assert cause in j.refusal("run_command")
    assert "make build" in j.call("check", dryRun=True)


@pytest.mark.parametrize(
    "arguments",
    [{"name": "Two Words", "run": "x"}, {"name": "a"}, {"name": "a", "run": " "}, {"name": "a", "remove": True}],
)
def test_bad_declarations_write_nothing(jade, arguments):
    jade().refusal("declare_command", arguments)


def test_a_file_that_is_not_utf8_still_opens_and_keeps_its_bytes(jade):
    before = '{\n  "a": {"run": "echo café > ../out", "description": "é"}\n}'.encode("cp1252")
    j = jade({FILE: before})
    assert j.call("run_command", name="a").startswith("pass")
    assert j.bytes("../out") == "café\n".encode()
    j.call("declare_command", name="b", run="true")
    assert j.bytes(FILE).startswith(before[:-2])
