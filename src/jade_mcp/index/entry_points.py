"""Whether a file is run as a program."""

from jade_mcp.index.patterns import Pattern

_NAMES = ("__main__.py", "manage.py", "wsgi.py", "asgi.py", "Program.cs", "main.swift", "config.ru")
_MAIN = (
    r"""^if __name__ == ["']__main__|^func main\(|^(?:pub )?(?:async )?fn main\(|^fun main\(|^int\s+main\s*\("""
    r"|^\s*(?:public |private )?static (?:async )?\w+ [Mm]ain\(|^\s*def main\(args: Array|^@main\b"
    r"|^if \(require\.main === module|^if __FILE__ == \$"
)


class EntryPoints:
    def __init__(self) -> None:
        self._main = Pattern(_MAIN, regex=True)

    def includes(self, path: str, data: bytes) -> bool:
        if path.rpartition("/")[2] in _NAMES or (data.startswith(b"#!") and not data.startswith(b"#![")):
            return True
        return self._main.first(data, 0, len(data))[0] >= 0
