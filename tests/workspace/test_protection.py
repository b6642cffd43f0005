"""`--protect` and `--read-only`."""

import json
import os

import pytest

from jade_mcp.tools.catalog import Profile, bare_name

SECRET = "made-up-value"
FILES = {
    ".env": f"KEY={SECRET}\n",
    ".env.example": "KEY=\n",
    "api/.env.local": f"KEY={SECRET}\n",
    "api/main.txt": "KEY is read here\n",
    ".claude/settings.json": "{}\n",
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path.resolve()))
    return tmp_path.resolve()


def denying(*rules):
    return json.dumps({"permissions": {"deny": rules}})


def test_secrets_are_known_by_name_in_any_case(jade):
    hides = jade({"deploy": "-----BEGIN OPENSSH PRIVATE KEY-----\n"}, protect=True).worktree.workspace.protection.hides
    secrets = [".env", ".ENV", ".env.", "a/.Env.Production", "prod.env", ".e\u200cnv", "id_rsa", "tls/a.KEY", "deploy"]
    others = [".env.example", ".env.local.sample", "example.env", "env.py", ".env.d.ts", "id_rsa.pub", ".env/bin/x.py"]
    assert [path for path in [*secrets, *others, "examples/.env"] if hides(path)] == [*secrets, "examples/.env"]


def test_no_tool_shows_a_secret(jade):
    project = jade(FILES, protect=True)
    project.call("checkpoint")
    project.write({".env": f"KEY={SECRET}\nMORE=1\n", "api/.env.local": None})
    os.symlink(".env", project.root / "soft.txt")
    os.link(project.root / ".env", project.root / "hard.txt")
    for path in (".env", "api/../.env", "soft.txt", "hard.txt", str(project.root / ".env")):
        for tool, more in (("read_range", {}), ("outline", {}), ("grep", {"query": "KEY"})):
            assert "is protected" in project.refusal(tool, path=path, **more)
    searched = project.call("grep", query="KEY")
    assert ".env.example:1" in searched and "not searched: .env, hard.txt (protected)" in searched
    replies = [
        searched,
        project.call("diff"),
        project.call("diff", since="cp-1"),
        project.call("diff", target=".env"),
        project.call("changes"),
        project.call("retrieve", query="key value"),
        project.refusal("replace_text", path=".env", oldText="KEY=made", newText=""),
    ]
    assert "left out: .env is protected" in replies[1]
    assert not [reply for reply in replies if SECRET in reply]


def test_a_secret_that_is_a_link_hides_what_it_leads_to(jade):
    project = jade({"config/values.txt": f"KEY={SECRET}\n"}, protect=True)
    assert SECRET in project.call("grep", query="KEY")
    os.symlink("config/values.txt", project.root / ".env")
    assert SECRET not in project.call("grep", query="KEY")
    assert "another name of .env" in project.refusal("read_range", path="config/values.txt")


@pytest.mark.parametrize(
    "edit",
    [
        {"op": "move", "path": ".env", "to": "plain.txt"},
        {"op": "move", "path": "api/main.txt", "to": "api/.env"},
        {"op": "move", "path": ".claude", "to": "elsewhere"},
        {"op": "move", "path": "api/main.txt", "to": ".mcp.json"},
        {"op": "delete", "path": ".env"},
        {"op": "delete", "path": ".claude/settings.json"},
        {"op": "create", "path": ".Claude/Settings.local.json", "newText": "{}"},
        {"op": "create", "path": "api/.codex/config.toml", "newText": ""},
        {"op": "create", "path": ".jade/commands.json", "newText": "{}"},
    ],
)
def test_no_edit_reaches_a_protected_file(jade, edit):
    assert "is protected" in jade(FILES, protect=True).refusal("apply", edits=[edit])


def test_settings_are_shown_and_stay_protected_behind_a_link(jade):
    project = jade({"dotfiles/claude/settings.json": "{}\n", "dotfiles/claude/notes.md": "a\n"}, protect=True)
    os.symlink("dotfiles/claude", project.root / ".claude")
    assert "{}" in project.call("read_range", path=".claude/settings.json")
    for path in (".claude/settings.json", "dotfiles/claude/settings.json"):
        assert "settings" in project.refusal("replace_text", path=path, oldText="{}", newText="{ }")
    project.call("replace_text", path=".claude/notes.md", oldText="a", newText="b")
    project.call("declare_command", name="hello", run="echo hello")


@pytest.mark.parametrize("as_json", [False, True])
def test_a_command_is_not_bound_but_its_report_and_its_undo_are(jade, as_json):
    project = jade(FILES, protect=True, as_json=as_json)
    ran = project.call("run", command="echo MORE=1 >> .env; echo more >> api/main.txt")
    assert "revert leaves it: .env" in ran and SECRET not in ran
    assert "is protected" in project.refusal("revert", checkpointId="r1", paths=[".env"])
    undone = project.call("revert", checkpointId="r1")
    assert "not restored, as protected: .env" in undone and SECRET not in undone
    assert (project.read(".env"), project.read("api/main.txt")) == (FILES[".env"] + "MORE=1\n", FILES["api/main.txt"])


@pytest.mark.parametrize(
    ("file", "settings"),
    [
        (".claude/settings.json", denying("Edit", "Bash(rm *)", "Read(./vault/**)", "Edit(/locked.txt)")),
        (".claude/settings.local.json", "\ufeff" + denying("Read(vault)", "Write(*ed.txt)")),
        ("../.claude/settings.json", denying("Read(~/*/vault/*)", "Edit(//**/locked.txt)")),
        ("opencode.jsonc", '{"permission": {"read": {"*": "deny", "*.txt": "allow", "vault/*": "deny"}, // a\n'
         '"edit": {"locked.*": "deny"}}}'),
    ],
)  # fmt: skip
def test_a_hosts_deny_rules_hold_from_the_next_call(jade, file, settings):
    project = jade({"vault/a.txt": SECRET, "locked.txt": "made\n", "free.txt": "made\n"}, protect=True)
    assert SECRET in project.call("grep", query="made")
    project.write(file, settings)
    assert SECRET not in project.call("grep", query="made")
    assert f"{file.removeprefix('../')} denies it" in project.refusal("read_range", path="vault/a.txt")
    assert "made" in project.call("read_range", path="locked.txt")
    assert "denies it" in project.refusal("replace_text", path="locked.txt", oldText="made", newText="b")
    project.call("replace_text", path="free.txt", oldText="made", newText="b")


def test_damaged_settings_lift_no_rule(jade):
    project = jade({"a.txt": "a\n", ".claude/settings.json": denying("Read(a.txt)")}, protect=True)
    project.refusal("read_range", path="a.txt")
    project.write(".claude/settings.json", "{")
    assert "cannot be read as settings" in project.refusal("read_range", path="a.txt")


def test_untracked_rules_bind_other_worktrees_too(jade):
    project = jade({"a.txt": "a\n"}, protect=True)
    project.git("worktree", "add", "-q", "../second")
    project.write(".geminiignore", "a.txt\r\n")
    assert "denies it" in project.refusal("read_range", path="a.txt", root="../second")


def test_without_the_flag_nothing_is_protected(jade):
    assert SECRET in jade(FILES).call("read_range", path=".env")


@pytest.mark.parametrize("tools", ["all", "core", "lean"])
def test_read_only_lists_only_readers(tools):
    listing = Profile.parse(tools, read_only=True).listing()
    assert listing and all(entry["annotations"]["readOnlyHint"] for entry in listing)


def test_the_flags_bind_a_served_jade(served):
    project = served(FILES, flags=["--read-only", "--protect"])
    assert "is protected" in project.refusal("read_range", path=".env")
    assert "KEY is read" in project.call("read_range", path="api/main.txt")
    for entry in Profile().listing():
        if not entry["annotations"].get("readOnlyHint"):
            assert "Jade is read-only" in project.refusal(bare_name(entry["name"]))


def test_a_folder_is_neither_deleted_nor_moved_around_its_secrets(jade):
    project = jade(FILES, protect=True)
    for edit in ({"op": "delete", "recursive": True}, {"op": "move", "to": "server"}):
        assert "api/.env.local is protected" in project.refusal("apply", edits=[{"path": "api", **edit}])


def test_a_rewrite_passes_over_a_secret_and_says_so(jade):
    project = jade(FILES, protect=True)
    edit = {"op": "rewrite", "path": "api", "pattern": "KEY", "regex": True, "newText": "NAME"}
    assert "api/.env.local (protected)" in project.call("apply", edits=[edit])
    assert project.read("api/.env.local") == FILES["api/.env.local"]


def test_a_package_of_the_workspace_keeps_its_secrets_as_a_dependency(jade):
    manifests = {"package.json": '{"dependencies": {"api": "*"}}', "api/package.json": '{"name": "api"}'}
    project = jade({**FILES, **manifests, ".gitignore": "node_modules\n"}, protect=True)
    (project.root / "node_modules").mkdir()
    os.symlink("../api", project.root / "node_modules/api")
    found = project.call("grep", query="KEY", dependency="api")
    assert "main.txt" in found and SECRET not in found + project.refusal("read_range", path="dep:api/.env.local")


def test_denied_code_is_not_quoted_through_a_language_server(jade):
    files = {"a.py": "def f(x):\n    return x\n", "vault.py": f"from a import f\n\nf('{SECRET}')\n"}
    project = jade({**files, ".claude/settings.json": denying("Read(vault.py)")}, protect=True)
    replies = [
        project.call("references", symbolId="a.py::f"),
        project.answer("rename", {"symbolId": "a.py::f", "newName": "g", "dryRun": True})[0],
        project.call("replace_text", path="a.py", oldText="(x)", newText="(x: int)"),
    ]
    assert all("vault.py" in reply and SECRET not in reply for reply in replies), replies


@pytest.mark.parametrize(
    ("tool", "arguments"), [("find", {"query": "g"}), ("retrieve", {"query": "g"}), ("outline", {"path": "."})]
)
def test_a_search_of_declarations_is_not_complete_without_the_denied_code(jade, tool, arguments):
    project = jade({**FILES, "a.py": "def f(): ...\n", "vault/b.py": "def g(): ...\n"}, protect=True)
    assert project.call(tool, **arguments).splitlines()[0].endswith(" · complete")
    project.write(".claude/settings.json", denying("Read(vault)"))
    lines = project.call(tool, **arguments).splitlines()
    assert lines[0].endswith("may be incomplete") and lines[-1] == "not searched: vault/b.py (protected)"


def test_a_test_that_reaches_a_change_through_denied_code_is_run(jade):
    files = {
        "core.py": "LIMIT = 1\n",
        "vault.py": "from core import LIMIT\n",
        "test_core.py": "import core\n\ndef test_core():\n    assert core.LIMIT\n",
        "test_vault.py": "import vault\n\ndef test_vault():\n    assert vault.LIMIT == 1\n",
        "pytest.ini": "[pytest]\n",
        ".claude/settings.json": denying("Read(/vault.py)"),
    }
    project = jade(files, protect=True)
    project.write("core.py", "LIMIT = 2\n")
    ran = project.answer("run_tests", {"scope": "impact"})[0]
    assert ran.startswith("FAIL") and "vault.py is protected, and may depend on the change" in ran
