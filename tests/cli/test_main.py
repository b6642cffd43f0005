"""The real command line: the root, `call`, `demo`, and help."""

import os
import subprocess
from pathlib import Path

import click
import pytest

from jade_mcp import __version__
from jade_mcp.cli.call import parse_pairs
from jade_mcp.cli.demo import Tour, copy_project
from jade_mcp.cli.group import jade as cli
from jade_mcp.cli.root import choose_root
from jade_mcp.errors import BadArgument, JadeError
from tests.support.stdio import COMMAND


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("JADE_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.delenv("JADE_WORKSPACE_ROOT", raising=False)
    monkeypatch.chdir(copy_project(tmp_path / "project"))
    return Path.cwd()


def run(*arguments, feed=""):
    done = subprocess.run([*COMMAND, *arguments], input=feed, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done


def test_the_root_is_the_flag_then_the_variable_then_the_working_directory(root, monkeypatch):
    assert choose_root(None) == (root, "the working directory")
    monkeypatch.setenv("HOME", str(root.parent))
    monkeypatch.setenv("JADE_WORKSPACE_ROOT", "~")
    assert choose_root(None) == (root.parent, "JADE_WORKSPACE_ROOT")
    assert choose_root("~/project") == (root, "--root")


def test_the_home_folder_and_the_top_are_never_the_root_by_default(root, monkeypatch):
    monkeypatch.setenv("HOME", str(root))
    for folder in (root, "/"):
        monkeypatch.chdir(folder)
        with pytest.raises(BadArgument, match="too wide"):
            choose_root(None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--root", "gone"], "No such file"),
        (["--root=billing.py"], "not a folder"),
        (["--root", ""], "empty"),
        (["--root"], "requires an argument"),
        (["--tools", "some"], "all, core"),
        (["--rot", "."], "--root"),
        (["demo", "gone"], "as DIR"),
        (["docter"], "did you mean doctor"),
        (["call", "find", "split_bill"], "KEY=VALUE"),
    ],
)
def test_a_bad_command_line_is_refused_on_stderr(root, arguments, cause):
    done = run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_version():
    assert run("--version").stdout == f"jade-mcp {__version__}\n"


def test_every_command_and_option_has_help_and_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/cli.md").read_text()
    context = click.Context(cli)
    for command in (cli, *(cli.get_command(context, name) for name in cli.list_commands(context))):
        assert command.help and (command is cli or f"jade-mcp {command.name}" in manual)
        for option in (each for each in command.params if isinstance(each, click.Option)):
            assert option.help and option.opts[0] in manual, (command.name, option.opts)


def test_call_prints_the_reply_and_exits_with_1_on_a_refusal(root):
    created = run("--root", ".", "call", "create_file", "path=a=b.txt", "content=-", feed="null\n")
    assert (created.returncode, (root / "a=b.txt").read_text()) == (0, "null\n")
    assert created.stdout.startswith("r1 → r2")
    again = run("call", "jade.create_file", "path=a=b.txt", "content=")
    assert (again.returncode, (root / "a=b.txt").read_text()) == (1, "null\n")


def test_values_are_text_unless_marked_as_json():
    assert parse_pairs(("a=5", "b:=[5]", "c=", 'd:="-"')) == {"a": "5", "b": [5], "c": "", "d": "-"}
    for bad in (("a=1", "a=2"), ("a:=[",), ("=1",), (os.fsdecode(b"a=\xff"),)):
        with pytest.raises(BadArgument):
            parse_pairs(bad)


def test_the_demo_fixes_its_bug(root):
    done = run("demo")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.index("· proved") < done.stdout.index("dinner.py:6") < done.stdout.index("undone on disk")


def test_the_tour_of_a_folder_changes_nothing(root):
    before = {path: path.read_bytes() for path in root.rglob("*")}
    done = run("demo", ".")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "return [share] * people" in done.stdout
    assert {path: path.read_bytes() for path in root.rglob("*")} == before


@pytest.mark.parametrize("reply", [("FAIL", False), ("pass", True)])
def test_the_demo_stops_at_a_step_that_goes_wrong(reply):
    with pytest.raises(JadeError, match="step 1"):
        Tour(lambda tool, arguments: reply).step("Run the tests.", "run_tests", {}, r"\Apass")
