"""Each moved program is judged by running it."""

import subprocess
import sys

import pytest

from jade_mcp.errors import Unsafe
from tests.support.moving import move

ONE = "def one():\n    return 1\n"
SHOP = {
    "pyproject.toml": "",
    "shop/__init__.py": "NAME = 'shop'\n",
    "shop/tax.py": "from .base import RATE\n\n\ndef one():\n    return RATE\n",
    "shop/base.py": "RATE = 1\n",
    "shop/inner/__init__.py": "",
    "other/__init__.py": "",
}
IMPORTERS = [
    "import shop.tax\nassert shop.tax.one()\n",
    "import shop.tax\nassert shop.tax.one() and shop.NAME\n",
    "import os, shop.tax, shop.base\nassert shop.tax.one() and shop.base.RATE and os\n",
    "import shop.tax as t\nassert t.one()\n",
    "from shop import tax\nassert tax.one()\n",
    "from shop import tax as t, NAME\nassert t.one() and NAME\n",
    "from shop import NAME, tax, base\nassert tax.one() and base.RATE and NAME\n",
    "from shop import (\n    base,  # kept\n    tax,  # goes\n)\nassert tax.one() and base.RATE\n",
    "from shop import (base,\n    tax)\nassert tax.one() and base.RATE\n",
    "from shop import base, \\\n    tax\nassert tax.one() and base.RATE\n",
    "from shop.tax import one\nassert one()\n",
    "from shop.tax import *\nassert one()\n",
    "if True: from shop import tax, base; x = 1\nassert tax.one() and base.RATE and x\n",
    "def f():\n    from shop import base, tax\n    return tax.one()\nassert f()\n",
    "from shop import tax\ndef f(tax):\n    return tax.real\nassert f(1) and tax.one()\n",
    "from shop import tax\nlevy = 2\nassert tax.one() and levy == 2\n",
    "from shop import tax\nassert f'{tax.one()}' == '1' and dict(tax=1)['tax']\n",
    "import shop\nfrom shop.tax import one\nassert shop.tax.one is one\n",
    "import shop as s\nimport shop.tax as _\nassert s.tax.one()\n",
    "import shop.tax\ndef f(shop):\n    return shop.tax\nclass S:\n    tax = 1\nassert f(S) and shop.tax.one()\n",
    "try:\n    from shop import tax\nexcept ImportError:\n    tax = None\nassert tax.one()\n",
    "import typing\nif typing.TYPE_CHECKING or True:\n    from shop import tax\n"
    "def f(x: 'tax.one'): ...\nassert typing.get_type_hints(f)\n",
    "# é\r\nfrom shop import base, tax\r\nassert 'é' and tax.one()\r\n",
]
RELATIVE_IMPORTERS = {
    "shop/a.py": "from . import tax, base\nassert tax.one() and base.RATE\n",
    "shop/b.py": "from .tax import one\nassert one()\n",
    "shop/inner/c.py": "from .. import tax\nfrom ..tax import one\nassert tax.one is one\n",
    "shop/d.py": "from .a import tax\nassert tax.one()\n",
}


def run(project, *modules, path="."):
    code = f"import sys; sys.path.insert(0, {path!r}); import {', '.join(modules)}"
    done = subprocess.run([sys.executable, "-B", "-c", code], cwd=project.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "to",
    ["shop/levy.py", "shop/inner/tax.py", "shop/new/deep/levy.py", "other/levy.py", "levy.py", "shop/tax/__init__.py"],
)
def test_every_form_of_import_follows(jade, to):
    users = {f"user{number}.py": text for number, text in enumerate(IMPORTERS)}
    project = jade({**SHOP, **users, **RELATIVE_IMPORTERS})
    move(project, ("shop/tax.py", to))
    for name in [*users, *RELATIVE_IMPORTERS]:
        run(project, name.removesuffix(".py").replace("/", "."))
    assert "# kept" in project.read("user7.py") and "# goes" in project.read("user7.py")
    assert project.bytes("user22.py").count(b"\n") == project.bytes("user22.py").count(b"\r\n")


@pytest.mark.parametrize(
    ("to", "expected"),
    [
        ("helpers.py", "import helpers\n\nprint(helpers.one())\n"),
        ("lib/util.py", "from lib import util\n\nprint(util.one())\n"),
        ("lib/helpers.py", "from lib import helpers\n\nprint(helpers.one())\n"),
    ],
)
def test_the_bound_name_follows_the_module(jade, to, expected):
    project = jade({"util.py": ONE, "main.py": "import util\n\nprint(util.one())\n"})
    assert move(project, ("util.py", to))[1] == ""
    assert project.read("main.py") == expected
    run(project, "main")


def test_a_name_that_a_package_offers_stays(jade):
    files = {"shop/__init__.py": "from . import tax\nfrom .base import base\n", "shop/base.py": "def base(): ...\n"}
    project = jade({**files, "shop/tax.py": ONE, "main.py": "from shop import base\nbase()\n"})
    move(project, ("shop/tax.py", "shop/levy.py"), ("shop/base.py", "shop/ground.py"))
    assert project.read("shop/__init__.py") == "from . import levy as tax\nfrom .ground import base\n"
    run(project, "main")


def test_a_src_layout_gets_its_new_package(jade):
    files = {f"src/{path}": text for path, text in SHOP.items() if path.startswith("shop")}
    project = jade({**files, "pyproject.toml": "", "tests/test_tax.py": "from shop.tax import one\n"})
    assert move(project, ("src/shop/tax.py", "src/shop/money/tax.py"))[1] == ""
    assert project.read("tests/test_tax.py") == "from shop.money.tax import one\n"
    assert project.read("src/shop/money/tax.py").startswith("from ..base import RATE")
    assert project.read("src/shop/money/__init__.py") == ""
    assert "needs the root folder on Python's path" in move(project, ("src/shop/base.py", "tools/base.py"))[1]


@pytest.mark.parametrize("to", ["store", "other/shop"])
def test_a_whole_package_moves(jade, to):
    users = {f"user{number}.py": text for number, text in enumerate(IMPORTERS)}
    project = jade({**SHOP, **users, **RELATIVE_IMPORTERS})
    move(project, ("shop", to))
    run(project, *(name.removesuffix(".py") for name in users), f"{to.replace('/', '.')}.inner.c")
    assert project.read(f"{to}/a.py") == RELATIVE_IMPORTERS["shop/a.py"]


def test_a_package_becomes_a_module(jade):
    main = "import shop\nfrom shop import one\nassert shop.one is one\n"
    project = jade({"shop/__init__.py": ONE, "main.py": main})
    move(project, ("shop/__init__.py", "store.py"))
    run(project, "main")


def test_scripts_and_notebooks_follow(jade):
    cell = '{"cell_type": "code", "id": "a", "metadata": {}, "outputs": [], "execution_count": null, "source": [%s]}'
    notebook = '{"cells": [%s], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}\n'
    notebook %= cell % '"import util\\n", "util.one()"'
    script = "#!/usr/bin/env python3\nimport util\nutil.one()\n"
    project = jade({"util.py": ONE, "study.ipynb": notebook, "report": script})
    move(project, ("util.py", "helpers.py"))
    assert project.read("study.ipynb") == notebook.replace("util", "helpers")
    assert project.read("report") == script.replace("util", "helpers")


def test_dotted_paths_come_before_mere_words(jade):
    project = jade(
        {
            **SHOP,
            "a.py": '# the tax\ntax = 1\nprint("tax", getattr(shop, "tax"))\n"""See :mod:`shop.tax`."""\n',
            "pyproject.toml": '[project.scripts]\nlevy = "shop.tax:one"\n',
            "setup.cfg": "[options.entry_points]\nconsole_scripts =\n    levy = shop.tax:one\n",
            "tests/test_a.py": 'from unittest import mock\n\nmock.patch("shop.tax.one")\n',
            "run.sh": "python shop/tax.py\npython -m shop.tax\n",
            "README.md": "The tax.\n",
        }
    )
    moved, gaps = move(project, ("shop/tax.py", "shop/levy.py"))
    places = [f"{each.path}:{each.line}" for each in moved.strings]
    assert places == ["pyproject.toml:2", "run.sh:1", "run.sh:2", "setup.cfg:3", "tests/test_a.py:3", "a.py:3"]
    assert {each.path for each in moved.prose} == {"a.py", "README.md"} and "README" not in gaps


@pytest.mark.parametrize("dot", ["\\.", "\\\\.", "[.]"])
@pytest.mark.parametrize(("path", "to"), [("shop/tax.py", "shop/levy.py"), ("shop", "store")])
def test_a_dotted_path_in_a_regular_expression_is_named(jade, dot, path, to):
    project = jade({**SHOP, "check.py": f'EXPECTED = r"^shop{dot}tax{dot}Error: "\n'})
    moved, _ = move(project, (path, to))
    assert moved.strings[0].path == "check.py"


@pytest.mark.parametrize("to", ["shop/sales-tax.py", "shop/class.py", "shop/tax.txt"])
def test_a_place_that_no_import_can_name_is_refused(jade, to):
    project = jade({**SHOP, "main.py": "from shop import tax\n"})
    with pytest.raises(Unsafe, match="would break") as refusal:
        move(project, ("shop/tax.py", to))
    assert "main.py:1: " in refusal.value.detail and project.read("shop/tax.py")
    assert "main.py:1" in move(project, ("shop/tax.py", to), force=True)[1]


@pytest.mark.parametrize(
    ("files", "to", "doubt"),
    [
        ({"shop/tax.py": "HERE = __file__\n"}, "shop/inner/tax.py", "__file__ depends"),
        ({"shop/__init__.py": "__all__ = ['tax']\n"}, "shop/levy.py", "may mean the module tax"),
        ({"shop/tax.pyi": ""}, "shop/levy.py", "shop/tax.pyi (goes with"),
        ({"tools/a.py": "import sys\nsys.path.append('shop')\nimport tax\n"}, "shop/levy.py", "tools/a.py:3"),
        ({"other/__init__.py": "import main\n", "main.py": "import shop.tax\n"}, "other/tax.py", "a cycle"),
        ({"main.py": "import requests\n"}, "requests.py", "now imports requests.py"),
    ],
)
def test_what_cannot_be_verified_is_named(jade, files, to, doubt):
    assert doubt in move(jade({**SHOP, **files}), ("shop/tax.py", to))[1]


@pytest.mark.parametrize("imports", ["import shop.inner.fee", "import shop\nfrom shop.inner.fee import one"])
@pytest.mark.parametrize("to", ["shop/levy.py", "other/levy.py"])
def test_a_package_that_the_old_import_loaded_on_its_way_is_still_loaded(jade, imports, to):
    user = f"{imports}\nassert shop.inner.SIZE and shop.inner.fee.one()\n"
    project = jade({**SHOP, "shop/inner/__init__.py": "SIZE = 1\n", "shop/inner/fee.py": ONE, "user.py": user})
    move(project, ("shop/inner/fee.py", to))
    run(project, "user")
