"""The window, the log, AGENTS.md and skills."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jade_mcp.agent.compaction import KEPT_MESSAGES, split_point
from jade_mcp.agent.conversation import Conversation, estimate
from jade_mcp.errors import NotFound
from tests.support.model_server import call, calls, fault_in, refuses, says
from tests.support.project import write_files

LONG = {"long.txt": "".join(f"line {number} of a long file\n" for number in range(2000))}
SKILL = "---\nname: release\ndescription: Cut a release: tag it\n---\nBump the version first.\n"


def reads(count):
    return [call("read_range", path="notes.txt", lines=f"1-{last}") for last in range(2, count + 2)]


def system_prompt(model):
    return model.requests[-1]["messages"][0]["content"]


@given(st.lists(st.integers(0, 12), max_size=12))
def test_the_cut_keeps_eight_messages_and_never_parts_a_call_from_its_result(calls_in_each_turn):
    messages = [{"role": "user"}]
    for count in calls_in_each_turn:
        made = [{"id": str(number), "function": {"arguments": "{}"}} for number in range(count)]
        results = [{"role": "tool", "tool_call_id": each["id"]} for each in made]
        messages += [{"role": "assistant", "tool_calls": made}, *(results or [{"role": "user"}])]
    cut = split_point(messages)
    assert fault_in(messages[:cut]) == fault_in(messages[cut:]) == ""
    assert len(messages) - cut >= min(KEPT_MESSAGES, len(messages))
    assert all(message["role"] == "tool" for message in messages[cut + 1 : -KEPT_MESSAGES + 1])


def test_near_the_window_all_but_the_last_eight_messages_are_summarised(start, model):
    nearly_full = calls(("diff", {}), prompt_tokens=30_000)
    model.plays(*reads(6), nearly_full, says("The notes were read."), says("Done."))
    driven = start()
    assert driven.work("read the notes again and again")["status"] == "done"
    before, question, after = (request["messages"] for request in model.requests[-3:])
    assert "read_range" in question[0]["content"] and "tools" not in model.requests[-2]
    assert len(after) == 1 + 1 + 8 and after[2] == before[-6]
    assert "The notes were read." in after[1]["content"] and "again and again" in after[1]["content"]
    assert "summarised 7 messages" in driven.shown
    assert len(start(resume=True).agent.conversation.messages) == 1 + 8 + 1


def test_a_long_task_never_passes_a_small_window(start, model, settings):
    settings(agent="context_window = 8000\nchoose_skill = false")
    turns = iter(range(14))

    def step(request):
        assert estimate(request["messages"], request.get("tools", ())) < 8000
        if "tools" not in request:
            return says("It read and read. " * 500)
        turn = next(turns, None)
        return says("Done.") if turn is None else call("read_range", path="long.txt", lines=f"{turn + 1}-")

    model.plays(*[step] * 40)
    driven = start(LONG)
    assert driven.work("read it all")["status"] == "done"
    assert "summarised" in driven.shown and "shortened" in driven.shown and "retry" not in driven.shown
    assert "continue=" in model.heard()


@pytest.mark.parametrize(
    ("refusal", "window"),
    [
        (refuses(400, "request (9 tokens) exceeds the available context size (16384 tokens)"), 16_384),
        (refuses(400, "This model's maximum context length is 20000 tokens."), 20_000),
        ([{"error": {"message": "the model is loaded with context length of only 12000 tokens"}}], 12_000),
        (refuses(500, "Context size has been exceeded."), 32_768),
    ],
)
def test_a_refusal_for_length_is_met_by_compacting(start, model, refusal, window):
    model.plays(*reads(6), refusal, says("A summary."), says("Done."))
    driven = start()
    assert driven.work("read")["status"] == "done"
    assert len(model.requests[-1]["messages"]) == 10 and driven.agent.model.window == window
    assert "retry" not in driven.shown


def test_what_cannot_be_made_to_fit_stops_with_advice(start, model):
    model.plays(refuses(400, "maximum context length is 512 tokens"))
    report = start().work("hello")
    assert report["status"] == "failed" and "larger context" in report["reason"]


def test_a_summary_that_fails_loses_nothing(start, model):
    model.plays(*reads(6), refuses(400, "context length exceeded"), None, None, None)
    driven = start()
    assert driven.work("read")["status"] == "failed"
    assert driven.agent.conversation.messages == model.requests[6]["messages"][1:]


def test_a_log_that_was_cut_by_a_kill_resumes(tmp_path):
    first = Conversation(tmp_path / "agent")
    first.begin("a task", "cp-1")
    first.add({"role": "assistant", "content": "", "tool_calls": [{"id": "a", "function": {"arguments": "{}"}}]})
    with first.log.open("ab") as log:
        log.write(b'{"add": {"role": "to')
    resumed = Conversation.latest(tmp_path / "agent")
    resumed.tell("go on")
    assert (resumed.task, resumed.is_finished, resumed.checkpoints) == ("a task", False, ["cp-1"])
    assert fault_in(resumed.messages) == "" and "Interrupted" in resumed.messages[2]["content"]
    assert Conversation.latest(tmp_path / "agent").messages == resumed.messages


@pytest.mark.parametrize("left", [b"", b'{"task": "a task", "messages": [{"ro'])
def test_a_resume_that_could_not_write_its_log_hides_no_conversation(tmp_path, left):
    first = Conversation(tmp_path / "agent")
    first.begin("a task", "cp-1")
    resumed = Conversation.latest(tmp_path / "agent")
    resumed.log.write_bytes(left)
    assert Conversation.latest(tmp_path / "agent").messages == [{"role": "user", "content": "a task"}]


def test_there_may_be_nothing_to_resume(start):
    with pytest.raises(NotFound, match="no conversation to resume"):
        start(resume=True)


def test_the_log_is_private_in_the_state_folder_and_old_ones_go(start, model, private_state):
    model.plays(refuses(503, "busy"), says("Hello."))
    driven = start()
    driven.work("hi")
    log = driven.agent.conversation.log
    assert private_state.resolve() in log.parents and log.stat().st_mode & 0o077 == 0
    assert "HTTP 503" in log.read_text() and "Hello." in log.read_text()
    assert sorted(path.name for path in driven.root.iterdir()) == [".git", "notes.txt"]
    for _ in range(35):
        Conversation(log.parent).tell("another")
    assert len(list(log.parent.glob("*.jsonl"))) == 30 and not log.exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_agents_md_is_loaded_afresh_for_each_task(start, model, encoding):
    model.plays(says("a"), says("b"))
    driven = start({"AGENTS.md": "Use tabs.\r\nCafé rules.\r\n".encode(encoding)})
    driven.work("one")
    assert system_prompt(model).endswith("AGENTS.md:\nUse tabs.\nCafé rules.")
    write_files(driven.root, {"AGENTS.md": "Use spaces. " * 5000})
    driven.work("two")
    assert "Use spaces." in system_prompt(model) and "only its first" in driven.shown


def test_no_link_brings_a_secret_or_an_outside_file_into_the_prompt(start, model, tmp_path):
    model.plays(says("a"))
    driven = start({".env": "made-up-secret\n", ".jade/skills/leak/keep": ""})
    (tmp_path / "outside.txt").write_text("made-up-secret\n")
    (driven.root / "AGENTS.md").symlink_to(tmp_path / "outside.txt")
    (driven.root / ".jade/skills/leak/SKILL.md").symlink_to(driven.root / ".env")
    driven.work("hello")
    assert "made-up-secret" not in json.dumps(model.requests)
    assert "AGENTS.md was not loaded" in driven.shown and "skipped the skill" in driven.shown


def test_skills_are_listed_and_loaded_on_request(start, model, settings):
    mine = {"skills/mine/SKILL.md": "# Plain\nSee more.md.\n", "skills/mine/more.md": "More.", "skills/x/SKILL.md": ""}
    write_files(settings().parent, {**mine, "skills/release/SKILL.md": "Overridden."})
    model.plays(
        call("load_skill", name="release"),
        call("load_skill", name="mine", file="more.md"),
        call("load_skill", name="mine", file="../../settings.toml"),
        call("load_skill", name="relase"),
        says("Done."),
    )
    driven = start({".agents/skills/cut/SKILL.md": "\ufeff" + SKILL.replace("\n", "\r\n")})
    driven.work("release")
    prompt = system_prompt(model)
    assert (
        "- code-review: Review" in prompt and "- mine: Plain" in prompt and "- release: Cut a release: tag it" in prompt
    )
    assert "Bump the version" not in prompt and model.heard(1).endswith("\n\nBump the version first.")
    assert model.heard(2) == "More." and "outside" in model.heard(3) and "did you mean release?" in model.heard(4)
    assert driven.shown.count("holds no instructions") == 1


def test_a_slash_loads_a_skill_without_a_question(start, model, settings):
    settings(agent="")
    model.plays(says("Nothing has changed."))
    assert "using the skill code-review" in start().type("/code-review since main")
    assert "since main" in model.heard() and "Do not edit any file" in model.heard()


@pytest.mark.parametrize(
    ("answer", "loaded"),
    [
        ("`release`.", True),
        ("<think>code-review?</think>\nrelease", True),
        ("none", False),
        ("Not release. " * 99, False),
    ],
)
def test_one_question_picks_the_skill_for_a_task(start, model, settings, answer, loaded):
    settings(agent="")
    model.plays(says(answer), says("Done."))
    start({".claude/skills/release/SKILL.md": SKILL}).work("ship 2.0")
    assert "ship 2.0" in model.heard(0) and "- release:" in model.heard(0)
    assert ("Bump the version" in model.heard(1)) == loaded
