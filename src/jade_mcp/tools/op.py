"""What an op is made of: its fields, and its step on a draft."""

from abc import abstractmethod
from typing import Self

from jade_mcp.editing.draft import Draft
from jade_mcp.editing.operations import expect_digest
from jade_mcp.tools.arguments import SymbolArguments
from jade_mcp.tools.base import Arguments, Call

__all__ = ["Call", "Draft", "Op", "SymbolOp"]


class Op(Arguments):
    """One kind of edit, whether `apply` or a tool of its own asks for it."""

    path: str
    expected_digest: str | None = None

    @classmethod
    def taken_from(cls, given: Arguments) -> Self:
        """The op with the fields that `given` has under the same names."""
        return cls.parse(given.model_dump(include=set(cls.model_fields)))

    @property
    def file(self) -> str:
        return self.path

    def plan(self, draft: Draft, call: Call) -> None:
        expect_digest(draft, self.file, self.expected_digest)
        self.change(draft, call)

    @abstractmethod
    def change(self, draft: Draft, call: Call) -> None:
        """Make the edit on the draft. It runs again, on a new draft, if another edit got to a file first."""


class SymbolOp(SymbolArguments, Op):
    """An op on a declaration, named by its id or by a path and a name."""

    @property
    def file(self) -> str:
        return self.target[0]

    @property
    def symbol(self) -> str:
        return self.target[1]
