"""Moving a Python declaration. Python itself judges each result."""

import subprocess
import sys

import pytest

from jade_mcp.errors import Unsafe
from tests.support.moving import move_symbol

PRICES = '''\
import math
import os

RATE = 0.2


# Always up.
@staticmethod
def tax(net):  # in cents
    """Rounded."""
    return math.ceil(net * RATE)


def label():
    return os.sep
'''
SHOP = {"shop/__init__.py": "", "shop/prices.py": PRICES}


def runs(project, *modules):
    for module in modules:
        done = subprocess.run([sys.executable, "-B", "-m", module], cwd=project.root, capture_output=True, text=True)
        assert not done.returncode, done.stderr


def test_comments_and_imports_go_with_it(jade):
    project = jade(SHOP)
    _, gaps = move_symbol(project, "shop/prices.py", "tax", "shop/money/levy.py")
    assert project.read("shop/prices.py") == "import os\n\nRATE = 0.2\n\n\ndef label():\n    return os.sep\n"
    code = PRICES[PRICES.index("# Always") : PRICES.index("\n\ndef label")]
    assert project.read("shop/money/levy.py") == f"import math\n\nfrom shop.prices import RATE\n\n\n{code}"
    assert project.read("shop/money/__init__.py") == ""
    assert "registered" in gaps  # It is decorated, and nothing loads it now.


USERS = [
    ("from shop.prices import label, tax\n", "from shop.levy import tax\nfrom shop.prices import label\n"),
    ("from .prices import tax as t\n\nt(1)\n", "from .levy import tax as t\n\nt(1)\n"),
    (
        "from .prices import (\n    label,\n    tax,\n)\n",
        "from .levy import tax\nfrom .prices import (\n    label,\n)\n",
    ),
    ("from .prices import label, \\\n    tax\n", "from .levy import tax\nfrom .prices import label\n"),
    ("from .prices import tax  # noqa: F401\n", "from .levy import tax  # noqa: F401\n"),
    ("import shop.prices\n\nshop.prices.tax(1)\n", "import shop.levy\n\nshop.levy.tax(1)\n"),
    (
        "import shop.prices as p\n\np.tax(p.RATE)\n",
        "import shop.prices as p\nfrom shop import levy\n\nlevy.tax(p.RATE)\n",
    ),
    (
        "from . import prices\n\nlevy = prices.tax(1)\n",
        "from . import levy as levy_module\n\nlevy = levy_module.tax(1)\n",
    ),
    ("from . import prices\n\nx: 'prices.tax'\n", "from . import levy\n\nx: 'levy.tax'\n"),
    ("from .prices import *\n\ntax(1)\n", "from .levy import tax\nfrom .prices import *\n\ntax(1)\n"),
    (
        "def f():\n    from . import prices\n    prices.tax(1)\nf()\n",
        "def f():\n    from . import levy\n    levy.tax(1)\nf()\n",
    ),
    (
        "try:\n    from .prices import tax\nexcept OSError:\n    tax = 0\n",
        "try:\n    from .levy import tax\nexcept OSError:\n    tax = 0\n",
    ),
    ("from .prices import tax; tax(1)\n", "from .levy import tax\ntax(1)\n"),
    ("from . import prices\n\n\ndef f(prices):\n    return prices.tax\n",) * 2,
]


def test_every_form_of_import_follows(jade):
    project = jade(SHOP | {f"shop/user{number}.py": before for number, (before, _) in enumerate(USERS)})
    _, gaps = move_symbol(project, "shop/prices.py", "tax", "shop/levy.py")
    assert [project.read(f"shop/user{number}.py") for number in range(len(USERS))] == [after for _, after in USERS]
    project.write("main.py", "".join(f"import shop.user{number}\n" for number in range(len(USERS))))
    runs(project, "main")
    assert not gaps


def test_exports_follow(jade):
    project = jade(
        {
            "shop/__init__.py": "from .prices import *\n",
            "shop/prices.py": f'__all__ = ["label", "tax"]\n{PRICES}',
            "shop/levy.py": '__all__ = ["zero"]\nzero = 0\n',
            "main.py": "from shop import tax, label\n",
        }
    )
    move_symbol(project, "shop/prices.py", "tax", "shop/levy.py")
    assert '["label"]' in project.read("shop/prices.py") and '["tax", "zero"]' in project.read("shop/levy.py")
    runs(project, "main")


def test_a_package_keeps_offering_its_names(jade):
    project = jade({"shop/__init__.py": "def tax():\n    return 1\n", "main.py": "import shop\n\nshop.tax()\n"})
    move_symbol(project, "shop/__init__.py", "tax", "shop/levy.py")
    assert project.read("shop/__init__.py") == "from shop.levy import tax as tax\n"
    runs(project, "main")


def test_an_import_that_others_take_through_the_old_module_stays(jade):
    project = jade(SHOP | {"main.py": "from shop.prices import math\n"})
    move_symbol(project, "shop/prices.py", "tax", "shop/levy.py")
    runs(project, "main")


def test_local_names_bring_no_imports(jade):
    code = (
        "def f(os, *, k=sys.maxsize):\n    re = [json for json in os]\n    return dict(math=re.math), lambda io: io\n"
    )
    project = jade({"a.py": f"import io, json, math, os, re, sys\n\n\n{code}"})
    move_symbol(project, "a.py", "f", "b.py")
    assert project.read("b.py") == f"import sys\n\n\n{code}"
    assert project.read("a.py") == "import io, json, math, os, re\n"


CYCLIC = "def {0}():\n    return 1\n\n\ndef tax():\n    return {0}()\n\n\ndef total():\n    return tax()\n\n\ntotal()\n"


def test_a_cycle_is_refused_with_the_way_out(jade):
    project = jade({"a.py": CYCLIC.format("rate")})
    with pytest.raises(Unsafe, match=r"cycle: \w.py → \w.py → \w.py; it uses rate") as refusal:
        move_symbol(project, "a.py", "tax", "b.py")
    assert 'symbolName="tax,rate"' in refusal.value.steps[0]
    move_symbol(project, "a.py", "tax,rate", "b.py")
    runs(project, "a", "b")


def test_a_private_helper_goes_along_rather_than_make_a_cycle(jade):
    project = jade({"a.py": CYCLIC.format("_rate")})
    assert move_symbol(project, "a.py", "tax", "b.py")[0].along == ["_rate"]
    runs(project, "a", "b")


def test_a_name_that_the_code_is_built_from_goes_along_unless_another_file_takes_it(jade):
    code = "signs = {1: 2}\nreverse = dict(signs)\nprint(reverse)\n"
    project = jade(
        {"a.py": code, "c.py": "# All the signs.\nsigns = 0\n", "d.py": code, "e.py": "from d import signs\n"}
    )
    assert move_symbol(project, "a.py", "reverse", "b.py")[0].along == ["signs"]
    runs(project, "a", "b")
    with pytest.raises(Unsafe, match="cycle"):
        move_symbol(project, "d.py", "reverse", "f.py")


def test_a_cycle_through_a_third_module_is_refused(jade):
    project = jade({"a.py": "X = 1\n\n\ndef f():\n    return X\n", "b.py": "import c\n", "c.py": "from a import f\n"})
    with pytest.raises(Unsafe, match="cycle"):
        move_symbol(project, "a.py", "f", "b.py")


def test_an_import_for_annotations_makes_no_cycle(jade):
    code = "from __future__ import annotations\n\n\nclass Cart:\n    pass\n\n\n"
    code += "def tax(cart: Cart):\n    pass\n\n\ntax(Cart())\n"
    project = jade({"a.py": code})
    move_symbol(project, "a.py", "tax", "b.py")
    assert "if TYPE_CHECKING:\n    from a import Cart\n" in project.read("b.py")
    runs(project, "a", "b")


def test_an_annotation_that_would_make_a_cycle_is_quoted_unless_a_decorator_may_read_it(jade):
    code = "class Cart:\n    pass\n\n\n{}def tax(cart: Cart, n: int) -> list[Cart]:\n    pass\n\n\ntax(Cart(), 1)\n"
    project = jade({"a.py": code.format(""), "c.py": "from functools import cache\n" + code.format("@cache\n")})
    project.write("user.py", "import a, c\n\na.Cart, c.Cart\n")
    move_symbol(project, "a.py", "tax", "b.py")
    assert 'def tax(cart: "Cart", n: int) -> "list[Cart]":' in project.read("b.py")
    runs(project, "a", "b")
    with pytest.raises(Unsafe, match="cycle"):
        move_symbol(project, "c.py", "tax", "d.py")


def test_a_project_that_imports_inside_functions_gets_such_an_import(jade):
    project = jade({"a.py": CYCLIC.format("rate"), "c.py": "def late():\n    import a\n"})
    moved, _ = move_symbol(project, "a.py", "tax", "b.py")
    assert project.read("b.py") == "def tax():\n    from a import rate\n\n    return rate()\n"
    assert moved.notes == ["b.py imports rate inside functions, to avoid a cycle"]
    runs(project, "a", "b")


def test_it_lands_above_its_first_use_and_below_what_it_needs(jade):
    user = "from a import Big as Large\nfrom c import Base\n\nSIZE = 2\nprint(Large.size, SIZE)\n"
    project = jade(
        {
            "a.py": "from c import Base\n\nSIZE = 1\n\n\nclass Big(Base):\n    size = SIZE\n",
            "b.py": user,
            "c.py": "Base = object\n",
        }
    )
    move_symbol(project, "a.py", "Big", "b.py")
    assert project.read("b.py").endswith(
        "SIZE = 2\n\n\nclass Big(Base):\n    size = a_SIZE\n\n\nprint(Big.size, SIZE)\n"
    )
    runs(project, "b")


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ("n = 0\n\n\ndef f():\n    global n\n    n += 1\n", "", "global"),
        ("if 1:\n    def f(): pass\nelse:\n    f = g = 2\n", "", "under a condition"),
        ("def f(): pass\n", "f = 1\n", "f is taken"),
        ("def f(): return len('')\n", "def len(x): pass\n", "len is taken"),
        ("def f(): pass\n", "def (\n", "syntax error"),
        ("class A:\n    def f(self): pass\n", "", "not at the top level"),
    ],
)
def test_what_would_change_meaning_is_refused(jade, old, new, why):
    with pytest.raises(Unsafe, match=why):
        move_symbol(jade({"a.py": old, "b.py": new}), "a.py", "f", "b.py")


def test_a_change_in_the_order_of_loading_is_named(jade):
    project = jade({"a.py": "class Node:\n    pass\n\n\nclass Add(Node):\n    pass\n\n\nNode.closed = True\n"})
    assert "a.py:5 (now runs before Add is made)" in move_symbol(project, "a.py", "Add", "b.py")[1]


def test_a_fixture_that_stays_behind_is_named(jade):
    project = jade({"test_a.py": "@fixture\ndef cart():\n    pass\n\n\ndef test_due(cart):\n    pass\n"})
    assert "may need the fixture cart" in move_symbol(project, "test_a.py", "test_due", "test_b.py")[1]


def test_a_name_that_a_condition_chooses_takes_the_condition_along(jade):
    code = "import sys\n\nif sys.maxsize:\n    def f(): pass\nelse:\n    f = None\n"
    project = jade({"a.py": f"{code}\nf()\n"})
    move_symbol(project, "a.py", "f", "b.py")
    assert project.read("b.py").replace("\n\n\n", "\n\n") == code
    runs(project, "a")


def test_what_is_declared_for_type_checkers_stays_so(jade):
    guarded = "import typing as t\n\nif t.TYPE_CHECKING:\n    class Sized(t.Protocol):\n        size: int\n"
    project = jade({"a.py": f"{guarded}\nx: 'Sized'\n"})
    move_symbol(project, "a.py", "Sized", "b.py")
    assert project.read("b.py") == guarded
    assert project.read("a.py") == "import typing as t\n\nif t.TYPE_CHECKING:\n    from b import Sized\n\nx: 'Sized'\n"


def test_strings_and_lookups_are_named(jade):
    test = (
        "from shop import prices\n"
        "patch('shop.prices.tax')\npatch.object(\n    prices, 'tax')\npatch('shop.prices.RATE')\n"
        "getattr(prices, name)\nprices.RATE = 1\npatch('other.tax')\npatch('cart.prices.tax')\n"
    )
    project = jade(SHOP | {"test_a.py": test, "setup.cfg": "run = shop.prices:tax\n", "a.md": "See shop.prices.tax\n"})
    moved, gaps = move_symbol(project, "shop/prices.py", "tax", "shop/levy.py")
    assert sorted((each.path, each.line) for _, each in moved.strings) == [
        ("setup.cfg", 1),
        *(("test_a.py", n) for n in (2, 4, 5, 9)),
    ]
    assert [each.path for each in moved.prose] == ["a.md"]
    assert "test_a.py:6 (looks up" in gaps and "test_a.py:7 (sets RATE" in gaps


def test_files_keep_their_endings_and_encodings(jade):
    user = "\ufefffrom prices import tax\r\nprint('é', tax(1))".encode()
    project = jade(
        {"prices.py": PRICES.replace("Rounded", "Gerundet ü").replace("\n", "\r\n").encode(), "main.py": user}
    )
    move_symbol(project, "prices.py", "tax", "levy.py")
    assert project.bytes("main.py") == user.replace(b"prices", b"levy")
    for path in ("prices.py", "levy.py"):
        assert project.bytes(path).count(b"\n") == project.bytes(path).count(b"\r\n") > 0
    runs(project, "main")
