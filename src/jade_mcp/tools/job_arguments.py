"""Arguments that the tools which run commands share."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from jade_mcp.tools.base import Arguments
from jade_mcp.workspace.commands import canonical_kind


def _kind(given: Any) -> Any:
    return canonical_kind(given) if isinstance(given, str) else given


Kind = Annotated[Literal["build", "typecheck", "tests", "lint", "codegen"], BeforeValidator(_kind)]


class WaitArguments(Arguments):
    wait: bool = True
    timeout_seconds: float | None = Field(None, ge=0)

    @property
    def seconds(self) -> float | None:
        """None is the default wait, which is also what 0 means."""
        return (self.timeout_seconds or None) if self.wait else 0
