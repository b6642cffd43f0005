"""What a tool is made of: an arguments model, a handler, and a few facts about both."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, get_type_hints

from jade_mcp.tools.arguments import Arguments
from jade_mcp.tools.catalog import Profile
from jade_mcp.tools.reply import Reply

__all__ = ["Arguments", "Call", "Tool"]


@dataclass(frozen=True)
class Call:
    """The call in progress, for a handler that runs long or suggests a next step."""

    profile: Profile
    cancelled: threading.Event = field(default_factory=threading.Event)
    progress: Callable[[str], None] = lambda message: None

    def lists(self, tool: str) -> bool:
        return self.profile.lists(tool)


@dataclass(frozen=True)
class Tool:
    """The handler's first parameter is its arguments model; the others are services, or the `Call`.

    `budget` is the default in tokens, and gives the tool `budget` and `continue`. `rooted` gives it `root`.
    """

    name: str
    description: str
    handler: Callable[..., Reply]
    read_only: bool = False
    destructive: bool = True
    budget: int | None = None
    rooted: bool = True

    @cached_property
    def parameters(self) -> list[type[Any]]:
        return [kind for name, kind in get_type_hints(self.handler).items() if name != "return"]

    @property
    def arguments(self) -> type[Arguments]:
        return self.parameters[0]
