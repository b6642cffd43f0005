"""A program written against release 8c25ea4 keeps working: all that it offered is still offered."""

import json

import pytest

from jade_mcp.tools.catalog import Profile, bare_name
from tests.released.scenes import CALLS, FIXTURES, command_line, json_fields
from tests.support.stdio import COMMAND, PATIENT_COMMAND


def recorded(name):
    return json.loads((FIXTURES / f"{name}.json").read_text())


def losses(old, new, place):
    """The ways in which the schema `new` refuses what `old` took."""
    if new is None:
        yield f"{place} is gone"
        return
    if "type" in new and new["type"] != old.get("type"):
        yield f"{place} changed its type"
    if "enum" in new and ("enum" not in old or set(old["enum"]) - set(new["enum"])):
        yield f"{place} lost a value"
    for name in set(new.get("required", ())) - set(old.get("required", ())):
        yield f"{place}.{name} is newly required"
    for name, schema in old.get("properties", {}).items():
        yield from losses(schema, new.get("properties", {}).get(name), f"{place}.{name}")
    if "items" in old:
        yield from losses(old["items"], new.get("items", {}), f"{place}[]")


def missing(old, new):
    return {key: lost for key in old if (lost := sorted(set(old[key]) - set(new.get(key, ()))))}


def test_every_tool_takes_what_it_took():
    today = {tool["name"]: tool["inputSchema"] for tool in Profile().listing()}
    tools = recorded("catalog")["tools"]
    assert [loss for tool in tools for loss in losses(tool["inputSchema"], today.get(tool["name"]), tool["name"])] == []


@pytest.mark.parametrize(
    ("item", "loss"),
    [
        ({"properties": {}}, "[].op is gone"),
        ({"properties": {"op": {"type": "integer"}}}, "[].op changed its type"),
        ({"properties": {"op": {"enum": ["a", "c"]}}}, "[].op lost a value"),
        ({"properties": {"op": {}}, "required": ["op"]}, "[].op is newly required"),
    ],
)
def test_the_comparison_sees_each_kind_of_loss(item, loss):
    old = {"items": {"properties": {"op": {"type": "string", "enum": ["a", "b"]}}}}
    assert list(losses(old, {"items": item}, "")) == [loss]


def test_core_is_the_same_tools():
    assert [tool["name"] for tool in Profile.parse("core").listing()] == recorded("catalog")["core"]


def test_every_command_flag_and_variable_remains():
    assert missing(recorded("command_line"), command_line(COMMAND)) == {}


def test_every_json_field_remains_with_its_type(tmp_path):
    assert {case.split()[0] for case in CALLS} == {bare_name(tool["name"]) for tool in recorded("catalog")["tools"]}
    assert missing(recorded("json_fields"), json_fields(PATIENT_COMMAND, tmp_path.resolve())) == {}
