"""What a tool is made of: an arguments model, a handler, and a few facts about both."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

from jade_mcp.platform.deadline import Cancellation
from jade_mcp.scopes.worktree import Worktree
from jade_mcp.tools.arguments import Arguments
from jade_mcp.tools.catalog import Profile
from jade_mcp.tools.reply import Entry, Reply, Result

if TYPE_CHECKING:
    from jade_mcp.judgments.judge import Consultation

__all__ = ["Arguments", "Call", "Tool", "tool"]

A = TypeVar("A", bound=Arguments)


@dataclass(frozen=True)
class Call:
    """The call in progress: the worktree that it is about, and the way back to its caller."""

    tool: str
    worktree: Worktree
    profile: Profile
    cancelled: threading.Event
    progress: Callable[[str], None]
    budget: int | None = None  # in tokens, if the caller gave one
    judge: "Consultation | None" = None  # only with --judge

    @property
    def abandoned(self) -> bool:
        """Whether the caller no longer wants what the call began."""
        return self.cancelled.is_set() and not (isinstance(self.cancelled, Cancellation) and self.cancelled.is_timeout)

    def lists(self, tool: str) -> bool:
        return self.profile.lists(tool)


@dataclass(frozen=True)
class Tool(Generic[A, Result, Entry]):
    """One tool: its arguments model, and the handler that answers it.

    `budget` is the default in tokens, and gives the tool `budget` and `continue`. `rooted` gives it `root`.
    `open_world` is for a tool that can run the project's programs, which may reach anything.
    A `judged` tool exists only with `--judge`.
    """

    name: str
    description: str
    arguments: type[A]
    handler: Callable[[A, Call], Reply[Result, Entry]]
    read_only: bool = False
    destructive: bool = True
    budget: int | None = None
    rooted: bool = True
    open_world: bool = False
    judged: bool = False


def tool(
    arguments: type[A],
    read_only: bool = False,
    destructive: bool = True,
    budget: int | None = None,
    rooted: bool = True,
    open_world: bool = False,
    judged: bool = False,
) -> Callable[[Callable[[A, Call], Reply[Result, Entry]]], Tool[A, Result, Entry]]:
    """Make a tool of a handler. It takes the handler's name, and the docstring is the description that models read."""

    def make(handler: Callable[[A, Call], Reply[Result, Entry]]) -> Tool[A, Result, Entry]:
        description = " ".join((handler.__doc__ or "").split())
        return Tool(
            handler.__name__,
            description,
            arguments,
            handler,
            read_only,
            destructive,
            budget,
            rooted,
            open_world,
            judged,
        )

    return make
