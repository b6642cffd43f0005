"""Each real debugger, through probe and debug."""

import os
import re
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from jade_mcp.languages.c import debugging as native
from jade_mcp.workspace.programs import Programs
from tests.runtime.samples import JAVASCRIPT, PATIENT, SAMPLES, SERVERS, eventually, free_port, running_in

pytestmark = pytest.mark.conformance

TYPESCRIPT = """\
interface Square {
  side: number;
}

export function area(square: Square): number {
  const result: number = square.side ** 2;
  return result;
}
"""


def toolchain(*parts):
    return Path(os.environ["JADE_TOOLCHAINS"], *parts)


def with_node_modules(jade, files, *installed):
    j = jade({".gitignore": "node_modules\ndist\n", **files})
    (j.root / "node_modules").symlink_to(toolchain(*installed, "node_modules"))
    return j


@pytest.fixture
def language(request, monkeypatch):
    name, _, debugger = request.param.partition("+")
    if debugger == "lldb":
        monkeypatch.setattr(native, "_FIRST_GDB_THAT_WILL_DO", 1000)
    return name


@pytest.mark.parametrize("language", [*SAMPLES, "rust+lldb", "c+lldb"], indirect=True)
def test_probe_then_step(jade, language):
    sample = SAMPLES[language]
    j = jade(sample.files)
    before, run = j.files(), {"program": sample.program, **PATIENT}

    text = j.call("probe", run, at=f"{sample.source}::area", condition="side > 3", eval="side * 111")
    assert text.startswith("2 hits · pass · exit 0"), text
    assert re.findall(r"side \* 111 = (\d+)", text) == ["444", "555"]
    assert re.search(rf"area.* ← .*main.* {sample.source}:{sample.call}", text)
    assert text.endswith("output:\n50")

    assert f"{sample.source}:{sample.call}:" in j.call(
        "debug", run, action="launch", at=f"{sample.source}:{sample.call}"
    )
    assert "(stopped)" in j.call("debug", action="threads")
    j.call("debug", action="clear")
    assert f"{sample.at}:" in j.call("debug", PATIENT, action="step", step="into") + (
        # Delve stops on the function's own line first.
        j.call("debug", PATIENT, action="step") if language == "go" else ""
    )
    assert "result=9" in j.call("debug", PATIENT, action="step")
    assert re.search(r"#1 \S*main", j.call("debug", action="stack"))
    assert "total = 0" in j.call("debug", action="variables", frame=1)
    assert re.search(r"in \S*main", j.call("debug", PATIENT, action="step", step="out"))
    assert j.call("debug", PATIENT, action="continue").startswith("ended · pass · exit 0")
    assert j.files() == before
    eventually(lambda: not running_in(j.root))


@pytest.mark.parametrize(
    ("name", "source", "raised"),
    [
        ("a.js", "function f(n) {\n  throw new RangeError('far');\n}\nf(41 + 1);\n", "RangeError: far"),
        ("a.go", "package main\nfunc f(n int) int {\n\treturn []int{}[n]\n}\nfunc main() { f(42) }\n", "out of range"),
        ("a.rs", "fn f(n: usize) -> i32 {\n    vec![1][n]\n}\nfn main() { f(42); }\n", "panic"),
        ("a.c", "int f(int n) {\n  return *(int *)(long)n;\n}\nint main() { return f(42); }\n", "SIGSEGV|Segmentation"),
        (
            "A.java",
            "class A {\n static int f(int n) { return (new int[0])[n]; }\n"
            " public static void main(String[] a) { try { f(1); } catch (Exception e) {} f(42); }\n}\n",
            "ArrayIndexOutOfBoundsException",
        ),
    ],
    ids=["node", "go", "rust", "c", "java"],
)
def test_an_exception(jade, name, source, raised):
    text = jade({name: source}).call("probe", PATIENT, at="exception", program=name)
    assert text.startswith("1 hit · FAIL"), text
    assert re.search(f"raised .*({raised})", text) and "n=42" in text


def test_a_go_test(jade):
    test = 'package main\n\nimport "testing"\n\n'
    test += 'func TestArea(t *testing.T) {\n\tif area(7) != 48 {\n\t\tt.Error("off")\n\t}\n}\n'
    j = jade({**SAMPLES["go"].files, "shapes_test.go": test})
    text = j.call("probe", PATIENT, at="shapes.go:5", eval="result * 11", file="shapes_test.go")
    assert text.startswith("1 hit · FAIL · 1 failed"), text
    assert "= 539" in text and "TestArea shapes_test.go:6" in text and "shapes_test.go:7: TestArea: off" in text


def test_a_rust_test(jade):
    text = jade(SAMPLES["rust"].files).call("probe", PATIENT, at=["src/main.rs:2", "src/main.rs:17"], test="squares")
    assert "· pass · 1 passed" in text, text
    assert "side=7" in text and '"seven"' in text


@pytest.mark.parametrize(
    ("runner", "script", "head"),
    [
        ("node", "node --test", "const { test } = require('node:test');"),
        ("jest", "jest", ""),
        ("mocha", "mocha", "const test = it;"),
        ("vitest", "vitest run", "import { test } from 'vitest';"),
    ],
)
def test_a_javascript_test(jade, runner, script, head):
    modules = runner == "vitest"
    source = JAVASCRIPT.replace("main();", "export { area };" if modules else "exports.area = area;")
    load = "import { area } from '../shapes.js';" if modules else "const { area } = require('../shapes.js');"
    files = {
        "package.json": f'{{"scripts": {{"test": "{script}"}}}}',
        "shapes.js": source,
        "test/shapes.test.js": f"{head}\n{load}\ntest('seven', () => {{ area(7); }});\n",
    }
    j = with_node_modules(jade, files, "node-runners")
    text = j.call("probe", PATIENT, at="shapes.js:3", file="test/shapes.test.js")
    assert text.startswith("1 hit · pass · 1 passed"), text
    assert "result=49" in text and "test/shapes.test.js:3" in text


def test_what_the_test_script_builds_is_built_before_a_probe(jade):
    files = {
        ".gitignore": "dist\n",
        "package.json": '{"scripts": {"test": "node build.js && node --test"}}',
        "build.js": "require('fs').cpSync('src', 'dist', {recursive: true});\n",
        "src/rate.js": "exports.rate = 2;\n",
        "dist/rate.js": "exports.rate = 1;\n",
        "rate.test.js": "const { rate } = require('./dist/rate.js');\n"
        "require('node:test')('rate', () => {\n  require('assert').equal(rate, 2);\n});\n",
    }
    j, probe = jade(files), {"at": "rate.test.js:3", "eval": "rate", "file": "rate.test.js", **PATIENT}
    text = j.call("probe", probe)
    assert text.startswith("1 hit · pass") and "rate = 2" in text, text
    j.write("build.js", "throw new Error('no ' + 'compiler');\n")
    text = j.refusal("probe", probe)
    assert "did not come to the tests" in text and "no compiler" in text, text


@pytest.mark.parametrize("way", ["tsx", "commonjs", "esnext"])
def test_typescript_through_its_source_map(jade, way):
    files = {"src/area.ts": TYPESCRIPT, "src/main.ts": 'import { area } from "./area.js";\n\narea({ side: 6 });\n'}
    files["package.json"] = '{"type": "module"}' if way == "esnext" else "{}"
    j = with_node_modules(jade, files, "debuggers", "tsx")
    if way != "tsx":
        tsc = toolchain("node-runners", "node_modules", ".bin", "tsc")
        subprocess.run([tsc, "--sourceMap", "--module", way, "--outDir", "dist", "src/main.ts"], cwd=j.root, check=True)
    text = j.call(
        "probe",
        PATIENT,
        at=["src/area.ts:7", "src/area.ts:2"],
        program="src/main.ts" if way == "tsx" else "dist/main.js",
    )
    assert text.startswith("1 hit · pass"), text
    assert "src/area.ts:7: return result;" in text and "square={side: 6}" in text and "src/main.ts:3" in text
    assert "src/area.ts:2 cannot hold a breakpoint" in text


def test_java_expressions(jade):
    source = """\
import java.util.*;
public class Shop {
  static final long LIMIT = 1L << 40;
  int[] counts = {1, 2};
  List<String> names = new ArrayList<>(List.of("fig", "yam"));
  Map<Integer, Double> prices = Map.of(7, 1.5);
  int twice(int n) {
    return n * 2;
  }
  public static void main(String[] args) { new Shop().twice(Math.abs(-5)); }
}
"""
    expected = {
        "names.get(1).length() + counts[1] * counts.length": "7",
        "prices.get(7) * n": "7.5",
        'names.get(0) + n + "é"': '"fig5é"',
        "n > 4 && !names.isEmpty() ? LIMIT : -1": "1099511627776",
        "Integer.MAX_VALUE + n": "-2147483644",
        "twice(n) / 4": "2",
        "Math.max(n, 9)": "9",
        "this": "Shop{counts=[1, 2], names=[fig, yam], prices={7=1.5}}",
        "names.get(9)": "error: get threw java.lang.IndexOutOfBoundsException",
        "absent": "error: no variable",
        "n = 1": "error: cannot evaluate assignment",
    }
    text = jade({"Shop.java": source}).call("probe", PATIENT, at="Shop.java:8", eval=list(expected), program="Shop")
    assert text.startswith("1 hit · pass"), text
    assert [line for line in (f"{key} = {value}" for key, value in expected.items()) if line not in text] == [], text


def test_a_missing_debugger_is_unavailable_with_the_way_to_get_it(jade, monkeypatch):
    find = Programs.find
    monkeypatch.setattr(Programs, "find", lambda self, name, near="": None if name == "dlv" else find(self, name, near))
    text = jade(SAMPLES["go"].files).refusal("probe", PATIENT, at="shapes.go:4", program="shapes.go")
    assert text.startswith("unavailable") and "jade-mcp install --servers delve" in text
    text = jade({"a.go": "package main\n", "a.py": "", "a.c": ""}).call("capabilities")
    assert re.search(r"go: .*debugger none \(.*install --servers delve", text), text
    assert re.search("python: .*debugger debugpy", text) and re.search("c: .*debugger gdb", text), text


@pytest.mark.parametrize("language", SERVERS)
def test_a_web_app_stops_at_a_request_and_resumes(jade, language):
    name, source, line = SERVERS[language]
    j, port = jade({name: source}), free_port()
    start = {"program": name, "args": [str(port)], "readyPort": port, "debug": True, **PATIENT}
    assert j.call("app", start, action="start").startswith("ready")
    text = j.call("debug", PATIENT, action="attach", at=f"{name}:{line}", request="GET /plums")
    assert text.startswith("stopped · breakpoint") and re.search("path=./plums", text)
    assert "hello /plums" in j.call("debug", PATIENT, action="continue")
    assert j.call("debug", PATIENT, action="wait", request="/held").startswith("stopped")
    assert j.call("debug", action="detach").endswith("runs on")
    assert "hello /free" in j.call("app", PATIENT, action="request", request="/free")
    j.call("app", action="stop")
    eventually(lambda: not running_in(j.root))


@pytest.mark.parametrize("language", SERVERS)
def test_an_attached_program_resumes_when_jade_is_killed(served, language):
    name, source, line = SERVERS[language]
    j, port, debug_port = served({name: source}), free_port(), free_port()
    address = f"127.0.0.1:{debug_port}"
    command = {
        "python": [sys.executable, "-m", "debugpy", "--listen", address, name],
        "node": ["node", f"--inspect={address}", name],
        "java": ["java", f"-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address={address}", name],
    }[language]
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def answers():
        try:
            with direct.open(f"http://127.0.0.1:{port}/up", timeout=30) as response:
                return response.read().startswith(b"hello /up")
        except OSError:
            return False

    with subprocess.Popen([*command, str(port)], cwd=j.root, stdout=subprocess.DEVNULL) as program:
        try:
            eventually(answers)
            attach = {"port": debug_port, "language": language, "readyPort": port, **PATIENT}
            assert j.call("debug", attach, action="attach", at=f"{name}:{line}", request="/x").startswith("stopped")
            j.process.kill()
            assert answers()
            assert program.poll() is None
        finally:
            program.terminate()


def test_a_java_edit_is_hot_swapped_or_restarted_and_the_reply_says_which(jade):
    name, source, _ = SERVERS["java"]
    j, port = jade({name: source}), free_port()

    def restart(old, new, answer=j.call):
        j.write(name, j.read(name).replace(old, new))
        return answer("app", PATIENT, action="restart")

    def page():
        return j.call("app", PATIENT, action="request").rpartition("\n")[2]

    pid = re.search(r"pid \d+", j.call("app", PATIENT, action="start", program=name, args=[str(port)], readyPort=port))[
        0
    ]
    assert page() == "hello / #1"
    assert f"hot-swapped Server · {pid}" in restart('"hello "', '"howdy "')
    assert page() == "howdy / #2"

    broken = restart("++visits", "++visit", j.refusal)
    assert f"{pid} still runs the old code" in broken and "Server.java:8: error" in broken
    assert page() == "howdy / #3"

    j.call("debug", PATIENT, action="attach", at=f"{name}:8")
    assert "hot-swapped" in restart("++visit", "(visits += 10)")
    assert j.call("debug", PATIENT, action="wait", request="/").startswith("stopped")
    assert j.call("debug", PATIENT, action="continue").endswith("howdy / #13")

    assert "restarted (the JVM refused" in restart(
        "  static int visits", "  static void added() {}\n  static int visits"
    )
    assert page() == "howdy / #10"
    assert "restarted (the static initialiser" in restart("visits = 0", "visits = 500")
    assert page() == "howdy / #510"
    j.call("app", action="stop")
    eventually(lambda: not running_in(j.root))


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", "import time\nbox = {'k': 5}\nprint('up')\nwhile True:\n    time.sleep(0.01)\n"),
        ("a.js", "function f(box) {\n  for (;;) box.k = 5;\n}\nf({k: 5});\n"),
        (
            "A.java",
            "class A {\n  int k = 5;\n  public static void main(String[] a) throws Exception {\n    A box = new A();\n"
            "    for (;;) Thread.sleep(10);\n  }\n}\n",
        ),
    ],
    ids=["python", "node", "java"],
)
def test_a_busy_program_is_paused_and_ends_with_jade(served, name, source):
    j, loop = served({name: source}), {"a.py": 5, "a.js": 2, "A.java": 5}[name]
    j.call("debug", PATIENT, action="launch", program=name, at=f"{name}:{loop}")
    j.call("debug", action="clear")
    assert j.call("debug", action="continue", timeoutSeconds=0.2).startswith("running · no stop")
    assert j.call("debug", PATIENT, action="pause").startswith("stopped · pause")
    assert re.search("k'? = 5", j.call("debug", action="variables", eval="box"))
    j.process.kill()
    eventually(lambda: not running_in(j.root))
