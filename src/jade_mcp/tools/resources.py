"""The MCP resources and prompts. The front lists them before anything heavy is loaded, so imports here stay light."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from jade_mcp.errors import NotFound, Unavailable
from jade_mcp.tools.catalog import Profile

if TYPE_CHECKING:
    from jade_mcp.tools.session import Session

# Name: description, and the call that produces the text.
_RESOURCES: Mapping[str, tuple[str, str, Mapping[str, object]]] = {
    "map": ("The repository's folders, packages and most depended-on files", "workspace_tree", {"depth": "files"}),
    "commands": ("The commands declared for this repository, and others that it offers", "run_command", {}),
    "notes": ("Findings that earlier work left about this repository", "notes", {"action": "list"}),
}

RESOURCES: tuple[dict[str, Any], ...] = tuple(
    {"uri": f"jade://{name}", "name": name, "description": description, "mimeType": "text/plain"}
    for name, (description, _, _) in _RESOURCES.items()
)

PROMPTS: tuple[dict[str, Any], ...] = (
    {
        "name": "tour",
        "description": "Learn this repository's shape and explain it",
        "arguments": [{"name": "focus", "description": "A topic or folder to concentrate on", "required": False}],
    },
    {
        "name": "fix_checks",
        "description": "Run the checks and fix what fails",
        "arguments": [{"name": "kind", "description": "build, typecheck, tests or lint", "required": False}],
    },
)

# Each step lists its wordings by preference, with the tool that each one needs.
_Steps = tuple[tuple[tuple[str, str], ...], ...]

_TOUR: _Steps = (
    (
        ("workspace_tree", "Call jade_workspace_tree, then again with depth=symbols, for the layout and the core."),
        ("read_range", "Read the README and the package manifest with jade_read_range."),
    ),
    (("notes", "Call jade_notes for what earlier work found."),),
    (
        ("retrieve", "Locate the main behaviours with jade_retrieve, in plain words."),
        ("grep", "Locate the entry points with jade_grep."),
    ),
    (("trace", "Follow an entry point with jade_trace, direction=dependencies."),),
    (("read_range", "Read the few central files with jade_read_range, mode=skeleton."),),
    (("", "Report the purpose, the parts and how they connect, and how to build and test. Cite path:line."),),
)

_FIX: _Steps = (
    (("check", "Run jade_check with kind={kind}."),),
    (
        ("context", "For each failure, call jade_context on the failing symbol with purpose=debug."),
        ("find", "For each failure, read the failing code with jade_find."),
    ),
    (("probe", "If the cause is still unclear, see the real values with jade_probe."),),
    (("apply", "Fix the cause with jade_apply, check=impact. Never weaken, skip or delete a test to make it pass."),),
    (("check", "Run jade_check again. Report success only if its first line opens with pass."),),
)


def resources_for(profile: Profile) -> list[dict[str, Any]]:
    """The others come from tools that can also write."""
    return [each for each in RESOURCES if each["name"] == "map" or not profile.read_only]


def read_resource(session: "Session", uri: str) -> str:
    name = uri.removeprefix("jade://")
    if name == uri or name not in _RESOURCES:
        raise NotFound(f"no resource {uri}", f"There are {', '.join(each['uri'] for each in RESOURCES)}.")
    _, tool, arguments = _RESOURCES[name]
    answer = session.call(tool, dict(arguments))
    if answer.refused:
        raise Unavailable(answer.text)
    return answer.text


def prompt_text(name: str, arguments: Mapping[str, str], profile: Profile) -> str:
    """The prompt, naming only tools that the profile lists."""
    if name == "tour":
        focus = arguments.get("focus")
        goal, steps = f"Give me a tour of this repository{f', concentrating on {focus}' if focus else ''}.", _TOUR
    elif name == "fix_checks":
        goal, steps = "Make this repository's checks pass.", _FIX
    else:
        raise NotFound(f"no prompt {name}", f"There are {' and '.join(each['name'] for each in PROMPTS)}.")
    kind = arguments.get("kind") or "build, then typecheck, then tests"
    usable = (next((text for tool, text in step if not tool or profile.lists(tool)), "") for step in steps)
    numbered = (f"{number}. {text.format(kind=kind)}" for number, text in enumerate(filter(None, usable), 1))
    return "\n".join((goal, *numbered))
