"""Commands, tests and the processes that they start."""

import ctypes
import json
import os
import sys
from contextlib import closing

import psutil
import pytest

from jade_mcp.errors import BadArgument
from jade_mcp.platform import shell
from jade_mcp.platform.process import Children
from jade_mcp.platform.programs import which
from tests.support.stdio import until

PYTHON = sys.executable.replace("\\", "/")
ECHO = "import json, sys\nprint(json.dumps(sys.argv[1:]))\n"
AWKWARD = [
    "plain",
    "",
    "two words",
    "a&echo b",
    "a|b>c",
    "^(x)",
    "!PATH!",
    "é",
    "back\\",
    "a\\ b\\",
    "'single'",
    "$HOME *",
]
AWKWARD += ['say "hi" & echo no', '\\"']
PERCENT = ["%PATH%", "100%", "a\\%b%"]
SLEEPER = """import subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], creationflags=8)
open(sys.argv[1], "w").write(str(child.pid))
time.sleep(int(sys.argv[2]))
"""


@pytest.fixture
def children():
    with closing(Children()) as started:
        yield started


def pid_in(file):
    until(lambda: file.exists() and file.read_text())
    return int(file.read_text())


def test_run_names_its_shell_and_is_undone(windows):
    project = windows({"a.txt": "1\n", "write.py": "open('a.txt', 'w').write('2'); print('wrote é'); exit(3)\n"})
    reply = project.call("run", command=f"{PYTHON} write.py")
    assert reply.startswith(f"FAIL · exit 3 · {shell.shell_name()} · r1 → r2") and reply.endswith("wrote é")
    assert project.call("run", command="echo one&& echo two").endswith("one\ntwo")
    project.call("revert", checkpointId="r1")
    assert project.bytes("a.txt") == b"1\n"


def test_a_declared_command_gets_its_arguments_as_text(windows):
    project = windows({"echo.py": ECHO})
    project.call("declare_command", name="echo", run=f"{PYTHON} echo.py")
    reply = project.call("run_command", name="echo", args=AWKWARD + PERCENT)
    assert shell.shell_name() in reply.partition("\n")[0]
    assert json.dumps(AWKWARD + PERCENT) in reply


def test_with_git_installed_its_shell_runs_the_commands(windows):
    """Only the shell's own commands are used, since under Wine it cannot start a process."""
    laid_out = [f"{os.environ['JADE_TEST_GIT']}/cmd"] if "JADE_TEST_GIT" in os.environ else []
    if not laid_out and not shell.is_posix_shell():
        pytest.skip("needs Git for Windows")
    project = windows({"a.txt": "1\n"}, env={"PATH": os.pathsep.join([os.environ["PATH"], *laid_out])})
    reply = project.call("run", command="for n in 'a  b' *.txt\ndo echo \"<$n\\\\>\"; done; echo 2 > a.txt; exit 4")
    assert reply.startswith("FAIL · exit 4 · Git Bash · r1 → r2") and reply.endswith("<a  b\\>\n<a.txt\\>")
    project.call("declare_command", name="show", run="printf '<%s>'")
    words = [*AWKWARD, *PERCENT, "two\nlines"]
    reply = project.call("run_command", name="show", args=words)
    assert "Git Bash" in reply and "".join(f"<{word}>" for word in words) in reply


def test_pytest_runs_and_a_failure_has_its_place(windows):
    test = "from calc import half\n\n\ndef test_even():\n    assert half(4) == 2\n\n\ndef test_zero():\n    half(0)\n"
    files = {"pytest.ini": "[pytest]\npythonpath = .\n", "calc.py": "def half(n):\n    return 8 // n\n"}
    project = windows({**files, "tests/test_calc.py": test})
    reply = project.call("run_tests", file=r"tests\test_calc.py", timeoutSeconds=150)
    assert reply.startswith("FAIL") and "1 passed" in reply and "calc.py:2" in reply and "tests/test_calc.py" in reply
    assert project.call("run_tests", tests=[r"tests\test_calc.py::test_even"], timeoutSeconds=150).startswith("pass")
    project.call("replace_text", path="calc.py", oldText="8 // n", newText="n // 2")
    assert "2 passed" in project.call("run_tests", timeoutSeconds=150)


def test_a_probe_stops_in_the_project(windows):
    project = windows({"app/main.py": "total = 6 * 7\nprint(total)\n"})
    reply = project.call("probe", program=r"app\main.py", at=[r"app\main.py:2"], timeoutSeconds=150)
    assert "app/main.py:2" in reply and "total=42" in reply


def test_a_problem_is_placed_by_a_path_with_a_drive_and_backslashes(windows):
    lint = (
        "import os\nprint(os.path.abspath('src/a.c') + ':2:1: error: no')\nprint(r'src\\a.c(1,1): error C1')\nexit(1)\n"
    )
    project = windows({"src/a.c": "int a;\nint b;\n", "lint.py": lint})
    project.call("declare_command", name="lint", run=f"{PYTHON} lint.py", kind="lint")
    reply = project.call("check", kind="lint")
    assert "src/a.c:2" in reply and "src/a.c:1" in reply


def test_programs_are_found_in_scripts_by_their_endings_and_never_in_the_working_folder(jade, monkeypatch):
    from jade_mcp.workspace.programs import Programs

    project = jade(
        {".venv/pyvenv.cfg": "", ".venv/Scripts/tool": "", ".venv/Scripts/tool.cmd": "", "git.bat": ""}, git=False
    )
    programs = Programs(project.worktree.workspace)
    assert which("tool", programs.environment()["PATH"]) == str(project.root / ".venv/Scripts/tool.cmd")
    monkeypatch.chdir(project.root)
    assert which("git", str(project.root / ".venv")) is None


def test_a_shim_gets_its_arguments_as_text(children, tmp_path):
    folder = tmp_path / "a folder (x86)"
    folder.mkdir()
    (folder / "echo.py").write_text(ECHO)
    (folder / "tool.cmd").write_text(f'@"{sys.executable}" "%~dp0echo.py" %*\n')
    env = {**os.environ, "PATH": str(folder)}
    # Wine's cmd.exe, unlike Windows', looks for variables in what `%*` has put in.
    words = AWKWARD if hasattr(ctypes.windll.ntdll, "wine_get_version") else AWKWARD + PERCENT
    done = children.run(["tool", *words], cwd=tmp_path, env=env, timeout=60)
    assert done.stdout.decode().strip() == json.dumps(words), done
    with pytest.raises(BadArgument, match="line break"):
        children.run(["tool", "one\necho two"], cwd=tmp_path, env=env, timeout=60)


def test_both_pipes_are_read_whole_and_time_runs_out(children, tmp_path):
    script = "from sys import *; data = stdin.buffer.read(); stderr.buffer.write(data); stdout.buffer.write(data)"
    data = bytes(range(256)) * 2000
    assert children.run([sys.executable, "-c", script], cwd=tmp_path, feed=data, timeout=60) == (0, data, data)
    assert children.run([sys.executable, "-c", "import time; time.sleep(600)"], cwd=tmp_path, timeout=1).status is None


def test_what_a_command_leaves_running_ends_with_it(children, tmp_path):
    assert children.run([sys.executable, "-c", SLEEPER, "pid", "0"], cwd=tmp_path, timeout=60).status == 0
    until(lambda: not psutil.pid_exists(pid_in(tmp_path / "pid")))


def test_no_child_outlives_a_killed_server(windows):
    project = windows({"sleeper.py": SLEEPER})
    project.client.start("run", {"command": f"{PYTHON} sleeper.py pid 600"})
    grandchild = pid_in(project.root / "pid")
    assert psutil.pid_exists(grandchild)
    project.process.kill()
    until(lambda: not psutil.pid_exists(grandchild))
