"""Jobs: waiting, joining, cancelling, and what they leave behind."""

import json
import os
import threading
import time

from jade_mcp import limits
from jade_mcp.checks.jobs import Output, readable

GATED = "echo $$ >> ../started; until [ -e ../go ]; do sleep 0.05; done; echo through"


def declaring(**commands):
    return {".jade/commands.json": json.dumps({name: {"run": run} for name, run in commands.items()})}


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(pid):
    return os.popen(f"ps -o stat= -p {pid}").read().strip()[:1] not in ("", "Z")


def test_the_exit_status_decides_whatever_the_output_says(jade):
    j = jade(declaring(boast="echo everything is fine; exit 4"))

    assert j.call("run_command", name="boast").endswith("job-1\neverything is fine")
    assert j.call("job_status", id="job-1").startswith("FAIL · exit 4")


def test_a_prompt_gets_no_input(jade):
    assert jade(declaring(ask="read answer")).call("run_command", name="ask").startswith("FAIL · exit 1")


def test_the_same_call_joins_the_job_and_a_later_one_runs_again(jade):
    j = jade(declaring(slow=GATED), tools="core")
    first = j.call("run_command", name="slow", wait=False)
    assert first.startswith("running · job-1")
    assert first.endswith("Repeat this call to wait for it.")
    assert j.call("run_command", name="slow", wait=False).startswith("running · job-1")
    assert ".jade/commands.json:1" in j.call("grep", query="slow")

    j.write("../go", "")

    assert j.call("run_command", name="slow").endswith("job-1\nthrough")
    assert j.call("run_command", name="slow").endswith("job-2\nthrough")


def test_a_change_to_any_file_replaces_a_running_check(jade):
    j = jade({".jade/project.json": json.dumps({"areas": [{"path": ".", "build": GATED}]})})
    assert "job_status id=job-1" in j.call("check", wait=False)

    j.write("new.txt", "")

    assert j.call("check", wait=False).startswith("running · job-2")
    assert j.call("job_status", id="job-1", wait=True).startswith("FAIL · stopped: replaced by job-2")


def test_cancelling_takes_the_whole_tree(jade):
    j = jade(declaring(tree="(sleep 600 & echo $! > ../pid.new; mv ../pid.new ../pid); sleep 600"))
    j.call("run_command", name="tree", wait=False)
    eventually((j.root / "../pid").exists)

    assert j.call("job_status", id="job-1", cancel=True).startswith("FAIL · stopped: cancelled")
    eventually(lambda: not is_alive(int(j.read("../pid"))))


def test_a_child_left_in_the_background_neither_holds_the_job_nor_survives_it(jade):
    reply = jade(declaring(detach="sleep 600 & echo $!")).call("run_command", name="detach")

    assert reply.startswith("pass")
    eventually(lambda: not is_alive(int(reply.split("\n")[1])))


def test_a_waiting_call_hears_progress_and_cancelling_it_stops_the_job(jade):
    j = jade(declaring(slow="echo working; sleep 600"))
    cancelled, heard = threading.Event(), []

    def progress(text):
        heard.append(text)
        if text.endswith("· working"):
            cancelled.set()

    j.session.call("run_command", {"name": "slow"}, cancelled, progress)

    assert heard[-1] == "job-1 · echo working; sleep 600 · working"
    assert j.call("job_status", id="job-1", wait=True).startswith("FAIL · stopped: cancelled")


def test_a_job_is_killed_at_the_time_limit(jade, monkeypatch):
    monkeypatch.setattr(limits, "JOB_SECONDS", 0.2)

    assert jade(declaring(slow="sleep 600")).call("run_command", name="slow").startswith("timed out · killed after")


def test_the_log_is_paged_whole_even_after_an_edit(jade):
    j = jade(declaring(count="seq 300"))
    j.call("run_command", name="count")
    page, lines = j.call("job_output", id="job-1", budget=100), []
    j.call("create_file", path="a.txt", content="")
    while True:
        lines += [line for line in page.split("\n") if line.isdigit()]
        if "continue=" not in page:
            break
        page = j.call("job_output", {"continue": page.rpartition("continue=")[2]})

    assert lines == [str(number) for number in range(1, 301)]


def test_a_flood_keeps_its_head_and_its_tail():
    output = Output(limit=20)
    for number in range(1000):
        output.write(b"%04d\n" % number)

    assert output.text() == "0000\n0001\n\n[4,980 bytes of output left out]\n0998\n0999\n"


def test_colours_progress_bars_and_stray_bytes_are_cleaned():
    assert readable(b"\x1b[31mred\x1b[0m\r\n10%\r100%\n\xff") == "red\n100%\n\ufffd"
