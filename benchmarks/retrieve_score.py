"""Score `retrieve` on git repositories: the subject of a commit that changed one source file must find that file.

    python benchmarks/retrieve_score.py REPOSITORY... [--commits 100] [--at parent|head] [--misses]
    python benchmarks/retrieve_score.py REPOSITORY... --plain [--misses]

The search runs on a plain copy of the files, with no `.git`. By default the copy is of the commit's parent, as
someone about to make the change would see it. With `--at head` it is of HEAD, where the change has been made.

With `--plain`, the questions are those of plain_questions.toml, and each must find a declaration.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from jade_mcp.index.symbols import symbol_ids
from jade_mcp.tools.session import Session

SOURCE = re.compile(r"\.(py|go|[cm]?[jt]sx?|rs|java|kt|scala|rb|php|cs|swift|c|cc|cpp|h|hpp)$")
# Kept apart from Jade's own idea of a test, so that the product does not choose its own exam.
NOT_SOURCE = re.compile(
    r"(^|/)(tests?|specs?|__tests__|testdata|docs?|examples?|bench\w*|vendor|dist|[\w-]+-tests?)/"
    r"|(^|/)(test_[^/]*|conftest\.py|setup\.py)$|[._-](test|spec)\.\w+$|\.d\.[cm]?ts$"
)
OFF_TOPIC = re.compile(
    r"\b(typos?|spelling|grammar|wording|typing|types|type[ -](hints?|annotations?)|annotations?|mypy|pyright"
    r"|docs?|docstrings?|documentation|(java|go|js|rust)docs?|comments?|versions?|bump\w*|releases?|lint\w*|clippy"
    r"|flake8|ruff|eslint|format|formatting|reformat\w*|(go|rust)?fmt|style|whitespace)\b",
    re.IGNORECASE,
)
NAMES_A_FILE = re.compile(
    r"\w\.(py|go|[cm]?[jt]sx?|rs|java|kt|scala|rb|php|cs|swift|c|cc|cpp|h|hpp|md|rst|toml|json)\b"
)
FEWEST_WORDS = 5
SEEN = 3
SYMBOLS_SEEN = 5
PLAIN_QUESTIONS = Path(__file__).with_name("plain_questions.toml")


class Question(NamedTuple):
    commit: str
    subject: str
    answer: str


def git(repository: Path, *arguments: str, env: dict[str, str] | None = None) -> str:
    command = ["git", "-c", "core.quotePath=false", "-C", str(repository), *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True, errors="replace", env=env).stdout


def questions(repository: Path, most: int, at_head: bool) -> list[Question]:
    """The newest commits that qualify, oldest first. They may also change tests and docs, but only one source file."""
    present = set(git(repository, "ls-tree", "-r", "--name-only", "HEAD").split("\n"))
    log = git(repository, "log", "--no-merges", "--no-renames", "--name-status", "--format=%x00%H %s", "-n", "3000")
    found: dict[str, Question] = {}
    for entry in log.split("\0")[1:]:
        title, *rows = filter(None, entry.split("\n"))
        commit, _, subject = title.partition(" ")
        subject = re.sub(r"\s*\(#\d+\)", "", subject)
        changed = [row.split("\t") for row in rows]
        sources = [(status, path) for status, path in changed if SOURCE.search(path) and not NOT_SOURCE.search(path)]
        if len(sources) != 1 or len(subject.split()) < FEWEST_WORDS:
            continue
        status, path = sources[0]
        findable = path in present if at_head else status == "M"
        if findable and not OFF_TOPIC.search(subject) and not NAMES_A_FILE.search(subject):
            found.setdefault(subject, Question(commit, subject, path))
    return list(found.values())[:most][::-1]


def staged(repository: Path, most: int, at_head: bool) -> Iterator[tuple[Question, Session]]:
    """Each question, with a Jade on the files as they are to be searched."""
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        tree.mkdir()
        os.environ["JADE_STATE_DIR"] = f"{scratch}/state"
        # An index of its own lets git write only the files that differ, and leaves the repository untouched.
        environment = {**os.environ, "GIT_INDEX_FILE": f"{scratch}/index", "GIT_WORK_TREE": str(tree)}
        session = Session(tree, as_json=True)
        try:
            for question in questions(repository, most, at_head):
                git(
                    repository,
                    "read-tree",
                    "--reset",
                    "-u",
                    "HEAD" if at_head else f"{question.commit}^",
                    env=environment,
                )
                yield question, session
        finally:
            session.close()


def first_page(session: Session, query: str) -> list[dict]:
    while True:
        answer = session.call("retrieve", {"query": query})
        if answer.refused:
            raise SystemExit(answer.text)
        reply = json.loads(answer.text)
        if reply["provenance"]["completeness"] != "may be incomplete":
            return reply.get("items", [])


def is_answer(identifier: str, answer: str) -> bool:
    """Whether the id is that of the answer, or of something declared in it."""
    (path, _, name), (file, _, wanted) = identifier.partition("::"), answer.partition("::")
    return f"/{path}".endswith(f"/{file}") and f".{wanted}." in f".{name.partition('@')[0]}."


def is_declared(answer: str, session: Session) -> bool:
    index, file = session.worktree.reading.index, answer.partition("::")[0]
    paths = (path for path in session.worktree.workspace.files.paths() if path.endswith(file))
    return any(is_answer(each, answer) for path in paths for each in symbol_ids(path, index.indexed(path)))


def plain_ranks(repository: Path, show_misses: bool) -> Iterator[int | None]:
    """For each question, how many symbols the first page lists before an answer; None if it lists no answer."""
    asked = tomllib.loads(PLAIN_QUESTIONS.read_text()).get(repository.resolve().name)
    if not asked:
        raise SystemExit(f"{PLAIN_QUESTIONS.name} has no questions for a folder named {repository.resolve().name}")
    with closing(Session(repository, as_json=True)) as session:
        for question, answers in asked.items():
            shown = [symbol for item in first_page(session, question) for symbol in item.get("symbols", ())]
            if unknown := [answer for answer in answers.split() if not is_declared(answer, session)]:
                raise SystemExit(f"{repository} has no {unknown[0]}: it is not the version that was labelled")
            hits = (at for at, symbol in enumerate(shown) if any(is_answer(symbol, each) for each in answers.split()))
            rank = next(hits, None)
            if show_misses and (rank is None or rank >= SYMBOLS_SEEN):
                print(f"  miss: {question} -> {', '.join(shown[:SEEN])}")
            yield rank


def commit_ranks(repository: Path, options: argparse.Namespace) -> Iterator[int]:
    for question, session in staged(repository, options.commits, options.at == "head"):
        files = [item["path"] for item in first_page(session, question.subject)[:SEEN]]
        if options.misses and question.answer not in files:
            print(f"  miss: {question.subject} -> {question.answer}")
        yield files.index(question.answer) if question.answer in files else SEEN


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=100, help="at most this many from each repository")
    parser.add_argument("--at", choices=("parent", "head"), default="parent")
    parser.add_argument("--plain", action="store_true", help="ask questions in plain words instead")
    parser.add_argument("--misses", action="store_true", help="print each subject that missed")
    options = parser.parse_args()
    every, summarise = [], plain_summary if options.plain else summary
    for repository in options.repositories:
        ranks = list(plain_ranks(repository, options.misses) if options.plain else commit_ranks(repository, options))
        print(summarise(str(repository), ranks), flush=True)
        every += ranks
    print(summarise("all", every))


def plain_summary(name: str, ranks: list[int | None]) -> str:
    found = [rank for rank in ranks if rank is not None]
    seen = sum(rank < SYMBOLS_SEEN for rank in found)
    return f"{name}: of {len(ranks)}, first {found.count(0)}, first five {seen}, first page {len(found)}"


def summary(name: str, ranks: list[int]) -> str:
    if not ranks:
        return f"{name}: no commit qualifies"
    seen, first = sum(rank < SEEN for rank in ranks), ranks.count(0)
    return f"{name}: first three {seen}/{len(ranks)} ({seen / len(ranks):.1%}), first {first / len(ranks):.1%}"


if __name__ == "__main__":
    main()
