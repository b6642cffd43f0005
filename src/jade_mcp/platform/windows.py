"""Children on Windows: their command lines, their jobs and their pipes."""

import sys

assert sys.platform == "win32"

import msvcrt
import os
import shlex
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil
import pywintypes
import win32api
import win32con
import win32job
import win32pipe

from jade_mcp.platform.programs import which
from jade_mcp.platform.shell import git_shell, quote_for_cmd

Child = subprocess.Popen[bytes]
_SCRIPT = "JADE_SCRIPT"
_CHUNK_BYTES = 1 << 16
_END_SECONDS = 2


class JobTrees:
    """Each child is in a job object, which all that it starts joins. Windows ends a job when Jade's handle closes."""

    def __init__(self) -> None:
        self._jobs: dict[Child, Any] = {}

    def start(
        self, command: Sequence[str | Path], cwd: Path, env: Mapping[str, str], tidy: bool, **streams: Any
    ) -> Child:
        line, variables = _command_line([str(word) for word in command], cwd, env)
        # Suspended, it cannot start anything before it is in its job.
        flags = win32con.CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        child = subprocess.Popen(line, cwd=cwd, env=variables, creationflags=flags, **streams)
        try:
            self._jobs[child] = _job_holding(child.pid)
            psutil.Process(child.pid).resume()
        except (pywintypes.error, psutil.Error) as error:
            child.kill()
            child.communicate()
            raise OSError(0, f"it cannot be put in a job ({error})") from error
        return child

    def ask_to_end(self, child: Child) -> bool:
        """Windows has no signal for this."""
        return False

    def kill(self, child: Child) -> None:
        """Returns once they are gone, and so have closed their files."""
        if job := self._jobs.get(child):
            with suppress(pywintypes.error):
                win32job.TerminateJobObject(job, 1)
                end = time.monotonic() + _END_SECONDS
                while _is_in_use(job) and time.monotonic() < end:
                    time.sleep(0.002)

    def forget(self, child: Child) -> None:
        self._jobs.pop(child, None)

    def close(self) -> None:
        for child in list(self._jobs):
            self.kill(child)


class PeekedPipes:
    """Pipes that are read only as far as they have been filled, since Windows cannot wait on one."""

    def __init__(self, sinks: Mapping[IO[bytes], Callable[[bytes], object]]) -> None:
        self.open = dict(sinks)

    def read_ready(self, seconds: float) -> bool:
        """Hand a chunk from each pipe that is ready within `seconds` to its sink. False if none was."""
        began = time.monotonic()
        while not sum(map(self._read, list(self.open))):
            if (waited := time.monotonic() - began) >= seconds:
                return False
            time.sleep(waited / 8)
        return True

    def _read(self, pipe: IO[bytes]) -> bool:
        try:
            waiting = win32pipe.PeekNamedPipe(msvcrt.get_osfhandle(pipe.fileno()), 0)[1]
        except pywintypes.error:
            del self.open[pipe]
            return True
        if waiting:
            self.open[pipe](os.read(pipe.fileno(), min(waiting, _CHUNK_BYTES)))
        return bool(waiting)


def _job_holding(pid: int) -> Any:
    job, kind = win32job.CreateJobObject(None, ""), win32job.JobObjectExtendedLimitInformation
    settings = win32job.QueryInformationJobObject(job, kind)
    settings["BasicLimitInformation"]["LimitFlags"] = win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
    win32job.SetInformationJobObject(job, kind, settings)
    rights = win32con.PROCESS_SET_QUOTA | win32con.PROCESS_TERMINATE
    win32job.AssignProcessToJobObject(job, win32api.OpenProcess(rights, False, pid))
    return job


def _is_in_use(job: Any) -> bool:
    accounts = win32job.QueryInformationJobObject(job, win32job.JobObjectBasicAccountingInformation)
    return bool(accounts["ActiveProcesses"])


def _command_line(words: list[str], cwd: Path, env: Mapping[str, str]) -> tuple[str | list[str], dict[str, str]]:
    """What to start, and with which variables. Left to itself, Windows would search Jade's own PATH and folder."""
    variables = {name.upper(): value for name, value in env.items()}
    name, *arguments = words
    if name in ("sh", "bash"):
        return _shell_line(name, arguments, variables)
    program = which(cwd / name if os.path.dirname(name) else name, variables.get("PATH", ""))
    if program is None:
        raise FileNotFoundError(2, "No such program")
    if not program.lower().endswith((".cmd", ".bat")):
        return [program, *arguments], variables
    # A shim starts its interpreter by name, which must not be found in the repository.
    variables["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    return _cmd_line(" ".join(map(quote_for_cmd, [program, *arguments]))), variables


def _shell_line(name: str, arguments: list[str], variables: dict[str, str]) -> tuple[str | list[str], dict[str, str]]:
    is_text = arguments[:1] == ["-c"]
    if shell := git_shell(name):
        # Git's shell splits its command line by rules of its own, and expands wildcards in it. A variable comes whole.
        script = f"set -- {shlex.join(arguments[3:])}; {arguments[1]}" if is_text else shlex.join([name, *arguments])
        variables |= {_SCRIPT: f"unset {_SCRIPT}; {script}", "JADE_SHELL": str(shell)}
        return [str(shell), "-c", f'eval "${_SCRIPT}"'], variables
    if not is_text or len(arguments) > 2:
        raise FileNotFoundError(2, "it comes with Git for Windows, which is not installed")
    if "\n" in arguments[1].strip():
        raise ValueError("cmd.exe would run only the first line; join the lines with &&, or install Git for Windows")
    return _cmd_line(arguments[1].strip()), variables


def _cmd_line(text: str) -> str:
    """Without AutoRun commands, with slices of variables, and with `!` as plain text."""
    cmd = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "cmd.exe")
    return f'"{cmd}" /d /e:on /v:off /s /c "{text}"'
