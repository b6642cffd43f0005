"""app, and debug on a running server."""

import json
import re
import socket

import pytest

from jade_mcp import limits
from jade_mcp.runtime.running import Log
from tests.runtime.samples import PATIENT, PYTHON_SERVER, eventually, free_port, running_in


def pid_in(text):
    return re.search(r"pid (\d+)", text)[1]


def test_a_server_is_started_asked_restarted_and_stopped(jade, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    j, port = jade({"server.py": PYTHON_SERVER}), free_port()
    started = j.call("app", PATIENT, action="start", program="server.py", args=[str(port)], readyPort=port)
    assert started.startswith("ready · server.py · pid ")
    assert "already running" in j.refusal("app", action="start", program="server.py")
    assert j.call("app", action="request", request="GET /pears").endswith("\nhello /pears")
    assert j.call("app", action="request", request="/away").startswith("302 Found · location /elsewhere")
    posted = j.call("app", action="request", request="POST /", headers="X-Shop: north", body='{"n": 1}')
    assert posted.endswith('application/json north {"n": 1}')
    assert '"GET /pears HTTP/1.1" 200' in j.call("app", action="logs")
    assert "elsewhere" not in j.call("app", action="logs")

    j.write("server.py", PYTHON_SERVER.replace("hello", "howdy"))
    assert pid_in(j.call("app", PATIENT, action="restart")) != pid_in(started)
    assert j.call("app", action="request").endswith("howdy /")
    assert j.call("app", action="stop") == "stopped · server.py"
    assert not running_in(j.root)


def test_a_declared_command_is_stopped_with_its_whole_tree(jade):
    j = jade({".jade/commands.json": json.dumps({"dev": {"run": "sleep 600 & sleep 600"}})})
    assert j.call("app", action="start", name="dev").startswith("unverified · dev")
    assert "no known port" in j.refusal("app", action="request")
    j.call("app", action="stop", name="dev")
    eventually(lambda: not running_in(j.root))


def test_a_port_that_has_not_opened_is_still_starting(jade):
    j = jade({".jade/commands.json": json.dumps({"dev": {"run": "sleep 600"}})})
    assert j.call("app", action="start", name="dev", readyPort=free_port(), timeoutSeconds=0.1).startswith("starting")


def test_a_clean_exit_before_the_port_opens_says_why_it_failed(jade):
    j = jade({".jade/commands.json": json.dumps({"dev": {"run": "sleep 600 &"}})})
    text = j.call("app", PATIENT, action="start", name="dev", readyPort=free_port())
    assert text.startswith("failed · dev · exit 0 · it ended before port"), text
    j.call("app", action="stop")
    eventually(lambda: not running_in(j.root))


def test_a_crash_at_start_up_comes_with_its_log(jade):
    j = jade({"server.py": "print(('x' * 900 + '\\n') * 40)\nraise RuntimeError('no ' + 'database')\n"})
    text = j.call("app", PATIENT, action="start", program="server.py", readyPort=(port := free_port()))
    assert text.startswith("failed · server.py · exit 1")
    assert text.endswith("RuntimeError: no database")
    assert j.call("app", action="logs").endswith("RuntimeError: no database")
    with socket.create_server(("127.0.0.1", port)):
        assert "the old process was stopped" in j.refusal("app", action="restart")
    assert j.call("app", action="status").startswith("failed")


def test_detaching_from_an_app_that_was_stopped_says_so(jade):
    j = jade({"idle.py": "import time\ntime.sleep(600)\n"})
    j.call("app", PATIENT, action="start", program="idle.py", debug=True)
    j.call("debug", PATIENT, action="attach")
    j.call("app", action="stop")
    assert j.call("debug", action="detach") == "detached · idle.py had already ended"


def test_a_port_that_is_taken_is_refused(jade):
    j = jade({"server.py": PYTHON_SERVER})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "already taken" in j.refusal("app", action="start", program="server.py", readyPort=port)
    assert j.call("app", action="status") == "0 apps"


@pytest.mark.parametrize(
    "arguments", [{"request": "GET http://127.0.0.1/"}, {"request": "GET /a b"}, {"headers": ["A: b\r\nC: d"]}]
)
def test_a_request_is_only_a_method_a_path_and_headers(jade, arguments):
    j = jade({".jade/commands.json": json.dumps({"dev": {"run": "sleep 600"}})})
    j.call("app", action="start", name="dev", readyPort=free_port(), timeoutSeconds=0.01)
    assert " is not " in j.refusal("app", action="request", **arguments)


def test_the_log_keeps_its_tail():
    log = Log()
    log.add(b"old\n" * limits.APP_LOG_BYTES + b"new\n")
    assert len(log.raw()) == limits.APP_LOG_BYTES
    assert log.tail(1) == ["new"]


def test_a_launched_server_stops_at_a_request_and_ends_on_detach(jade):
    j, port = jade({"server.py": PYTHON_SERVER}), free_port()
    assert "nothing is being debugged" in j.refusal("debug", action="stack")
    launch = {"action": "launch", "program": "server.py", "args": [str(port)], "readyPort": port, **PATIENT}
    assert j.call("debug", launch, at="server.py::greeting", condition="'b' in path").startswith("running")
    assert "already being debugged" in j.refusal("debug", launch)
    assert "not stopped" in j.refusal("debug", action="variables")
    assert j.call("debug", PATIENT, action="wait", request="/a").endswith("hello /a")
    assert "path='/b'" in j.call("debug", PATIENT, action="wait", request="/b")
    assert j.call("debug", action="eval", eval="self.command", frame=1) == "self.command = 'GET'"
    assert "can step" in j.refusal("debug", action="step", thread=999)
    assert j.call("debug", action="clear") == "0 breakpoints"
    assert j.call("debug", PATIENT, action="continue").endswith("hello /b")
    assert "was ended" in j.call("debug", action="detach")
    eventually(lambda: not running_in(j.root))
