import re

import pytest

from jade_mcp.errors import NotFound
from jade_mcp.tools.catalog import CORE, Profile
from jade_mcp.tools.resources import PROMPTS, RESOURCES, prompt_text, read_resource


def test_every_resource_reads(jade):
    j = jade({"a.py": "import b\n", "b.py": "", ".jade/commands.json": '{"polish": {"run": "true"}}'})
    j.call("notes", action="add", text="b is the core")
    texts = {each["name"]: read_resource(j.session, each["uri"]) for each in RESOURCES}
    assert "b.py ← 1" in texts["map"] and "polish" in texts["commands"] and "b is the core" in texts["notes"]
    with pytest.raises(NotFound):
        read_resource(j.session, "jade://other")


@pytest.mark.parametrize("name", [each["name"] for each in PROMPTS])
def test_a_prompt_names_only_listed_tools(name):
    def named(profile):
        return set(re.findall(r"jade_(\w+)", prompt_text(name, {}, Profile.parse(profile))))

    assert set() < named("core") <= set(CORE)
    assert named("all") - set(CORE) and named("all") <= set(Profile().modules)


def test_prompt_arguments_are_taken_literally():
    assert "on {kind} billing" in prompt_text("tour", {"focus": "{kind} billing"}, Profile())
