"""A run of some tests goes through the project's own command. The runner here is node's own, and make is real."""

import json
import shutil

import pytest

pytestmark = pytest.mark.skipif(not (shutil.which("node") and shutil.which("make")), reason="needs node and make")

SEES = """require('node:test')('sees', () => {
  require('fs').appendFileSync(__dirname + '/../seen', `${process.env.DB} ${require('path').basename(process.cwd())};`);
});
"""
OTHER = "require('node:test')('other', () => require('fs').writeFileSync(__dirname + '/../widened', ''));\n"
FILES = {
    "test/a.test.js": SEES,
    "test/b.test.js": OTHER,
    "test.env": "DB=safe\n",
    "with-env": 'set -a; . ./test.env; exec "$@"\n',
    ".gitignore": "seen\nwidened\nlog\n",
}


def package(**scripts):
    return {"package.json": json.dumps({"name": "p", "config": {"db": "safe"}, "scripts": scripts})}


PLAIN = package(test="node --test")


def area(**commands):
    return {".jade/project.json": json.dumps({"areas": [{"path": ".", **commands}]})}


@pytest.mark.parametrize(
    "files",
    [
        package(test="DB=safe node --test"),
        package(test="sh with-env node --test"),
        package(test='DB="${UNSET}safe" node --test'),
        package(test="DB=$npm_package_config_db node --test | cat"),
        package(test="export DB=safe && cd test && node --test"),
        package(test="eslint . && sh with-env npm run unit && playwright test", unit="node --test"),
        package(test="sh with-env run-s lint 'test:*'", lint="eslint .", **{"test:unit": "node --test"}),
        package(pretest="echo DB=safe > log", test=". ./log && export DB && node --test"),
        package(test="node --require ./setup.js --test") | {"setup.js": "process.env.DB = 'safe'"},
        package(test="sh ci.sh") | {"ci.sh": "# don't use the real one\nexport DB=safe\nnode --test\n"},
        # This wrapper drops every option, as dotenv does without `--`.
        package(test="sh first node --test") | {"first": 'DB=safe "$1" "$2" "$3"\n'},
        PLAIN | {"Makefile": "export DB := $(shell echo safe)\ntest:\n\t@npm test\n"},
        PLAIN | {"Makefile": "include test.env\nexport\nRUN = node --test\ntest: unit\nunit:\n\t$(RUN)\n"},
        PLAIN | {"Makefile": "test: export DB = safe\ntest: unit\nunit:\n\tnode --test\n"},
        PLAIN
        | {"Makefile": "SHELL := /bin/bash\n.PHONY: test\ntest:\n\t[[ 1 ]] && $(MAKE) DB=safe unit\nunit:\n\tnpm t\n"},
        PLAIN | area(test="sh with-env npm test"),
    ],
)
def test_what_surrounds_the_runner_applies_and_the_run_is_no_wider(jade, files):
    if "Makefile" in files:
        files = files | {"Makefile": files["Makefile"] + ".PHONY: test\n"}
    j = jade(FILES | files)

    reply = j.call("run_tests", file="test/a.test.js")

    assert reply.startswith("pass · 1 passed"), reply
    folder = "test" if "cd test" in files["package.json"] else j.root.name
    assert j.read("seen") == f"safe {folder};"
    assert not (j.root / "widened").exists()


def test_the_command_is_held_while_the_tests_run_and_then_cleans_up(jade):
    j = jade(FILES | package(test="echo up > log && node --test; cat seen >> log; echo down >> log"))

    assert " · npm run test → node --test test/a.test.js · " in j.call("run_tests", file="test/a.test.js")
    assert j.read("log") == f"up\nundefined {j.root.name};down\n"


def test_a_wrapper_is_not_mistaken_for_env(jade):
    wrapper = "node_modules/.bin/load-env"
    j = jade(FILES | package(test="load-env node --test") | {wrapper: "#!/bin/sh\n" + FILES["with-env"]})
    (j.root / wrapper).chmod(0o755)

    assert j.call("run_tests", file="test/a.test.js").startswith("pass · 1 passed")
    assert j.read("seen").startswith("safe ")


def test_a_set_up_that_fails_is_the_verdict(jade):
    reply = jade(FILES | package(pretest="sh -c 'echo no database; exit 3'", test="node --test")).call(
        "run_tests", file="test/a.test.js"
    )

    assert reply.startswith("FAIL · exit 3")
    assert "no database" in reply
    assert "before it came to the tests" in reply


@pytest.mark.parametrize(
    "files",
    [
        package(test="node scripts/test.js"),
        package(test="sh -c 'node --test'"),
        PLAIN | {"Makefile": ".PHONY: test\ntest:\n\t./somehow\n"},
        package(test="node all.js") | {"Makefile": ".PHONY: test\ntest:\n\tnpm test\n"},
        PLAIN | area(test="somehow"),
    ],
)
def test_a_command_that_hides_its_runner_is_not_replaced(jade, files):
    j = jade(FILES | files)

    for arguments in ({"file": "test/a.test.js"}, {"test": "sees"}):
        reply = j.call("run_tests", **arguments)
        assert reply.startswith("unavailable · Jade cannot narrow")
        assert "testFile" in reply
    assert not (j.root / "seen").exists()


def test_of_a_workspace_only_the_package_with_the_tests_runs(jade):
    root = {"workspaces": ["*"], "scripts": {"test": "sh with-env npm test --workspaces"}}
    members = {f"{name}/package.json": PLAIN["package.json"] for name in ("one", "two")}
    tests = {"one/a.test.js": SEES, "two/b.test.js": OTHER}
    j = jade(FILES | members | tests | {"package.json": json.dumps(root)})

    assert j.call("run_tests", file="one/a.test.js").startswith("pass · 1 passed")
    assert j.read("seen") == "safe one;"
    assert not (j.root / "widened").exists()


def test_a_runner_that_the_root_starts_runs_a_packages_tests_from_there(jade):
    root = {"workspaces": ["one"], "scripts": {"test": "DB=safe node --test"}}
    j = jade({"package.json": json.dumps(root), "one/package.json": "{}", "one/a.test.js": SEES})

    assert j.call("run_tests", file="one/a.test.js").startswith("pass · 1 passed")
    assert j.read("seen") == f"safe {j.root.name};"


def test_a_file_that_the_command_leaves_out_runs_only_if_it_is_named(jade):
    uses = "require('../m.js');\n"
    tests = {"test/a.test.js": uses + SEES, "live/b.test.js": uses + OTHER, "m.js": ""}
    j = jade(FILES | package(test="node --test test/a*.js") | tests)
    j.write("m.js", "// changed\n")

    reply = j.call("run_tests", scope="impact")

    assert reply.startswith("pass · 1 passed")
    assert "runs nothing in live/b.test.js" in reply
    assert j.call("run_tests", file="live").startswith("unavailable")
    assert not (j.root / "widened").exists()
    assert j.call("run_tests", file="live/b.test.js").startswith("pass · 1 passed")


def test_several_selectors_share_a_run_and_each_must_report_back(jade):
    j = jade(FILES | PLAIN | {"test/empty.test.js": "require('node:test');\n"})

    reply = j.call("run_tests", tests=["test/a.test.js", "test/b.test.js::other"])
    assert reply.startswith("pass · 2 passed")
    assert "passed: sees, other" in reply
    for silent in ("absent", "test/b.test.js::sees", "test/empty.test.js"):
        reply = j.call("run_tests", tests=["test/a.test.js", silent])
        assert reply.startswith("unavailable · only part could run: 1 passed")
        assert f"{silent.rpartition(':')[2]} did not report back" in reply


def test_args_reach_the_runner(jade):
    reply = jade(FILES | PLAIN).call("run_tests", args=["--test-name-pattern=sees"])

    assert reply.startswith("pass · 1 passed")


def test_new_tests_are_named_among_many(jade):
    many = "const test = require('node:test');\n" + "".join(f"test('old {n}', () => {{}});\n" for n in range(9))
    j = jade(PLAIN | {"a.test.js": many})
    assert "old" not in j.call("run_tests")

    j.write("a.test.js", many + "test('brand new', () => {});\n")
    reply = j.call("run_tests")

    assert "new, passed: brand new" in reply
    assert "old" not in reply


def test_a_subtest_runs_by_its_name_and_after_a_failure(jade):
    nested = """const { test } = require('node:test');
test('apart', () => {});
test('outer', async (t) => {
  await t.test('inner', () => { throw new Error('still broken'); });
});
"""
    j = jade(PLAIN | {"a.test.js": nested})

    for arguments in ({"test": "inner"}, {"scope": "failed"}):
        reply = j.call("run_tests", **arguments)
        assert reply.startswith("FAIL · 1 failed · ")
        assert "a.test.js:4: outer > inner" in reply


def test_a_dependency_that_is_not_installed_is_no_failure(jade):
    manifest = {"scripts": {"test": "node --test"}, "dependencies": {"left-pad": "1"}}
    j = jade({"package.json": json.dumps(manifest), "a.test.js": "require('left-pad');\n"})

    assert j.call("run_tests") == "unavailable · left-pad is not installed. Run `npm install`."


def test_a_taught_runner_serves_failed_and_impact(jade):
    files = {"lib.sh": "N=1\n", "tests/a_test.sh": '. "./lib.sh"\n[ $N = 2 ]\n', "tests/b_test.sh": "true\n"}
    every = "for t in tests/*; do if sh $t; then echo ok $t; else echo FAIL $t; s=1; fi; done; exit $s"
    j = jade(files | area(test=every, testFile="sh {file}"))

    assert j.call("run_tests").startswith("FAIL")
    assert j.call("run_tests", scope="failed").startswith("FAIL · exit 1 · sh tests/a_test.sh · ")
    j.write("lib.sh", "N=2\n")
    assert j.call("run_tests", scope="failed").startswith("pass")
    assert " · sh tests/a_test.sh · " in j.call("run_tests", scope="impact")
    assert j.call("run_tests", scope="failed").startswith("unavailable · no test is known to have failed")


def test_a_package_that_the_workspaces_command_passes_over_runs_only_if_it_is_named(jade):
    root = {"workspaces": ["*"], "scripts": {"test": "pnpm --filter '!two' test"}}
    members = {f"{name}/package.json": PLAIN["package.json"].replace('"p"', f'"{name}"') for name in ("one", "two")}
    j = jade(members | {"package.json": json.dumps(root), "one/a.test.js": SEES, "two/b.test.js": OTHER})
    j.write({"one/a.test.js": SEES + "\n", "two/b.test.js": OTHER + "\n"})

    assert "runs nothing in two/b.test.js" in j.call("run_tests", scope="impact")
    assert not (j.root / "widened").exists()
    assert j.call("run_tests", file="two/b.test.js").startswith("pass · 1 passed")


def test_a_command_that_never_comes_to_its_runner_is_no_pass(jade):
    j = jade(FILES | package(test="true || node --test"))

    assert "ended without starting the runner" in j.call("run_tests", file="test/a.test.js")


def test_cancelling_ends_the_projects_command_too(jade):
    j = jade(FILES | package(test="sleep 60 && node --test"))

    assert j.call("run_tests", file="test/a.test.js", timeoutSeconds=0.5).startswith("running")
    assert "stopped" in j.call("job_status", id="job-1", cancel=True)


def test_a_command_that_fails_between_two_starts_of_its_runner_is_no_pass(jade):
    j = jade(FILES | package(test="node --test test/a.test.js && ls no-database && node --test test/b.test.js"))

    reply = j.call("run_tests", file="test")

    assert reply.startswith("unavailable · only part could run: 1 passed") and "no-database" in reply, reply


def test_an_option_for_a_script_is_not_taken_for_one_of_the_package_manager(jade):
    j = jade(FILES | package(test="npm run unit -- -r ./setup.js", unit="node --test") | {"setup.js": ""})

    assert j.call("run_tests", test="sees").startswith("pass · 1 passed")


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("lerna run test --scope '{one,two}'", "pass · 1 passed"),
        ("pnpm --filter './packages/{one,two}' test", "pass · 1 passed"),
        ("turbo run test --filter one", "pass · 1 passed"),
        ("nx run-many -t test --exclude=one,two", "cannot narrow"),
        ("turbo run lint test", "cannot narrow"),
        ("turbo run one#test", "cannot narrow"),
        ("nx run-many -t test -p two", "cannot narrow"),
        ("nx test two", "cannot narrow"),
    ],
)
def test_a_workspaces_command_is_read_rightly_or_not_at_all(jade, command, said):
    root = {"workspaces": ["packages/*"], "scripts": {"test": command}}
    member = {"packages/one/package.json": PLAIN["package.json"].replace('"p"', '"one"')}
    j = jade(member | {"package.json": json.dumps(root), "packages/one/a.test.js": SEES})
    j.write("packages/one/a.test.js", SEES + "\n")

    assert said in j.call("run_tests", scope="changed")


@pytest.mark.parametrize(("unused", "seen"), [("", ""), ("watch:\n\tvitest\n", "true")])
def test_a_full_run_under_make_may_write_snapshots_unless_it_could_watch(jade, monkeypatch, unused, seen):
    monkeypatch.delenv("CI", raising=False)
    j = jade(PLAIN | {"Makefile": f'test:\n\t@echo "CI=$$CI" > seen\n{unused}'})

    j.call("run_tests")

    assert j.read("seen") == f"CI={seen}\n"
