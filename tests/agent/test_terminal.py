"""Slash commands, the prompt, what reaches the terminal, and the real command."""

import io
import json
import os
import re
import signal
import subprocess
import sys
import threading
from functools import partial

import pytest
from click.testing import CliRunner
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput
from rich.console import Console

from jade_mcp.agent.screen import Screen
from jade_mcp.agent.terminal import line_editor
from jade_mcp.cli import demo
from jade_mcp.cli.agent import agent
from tests.support.model_server import call, calls, chunk, refuses, says
from tests.support.project import make_project, write_files
from tests.support.stdio import COMMAND, PATIENCE, until

HOSTILE = "a\x1b[2Jb\x1b]52;c;eA==\x07c\x9b31md\re\x08f\u202eg [red]h[/] \ud83d"
OBEYED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def create(path, text="new\n"):
    return call("apply", edits=[{"op": "create", "path": path, "newText": text}])


@pytest.mark.parametrize("git", [True, False])
def test_undo_takes_back_one_task_at_a_time_and_diff_shows_them(start, model, git):
    model.plays(create("a.txt"), says("a"), call("run", command="echo 3 >> notes.txt"), says("b"), says("c"), says("d"))
    driven = start(yes=True, git=git)
    for task in ("make a", "add to the notes", "only a question"):
        driven.type(task)
    assert "+new" in driven.type("/diff") and "+3" in driven.type("/diff") and "+3" not in driven.type("/diff a.txt")
    assert "notes.txt" in driven.type("/undo")
    assert driven.read("notes.txt") == "one\ntwo\n" and driven.read("a.txt") == "new\n"

    resumed = start(resume=True)
    resumed.type("/undo")
    assert not (driven.root / "a.txt").exists() and "left to undo" in resumed.type("/undo")
    resumed.type("what now?")
    assert model.heard().count("I undid your changes") == 2


def test_undo_keeps_the_users_own_later_edit_unless_forced(start, model):
    model.plays(create("a.txt"), says("Made."))
    driven = start()
    driven.type("make a")
    write_files(driven.root, {"a.txt": "mine\n"})
    assert "/undo force" in driven.type("/undo") and driven.read("a.txt") == "mine\n"
    driven.type("/undo force")
    assert not (driven.root / "a.txt").exists()


def test_undo_after_a_resume_spares_what_another_agent_wrote_between(start, model, jade):
    model.plays(create("a.txt"), says("Made."))
    first = start()
    first.type("make a")
    root = first.root
    jade(root=root).call("create_file", path="theirs.txt", content="theirs\n")
    assert "another agent has edited theirs.txt since" in start(resume=True).type("/undo")
    assert (root / "theirs.txt").exists() and (root / "a.txt").exists()


def test_a_long_diff_is_shown_whole_on_request(start, model):
    model.plays(create("a.txt", "".join(f"row {number}\n" for number in range(4000))), says("Made."))
    driven = start()
    assert "/diff shows the rest" in driven.type("make a")
    assert re.findall(r"(?m)^\+row (\d+)$", driven.type("/diff")) == list(map(str, range(4000)))


def test_the_model_and_the_server_can_change_within_a_conversation(start, model, servers, settings):
    other = servers("first", "second", "text-embedding-3")
    settings(f'[providers.other]\nbase_url = "{other.url}"')
    model.plays(says("One."))
    other.plays(says("Two."), says("Three."))
    driven = start()
    driven.type("say one")
    assert "no provider othr (did you mean other?)" in driven.type("/backend othr")
    assert f"first at {other.url}" in driven.type("/backend other")
    assert driven.type("/models").split() == ["1", "first", "(in", "use)", "2", "second"]
    assert "did you mean second?" in driven.type("/model secnd") and "second at" in driven.type("/model 2")
    driven.type("say two")
    driven.type("/new")
    driven.type("/tmp/a.txt is odd")
    assert [(request["model"], len(request["messages"])) for request in other.requests] == [
        ("second", 4),
        ("second", 2),
    ]


def test_the_other_commands(start):
    driven = start()
    assert "5 turns" in driven.type("/max-turns 5") and "whole number" in driven.type("/max-turns -1")
    assert "high" in driven.type("/reasoning high") and "takes one of" in driven.type("/reasoning hard")
    assert re.search(r"(?s)of 32,768 tokens \(assumed.*reasoning +high.*max turns +5", driven.type("/status"))
    assert "/code-review" in driven.type("/skills") and "/undo [force]" in driven.type("/help")
    assert "did you mean status?" in driven.type("/stats") and "takes nothing" in driven.type("/new task")


def test_the_prompt_takes_several_lines_and_remembers_them(tmp_path):
    def typed(keys):
        with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):
            editor = line_editor(tmp_path / "state", lambda: ["status"])
            # The history loads once the prompt is running.
            return editor.prompt(pre_run=threading.Timer(0.01, type_when_ready, (editor, keyboard, keys)).start)

    def type_when_ready(editor, keyboard, keys):
        until(lambda: keys.startswith("one") or len(editor.default_buffer._working_lines) > 1)
        keyboard.send_text(keys)

    assert typed("one\\\rtwo\x1b\rthree\x1b[200~\rfour\x1b[201~\r") == "one\ntwo\nthree\nfour"
    assert typed("\x1b[A\r") == "one\ntwo\nthree\nfour"


def test_no_text_from_a_model_a_file_or_a_server_reaches_the_terminal_as_a_code(start, model):
    in_file = HOSTILE.replace("\ud83d", "")
    model.pages["/v1/models"] = {"data": [{"id": in_file}]}
    model.plays(
        [chunk({"reasoning": HOSTILE}), *calls((HOSTILE, {}), ("grep", {"queries": [HOSTILE], HOSTILE: 1}))],
        create("made.txt", in_file + "\n"),
        call("run", command=HOSTILE),
        refuses(503, HOSTILE),
        says(HOSTILE),
    )
    driven = start({".jade/skills/s/SKILL.md": in_file + "\n"}, answers=["n"])
    for line in ("go", "/diff", "/skills", "/models", "/status", "/undo"):
        driven.type(line)
    assert model.script == [] and not OBEYED.search(driven.shown) and driven.shown.encode()
    assert driven.shown.count(r"a\x1b[2Jb") >= 10 and "[red]h[/]" in driven.shown


def test_a_diff_is_coloured():
    output = io.StringIO()
    Screen(Console(file=output, force_terminal=True, color_system="standard", no_color=False)).diff("-old\n+new")
    assert output.getvalue() == "\x1b[31m-old\x1b[0m\n\x1b[32m+new\x1b[0m\n"


@pytest.fixture
def command(tmp_path, model, settings):
    root = make_project(tmp_path / "project", {"notes.txt": "one\n"})
    return lambda *words, **more: CliRunner().invoke(agent, ["--root", str(root), *words], **more)


def test_each_ending_has_its_exit_status_and_its_json(command, model):
    model.plays(says("Hello."), refuses(400, "no"), call("diff"), says("Done."), says("Finished."))
    runs = [["hi"], ["hi"], ["--max-turns", "1", "hi"], ["--until-tests-pass", "hi"], ["--resume"], ["--resume"]]
    done = [command("--base-url", model.url, "--json", *words) for words in runs]
    assert [(each.exit_code, json.loads(each.stdout)["status"]) for each in done] == [
        (0, "done"),
        (1, "failed"),
        (3, "stopped"),
        (4, "tests_failing"),
        (0, "done"),
        (2, "failed"),
    ]
    assert json.loads(done[0].stdout)["answer"] == "Hello." and "Hello." in done[0].stderr


def test_with_no_task_it_takes_lines_until_they_end(command, model):
    model.plays(says("Hello."))
    done = command("--base-url", model.url, input="hi\n\n/status\n/exit\nnever sent\n")
    assert done.exit_code == 0 and "Hello." in done.stdout and "max turns" in done.stdout


def test_an_answer_survives_an_output_that_is_not_utf_8(tmp_path, model, settings):
    model.plays(call("diff"), says("日本"))
    words = ["--root", str(make_project(tmp_path / "project", {})), "--base-url", model.url, "hi"]
    done = CliRunner(charset="latin-1").invoke(agent, words)
    assert done.exit_code == 0 and r"\u65e5\u672c" in done.stdout


def test_with_no_server_or_no_extra_it_says_what_to_do(command, monkeypatch):
    done = command("hi")
    assert done.exit_code == 1 and "ollama pull" in done.stderr
    assert command("--base-url", "nowhere", "hi").exit_code == 2
    monkeypatch.setitem(sys.modules, "openai", None)
    assert "needs the extra [agent]" in str(command("hi").exception)


def test_the_server_and_the_help_load_nothing_of_the_agent(tmp_path):
    for words, allowed in ((["--root", str(tmp_path)], []), (["--help"], ["jade_mcp.agent"])):
        traced = [sys.executable, "-v", *COMMAND[1:], *words]
        log = subprocess.run(traced, input="", capture_output=True, text=True, check=True).stderr
        assert "import 'jade_mcp.cli.main'" in log
        assert re.findall(r"(?m)^import '(jade_mcp\.agent.*?|openai|prompt_toolkit|PIL)'", log) == allowed


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("early", [b"y\n", b"y"])
def test_keys_typed_before_the_question_do_not_answer_it(tmp_path, model, settings, early):
    root, shown = make_project(tmp_path / "project", {}), tmp_path / "shown"
    model.plays(call("run", command="touch made"), says("Done."))
    keyboard, terminal = os.openpty()
    with open(keyboard, "wb", 0) as keys, open(terminal, "rb") as stdin, shown.open("wb") as stdout:
        keys.write(early)
        words = [*COMMAND, "agent", "--root", str(root), "--base-url", model.url, "touch"]
        with subprocess.Popen(words, stdin=stdin, stdout=stdout) as process:
            try:
                until(lambda: b"Allow?" in shown.read_bytes())
                keys.write(b"\n")
                assert process.wait(PATIENCE) == 0
            finally:
                process.kill()
    assert model.heard() == "Not run: the user declined." and not (root / "made").exists()


def test_the_real_command_survives_ctrl_c_and_fixes_the_demo(tmp_path, model):
    root = demo.copy_project(tmp_path / "dinner")
    words = [*COMMAND, "agent", "--root", str(root), "--base-url", model.url, "--yes", "--until-tests-pass", "--json"]
    fix = {"op": "replace_text", "path": "billing.py", "oldText": demo._BUGGY, "newText": demo._FIXED}
    model.plays(
        says("none"),
        call("grep", queries=["split_bill"], show="symbols"),
        calls(("run", {"command": "touch ../started; sleep 600"}), ("diff", {})),
        says("It is fixed."),
        call("apply", edits=[fix]),
        says("The odd cents now go to the first guests."),
    )
    # A suite that runs in a shell's background would hand down an ignored Ctrl+C.
    as_at_a_terminal = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [*words, "Cents go missing"], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, preexec_fn=as_at_a_terminal
    ) as first:
        try:
            until(lambda: (tmp_path / "started").exists() or first.poll() is not None)
            first.send_signal(signal.SIGINT)
            assert json.loads(first.communicate(timeout=PATIENCE)[0])["status"] == "interrupted"
        finally:
            first.kill()
    assert first.returncode == 130

    second = subprocess.run([*words, "--resume"], input="", capture_output=True, text=True, timeout=PATIENCE)
    assert (second.returncode, json.loads(second.stdout)["tests"]) == (0, "pass"), second.stderr
    read, cut, skipped = (each["content"] for each in model.requests[3]["messages"] if each["role"] == "tool")
    assert "cents // people" in read and "user interrupted" in cut and skipped.startswith("Not run")
    assert "test_no_cent_is_lost" in model.heard(4)
    assert subprocess.run([sys.executable, "-m", "unittest", "-q"], cwd=root).returncode == 0
