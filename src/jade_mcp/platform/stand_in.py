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
    try:
        _turn_into(answer)
    except OSError:
        print(f"sh: {answer[0]}: not found", file=sys.stderr)
        sys.exit(127)


def _turn_into(command: list[str]) -> None:
    if sys.platform == "win32":
        import shlex
        import subprocess

        # No process can turn into another there. The shell finds the program, be it a script or a shim.
        words = {"JADE_WORDS": shlex.join(command)}
        sys.exit(subprocess.call([os.environ["JADE_SHELL"], "-c", 'eval "$JADE_WORDS"'], env=os.environ | words))
    else:
        # The interpreter ignores this signal, and a program that it turns into would go on ignoring it.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
