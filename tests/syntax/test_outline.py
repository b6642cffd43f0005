import random
import subprocess
import sys

import pytest

from jade_mcp import limits
from jade_mcp.languages.registry import provided
from jade_mcp.syntax.language import language_of
from jade_mcp.syntax.outline import outline, shown_span
from jade_mcp.syntax.parsing import grammar_installed
from jade_mcp.syntax.regions import regions_at
from tests.syntax import nesting_cases
from tests.syntax.samples import SAMPLES


def sample_of(path):
    if not grammar_installed(language_of(path).grammar):
        pytest.skip("needs the [languages] extra")
    return SAMPLES[path]


def listed(path, text):
    found = outline(path, text)
    assert not found.fallback
    return [
        f"{' ' * each.depth}{each.kind} {each.qualified}{'' if each.public else ' -'}" for each in found.declarations
    ]


def test_every_language_has_a_sample():
    assert {language_of(path) for path in SAMPLES} == {
        each for each in provided("syntax", "LANGUAGE") if not each.guest
    }


@pytest.mark.parametrize("path", SAMPLES)
def test_outline(path):
    text, expected = sample_of(path)
    assert listed(path, text) == expected
    assert not outline(path, text).has_errors


@pytest.mark.parametrize("path", SAMPLES)
@pytest.mark.parametrize(
    "saved", [lambda text: text.replace("\n", "\r\n"), str.rstrip], ids=["CRLF", "no final newline"]
)
def test_extents_do_not_depend_on_endings(path, saved):
    def extents(text):
        declarations = outline(path, text).declarations
        return [
            (each.first_line, each.last_line, text[each.start : each.end].replace("\r\n", "\n"))
            for each in declarations
        ]

    text, _ = sample_of(path)
    assert extents(saved(text)) == extents(text)


@pytest.mark.parametrize("path", SAMPLES)
def test_damaged_text_gives_extents_inside_it(path):
    whole, _ = sample_of(path)
    rng = random.Random(path)
    for _ in range(60):
        at = rng.randrange(len(whole))
        noise = rng.choice(["", "\r", "\f", "\udcff", "\0", "🙂", "{", '"', "(", "\n", "@", ","])
        text = whole[:at] + noise + whole[at + rng.choice([0, 1, 5, 30, len(whole)]) :]
        for each in outline(path, text).declarations:
            assert 0 <= each.start <= each.name_start < each.end <= len(text), text
            assert each.line == text.count("\n", 0, each.name_start) + 1


def test_offsets_count_characters():
    text = "a = '🙂\udce9'\n\f\n# \u2028\ndef café(): ...\n"
    function = outline("m.py", text).declarations[-1]
    assert (text[function.start : function.end], function.line) == ("def café(): ...", 4)


def test_a_large_file_is_read_across_its_chunks():
    text = "package p\n" + "".join(f"// {'🙂' * (n % 7)}\nfunc (r *Té) F{n}() {{}}\n" for n in range(2000))
    assert [each.qualified for each in outline("m.go", text).declarations] == [f"Té.F{n}" for n in range(2000)]


def test_a_signature_is_one_line_and_the_body_follows_it():
    text = "@a\ndef f(\n    x,  # why\n    y=1,\n) -> int:\n    # first\n    return x\n"
    (function,) = outline("m.py", text).declarations
    assert function.signature == "def f(x, y=1) -> int"
    assert text[slice(*function.body)].endswith("return x")


def test_indentation_is_shown_only_when_nothing_else_precedes():
    text = "class C {\n  a() {} b() {}\n}\n"
    shown = [text[slice(*shown_span(text, each))] for each in outline("m.js", text).declarations[1:]]
    assert shown == ["  a() {}", "b() {}"]


@pytest.mark.parametrize(
    ("path", "text", "public"),
    [
        ("m.ts", "class A {}\nclass B {}\nclass C {}\nexport { A as Z };\nexport default C;\n", ["A", "C"]),
        ("m.js", "class A {}\nclass B {}\nmodule.exports = B;\n", ["B"]),
        ("m.js", "function a() {}\n", ["a"]),
        ("m.rb", "class A\n  def b; end\n  private\n  def c; end\n  public\n  def d; end\nend\n", ["A", "b", "d"]),
        ("m.cpp", "class A {\n public:\n  int b;\n private:\n  int c;\n};\n", ["A", "b"]),
    ],
)
def test_other_statements_decide_what_is_public(path, text, public):
    assert [each.name for each in outline(path, text).declarations if each.public] == public


def test_half_written_code_is_still_found():
    found = outline("m.rs", "fn first() {\n    if x {\n}\n\nfn second() {}\n")
    assert found.has_errors
    assert [each.name for each in found.declarations] == ["first", "second"]


def test_an_unknown_language_is_guessed_and_says_so():
    text = "message Book {\n  string title = 1;\n}\n\nservice Shelf {\n  rpc Add(Book);\n}\n"
    found = outline("m.proto", text)
    assert "no grammar" in found.fallback
    places = [(each.qualified, each.first_line, each.last_line) for each in found.declarations]
    assert places == [("Book", 1, 3), ("Shelf", 5, 7), ("Shelf.Add", 6, 6)]


def test_the_size_limit_is_exact():
    text = "def f(): ...\n#".ljust(limits.PARSE_BYTES, "x")
    assert not outline("m.py", text).fallback
    over = outline("m.py", text[:-1] + "é")
    assert "2 MB" in over.fallback
    assert over.declarations[0].name == "f"


@pytest.mark.parametrize("extension", ["py", "yaml", "md"])
def test_the_nesting_limit_is_near_its_edge(extension):
    shape = nesting_cases.SHAPES[extension][0]
    assert not outline(f"m.{extension}", shape(limits.PARSE_NESTING - 1)).fallback
    assert "nesting" in outline(f"m.{extension}", shape(limits.PARSE_NESTING + 1)).fallback


def test_a_parse_that_runs_out_of_time_falls_back(monkeypatch):
    monkeypatch.setattr(limits, "PARSE_SECONDS", 0)
    assert "limit for parsing" in outline("m.py", "x = 1\n" * 10_000).fallback


@pytest.mark.parametrize("arguments", [["260"], ["520", "py"], ["1019", "rb"]], ids=" ".join)
def test_no_nesting_crashes_the_process(arguments):
    # Unguarded, YAML crashes from 254 levels, Python from 511, and Ruby on a heredoc name of 1,019 characters.
    run = subprocess.run([sys.executable, nesting_cases.__file__, *arguments], capture_output=True, text=True)
    assert run.stdout.splitlines()[-1] == "survived", run.stderr


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("m.py", "x = f'a{b}c'  # d\n", ["f'a", "c'", "# d"]),
        ("m.ts", "let x: string = `a${f('b')}`; /* c */", ["`a", "'b'", "`", "/* c */"]),
        ("m.go", "package p // é\nvar x = `a`", ["// é", "`a`"]),
    ],
)
def test_what_is_not_code(path, text, expected):
    regions = zip(text, regions_at(path, text, range(len(text))), strict=True)
    assert "".join(character for character, region in regions if region != "code") == "".join(expected)


def test_regions():
    text = "n = f'🙂 n {n}'  # n\n"
    offsets = [at for at, character in enumerate(text) if character == "n"][::-1]
    assert regions_at("m.py", text, offsets) == ["comment", "code", "string", "code"]
    assert regions_at("m.txt", text, offsets) == ["code"] * 4
