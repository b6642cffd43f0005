import contextlib
import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from jade_mcp import limits
from jade_mcp.cli.group import jade as cli
from jade_mcp.cli.hosts.config_file import ConfigFile
from jade_mcp.cli.hosts.folders import codex_user_config, gemini_user_folder
from jade_mcp.cli.hosts.known import HOSTS, command_of
from jade_mcp.errors import JadeError
from tests.support.stdio import handshake

SETTINGS = {"servers": {"jade": {"cmd": "j", "args": ["a b"]}}}
JSON, TOML, YAML = Path("config.json"), Path("config.toml"), Path("config.yaml")


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for name in ("CODEX_HOME", "XDG_CONFIG_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "my pröject").mkdir()
    return tmp_path / "my pröject"


def connect(root, *arguments, command="connect"):
    with contextlib.chdir(root):
        return CliRunner().invoke(cli, [command, *arguments], catch_exceptions=False).stdout


def disconnect(root, name):
    return connect(root, name, command="disconnect")


def merged(text, form, settings):
    file = ConfigFile(form, text)
    file.lay_over(settings)
    return file.text


def existing(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def files(root):
    receipts = list(root.parent.rglob("connect-*.json"))
    return {path: path.read_bytes() for path in root.parent.rglob("*") if path.is_file() and path not in receipts}


@pytest.mark.parametrize("name", HOSTS)
def test_a_host_gets_a_command_that_serves_its_working_folder_and_a_second_run_changes_nothing(root, name):
    host = HOSTS[name]
    assert "Next: " in connect(root, name)
    command = command_of(host.entry_in(host.config(root)))
    assert command[-3:] == ["--tools", "lean", "--protect"]
    assert root.name not in str(host.entry_in(host.config(root)))
    written = files(root)
    assert "already up to date" in connect(root, name)
    assert files(root) == written

    hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": handshake()})
    (other := root.with_name("worktree")).mkdir()
    served = subprocess.run(
        command, cwd=other, env={"HOME": os.environ["HOME"]}, input=hello.encode(), capture_output=True
    )
    assert json.loads(served.stdout)["result"]["serverInfo"]["name"] == "jade"
    assert f"serving {other} " in served.stderr.decode()


@pytest.mark.parametrize("name", HOSTS)
def test_a_root_that_an_earlier_release_pinned_is_taken_out(root, name):
    host = HOSTS[name]
    existing(
        host.path(root), merged("", host.path(root), host.settings(["jade-mcp", "--root", str(root), "--tools", "all"]))
    )
    assert "Updated the jade server" in connect(root, name)
    assert "--root" not in host.path(root).read_text()


def test_the_root_flag_picks_the_project_and_pins_only_a_config_that_belongs_to_none(root):
    (other := root.with_name("other")).mkdir()
    connect(root, "claude", "--root", str(other))
    assert "--root" not in (other / ".mcp.json").read_text() and not (root / ".mcp.json").exists()
    assert "wherever goose is started" in connect(root, "goose", "--root", str(other))
    goose = HOSTS["goose"]
    assert command_of(goose.entry_in(goose.config(root)))[-5:-3] == ["--root", str(other)]


@pytest.mark.parametrize(
    ("name", "load"), [("claude", json.loads), ("codex", tomllib.loads), ("goose", yaml.safe_load)]
)
def test_print_shows_the_entry_and_writes_nothing(root, name, load):
    entry = load(connect(root, name, "--print", "--tools", "all"))[HOSTS[name].section]["jade"]
    assert command_of(entry)[-3:-1] == ["--tools", "all"]
    assert files(root) == {}


def test_the_users_own_keys_in_the_entry_stay(root):
    config = existing(root / ".mcp.json", '{"mcpServers": {"jade": {"command": "old", "env": {"A": "1"}}}}')
    assert "it ran: old" in connect(root, "claude")
    entry = json.loads(config.read_text())["mcpServers"]["jade"]
    assert (entry["env"], entry["alwaysLoad"]) == ({"A": "1"}, True)


def test_the_users_variables_and_longer_timeout_stay_and_a_disabled_entry_is_enabled(root):
    before = '[mcp_servers.jade]\nenabled = false\nenv_vars = [\n  "JAVA_HOME", # mine\n  "JADE_JSON",\n]\n'
    codex = existing(HOSTS["codex"].path(root), before)
    connect(root, "codex")
    entry = tomllib.loads(codex.read_text())["mcp_servers"]["jade"]
    assert entry["tool_timeout_sec"] > limits.MAX_WAIT_SECONDS
    assert entry["enabled"] and entry["env_vars"][:3] == ["JAVA_HOME", "JADE_JSON", "JADE_STATE_DIR"]
    assert '"JAVA_HOME", # mine' in codex.read_text() and "already up to date" in connect(root, "codex")

    goose = existing(HOSTS["goose"].path(root), "extensions:\n  jade:\n    timeout: 900\n")
    connect(root, "goose")
    assert yaml.safe_load(goose.read_text())["extensions"]["jade"]["timeout"] == 900


def test_json_keeps_its_comments_and_indentation():
    before = '// top\n{\n\t"servers": {\n\t\t"other": {"url": "a//b"} // mine\n\t\t/* last */\n\t}\n}\n'
    assert merged(before, JSON, SETTINGS) == (
        '// top\n{\n\t"servers": {\n\t\t"other": {"url": "a//b"}, // mine\n'
        '\t\t"jade": {\n\t\t\t"cmd": "j",\n\t\t\t"args": ["a b"]\n\t\t}\n\t\t/* last */\n\t}\n}\n'
    )


def test_yaml_keeps_its_comments_and_quoting():
    before = "servers:\n    other:\n        args:\n        - 'x'  # mine\n\n# about the model\nmodel: \"m\""
    assert merged(before, YAML, SETTINGS) == (
        "servers:\n    other:\n        args:\n        - 'x'  # mine\n"
        '    jade:\n      cmd: j\n      args:\n      - a b\n\n# about the model\nmodel: "m"'
    )


def test_toml_keeps_a_comment_with_the_table_below_it():
    before = "[servers.a]\nx = 1\n\n# about other\n[other]\ny = 2\n"
    added = merged(before, TOML, SETTINGS)
    assert added == before + '\n[servers.jade]\ncmd = "j"\nargs = ["a b"]\n'
    assert merged(added, TOML, {"servers": {"jade": {"cmd": "k"}}}) == added.replace('"j"', '"k"')


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("claude", "// keep\n{}", "comments"),
        ("claude", '{"keep": [1,]}', "trailing commas"),
        ("claude", '{\u00a0"keep": 1}', "invisible characters"),
        ("claude", '{"keep": "// ,} \u00a0"}', None),
        ("gemini", "// keep\n{}", None),
        ("gemini", '\ufeff{"keep": 1,}', "a BOM and trailing commas"),
        ("opencode", '{"keep": 1, /* */}', None),
    ],
)
def test_a_file_that_the_host_would_not_read_gets_its_entry_and_is_reported(root, name, content, cause):
    host = HOSTS[name]
    file = existing(host.path(root), content)
    with pytest.raises(JadeError, match=f"does not read .* because of {cause}") if cause else contextlib.nullcontext():
        connect(root, name)
    assert "keep" in file.read_text() and host.entry_in(host.config(root))


LAYOUTS = [
    (JSON, ""),
    (JSON, "// keep"),
    (JSON, "{} // keep"),
    (JSON, "{ // keep\n}"),
    (JSON, '{\r"servers": {\r// keep\r},\r}\r'),
    (JSON, '{"a": [1, {"servers": 2},], /* keep */}'),
    (JSON, '{\n  "a": 1 /* keep\n  on */ ,\n}'),
    (JSON, '{"servers": null, "b": "\\"}"} // keep'),
    (JSON, '{"servers": {"x": 1}, "servers": {}} // keep'),
    (JSON, '{"servers": {"jade": {"args": [], // keep\n "cmd": "old"}}}'),
    (YAML, ""),
    (YAML, "# keep"),
    (YAML, "---\n# keep\n"),
    (YAML, "servers:  # keep\nb: 1\n"),
    (YAML, "servers: null  # keep\n"),
    (YAML, "servers: {}  # keep\n"),
    (YAML, "{a: 1}  # keep\n"),
    (YAML, "a: |\n  🙂 text\n# keep\n"),
    (YAML, "a: 1  # keep\nb:\n"),
    (YAML, "base: &b {x: 1}\nservers:  # keep\n  other: *b\nlast: 1\n"),
    (YAML, "servers:\n  jade:\n    args:\n    - old\n    # keep\n    cmd: old\n  other: 1\n"),
    (YAML, "servers:\n  jade:\n    args: []\n    cmd:  # keep\n"),
    (TOML, ""),
    (TOML, 'model = "m"  # keep'),
    (TOML, "[servers.a]\nx = 1\n\n# keep\n[other]\ny = 2\n\n[servers.b]\nx = 3\n"),
    (TOML, "servers = { a = { x = 1 } }  # keep\n"),
    (TOML, "servers.a.x = 1  # keep\nmodel = 1\n"),
    (TOML, '[servers.jade]\ncmd = "old"  # keep\n\n[servers.jade.env]\nA = "1"\n'),
]


@pytest.mark.parametrize(("form", "before"), LAYOUTS, ids=[text for _, text in LAYOUTS])
def test_any_layout_takes_the_entry_and_gives_it_up(form, before):
    after = merged(before, form, SETTINGS)
    file = ConfigFile(form, after)
    assert file.get(("servers", "jade")).items() >= SETTINGS["servers"]["jade"].items()
    assert after.count("keep") == before.count("keep")
    assert merged(after, form, SETTINGS) == after

    file.remove(("servers", "jade"))
    assert file.get(("servers", "jade")) is None and ("keep" in file.text or "jade" in before or "keep" not in before)
    file.rewind(file.splices)
    assert file.text == after


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("name", "text"), [("claude", '{\n  "é": 1\n}\n'), ("codex", "# é\n"), ("goose", "é: 1\n")])
def test_encoding_line_endings_mode_and_links_survive(root, name, text, encoding):
    real = existing(root / "dotfile", text.replace("\n", "\r\n").encode(encoding))
    real.chmod(0o600)
    link = HOSTS[name].path(root)
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(real)
    with pytest.raises(JadeError, match="UTF-16") if encoding == "utf-16" else contextlib.nullcontext():
        connect(root, name)
    after = real.read_bytes().decode(encoding)
    assert after.encode(encoding) == real.read_bytes() and "é" in after and "--tools" in after
    assert after.count("\n") == after.count("\r\n")
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("claude", '{\n"mcpServers": {', "line 2"),
        ("claude", "[]", "top level"),
        ("claude", '{"mcpServers": {"jade": {"type": "http", "url": "u"}}}', "remote server"),
        ("cursor", '{"mcpServers": ["a"]}', "mcpServers should hold named settings"),
        ("gemini", b"\x00\x01", "cannot parse"),
        ("codex", "a = 1\n[mcp_servers\n", "line 2"),
        ("goose", "a: [\nb: }", "line 2"),
        ("goose", "base: &b {x: 1}\nextensions: *b\n", "without changing other settings"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_left_alone(root, name, content, cause):
    existing(HOSTS[name].path(root), content)
    before = files(root)
    with pytest.raises(JadeError, match=cause):
        connect(root, name)
    assert files(root) == before


def test_a_link_that_the_repository_ships_does_not_lead_the_write_outside(root):
    outside = existing(root.parent / "other.json", "{}")
    (root / ".mcp.json").symlink_to(outside)
    with pytest.raises(JadeError, match="leads out"):
        connect(root, "claude")
    assert outside.read_text() == "{}"


def test_gemini_is_told_to_trust_the_folder_unless_the_user_has_said_otherwise(root):
    rules = existing(gemini_user_folder() / "trustedFolders.json", json.dumps({str(root.parent): "DO_NOT_TRUST"}))
    with pytest.raises(JadeError, match="not trusted"):
        connect(root, "gemini")
    rules.write_text('{"/elsewhere": "TRUST_FOLDER"}')
    assert "as trusted" in connect(root, "gemini")
    assert json.loads(rules.read_text()) == {"/elsewhere": "TRUST_FOLDER", str(root): "TRUST_FOLDER"}


def test_an_unknown_tool_is_refused_before_anything_is_written(root):
    with pytest.raises(JadeError, match="did you mean revert"):
        connect(root, "claude", "--tools", "core+revrt")
    assert files(root) == {}


def test_codex_gets_a_config_in_the_project_and_the_entry_of_an_earlier_release_is_unpinned(root):
    old = f'# mine\n[mcp_servers.jade]\ncommand = "j"\nargs = ["--root", "{root}", "--tools", "all"]\n'
    users = existing(codex_user_config(), old)
    assert "Took --root out" in connect(root, "codex")
    assert tomllib.loads(users.read_text()) == {
        "mcp_servers": {"jade": {"command": "j", "args": ["--tools", "all"]}},
        "projects": {str(root): {"trust_level": "trusted"}},
    }
    assert str(root) not in (root / ".codex/config.toml").read_text()
    assert "served every project" in disconnect(root, "codex")
    assert users.read_text() == "# mine\n" and not (root / ".codex").exists()

    users.write_text(f'[projects."{root}"]\ntrust_level = "untrusted"\n')
    with pytest.raises(JadeError, match="not trusted"):
        connect(root, "codex")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cursor", "--hooks"], "no --hooks for Cursor"),
        (["cursor", "--only-jade"], "no --only-jade for Cursor"),
        (["claude", "--only-jade", "--read-only"], "nothing could edit"),
    ],
)
def test_a_switch_that_cannot_be_honoured_is_refused(root, arguments, cause):
    with pytest.raises(JadeError, match=cause):
        connect(root, *arguments)
    assert files(root) == {}


def test_a_switch_stays_until_it_is_turned_off(root):
    connect(root, "claude", "--no-ask")
    plain = files(root)
    connect(root, "claude", "--hooks")
    connect(root, "claude", "--only-jade")
    connect(root, "claude")
    settings = json.loads((root / ".claude/settings.json").read_text())
    assert settings["permissions"] == {"deny": ["Edit", "Write", "NotebookEdit"]} and settings["hooks"]["PostToolUse"]
    assert "--hooks" in (root / ".mcp.json").read_text()
    connect(root, "claude", "--no-hooks", "--no-only-jade")
    assert files(root) == plain
    connect(root, "claude", "--read-only")
    assert "--read-only" in connect(root, "claude")


def test_a_hook_of_a_jade_that_has_moved_is_replaced_and_the_users_own_beside_it_stays(root):
    handlers = [
        {"type": "command", "command": "'/old place/jade-mcp' hook claude after || exit 0"},
        {"command": "mine"},
    ]
    before = {"hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": handlers}]}}
    settings = existing(root / ".claude/settings.json", json.dumps(before))
    connect(root, "claude")
    [group] = json.loads(settings.read_text())["hooks"]["PostToolUse"]
    assert "old place" not in str(group) and "claude after" in str(group) and group["hooks"][1] == handlers[1]
    disconnect(root, "claude")
    assert json.loads(settings.read_text()) == {"hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": handlers[1:]}]}}


@pytest.mark.parametrize(
    ("permission", "expected"),
    [
        ({"bash": "deny"}, {"bash": "deny", "jade_jade_run": "deny", "edit": "deny"}),
        ({"jade_*": "deny", "edit": "ask"}, {"jade_*": "deny", "edit": "deny", "jade_jade_run": "deny"}),
        ({"jade_jade_run": "allow", "edit": {"*.lock": "deny"}}, None),
        ({"jade_jade_run": "deny", "edit": "deny"}, {"jade_jade_run": "deny", "edit": "deny"}),
        ("ask", None),
    ],
)
def test_opencodes_own_rules_are_not_loosened_or_lost(root, permission, expected):
    config = existing(root / "opencode.json", json.dumps({"permission": permission}))
    connect(root, "opencode", "--only-jade")
    settings = json.loads(config.read_text())
    assert settings["permission"] == (expected or permission)
    assert expected or settings["agent"]["build"] == {"permission": {"edit": "deny"}}
    config.write_text(config.read_text() + "\n")
    disconnect(root, "opencode")
    assert json.loads(config.read_text()) == {"permission": permission}


def test_a_trusted_jade_still_asks_in_gemini_as_do_the_tools_on_the_users_list(root):
    existing(gemini_user_folder() / "settings.json", '{"tools": {"confirmationRequired": ["web_fetch"]}}')
    connect(root, "gemini")
    config = root / ".gemini/settings.json"
    assert "confirmationRequired" not in config.read_text()
    config.write_text('{"mcpServers": {"jade": {"trust": true}}}')
    connect(root, "gemini", "--tools", "all")
    asked = json.loads(config.read_text())["tools"]["confirmationRequired"]
    assert asked == ["web_fetch", "mcp_jade_jade_run", "mcp_jade_jade_declare_command"]


# Files as people keep them, with settings of their own where Jade's go.
LIVED_IN = {
    "claude": {
        ".mcp.json": '{\n\t"mcpServers": {\n\t\t"other": {"command": "x"}\n\t}\n}\n',
        ".claude/settings.json": '{\n  "permissions": {\n    "deny": ["Write", "Read(.env)"]\n  },\n  "hooks": {\n'
        '    "PreToolUse": [\n      {"matcher": "Edit", "hooks": [{"command": "mine"}]}\n    ]\n  },\n  "z": 1\n}\n',
    },
    "codex": {
        ".codex/config.toml": '# top\n[mcp_servers.other]\ncommand = "x" # why\n\n# about z\n[z]\na = [\n  [1],\n]\n',
        "../home/.codex/config.toml": 'model = "m"\n\n[projects."/other"]\ntrust_level = "trusted"\n',
    },
    "gemini": {
        ".gemini/settings.json": '// top\n{\n  "tools": {\n    // mine\n    "exclude": ["replace"]\n  }\n}\n',
        "../home/.gemini/trustedFolders.json": '{\n  "/other": "TRUST_FOLDER"\n}\n',
    },
    "goose": {
        "../home/.config/goose/config.yaml": "extensions:\n  developer:  # mine\n    enabled: true\n"
        '    available_tools: ["shell", "edit"]\n\n# about z\nz: 1\n'
    },
    "opencode": {
        "opencode.jsonc": '{\n  "plugin": ["theirs"], // why\n  "mcp": {\n    // none yet\n  },\n'
        '  "permission": {\n    "edit": "ask",\n  },\n}\n'
    },
}
SAVED_AS = {
    "plain": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "one line": lambda text: (" ".join(text.split()) if text[0] == "{" and "//" not in text else text).encode(),
    "empty": lambda text: b"{}" if text[0] in "{/" else b"",
}


def live_in(root, name, saved_as="plain"):
    paths = [Path(os.path.normpath(root / path)) for path in LIVED_IN[name]]
    return [existing(path, SAVED_AS[saved_as](text)) for path, text in zip(paths, LIVED_IN[name].values(), strict=True)]


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("name", LIVED_IN)
def test_disconnect_gives_back_every_byte(root, name, saved_as):
    live_in(root, name, saved_as)
    before = files(root)
    connect(root, name, "--hooks", "--tools", "all")
    connect(root, name, "--only-jade")
    assert files(root) != before
    disconnect(root, name)
    assert files(root) == before
    assert "has nothing of Jade's" in disconnect(root, name)


@pytest.mark.parametrize("name", LIVED_IN)
def test_disconnect_keeps_what_was_changed_in_the_meantime(root, name):
    paths = live_in(root, name)
    expected = {path: b"\n" + path.read_bytes() for path in paths}
    connect(root, name, "--hooks", "--only-jade")
    for path in paths:
        path.write_bytes(b"\n" + path.read_bytes())
    connect(root, name, "--tools", "all")
    disconnect(root, name)
    assert files(root) == expected


@pytest.mark.parametrize("name", HOSTS)
def test_disconnect_removes_the_files_and_folders_that_connect_made(root, name):
    connect(root, name, *([] if name == "cursor" else ["--hooks", "--only-jade"]))
    disconnect(root, name)
    assert files(root) == {} and list(root.iterdir()) == []


def test_a_state_folder_that_cannot_be_written_does_not_stop_connect(root, monkeypatch):
    monkeypatch.setenv("JADE_STATE_DIR", str(existing(root.parent / "a file", "")))
    assert "disconnect will remove only what names Jade" in connect(root, "claude", "--hooks")
    disconnect(root, "claude")
    assert [path for path in root.rglob("*") if path.is_file()] == []


def test_in_a_clone_disconnect_removes_what_names_jade_and_names_the_rest(root):
    connect(root, "claude", "--hooks", "--only-jade")
    clone = root.rename(root.with_name("clone"))
    assert 'Left "Edit" in permissions.deny' in disconnect(clone, "claude")
    assert not (clone / ".mcp.json").exists()
    left = json.loads((clone / ".claude/settings.json").read_text())
    assert left == {"permissions": {"deny": ["Edit", "Write", "NotebookEdit"]}}


def test_one_file_that_cannot_be_changed_stops_both_commands_before_any_write(root):
    settings = existing(root / ".claude/settings.json", '{"permissions": {"ask": "all"}}')
    with pytest.raises(JadeError, match=r"permissions\.ask should be a list"):
        connect(root, "claude")
    assert list(files(root)) == [settings]
    settings.unlink()
    connect(root, "claude")
    settings.chmod(0o444)
    before = files(root)
    with pytest.raises(JadeError, match="read-only"):
        disconnect(root, "claude")
    assert files(root) == before


def test_a_big_endian_file_gets_its_bytes_back(root):
    data = '\ufeff{"é": 1}\n'.encode("utf-16-be")
    path = existing(HOSTS["cursor"].path(root), data)
    connect(root, "cursor")
    assert path.read_bytes().startswith(data[:10])
    disconnect(root, "cursor")
    assert path.read_bytes() == data


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="needs Linux")
def test_a_config_keeps_its_owner_and_extended_attributes(root):
    path = existing(HOSTS["cursor"].path(root), "{}\n")
    try:
        os.setxattr(path, "user.origin", b"dotfiles")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    owner = os.getuid() or 1234
    os.chown(path, owner, -1)
    connect(root, "cursor")
    assert (path.stat().st_uid, os.getxattr(path, "user.origin")) == (owner, b"dotfiles")
    assert os.listdir(path.parent) == [path.name] and "jade" in path.read_text()


@pytest.mark.parametrize(
    ("rules", "asks"),
    [
        ("ask", True),
        ({"edit": "ask"}, True),
        ("allow", False),
        ({"jade_jade_run": "allow"}, False),
        ({"bash": "deny"}, False),
    ],
)
def test_a_prompt_is_promised_only_where_the_host_will_ask(root, rules, asks):
    existing(root / "opencode.json", json.dumps({"permission": rules}))
    assert ("needs your approval" in connect(root, "opencode")) == asks
