import pytest

from jade_mcp import limits

FILES = {
    "src/brew.py": "def steep(leaves):\n    return leaves[0]\n",
    "src/pour.ts": "export const Steep = 1;\n",
    "docs/tea.md": "steep it\nthen sip\n",
    "logo.png": b"\0steep",
    ".gitignore": "build/\n",
    "build/out.py": "steep\n",
}


def places(reply):
    return [":".join(line.split(":")[:2]) for line in reply.split("\n")[1:] if line.count(":") >= 2]


def test_matches_and_total(jade):
    assert jade(FILES).call("grep", query="steep") == (
        "2 matches in 2 files · exact · text · complete\ndocs/tea.md:1: steep it\nsrc/brew.py:1: def steep(leaves):"
    )


def test_an_empty_answer_counts_the_files(jade):
    assert jade(FILES).call("grep", query="coffee").startswith("no matches in 4 files")


def test_narrowing(jade):
    j = jade(FILES)
    for arguments, expected in [
        ({"path": "src"}, ["src/brew.py:1", "src/pour.ts:1"]),
        ({"glob": "*.{ts,md}"}, ["docs/tea.md:1", "src/pour.ts:1"]),
        ({"glob": "src/**/*.py, *.md"}, ["docs/tea.md:1", "src/brew.py:1"]),
        ({"glob": "!src"}, ["docs/tea.md:1"]),
        ({"exclude": "rc/"}, ["docs/tea.md:1"]),
        ({"exclude": "*.py,*.md"}, ["src/pour.ts:1"]),
        ({"path": "build/out.py"}, ["build/out.py:1"]),
    ]:
        assert places(j.call("grep", query="steep", ignoreCase=True, **arguments)) == expected, arguments
    assert "did you mean src?" in j.refusal("grep", query="steep", path="srcs")


@pytest.mark.parametrize(
    ("query", "regex", "remark"),
    [("sip|pour", False, "as a pattern"), (r"sip\|nope", True, "as a pattern"), ("leaves[0", True, "as literal")],
)
def test_the_other_reading_is_tried_and_announced(jade, query, regex, remark):
    reply = jade(FILES).call("grep", query=query, regex=regex)
    assert reply.startswith("1 match in") and remark in reply


def test_bad_queries(jade):
    j = jade(FILES)
    assert "not a valid RE2 pattern" in j.refusal("grep", query="(?<=x)y", regex=True)
    assert "line break" in j.refusal("grep", query="\n")
    assert "empty" in j.refusal("grep", query="")
    assert "limit is 10" in j.refusal("grep", queries=list("abcdefghijk"))
    assert "glob" in j.refusal("grep", query="a", glob="*.{py")


def test_no_match_crosses_a_line_or_a_file(jade):
    j = jade({"a.txt": "x\r\ny", "b.txt": "z\n\n"})
    for pattern in (r"x\s+y", r"y\s*z", r"(?s)x.+y"):
        assert j.call("grep", query=pattern, regex=True).startswith("no matches")
    assert places(j.call("grep", query=r"\A.$", regex=True)) == ["a.txt:1", "a.txt:2", "b.txt:1"]
    assert places(j.call("grep", query="^$", regex=True)) == ["b.txt:2"]


def test_context_shows_each_line_once(jade):
    reply = jade({"a.txt": "1\nhit\n3\nhit\n5\n6\n7\nhit\n"}).call("grep", query="hit", context=1)
    assert reply.split("\n")[1:] == [
        *("a.txt-1- 1", "a.txt:2: hit", "3- 3", "a.txt:4: hit", "5- 5"),
        *("a.txt-7- 7", "a.txt:8: hit"),
    ]


def test_a_long_line_is_clipped_around_the_match(jade):
    line = jade({"a.txt": "é" * 9000 + "pin" + "b" * 9000}).call("grep", query="pin").split("\n")[1]
    assert line.startswith("a.txt:1: …é") and line.endswith("b…") and "épinb" in line and len(line) < 220


def test_a_cut_reply_has_the_true_total_and_source_first(jade):
    j = jade({"README.md": "hay hay\n" * 3000, "z.py": "hay = 1\n"})
    reply = j.call("grep", query="hay", budget=100)
    assert reply.startswith("3,001 matches in 2 files · exact · text · cut\nz.py:1:")
    assert len(reply.encode()) <= 400 and "of 3,001 matches · continue=" in reply


def test_no_query_crowds_out_another(jade):
    reply = jade({"a.txt": "common\n" * 90 + "common rare\n"}).call("grep", queries=["common", "rare"], limit=4)
    assert reply.startswith("91 matches in 1 file (common: 91, rare: 1)") and "a.txt:91:" in reply


def test_context_on_one_side(jade):
    j = jade({"a.txt": "1\n2\nhit\n4\n5\n"})
    assert j.call("grep", query="hit", after=1).split("\n")[1:] == ["a.txt:3: hit", "4- 4"]
    assert j.call("grep", query="hit", context=2, after=0).split("\n")[1:] == ["a.txt-1- 1", "2- 2", "a.txt:3: hit"]


def test_a_pattern_that_names_a_line_break_spans_lines_but_not_files(jade):
    j = jade({"a.py": "f(\r\n    1)\r\nf(\r\n", "b.py": "  1)\nx  \n y\n"})
    for arguments in ({"query": r"f\(\n\s+1", "regex": True}, {"query": "f(\n    1"}):
        assert j.call("grep", arguments).split("\n") == [
            *("1 match in 1 file · exact · text · complete", "a.py:1: f(", "2:     1)")
        ]
    assert places(j.call("grep", query=r"\(\n", regex=True)) == ["a.py:1", "a.py:3"]
    for within_a_line in (r"x\s+y[^\n]*", r"x\s+y|\\n"):
        assert j.call("grep", query=within_a_line, regex=True).startswith("no matches")
    assert j.call("grep", queries=[r"f\(\n\s+1", r"x\s+y", "y"], regex=True).startswith("2 matches in 2 files")


def test_show_files(jade):
    reply = jade({"a.md": "x\n", "b.py": "x\nx\n"}).call("grep", query="x", show="files")
    assert reply.split("\n") == ["3 matches in 2 files · exact · text · complete", "b.py: 2", "a.md: 1"]


def test_show_symbols_gives_each_holder_once(jade):
    code = "import tea\n\n\ndef pour():\n    def inner():\n        return tea\n    return tea\n\n\ndef rest(): ...\n"
    j = jade({"a.py": code, "a.md": "# Top\n\n## Tea\n\nMore tea.\n\n## Cake\n"})
    assert j.call("grep", query="tea", show="symbols").split("\n")[1:] == [
        *("a.py:1: import tea", "a.py::pour · lines 4-7", *code.split("\n")[3:7]),
        *("a.md::Top.Tea · lines 3-5", "## Tea", "", "More tea."),
    ]


def test_show_symbols_cuts_a_long_one_around_its_matches(jade):
    filler = "".join(f"        rows.append({n})\n" for n in range(80))
    j = jade({"a.py": f"def long(rows):\n    if rows:\n{filler}        needle()\n{filler}"})
    assert j.call("grep", query="needle", show="symbols").split("\n")[1:] == [
        *("a.py::long · lines 1-163", "def long(rows):", "    if rows:", "        ⋯ 3-80"),
        *(f"        {call}" for call in ("rows.append(78)", "rows.append(79)", "needle()", "rows.append(0)")),
        *("        rows.append(1)", "        ⋯ 86-163"),
    ]


def test_brackets_in_a_glob_mean_a_folder_that_has_them(jade):
    paths = ["app/[id]/a.tsx", "app/[id]/b.jsx", "app/d/a.tsx", "app/d/a.css", "app/[[...all]]/a.tsx", "[jt]/a.md"]
    j = jade(dict.fromkeys(paths, "x\n"))
    for arguments, expected in [
        ({"glob": "app/[id]/*.tsx"}, paths[:1]),
        ({"glob": "**/[id]/*.[jt]sx"}, paths[:2]),
        ({"glob": "app/[id]/*.css"}, []),
        ({"glob": "app/[[...all]]/*"}, paths[4:5]),
        ({"glob": "app/[cd]/*.tsx"}, paths[2:3]),
        ({"glob": "a.tsx", "exclude": "app/[id]/*"}, [paths[4], paths[2]]),
    ]:
        assert places(j.call("grep", query="x", **arguments)) == [f"{path}:1" for path in expected], arguments


def test_files_that_could_not_be_searched_are_named(jade, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    j = jade({"src/a.py": "pin\n", "src/big.sql": "pin\n" * 300, "far/b.py": "pin\n"})
    j.git("sparse-checkout", "set", "src")
    reply = j.call("grep", query="pin")
    assert reply.startswith("1 match in 1 file · exact · text · may be incomplete\n")
    assert "src/big.sql (too big)" in reply and "(outside the sparse checkout)" in reply
    assert "may be incomplete" in j.call("grep", query="absent", glob="*.sql", show="files")
    assert j.call("grep", query="pin", path="src", glob="*.py").endswith("complete\nsrc/a.py:1: pin")


def test_show_symbols_folds_no_more_than_the_budget_asks(jade):
    body = "    rows.append(0)\n" * 50
    j = jade({"a.py": "".join(f"def f{n}(rows):\n{body}    needle()\n{body}\n" for n in range(5))})
    assert "⋯" not in j.call("grep", query="needle", show="symbols")
    tight = j.call("grep", query="needle", show="symbols", budget=1800)
    assert tight.count("    needle()") == 5 and tight.count("⋯") == 4


def test_a_loose_line_that_two_queries_match_comes_once(jade):
    j = jade({"test_a.py": "from a import one, two\n"})
    assert j.call("grep", queries=["one", "two"], show="symbols").count("from a import") == 1
