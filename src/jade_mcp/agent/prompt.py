"""The system prompt."""

from collections.abc import Callable

from jade_mcp.errors import JadeError, NotFound
from jade_mcp.tools.catalog import instructions
from jade_mcp.tools.rendering import clip
from jade_mcp.tools.session import Session
from jade_mcp.workspace.text import as_shown

_ROLE = """\
You are a coding agent, working in the repository {name}. Act by calling tools. Read code before you change it, and \
make the smallest change that does the task. When you are done, say in a few lines what you did, and call no tool."""
_GUIDE = "AGENTS.md"


def system_prompt(session: Session, skills: str, guide_bytes: int, warn: Callable[[str], None]) -> str:
    parts = [_ROLE.format(name=session.root.name), instructions(session.root, session.profile)]
    if skills:
        parts.append(f"Skills. If the task is what one of these is for, read it with load_skill first.\n{skills}")
    try:
        guide = as_shown(session.worktree.workspace.read(_GUIDE).text).strip()
    except NotFound:
        guide = ""
    except JadeError as error:
        guide = ""
        warn(f"{_GUIDE} was not loaded: {error.cause}")
    if (shown := clip(guide, guide_bytes)) != guide:
        warn(f"{_GUIDE} is long for this model's window, so only its first {guide_bytes:,} bytes were loaded")
        shown += f"\n(Read the rest of {_GUIDE} with read_range.)"
    if shown:
        parts.append(f"The project's own instructions, from {_GUIDE}:\n{shown}")
    return as_shown("\n\n".join(parts))
