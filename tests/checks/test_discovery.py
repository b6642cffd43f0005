"""Which commands a repository is found to have. Nothing is run, so stand-ins on PATH do for the programs."""

import json
import os

import pytest

PROGRAMS = "make npm pnpm yarn bun go cargo mvn gradle sbt bundle cmake ctest tsc vitest jest mocha node pyright"


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name in PROGRAMS.split():
        (tmp_path / "bin" / name).write_text("#!/bin/sh\nexit 1\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")


def package(**scripts):
    return json.dumps({"scripts": scripts})


def areas(*listed):
    return {".jade/project.json": json.dumps({"areas": listed})}


def commands(j, kind, **more):
    lines = j.call("check", kind=kind, dryRun=True, **more).removeprefix("would run ").split("\n")
    return [line.partition(" · from ")[0] for line in lines if " · from " in line]


def pom(content):
    return f'<?xml version="1.0" encoding="UTF-8"?><project xmlns="urn:pom">{content}</project>'


MODULES = "<modules><module>a</module></modules>"
INCLUDES = "<includes><include>**/*IT.java</include><include>*Test</include></includes>"
SUREFIRE = f"<build><plugin><artifactId>maven-surefire-plugin</artifactId>{INCLUDES}</plugin></build>"
GO = {"go.mod": "module m\n"}
PYTEST = "def test_a():\n    pass\n"


@pytest.mark.parametrize(
    ("files", "kind", "expected"),
    [
        ({**GO, "Makefile": "test: x\n", **areas({"path": ".", "test": "./t"})}, "tests", ["./t"]),
        ({**GO, "Makefile": "lint test: x\n"}, "test", ["make test"]),
        ({**GO, "Makefile": "all: fmt\nbuild := 1\n"}, "build", ["go build -o /dev/null ./..."]),
        ({**GO, **areas({"path": ".", "test": "./t"})}, "vet", ["go vet ./..."]),
        ({"Makefile": "all: a.c\n", "a.c": ""}, "build", ["make all"]),
        ({"package.json": package(build="x"), "pnpm-lock.yaml": ""}, "build", ["pnpm run build"]),
        ({"package.json": package(build="x"), "bun.lock": ""}, "build", ["bun run build"]),
        ({"package.json": package(test="vitest --watch")}, "tests", ["vitest run"]),
        ({"package.json": package(test="c8 --100 jest")}, "tests", ["npm run test"]),
        ({"package.json": package(test="eslint . && jest")}, "tests", ["npm run test"]),
        ({"package.json": "{}", "tsconfig.json": "{}"}, "typecheck", ["tsc --noEmit --pretty false"]),
        (
            {"Cargo.toml": '[workspace]\nmembers=["a"]', "a/Cargo.toml": "[package]"},
            "tests",
            ["cargo test --workspace"],
        ),
        ({"pom.xml": pom(MODULES), "a/pom.xml": "", "mvnw": ""}, "tests", ["sh ./mvnw test"]),
        ({"pom.xml": pom(f"<!-- {MODULES} -->"), "a/pom.xml": ""}, "tests", ["mvn test", "mvn test (in a)"]),
        ({"settings.gradle": "", "a/build.gradle": "", "gradlew": ""}, "tests", ["sh ./gradlew test"]),
        (
            {"Cargo.toml": '[workspace]\nmembers=["c/*"]', "c/a/Cargo.toml": "[package]", "c/a/src/lib.rs": ""},
            "typecheck",
            ["cargo check --workspace --lib --bins --tests --examples"],
        ),
        (GO | {"create/template-go/go.mod": "", "{{ name }}/go.mod": ""}, "vet", ["go vet ./..."]),
        ({"build.sbt": ""}, "build", ["sbt -batch compile"]),
        ({"Gemfile": "", "spec/a_spec.rb": ""}, "tests", ["bundle exec rspec"]),
        ({"CMakeLists.txt": "", "lib/CMakeLists.txt": ""}, "tests", ["cmake --build && ctest"]),
        ({"setup.py": "", "test_a.py": "import unittest\n"}, "tests", ["python -m unittest"]),
        ({"pyproject.toml": "[tool.pyright]\n", "a.py": ""}, "typecheck", ["pyright"]),
        (
            {"api/go.mod": "", "ml/setup.py": "", "ml/test_a.py": PYTEST, "api/testdata/go.mod": ""},
            "tests",
            ["go test ./... (in api)", "pytest (in ml)"],
        ),
        (
            {"a/x": "", "b/x": "", **areas({"path": "b", "build": "two"}, {"path": "a", "build": "one"})},
            "build",
            ["two (in b)", "one (in a)"],
        ),
    ],
)
def test_what_is_found(jade, files, kind, expected):
    assert commands(jade(files, git=False), kind) == expected


def test_a_dry_run_names_the_source_and_a_target_narrows(jade):
    j = jade({"Makefile": "build:\n", "web/package.json": package(build="x"), "web/src/a.js": ""})

    assert j.call("check", dryRun=True) == "would run make build · from Makefile"
    assert commands(j, "build", target="web") == ["npm run build (in web)"]
    assert commands(j, "build", target="web/src") == ["npm run build (in web)"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.txt": ""}, "no build command was found"),
        ({"package.json": package(build="tsc --watch")}, "the build script starts a watch mode"),
        (areas({"path": ".", "build": "no-such-compiler"}), "no-such-compiler is not installed"),
        (areas({"path": "gone", "build": "true"}), "the folder gone does not exist"),
    ],
)
def test_nothing_is_guessed(jade, files, cause):
    assert jade(files).call("check").startswith(f"unavailable · {cause}")


def test_a_check_that_could_only_partly_run_does_not_pass(jade):
    j = jade({"a/x": "", **areas({"path": ".", "build": "true"}, {"path": "a", "build": "no-such-compiler"})})

    assert j.call("check").startswith("unavailable · only part could run")


@pytest.mark.parametrize(("kind", "target"), [("tests", "test"), ("build", "build")])
@pytest.mark.parametrize("outer", [{}, {"MAKEFLAGS": "w"}, {"MAKELEVEL": "1", "MAKEFLAGS": "s"}])
def test_a_make_target_that_a_folder_satisfies_does_not_pass(jade, tmp_path, monkeypatch, kind, target, outer):
    monkeypatch.delenv("MAKELEVEL", raising=False)
    for name, value in outer.items():
        monkeypatch.setenv(name, value)
    (tmp_path / "bin" / "make").unlink()
    j = jade({"Makefile": f"{target}:\n\tfalse\n", f"{target}/a": ""})

    assert j.call("check", kind=kind).startswith(f"unavailable · make ran nothing for {target}")


def test_a_make_build_with_nothing_left_to_do_passes(jade, tmp_path):
    (tmp_path / "bin" / "make").unlink()

    assert jade({"Makefile": "build: done\n", "done": "", "build/a": ""}).call("check").startswith("pass")


def test_templates_are_not_compiled_but_a_package_of_that_name_is(jade):
    templates = {"{{ slug }}/a.py": "{% if x %}", "app/templates/model.py": "class {{ name }}: pass"}
    templates["tests/hooks/after.py"] = "{% if x %}\nx = 1\n{% endif %}\n"
    j = jade({"setup.py": "", "app/template/__init__.py": "", "app/template/base.py": "OPEN = '{{'", **templates})

    assert j.call("check").startswith("pass")
    j.write("app/template/base.py", "OPEN = '{{")
    j.write("tests/test_tags.py", 'TAG = """\n{% x %}\n"""\nbroken(')
    assert j.call("check").startswith("FAIL · 2 errors")


def test_an_edited_example_is_said_to_be_left_out(jade):
    j = jade({"setup.py": "", "examples/web/package.json": package(build="x"), "examples/web/a.js": ""})

    assert "examples" not in j.call("check")
    j.write("examples/web/a.js", "broken(")
    assert "changed, but not checked on its own: examples/web." in j.call("check")


def test_a_scope_is_never_widened_to_the_whole_suite(jade):
    j = jade({"check.lua": "", **areas({"path": ".", "test": "touch ran"})})

    assert j.call("run_tests", file="check.lua").startswith("unavailable")
    assert j.call("run_tests", test="one").startswith("unavailable")
    assert "ran" not in j.files()


@pytest.mark.parametrize("placeholder", ["{name}", "'{name}'", '"{name}"', '"$(printf %s {name})"'])
def test_a_name_reaches_a_template_as_text(jade, placeholder):
    j = jade(areas({"path": ".", "testName": f"printf %s {placeholder} | tr -d ' ' > ../given"}))
    name = 'it\'s "odd"; touch made `touch made` $(touch made)'

    j.call("run_tests", test=name)

    assert j.read("../given") == name.replace(" ", "")
    assert "made" not in j.files()


def test_a_file_goes_to_the_deepest_area_relative_to_it(jade):
    listed = areas({"path": ".", "testFile": "outer {file}"}, {"path": "api", "testFile": "echo {file}"})

    assert "echo 't/a b.lua' (in api)" in jade({"api/t/a b.lua": "", **listed}).call("run_tests", file="api/t/a b.lua")


def test_a_scoped_run_keeps_the_scripts_options_but_not_its_files(jade):
    script = "eslint . && TZ=UTC mocha -r ./setup.js --recursive test/all --watch"
    j = jade({"package.json": package(test=script), "test/a.test.js": ""})

    (step,) = j.worktree.checking.test_scopes.named("test/a.test.js", None).steps

    assert step.label == "npm run test → mocha test/a.test.js -r ./setup.js --recursive"
    assert "--watch" not in step.argv
    assert step.inherited["TZ"] == "UTC"


def test_a_flag_does_not_carry_the_scripts_files_into_a_scoped_run(jade):
    j = jade({"package.json": package(test="node --test --test-force-exit test/*.js"), "test/a.test.js": ""})

    assert "test/*.js" not in j.worktree.checking.test_scopes.named("test/a.test.js", None).steps[0].argv


JEST = {"package.json": package(test="jest"), "jest.config.json": '{"timeout": 1, "setupFiles": ["./setup"]}'}


def python(**modules):
    return {"pytest.ini": "[pytest]\n", "test_other.py": PYTEST} | {f"{k}.py": v for k, v in modules.items()}


@pytest.mark.parametrize(
    ("files", "changed", "expected"),
    [
        (python(core="", mid="import core", test_mid="import mid"), "core.py", ["pytest test_mid.py"]),
        (python(core="", test_patch="patch('core.x')"), "core.py", ["pytest test_patch.py"]),
        (python(tool="", test_cli="import subprocess"), "tool.py", ["pytest test_cli.py"]),
        (python(plug="", load="import_module(n)", test_load="import load"), "plug.py", ["pytest test_load.py"]),
        (
            python(test_b="import pkg.b") | {"pkg/__init__.py": "import pkg.a", "pkg/a.py": "", "pkg/b.py": ""},
            "pkg/a.py",
            ["pytest test_b.py"],
        ),
        (python(test_gone="import gone"), "gone.py", ["pytest test_gone.py"]),
        (python(core="") | {"a/conftest.py": "import core", "a/test_a.py": ""}, "core.py", ["pytest a/test_a.py"]),
        (JEST | {"timeout.js": "", "a.test.js": "require('./timeout')"}, "timeout.js", ["jest a.test.js"]),
        (JEST | {"setup.js": "", "a.test.js": ""}, "setup.js", ["jest"]),
        (python() | {"rates.csv": ""}, "rates.csv", ["pytest"]),
        (python() | {"README.md": ""}, "README.md", []),
        (
            GO | {"a/a.go": "", "b/b.go": 'import "m/a"', "b/b_test.go": "", "c/c_test.go": ""},
            "a/a.go",
            ["go test ./b"],
        ),
        (
            {"Cargo.toml": '[workspace]\nmembers=["*"]', "a/src/lib.rs": ""}
            | {f"{name}/Cargo.toml": f'[package]\nname="{name}"\n' for name in "ac"}
            | {"b/Cargo.toml": '[package]\nname="b"\n[dependencies]\na={path="../a"}'},
            "a/src/lib.rs",
            ["cargo test -p a -p b"],
        ),
    ],
)
def test_impact(jade, files, changed, expected):
    plan = jade(files).worktree.checking.test_scopes.reaching({changed: ()})

    assert [step.shown for step in plan.steps] == expected


@pytest.mark.parametrize(
    ("plugin", "expected"),
    [(SUREFIRE.replace("surefire", "failsafe"), {"ATest"}), (SUREFIRE, {"ATest", "AIT"})],
)
def test_impact_takes_mavens_integration_tests_only_if_surefire_does(jade, plugin, expected):
    tests = {f"src/test/java/{name}.java": f"class {name} {{ @Test A a; }}" for name in ("ATest", "AIT")}
    j = jade({"pom.xml": pom(plugin), "src/main/java/A.java": "class A {}", **tests})

    plan = j.worktree.checking.test_scopes.reaching({"src/main/java/A.java": ()})

    assert {path for path, _ in plan.reasons} == {f"src/test/java/{name}.java" for name in expected}


def test_a_changed_file_that_nothing_reaches_is_named(jade):
    j = jade(python(core="", lonely="", test_core="import core"))

    plan = j.worktree.checking.test_scopes.reaching({"core.py": (), "lonely.py": ()})

    assert plan.notes == ("no test is known to reach lonely.py",)


def test_tests_that_name_the_change_come_first(jade):
    j = jade(GO | {"half.go": "", "a_test.go": "", "z_test.go": "Half(1)"})

    assert j.worktree.checking.test_scopes.reaching({"half.go": ["Half"]}).reasons[0] == (
        "z_test.go",
        "names Half of half.go",
    )


def test_a_template_that_cannot_take_the_file_says_so(jade):
    j = jade({"a.lua": "", **areas({"path": ".", "testName": "echo {name}"})})

    assert "testName has no {file}" in j.call("run_tests", file="a.lua", test="one")


def test_the_changed_scope_stops_at_direct_users(jade):
    j = jade(python(core="", mid="import core", test_mid="import mid", test_core="import core"))
    j.write("core.py", "LIMIT = 1\n")

    assert j.worktree.checking.test_scopes.uncommitted(direct_only=True).label == "pytest test_core.py"
    assert j.worktree.checking.test_scopes.uncommitted(direct_only=False).label == "pytest test_core.py test_mid.py"
