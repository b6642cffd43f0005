"""Every test runner, compiler and linter that Jade reads, run for real."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.checks.conftest import python_with_pytest  # noqa: F401
from tests.conformance.runner_projects import SAMPLES

pytestmark = pytest.mark.conformance

NODE_RUNNERS = ["vitest", "jest", "mocha", "ava", "node:test"]
SLOW_TO_START = ["maven", "gradle", "sbt"]
QUICK = [name for name in SAMPLES if name not in SLOW_TO_START]


@pytest.fixture
def project(jade):
    def open_project(files):
        j = jade(files)
        if "package.json" in files:
            (j.root / "node_modules").symlink_to(Path(os.environ["JADE_TOOLCHAINS"], "node-runners", "node_modules"))
        return j

    return open_project


def run(j, tool="run_tests", **arguments):
    while (reply := j.call(tool, arguments)).startswith("running"):
        pass
    print(arguments, reply, sep="\n")
    return reply


def assert_shows_the_failure(reply, sample):
    assert reply.startswith("FAIL · 1 failed"), reply
    assert re.search(rf"^{sample.failing_file}:{sample.failing_line}: .*{sample.failing_test}", reply, re.MULTILINE)
    assert re.search(rf"^> +{sample.failing_line}\| ", reply, re.MULTILINE)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_failure_a_pass_and_a_filter_that_matches_nothing(project, name):
    sample = SAMPLES[name]
    j = project(sample.files)

    whole = run(j)
    assert_shows_the_failure(whole, sample)
    assert whole.startswith("FAIL · 1 failed, 1 passed")
    assert run(j, test=sample.passing_test).startswith("pass · 1 passed · ")
    assert run(j, test="nothingHasThisName").startswith("FAIL · no test ran")
    assert j.git("status", "--porcelain") == ""


@pytest.mark.parametrize("name", [*QUICK, "maven", "gradle"])
def test_by_file_by_failure_and_by_impact(project, name):
    sample = SAMPLES[name]
    j = project(sample.files)

    if not sample.by_file:
        assert run(j, file=sample.failing_file).startswith("unavailable · ctest does not know")
    scope = {"file": sample.failing_file} if sample.by_file else {"test": sample.failing_test}
    scoped = run(j, **scope)
    assert_shows_the_failure(scoped, sample)
    assert "passed" not in scoped.partition("\n")[0]
    if name in QUICK:
        again = run(j, scope="failed")
        assert again.startswith("FAIL · 1 failed · ")
        assert "[seen before, at r" in again
    j.write(sample.source, j.read(sample.source).replace("/ 3", "/ 2"))
    whole_unit = name in ("go", "cargo", "ctest")
    assert run(j, scope="impact").startswith(f"pass · {2 if whole_unit else 1} passed · ")


@pytest.mark.parametrize("name", ["maven", "gradle"])
def test_a_probe_follows_a_test_that_the_build_tool_runs(project, name):
    sample = SAMPLES[name]
    reply = run(
        project(sample.files),
        "probe",
        at=f"{sample.source}:2",
        eval="n * 7",
        test=sample.failing_test,
        timeoutSeconds=240,
    )
    assert reply.startswith("1 hit · FAIL · 1 failed") and "n * 7 = 84" in reply, reply


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("pytest", "python3 -m pytest"),
        ("unittest", "python3 -m unittest"),
        ("go", "go test ./..."),
        ("go", "go test -v ./..."),
        ("cargo", "cargo test"),
        ("vitest", "vitest run"),
        ("jest", "jest"),
        ("mocha", "mocha"),
        ("ava", "ava"),
        ("node:test", "node --test"),
        ("maven", "mvn -B test"),
        ("rspec", "rspec"),
    ],
)
def test_a_runner_behind_a_make_target_is_read_from_its_log(project, name, command):
    sample = SAMPLES[name]
    j = project({**sample.files, "Makefile": f".PHONY: test\ntest:\n\t{command}\n"})

    reply = run(j)

    assert " · make test · " in reply
    assert_shows_the_failure(reply, sample)


@pytest.mark.parametrize("name", ["pytest", "unittest", "go", "cargo", *NODE_RUNNERS, "maven", "rspec", "ctest"])
def test_code_that_does_not_build_fails_at_its_place(project, name):
    sample = SAMPLES[name]
    j = project({**sample.files, sample.source: sample.files[sample.source].replace("/ 3", "/ * 3")})

    reply = run(j)

    assert reply.startswith("FAIL")
    # Node gives AVA no place for a syntax error in a module.
    assert re.search("SyntaxError" if name == "ava" else rf"(?m)^{sample.source}:\d", reply)


def test_ava_takes_part_of_a_title_that_is_also_a_string_in_the_file(project):
    sample = SAMPLES["ava"]
    j = project(sample.files | {sample.passing_file: sample.files[sample.passing_file] + "const word = 'adds';\n"})

    assert run(j, test="adds").startswith("pass · 1 passed")


def test_an_ava_file_with_no_tests_is_named_however_many_tests_pass(project):
    sample = SAMPLES["ava"]
    j = project(sample.files | {sample.failing_file: "import 'ava';\n"})

    assert re.match(r"FAIL · 1 error, 1 passed.*\nNo tests found in test/halves", run(j))


def test_an_ava_timeout_names_the_test_that_hung(project):
    hangs = "import test from 'ava';\ntest('ends', t => t.pass());\n"
    hangs += "test('hangs', () => new Promise(() => setInterval(() => {}, 99)));\n"
    j = project({"package.json": '{"type": "module", "scripts": {"test": "ava --timeout=15s"}}', "test/a.js": hangs})

    assert re.search(r"\nTimed out while running tests\n.*pending in test/a.js, first: hangs", run(j))


@pytest.mark.parametrize("name", ["ava", "mocha", "jest"])
def test_a_failure_with_no_frame_in_its_test_is_placed_at_the_declaration(project, name):
    sample = SAMPLES[name]
    test = re.sub(r"(?m)^  \S.*", "  return half(12);", sample.files[sample.failing_file])
    late = "new Promise((_, reject) => setTimeout(() => reject(new Error('late'))))"
    j = project(
        sample.files | {sample.failing_file: test, sample.source: sample.files[sample.source].replace("n / 3", late)}
    )

    assert run(j).split("\n")[1] == "test/halves.test.js:3: halves it"
    assert run(j, scope="failed").startswith("FAIL · 1 failed")


def go_tests(**files):
    header = 'package m\nimport "testing"\n'
    return {"go.mod": "module m\n", "half.go": "package m\nfunc Half(n int) int { return n / 2 }\n"} | {
        f"{name}_test.go": header + tests for name, tests in files.items()
    }


@pytest.mark.parametrize("makefile", [{}, {"Makefile": "test:\n\tgo test -v ./...\n"}], ids=["report", "log"])
def test_go_counts_subtests_and_not_their_parents_and_owns_up_to_a_crash(project, makefile):
    j = project(go_tests(a='func TestA(t *testing.T) { t.Run("one", func(t *testing.T) { t.Skip() }) }') | makefile)

    assert run(j).startswith("FAIL · no test ran, 1 skipped")
    assert run(j, test="TestA/absent").startswith("FAIL · no test ran")
    j.write(go_tests(a='func TestA(t *testing.T) { panic("x") }\nfunc TestB(t *testing.T) {}'))
    # The project's own command stops at the panic. Jade's own run goes on.
    assert run(j).startswith("FAIL · 1 failed, " + ("and a crash may have kept others" if makefile else "1 passed"))


def test_impact_leads_with_the_failure_nearest_to_the_change(project):
    test = "func Test{}(t *testing.T) {{ if {} != 2 {{ t.Error({}) }} }}\n"
    files = go_tests(a=test.format("Far", "Two()", 1), z=test.format("Near", "Half(4)", 2))
    j = project(files | {"two.go": "package m\nfunc Two() int { return Half(4) }\n"})
    j.write("half.go", j.read("half.go").replace("/ 2", "/ 3"))

    assert run(j, scope="impact").split("\n")[1] == "z_test.go:3: TestNear"


CRATE = {"Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n', ".gitignore": "target\n*.lock\n"}


def test_a_failed_doc_test_runs_again_by_failure_and_by_file(project):
    j = project(CRATE | {"src/lib.rs": "/// ```\n/// assert!(m::no());\n/// ```\npub fn no() -> bool { false }\n"})
    j.write("src/lib.rs", j.read("src/lib.rs") + "#[test]\nfn fine() {}\n")

    for scope in ({}, {"scope": "failed"}, {"file": "src/lib.rs"}):
        assert re.match(r"FAIL · 1 failed.*\nsrc/lib.rs:1: no \(doc test\)", run(j, **scope))


def test_a_rust_test_that_leaves_no_frame_still_has_a_place(project):
    files = {
        "src/lib.rs": "#[test]\n#[should_panic]\nfn calm() {}\n",
        "tests/a.rs": "#[test]\nfn errs() -> Result<(), u8> { Err(1) }\n",
        "tests/b.rs": "fn down(n: u64) -> u64 { down(n + 1) + 1 }\n#[test]\nfn deep() { down(0); }\n",
    }

    j = project(CRATE | files)

    reply = run(j)

    assert reply.startswith("FAIL · 3 failed, and a crash")
    assert {"src/lib.rs:3: calm", "tests/a.rs:2: errs", "tests/b.rs:3: deep"} <= set(reply.split("\n"))
    assert "stack overflow" in reply
    assert " --lib -- calm --exact; cargo test -p m --test a -- errs --exact;" in run(j, scope="failed")


def test_a_rust_test_that_exits_with_0_does_not_pass(project):
    quits = "#[test]\nfn quits() { std::process::exit(0) }\n"

    assert run(project(CRATE | {"src/lib.rs": "#[test]\nfn fine() {}\n", "tests/a.rs": quits})).startswith("FAIL")


def test_cargos_typecheck_takes_examples_and_leaves_benches(project):
    j = project(CRATE | {"src/main.rs": "fn main() {}\n", "benches/b.rs": "#![feature(test)]\n"})

    assert run(j, "check", kind="typecheck").startswith("pass")
    j.write("examples/e.rs", "fn main() { missing() }\n")
    assert "\nexamples/e.rs:1: " in run(j, "check", kind="typecheck")


def test_tests_of_built_code_see_the_latest_edit(project):
    test = "require('node:test')('halves', () => require('node:assert').equal(require('../dist/half').half(4), 2));\n"
    options = {"outDir": "dist", "rootDir": "src", "module": "commonjs", "lib": ["es5"], "types": []}
    j = project(
        {
            "package.json": json.dumps({"scripts": {"pretest": "tsc", "test": "node --test"}}),
            "tsconfig.json": json.dumps({"include": ["src"], "compilerOptions": options}),
            ".gitignore": "dist\nnode_modules\n",
            "src/half.ts": "export { half } from './inner';\n",
            "src/inner.ts": "export const half = (n: number) => n / 2;\n",
            "test/half.test.js": test,
            "test/plain.test.js": "require('node:test')('plain', () => {});\n",
        }
    )

    assert run(j, file="test/plain.test.js").startswith("pass · 1 passed · node --test")
    assert run(j, file="test/half.test.js").startswith("pass · 1 passed · npm run test → node --test")
    j.write("src/inner.ts", j.read("src/inner.ts").replace("/ 2", "/ 3"))
    assert run(j, scope="impact").startswith("FAIL · 1 failed · ")


@pytest.mark.parametrize("manager", ["npm", "pnpm", "yarn"])
def test_a_package_script_runs_with_the_projects_manager_and_tsc_is_read(project, manager):
    lock = {"npm": "package-lock.json", "pnpm": "pnpm-lock.yaml", "yarn": "yarn.lock"}[manager]
    j = project(
        {
            "package.json": json.dumps({"scripts": {"build": "tsc"}}),
            "tsconfig.json": '{"files": ["a.ts"], "compilerOptions": {"noEmit": true, "lib": ["es5"], "types": []}}',
            lock: "",
            "a.ts": "let count = 1;\ncount = 'many';\n",
        }
    )

    reply = run(j, "check")

    assert reply.startswith(f"FAIL · 1 error · {manager} run build")
    assert "a.ts:2: error TS2322: Type 'string' is not assignable" in reply


@pytest.mark.parametrize(
    ("command", "files", "expected"),
    [
        (
            "eslint .",
            {
                "package.json": "{}",
                "eslint.config.mjs": "export default [{ rules: { 'no-undef': 'error' } }];\n",
                "src/a.js": "\nmissing();\n",
            },
            "src/a.js:2: error 'missing' is not defined no-undef",
        ),
        ("ruff check --isolated .", {"a.py": "\nimport os\n"}, "a.py:2: F401"),
        ("mypy a.py", {"a.py": "\nn: int = ''\n"}, "a.py:2: error: Incompatible types"),
        ("pyrefly check a.py", {"a.py": "\nprint(missing)\n"}, "a.py:2: ERROR Could not find name"),
        ("gcc -fsyntax-only a.c", {"a.c": "int f(void) {\n  return missing;\n}\n"}, "a.c:2: error: "),
        (
            "javac A.java",
            {"A.java": "class A {\n  int n = missing;\n}\n"},
            "A.java:2: error: cannot find symbol\n  symbol:",
        ),
        ("go vet a.go", {"a.go": "package a\nvar n int = missing\n"}, "a.go:2: undefined: missing"),
        (
            "rustc --emit=metadata a.rs",
            {"a.rs": "fn main() {\n    let _: i32 = true;\n}\n"},
            "a.rs:2: error[E0308]: mismatched types: expected",
        ),
        ("node a.js", {"a.js": "\nnull.length;\n"}, "a.js:2: TypeError: Cannot read"),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) else "",
)
def test_a_checkers_problem_is_given_with_its_place(project, command, files, expected):
    j = project({**files, ".jade/commands.json": json.dumps({"style": {"run": command, "kind": "lint"}})})

    reply = run(j, "check", kind="lint")

    assert reply.startswith("FAIL · 1 error · ")
    assert expected in reply
    assert "\n> 2| " in reply


@pytest.mark.parametrize(
    ("script", "head"),
    [
        ("sh with-env node --test", "const { test } = require('node:test');"),
        ("sh with-env jest", ""),
        ("sh with-env node --no-warnings node_modules/jest/bin/jest.js", ""),
        (". ./test.env && export DB && mocha *.test.js", "const test = it;"),
        ("sh with-env vitest run --globals", ""),
    ],
)
def test_a_scoped_run_and_a_probe_keep_the_scripts_wrapper(project, script, head):
    wipes = "test('resets', () => {\n  require('fs').writeFileSync(process.env.DB || 'dev.db', '');\n});\n"
    wrapper = {"with-env": 'set -a; . ./test.env; exec "$@"', "test.env": "DB=test.db\n", "dev.db": "precious"}
    j = project({"package.json": json.dumps({"scripts": {"test": script}}), "a.test.js": f"{head}\n{wipes}", **wrapper})

    assert run(j, file="a.test.js").startswith("pass · 1 passed")
    assert run(j, "probe", at="a.test.js:3", file="a.test.js", timeoutSeconds=90).startswith("1 hit · pass · 1 passed")
    assert j.read("dev.db") == "precious"


def test_a_test_of_a_line_editor_passes_as_it_does_in_a_shell(project, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    test = """\
const { PassThrough } = require('node:stream');
require('node:test')('moves left', () => {
  const editor = require('node:readline').createInterface(new PassThrough(), new PassThrough(), undefined, true);
  editor.write('ab');
  editor.write(null, { name: 'left' });
  require('node:assert').equal(editor.cursor, 1);
});
"""
    j = project({"package.json": '{"scripts": {"test": "node --test a.test.js"}}', "a.test.js": test})

    assert run(j).startswith("pass · 1 passed")
