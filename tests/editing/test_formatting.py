"""Against the real formatters. A stand-in program is used only to hang or to answer with rubbish."""

import pytest

from jade_mcp import limits
from jade_mcp.platform.process import Children
from tests.support import needs

GO = ({}, "a.go", "package a\n\nvar X = 1\n", "1", "f( 1,2 )", "package a\n\nvar X = f(1, 2)\n")
RUST = (
    {"Cargo.toml": '[package]\nname = "a"\nedition = "2021"\n'},
    "lib.rs",
    "async fn a() {\n    b(1);\n}\n",
    "1",
    " 1,2 ",
    "async fn a() {\n    b(1, 2);\n}\n",
)
PYTHON = ("a.py", "X = 1\n", "1", "max( 'a','b' )", 'X = max("a", "b")\n')
PRETTIER = ({".prettierrc": '{"singleQuote": true}'}, "a.js", "let x = 1;\n", "1", 'f( "a" )', "let x = f('a');\n")


@pytest.fixture(autouse=True)
def no_language_server(monkeypatch):
    monkeypatch.setattr(limits, "DIAGNOSTICS_WAIT_SECONDS", 0)
    monkeypatch.setattr(limits, "FORMATTER_SECONDS", 60)


@pytest.mark.parametrize(
    ("name", "case"),
    [
        pytest.param("gofmt", GO, marks=needs("gofmt")),
        pytest.param("rustfmt", RUST, marks=needs("rustfmt")),
        ("ruff", ({"ruff.toml": "[format]\n"}, *PYTHON)),
        ("black", ({"pyproject.toml": "[tool.black]\n"}, *PYTHON)),
        pytest.param("prettier", PRETTIER, marks=pytest.mark.conformance),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_clean_file_is_formatted_inside_the_edit(jade, name, case, ending):
    config, path, before, old, new, after = case
    project = jade({**config, path: before.replace("\n", ending)})
    reply = project.call("replace_text", path=path, oldText=old, newText=new)
    assert reply.startswith("r1 → r2") and f"formatted by {name}" in reply
    assert project.read(path) == after.replace("\n", ending)
    project.call("revert", checkpointId="r1")
    assert project.read(path) == before.replace("\n", ending)


@pytest.mark.parametrize(
    ("config", "before", "options"),
    [
        ({"ruff.toml": "[format]\n"}, "X = 1\nY=2\n", {}),
        ({"ruff.toml": "[format]\n"}, "X = 1\n", {"format": False}),
        ({}, "X = 1\n", {}),
    ],
    ids=["not clean before", "format off", "not configured"],
)
def test_when_nothing_is_formatted(jade, config, before, options):
    project = jade({**config, "a.py": before})
    project.call("apply", options, edits=[{"op": "replace_text", "path": "a.py", "oldText": "1", "newText": "[ 1 ]"}])
    assert project.read("a.py") == before.replace("1", "[ 1 ]")


def test_moving_an_untidy_file_does_not_format_it(jade):
    project = jade({"go.mod": "module a\n", "a.go": "package a\nvar X=1\n"})
    project.call("apply", edits=[{"op": "move", "path": "a.go", "to": "b.go"}])
    assert project.read("b.go") == "package a\nvar X=1\n"


def test_a_formatter_that_rejects_the_code_does_not_cost_the_edit(jade):
    project = jade({"ruff.toml": "[format]\n", "a.py": "X = 1\n"})
    assert "not formatted: ruff failed" in project.call("replace_text", path="a.py", oldText="1", newText="(")
    assert project.read("a.py") == "X = (\n"


@pytest.mark.parametrize(
    ("script", "said"),
    [("sleep 300", "did not finish"), ("true", "something other"), ("echo update available", "something other")],
)
def test_a_formatter_that_misbehaves_does_not_cost_the_edit(jade, monkeypatch, script, said):
    if "sleep" in script:
        monkeypatch.setattr(limits, "FORMATTER_SECONDS", 1)
    project = jade({".prettierrc": "{}", "a.js": "let x = 1;\n"})
    project.write("node_modules/.bin/prettier", f"#!/bin/sh\n{script}\n")
    (project.root / "node_modules/.bin/prettier").chmod(0o755)
    assert said in project.call("replace_text", path="a.js", oldText="1", newText="2")
    assert project.read("a.js") == "let x = 2;\n"


def test_the_op_formats_an_untidy_file_after_the_other_steps(jade):
    project = jade({"ruff.toml": "[format]\n", "a.py": "X=1\r\nY=2\r\n"})
    edits = [
        {"op": "format", "path": "a.py"},
        {"op": "replace_text", "path": "a.py", "oldText": "Y=2", "newText": "Y=3"},
    ]
    assert "formatted the file by ruff" in project.call("apply", edits=edits)
    assert project.read("a.py") == "X = 1\r\nY = 3\r\n"
    assert project.call("apply", edits=edits[:1]) == "no change · still r2\na.py is as ruff would have it"
    project.call("revert", checkpointId="r1")
    assert project.read("a.py") == "X=1\r\nY=2\r\n"


def test_the_op_names_what_it_could_not_format_in_a_folder(jade):
    files = {"p/a.py": "X=1\n", "p/b.py": "X = 1\n", "p/bad.py": "def (\n", "p/vendor/c.py": "X=1\n", "p/d.txt": "d\n"}
    project = jade({"ruff.toml": "[format]\n", **files})
    reply = project.call("apply", edits=[{"op": "format", "path": "p"}])
    assert "by ruff: 1 of 2 files changed" in reply and "not formatted: p/bad.py (ruff failed" in reply
    assert project.git("status", "--short") == " M p/a.py\n"
    assert "ruff failed" in project.refusal("apply", edits=[{"op": "format", "path": "p/bad.py"}])
    assert "no formatter for p/d.txt" in project.refusal("apply", edits=[{"op": "format", "path": "p/d.txt"}])


def test_what_prettier_ignores_has_no_formatter(jade):
    project = jade({".prettierrc": "{}", ".prettierignore": "gen/\n", "src/gen/a.js": "x", "src/a.js": "x"})
    formatters = project.worktree.editing.formatters
    assert formatters.describe("src/a.js").startswith("prettier") and not formatters.describe("src/gen/a.js")


BLACK = {"pyproject.toml": "[tool.black]\n"}
LONG = "\n\n".join(f"def f{number}(x):\n    return x + {number}\n" for number in range(60))


def test_black_stays_loaded_and_still_reads_its_config_afresh(jade, monkeypatch):
    project, started, start = jade({**BLACK, "a.py": "X = 1\nY = 2\nZ = 3\n"}), [], Children.start
    monkeypatch.setattr(Children, "start", lambda *given, **more: started.append(given[1]) or start(*given, **more))
    project.call("replace_text", path="a.py", oldText="1", newText="[ 'a' ]")
    (project.root / "pyproject.toml").write_text("[tool.black]\nskip-string-normalization = true\n")
    project.call("replace_text", path="a.py", oldText="2", newText="[ 'b' ]")
    assert "black failed: error: cannot" in project.call("replace_text", path="a.py", oldText="3", newText="(")
    assert project.read("a.py") == "X = [\"a\"]\nY = ['b']\nZ = (\n"
    assert sum(str(word).endswith(("/black", "black.py")) for command in started for word in command) == 1


def test_a_long_file_is_formatted_only_where_it_was_clean(jade):
    project = jade({**BLACK, "clean.py": LONG, "messy.py": LONG.replace("x + 10", "x+10")})
    for path in ("clean.py", "messy.py"):
        assert "formatted" not in project.call("replace_text", path=path, oldText="x + 31", newText="x - 31")
        project.call("replace_text", path=path, oldText="x + 40", newText="x-40")
    assert project.read("clean.py") == LONG.replace("x + 31", "x - 31").replace("x + 40", "x - 40")
    assert "x-40" in project.read("messy.py") and "x+10" in project.read("messy.py")


@pytest.mark.parametrize("folders", [".", "src:", "{root}/web"])
def test_the_projects_modules_cannot_stand_in_for_the_formatters(jade, monkeypatch, folders):
    project = jade({**BLACK, "web/a.py": "X = 1\n", "web/inspect.py": "raise SystemError\n"})
    monkeypatch.setenv("PYTHONPATH", folders.format(root=project.root))
    assert "formatted by black" in project.call("replace_text", path="web/a.py", oldText="1", newText="[ 1 ]")


def test_an_edit_of_several_files_names_those_that_it_left_unformatted(jade):
    project = jade({"ruff.toml": "[format]\n", "a.py": "X = 1\n", "b.py": "X = 1\n"})
    edits = [{"op": "insert", "path": "a.py", "newText": "Y=2"}, {"op": "insert", "path": "b.py", "newText": "("}]
    assert "not formatted: b.py (ruff failed" in project.call("apply", edits=edits)
    assert project.read("a.py") == "X = 1\nY = 2\n"
