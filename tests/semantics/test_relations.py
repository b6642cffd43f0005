"""`references` with a relation, in Python. Other languages are in the conformance tests."""

import pytest

from jade_mcp.errors import Unavailable
from jade_mcp.scopes.process import load_languages
from jade_mcp.semantics.pool import Pool
from jade_mcp.syntax.heritage import heirs_in
from jade_mcp.syntax.parsing import parse

SHAPES = {
    "base.py": "import abc\n\n\nclass Shape(abc.ABC):\n    def area(self):\n        return 0\n",
    "api.py": "from base import Shape as Figure\n\nForm = Figure\n",
    "round.py": (
        "\ufeffimport api\nfrom base import Shape\n\n\nclass Oval(Shape, metaclass=type):\n    pass\n\n\n"
        "class Circle(\n    Oval,  # round\n):\n    def area(self):\n        return 3\n\n\n"
        "class Dot(Circle):\n    def area(self):\n        return 0\n\n\nclass Star(api.Form):\n    pass\n"
    ),
    "flat.py": (
        "from round import Oval\n\n\nclass Flat:\n    def area(self):\n        return 0\n\n\n"
        "class Disc(Flat, Oval):\n    pass\n"
    ),
    "other.py": "class Shape:\n    pass\n\n\nclass Field(Shape):\n    def area(self):\n        return 1\n",
}
CALLS = {
    "prices.py": (
        "import math\n\n\ndef total(net):\n    return math.ceil(tax(net)) + Fee().amount()\n\n\n"
        "def tax(net):\n    return tax(-net) if net < 0 else net\n\n\n"
        "class Fee:\n    def __init__(self):\n        self.rate = tax(1)\n\n    def amount(self):\n        return 1\n"
    ),
    "cart.py": (
        "from prices import (\n    total,\n)\n\n\ndef due():\n    return total(1) + total(\n        2\n    )\n\n\n"
        "def all_due(nets):\n    return map(total, nets)\n\n\nprint(due())\n"
    ),
    "other.py": "def total(n):\n    return n\n\n\ndef stranger():\n    return total(1)  # due()\n",
}


def tree(j, symbol, relation, **more):
    return j.call("references", symbolId=symbol, relation=relation, **more).split("\n")


def test_types_are_followed_through_aliases_and_not_by_name(jade):
    j = jade(SHAPES)
    assert tree(j, "base.py::Shape", "subtypes") == [
        "5 subtypes · exact · pyrefly · complete",
        *("round.py:5 Oval", "  flat.py:9 Disc", "  round.py:9 Circle", "    :16 Dot", ":21 Star"),
    ]
    assert tree(j, "base.py::Shape", "subtypes", depth=1)[1:] == ["round.py:5 Oval", ":21 Star"]
    assert tree(j, "flat.py::Disc", "supertypes")[1:] == [
        *("flat.py:4 Flat", "round.py:5 Oval", "  base.py:4 Shape", "    ABC [outside the workspace]")
    ]
    assert tree(j, "base.py::Shape.area", "overrides") == [
        "3 overrides · exact · pyrefly · complete",
        *("flat.py:5 Flat.area [mixed into Disc]", "round.py:12 Circle.area", "  :17 Dot.area"),
    ]
    assert tree(j, "round.py::Circle.area", "overrides")[1:] == [
        "round.py:17 Dot.area",
        "it overrides base.py:5 Shape.area",
    ]

    j.write(
        "lost.py",
        "from gone import Shape\nfrom round import Oval\n\n\nclass A(Shape): ...\n\n\nclass B(wrap(Oval)): ...\n",
    )
    reply = tree(j, "base.py::Shape", "subtypes")
    assert reply[0] == "5 subtypes, 2 unconfirmed · exact · pyrefly · may be incomplete"
    assert {"lost.py:5 A [unconfirmed]", "  lost.py:8 B [unconfirmed]"} <= set(reply)

    assert "not a type" in j.refusal("references", symbolId="base.py::Shape.area", relation="subtypes")
    assert "not a member" in j.refusal("references", symbolId="base.py::Shape", relation="overrides")
    assert "needs a relation" in j.refusal("references", symbolId="base.py::Shape", depth=2)


def test_calls_are_followed_in_both_directions(jade):
    j = jade(CALLS)
    assert tree(j, "prices.py::total", "callers") == [
        *("2 callers · exact · pyrefly · complete", "cart.py:7 due", ":13 all_due [not a call]")
    ]
    assert tree(j, "prices.py::tax", "callers", depth=3)[1:] == [
        *("prices.py:5 total", "  cart.py:7 due", "    :16", "  :13 all_due [not a call]"),
        *("prices.py:9 tax [again]", ":14 Fee.__init__", "  :5 total [again]"),
    ]
    reply = tree(j, "prices.py::total", "callees", depth=2)
    assert reply[0].endswith("exact · pyrefly · complete") and reply[-1] == "outside the workspace: ceil"
    assert reply[1:3] == ["prices.py:8 tax", "  :8 tax"] and ":16 Fee.amount" in reply

    aliased = "from prices import total as summed\n\n\ndef near():\n    return summed(1)\n"
    onward = (
        "from api import summed as add\n\n\ndef far():\n    return add(1)\n\n\ndef apart(add=int):\n    return add(1)\n"
    )
    j.write({"api.py": aliased, "user.py": onward})
    assert tree(j, "prices.py::total", "callers") == [
        *("4 callers · exact · pyrefly · complete", "api.py:5 near", "cart.py:7 due", ":13 all_due [not a call]"),
        "user.py:5 far",
    ]

    j.write("loose.py", "def run(thing, step):\n    step()\n    return thing.amount()\n")
    assert tree(j, "prices.py::Fee.amount", "callers")[:2] == [
        *("1 caller, 1 unconfirmed · exact · pyrefly · may be incomplete", "loose.py:3 run [unconfirmed]")
    ]
    reply = "\n".join(tree(j, "loose.py::run", "callees"))
    assert "may be incomplete" in reply and "loose.py:2 (calls a value)" in reply and "loose.py:3 (calls what" in reply


def test_with_no_server_the_imports_decide_and_the_reply_says_so(jade, monkeypatch):
    def refuse(*_):
        raise Unavailable("no server is installed")

    monkeypatch.setattr(Pool, "consult", refuse)
    monkeypatch.setattr(Pool, "warm", lambda *_: None)
    j = jade(SHAPES | {"prices.py": CALLS["prices.py"]})
    reply = tree(j, "base.py::Shape", "subtypes")
    assert reply[0] == "5 subtypes · approximate · imports · may be incomplete" and "no server" in reply[-1]
    j.write("a.rs", "/// Not derive(Copy).\n#[derive(Clone, serde::Serialize)]\nstruct A;\n")
    assert tree(j, "a.rs::A", "supertypes")[1:3] == ["Clone [derived]", "serde::Serialize [derived]"]
    for relation, row in (("callers", "prices.py:5 total"), ("callees", "prices.py:8 tax")):
        reply = tree(j, "prices.py::tax", relation)
        assert "approximate" in reply[0] and reply[1] == row


@pytest.mark.parametrize(
    "extension, text",
    [
        ("py", "class C(a.A[T], B, metaclass=m.M): pass"),
        ("ts", "abstract class C<T extends X> extends a.A<T> implements B<Y> {}"),
        ("ts", "interface C extends A<T>, b.B {}"),
        ("java", "class C<T extends X> extends a.A<List<T>> implements B {}"),
        ("rs", "trait C: a::A<T> + B {}"),
        ("go", "package p\ntype C interface {\n a.A\n B\n F(x X)\n}"),
        ("cpp", "class C : public a::A<T>, private B {};"),
        ("cs", "class C : a.A<T>, B {}"),
        ("kt", "class C : a.A<T>(), B"),
        ("scala", "class C extends a.A[T] with B"),
        ("swift", "class C: A<T>, B {}"),
        ("php", "<?php class C extends a\\A implements B {}"),
        ("dart", "class C extends A<T> implements B {}"),
    ],
)
def test_bases_are_read_without_their_arguments(extension, text):
    load_languages()
    [heir] = heirs_in(parse(f"a.{extension}", text + "\n"))
    assert (text[heir.name_start], [base.name for base in heir.bases]) == ("C", ["A", "B"])


def test_a_long_folder_is_named_once(jade):
    j = jade(
        {"a.py": "class A: ...\n", **{f"x/y/{name}.py": f"from a import A\nclass {name}(A): ...\n" for name in "BC"}}
    )
    assert tree(j, "a.py::A", "subtypes")[1:] == ["x/y/B.py:2 B", "…/C.py:2 C"]
