"""What `connect` did for one host in one project, kept in the state folder for `disconnect`."""

from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from jade_mcp.cli.hosts.config_file import Splice
from jade_mcp.cli.hosts.setting import Setting
from jade_mcp.workspace.state import make_private


class Loan(BaseModel):
    """A setting that the user could also have made, but had not. `earlier` is the value that it replaced."""

    feature: str
    setting: Setting
    earlier: Any = None


class FileRecord(BaseModel):
    """While the file has this `digest`, `splices` takes it back to what it was before Jade came.

    There is no digest once someone else has changed the file. `folders` were made for it, and are deepest first.
    """

    existed: bool
    folders: list[Path] = []
    digest: str = ""
    splices: list[Splice] = []


class Receipt(BaseModel):
    """The switches that were chosen, and what it takes to put each file back."""

    choices: dict[str, bool] = {}
    loans: list[Loan] = []
    files: dict[Path, FileRecord] = {}

    @classmethod
    def read(cls, file: Path) -> Self:
        """Without one, as in a fresh clone, Jade takes out only what bears its name."""
        with suppress(OSError, ValueError):
            return cls.model_validate_json(file.read_bytes())
        return cls()

    def write(self, file: Path) -> None:
        make_private(file.parent)
        file.write_bytes(self.model_dump_json(indent=1).encode())
