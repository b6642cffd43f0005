"""Count the tokens of everyday tasks through Jade and through a shell. Exits 1 if either side gets one wrong."""

import argparse
import json
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import driver
from benchmarks.tokens.counting import count_tokens
from benchmarks.tokens.projects import PROJECTS
from benchmarks.tokens.report import tables, transcript
from benchmarks.tokens.running import run_project, run_refactors
from benchmarks.tokens.sides import WrongAnswer

PROGRAMS = ("bash", "cargo", "git", "go", "node", "npm", "perl", "rg", "sed")
RUNS = {each.name: partial(run_project, each) for each in PROJECTS} | {"django": run_refactors}


def tool_list(profile: str, scratch: Path) -> str:
    """The part of the list that hosts show to a model."""
    peer = driver.jade(scratch, scratch / "state", "--tools", profile)
    peer.close()
    shown = [{key: tool[key] for key in ("name", "description", "inputSchema")} for tool in peer.tools]
    return json.dumps(shown, ensure_ascii=False, separators=(",", ":"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.tokens", description=__doc__)
    parser.add_argument("--project", action="append", choices=RUNS, help="only this one")
    parser.add_argument("--transcript", action="store_true", help="print every request and reply too")
    options = parser.parse_args()
    if missing := [name for name in PROGRAMS if not shutil.which(name)]:
        parser.error(f"not on PATH: {', '.join(missing)}")

    right, wrong = [], 0
    with tempfile.TemporaryDirectory() as scratch:
        lists = {profile: tool_list(profile, Path(scratch)) for profile in ("lean", "core", "all")}
        for name in options.project or RUNS:
            for result in RUNS[name](Path(scratch)):
                failed = bool(result.jade.problem or result.shell.problem)
                if failed or options.transcript:
                    print(transcript(result), flush=True)
                wrong += failed
                right += [] if failed else [result]

    exchanges = [each for result in right for each in result.jade.exchanges + result.shell.exchanges]
    counts = count_tokens([*lists.values(), *(text for each in exchanges for text in (each.request, each.reply))])
    if right:
        print(tables(right, counts))
    sizes = ", ".join(f"{counts[text]:,} ({profile})" for profile, text in lists.items())
    print(f"\nTokens of the tool lists, not included: {sizes}.")
    if wrong:
        print(f"{wrong} of {wrong + len(right)} tasks went wrong and are not counted.")
    return int(wrong > 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except WrongAnswer as problem:
        sys.exit(str(problem))
