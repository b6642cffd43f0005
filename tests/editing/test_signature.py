"""The op `signature` on Python, with the real server. In the files, `«old¦new»` marks what has to change."""

import pytest

from tests.support.signatures import change, check, refused, signature

TOTAL = "def total(net, tax):\n    return net + tax\n"


def test_every_shape_of_call_follows_and_namesakes_stay(jade):
    files = {
        "prices.py": "__all__ = ['total']\n\n\ndef total(«net, tax=0¦tax, net, fee»):\n    return net + tax\n",
        "other.py": "def total(a, b):\n    return a\n\n\ntotal(1, 2)\n",
        "windows.py": "\ufefffrom prices import total\r\n\r\n"
        "é = total(\r\n    «1,\r\n    2¦2,\r\n    1,\r\n    9»,\r\n)",
        "cart.py": """\
import prices
from prices import total, total as gross

total(«1, 2¦2, 1, 9»)
gross(«1, 2¦2, 1, 9»)
prices.total(«1¦0, 1, 9»)
total(«1, tax=2¦net=1, tax=2, fee=9»)
total(tax=2, net=1«¦, fee=9»)
total(«total(1, 2), 3¦3, total(2, 1, 9), 9»)
total(«n for n in (1, 2)¦0, (n for n in (1, 2)), 9»)
print(f"{total(«1, 2¦2, 1, 9»)}")
total(  # both
«    1,  # net, in cents
    # rounded
    2,
¦    # rounded
    2,
    1,  # net, in cents
    9,
»)
""",
    }
    project, reply = check(jade, files, signature("prices.py", "total", "tax, net, fee", "fee=9"))
    assert "total: updated 11 calls" in reply
    assert "no new errors" in reply and "not checked" not in reply
    project.call("revert", checkpointId="r1")
    assert not project.git("status", "--porcelain")


def test_overrides_keep_their_names_and_pass_a_new_parameter_on(jade):
    files = {
        "till.py": """\
class Till:
    def ring(self, «net: int, tax: int¦tax: int, net: int, fee: int»):
        return net + tax


class Renamed(Till):
    def ring(self, «amount: int, levy: int¦levy: int, amount: int, fee: int», loud=False):
        return super().ring(«amount, levy¦levy, amount, fee»)


class Open(Till):
    def ring(self, *args, **kwargs):
        return 0


class Bell:
    def ring(self, a, b):
        return a


Till().ring(«1, 2¦2, 1, 0»)
Till.ring(Till(), «1, 2¦2, 1, 0»)
Renamed().ring(«1, 2¦2, 1, 0», True)
Bell().ring(1, 2)
"""
    }
    _, reply = check(jade, files, signature("till.py", "Till.ring", "tax: int, net: int, fee: int", "fee=0"))
    assert "passed on, not set, at till.py:8" in reply


def test_an_override_in_a_longer_file_that_is_not_ascii(jade):
    files = {
        "a.py": "class A:  # é\n    def m(self«¦, n»):\n        self.m(«¦n»)\n",
        "b.py": f"from a import A\n\n# {'long ' * 4000}\nclass B(A):\n    def m(self«¦, n»):\n        pass\n",
    }
    check(jade, files, signature("b.py", "B.m", "n", "n=1"))


def test_a_class_that_fits_a_changed_protocol_is_named(jade):
    protocol = "from typing import Protocol\n\n\nclass Sink(Protocol):\n    def put(self, a): ...\n"
    project = jade({"a.py": protocol, "b.py": "class Bin:\n    def put(self, a):\n        pass\n"})
    assert "b.py:2 (not changed, but fits Sink)" in change(project, "a.py", "Sink.put", "a, b", "b=1")


def test_calls_in_a_notebook_follow(jade):
    cell = '{"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": null, "source": [%s]}'
    cell %= '"from a import total\\n", "total(«1, 2¦2, 1»)"'
    files = {
        "a.py": TOTAL.replace("net, tax", "«net, tax¦tax, net»"),
        "n.ipynb": f'{{"cells": [{cell}], "metadata": {{}}, "nbformat": 4, "nbformat_minor": 4}}',
    }
    check(jade, files, signature("a.py", "total", "tax, net"))


def test_a_constructor_is_called_through_its_class_and_its_heirs(jade):
    files = {
        "till.py": """\
class Till:
    def __init__(self, net«¦, fee»):
        self.net = net

    @classmethod
    def empty(cls) -> "Till":
        return cls(0«¦, 5»)
""",
        "shop.py": """\
from till import Till


class Mixin:
    pass


class Plain(Mixin, Till):
    pass


class Own(Plain):
    def __init__(self, a, b):
        super().__init__(a«¦, 5»)
        Till.__init__(self, b«¦, 5»)


a: Till = Till(1«¦, 5»)
assert isinstance(Plain(net=1«¦, fee=5»), Till)
Own(1, 2)
Till.empty()
""",
    }
    _, reply = check(jade, files, signature("till.py", "Till", "self, net, fee", "fee=5"))
    assert "not checked" not in reply


def test_separators_defaults_and_variadics(jade):
    files = {
        "a.py": """\
def f(«a, b=2, *rest, c=3, **more¦a, /, new=1, b=2, *rest, c=3, d, **more»):
    return a


def g(«a, b¦a, *, b, c=1»):
    return a


f(«a=1¦1, d=4»)
f(1, «5¦b=5, d=4»)
f(1, «¦1, »5, 6, *[7], x=8«¦, d=4»)
f(1, d=0)
g(1, «2¦b=2»)
"""
    }
    edits = (
        signature("a.py", "f", "(a, /, new=1, b=2, *rest, c=3, d, **more)", "d=4"),
        signature("a.py", "g", "a, *, b, c=1"),
    )
    check(jade, files, *edits)


def test_overloads_decorators_and_recursion(jade):
    files = {
        "a.py": """\
from typing import overload


@overload
def mark(«label: int¦depth: int, label: int»): ...
@overload
def mark(«label: str¦depth: int, label: str»): ...
def mark(«label¦depth: int, label»):
    return mark(«¦depth, »0) if label else lambda f: f


@mark(«¦1, »"x")
def f():
    pass
"""
    }
    check(jade, files, signature("a.py", "mark", "depth: int, label", "depth=1"))


def test_what_cannot_be_rewritten_or_changes_an_effect_is_named(jade):
    uses = "from a import total\n\npair = [1, 2]\ntotal(*pair)\nhook = total\n"
    uses += "total(pair.pop(), pair[0])\ntotal(len(pair), 1)\n"
    project = jade({"a.py": TOTAL, "b.py": uses, "c.py": "def f(x):\n    return x.total(1, 2)\n"})
    reply = change(project, "a.py", "total", "tax, net")
    assert "b.py:4 (not rewritten: passes a spread)" in reply
    assert "b.py:5 (not rewritten: used as a value)" in reply
    assert "b.py:6 (arguments that may have side effects now run in another order)" in reply
    assert "c.py:2 (may still call total)" in reply
    assert "no new errors in what was checked" in reply


def test_a_dropped_parameter_must_leave_the_body_in_the_same_call(jade):
    project = jade({"a.py": "tax = 1\n\n\n" + TOTAL + "\n\ntotal(1, print())\n"})
    assert "total (a.py:4) still uses tax" in refused(project, "a.py", "total", "net")
    mend = {"op": "replace_text", "path": "a.py", "oldText": " + tax", "newText": ""}
    reply = project.call("apply", edits=[signature("a.py", "total", "net"), mend])
    assert "a.py:8 (a dropped argument may have had side effects)" in reply
    assert project.read("a.py").endswith("total(1)\n")


def test_new_errors_refuse_the_edit_unless_mended_or_forced(jade):
    project = jade({"a.py": TOTAL, "b.py": "from a import total\n\ntotal(1, 2)\n"})
    edit = "a.py", "total", "net, tax, fee", "fee=math.pi"
    refusal = refused(project, *edit)
    assert "would add 1 error" in refusal and "b.py:3: " in refusal
    mend = {"op": "insert", "path": "b.py", "anchor": "import total", "newText": "import math\n"}
    reply = project.call("apply", edits=[signature(*edit), mend], dryRun=True)
    assert "+total(1, 2, math.pi)" in reply and "no new errors" in reply
    assert not project.git("status", "--porcelain")
    assert "1 new error" in change(project, *edit, force=True)


def test_an_optional_parameter_at_the_end_leaves_every_use_alone(jade):
    files = {"a.py": "def total(net«¦, fee=0»):\n    return net\n\n\ntotal(*[1])\nhook = total\n"}
    assert "not checked" not in check(jade, files, signature("a.py", "total", "net, fee=0"))[1]


def test_callers_that_no_call_shows_are_named_or_refuse_the_edit(jade):
    text = """\
import json


def wrap(f):
    return lambda: f(1)


@wrap
def job(a):
    return a


class Encoder(json.JSONEncoder):
    def default(self, o):
        return o

    def __call__(self, a):
        return a
"""
    project = jade({"a.py": text})
    assert "outside the workspace" in refused(project, "a.py", "Encoder.default", "o, b", "b=1")
    assert "@wrap may pass it other arguments" in change(project, "a.py", "job", "a, b", "b=1")
    assert "may be called without being named" in change(project, "a.py", "Encoder.__call__", "a, b", "b=1")


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (("a.py", "total", "def total(net):"), "which is now: net, tax"),
        (("a.py", "total", "net): pass\ndef other(tax"), "not a list of parameters"),
        (("a.py", "total", "net, net"), "two parameters named net"),
        (("a.py", "total", "net, tax, fee", "fea=1"), '"fee=0"'),
        (("a.py", "total", "net, tax, fee", "fee=1, 2"), "one expression"),
        (("a.py", "total", "net, tax, fee", "fee=1) + (2"), "one expression"),
        (("a.py", "total", "net, tax, fee"), "need an argument for fee"),
        (("a.py", "RATE", "a"), "has no list of parameters"),
        (("a.rb", "f", "a"), "does not know the language"),
    ],
)
def test_bad_input_is_refused_with_the_cause(jade, edit, said):
    project = jade({"a.py": TOTAL + "\n\nRATE = total(1, 2)\n", "a.rb": "def f\nend\n"})
    assert said in refused(project, *edit)
