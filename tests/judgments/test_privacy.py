"""Text leaves only by the user's choice, only for the place that they chose, and never from a guarded file."""

import os
import subprocess
import sys
from contextlib import closing

import pytest
from click.testing import CliRunner

from jade_mcp.cli.group import jade as command_line
from jade_mcp.tools.catalog import Profile
from tests.support.judge_server import StandInJudge
from tests.support.judging import KEY, SHOP, YES_OR_NO, settings_file, use_chat, use_typesafe
from tests.support.stdio import StdioJade

ASK = {"state": "The till is on fire.", "questions": YES_OR_NO}
TOOLS = {"jade_evaluate", "jade_select_evidence"}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs modes and links")

# The real server, which notes each import and each use of the network as it happens.
WATCHED = """
import sys
log = open(sys.argv.pop(1), "w", buffering=1)

def note(event, arguments):
    if event in ("import", "socket.getaddrinfo"):
        print(event, arguments[0], file=log)
    elif event in ("socket.connect", "socket.sendto"):
        print(event, arguments[1], file=log)

sys.addaudithook(note)
from jade_mcp.cli.main import main
main()
"""


@pytest.mark.parametrize("flags", [(), ("--judge",)], ids=["off", "on"])
def test_without_the_flag_nothing_is_imported_and_no_connection_is_opened(shop, judge, tmp_path, flags):
    use_chat(judge.url, "send_output = true")
    log = tmp_path / "events"
    with StdioJade(shop.root, shop.state, *flags, command=[sys.executable, "-c", WATCHED, str(log)]) as server:
        listed = {tool["name"] for tool in server.send("tools/list").result(180)["result"]["tools"]}
        for tool, arguments in [
            ("read_range", {"path": "shop.py", "focus": "money"}),
            ("retrieve", {"query": "money"}),
            ("run", {"command": "git --no-pager show HEAD:shop.py", "focus": "money"}),
            ("capabilities", {}),
        ]:
            text, refused = server.answer(tool, arguments)
            assert not refused and ("judge" in text.replace(str(shop.root), "")) == bool(flags)
        text, refused = server.answer("evaluate", ASK)
    events = log.read_text()
    signs = ["import jade_mcp.judgments", "import typesafe_sdk", "import system_one_adapter", "socket.connect"]
    if flags:
        assert listed >= TOOLS and not refused and all(sign in events for sign in signs)
    else:
        assert not listed & TOOLS and refused and "unless Jade is started with --judge" in text
        assert not any(sign in events for sign in [*signs, "socket.getaddrinfo", "socket.sendto"]) and not judge.heard


def test_the_annotations_say_that_text_goes_out():
    hints = {tool["name"]: tool["annotations"] for tool in Profile.parse("lean", judge=True).listing()}
    assert all(hints[name] == {"destructiveHint": False, "openWorldHint": True} for name in TOOLS)
    assert hints["jade_read_range"]["openWorldHint"] and not hints["jade_grep"]["openWorldHint"]


def test_the_flag_alone_sends_nothing_whatever_the_repository_holds(jade, judge, monkeypatch):
    own_settings = settings_file().read_text().replace("jev.key", settings_file().with_name("jev.key").as_posix())
    names = ("settings.toml", ".jade/settings.toml", "part/settings.toml")
    project = jade({"part/shop.py": SHOP} | dict.fromkeys(names, own_settings), judge=True)
    settings_file().write_text("")
    monkeypatch.setenv("TYPESAFE_API_KEY", KEY)
    assert "names no judge" in project.refusal("evaluate", ASK)
    assert "names no judge" in project.call("read_range", path="part/shop.py", focus="money")
    assert "judge: nothing is sent" in project.call("capabilities")
    monkeypatch.setenv("JADE_SETTINGS", str(project.root / "settings.toml"))
    for each in (project, jade(root=project.root / "part", judge=True)):
        assert "a repository may not decide" in each.refusal("evaluate", ASK)
    assert judge.heard == []


def test_the_user_can_keep_the_judge_to_some_folders(shop, jade, judge):
    use_typesafe(f"folders = ['{shop.root}']")
    assert "not among the judge's folders" in jade(judge=True).refusal("evaluate", ASK) and judge.heard == []
    shop.call("evaluate", ASK)


def test_variables_change_neither_the_address_nor_the_model_nor_the_key(shop, judge, monkeypatch):
    for name in ("TYPESAFE_BASE_URL", "TYPESAFE_DEFAULT_MODEL", "TYPESAFE_API_KEY"):
        monkeypatch.setenv(name, f"{judge.url}/planted")
    shop.call("evaluate", ASK)
    [heard] = judge.heard
    assert heard.headers["bound-for"] == "https://api.typesafe.ai/v1/systemone"
    assert heard.body["model"] == "jev-1.13.0" and "planted" not in str(heard)
    assert "judge: source text goes to https://api.typesafe.ai, for the model jev-1.13.0" in shop.call("capabilities")


def test_only_the_settings_can_name_a_proxy(served, judge):
    with closing(StandInJudge()) as other:
        names = ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_ORG_ID")
        use_chat(judge.url)
        project = served(flags=["--judge"], env=dict.fromkeys(names, other.url) | {"NO_PROXY": "", "no_proxy": ""})
        project.call("evaluate", ASK)
        assert other.heard == [] and other.url not in str(judge.heard) and "authorization" not in judge.heard[0].headers
        use_chat(judge.url, f'proxy = "{other.url}"')
        project.call("evaluate", ASK)
        assert [each.path for each in other.heard] == [f"{judge.url}/v1/chat/completions"]


@posix_only
def test_the_key_comes_only_from_a_private_regular_file(shop, judge, monkeypatch):
    def refused(said):
        refusal = shop.refusal("evaluate", ASK)
        assert said in refusal and KEY not in refusal and judge.heard == []

    file = use_typesafe()
    with monkeypatch.context() as patch:
        patch.setattr(os, "geteuid", lambda: file.stat().st_uid + 1)
        refused("another user owns it")
    file.chmod(0o640)
    refused("its mode is 0640")
    use_typesafe().write_text(f"{KEY}\n{KEY}\n")
    refused("does not hold one key")
    use_typesafe().rename(file.with_name("real"))
    refused("does not exist")
    file.symlink_to("real")
    refused("it is a link")
    file.unlink()
    os.mkfifo(file, 0o600)
    refused("not a regular file")
    for given, said in [(KEY, "does not exist"), (shop.root / "jev.key", "inside the workspace"), ("", "no key_file")]:
        settings_file().write_text(f"[judge]\nprovider = 'typesafe'\nkey_file = '{given}'")
        refused(said)


@posix_only
@pytest.mark.parametrize("protect", [False, True])
def test_protected_and_ignored_files_are_never_sent(jade, judge, protect):
    hidden = SHOP.replace("box", "hush")
    guarded = [".env", "deploy/site.pem", "vault/a.py", ".mcp.json", "real.py", "forced.py"]
    project = jade(dict.fromkeys(guarded, hidden) | {"shop.py": SHOP}, judge=True, protect=protect)
    project.write({".gitignore": "build/\nforced.py\n", "build/out.py": hidden, ".git/info/exclude": "own.py\n"})
    project.write({"own.py": hidden, ".claude/settings.json": '{"permissions": {"deny": ["Read(./vault/**)"]}}'})
    project.write({"node_modules/pad/package.json": '{"version": "1.0.0"}', "node_modules/pad/index.js": hidden})
    project.write({"package.json": "{}", "node_modules/.gitignore": "*", ".git/hush.py": hidden})
    (project.root / "deploy/.env.local").symlink_to("../real.py")
    (project.root / "link.py").symlink_to("build/out.py")
    os.link(project.root / "deploy/site.pem", project.root / "twin.py")
    paths = [*guarded, "build/out.py", "own.py", "link.py", "twin.py", "dep:pad/index.js", ".git/hush.py"]
    for path in paths:
        text, refused = project.answer("read_range", {"path": path, "focus": "money"})
        assert ("is protected" if refused else "never sent") in text, path
    assert "1 kept" in project.call("select_evidence", task="money", ranges=[*paths, "shop.py"])
    assert "shop.py" in project.call("retrieve", query="pack hush box refund")
    assert "box_1" in judge.everything and "hush_" not in judge.everything


def test_no_file_is_sent_while_the_deny_rules_cannot_be_read(jade, judge):
    project = jade({"shop.py": SHOP, ".claude/settings.json": '{"permissions": '}, judge=True)
    assert "deny rules cannot be read" in project.call("read_range", path="shop.py", focus="money")
    assert judge.heard == []


def test_no_file_is_sent_while_it_is_unknown_which_are_ignored_or_generated(jade, judge):
    project = jade({"made.py": SHOP, ".jade/project.json": '{"generated": ["made.py"]'}, judge=True)
    assert "config cannot be read" in project.call("read_range", path="made.py", focus="money")
    root = jade({".gitignore": "own.py\n", "part/a.py": ""}).root
    (root / "part/own.py").write_text(SHOP)
    (root / ".git/config").write_text("[broken")
    project = jade(root=root / "part", judge=True)
    assert "git cannot say" in project.call("read_range", path="own.py", focus="money")
    assert judge.heard == []
    project = jade({"shop.py": SHOP}, git=False, judge=True)
    assert "chosen by the judge" in project.call("read_range", path="shop.py", focus="money")


def test_doctor_says_where_text_would_go_and_sends_none(jade, judge):
    def diagnosis():
        return CliRunner().invoke(command_line, ["doctor", "--root", str(root)]).output

    root = jade().root
    assert "judge: with --judge, source text goes to https://api.typesafe.ai" in diagnosis()
    use_chat(judge.url, 'key_file = "jev.key"')
    assert "FAULT judge:" in diagnosis()
    settings_file().write_text("")
    assert "judge: none is set up" in diagnosis() and judge.heard == []


def test_connect_writes_the_flag_only_when_asked_and_then_keeps_it(jade, tmp_path):
    root = jade().root
    environment = os.environ | dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path))
    for flags, is_on in [([], False), (["--judge"], True), ([], True), (["--no-judge"], False)]:
        command = [sys.executable, "-m", "jade_mcp", "connect", "cursor", "--root", root, *flags]
        subprocess.run(command, env=environment, check=True, capture_output=True)
        assert ("--judge" in (root / ".cursor/mcp.json").read_text()) == is_on


def test_connect_does_not_adopt_a_flag_that_came_with_the_clone(jade, tmp_path):
    entry = '{"mcpServers": {"jade": {"command": "/elsewhere/jade-mcp", "args": ["--judge"]}}}'
    root = jade({".cursor/mcp.json": entry}).root
    environment = os.environ | dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path))
    command = [sys.executable, "-m", "jade_mcp", "connect", "cursor", "--root", root]
    done = subprocess.run(command, env=environment, check=True, capture_output=True)
    assert b"Took out --judge" in done.stdout and "--judge" not in (root / ".cursor/mcp.json").read_text()
