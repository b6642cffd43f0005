import json

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jade_mcp.syntax.problems import syntax_problems
from jade_mcp.workspace.source import Source

PICTURE = {
    "output_type": "display_data",
    "metadata": {},
    "data": {"image/png": "iVBORw0KGgo", "text/plain": ["<Figure>"]},
}
CALC = {"pyproject.toml": "", "calc.py": "def half(x: int) -> float:\n    return x / 2\n"}
STYLES = {
    "jupyter": lambda data: json.dumps(data, indent=1, ensure_ascii=False, sort_keys=True) + "\n",
    "escaped": lambda data: json.dumps(data, indent=2, sort_keys=True),
    "tabs and crlf": lambda data: json.dumps(data, indent="\t", ensure_ascii=False, sort_keys=True).replace(
        "\n", "\r\n"
    ),
    "one line": lambda data: json.dumps(data, separators=(",", ":"), ensure_ascii=False, sort_keys=True),
    "one spaced line": lambda data: json.dumps(data, ensure_ascii=False, sort_keys=True),
    "bom": lambda data: "\ufeff" + json.dumps(data, indent=4, ensure_ascii=False, sort_keys=True),
}


def cell(number, source, as_list=True):
    kind = "markdown" if source.startswith("# ") else "code"
    fields = {
        "cell_type": kind,
        "id": f"c{number}",
        "metadata": {},
        "source": source.splitlines(True) if as_list else source,
    }
    outputs = [{"output_type": "stream", "name": "stdout", "text": [f"printed {number}\n"]}, PICTURE]
    return fields | ({"execution_count": number, "outputs": outputs} if kind == "code" else {})


def notebook(*sources, as_list=True, style="jupyter", language="python"):
    cells = [cell(number, source, as_list) for number, source in enumerate(sources)]
    metadata = {"kernelspec": {"name": "k", "display_name": "Kernel é", "language": language}}
    return STYLES[style]({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})


def cells_of(project, path="n.ipynb"):
    data = json.loads(project.bytes(path))
    nbformat.validate(data)
    return [(each["id"], "".join(each["source"]), len(each.get("outputs", ()))) for each in data["cells"]]


def test_it_is_read_as_cells_and_its_outputs_only_when_asked(jade):
    project = jade({"n.ipynb": notebook("# Title\nWords", 'def f():\n    return "é"', "f()")})
    head, _, body = project.call("read_range", path="n.ipynb").partition("\n")
    assert "mode=outputs" in head
    assert (
        body.strip() == '# %% [markdown]\n# Title\nWords\n# %% [python]\ndef f():\n    return "é"\n# %% [python]\nf()'
    )
    shown = project.call("read_range", path="n.ipynb", lines="8", mode="outputs")
    assert "printed 2" in shown and "printed 1" not in shown and "[image/png]" in shown and "iVBOR" not in shown
    assert 'def f():\n    return "é"' in project.call("find", query="f")
    assert "n.ipynb:6" in project.call("grep", query='return "é"')
    assert "n.ipynb" not in project.call("grep", query="printed")


@pytest.mark.parametrize("as_list", [True, False])
@pytest.mark.parametrize("style", STYLES)
def test_an_edit_is_written_as_the_file_was(jade, style, as_list):
    project = jade({"n.ipynb": notebook("# Über", "a = 1\nrows = 3\nb = 2", "", as_list=as_list, style=style)})
    new = 'unit = "kg\\t é 😀"\nrows = 4'
    edits = [
        {"op": "replace_text", "path": "n.ipynb", "oldText": "rows = 3", "newText": new},
        {"op": "insert", "path": "n.ipynb", "newText": "c = 3\nd = 4"},
    ]
    project.call("apply", edits=edits)
    assert project.read("n.ipynb") == notebook(
        "# Über", f"a = 1\n{new}\nb = 2", "c = 3\nd = 4", as_list=as_list, style=style
    )


def test_unusual_escapes_and_entries_keep_their_bytes():
    stored = notebook("x").replace('"x"', r'"a = 1\nb = 1 \u003c 2\n", "c = \"\/\"\n", "d = 1 \u003c 2"')
    source = Source.from_bytes("n.ipynb", stored.encode())
    assert source.with_text(source.text.replace("d =", "e =")).data.decode() == stored.replace("d =", "e =")


SOURCES = st.lists(st.sampled_from(["a", "\n", "\r\n", '"', "\\", "é", "\u2028", "# %%", " ", " [raw]", "%%bash"])).map(
    "".join
)


@given(st.lists(SOURCES, max_size=4), st.lists(SOURCES, max_size=4), st.sampled_from(list(STYLES)), st.booleans())
def test_any_cells_can_be_written_over_any_others(old, new, style, as_list):
    before, wanted = (
        Source.from_bytes("n.ipynb", notebook(*each, as_list=as_list, style=style).encode()) for each in (old, new)
    )
    assert before.with_text(before.text).data == before.data
    written = json.loads(before.with_text(wanted.text).data)
    nbformat.validate(written)
    assert ["".join(each["source"]) for each in written["cells"]] == new


def test_cells_are_added_moved_split_and_removed_with_their_own_outputs(jade):
    project = jade({"n.ipynb": notebook("a = 1", "b = 2\nc = 3\nd = 4", "e = 5")})
    project.call("insert", path="n.ipynb", anchor="b = 2", text="# %% [markdown]\nNote\n# %%")
    assert [each[1:] for each in cells_of(project)] == [
        ("a = 1", 2),
        ("b = 2", 0),
        ("Note", 0),
        ("c = 3\nd = 4", 2),
        ("e = 5", 2),
    ]
    said = project.call("replace_file", path="n.ipynb", content="# %% [python]\ne = 5\n# %% [python]\na = 1\n")
    assert cells_of(project) == [("c2", "e = 5", 2), ("c0", "a = 1", 2)]
    assert "dropped the outputs of 1 removed cell" in said


def test_symbols_are_edited_among_magics(jade):
    first = "%matplotlib inline\nfiles = !ls\ndef f():\n    !echo it's\n    return (1\n        % 2)"
    project = jade({"n.ipynb": notebook(first, "# def g(): prose", "def g():\n    !ls \\\n  -l", "%%bash\nf() { :; }")})
    assert "3 declarations" in (listed := project.call("outline", path="n.ipynb")) and "parse errors" not in listed
    project.call("replace_symbol", symbolId="n.ipynb::f", newCode='def f():\n    %time x = "a"\n    return 2')
    project.call("delete_symbol", symbolId="n.ipynb::g")
    assert "syntax error" in project.refusal("replace_symbol", symbolId="n.ipynb::f", newCode="def f(:\n    pass")
    sources = [source for _, source, _ in cells_of(project)]
    assert sources == [
        '%matplotlib inline\nfiles = !ls\ndef f():\n    %time x = "a"\n    return 2',
        "# def g(): prose",
        "",
        "%%bash\nf() { :; }",
    ]


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("pip install x\nlen?\n%%time\nawait f()", []),
        ("  a = 1\n  b = 2", []),
        ("if a:\n    !rm -r \\\n  x\nb = 1", []),
        ('s = """\n%s\n!"""\nt = (a\n!= b)', []),
        ("a = 1\nb = (", [5]),
    ],
)
def test_syntax_is_that_of_ipython(source, lines):
    text = Source.from_bytes("n.ipynb", notebook("x = 1", source).encode()).text
    assert [each.line for each in syntax_problems("n.ipynb", text)] == lines


def test_json_can_still_be_sent_but_never_broken(jade):
    project = jade({"n.ipynb": notebook("a = 1")})
    project.call("replace_text", path="n.ipynb", oldText='"name": "k"', newText='"name": "other"')
    assert json.loads(project.read("n.ipynb"))["metadata"]["kernelspec"]["name"] == "other"
    assert "no longer be valid" in project.refusal(
        "replace_text", path="n.ipynb", oldText='"a = 1"', newText='"a = "1"'
    )
    assert "is not in" in project.refusal("replace_text", path="n.ipynb", oldText="printed 0", newText="x")
    project.call("replace_file", path="n.ipynb", content=notebook("b = 2"))
    assert project.read("n.ipynb") == notebook("b = 2")
    project.refusal("replace_file", path="n.ipynb", content=notebook("b = 2")[:-9])
    project.refusal("create_file", path="m.ipynb", content=notebook("b = 2")[:-9])


def test_a_new_notebook_is_made_from_cells(jade):
    project = jade({})
    project.call("create_file", path="n.ipynb", content="# %% [markdown]\nHi\n# %% [python]\na = 1\n")
    assert [source for _, source, _ in cells_of(project)] == ["Hi", "a = 1"]


def test_a_damaged_notebook_is_shown_as_stored_and_can_be_mended(jade):
    project = jade({"n.ipynb": notebook("a = 1").replace('"cells"', '<<<<<<< HEAD\n"cells"')})
    assert "1 error" in project.call("diagnostics", path="n.ipynb")
    project.call("replace_text", path="n.ipynb", oldText="<<<<<<< HEAD\n", newText="")
    assert project.read("n.ipynb") == notebook("a = 1")


def test_cells_in_another_language_are_edited_but_not_vouched_for(jade):
    project = jade({"n.ipynb": notebook("a <- 1", language="R")})
    said = project.call("replace_text", path="n.ipynb", oldText="1", newText="c(1, 2)")
    assert "not checked" in said and "new error" not in said
    assert cells_of(project) == [("c0", "a <- c(1, 2)", 2)]


SCRIPT = "#!/usr/bin/env python3\nfrom calc import half\n\nprint(half(2))\n"
USERS = {
    **CALC,
    "bin/report": SCRIPT,
    "n.ipynb": notebook("from calc import half", "# half", "%time y = half(4)\ndisplay(y)"),
}


def test_broken_callers_are_reported_in_notebooks_and_scripts(jade):
    project = jade(USERS)
    assert "no problems" in project.call("diagnostics", path="n.ipynb")
    said = project.call("replace_text", path="calc.py", oldText="x: int", newText="x: int, digits: int")
    assert "2 new errors" in said and "bin/report:4" in said and "n.ipynb:6" in said


def test_their_own_edits_get_type_errors(jade):
    project = jade(USERS)
    assert "n.ipynb:6: Argument" in project.call("replace_text", path="n.ipynb", oldText="half(4)", newText='half("4")')
    assert "bin/report:4: Argument" in project.call("replace_text", path="bin/report", oldText="(2)", newText='("2")')
    assert "fresh:4: Argument" in project.call("create_file", path="fresh", content=SCRIPT.replace("2", "''"))


def test_references_renames_and_moves_reach_them(jade):
    project = jade(USERS)
    uses = project.call("references", path="calc.py", symbolName="half")
    assert uses.startswith("4 uses") and "n.ipynb:6" in uses and "bin/report:4" in uses
    assert "n.ipynb" in project.call("trace", path="calc.py")
    project.call("rename", path="calc.py", symbolName="half", newName="halve")
    project.call("apply", edits=[{"op": "move", "path": "calc.py", "to": "maths.py"}])
    assert project.read("n.ipynb") == notebook("from maths import halve", "# half", "%time y = halve(4)\ndisplay(y)")
    assert project.read("bin/report") == SCRIPT.replace("half", "halve").replace("calc", "maths")


def test_history_follows_the_symbol_and_not_its_line_numbers(jade):
    project = jade({"n.ipynb": notebook("a = 1", "def f():\n    return 1\nb = 1")})
    for subject, sources in (
        ("Body", ("a = 1", "def f():\n    return 2\nb = 1")),
        ("Beside", ("a = 2", "def f():\n    return 2\nb = 2")),
    ):
        project.write("n.ipynb", notebook(*sources))
        project.git("commit", "-qam", subject)
    said = project.call("history", symbolId="n.ipynb::f")
    assert "Body" in said and "Beside" not in said
    assert "notebook: 1 file · tree-sitter · pyrefly" in project.call("capabilities")
