import pytest

from jade_mcp.errors import Ambiguous, BadArgument, NotFound
from jade_mcp.index.lookup import name_in
from jade_mcp.index.symbols import changed_symbols, enclosing, locate, split_id, symbol_id, symbol_ids
from jade_mcp.syntax.outline import outline
from jade_mcp.workspace.source import Source

JAVA = "class Pen {\n  void draw(int x) {\n  }\n  void draw(String s) {}\n  void cap() {}\n}\n"


def opened(path, text):
    return Source.from_bytes(path, text.encode()), outline(path, text)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("Pen.java", JAVA),
        ("a.py", "def f():\n    def f():\n        pass\n\n\ndef f():\n    pass\n"),
        ("a.rs", "struct A;\nimpl A { fn f() {} }\nimpl fmt::Debug for A { fn f() {} }\n"),
        ("a.md", "# v1.2 @3\n\n## a::b\n\n# v1.2 @3\n"),
        ("a.js", "class A { get x() {} set x(v) {} }\n"),
    ],
)
def test_every_id_leads_back_to_its_declaration(path, text):
    source, found = opened(path, text)
    assert found.declarations
    for declaration, identifier in zip(found.declarations, symbol_ids(path, found), strict=True):
        assert identifier == symbol_id(path, found, declaration)
        assert locate(source, found, split_id(identifier)[1]) == declaration


def test_spellings_and_refusals():
    source, found = opened("Pen.java", JAVA)
    assert [locate(source, found, name).line for name in ("cap", "Pen::cap", "draw@3", "@4")] == [5, 5, 2, 4]
    assert enclosing(found, 3).signature == "void draw(int x)" and enclosing(found, 9) is None
    with pytest.raises(Ambiguous) as ambiguous:
        locate(source, found, "draw")
    assert "Pen.java::Pen.draw@4  void draw(String s)" in ambiguous.value.detail
    with pytest.raises(NotFound, match=r"did you mean Pen\.cap"):
        locate(source, found, "caps")
    with pytest.raises(BadArgument):
        split_id("cap")


def test_a_change_counts_for_the_innermost_symbol():
    assert changed_symbols("Pen.java", JAVA, JAVA.replace("cap() {}", "cap() { }")) == [("changed", "Pen.cap")]
    assert changed_symbols("Pen.java", JAVA, JAVA.replace("  void cap() {}\n", "")) == [("removed", "Pen.cap")]
    assert changed_symbols("Pen.java", JAVA, "\n" + JAVA.replace("\n", "\r\n")) == []
    assert changed_symbols("Pen.java", None, JAVA) == [("added", "Pen")]


@pytest.mark.parametrize(
    ("pasted", "name"),
    [
        ("async def load(self, x: int = f(1)) -> None:", "load"),
        ("@cache\ndef load():", "load"),
        ("func (s *Store[T]) Load(id int) error {", "Store.Load"),
        ("export const load = async (id) => {", "load"),
        ("public static <T> List<T> load(int id)", "load"),
        ("pub fn load<T: Into<u8>>(x: T)", "load"),
        ("class Store extends Base {", "Store"),
        ("class Store(Base):", "Store"),
        ("type Store struct {", "Store"),
        ("const char *load(void)", "load"),
        ("Store#load", "Store.load"),
    ],
)
def test_the_name_in_a_pasted_signature(pasted, name):
    assert name_in(pasted) == name
