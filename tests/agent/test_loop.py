"""One task: calls, corrections, loops, permission and the verdict of the tests."""

import json

import pytest

from jade_mcp.tools import lean
from tests.support.model_server import call, calls, chunk, refuses, says

READ = call("read_range", path="notes.txt")
CHECKED = {
    "answer.txt": "41\n",
    "check.py": "import sys\nsys.exit(open('answer.txt').read() != '42\\n' and 'the answer is wrong')\n",
    ".jade/project.json": json.dumps({"areas": [{"path": ".", "test": "python3 check.py"}]}),
}


def replace(path, old, new):
    return call("apply", edits=[{"op": "replace_text", "path": path, "oldText": old, "newText": new}])


def test_the_lean_tools_are_offered_and_an_edit_is_shown_as_a_diff(start, model):
    model.plays(READ, replace("notes.txt", "two", "2"), says("<think>easy</think>Changed."))
    driven = start()
    report = driven.work("change two")
    assert [tool["function"]["name"] for tool in model.requests[0]["tools"]] == [
        *(entry["name"].removeprefix("jade_") for entry in driven.agent.session.profile.listing()),
        "load_skill",
        "view_image",
    ]
    assert len(model.requests[0]["tools"]) == len(lean.TOOLS) + 2
    assert (report["status"], report["answer"], report["checkpoint"]) == ("done", "Changed.", "cp-1")
    assert driven.read("notes.txt") == "one\n2\n" and "\nnotes.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n" in driven.shown


@pytest.mark.parametrize(
    ("step", "correction"),
    [
        (calls(("read_range", '{"path": "notes.txt"')), "not valid JSON"),
        (calls(("read_range", '["notes.txt"]')), "one JSON object"),
        (calls(("read_rang", {})), "did you mean read_range?"),
        (calls(("", {})), "There is no tool"),
        (call("read_range", pth="notes.txt"), "did you mean path?"),
        (call("read_range", path="notes.txt", Root="../other"), "no argument root"),
        (call("declare_command", name="x", run="touch made"), "There is no tool"),
        (says('<tool_call>{"name": "grep"}</tool_call>'), "written as text"),
        (says('I will look.\n```json\n{"name": "grep", "arguments": {}}\n```'), "written as text"),
        (says(""), "empty"),
        (says("I will now", finish="length"), "cut off"),
    ],
)
def test_a_malformed_call_gets_a_short_correction(start, model, step, correction):
    model.plays(step, READ, says("Done."))
    assert start().work("read")["status"] == "done"
    assert correction in model.heard(1) and len(model.heard(1)) < 250
    assert "two" in model.heard(2)


def test_a_call_that_was_cut_for_length_is_not_run(start, model):
    model.plays([*replace("notes.txt", "two", "the first ha")[:-2], chunk({}, "length")], says("Done."))
    driven = start()
    driven.work("change two")
    assert driven.read("notes.txt") == "one\ntwo\n" and "cut off" in model.heard(1)


def test_a_model_that_cannot_be_corrected_is_stopped(start, model):
    model.plays(*[says("")] * 3)
    assert start().work("read")["status"] == "stopped"


def test_calls_with_no_id_or_index_and_with_raw_newlines_are_understood(start, model):
    first = {"function": {"name": "jade_read_range", "arguments": {"path": "notes.txt"}}}
    edit = '{"edits": [{"op": "create", "path": "new.txt", "newText": "a\nb\n"}]}'
    second = {"function": {"name": "apply", "arguments": edit}}
    model.plays([chunk({"tool_calls": [first]}), chunk({"tool_calls": [second]}, "stop")], says("Done."))
    driven = start()
    assert driven.work("go")["toolCalls"] == 2
    assert driven.read("new.txt") == "a\nb\n" and "two" in model.requests[1]["messages"][-2]["content"]


def test_three_identical_calls_force_a_reflection(start, model):
    reordered = calls(("grep", '{"path": "notes.txt", "queries": ["x"]}'))
    same = call("grep", queries=["x"], path="notes.txt")
    model.plays(same, reordered, same, says("I should read instead."), READ, says("Done."))
    assert start().work("find x")["status"] == "done"
    assert ["tools" in request for request in model.requests] == [True, True, True, False, True, True]
    assert "same call three times" in model.heard(3)


@pytest.mark.parametrize("cycle", [[READ], [READ, call("diff")]], ids=["one call", "two in turn"])
def test_a_second_loop_stops_the_task(start, model, cycle):
    model.plays(*cycle * 3, says("I will do better."), *cycle * 3)
    report = start().work("read")
    assert (report["status"], report["reason"]) == ("stopped", "the model kept repeating the same call")
    assert model.script == []


def test_a_flood_of_one_call_is_cut_short(start, model):
    model.plays(calls(*[("diff", {})] * 9), says("Oops."), says("Done."))
    assert start().work("look")["toolCalls"] == 3


def test_two_identical_calls_and_waits_for_a_job_are_no_loop(start, model):
    waits = [call("job_status", id="job-1")] * 4
    sleep = call("run", command="sleep 60", timeoutSeconds=0.01)
    model.plays(READ, READ, sleep, *waits, call("job_status", id="job-1", cancel=True), says("Done."))
    driven = start(yes=True)
    assert driven.work("wait")["status"] == "done"
    assert "running" in model.heard(-2) and "repeating" not in driven.shown


def test_the_limit_on_turns_stops_the_task(start, model):
    model.plays(READ, call("diff"))
    assert start(max_turns=2).work("read")["reason"] == "it reached the limit of 2 turns"


def test_the_tests_overrule_a_model_that_says_it_is_done(start, model):
    model.plays(says("All tests pass."), replace("answer.txt", "41", "42"), says("Now they do."))
    report = start(CHECKED, until_tests_pass=True).work("fix it")
    assert (report["status"], report["tests"]) == ("done", "pass")
    assert "not done" in model.heard(1) and "the answer is wrong" in model.heard(1)
    assert [request.get("tool_choice") for request in model.requests] == ["required", "required", None]


def test_a_server_that_cannot_insist_on_a_call_is_asked_without(start, model):
    model.plays(refuses(400, "bad tool_choice"), replace("answer.txt", "41", "42"), says("Done."))
    assert start(CHECKED, until_tests_pass=True).work("fix it")["status"] == "done"


def test_a_model_that_only_claims_success_fails(start, model):
    model.plays(*[says("Fixed.")] * 3)
    report = start(CHECKED, until_tests_pass=True).work("fix it")
    assert (report["status"], report["tests"]) == ("tests_failing", "FAIL")


def test_a_verdict_is_awaited_however_long_it_takes(start, model, monkeypatch):
    monkeypatch.setattr("jade_mcp.limits.MAX_WAIT_SECONDS", 0.01)
    model.plays(says("Done."))
    slow = {**CHECKED, "check.py": "import time\ntime.sleep(0.3)\n"}
    assert start(slow, until_tests_pass=True).work("check")["tests"] == "pass"


def test_no_tests_are_no_pass(start, model):
    model.plays(says("Done."))
    report = start(until_tests_pass=True).work("fix it")
    assert report["status"] == "tests_failing" and "could not be run" in report["reason"]


def test_run_is_asked_about_and_shown_whole(start, model):
    padded = "touch a" + " " * 400 + "; touch hidden"
    model.plays(
        call("run", command=padded),
        call("jade_run", cmd="touch b"),
        *(call("run", command=f"touch {name}") for name in "cde"),
        says("Done."),
    )
    driven = start(answers=["", "use apply instead", "y", "a"])
    driven.work("touch")
    assert [name for name in "abcde" if (driven.root / name).exists()] == ["c", "d", "e"]
    assert padded in driven.shown and driven.shown.count("Allow?") == 4
    assert model.heard(2) == "Not run: the user declined. They said: use apply instead"


@pytest.mark.parametrize("yes", [False, True])
def test_with_nobody_to_ask_run_needs_yes(start, model, yes):
    model.plays(call("run", command="touch made"), says("Done."))
    driven = start(yes=yes)
    driven.work("touch")
    assert (driven.root / "made").exists() == yes
    assert ("needs --yes" in driven.shown) != yes


def test_secrets_are_protected(start, model):
    model.plays(
        call("read_range", path=".env"), call("grep", queries=["TOKEN"]), replace(".env", "TOKEN", "X"), says("No.")
    )
    driven = start({".env": "TOKEN=made-up-secret\n"})
    driven.work("show the secrets")
    assert "protected" in model.heard(1) and "made-up-secret" not in json.dumps(model.requests)
    assert driven.read(".env") == "TOKEN=made-up-secret\n"
