"""Skills: folders that each hold a `SKILL.md`, with instructions for one kind of task."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import yaml

from jade_mcp.agent.model import ChatModel
from jade_mcp.agent.toolbox import OfferedTool, ToolRequest, ToolResult, fitted
from jade_mcp.errors import JadeError, NotFound, did_you_mean
from jade_mcp.platform.paths import joined
from jade_mcp.tools.arguments import Arguments
from jade_mcp.tools.rendering import clip
from jade_mcp.workspace import disk
from jade_mcp.workspace.paths import confine
from jade_mcp.workspace.source import Source
from jade_mcp.workspace.text import as_shown
from jade_mcp.workspace.workspace import Workspace

_SHIPPED = Path(__file__).with_name("shipped_skills")
_PROJECT_FOLDERS = (".claude/skills", ".agents/skills", ".jade/skills")
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)^---[ \t]*$\n?", re.S | re.M)
_DESCRIPTION_BYTES = 300
_QUOTED_TASK_BYTES = 2_000
_QUESTION = """\
Skills:
{skills}

Task:
{task}

Is this task exactly what one of the skills is for? Answer with that skill's name alone, or with the word none."""
_SCHEMA = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "description": "From the list of skills"},
        "file": {"type": "string", "description": "Another file of the skill's, that its instructions name"},
    },
    "required": ["name"],
}


class _LoadArguments(Arguments):
    name: str
    file: str = ""


@dataclass(frozen=True)
class Skill:
    """`read` gives the text of a file in its folder."""

    name: str
    description: str
    body: str
    origin: str
    read: Callable[[str], str]

    @property
    def instructions(self) -> str:
        return f"Follow the skill {self.name}:\n\n{self.body}"


class SkillShelf:
    """The skills on offer. The project's override the user's, which override those that Jade ships."""

    def __init__(self, workspace: Workspace, user_folder: Path, warn: Callable[[str], None]) -> None:
        self.skills: dict[str, Skill] = {}
        self._workspace, self._user_folder, self._warn = workspace, user_folder, warn
        self._reported: set[str] = set()
        self.refresh()

    def refresh(self) -> None:
        skills = {}
        for file, origin, read in self._files():
            try:
                skill = _parse(file.parent.name, origin, read)
                skills[skill.name] = skill
            except JadeError as error:
                if (fault := f"skipped the skill {file}: {error.cause}") not in self._reported:
                    self._reported.add(fault)
                    self._warn(fault)
        self.skills = skills

    def listing(self, skills: Sequence[Skill] = ()) -> str:
        return "\n".join(f"- {skill.name}: {skill.description}" for skill in skills or list(self.skills.values()))

    def choose(self, task: str, model: ChatModel, already_read: str) -> Skill | None:
        """One question to the model. Any answer but a skill's name means none."""
        unread = [skill for skill in self.skills.values() if skill.body not in already_read]
        if not unread:
            return None
        answer = model.ask(_QUESTION.format(skills=self.listing(unread), task=clip(task, _QUOTED_TASK_BYTES)), 100)
        name = answer.partition("\n")[0].strip(" \t`'\"*./-").lower()
        return next((skill for skill in unread if skill.name.lower() == name), None)

    def tool(self) -> OfferedTool:
        return OfferedTool("load_skill", "Get the instructions of a skill.", _SCHEMA, self._load)

    def _load(self, request: ToolRequest) -> ToolResult:
        arguments = _LoadArguments.parse(request.arguments)
        if (skill := self.skills.get(arguments.name)) is None:
            raise NotFound(f"there is no skill {arguments.name[:60]}{did_you_mean(arguments.name, self.skills)}")
        return ToolResult(fitted(skill.read(arguments.file), request.room) if arguments.file else skill.instructions)

    def _files(self) -> Iterator[tuple[Path, str, Callable[[str], str]]]:
        for top, origin in ((_SHIPPED, "shipped"), (self._user_folder, "yours")):
            for file in sorted(top.glob("*/SKILL.md")):
                yield file, origin, partial(_read_beside, file.parent.resolve())
        for folder in _PROJECT_FOLDERS:
            for file in sorted((self._workspace.root / folder).glob("*/SKILL.md")):
                yield file, folder, partial(self._read_in_project, joined(folder, file.parent.name))

    def _read_in_project(self, folder: str, name: str) -> str:
        # Through the workspace, so that a link cannot bring in a secret or a file from outside.
        return as_shown(self._workspace.read(joined(folder, name)).text)


def _read_beside(folder: Path, name: str) -> str:
    path = confine(folder, name)
    if (found := disk.read_state(folder, path)) is None:
        raise NotFound(f"the skill has no file {name}")
    return as_shown(Source.from_bytes(path, found.data).text)


def _parse(folder_name: str, origin: str, read: Callable[[str], str]) -> Skill:
    text = read("SKILL.md")
    front = _FRONT_MATTER.match(text)
    try:
        fields = yaml.load(front[1], yaml.BaseLoader) if front else {}
    except yaml.YAMLError:
        # Most often a description with a colon in it, which other agents accept.
        fields = dict(re.findall(r"(?m)^(\w+): *(.*)", front[1] if front else ""))
    said = {key: value for key, value in fields.items() if isinstance(value, str)} if isinstance(fields, dict) else {}
    if not (body := text[front.end() if front else 0 :].strip()):
        raise NotFound("it holds no instructions")
    description = " ".join((said.get("description") or body.partition("\n")[0].lstrip("# ")).split())
    name = "-".join(said.get("name", "").split() or folder_name.split())
    return Skill(as_shown(name), as_shown(clip(description, _DESCRIPTION_BYTES)), body, origin, read)
