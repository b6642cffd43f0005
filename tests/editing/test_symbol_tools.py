"""Symbols through the tools, from the call to the bytes on disk."""

import re

import pytest

DIAL = """class Dial:
    @property
    def level(self):
        return 0

    @level.setter
    def level(self, value):
        pass
"""


def test_decorators_are_kept_until_new_ones_are_sent(jade):
    j = jade({"web.py": "def page(url):\n    return lambda view: view\n\n\n@page('/old')\ndef home():\n    return 0\n"})
    assert "@page" in j.call("replace_symbol", symbolId="web.py::home", newCode="def home():\n    return 5")
    assert j.read("web.py").endswith("\n@page('/old')\ndef home():\n    return 5\n")
    j.call("replace_symbol", symbolId="web.py::home", newCode="@page('/new')\ndef home():\n    return 6\n")
    assert j.read("web.py").endswith("view\n\n\n@page('/new')\ndef home():\n    return 6\n")


def test_flush_left_code_lands_indented_with_the_files_endings(jade):
    j = jade({"dial.js": "class Dial {\r\n  help() {}\r\n}\r\n"})
    j.call("replace_symbol", symbolId="dial.js::Dial.help", newCode="help() {\n  return `up\ndown`;\n}")
    expected = b"class Dial {\r\n  help() {\r\n    return `up\r\ndown`;\r\n  }\r\n}\r\n"
    assert (j.root / "dial.js").read_bytes() == expected


def test_a_getter_and_its_setter_must_be_told_apart(jade):
    j = jade({"dial.py": DIAL})
    refusal = j.refusal("replace_symbol", symbolId="dial.py::Dial.level", newCode="def level(self):\n    return 9")
    getter, _ = re.findall(r"dial\.py::Dial\.level@\d+", refusal)
    assert j.read("dial.py") == DIAL
    j.call("replace_symbol", symbolId=getter, newCode="def level(self):\n    return 9")
    assert j.read("dial.py") == DIAL.replace("return 0", "return 9")


def test_overloads_are_listed_by_signature_and_deleted_by_line(jade):
    j = jade({"Log.java": "class Log {\n  void put(long id) {}\n  void put(char mark) {}\n}\n"})
    refusal = j.refusal("delete_symbol", path="Log.java", symbolName="put")
    assert "long id" in refusal and "char mark" in refusal
    j.call("delete_symbol", symbolId="Log.java::Log.put@2")
    assert j.read("Log.java") == "class Log {\n  void put(char mark) {}\n}\n"


@pytest.mark.parametrize(
    ("symbol", "text", "code"),
    [
        ("m.py::half", "def half(n):\n    return n / 2\n", "def half(n:\n    pass"),
        ("m.sh::half", "half() { :; }\n", "half() { if true; }"),
    ],
)
def test_code_that_does_not_parse_is_refused(jade, symbol, text, code):
    path = symbol.partition("::")[0]
    j = jade({path: text})
    assert "syntax" in j.refusal("replace_symbol", symbolId=symbol, newCode=code)
    assert j.read(path) == text


def test_a_statement_goes_whole_with_its_doc_comment(jade):
    j = jade({"m.js": "let first;\n\n/** Halves. */\nexport const half = (n) => n / 2;\n\nlet last;\n"})
    j.call("delete_symbol", path="m.js", symbolName="half")
    assert j.read("m.js") == "let first;\n\nlet last;\n"


def test_a_go_method_is_found_by_its_receiver(jade):
    j = jade({"jar.go": "package jar\n\ntype Jar struct{}\n\nfunc (j *Jar) Seal() {}\n"})
    assert "func (j *Jar) Seal() {}" in j.call("find", query="Jar.Seal")


def test_a_bracket_in_a_literal_does_not_move_the_end(jade):
    j = jade({"m.rs": 'fn left() -> &\'static str {\n    "{{"\n}\n\nfn right() {}\n'})
    assert "fn right" not in j.call("find", query="left")


@pytest.mark.parametrize(
    ("path", "data", "name"),
    [
        ("m.py", b"class C:\r\n\t@d\n\tdef f(s):  # caf\xe9\r\n\t\tpass  \r\n", "C.f"),
        ("m.rs", "\ufeff/// 🙂\n#[inline]\nfn f() {} // é".encode() + b"\xff", "f"),
        ("m.ts", "export const a = 1, f = () => {};\r\n".encode("utf-16"), "f"),
    ],
)
def test_writing_back_what_find_shows_changes_no_byte(jade, path, data, name):
    j = jade({path: data})
    shown = j.call("find", query=f"{path}::{name}").split("\n", 1)[1]
    code = re.sub(rf"\A{re.escape(path)}.*\n", "", shown)
    assert "→" not in j.call("replace_symbol", symbolId=f"{path}::{name}", newCode=code).split("\n")[0]
    assert (j.root / path).read_bytes() == data
