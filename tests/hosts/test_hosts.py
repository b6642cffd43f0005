"""Real hosts, configured by `connect`, fix a bug through Jade. Each has no network, no real home and a made-up key."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from jade_mcp.cli.connect import DEFAULT_TOOLS
from jade_mcp.cli.demo import copy_project
from jade_mcp.tools.catalog import Profile, instructions
from tests.hosts import scripted_model
from tests.hosts.scripted_model import PORT, offered_tools, strings, tool_results
from tests.released.scenes import committed
from tests.support.stdio import COMMAND

pytestmark = pytest.mark.hosts

URL = f"http://127.0.0.1:{PORT}"
KEY = "made-up"
OLD, NEW = "[share] * people", "[share + (seat < cents % people) for seat in range(people)]"
SCRIPT = [
    ("find", {"queries": ["split_bill"]}),
    # This waits for the language server, which on a busy machine takes longer to start than an edit will wait.
    ("references", {"symbolId": "billing.py::split_bill"}),
    ("apply", {"edits": [{"op": "replace_text", "path": "billing.py", "oldText": OLD, "newText": NEW}]}),
    ("run_tests", {}),
]

CODEX_CONFIG = f"""\
model = "gpt-5.5"  # the default model calls tools from a script
model_provider = "scripted"

[model_providers.scripted]
name = "scripted"
base_url = "{URL}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
"""
OPENCODE_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": f"{URL}/v1", "apiKey": KEY},
    "models": {"m": {"name": "m"}},
}

# Per host: its command inside node_modules, its environment, and the config that exists before `connect` runs.
HOSTS = {
    "claude": (
        ["@anthropic-ai/claude-code-linux-x64/claude", "-p", "go", "--tools", "", "--allowedTools", "mcp__jade"],
        {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
        {},
    ),
    "codex": (
        [".bin/codex", "exec", "-c", 'mcp_servers.jade.default_tools_approval_mode="approve"', "go"],
        {"SCRIPTED_KEY": KEY},
        {"home/.codex/config.toml": CODEX_CONFIG},
    ),
    "opencode": (
        ["opencode-linux-x64-baseline/bin/opencode", "run", "go"],
        {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"},
        {"my project/opencode.json": json.dumps({"model": "scripted/m", "provider": {"scripted": OPENCODE_PROVIDER}})},
    ),
    "goose": (
        ["@aaif/goose-binary-linux-x64/bin/goose", "run", "--no-session", "-q", "-t", "go"],
        {"OPENAI_HOST": URL, "OPENAI_API_KEY": KEY, "GOOSE_DISABLE_KEYRING": "1"},
        {"home/.config/goose/config.yaml": "# scripted\nGOOSE_PROVIDER: openai\nGOOSE_MODEL: gpt-4o\n"},
    ),
    "gemini": (
        [".bin/gemini", "-m", "gemini-2.5-pro", "-p", "go"],
        {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": KEY},
        {
            "home/.gemini/settings.json": json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}}),
            "my project/.gemini/settings.json": json.dumps({"mcpServers": {"jade": {"trust": True}}}),
        },
    ),
}


def run_in_private_network(folder, plan):
    ip = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    assert ip, "`ip` (iproute2) is needed to bring loopback up"
    (folder / "plan.json").write_text(json.dumps({**plan, "ip": ip, "script": SCRIPT}))
    unshare = [shutil.which("unshare"), "--net", *(["--map-root-user"] if os.geteuid() else [])]
    command = [*unshare, sys.executable, scripted_model.__file__, folder / "plan.json"]
    subprocess.run(command, env={}, check=True)
    return json.loads((folder / "requests.json").read_text())


@pytest.mark.parametrize("name", HOSTS)
def test_a_host_finds_edits_and_tests_through_jade(name, tmp_path):
    installed = Path(os.environ["JADE_HOSTS"])
    (program, *arguments), own_env, files = HOSTS[name]
    root = copy_project(tmp_path / "my project")
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    (tmp_path / "home").mkdir()
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    env = {"HOME": str(tmp_path / "home"), "PATH": f"{installed}/node/bin:/usr/bin:/bin"}
    subprocess.run([*COMMAND, "connect", name], cwd=root, env=env, check=True)
    before = (root / "billing.py").read_text()

    command = [str(installed / "node_modules" / program), *arguments]
    requests = run_in_private_network(tmp_path, {"command": command, "cwd": str(root), "env": env | own_env})

    assert (root / "billing.py").read_text() == before.replace(OLD, NEW) != before
    first = next(request for request in requests if offered_tools(request))
    for tool in Profile.parse(DEFAULT_TOOLS).listing():
        assert any(offered.endswith(tool["name"]) for offered in offered_tools(first)), tool["name"]
    assert instructions(root, Profile.parse(DEFAULT_TOOLS))[:60] in "\n".join(strings(first))
    if name == "claude":
        assert not {"Bash", "Read", "Edit", "Write"} & set(offered_tools(first))
    found, used, edited, tested = max(map(tool_results, requests), key=len)
    assert "billing.py" in found and f"return {OLD}" in found
    assert "dinner.py" in used and " uses in " in used and "approximate" not in used
    assert "r1 → r2" in edited and "\nno new errors" in edited.replace("\\n", "\n")
    assert "pass · " in tested and "2 passed" in tested


@pytest.mark.parametrize("made_by", ["git", "claude"])
def test_an_edit_made_in_a_worktree_lands_there(made_by, tmp_path):
    installed = Path(os.environ["JADE_HOSTS"])
    (program, *arguments), own_env, _ = HOSTS["claude"]
    root = copy_project(tmp_path / "my project")
    (tmp_path / "home").mkdir()
    env = {"HOME": str(tmp_path / "home"), "PATH": f"{installed}/node/bin:/usr/bin:/bin"}
    subprocess.run([*COMMAND, "connect", "claude"], cwd=root, env=env, check=True)
    committed(root, {})
    before = (root / "billing.py").read_text()
    command = [str(installed / "node_modules" / program), *arguments]
    if made_by == "git":
        worktree = cwd = tmp_path / "second"
        subprocess.run(["git", "worktree", "add", "-q", worktree], cwd=root, check=True)
    else:
        worktree, cwd = root / ".claude/worktrees/second", root
        command += ["--worktree", "second"]

    run_in_private_network(tmp_path, {"command": command, "cwd": str(cwd), "env": env | own_env})

    assert (root / "billing.py").read_text() == before
    assert (worktree / "billing.py").read_text() == before.replace(OLD, NEW)
