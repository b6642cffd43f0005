"""Django's two ways of running tests, and pytest behind uv and Poetry."""

import os
from pathlib import Path

import pytest

from tests.runtime.samples import PATIENT

pytestmark = pytest.mark.conformance

MANAGE = """\
import os, sys
from django.core.management import execute_from_command_line

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
execute_from_command_line(sys.argv)
"""
RUNTESTS = """\
import os, sys, django
from django.test.runner import DiscoverRunner

os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
django.setup()
sys.exit(DiscoverRunner(exclude_tags=["live"], parallel=2).run_tests(["shop"]))
"""
SETTINGS = """\
SECRET_KEY = "made-up"
INSTALLED_APPS = ["shop"]
MIDDLEWARE = ["shop.stamps.stamping"]
ROOT_URLCONF = "shop.urls"
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}}
"""
PRICES = """\
from django.test import TestCase, tag

from shop.prices import price


class Prices(TestCase):
    def test_one(self):
        self.assertEqual(price(1), 3)

    def test_one_more(self):
        self.assertGreater(price(2), 0)


@tag("live")
class Live(TestCase):
    def test_charge(self):
        open("charged", "w").close()
"""
PAGES = """\
from django.test import SimpleTestCase


class Pages(SimpleTestCase):
    def test_home(self):
        page = self.client.get("/")
        self.assertEqual((page.content, page["Stamp"]), (b"open", "new"))
"""
SHOP = {
    "settings.py": SETTINGS,
    "shop/__init__.py": "",
    "shop/prices.py": "def price(count):\n    return count * 3\n",
    "shop/views.py": "from django.http import HttpResponse\n\n\ndef home(request):\n    return HttpResponse('open')\n",
    "shop/urls.py": "from django.urls import path\nfrom shop.views import home\n\nurlpatterns = [path('', home)]\n",
    "shop/words.py": "STAMP = 'new'\n",
    "shop/stamps.py": "from shop.words import STAMP\n\n\ndef stamping(respond):\n    def stamp(request):\n"
    "        page = respond(request)\n        page['Stamp'] = STAMP\n        return page\n\n    return stamp\n",
    "shop/tests/__init__.py": "",
    "shop/tests/test_prices.py": PRICES,
    "shop/tests/test_pages.py": PAGES,
}
STARTS = {
    "make": {"manage.py": MANAGE, "Makefile": "test:\n\tpython manage.py test shop --exclude-tag live\n"},
    "tox": {"tox.ini": "[testenv]\ncommands = coverage run -m django test --settings=settings --exclude-tag=live\n"},
    "runtests": {"runtests.py": RUNTESTS},
}


@pytest.fixture(autouse=True)
def python_runners(monkeypatch, tmp_path_factory):
    programs = Path(os.environ["JADE_TOOLCHAINS"], "python-runners", "bin")
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))


def edit(j, path, old, new):
    j.write(path, j.read(path).replace(old, new))


@pytest.mark.parametrize("start", STARTS)
def test_django_has_every_scope_and_keeps_its_exclusions(jade, start):
    j = jade({**SHOP, **STARTS[start]})

    assert j.call("run_tests").startswith("pass · 3 passed")
    assert j.call("run_tests", file="shop/tests/test_prices.py").startswith("pass · 2 passed")
    assert j.call("run_tests", test="test_one").startswith("pass · 1 passed")
    assert j.call("run_tests", tests=["shop/tests/test_pages.py", "Prices.test_one_more"]).startswith("pass · 2 passed")
    edit(j, "shop/prices.py", "* 3", "* 4")
    reply = j.call("run_tests", scope="impact")
    assert reply.startswith("FAIL · 1 failed, 1 passed") and "test_prices.py:8: Prices.test_one" in reply, reply
    assert j.call("run_tests", scope="failed").startswith("FAIL · 1 failed · ")
    reply = j.call("probe", PATIENT, at="shop/prices.py:2", eval="count * 101", test="test_one_more")
    assert reply.startswith("1 hit · pass · 1 passed") and "= 202" in reply, reply
    assert not (j.root / "charged").exists()


@pytest.mark.parametrize(("path", "old"), [("shop/views.py", "'open'"), ("shop/words.py", "'new'")])
def test_impact_follows_what_django_loads_by_name(jade, path, old):
    j = jade({**SHOP, "manage.py": MANAGE})
    edit(j, path, old, "'other'")

    reply = j.call("run_tests", scope="impact")

    assert reply.startswith("FAIL · 1 failed") and "Pages.test_home" in reply, reply


def test_django_goes_on_after_a_module_that_does_not_compile(jade):
    j = jade({**SHOP, "manage.py": MANAGE, "shop/tests/test_broken.py": "def (\n"})

    reply = j.call("run_tests", tests=["shop/tests/test_broken.py", "shop/tests/test_pages.py"])

    assert reply.startswith("FAIL · 1 failed, 1 passed") and "test_broken.py:1: SyntaxError" in reply, reply


@pytest.mark.parametrize("wrapper", ["uv run --no-project --env-file test.env", "DB=test.db poetry run"])
def test_pytest_keeps_its_wrapper(jade, monkeypatch, wrapper):
    monkeypatch.setenv("VIRTUAL_ENV", str(Path(os.environ["JADE_TOOLCHAINS"], "python-runners")))
    files = {
        "pyproject.toml": "[tool.poetry]\npackage-mode = false\n",
        "Makefile": f"test:\n\t{wrapper} pytest --cov=. --cov-fail-under=100\n",
        "test.env": "DB=test.db\n",
        "test_a.py": "import os\n\n\ndef test_a():\n    assert os.environ['DB'] == 'test.db'\n",
        "test_b.py": "def test_b():\n    assert False\n",
    }
    j = jade(files)

    assert j.call("run_tests", file="test_a.py").startswith("pass · 1 passed")
    assert j.call("probe", PATIENT, at="test_a.py:5", test="test_a").startswith("1 hit · pass · 1 passed")
