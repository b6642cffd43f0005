"""Read replies, and hold them to the project's files."""

import re
from collections.abc import Iterable

from benchmarks.tokens.sides import Side, WrongAnswer

Place = tuple[str, int]


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise WrongAnswer(otherwise)


def expect_texts(reply: str, texts: Iterable[str]) -> None:
    texts = list(texts)
    expect(texts, "the task expects nothing")
    missing = [text for text in texts if text not in reply]
    expect(not missing, f"the reply lacks {missing}")


def expect_files(side: Side, expected: dict[str, str]) -> None:
    """The tree differs from its commit in these files, to the character, and in no other."""
    actual = side.changed_files()
    wrong = sorted(path for path in actual.keys() | expected.keys() if actual.get(path) != expected.get(path))
    expect(not wrong, f"wrong content in {wrong}")


def expect_places(reply: str, files: Iterable[str], expected: set[Place]) -> None:
    expect(expected, "the task expects nothing")
    missing = expected - matches_in(reply, files).keys()
    expect(not missing, f"the reply lacks {sorted(missing)}")


def matches_in(reply: str, files: Iterable[str]) -> dict[Place, str]:
    """The lines that a reply lists, either as `path:line: text` or as `line: text` under a path."""
    known, path, found = set(files), "", {}
    for row in reply.splitlines():
        head = re.match(r"\s*([^\s:]*):?", row)
        if head[1] in known:
            path, row = head[1], row[head.end() :]
        if path and (match := re.match(r"\s*(\d+)[: ](.*)", row)):
            found[path, int(match[1])] = match[2]
    return found


def lines_matching(files: dict[str, str], pattern: str) -> set[Place]:
    return {
        (path, number)
        for path, text in files.items()
        for number, line in enumerate(text.split("\n"), 1)
        if re.search(pattern, line)
    }
