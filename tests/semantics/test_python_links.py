"""The uses that Python's servers take for other symbols. `@@` marks a use, and the bare name is a stranger."""

import subprocess
import sys

import pytest

BOX = """from dataclasses import dataclass


@dataclass
class Box:
    @@: int
    __match_args__ = ("@@",)
"""
SORT = """import dataclasses

import box
from box import Box


@dataclasses.dataclass
class Crate(Box):
    lid: int = 0


@dataclasses.dataclass
class Road:
    width: int


def flat(b: Box, road: Road):
    match b:
        case Box(@@=0) | Crate(lid=1, @@=1):
            return Crate(@@=1), Road(width=1)
        case box.Box(@@=width):
            return dataclasses.replace(b, @@=width), dataclasses.replace(road, width=2)
        case Road(width=3):
            return None


flat(Box(@@=2), Road(1))
"""
FIXTURE = "import pytest\n\n\n@pytest.fixture\ndef @@():\n    return [1]\n"
TESTS = """import pytest


@pytest.fixture
def till(@@: list):
    return @@


@pytest.mark.usefixtures("@@")
def test_one(till, request):
    assert request.getfixturevalue("@@") == till


class TestTwo:
    @pytest.mark.parametrize("n,@@", [(1, [2])])
    def test_two(self, n, @@):
        assert @@ == [2]


def helper(width):
    return width
"""
OVERRIDE = (
    "import pytest\n\n\n@pytest.fixture\ndef @@(@@):\n    return @@ * 2\n\n\n"
    "def test_it(@@):\n    assert @@ == [1, 1]\n"
)
CASES = {
    "class patterns and keywords": (
        "box.py::Box.width",
        {"box.py": BOX, "test_sort.py": SORT + "\n\ndef test_it(): ...\n"},
    ),
    "a named tuple": (
        "box.py::Box.width",
        {
            "box.py": "from typing import NamedTuple\n\n\nclass Box(NamedTuple):\n    @@: int\n",
            "test_it.py": "from box import Box\n\n\n"
            "def test_it():\n    b = Box(@@=1)\n    assert b._replace(@@=2).@@ == 2\n",
        },
    ),
    "a fixture of a plugin": (
        "shop.py::width",
        {
            "conftest.py": 'pytest_plugins = ["shop"]\n',
            "shop.py": FIXTURE,
            "test_till.py": TESTS,
            "test_more.py": OVERRIDE,
        },
    ),
    "a fixture of one folder": (
        "a/conftest.py::width",
        {
            "a/conftest.py": FIXTURE,
            "a/test_till.py": TESTS,
            "b/conftest.py": FIXTURE.replace("@@", "width"),
            "b/test_other.py": TESTS.replace("@@", "width"),
        },
    ),
    "a global": (
        "test_it.py::width",
        {
            "test_it.py": "@@ = 1\n\n\ndef grow():\n    global @@\n    @@ = 2\n    return @@\n\n\n"
            "def test_it():\n    assert grow() == @@\n"
        },
    ),
    "a mixin": (
        "box.py::Box.width",
        {
            "box.py": "class Box:\n    def @@(self):\n        return 1\n\n    def area(self):\n"
            "        return self.@@() ** 2\n",
            "wide.py": "class Wide:\n    def @@(self):\n        return 3\n\n\nclass Road:\n    def width(self): ...\n",
            "test_it.py": "from box import Box\nfrom wide import Wide\n\n\nclass Both(Wide, Box): ...\n\n\n"
            "def test_it():\n    assert Both().area() == 9\n",
        },
    ),
    "an attribute that a mixin sets": (
        "box.py::Box.width",
        {
            "box.py": "class Box:\n    @@ = 1\n\n    def area(self):\n        return self.@@ ** 2\n",
            "wide.py": "class Wide:\n    def __init__(self):\n        self.@@ = 2\n        self.@@ += 1\n\n\n"
            "class Road:\n    def __init__(self):\n        self.width = 5\n",
            "test_it.py": "from box import Box\nfrom wide import Wide\n\n\nclass Both(Wide, Box): ...\n\n\n"
            "def test_it():\n    assert Both().area() == Both().@@ * 3\n",
        },
    ),
    "a patched path": (
        "box.py::width",
        {
            "box.py": "def @@():\n    return 1\n",
            "shelf.py": "from box import @@\n\n\ndef size():\n    return @@()\n",
            "test_it.py": "from unittest import mock\n\nimport shelf\n\n\ndef test_it():\n"
            '    with mock.patch("shelf.@@", lambda: 5):\n        assert shelf.size() == 5\n',
        },
    ),
}


def spelt(files, name):
    return {path: text.replace("@@", name) for path, text in files.items()}


@pytest.mark.parametrize(("symbol", "files"), CASES.values(), ids=CASES)
def test_every_use_is_found_and_renamed(jade, symbol, files):
    j = jade({"pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["."]\n', **spelt(files, "width")})
    uses = sum(text.count("@@") for text in files.values()) - 1
    reply = j.call("references", symbolId=symbol)
    assert reply.startswith(f"{uses} uses") and "· complete\n" in reply, reply
    assert "not checked" not in j.call("rename", symbolId=symbol, newName="span")
    assert {path: j.read(path) for path in files} == spelt(files, "span")
    subprocess.run([sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"], cwd=j.root, check=True)


def test_a_pattern_of_an_unknown_class_is_unconfirmed(jade):
    sort = "def flat(b, kinds):\n    match b:\n        case kinds.Box(width=0):\n            pass\n"
    j = jade({"box.py": BOX.replace("@@", "width"), "sort.py": sort})
    assert "sort.py:3: case kinds.Box(width=0):  [unconfirmed" in j.call("references", symbolId="box.py::Box.width")


@pytest.mark.parametrize("built", ['f"visit_{kind}"', '"visit_" + kind', '"visit_%s" % kind', 'kind + "_For"'])
def test_a_name_that_may_be_built_is_unverified(jade, built):
    base = f"class Walker:\n    def visit(self, kind):\n        return getattr(self, {built})()\n"
    loops = (
        "from base import Walker\n\n\nclass Loops(Walker):\n    def visit_For(self): ...\n\n    def go_on(self): ...\n"
    )
    j = jade({"base.py": base, "loops.py": loops})
    assert j.call("references", symbolId="loops.py::Loops.go_on").endswith("· complete")
    assert "unverified: base.py:3 (may build" in j.call("references", symbolId="loops.py::Loops.visit_For")
    assert "not checked: base.py:3 (" in j.call("rename", symbolId="loops.py::Loops.visit_For", newName="loop")


def test_a_method_that_is_named_after_a_class_is_unverified(jade):
    j = jade({"nodes.py": "class Loop: ...\n", "walk.py": "class Walker:\n    def visit_Loop(self): ...\n"})
    assert "not checked: walk.py:2 (may be found" in j.call("rename", symbolId="nodes.py::Loop", newName="Cycle")


def test_a_name_that_a_library_calls_by_convention_is_unverified(jade):
    j = jade({"loops.py": "import ast\n\n\nclass Loops(ast.NodeVisitor):\n    def visit_Mine(self, node): ...\n"})
    assert "a library may call visit_Mine" in j.call("references", symbolId="loops.py::Loops.visit_Mine")


def test_a_name_that_a_subclass_assigns_is_taken(jade):
    crate = "from box import Box\n\n\nclass Crate(Box):\n    def __init__(self):\n        self.span = 2\n"
    j = jade({"box.py": "class Box:\n    width = 1\n", "crate.py": crate})
    assert "span is taken at crate.py:6" in j.refusal("rename", symbolId="box.py::Box.width", newName="span")


def test_a_protocol_that_the_class_fits_is_unverified(jade):
    wide = "from typing import Protocol\n\n\nclass Wide(Protocol):\n    def width(self): ...\n"
    road = wide.replace("Wide", "Road") + "    def lanes(self): ...\n"
    j = jade({"box.py": "class Box:\n    def width(self): ...\n", "wide.py": wide, "road.py": road})
    assert "unverified: wide.py:5 (width may be used through" in j.call("references", symbolId="box.py::Box.width")


def test_a_doctest_in_a_document_and_evaluated_code_are_unconfirmed(jade):
    guide = "The width of it:\n\n>>> box.width()\n1\n"
    files = {"guide.rst": guide, "README.md": f"```pycon\n{guide}```\n", "run.py": "eval('box.width() + 1')\n"}
    reply = jade({"box.py": "def width(): ...\n", **files}).call("references", symbolId="box.py::width")
    places = [line.partition(": ")[0] for line in reply.splitlines() if "[unconfirmed" in line]
    assert sorted(places) == ["README.md:4", "guide.rst:3", "run.py:1"], reply
