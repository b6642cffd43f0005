"""What a focused read saves, and whether it keeps the lines that a real fix went on to change.

    python -m benchmarks.judgments REPOSITORY... [--commits 30] [--judge] [--longest LINES]

Each case is a commit whose subject speaks of a fix, and which changed one source file of 100 lines or more. That file
is read as it was before the commit, in the lean profile, with the subject as the focus.

With --judge, each case is also read through the judge in your settings, which is sent those files and may charge.
"""

import argparse
import os
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks.retrieve_score import git, questions
from benchmarks.tokens.counting import count_tokens
from jade_mcp import limits
from jade_mcp.errors import JadeError
from jade_mcp.judgments.destination import destination_for
from jade_mcp.tools.catalog import Profile
from jade_mcp.tools.session import Session

FIX = re.compile(r"\b(fix\w*|bug\w*|crash\w*|incorrect\w*|wrong\w*|regression)\b", re.IGNORECASE)
HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? ", re.MULTILINE)
FOLD = re.compile(r"^\s*⋯ (\d+)(?:-(\d+))?", re.MULTILINE)
SHORTEST = 100


class Fix(NamedTuple):
    subject: str
    path: str
    text: str
    changed: set[int]


class Read(NamedTuple):
    fix: Fix
    reply: str
    folded: set[int]
    remark: str
    seconds: float


def changed_lines(diff: str) -> set[int]:
    """In the old file. Where lines were only added, the one above stands for the place."""
    hunks = [(int(start), int(count or 1)) for start, count in HUNK.findall(diff)]
    return {max(line, 1) for start, count in hunks for line in range(start, start + max(count, 1))}


def fixes(repository: Path, most: int, longest: int) -> list[Fix]:
    """The newest that qualify."""
    found: list[Fix] = []
    for commit, subject, path in reversed(questions(repository, 3000, at_head=False)):
        if len(found) < most and FIX.search(subject):
            text = git(repository, "show", f"{commit}^:{path}")
            changed = changed_lines(git(repository, "diff", "--no-ext-diff", "-U0", f"{commit}^", commit, "--", path))
            if changed and SHORTEST <= text.count("\n") <= longest:
                found.append(Fix(subject, path, text, changed))
    return found


def read(fix: Fix, judge: bool) -> Read:
    """On a connection of its own, so that the cap on requests is not met."""
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "tree", fix.path)
        file.parent.mkdir(parents=True)
        file.write_text(fix.text, "utf-8")
        os.environ["JADE_STATE_DIR"] = f"{scratch}/state"
        with closing(Session(Path(scratch, "tree"), Profile.parse("lean", judge=judge))) as session:
            began = time.perf_counter()
            arguments = {"path": fix.path, "focus": fix.subject, "budget": limits.MAX_BUDGET_TOKENS}
            pages = [session.call("read_range", arguments)]
            while pages[-1].handle:
                pages.append(session.call("read_range", {"continue": pages[-1].handle}))
            seconds = time.perf_counter() - began
    if pages[-1].refused:
        raise SystemExit(pages[-1].text)
    reply = "\n".join(page.text for page in pages)
    folded = {line for first, last in FOLD.findall(reply) for line in range(int(first), int(last or first) + 1)}
    return Read(fix, reply, folded, pages[0].items[0].data.get("focus", ""), seconds)


def row(name: str, method: str, reads: list[Read], tokens: dict[str, int]) -> str:
    saved = 1 - sum(tokens[each.reply] for each in reads) / sum(tokens[each.fix.text] for each in reads)
    kept = [(len(each.fix.changed - each.folded), len(each.fix.changed)) for each in reads]
    lines = sum(some for some, _ in kept) / sum(every for _, every in kept)
    whole = sum(some == every for some, every in kept) / len(reads)
    none = sum(not some for some, _ in kept) / len(reads)
    shares = " | ".join(f"{share:.0%}" for share in (saved, lines, whole, none))
    return f"| {name} | {method} | {len(reads)} | {shares} |"


def report(name: str, alone: list[Read], judged: list[Read], tokens: dict[str, int]) -> Iterator[str]:
    if alone:
        yield row(name, "`focus` alone", alone, tokens)
    if judged:
        yield row(name, "with the judge", judged, tokens)
    # A read that fell back is no measure of the judge, so the others are also shown apart.
    decided = [pair for pair in zip(alone, judged, strict=False) if pair[1].remark.startswith("chosen by the judge")]
    if 0 < len(decided) < len(judged):
        yield row(name, "`focus` alone, where the judge chose", [pair[0] for pair in decided], tokens)
        yield row(name, "the judge, where it chose", [pair[1] for pair in decided], tokens)


def announce_judge(repository: Path) -> None:
    with closing(Session(repository)) as session:
        try:
            print(destination_for(session.worktree.workspace, session.root).describe())
        except JadeError as error:
            raise SystemExit(error.cause) from None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("repositories", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=30, help="at most this many from each repository")
    parser.add_argument("--longest", type=int, default=100_000, help="leave out files of more lines")
    parser.add_argument("--judge", action="store_true", help="read through the judge in your settings too")
    options = parser.parse_args()
    results: dict[str, tuple[list[Read], list[Read]]] = {}
    for repository in options.repositories:
        if options.judge:
            announce_judge(repository)
        cases = fixes(repository, options.commits, options.longest)
        alone, judged = results[repository.resolve().name] = [read(fix, judge=False) for fix in cases], []
        for fix in cases if options.judge else ():
            judged.append(read(fix, judge=True))
            print(f"  {judged[-1].seconds:.1f} s · {fix.path} · {judged[-1].remark}", flush=True)
    alone, judged = ([each for reads in results.values() for each in reads[side]] for side in (0, 1))
    if not alone:
        raise SystemExit("no commit qualifies")
    tokens = count_tokens([text for each in alone + judged for text in (each.reply, each.fix.text)])
    print("| Repository | Read | Fixes | Tokens saved | Changed lines kept | Fixes with all kept | With none kept |")
    print("|---|---|---|---|---|---|---|")
    for name, reads in [*results.items(), ("all", (alone, judged))]:
        for line in report(name, *reads, tokens):
            print(line)


if __name__ == "__main__":
    main()
