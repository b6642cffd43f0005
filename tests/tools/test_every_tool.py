"""What all tools share: names, schemas, arguments, JSON and continuation."""

import json
from pathlib import Path

import pytest

from jade_mcp.tools import generate
from jade_mcp.tools.catalog import CATALOG_FILE, CORE, Profile, instructions

NEEDLES = {"a.txt": "".join(f"needle {n}\n" for n in range(300))}


def test_the_catalog_and_the_reference_are_current():
    assert CATALOG_FILE.read_text("utf-8") == generate.catalog_text(), "run make generate"
    assert (Path(__file__).parents[2] / "docs/tools.md").read_text("utf-8") == generate.reference_text()


@pytest.mark.parametrize(("profile", "most"), [("core", 9_500), ("all", 23_500)])
def test_the_tool_list_is_small(profile, most):
    assert len(json.dumps({"tools": Profile.parse(profile).listing()}, separators=(",", ":"))) <= most


def test_schemas_are_portable_and_annotated():
    def check(schema):
        assert schema.keys() <= {"type", "properties", "required", "items", "enum", "description"}
        assert isinstance(schema["type"], str)
        for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
            check(inner)

    for tool in Profile().listing():
        check(tool["inputSchema"])
        assert tool["description"] and tool["annotations"].keys() & {"readOnlyHint", "destructiveHint"}
    assert [tool["name"] for tool in Profile.parse("core").listing()] == [f"jade_{name}" for name in CORE]


def test_instructions_are_short_and_carry_the_project_notes(jade):
    fixed = instructions(jade().root)
    assert len(fixed.encode()) <= 600
    config = '{"areas": [{"path": "api", "language": "go"}], "notes": "Mind the gap."}'
    assert instructions(jade({".jade/project.json": config}).root) == f"{fixed}\nAreas: api (go).\nMind the gap."
    assert instructions(jade({".jade/project.json": "[1"}).root) == fixed


def test_every_form_of_a_name_works_even_unlisted(jade):
    project = jade(tools="core")
    assert [project.call(name)[:4] for name in ("jade_checkpoint", "jade.checkpoint", "checkpoint")] == [
        "cp-1",
        "cp-2",
        "cp-3",
    ]


def test_a_suggested_step_is_always_a_listed_tool(jade):
    arguments = {"path": "a.txt", "content": ""}
    assert "replace_file" in jade({"a.txt": ""}).refusal("create_file", arguments)
    assert "replace_file" not in jade({"a.txt": ""}, tools="core").refusal("create_file", arguments)


def test_clear_arguments_are_accepted_and_strings_are_never_parsed(jade):
    project = jade({"a.txt": "key = 1\n"})
    assert "a.txt:1" in project.call("grep", queries='["key"]', limit="5", regex="false", glob=None)
    assert "a.txt:1" in project.call("grep", queries="key", ignore_case=True, wait_for_previous=True)
    project.call("replace_text", path="a.txt", old_text=1, new_text='["\\n", null]')
    project.call("apply", edits=json.dumps([{"op": "insert", "path": "a.txt", "text": "null"}]))
    assert project.read("a.txt") == 'key = ["\\n", null]\nnull\n'


@pytest.mark.parametrize(
    ("tool", "arguments", "said"),
    [
        ("replace_file", {"path": "a.txt"}, "content is required"),
        ("replace_file", {"path": "a.txt", "content": None}, "content is required"),
        ("replace_file", {"path": "a.txt", "content": {"a": 1}}, "content must be a valid string"),
        ("replace_file", {"path": "a.txt", "content": "\ud83d"}, "surrogate"),
        ("replace_file", {"path": "a\0", "content": ""}, "not a path"),
        ("insert", {"path": "a.txt", "text": "x", "ancor": "1"}, "unknown argument ancor (did you mean anchor?)"),
        ("insert", {"path": "a.txt", "text": "x", "position": "top"}, "'before', 'after', 'start' or 'end'"),
        ("insert", {"path": "a.txt", "text": "x", "newText": "y"}, "given twice"),
        ("grep", {"query": "x", "limit": True}, "limit must be a number"),
        ("grep", {"query": "x", "budget": "lots"}, "budget must be a valid integer"),
        ("grep", {"continue": "c9"}, "unknown or has expired"),
    ],
)
def test_unclear_arguments_are_refused(jade, tool, arguments, said):
    assert said in jade({"a.txt": "1\n"}).refusal(tool, arguments)


@pytest.mark.parametrize(
    "junk", [[], {}, [[]], -1, 1.5, True, "", "\n", "x" * 5000, 10**30], ids=lambda junk: repr(junk)[:8]
)
def test_no_value_of_any_argument_fails_inside_a_tool(jade, junk):
    project = jade({"a.txt": "1\n"})
    for tool in Profile().listing():
        schema = tool["inputSchema"]
        plausible = {name: schema["properties"][name].get("enum", ["a.txt"])[0] for name in schema.get("required", ())}
        for name in schema["properties"]:
            text, _ = project.answer(tool["name"], {**plausible, name: junk})
            assert text and "Jade failed inside" not in text, (tool["name"], name)


def test_json_renders_the_same_results(jade):
    project = jade({"a.txt": "1\n"}, as_json=True)
    edit = json.loads(project.call("replace_text", path="a.txt", oldText="1", newText="2"))
    assert (edit["revision"], edit["written"], edit["files"][0]["path"]) == ("r2", True, "a.txt")
    assert json.loads(project.call("read_range", path="a.txt"))["items"][0]["text"] == "2\n"
    assert json.loads(project.refusal("read_range", path="b.txt"))["error"] == "not_found"


def test_a_handle_gives_the_same_page_twice_until_the_revision_moves(jade):
    project = jade(NEEDLES)
    handle = project.call("grep", query="needle", budget=1).rpartition("continue=")[2]
    first, again = (project.call("grep", {"continue": handle}).rpartition("continue=")[0] for _ in range(2))
    assert first == again and len(first.encode()) <= 400
    project.call("create_file", path="b.txt", content="")
    assert "the workspace is at r2" in project.refusal("grep", {"continue": handle})


def test_a_handle_does_not_quote_a_file_that_has_changed(jade):
    project = jade(NEEDLES)
    handle = project.call("grep", query="needle").rpartition("continue=")[2]
    project.write("a.txt", "gone\n")
    assert "Repeat the call" in project.refusal("grep", {"continue": handle})
