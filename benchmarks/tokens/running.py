"""Do every task on one project, through both sides."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from benchmarks import driver
from benchmarks.corpus import CACHE, working_copy
from benchmarks.tokens.answers import expect
from benchmarks.tokens.projects import PYTHON, Function, Project, python_environment
from benchmarks.tokens.refactors import REFACTORS, Refactor, fetch_django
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
    group: str
    project: str
    jade: Attempt
    shell: Attempt


def run_project(project: Project, scratch: Path) -> Iterator[Result]:
    source = project.fetch()
    shell_root, jade_root = copies_of(project.name, source, scratch, project.dialect is PYTHON)
    shell = Shell(shell_root, environment(shell_root))
    files = text_files(shell)
    prove_compiler(project, shell, files)
    peer = driver.jade(jade_root, scratch / "state", "--tools", "lean+outline", env=environment(jade_root))
    try:
        jade = Jade(jade_root, peer)
        wait_for_server(project.to_read, jade)
        for kind in TASKS:
            task = kind(project, files)
            yield Result(
                task.title,
                task.group,
                project.name,
                attempt(task, jade, task.by_jade),
                attempt(task, shell, task.by_shell),
            )
    finally:
        peer.close()


def run_refactors(scratch: Path) -> Iterator[Result]:
    shell_root, jade_root = copies_of("django", fetch_django(), scratch, is_python=True)
    shell = Shell(shell_root, environment(shell_root))
    with closing(driver.jade(jade_root, scratch / "state", "--tools", "lean", env=environment(jade_root))) as peer:
        jade = Jade(jade_root, peer)
        wait_for_server(Function("django/utils/text.py", "slugify"), jade)
        for task in REFACTORS:
            attempts = attempt(task, jade, task.by_jade), attempt(task, shell, task.by_shell)
            yield Result(task.title, "Refactors", "django", *attempts)


def copies_of(name: str, source: Path, scratch: Path, is_python: bool) -> list[Path]:
    """One for the shell, and one for Jade."""
    roots = [working_copy(source, scratch / side / name) for side in ("shell", "jade")]
    for root in roots if is_python else ():
        # The source distribution comes without the repository's .gitignore.
        (root / ".git/info").mkdir(exist_ok=True)
        (root / ".git/info/exclude").write_text(".venv\n__pycache__\n.pytest_cache\n")
        (root / ".venv").symlink_to(python_environment(name))
    return roots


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


def wait_for_server(function: Function, jade: Jade) -> None:
    deadline = time.monotonic() + SERVER_START_SECONDS
    symbol = f"{function.path}::{function.name}"
    while re.match(r".*\bapproximate\b", reply := jade("references", symbolId=symbol)):
        expect(time.monotonic() < deadline, f"no language server answers for {function.path}: {reply}")
        time.sleep(1)
    jade("diagnostics", path=function.path)
    jade.reset()


def attempt(task: Task | Refactor, side: Side, perform: Callable[[Side], str]) -> Attempt:
    side.reset()
    try:
        task.prepare(side)
        side.exchanges = []
        task.check(side, perform(side))
    except (WrongAnswer, driver.Refused) as problem:
        return Attempt(side.exchanges, str(problem))
    return Attempt(side.exchanges)
