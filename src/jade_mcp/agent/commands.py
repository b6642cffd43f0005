"""What the user can type after a slash."""

from collections.abc import Callable
from typing import NamedTuple

from jade_mcp.agent import REASONING_LEVELS
from jade_mcp.agent.agent import Agent
from jade_mcp.agent.providers import ServerFinder
from jade_mcp.errors import BadArgument, JadeError, NotFound, did_you_mean
from jade_mcp.tools.reply import counted


class SlashCommand(NamedTuple):
    """`run` takes the rest of the line. `argument` is empty for a command that takes none."""

    argument: str
    help: str
    run: Callable[[str], None]


class SlashCommands:
    """Acts on one line: a command, or else a task."""

    def __init__(self, agent: Agent, finder: ServerFinder) -> None:
        self._agent, self._finder, self._screen = agent, finder, agent.screen
        self.wants_to_leave = False
        self.table = {
            "status": SlashCommand("", "Show the model, the context and the log", self._status),
            "new": SlashCommand("", "Start a new conversation", self._new),
            "models": SlashCommand("", "List the server's models", self._models),
            "model": SlashCommand("NAME", "Change model, by name or number", self._model),
            "backend": SlashCommand("NAME", "Change server, by provider or address", self._backend),
            "reasoning": SlashCommand("LEVEL", "Set how hard the model thinks", self._reasoning),
            "max-turns": SlashCommand("N", "Set the most turns that a task may take", self._max_turns),
            "skills": SlashCommand("", "List the skills; /NAME uses one", self._skills),
            "diff": SlashCommand("[PATH]", "Show what has changed in this conversation", self._diff),
            "undo": SlashCommand("[force]", "Take back the last task's changes", self._undo),
            "help": SlashCommand("", "List these commands", self._help),
            "exit": SlashCommand("", "Leave, as Ctrl+D does", self._exit),
        }

    def names(self) -> list[str]:
        return list({**self.table, **self._agent.shelf.skills})

    def take(self, line: str) -> None:
        word, *rest = line.split(maxsplit=1)
        name, argument = word[1:], "".join(rest)
        try:
            # A task may open with a path.
            if not word.startswith("/") or "/" in name:
                self._agent.work(line)
            elif command := self.table.get("exit" if name == "quit" else name):
                if argument and not command.argument:
                    raise BadArgument(f"/{name} takes nothing after it")
                command.run(argument)
            else:
                self._agent.shelf.refresh()
                if not self._agent.skill_named_in(line):
                    raise NotFound(
                        f"there is no command or skill {name}{did_you_mean(name, self.names())}", "See /help."
                    )
                self._agent.work(line)
        except JadeError as error:
            self._screen.fail(error)

    def _status(self, _: str) -> None:
        agent, model = self._agent, self._agent.model
        assumed = "" if model.knows_window else " (assumed; set context_window)"
        rows = [
            ("root", str(agent.session.root)),
            ("server", model.server.url),
            ("model", model.name),
            ("context", f"about {agent.window.used:,} of {model.window:,} tokens{assumed}"),
            ("messages", f"{len(agent.conversation.messages):,}"),
            ("tokens", f"{model.tokens_in:,} in, {model.tokens_out:,} out"),
            ("reasoning", agent.options.reasoning or "default"),
            ("max turns", str(agent.options.max_turns)),
            ("tools", ", ".join(it["function"]["name"] for it in agent.window.tools())),
            ("log", str(agent.conversation.log)),
        ]
        self._screen.table(rows)

    def _new(self, _: str) -> None:
        self._agent.start_over()
        self._screen.say("A new conversation. The files stay as they are.")

    def _models(self, _: str) -> None:
        model = self._agent.model
        names = enumerate(model.server.models(), 1)
        self._screen.table(
            [(str(number), name + (" (in use)" if name == model.name else "")) for number, name in names]
        )

    def _model(self, wanted: str) -> None:
        server = self._agent.model.server
        if wanted:
            numbered = {str(number): name for number, name in enumerate(server.models(), 1)}
            name = server.choose(numbered.get(wanted, wanted))
            if not server.lists(name):
                raise NotFound(f"{server.name} has no model {wanted}", server.hint_for(wanted))
            self._agent.use(server, name)
        self._screen.say(in_use(self._agent))

    def _backend(self, wanted: str) -> None:
        if wanted:
            server, model = self._finder.find(base_url=wanted) if "://" in wanted else self._finder.find(wanted)
            self._agent.use(server, model)
        self._screen.say(in_use(self._agent))
        if not wanted:
            self._screen.say(f"/backend takes an address, or one of {', '.join(self._finder.names)}.")

    def _reasoning(self, level: str) -> None:
        if level and level not in REASONING_LEVELS:
            raise BadArgument(f"/reasoning takes one of {', '.join(REASONING_LEVELS)}")
        if level:
            self._agent.options.reasoning = REASONING_LEVELS[level]
        self._screen.say(f"reasoning: {self._agent.options.reasoning or 'default'}")

    def _max_turns(self, number: str) -> None:
        if number:
            if not (number.isdecimal() and len(number) < 10 and int(number)):
                raise BadArgument("/max-turns takes a whole number above 0")
            self._agent.options.max_turns = int(number)
        self._screen.say(f"A task may take {counted(self._agent.options.max_turns, 'turn')}.")

    def _skills(self, _: str) -> None:
        self._agent.shelf.refresh()
        skills = self._agent.shelf.skills.values()
        self._screen.table([(f"/{skill.name}", f"{skill.description} ({skill.origin})") for skill in skills])

    def _diff(self, path: str) -> None:
        arguments = {"target": path, "since": "".join(self._agent.conversation.checkpoints[:1])}
        answer = self._agent.session.call("diff", arguments)
        while answer.handle:
            # The last line of a page is its handle.
            self._screen.diff(answer.text.rpartition("\n")[0])
            answer = self._agent.session.call("diff", {"continue": answer.handle})
        if answer.refused:
            raise JadeError(answer.text)
        self._screen.diff(answer.text)

    def _undo(self, how: str) -> None:
        if how not in ("", "force"):
            raise BadArgument("/undo takes nothing after it, or the word force")
        self._screen.say(self._agent.undo(force=bool(how)))

    def _help(self, _: str) -> None:
        self._screen.table([(f"/{name} {it.argument}", it.help) for name, it in self.table.items()])
        self._screen.say("Enter sends. Alt+Enter, or \\ before Enter, starts a new line. Ctrl+C stops a task.")

    def _exit(self, _: str) -> None:
        self.wants_to_leave = True


def in_use(agent: Agent) -> str:
    return f"{agent.model.name} at {agent.model.server.url}"
