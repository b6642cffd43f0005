"""Whether a file is run as a program."""

from jade_mcp.index import disk
from jade_mcp.index.patterns import Pattern
from jade_mcp.syntax.language import language_of
from jade_mcp.workspace.workspace import Workspace

_NAMES = ("__main__.py", "manage.py", "wsgi.py", "asgi.py", "Program.cs", "main.swift", "config.ru")
# Most start with literal text, which RE2 finds many times faster than an anchor.
_MAIN = {
    "python": r"""__name__ == ["']__main__["']""",
    "go": r"func main\(\)",
    "rust": r"^(?:pub )?(?:async )?fn main\(",
    "kotlin": r"fun main\(",
    "scala": r"def main\(args|^@main\b",
    "javascript": r"require\.main === module",
    "ruby": r"__FILE__ == \$",
    **dict.fromkeys(("c", "cpp"), r"^(?:int\s+)?main\s*\("),
    **dict.fromkeys(("java", "csharp"), r"static (?:async )?\w+ [Mm]ain\("),
}


class EntryPoints:
    def __init__(self, workspace: Workspace) -> None:
        self._root = str(workspace.root)
        self._main = {language: Pattern(source, regex=True) for language, source in _MAIN.items()}

    def includes(self, path: str) -> bool:
        data = disk.read(self._root, path)[1] or b""
        if path.rpartition("/")[2] in _NAMES or (data.startswith(b"#!") and not data.startswith(b"#![")):
            return True
        main = self._main.get(language.name) if (language := language_of(path)) else None
        return main is not None and main.first(data, 0, len(data))[0] >= 0
