"""What a move does in any language. Each language's own forms are in tests/languages."""

import pytest

from jade_mcp import limits
from tests.support.moving import move

FILES = {"shop/__init__.py": "", "shop/tax.py": "RATE = 1\n", "main.py": "from shop.tax import RATE\n"}


def step(path, to, **more):
    return {"op": "move", "path": path, "to": to, **more}


def test_a_breaking_move_is_refused_unless_later_edits_may_mend_it(jade):
    project, breaking = jade(FILES), step("shop/tax.py", "shop/sales-tax.py")
    assert "main.py:1: " in project.refusal("apply", edits=[breaking])
    mend = {"op": "replace_text", "path": "main.py", "oldText": "from shop.tax import RATE", "newText": "RATE = 1"}
    project.call("apply", edits=[breaking, mend])
    assert project.read("shop/sales-tax.py") == FILES["shop/tax.py"]


def test_a_move_sees_earlier_edits_and_yields_to_later_ones(jade):
    project = jade(FILES)
    edits = [
        {"op": "create", "path": "late.py", "newText": "import shop.tax as t\n"},
        step("shop/tax.py", "shop/money/tax.py"),
        {"op": "create", "path": "shop/money/__init__.py", "newText": "# mine\n"},
    ]
    before = project.files()
    project.call("apply", edits=edits, dryRun=True)
    assert project.files() == before
    assert "no new errors" in project.call("apply", edits=edits)
    assert project.read("late.py") == "import shop.money.tax as t\n"
    assert project.read("shop/money/__init__.py") == "# mine\n"


def test_bad_places_are_refused(jade):
    project = jade(FILES)
    assert "into itself" in project.refusal("apply", edits=[step("shop", "shop/inner")])
    assert "into itself" in project.refusal("apply", edits=[step(".", "inner")])
    assert "exists" in project.refusal("apply", edits=[step("shop/tax.py", "main.py")])
    assert "exists" in project.refusal("apply", edits=[step("shop/tax.py", "shop/tax.py")])
    assert "folder" in project.refusal("apply", edits=[step("shop/tax.py", "lib/")])
    assert "tox.py" in project.refusal("apply", edits=[step("shop/tox.py", "levy.py")])


def test_a_folder_leaves_ignored_files_and_says_so(jade):
    project = jade({".gitignore": "*.log\n", "art/a.png": b"\0png", "art/b.log": "kept\n"})
    moved, _ = move(project, ("art", "pictures"))
    assert project.bytes("pictures/a.png") == b"\0png" and project.read("art/b.log") == "kept\n"
    assert moved.notes == ["files that git ignores stay in art, such as art/b.log"]


def test_a_language_with_no_rules_has_its_broken_imports_named(jade):
    project = jade({"lib.sh": "one() { :; }\n", "run.sh": "#!/bin/sh\n. ./lib.sh\n"})
    assert "left broken:\nrun.sh:2: no longer leads to bin/lib.sh" in project.call(
        "apply", edits=[step("lib.sh", "bin/lib.sh")]
    )


def test_a_file_that_could_not_be_read_is_named(jade):
    project = jade({**FILES, "huge.py": "import shop.tax\n" + "#" * limits.FILE_BYTES})
    assert "huge.py (too big)" in move(project, ("shop/tax.py", "shop/levy.py"))[1]


@pytest.mark.parametrize(
    ("path", "holder", "text"),
    [
        ("web/page.txt", "web/web.go", "package web\n\n//go:embed page.txt\nvar page string\n"),
        ("shop/tax.py", "docs/guide.rst", ">>> from shop.tax import RATE\n"),
        (".env", "Makefile", "include .env\n"),
        ("shop/rates.json", "shop/load.py", 'FILE = HERE / "rates.json"\n'),
        ("art/logo.png", "src/lib.rs", 'const LOGO: &[u8] = include_bytes!("../art/logo.png");\n'),
    ],
)
def test_what_a_tool_reads_as_a_path_is_listed(jade, path, holder, text):
    project = jade({**FILES, path: "RATE = 1\n", holder: text})
    assert [each.path for each in move(project, (path, "shop/other.py"))[0].strings] == [holder]
