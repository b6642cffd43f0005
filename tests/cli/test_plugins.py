import re

from jade_mcp.cli.connect import DEFAULT_TOOLS
from jade_mcp.tools.catalog import Profile
from scripts import plugins


def test_the_committed_plugins_are_the_generated_ones():
    committed = {name: (plugins.CHECKOUT / name).read_text(encoding="utf-8") for name in plugins.files()}
    assert committed == plugins.files(), "run `make generate`"


def test_the_skill_names_only_tools_and_arguments_that_the_plugins_list():
    schemas = {tool["name"]: tool["inputSchema"]["properties"] for tool in Profile.parse(DEFAULT_TOOLS).listing()}
    tools = set(re.findall(r"`(jade_\w+)`", plugins.SKILL))
    assert tools and tools <= schemas.keys()
    arguments = re.findall(r"`(jade_\w+)` with [^|`]*`(\w+)[=`]", plugins.SKILL)
    assert len(arguments) > 2
    assert [pair for pair in arguments if pair[1] not in schemas[pair[0]]] == []
