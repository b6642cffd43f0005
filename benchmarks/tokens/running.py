"""Do every task on one project, through both sides."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import driver
from benchmarks.corpus import CACHE, working_copy
from benchmarks.tokens.answers import expect
from benchmarks.tokens.projects import PYTHON, Project, python_environment
from benchmarks.tokens.sides import Exchange, Jade, Shell, Side, WrongAnswer
from benchmarks.tokens.tasks import TASKS, Task

SERVER_START_SECONDS = 180


@dataclass(frozen=True)
class Attempt:
    exchanges: list[Exchange]
    problem: str = ""


@dataclass(frozen=True)
class Result:
    task: str
    is_chore: bool
    project: str
    jade: Attempt
    shell: Attempt


def run_project(project: Project, scratch: Path) -> Iterator[Result]:
    source = project.fetch()
    shell_root, jade_root = (copy_of(project, source, scratch / side / project.name) for side in ("shell", "jade"))
    shell = Shell(shell_root, environment(shell_root))
    files = text_files(shell)
    prove_compiler(project, shell, files)
    peer = driver.jade(jade_root, scratch / "state", "--tools", "lean+outline", env=environment(jade_root))
    try:
        jade = Jade(jade_root, peer)
        wait_for_server(project, jade)
        for kind in TASKS:
            task = kind(project, files)
            yield Result(
                task.title,
                task.is_chore,
                project.name,
                attempt(task, jade, task.by_jade),
                attempt(task, shell, task.by_shell),
            )
    finally:
        peer.close()


def copy_of(project: Project, source: Path, root: Path) -> Path:
    working_copy(source, root)
    if project.dialect is PYTHON:
        # The source distribution comes without the repository's .gitignore.
        (root / ".git/info").mkdir(exist_ok=True)
        (root / ".git/info/exclude").write_text(".venv\n__pycache__\n.pytest_cache\n")
        (root / ".venv").symlink_to(python_environment())
    return root


def environment(root: Path) -> dict[str, str]:
    toolchains = Path(os.environ.get("JADE_TOOLCHAINS") or CACHE.parent / "jade-toolchains")
    folders = [root / ".venv/bin", Path(sys.executable).parent, toolchains / "bin", os.environ["PATH"]]
    return os.environ | {
        "PATH": os.pathsep.join(map(str, folders)),
        "PYTHONPATH": str(root / "src"),
        "RUST_BACKTRACE": "0",
        # Python would trust stale bytecode after an edit of equal length within the same second.
        "PYTHONDONTWRITEBYTECODE": "1",
    }


def text_files(side: Side) -> dict[str, str]:
    contents = {path: side.root / path for path in side.git("ls-files").splitlines()}
    return {path: file.read_text(errors="replace") for path, file in contents.items() if file.is_file()}


def prove_compiler(project: Project, shell: Shell, files: dict[str, str]) -> None:
    """Silence counts as success on the shell's side, so its check must first be seen to catch a missed caller."""
    function, opening = project.shared, f"{project.dialect.keyword} {project.shared.name}("
    shell.write({function.path: files[function.path].replace(opening, f"{opening}{project.new_parameter}, ")})
    # The check looks at changed files only, so the callers' files have to be among them.
    shell(f"for file in $(rg -lw {function.name}); do echo >>$file; done")
    reply = shell(project.dialect.compile.format(name=function.name))
    expect("argument" in reply, f"the shell's check missed a wrong call in {project.name}: {reply}")
    shell.reset()


def wait_for_server(project: Project, jade: Jade) -> None:
    deadline = time.monotonic() + SERVER_START_SECONDS
    symbol = f"{project.to_read.path}::{project.to_read.name}"
    while re.match(r".*\bapproximate\b", reply := jade("references", symbolId=symbol)):
        expect(time.monotonic() < deadline, f"no language server answers for {project.name}: {reply}")
        time.sleep(1)
    jade("diagnostics", path=project.to_read.path)
    jade.reset()


def attempt(task: Task, side: Side, perform: Callable[[Side], str]) -> Attempt:
    side.reset()
    try:
        task.prepare(side)
        side.exchanges = []
        task.check(side, perform(side))
    except (WrongAnswer, driver.Refused) as problem:
        return Attempt(side.exchanges, str(problem))
    return Attempt(side.exchanges)
