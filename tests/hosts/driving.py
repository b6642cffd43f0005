"""A real host on the demo project, with no network, no real home and a made-up key."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from jade_mcp.cli.demo import copy_project
from tests.hosts import scripted_model
from tests.hosts.scripted_model import PORT, offered_tools, strings, tool_results
from tests.released.scenes import committed
from tests.support.stdio import COMMAND

URL = f"http://127.0.0.1:{PORT}"
KEY = "made-up"

CODEX_CONFIG = f"""\
model = "gpt-5.5"  # the default model calls tools from a script
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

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
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}

# Per host: a command inside node_modules that lets it use Jade and its own edit tools unasked, its environment, and the
# config that exists before `connect` runs.
HOSTS = {
    "claude": (
        ["@anthropic-ai/claude-code-linux-x64/claude", "-p", "go", "--allowedTools", "mcp__jade,Edit,Write"],
        {
            "ANTHROPIC_BASE_URL": URL,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # On a busy machine it would go on without a server that is slow to list its resources.
            "MCP_CONNECT_TIMEOUT_MS": "120000",
            "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "120000",
        },
        {},
    ),
    "codex": (
        [".bin/codex", "exec", "-c", 'mcp_servers.jade.default_tools_approval_mode="approve"', "go"],
        {"SCRIPTED_KEY": KEY},
        {"home/.codex/config.toml": CODEX_CONFIG},
    ),
    "opencode": (
        ["opencode-linux-x64-baseline/bin/opencode", "run", "go"],
        {"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1", "npm_config_offline": "true"},
        {"my project/opencode.json": json.dumps({"model": "scripted/m", "provider": {"scripted": OPENCODE_PROVIDER}})},
    ),
    "goose": (
        ["@aaif/goose-binary-linux-x64/bin/goose", "run", "--no-session", "-q", "-t", "go"],
        {"OPENAI_HOST": URL, "OPENAI_API_KEY": KEY, "GOOSE_DISABLE_KEYRING": "1", "GOOSE_TELEMETRY_OFF": "1"},
        {"home/.config/goose/config.yaml": "# scripted\nGOOSE_PROVIDER: openai\nGOOSE_MODEL: gpt-4o\n"},
    ),
    "gemini": (
        [".bin/gemini", "-m", "gemini-2.5-pro", "--approval-mode", "auto_edit", "-p", "go"],
        {"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": KEY},
        {
            "home/.gemini/settings.json": json.dumps(GEMINI_SETTINGS),
            "my project/.gemini/settings.json": json.dumps({"mcpServers": {"jade": {"trust": True}}}),
        },
    ),
}


class Transcript:
    """What the host sent to the model."""

    def __init__(self, requests):
        self.first = next(request for request in requests if offered_tools(request))
        self.last = max(requests, key=lambda request: len(tool_results(request)))
        self.tools = offered_tools(self.first)
        self.results = tool_results(self.last)
        self.text = "\n".join(strings(self.last)).replace("\\n", "\n")


class RealHost:
    def __init__(self, name, folder):
        installed = Path(os.environ["JADE_HOSTS"])
        (program, *self.arguments), own_env, files = HOSTS[name]
        self.name, self.folder, self.program = name, folder, str(installed / "node_modules" / program)
        self.root = copy_project(folder / "my project")
        (folder / "home").mkdir()
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        committed(self.root, {})
        self.env = {"HOME": str(folder / "home"), "PATH": f"{installed}/node/bin:/usr/bin:/bin", **own_env}

    def jade(self, command, *flags):
        subprocess.run([*COMMAND, command, self.name, *flags], cwd=self.root, env=self.env, check=True)

    def play(self, script, *flags, cwd=None):
        """The model makes these calls, one a turn."""
        return Transcript(self.run(*self.arguments, *flags, script=script, cwd=cwd))

    def run(self, *arguments, script=(), cwd=None):
        ip = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
        assert ip, "`ip` (iproute2) is needed to bring loopback up"
        unshare = [shutil.which("unshare"), "--net", *(["--map-root-user"] if os.geteuid() else [])]
        # A socket's path must be shorter than pytest's folders are.
        with tempfile.TemporaryDirectory() as temporary:
            plan = {"command": [self.program, *arguments], "cwd": str(cwd or self.root), "ip": ip, "script": script}
            (self.folder / "plan.json").write_text(json.dumps({**plan, "env": {**self.env, "TMPDIR": temporary}}))
            command = [*unshare, sys.executable, scripted_model.__file__, self.folder / "plan.json"]
            subprocess.run(command, env={}, check=True)
        return json.loads((self.folder / "requests.json").read_text())
