"""Renames in click and requests, judged by their own tests, and the first `references` of a cold server on Django.

python -m benchmarks.renames [click] [requests] [django]
"""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from benchmarks import corpus, driver, workload
from benchmarks.measuring import checked_call, median

COLD_STARTS = 5
COLD_TARGET_SECONDS = 3

# A second line of defence behind `skipped`: a test that looks up or calls another host fails before it does so.
PYTEST = """
import sys, pytest

def stay_local(event, arguments):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and isinstance(arguments[1], tuple)):
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        if host not in ("localhost", "127.0.0.1", "::1", None):
            raise RuntimeError(f"the benchmark keeps tests from reaching {host}")

sys.addaudithook(stay_local)
sys.exit(pytest.main())
"""


class Project(NamedTuple):
    """Each symbol comes with the lines that need a hand: calls in untyped code, and code in strings.

    `skipped` are the tests that call a host or port which they did not set up, or that fail at random.
    """

    version: str
    needs: tuple[str, ...]
    symbols: dict[str, tuple[str, ...]]
    skipped: tuple[str, ...] = ()


PROJECTS = {
    "click": Project(
        "8.3.0",
        ("pytest==8.4.2",),
        {
            "core.py::Context": (),
            "utils.py::echo": ("tests/test_imports.py:25",),
            "types.py::ParamType.convert": (
                "tests/test_types.py:32",
                "tests/test_types.py:49",
                "tests/test_types.py:235",
            ),
            "core.py::Command.parse_args": (),
            "exceptions.py::ClickException.format_message": (),
        },
        ("test_echo_via_pager",),
    ),
    "requests": Project(
        "2.32.5",
        ("pytest==8.4.2", "pytest-httpbin==2.1.0", "httpbin~=0.10.0", "trustme", "PySocks"),
        {
            "sessions.py::Session": (),
            "structures.py::CaseInsensitiveDict": (),
            "utils.py::super_len": (),
            "adapters.py::BaseAdapter.send": ("src/requests/auth.py:276", "src/requests/sessions.py:703"),
            "adapters.py::BaseAdapter.close": ("src/requests/sessions.py:797",),
        },
        ("test_errors", "test_proxy_error", "test_respect_proxy_env", "connect_timeout", "timeout_connect"),
    ),
}


def installed(name: str, project: Project, scratch: Path) -> Path:
    """A working copy, installed editable in its own .venv as its developers would have it."""
    root = corpus.working_copy(corpus.sdist(name, project.version), scratch / name)
    (root / ".git/info/exclude").write_text(".venv\n")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root / ".venv"], check=True)
    install = ["--python", root / ".venv/bin/python", "install", "-q", "-e", root, *project.needs]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    return root


def outcomes(root: Path, project: Project) -> str:
    chosen = ["-k", " and ".join(f"not {name}" for name in project.skipped)]
    command = [root / ".venv/bin/python", "-B", "-c", PYTEST, "-q", "--tb=no", "-p", "no:cacheprovider", *chosen]
    # One of requests' tests compares its own file with a copy that an earlier run left in the temporary folder.
    environment = {**os.environ, "TMPDIR": tempfile.mkdtemp(dir=root.parent)}
    done = subprocess.run(command, cwd=root, env=environment, input="", capture_output=True, text=True, timeout=900)
    print(*re.findall(r"(?m)^(?:FAILED|ERROR) .*\n", done.stdout), sep="", end="", file=sys.stderr)
    counts = re.findall(r"\d+ (?:passed|failed|errors?|skipped|xfailed)", done.stdout.strip().rpartition("\n")[2])
    return ", ".join(counts) or "the tests did not start"


def rename(peer: driver.Peer, root: Path, symbol: str, by_hand: tuple[str, ...]) -> str:
    """Renames with Jade and then on the `by_hand` lines, which the reply must list. Gives the row's middle cells."""
    old = re.split(r"[:.]", symbol)[-1]
    reply = peer.call("rename", {"symbolId": symbol, "newName": f"{old}_2"})
    listed = "".join(re.findall(r"(?m)^left in (?:code|strings).*\n((?:\S+:\d+: .*\n)+)", reply + "\n"))
    places = re.findall(r"(?m)^(\S+:\d+): ", listed)
    for place in by_hand:
        if place not in places:
            sys.exit(f"the reply does not list {place}:\n{reply}")
        path, _, number = place.partition(":")
        lines = (root / path).read_bytes().decode().split("\n")
        lines[int(number) - 1] = re.sub(rf"\b{old}\b", f"{old}_2", lines[int(number) - 1])
        (root / path).write_bytes("\n".join(lines).encode())
    sites = re.search(r"[\d,]+ sites? in \d+ files?", reply)[0]
    return f"{sites} | {len(places)} | {len(by_hand)}"


def renames(name: str, scratch: Path) -> int:
    project, failures = PROJECTS[name], 0
    root = installed(name, project, scratch)
    expected = outcomes(root, project)
    if "passed" not in expected:
        sys.exit(f"{name}: {expected}")
    print(f"\n{name} {project.version}: {expected}\n")
    print("| Symbol | Renamed | Lines listed | Renamed by hand | Tests |\n|---|---|---|---|---|", flush=True)
    with closing(driver.jade(root, scratch / "state")) as peer:
        for symbol, by_hand in project.symbols.items():
            cells = rename(peer, root, f"src/{name}/{symbol}", by_hand)
            found = outcomes(root, project)
            print(f"| `{symbol}` | {cells} | {'as before' if found == expected else found} |", flush=True)
            failures += found != expected
            subprocess.run(["git", "checkout", "-q", "."], cwd=root, check=True)
    return failures


def cold_references(scratch: Path) -> int:
    """Each call is the first of a new Jade with no saved state."""
    root = corpus.working_copy(corpus.sdist("Django", "5.2.7"), scratch / "django")
    times = []
    for function in [each for each in workload.functions(root) if each.users][:COLD_STARTS]:
        with closing(driver.jade(root, scratch / f"state-{len(times)}")) as peer:
            target = {"path": function.path, "symbolName": function.name}
            times.append(checked_call(peer, "references", target, "· complete", "exact", *function.users))
    print(f"\nDjango 5.2.7, first references: median {median(times):.1f} s, {min(times):.1f} to {max(times):.1f} s")
    return median(times) > COLD_TARGET_SECONDS


def main(names: list[str]) -> int:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        return sum(cold_references(scratch) if name == "django" else renames(name, scratch) for name in names)


if __name__ == "__main__":
    known = [*PROJECTS, "django"]
    sys.exit(main(sys.argv[1:] or known) if set(sys.argv[1:]) <= set(known) else __doc__)
