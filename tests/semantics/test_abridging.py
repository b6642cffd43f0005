"""A search that spares the server some function bodies finds what one that shows it everything does."""

import pytest

from jade_mcp.languages.python import links

HOME = "def price():\n    return 1\n\n\nclass Shelf:\n    def price(self):\n        return 2\n"
USERS = {
    "plain.py": (
        "from home import price\r\n\r\n\r\ndef other():\r\n    é = '🙂'\r\n    return oops\r\n\r\n\r\n"
        "class Cart:\r\n    def empty(self): return 0  # price\r\n    def total(self):\r\n"
        "        def inner():\r\n            return 3\r\n        return price() + inner()\r\n\r\n\r\n"
        "def shadowed(price):\r\n    return price\r\n"
    ),
    "inferred.py": (
        "import home\n\n\ndef module():\n    return home\n\n\ndef shelf():\n    return home.Shelf()\n\n\n"
        "module().price()\nshelf().price()\n"
    ),
}
ALIASED = {"aliased.py": "from home import price as cost\n\n\ndef total():\n    return cost()\n"}


@pytest.mark.parametrize(("more", "abridged"), [({}, ["plain.py"]), (ALIASED, [])])
def test_the_uses_are_the_same(jade, monkeypatch, more, abridged):
    files, shown, abridge = {"home.py": HOME, **USERS, **more}, {}, links.without_other_bodies
    monkeypatch.setattr(links, "without_other_bodies", lambda search: shown.update(abridge(search)) or shown)
    project = jade(files)
    reply = project.call("references", path="home.py", symbolName="price")
    assert list(shown) == abridged and "oops" not in shown.get("plain.py", "") and "plain.py:14" in reply
    assert "plain.py:6: Could not find name `oops`" in project.call("diagnostics", path="plain.py")
    monkeypatch.setattr(links, "without_other_bodies", lambda search: {})
    project.restart()
    assert project.call("references", path="home.py", symbolName="price") == reply
