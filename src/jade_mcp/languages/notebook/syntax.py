"""A notebook is read and edited as its cells, and those in Python are code like any other."""

from jade_mcp.syntax.language import Language, SyntaxChecker
from jade_mcp.syntax.model import SyntaxProblem


def _problems(path: str, text: str) -> list[SyntaxProblem] | None:
    from jade_mcp.languages.notebook.code import problems  # it loads the parser

    return problems(path, text)


LANGUAGE = Language(
    "notebook",
    (".ipynb",),
    guest="python",
    embedding=f"{__package__}.code",
    container=f"{__package__}.storage",
    checker=SyntaxChecker("Python syntax", _problems),
    self_names=("self", "cls"),
    installed_folders=(".ipynb_checkpoints",),
)
