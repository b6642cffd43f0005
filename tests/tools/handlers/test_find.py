import pytest

KILN = """class Kiln:
    @property
    def heat(self):
        return 900

    def fire(self, pots):
        return len(pots)


def fire_all():
    return "every"
"""
FILES = {"kiln.py": KILN, "tests/test_kiln.py": "def fire():\n    return 'fake'\n"}


def test_one_declaration(jade):
    assert jade(FILES).call("find", query="heat") == (
        "kiln.py::Kiln.heat · lines 2-4 · structural · tree-sitter · complete\n"
        "    @property\n    def heat(self):\n        return 900"
    )


def test_every_way_to_name_it(jade):
    j = jade(FILES)
    for query in ("Kiln.fire", "Kiln::fire", "kiln.py::fire", "kiln.py::Kiln.fire@7", "kiln.Kiln.fire", "Kiln.fire(p)"):
        assert j.call("find", query=query).startswith("kiln.py::Kiln.fire · lines 6-7"), query


def test_source_comes_before_tests(jade):
    reply = jade(FILES).call("find", query="fire", limit=1)
    assert "len(pots)" in reply and "fake" not in reply and "1 of 2 declarations · continue=" in reply


@pytest.mark.parametrize(
    ("query", "fit"), [("FIRE_ALL", "ignoring case"), ("re_al", "as a substring"), ("fire_alll", "as a near name")]
)
def test_a_looser_fit_is_announced(jade, query, fit):
    reply = jade(FILES).call("find", query=query)
    assert reply.startswith(f"no exact {query}; matched {fit}") and '"every"' in reply


def test_narrowing(jade):
    j = jade(FILES)
    assert "len(pots)" not in j.call("find", query="fire", path="tests")
    assert "fake" not in j.call("find", query="fire", kind="method")
    assert "no class fire_all; it is declared as function" in j.call("find", query="fire_all", kind="class")
    assert j.call("find", query="Kiln", maxLines=1).endswith(
        "line 1 of 1-7 · structural · tree-sitter · complete\nclass Kiln:"
    )


def test_a_miss_is_an_answer(jade):
    assert jade(FILES).call("find", query="pots").startswith("no declaration of pots; the word occurs in kiln.py")


def test_outside_changes_are_seen_at_once(jade):
    j = jade(FILES)
    j.call("find", query="heat")
    j.write({"kiln.py": None, "new/glaze.py": "def glaze():\n    return 41\n"})
    assert "return 41" in j.call("find", query="glaze")
    assert j.call("find", query="heat").startswith("no declaration")


def test_a_guess_says_so(jade):
    reply = jade({"api.proto": "message Order {\n  int32 id = 1;\n}\n"}).call("find", query="Order")
    assert "text fallback" in reply and "int32 id" in reply


SEEN_FROM = {
    "typescript": (
        {
            "ui/draw.ts": "export function paint() {\n  return 'right';\n}\n",
            "ui/index.ts": "export { paint as render } from './draw.js';\n",
            "all.ts": "export * from './ui';\n",
            "old.ts": "export function render() {\n  return 'wrong';\n}\n",
            "main.ts": "import { render } from './all';\n",
        },
        "main.ts",
    ),
    "default export": (
        {
            "a.js": "export default function anything() {\n  return 'right';\n}\n",
            "b.js": "function render() {\n  return 'wrong';\n}\n",
            "main.js": "import render from './a';\n",
        },
        "main.js",
    ),
    "python, by line": (
        {
            "ui/__init__.py": "from .draw import *\n",
            "ui/draw.py": "def render():\n    return 'right'\n",
            "old.py": "def render():\n    return 'wrong'\n",
            "main.py": "import old, ui\nold.render()\nui.render()\n",
        },
        "main.py:3",
    ),
    "go": (
        {
            "go.mod": "module example.test/m\n",
            "ui/a.go": "package ui\n",
            "ui/b.go": 'package ui\n\nfunc render() string { return "right" }\n',
            "old/b.go": 'package old\n\nfunc render() string { return "wrong" }\n',
        },
        "ui/a.go",
    ),
    "rust": (
        {
            "Cargo.toml": '[package]\nname = "m"\n',
            "src/lib.rs": "mod app;\nmod old;\nmod ui;\npub use ui::render;\n",
            "src/ui.rs": 'pub fn render() { "right"; }\n',
            "src/old.rs": 'pub fn render() { "wrong"; }\n',
            "src/app.rs": "use crate::render;\n",
        },
        "src/app.rs",
    ),
    "java": (
        {
            "ui/Draw.java": 'package ui;\nclass Draw { static String render() { return "right"; } }\n',
            "old/Draw.java": 'package old;\nclass Draw { static String render() { return "wrong"; } }\n',
            "App.java": "import ui.*;\nclass App { String s = Draw.render(); }\n",
        },
        "App.java",
    ),
}


@pytest.mark.parametrize("case", SEEN_FROM)
def test_a_name_as_one_file_sees_it(jade, case):
    files, place = SEEN_FROM[case]
    reply = jade(files).call("find", {"query": "render", "from": place})
    assert "right" in reply and "wrong" not in reply


def test_a_name_that_cannot_be_followed_says_so(jade):
    j = jade({"a.py": "from b import *\n", "b.py": "from a import *\n", "c.py": "def lost():\n    pass\n"})
    assert "matched by name" in j.call("find", {"query": "lost", "from": "a.py"})


def test_a_doc_comment_does_not_use_up_max_lines(jade):
    j = jade({"a.rs": "/// One.\n/// Two.\nfn glaze() {\n    1;\n}\n"})
    assert j.call("find", query="glaze", maxLines=2).endswith("complete\nfn glaze() {\n    1;")


def test_a_lock_file_is_parsed_only_when_named(jade):
    j = jade({"package-lock.json": '{"leftpad": {"version": 1}}\n'})
    assert j.call("find", query="leftpad").startswith("no declaration of leftpad; the word occurs in package-lock.json")
    assert '"leftpad": {"version": 1}' in j.call("find", query="leftpad", path="package-lock.json")
    assert "package-lock.json" in j.call("retrieve", query="package lock")


def test_max_lines_outranks_the_default_budget(jade):
    body = "".join(f"    total += weigh_the_next_parcel_on_the_belt({n})\n" for n in range(64))
    j = jade({"a.py": "".join(f"def sum_{name}(total):\n{body}\n" for name in "abcde")})
    names = [f"sum_{name}" for name in "abcde"]
    assert "in brief" in j.call("find", queries=names)
    assert j.call("find", queries=names, maxLines=300).count(body.rstrip()) == 5


def test_one_unparsed_file_does_not_make_the_answer_a_text_fallback(jade):
    huge = "def glaze():\n    pass\n" + "#" * 3_000_000
    reply = jade({"a.py": "def glaze(): ...\n", "b.py": "def glaze(): ...\n", "c.py": huge}).call("find", query="glaze")
    assert reply.startswith("3 declarations · structural · tree-sitter, but 1 read as text · may be incomplete")
