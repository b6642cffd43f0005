"""What lives as long as the process."""

from jade_mcp.languages.registry import provided
from jade_mcp.platform.process import Children
from jade_mcp.syntax.language import use_languages


def load_languages() -> None:
    use_languages(provided("syntax", "LANGUAGE"))


class ProcessScope:
    """The languages that this process reads, and the children that it starts."""

    def __init__(self) -> None:
        load_languages()
        self.children = Children()

    def close(self) -> None:
        self.children.close()
