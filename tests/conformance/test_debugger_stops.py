"""Stops that real debuggers make easy to lose: among threads, on a shared line, after a reload, and in a step."""

import re
import select
import socket

import pytest

from jade_mcp.languages.c import debugging as native
from tests.runtime.samples import PATIENT, SAMPLES, free_port, running_in

pytestmark = pytest.mark.conformance

# In each, eight threads come to line 5 together, with n from 0 to 7.
CROWDS = {
    "a.py": """\
import threading
gate = threading.Barrier(8)
def f(n):
    gate.wait()
    return n
for i in range(8):
    threading.Thread(target=f, args=(i,)).start()
""",
    "a.go": """\
package main
import "sync"
var done sync.WaitGroup
func f(n int) {
	done.Done()
}
func main() {
	done.Add(8)
	for i := 0; i < 8; i++ { go f(i) }
	done.Wait()
}
""",
    "a.c": """\
#include <pthread.h>
pthread_barrier_t gate;
int f(int n) {
  pthread_barrier_wait(&gate);
  return n;
}
void *run(void *i) { return (void *)(long)f((long)i); }
int main() {
  pthread_t all[8];
  pthread_barrier_init(&gate, 0, 8);
  for (long i = 0; i < 8; i++) pthread_create(all + i, 0, run, (void *)i);
  for (int i = 0; i < 8; i++) pthread_join(all[i], 0);
}
""",
    "A.java": """\
class A {
  static java.util.concurrent.Phaser gate = new java.util.concurrent.Phaser(8);
  static int f(int n) {
    gate.arriveAndAwaitAdvance();
    return n;
  }
  public static void main(String[] a) { for (int i = 0; i < 8; i++) { int k = i; new Thread(() -> f(k)).start(); } }
}
""",
}


@pytest.mark.parametrize("case", [*CROWDS, "a.c+lldb"])
def test_threads_that_arrive_together_are_each_a_hit(jade, monkeypatch, case):
    name, _, lldb = case.partition("+")
    if lldb:
        monkeypatch.setattr(native, "_FIRST_GDB_THAT_WILL_DO", 1000)
    text = jade({name: CROWDS[name]}).call("probe", PATIENT, at=f"{name}:5", hits=20, program=name)
    assert text.startswith("8 hits · pass"), text
    assert sorted(re.findall(r"\bn=(\d)", text)) == list("01234567"), text


def test_a_node_worker_runs_and_is_said_not_to_be_followed(jade):
    source = "const w = require('worker_threads');\nif (w.isMainThread) new w.Worker(__filename);\n"
    source += "else console.log(6 * 7);\n"
    text = jade({"a.js": source}).call("probe", at="a.js:3", program="a.js", timeoutSeconds=30)
    assert text.startswith("0 hits · pass") and text.endswith("42"), text
    assert "never reached on the main thread; workers" in text


@pytest.mark.parametrize("head", ["exports.f = f;\n", ""], ids=["statement first", "function first"])
def test_a_node_module_that_is_loaded_again_keeps_its_breakpoints(jade, head):
    main = "for (let i = 0; i < 5; i++) {\n  delete require.cache[require.resolve('./m')];\n  require('./m').f(i);\n}\n"
    j = jade({"a.js": main, "m.js": head + "function f(n) {\n  return n;\n}\nexports.f = f;\n"})
    probe = {"at": "m.js::f", "program": "a.js", "hits": 9, **PATIENT}
    assert re.findall(r"\bn=(\d)", j.call("probe", probe)) == list("01234")
    assert re.findall(r"\bn=(\d)", j.call("probe", probe, condition="n == 3")) == ["3"]


def test_the_inspector_takes_large_messages_and_ignores_a_proxy(jade, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("ws_proxy", "http_proxy", "https_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        j = jade({"a.js": "function f(text) {\n  return text;\n}\nf('é'.repeat(3e6));\n"})
        text = j.call("probe", PATIENT, at="a.js:2", program="a.js")
        assert text.startswith("1 hit · pass") and "(3,000,002 characters)" in text, text
        assert not select.select([proxy], [], [], 0)[0]


def test_places_that_share_a_line_are_both_reached(jade):
    j = jade({"a.js": "function f(n) {\n  function g() {}\n  return n;\n}\nf(1);\nf(2);\n"})
    text = j.call("probe", PATIENT, at=["a.js:2", "a.js:3"], hits=1, program="a.js")
    assert text.startswith("1 hit · pass") and text.count("reached the hit limit") == 2, text


@pytest.mark.parametrize("language", SAMPLES)
def test_a_step_passes_over_a_breakpoint_whose_condition_is_false(jade, language):
    sample = SAMPLES[language]
    j = jade(sample.files)
    j.call("debug", PATIENT, action="launch", program=sample.program, at=f"{sample.source}:{sample.call}")
    j.call("debug", action="clear")
    j.call("debug", action="break", at=sample.at, condition="side > 4")
    assert j.call("debug", PATIENT, action="step").startswith("stopped · step")
    assert "side=5" in j.call("debug", PATIENT, action="continue")


def test_the_java_thread_that_is_named_is_paused(jade):
    source = """\
class A {
  public static void main(String[] a) throws Exception {
    new Thread(() -> { for (;;) java.util.concurrent.locks.LockSupport.parkNanos(10_000_000); }, "second").start();
    for (;;) Thread.sleep(10);
  }
}
"""
    j = jade({"A.java": source})
    j.call("debug", PATIENT, action="launch", program="A.java", at="A.java:4")
    second = int(re.search(r"(\d+) second", j.call("debug", action="threads"))[1])
    j.call("debug", action="clear")
    assert "can continue" in j.refusal("debug", action="continue", thread=second, timeoutSeconds=0)
    j.call("debug", action="continue", timeoutSeconds=0)
    assert "no thread 999" in j.refusal("debug", action="pause", thread=999)
    assert j.call("debug", PATIENT, action="pause", thread=second).startswith(f"stopped · pause · thread {second}")


def test_a_java_app_that_crashes_at_start_up_comes_with_its_log(jade):
    source = 'class Boot {\n  public static void main(String[] a) { throw new Error("no " + "database"); }\n}\n'
    j = jade({"Boot.java": source})
    text = j.call("app", PATIENT, action="start", program="Boot.java", readyPort=free_port())
    assert text.startswith("failed") and "java.lang.Error: no database" in text
    assert not running_in(j.root)
