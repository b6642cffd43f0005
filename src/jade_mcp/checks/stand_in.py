"""Runs inside a project's own command, in place of a program. It reports the call to Jade and does as it is told."""

import json
import os
import signal
import sys
import time


def main(folder: str, *words: str) -> None:
    call = os.path.join(folder, f"{os.getpid()}-{time.monotonic_ns()}")
    with open(f"{call}.draft", "w", encoding="ascii") as draft:
        json.dump({"words": words, "cwd": os.getcwd(), "env": dict(os.environ)}, draft)
    os.rename(f"{call}.draft", f"{call}.call")
    while os.path.isdir(folder) and not os.path.exists(f"{call}.answer"):
        time.sleep(0.004)
    with open(f"{call}.answer", encoding="ascii") as answered:
        answer = json.load(answered)
    if isinstance(answer, int):
        sys.exit(answer)
    # The interpreter ignores this signal, and a program that it turns into would go on ignoring it.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvp(answer[0], answer)
    except OSError:
        print(f"sh: {answer[0]}: not found", file=sys.stderr)
        sys.exit(127)


if __name__ == "__main__":
    main(*sys.argv[1:])
