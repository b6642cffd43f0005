"""The op `rewrite`, and the structural search that previews it."""

import json
import subprocess
import sys

CHECKS = "def check():\n    eq(load(1, 2), None)\n    eq(\n        rows[0],\n        None,\n    )\n    # eq(a, None)\n"
FIXED = "def check():\n    is_none(load(1, 2))\n    is_none(rows[0])\n    # eq(a, None)\n"


def rewrite(path=".", pattern="eq($X, None)", new="is_none($X)", **more):
    return {"op": "rewrite", "path": path, "pattern": pattern, "newText": new, **more}


def test_a_search_gives_whole_matches_and_no_comments(jade):
    j = jade({"a.py": CHECKS, "b.py": "eq(1, None); eq(2, None)\n", "notes.md": "eq(a, None)\n"})
    assert j.call("grep", query="eq($X, None)", structural=True).split("\n") == [
        "4 matches in 2 files · structural · ast-grep · complete",
        "a.py:2: eq(load(1, 2), None)",
        *("a.py:3:     eq(", "4:         rows[0],", "5:         None,", "6:     )"),
        "b.py:1: eq(1, None); eq(2, None)",
    ]
    assert "a.py::check" in j.call("grep", query="eq($X, None)", structural=True, show="symbols", path="a.py")
    assert "regex" in j.refusal("grep", query="eq($X)", structural=True, regex=True)


def test_files_keep_their_encodings_and_revert_restores_them(jade):
    forms = {
        "t/crlf.py": lambda text: text.replace("\n", "\r\n").encode(),
        "t/bom.py": lambda text: ("\ufeff'😀'\n" + text).encode(),
        "t/latin.py": lambda text: ("# coding: latin-1\n'é'\n" + text).encode("latin-1"),
        "t/stray.py": lambda text: "'ééé'  # ".encode() + b"\xff\n" + text.rstrip().encode(),
    }
    j = jade({name: form(CHECKS) for name, form in forms.items()} | {"c.py": CHECKS})
    before = j.files()
    assert "+    is_none(rows[0])" in j.call("apply", edits=[rewrite("t")], dryRun=True) and j.files() == before
    reply = j.call("apply", edits=[rewrite("t", count=8)])
    assert "rewrote 8 sites in 4 files, as at t/bom.py:3: is_none(load(1, 2))" in reply
    assert j.files() == before | {name: form(FIXED) for name, form in forms.items()}
    j.call("revert", checkpointId="r1")
    assert j.files() == before


def test_it_sees_the_steps_before_it(jade):
    j = jade({"t/a.txt": "one\n", "t/gone.txt": "one\n"})
    create, delete = {"op": "create", "path": "u/b.txt", "newText": "one\n"}, {"op": "delete", "path": "t/gone.txt"}
    first, second = rewrite(".", "one", "two", regex=True, count=2), rewrite("u", "two", "three", regex=True)
    j.call("apply", edits=[create, delete, first, second])
    assert j.files() == {"t/a.txt": b"two\n", "u/b.txt": b"three\n"}


def test_refusals_say_what_to_send(jade):
    j = jade({"a.py": CHECKS, "a.yaml": "eq: None\n"})
    broken = j.refusal("apply", edits=[rewrite(pattern="eq($X")])
    assert "does not parse as python" in broken and "f($X, $$$REST)" in broken
    assert "does not parse as python" in j.refusal("grep", query="absent($X", structural=True)
    assert "no match in 2 files" in j.refusal("apply", edits=[rewrite(pattern="eq($X, 1)")])
    assert "there are 2 sites, not 3" in j.refusal("apply", edits=[rewrite(count=3)])
    assert "no file to rewrite" in j.refusal("apply", edits=[rewrite(glob="*.go")])
    assert "there is no file" in j.refusal("apply", edits=[rewrite("b.py")])
    assert "no such group" in j.refusal("apply", edits=[rewrite(".", "(eq)", "$2", regex=True)])
    assert "Write $1" in j.refusal("apply", edits=[rewrite(".", "(eq)", r"\1", regex=True)])


def test_what_is_left_or_unread_is_named_at_its_new_line(jade):
    files = {
        "a.py": CHECKS + "eq(b,  # why\n   None)\n",
        "b.sql": "select eq(a, None);\n",
        "c.c": "#define NONE(a) eq(a, None)\n",
        "deep.py": "".join(f"{' ' * depth}if a:\n" for depth in range(300)) + " " * 300 + "eq(a, None)\n",
        "unrelated.sql": "select None, eq;\n",
    }
    reply = jade(files).call("apply", edits=[rewrite()])
    assert "not rewritten: a.py:5 (a comment would be lost)" in reply and "unrelated" not in reply
    for named in ("b.sql (no structural patterns", "c.c:1 (code that the grammar cannot read)", "deep.py (over the"):
        assert named in reply


def test_code_that_crashes_the_matcher_is_named_and_the_rest_is_searched(jade):
    deep = "(" * 100_000 + "x" + ")" * 100_000
    reply = jade({"a.js": f"f({deep}, {deep})\n", "b.js": "f(1, 1)\n"}).call("grep", query="f($X, $X)", structural=True)
    assert "may be incomplete\nb.js:1: f(1, 1)\nnot searched: a.js (the matcher crashed on it)" in reply


def test_a_notebook_stays_a_notebook(jade):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None, "source": ['eq("é", None)']}
    j = jade({"a.ipynb": json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)})
    j.call("apply", edits=[rewrite()])
    assert json.loads(j.read("a.ipynb"))["cells"] == [cell | {"source": ['is_none("é")']}]


def test_a_regular_expression_works_in_any_text(jade):
    j = jade({"a.md": "é since 1.4\r\nsince 1.5 \r\nend", "b.txt": "since 1.6\n", "c.md": b"since 1\0"})
    j.call("apply", edits=[rewrite(".", r"since (?P<v>\S+)\s*$", "from ${v}0 $1 $$ $x", regex=True, glob="*.md")])
    assert j.read("a.md") == "é from 1.40 1.4 $ $x\r\nfrom 1.50 1.5 $ $x\r\nend" and j.read("b.txt") == "since 1.6\n"
    j.call(
        "apply",
        edits=[rewrite("a.md", r"^é.*\n(\w+).*", "$1\nnew", regex=True), rewrite("b.txt", "^", "> ", regex=True)],
    )
    assert (j.read("a.md"), j.read("b.txt")) == ("from\r\nnew\r\nend", "> since 1.6\n")


def test_the_server_never_loads_the_matcher(jade):
    script = (
        "import sys, pathlib; from jade_mcp.tools.session import Session; s = Session(pathlib.Path(sys.argv[1]));"
        "print(s.call('grep', {'query': 'eq($$$)', 'structural': True}).text, 'ast_grep_py' in sys.modules); s.close()"
    )
    said = subprocess.run([sys.executable, "-c", script, jade({"a.py": CHECKS}).root], capture_output=True, text=True)
    assert said.stdout.startswith("2 matches") and said.stdout.endswith("False\n")
