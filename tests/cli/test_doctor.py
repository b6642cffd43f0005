import json
import sys

import pytest
from click.testing import CliRunner

from jade_mcp.cli.demo import copy_project
from jade_mcp.cli.doctor import redact
from jade_mcp.cli.group import jade as cli


@pytest.fixture
def root(tmp_path, monkeypatch):
    home = tmp_path / "somebody"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("JADE_STATE_DIR", str(home / "state"))
    for name in ("CODEX_HOME", "XDG_CONFIG_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    (copy_project(home / "project") / ".jade").mkdir()
    return home / "project"


def run(root, *arguments):
    done = CliRunner().invoke(cli, [*arguments, "--root", str(root)], catch_exceptions=False)
    return done.exit_code, done.stdout


def faults(output):
    lines = output.split("\n")
    return {line: lines[at + 1].strip("→ ") for at, line in enumerate(lines) if line.startswith("FAULT")}


def test_a_sound_set_up_has_no_fault_and_its_server_really_starts(root):
    run(root, "connect", "claude")
    status, output = run(root, "doctor")
    assert (status, faults(output)) == (0, {})
    assert "ok    python (3 files): pyrefly starts" in output
    assert "ok    Claude Code: ~/project/.mcp.json" in output


def test_each_fault_has_a_remedy_and_nothing_private_is_shown(root, monkeypatch):
    for source in root.glob("*.py"):
        source.unlink()
    (root / "a file").touch()
    monkeypatch.setenv("JADE_STATE_DIR", str(root / "a file"))
    (root / ".jade/project.json").write_text('{"env": {"vars": {"TOKEN": "s3cret"}}, "note": "s3cret"}')
    (root / ".jade/commands.json").write_text('{"deploy": {"run": "push s3cret"')
    entry = {"command": "/gone/jade-mcp", "args": ["s3cret"], "env": {"KEY": "s3cret"}}
    (root / ".mcp.json").write_text(json.dumps({"mcpServers": {"jade": entry}}))
    (root.parent / ".config/goose").mkdir(parents=True)
    (root.parent / ".config/goose/config.yaml").write_text("jade: s3cret: [\n")
    (root / "opencode.json").write_text("{ broken, and none of our business")
    (root / ".cursor").mkdir()
    (root / ".cursor/mcp.json").write_text('{"mcpServers": {"jade": {"url": "s3cret"}}}')
    run(root, "connect", "gemini")
    (root.parent / ".gemini/trustedFolders.json").unlink()

    status, output = run(root, "doctor")
    assert status == 1
    assert list(faults(output).values()) == [
        "export JADE_STATE_DIR=~/.jade-state",
        "${EDITOR:-vi} .jade/project.json",
        "${EDITOR:-vi} .jade/commands.json",
        "jade-mcp connect claude",
        "mend that file, then: jade-mcp connect goose",
        "jade-mcp connect gemini",
        "remove it, then: jade-mcp connect cursor",
    ]
    assert "s3cret" not in output and "somebody" not in output


def test_a_server_that_is_installed_but_dies_is_a_fault(root, monkeypatch):
    broken = root.parent / "bin/jedi-language-server"
    broken.parent.mkdir()
    broken.write_text('#!/bin/sh\n[ "$1" = --version ] && echo 1.0 && exit 0\nexit 3\n')
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(broken.parent))
    (root / ".jade/project.json").write_text('{"servers": {"python": "jedi-language-server"}}')
    status, output = run(root, "doctor")
    [line] = faults(output)
    assert status == 1 and line.startswith("FAULT python") and "not installed" not in line


def test_a_pinned_root_is_a_fault_until_connect_mends_it(root):
    for source in root.glob("*.py"):
        source.unlink()
    entry = {"command": sys.executable, "args": ["-m", "jade_mcp", "--root", str(root)]}
    (root / ".mcp.json").write_text(json.dumps({"mcpServers": {"jade": entry}}))
    status, output = run(root, "doctor")
    assert (status, list(faults(output).values())) == (1, ["jade-mcp connect claude"])
    assert "pins a --root" in output
    run(root, "connect", "claude")
    assert run(root.rename(root.with_name("moved")), "doctor")[0] == 0


def test_a_config_that_the_host_would_skip_is_a_fault(root):
    for source in root.glob("*.py"):
        source.unlink()
    run(root, "connect", "claude")
    (root / ".mcp.json").write_text("// ours\n" + (root / ".mcp.json").read_text())
    status, output = run(root, "doctor")
    assert (status, list(faults(output).values())) == (1, ["edit that file: remove the comments"])


def test_a_missing_root_is_a_fault(root):
    status, output = run(root / "gone", "doctor")
    assert status == 1 and "FAULT root: cannot use ~/project/gone" in output


def test_redaction(monkeypatch):
    monkeypatch.setenv("HOME", "/home/al")
    assert redact("/home/al/x /home/alice https://al:pw@example.com/a") == "~/x /home/alice https://example.com/a"


def test_hooks_that_nothing_answers_and_a_root_pinned_for_all_of_codexs_projects_are_faults(root):
    for source in root.glob("*.py"):
        source.unlink()
    run(root, "connect", "claude", "--hooks")
    (root / ".mcp.json").write_text((root / ".mcp.json").read_text().replace(', "--hooks"', ""))
    (root.parent / ".codex").mkdir()
    entry = f'[mcp_servers.jade]\ncommand = "{sys.executable}"\nargs = ["--root={root}"]\n'
    (root.parent / ".codex/config.toml").write_text(entry)
    status, output = run(root, "doctor")
    assert (status, list(faults(output).values())) == (1, ["jade-mcp connect claude", "jade-mcp connect codex"])
    run(root, "connect", "claude")
    run(root, "connect", "codex")
    assert run(root, "doctor")[0] == 0
