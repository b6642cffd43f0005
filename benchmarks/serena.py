"""The same questions, put to Serena."""

import json
import shlex
import shutil
import subprocess
import sys
from collections.abc import Container
from pathlib import Path

from benchmarks import corpus, driver, servers, workload
from benchmarks.measuring import checked_call, median
from benchmarks.workload import MUCH_USED, Function

VERSION = "2.1.0"
BARE_EDIT = "edit, where Serena makes no check"
MUCH_USED_REFERENCES = "references of a much-used name"
# Its searches and checks take seconds each, and vary little.
_SLOW_CALLS = 3


def installed() -> str:
    """Its command, in an environment of its own beside the other downloads."""
    home = corpus.CACHE / f"serena-agent-{VERSION}"
    if not (home / "bin/serena").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", f"serena-agent=={VERSION}"], check=True)
    return shlex.quote(str(home / "bin/serena"))


def times(command: str, root: Path, home: Path, used: list[Function], wanted: Container[str]) -> dict[str, float]:
    """The references are the ones that Jade was asked for. The first question of each kind warms the server up."""
    peer, found = _start(command, root, home), {}
    try:
        _references(peer, used[0].name, used[0].path, *used[0].users)
        if "references" in wanted:
            found["references"] = median(_references(peer, it.name, it.path, *it.users) for it in used[1:])
        if MUCH_USED_REFERENCES in wanted:
            found[MUCH_USED_REFERENCES] = median(_references(peer, it.name, it.path, it.user) for it in MUCH_USED)
        if "edit" in wanted:
            _, *warm = (_slow_calls(peer, function) for function in used[: _SLOW_CALLS + 1])
            found |= {name: median(each[name] for each in warm) for name in warm[0]}
    finally:
        peer.close()
    return found


def _start(command: str, root: Path, home: Path) -> driver.Peer:
    flags = ["--agent-interface", "tools", "--enable-web-dashboard", "false", "--enable-gui-log-window", "false"]
    environment = {"SERENA_USAGE_REPORTING": "false", "SERENA_HOME": str(home)}
    # Without this, Serena downloads a Python and a pyright of its own.
    if pyright := shutil.which("pyright-langserver", path=servers.search_path()):
        home.mkdir()
        settings = {"projects": [], "ls_specific_settings": {"python": {"ls_path": pyright}}}
        (home / "serena_config.yml").write_text(json.dumps(settings))
    return driver.Peer([*shlex.split(command), "start-mcp-server", "--project", str(root), *flags], environment)


def _references(peer: driver.Peer, name: str, path: str, *users: str) -> float:
    return checked_call(peer, "find_referencing_symbols", {"name_path": name, "relative_path": path}, *users)


def _slow_calls(peer: driver.Peer, function: Function) -> dict[str, float]:
    name, path, (change, undefined) = function.name, function.path, workload.breaking_edit(function)
    replacement = {"relative_path": path, "needle": change["oldText"], "repl": change["newText"], "mode": "literal"}
    found = {
        "find": checked_call(peer, "find_symbol", {"name_path_pattern": name, "include_body": True}, path),
        "grep": checked_call(peer, "search_for_pattern", {"substring_pattern": name}, path),
        BARE_EDIT: checked_call(peer, "replace_content", replacement),
    }
    errors = checked_call(peer, "get_diagnostics_for_file", {"relative_path": path, "min_severity": 1}, undefined)
    return found | {"edit": found[BARE_EDIT] + errors}
