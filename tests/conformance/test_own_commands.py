"""Each real runner takes what its project's own command takes, and tells what ran."""

# ruff: noqa: F811
import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.checks.conftest import python_with_pytest  # noqa: F401
from tests.conformance.runner_projects import SAMPLES
from tests.conformance.test_runners import CRATE, go_tests, project, run  # noqa: F401

pytestmark = pytest.mark.conformance


def package(test, **more):
    return {"package.json": json.dumps({"scripts": {"test": test}, **more}), ".gitignore": "node_modules\n"}


def make(*lines, head=""):
    return {"Makefile": head + ".PHONY: test\ntest:\n" + "".join(f"\t{line}\n" for line in lines)}


def with_path(monkeypatch, *parts):
    monkeypatch.setenv("PATH", f"{Path(os.environ['JADE_TOOLCHAINS'], *parts)}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize(
    "name", ["go", "cargo", "vitest", "jest", "mocha", "ava", "node:test", "rspec", "minitest", "ctest"]
)
def test_a_test_is_spelt_alike_when_it_fails_and_when_it_passes(project, name):
    sample = SAMPLES[name]
    j = project(sample.files)
    run(j)
    ((_, failure),) = j.worktree.checking.verdicts.failing()
    j.write(sample.source, j.read(sample.source).replace("/ 3", "/ 2"))

    assert run(j, tests=[sample.failing_test, sample.passing_test]).startswith("pass · 2 passed")

    outcomes = j.worktree.jobs.get("job-2").verdict.outcomes
    assert (failure.test_file, failure.test) in [test for each in outcomes for test in each.results.passed_tests]


@pytest.mark.parametrize(
    ("script", "config"),
    [
        ("jest --testPathIgnorePatterns e2e live", {}),
        ("jest unit", {}),
        ("jest", {"jest.config.json": '{"testMatch": ["**/unit/*.js"]}'}),
        ("vitest run --globals unit", {}),
        ("vitest --globals", {"vitest.config.mjs": "export default { test: { include: ['unit/*.js'] } }"}),
        ("mocha 'unit/**/*.js'", {}),
        ("mocha", {".mocharc.json": '{"spec": "*/*.js", "ignore": ["live/*", "node_modules/*"]}'}),
        ("mocha --grep live --invert unit live", {}),
    ],
)
def test_impact_leaves_out_what_the_project_does(project, script, config):
    test = "require('../m.js');\nit('{0}', () => {{ if ('{0}' == 'live') throw new Error('charged'); }});\n"
    unit = "unit/a.js" if "unit/" in script + str(config) else "unit/a.test.js"
    j = project(
        package(script)
        | config
        | {
            "m.js": "",
            unit: test.format("unit"),
            "live/a.test.js": test.format("live"),
            "unit/b.test.js": "it('apart', () => {});",
        }
    )
    j.write("m.js", "// changed\n")

    reply = run(j, scope="impact")

    assert reply.startswith("pass · 1 passed")
    assert "runs nothing in live/a.test.js" in reply


@pytest.mark.parametrize("script", ["jest", "echo && true && jest", "vitest --globals"])
def test_a_new_snapshot_is_written_and_a_changed_one_fails(project, monkeypatch, script):
    for name in ("CI", "GITHUB_ACTIONS"):
        monkeypatch.delenv(name, raising=False)
    j = project(package(script) | {"a.test.js": "test('shape', () => expect({ a: 1 }).toMatchSnapshot());\n"})

    reply = run(j)
    assert reply.startswith("pass")
    assert "1 new snapshot was written" in reply
    j.write("a.test.js", j.read("a.test.js").replace("1", "2"))
    assert run(j).startswith("FAIL · 1 failed")


@pytest.mark.parametrize("newer", [False, True])
def test_a_file_whose_path_looks_like_a_pattern_runs(project, monkeypatch, newer):
    if newer:
        with_path(monkeypatch, "new-runners", "bin")
    test = "require('node:test')('{}', () => {{}});\n"
    j = project(
        package("node --test")
        | {"app/[id]/route.test.js": test.format("route"), "app/i/route.test.js": test.format("other")}
    )

    assert "\npassed: route" in run(j, file="app/[id]/route.test.js")


def test_a_pnpm_workspace_names_its_failures(project):
    files = package("pnpm -r test") | {"pnpm-workspace.yaml": "packages: ['packages/*']\n", "pnpm-lock.yaml": ""}
    for name, sum_ in (("one", 2), ("two", 3)):
        files[f"packages/{name}/package.json"] = json.dumps({"name": name, "scripts": {"test": "vitest run --globals"}})
        files[f"packages/{name}/a.test.js"] = f"test('adds {name}', () => {{\n  expect(1 + 1).toBe({sum_});\n}});\n"
    j = project(files)

    assert "\npackages/two/a.test.js:2: adds two" in run(j)
    assert run(j, scope="failed").startswith("FAIL · 1 failed · vitest run a.test.js ")


def test_yarn_plug_and_play(jade, monkeypatch):
    with_path(monkeypatch, "yarn-berry", "node_modules", ".bin")
    runner = {"name": "mocha", "bin": "bin.js"}
    real = Path(os.environ["JADE_TOOLCHAINS"], "node-runners", "node_modules", "mocha", "bin", "mocha.js")
    files = package("mocha", dependencies={"mocha": "portal:./mocha", "two": "portal:./two"}) | {"yarn.lock": ""}
    files |= {"mocha/package.json": json.dumps(runner), "mocha/bin.js": f"require({json.dumps(str(real))})"}
    files |= {"two/package.json": '{"name": "two"}', "two/index.js": "module.exports = 2"}
    files |= {".yarnrc.yml": "enableNetwork: false\nenableTelemetry: false\nenableGlobalCache: false\n"}
    j = jade(files | {"test/a.js": "it('finds', () => require('two'));\n", "test/b.js": "it('other', () => {});\n"})
    assert run(j, file="test/a.js").startswith("unavailable")
    subprocess.run(["yarn", "install", "--no-immutable"], cwd=j.root, check=True)

    assert run(j, file="test/a.js").startswith("pass · 1 passed")
    assert run(j).startswith("pass · 2 passed")


def test_a_debugger_follows_a_taught_runner(project):
    area = {"areas": [{"path": ".", "testFile": "N=4 node own.js {file}"}]}
    files = {
        "own.js": "require('./' + process.argv[2]);\n",
        "tests/a.js": "const n = process.env.N;\nconsole.log(n);\n",
    }
    j = project(files | {".jade/project.json": json.dumps(area)})

    assert run(j, "probe", at="tests/a.js:2", file="tests/a.js", timeoutSeconds=60).startswith("1 hit · pass")


def test_go_goes_on_after_each_panic(project):
    tests = """
func TestWaits(t *testing.T) { t.Parallel() }
func TestPanics(t *testing.T) { panic("first") }
func TestTable(t *testing.T) {
	for _, n := range []string{"a", "b", "c"} {
		t.Run(n, func(t *testing.T) { if n == "b" { panic("second") } })
	}
}
func TestLater(t *testing.T) { t.Fatal("reached") }
"""
    reply = run(project(go_tests(a=tests)))

    assert reply.startswith("FAIL · 3 failed, 3 passed · ")
    assert "TestTable/b\n  panic: second" in reply
    assert "reached" in reply


def test_go_keeps_the_makefiles_flags_and_packages_and_names_a_build_tag(project):
    sees = 'func TestEnv(t *testing.T) { if !testing.Short() { t.Fatal("long") } }'
    live = 'package live\nimport ("testing"; "m")\nfunc TestLive(t *testing.T) { t.Fatal(m.Half(2)) }\n'
    tagged = '//go:build slow\n\npackage {}\nimport "testing"\nfunc TestSlow(t *testing.T) {{}}\n'
    files = {"live/a_test.go": live, "slow_test.go": tagged.format("m"), "e2e/a_test.go": tagged.format("e2e")}
    j = project(
        go_tests(a=sees) | files | make("$(GO) test -short $$(go list ./... | grep -v live)", head="GO ?= go\n")
    )

    assert run(j, file="a_test.go").startswith("pass · 1 passed · make test → go test . -short -run '^TestEnv$' · ")
    for silent in ("slow_test.go", "e2e/a_test.go", "TestSlow"):
        reply = run(j, tests=["a_test.go", silent])
        assert reply.startswith("unavailable · only part could run: 1 passed")
        assert 'Send args=["-tags=slow"]' in reply
    assert run(j, file="slow_test.go", args=["-tags=slow"]).startswith("pass · 1 passed")
    j.write("half.go", j.read("half.go") + "// changed\n")
    assert run(j, scope="impact").startswith("pass · 1 passed")


def test_a_method_of_a_testify_suite_is_selected(project):
    start = 'package m\nimport ("testing"; "github.com/stretchr/testify/suite")\ntype Shop struct{ suite.Suite }\n'
    start += "func TestShop(t *testing.T) {\n\tsuite.Run(t, new(Shop))\n}\nfunc (s *Shop) TestOpens() {}\n"
    more = "package m\nfunc (s *Shop) TestSells() { s.Equal(1, 2) }\n"
    j = project(
        {
            "go.mod": "module m\ngo 1.21\nrequire github.com/stretchr/testify v1.9.0\n",
            "a_test.go": start,
            "b_test.go": more,
        }
    )
    subprocess.run(["go", "mod", "tidy"], cwd=j.root, check=True)

    assert "\npassed: TestShop/TestOpens" in run(j, test="TestOpens")
    for scope in ({"file": "b_test.go"}, {"scope": "failed"}):
        assert run(j, **scope).startswith("FAIL · 1 failed · ")


def test_cargo_names_the_feature_that_a_test_needs_and_the_longer_names(project):
    gated = '#![cfg(feature = "slow")]\n#[test]\nfn waits() {}\n'
    files = {"src/lib.rs": "#[test]\nfn rounds() {}\n#[test]\nfn rounds_twice() {}\n", "tests/a.rs": gated}
    j = project(CRATE | files | {"Cargo.toml": CRATE["Cargo.toml"] + "[features]\nslow = []\n"})

    assert "not run: rounds_twice" in run(j, test="rounds")
    reply = run(j, tests=["src/lib.rs", "tests/a.rs"])
    assert reply.startswith("unavailable · only part could run: 2 passed")
    assert 'Send args=["--features=slow"]' in reply
    j.write(make("cargo test --features slow --test a"))
    assert run(j, file="tests/a.rs").startswith(
        "pass · 1 passed · make test → cargo test -p m --test a --features slow"
    )


def test_cargo_skips_no_chosen_module_and_keeps_the_projects_filter(project):
    files = {
        "src/lib.rs": "mod parse;\nmod json_parse;\n#[test]\nfn unit_root() {}\n",
        "src/parse.rs": "",
        "src/json_parse.rs": "#[test]\nfn live() { panic!() }\n",
    }
    j = project(CRATE | files)

    assert run(j, tests=["src/lib.rs", "src/json_parse.rs"]).startswith("FAIL · 1 failed, 1 passed")
    j.write(make("cargo test unit_"))
    assert run(j, file="src").startswith("pass · 1 passed")


def test_cargo_nextest(project):
    sample = SAMPLES["cargo"]
    j = project(sample.files | make("cargo nextest run --no-fail-fast"))

    assert f"\n{sample.failing_file}:9: halves::tests::divides\n  assertion" in run(j)
    assert run(j, scope="failed").startswith("FAIL · 1 failed · make test → cargo nextest run -p maths --lib")
    assert "\npassed: sums::tests::adds" in run(j, file=sample.passing_file)


def test_rspec_leaves_out_what_its_options_do(project):
    sample = SAMPLES["rspec"]
    j = project(sample.files | {".rspec": "--exclude-pattern '**/{halves,other}_spec.rb'\n"})

    assert run(j, file="spec").startswith("pass · 1 passed")
    assert run(j, file=sample.failing_file).startswith("FAIL · 1 failed")


JUPITER = "import org.junit.jupiter.api.*;\n"
NESTED = {
    "src/main/java/Shop.java": "class Shop {}\n",
    "src/test/java/ShopTest.java": JUPITER + "class ShopTest {\n  @Test void opens() { new Shop(); }\n"
    "  @Nested class WhenEmpty {\n    @Test void refuses() {}\n  }\n}\n",
    ".gitignore": "target\nbuild\n.gradle\n",
}
LIVE = JUPITER + 'class LiveTest {\n  @Test void charges() { new Shop(); Assertions.fail("charged"); }\n}\n'


def test_maven_keeps_surefires_excludes_and_selects_a_nested_method(project):
    pom = SAMPLES["maven"].files["pom.xml"].replace("4.13.2", "5.11.4")
    pom = pom.replace("junit</groupId><artifactId>junit", "org.junit.jupiter</groupId><artifactId>junit-jupiter")
    excludes = "<configuration><excludes><exclude>**/Live*.java</exclude></excludes></configuration>"
    j = project(
        NESTED
        | {"pom.xml": pom.replace("3.5.3</version>", "3.5.3</version>" + excludes), "src/test/java/LiveTest.java": LIVE}
    )
    j.write("src/main/java/Shop.java", "class Shop { int n; }\n")

    assert run(j, scope="impact").startswith("pass · 2 passed")
    assert run(j, test="refuses").startswith("pass · 1 passed")


def test_gradle_selects_a_nested_method_and_another_test_task(project):
    build = """plugins { id 'java' }
repositories { mavenCentral() }
sourceSets { liveTest { compileClasspath += test.compileClasspath; runtimeClasspath += test.runtimeClasspath } }
dependencies {
  testImplementation 'org.junit.jupiter:junit-jupiter:5.11.4'
  testRuntimeOnly 'org.junit.platform:junit-platform-launcher'
}
tasks.register('againstTheBank', Test) {
  testClassesDirs = sourceSets.liveTest.output.classesDirs
  classpath = sourceSets.liveTest.runtimeClasspath
}
tasks.withType(Test).configureEach { useJUnitPlatform(); systemProperty 'sample', '1' }
"""
    live = "src/liveTest/java/LiveTest.java"
    j = project(NESTED | {"settings.gradle": "", "build.gradle": build, live: LIVE.replace("new Shop(); ", "")})

    assert run(j, tests=["WhenEmpty.refuses"], args=["--no-scan"]).startswith("pass · 1 passed")
    assert run(j, file=live).startswith("FAIL · 1 failed · gradle liveTest")


def test_a_test_that_runs_compiled_is_chosen_by_its_source(project):
    options = {"outDir": "dist", "module": "commonjs", "lib": ["es5"], "types": []}
    test = "declare const it: any;\nit('{}', () => {{}});\nexport {{}};\n"
    files = {
        "src/a.test.ts": test.format("one"),
        "src/b.test.ts": test.format("two"),
        ".gitignore": "dist\nnode_modules\n",
    }
    j = project(
        package("tsc && mocha dist/*.test.js") | files | {"tsconfig.json": json.dumps({"compilerOptions": options})}
    )
    j.write("src/a.test.ts", test.format("three"))

    assert "\npassed: three" in run(j, scope="impact")


def test_a_go_crash_that_names_no_test_still_warns_under_make(project):
    body = "{ go func() { panic(1) }(); select {} }"
    source = f'package m\nimport "testing"\nfunc TestA(t *testing.T) {body}\n'
    j = project({"go.mod": "module m\ngo 1.21\n", "a_test.go": source} | make("go test ./..."))

    assert "a crash may have kept others from running" in run(j).partition("\n")[0]


def test_a_project_that_asks_for_colour_gets_it(project, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    config = "export default { test: { env: { FORCE_COLOR: '1' } } }"
    test = "it('paints', () => expect([process.env.FORCE_COLOR, process.env.NO_COLOR]).toEqual(['1', undefined]));\n"
    j = project({**package("vitest run --globals"), "vitest.config.mjs": config, "a.test.js": test})
    assert run(j).startswith("pass · 1 passed")


def test_a_narrowed_script_that_is_still_running_says_that_it_is_narrowed(project):
    j = project({**SAMPLES["go"].files, **make("sleep 600", "go test ./...")})
    reply = j.call("run_tests", tests=[SAMPLES["go"].passing_test], wait=False)
    assert reply.startswith("running · job-1 · make test → go") and "Only the chosen tests run" in reply
