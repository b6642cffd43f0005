"""What parsing yields. Offsets count characters in the text that was parsed, exactly as it was given."""

from dataclasses import dataclass
from typing import NamedTuple

from jade_mcp.workspace.positions import Span


class Declaration(NamedTuple):
    """A named thing. `start` to `end` is the whole statement, with its doc comment, decorators and attributes."""

    name: str
    container: str  # dotted; for a method that is declared outside its type, that type
    kind: str
    signature: str  # on one line
    line: int  # of the name
    first_line: int
    last_line: int
    start: int
    end: int
    name_start: int
    body: Span | None  # what a skeleton hides, and what can change without touching a caller
    depth: int  # how many declarations enclose it in the text
    public: bool

    @property
    def qualified(self) -> str:
        return f"{self.container}.{self.name}" if self.container else self.name


class SyntaxProblem(NamedTuple):
    """One syntax error. A grammar's complaint is not `sure`, since grammars lag their languages."""

    line: int
    message: str
    sure: bool = True


class Import(NamedTuple):
    """One import as written. `names` pairs each name taken from the module with the name it gets here."""

    module: str
    names: tuple[tuple[str, str], ...] = ()
    kind: str = "import"
    line: int = 0


@dataclass(frozen=True, slots=True)
class Outline:
    """A file's declarations, in source order. `fallback` says why no grammar read it, if none did."""

    declarations: tuple[Declaration, ...]
    imports: tuple[Import, ...] = ()
    package: str = ""
    has_errors: bool = False
    fallback: str = ""
