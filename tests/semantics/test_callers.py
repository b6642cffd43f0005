"""Edits that break another file without touching a signature, with the real pyrefly."""

import pytest

TANK = "class Tank:\n    def __init__(self) -> None:\n        self.size = 1\n"
BURN = "def burn() -> int:\n    return 1\n"

# The edited file's text, a replacement in it, and the file that breaks on its last line.
CASES = {
    "an attribute goes": (TANK, ("self.size", "self.room"), "from kit import Tank\nTank().size\n"),
    "an attribute changes type": (TANK, ("= 1", "= None"), "from kit import Tank\nTank().size + 1\n"),
    "an inferred return": ("def burn():\n    return 1\n", ("1", "None"), "from kit import burn\nburn() + 1\n"),
    "a star import goes": ("from fuel import *\n", ("from fuel import *", "pass"), "from kit import burn\n"),
    "an import's source": ("from fuel import burn\n", ("fuel", "wood"), "from kit import burn\nburn()\n"),
    "an export list": (f'__all__ = ["burn"]\n{BURN}', ('"burn"', ""), "from kit import *\nburn()\n"),
    "a name bound by a statement": ("with open('f') as log:\n    pass\n", ("log", "f"), "from kit import log\n"),
    "a variable of the type": (
        "class Tank:\n    def __len__(self) -> int: ...\nMAIN = Tank()\n",
        ("__len__", "size"),
        "from kit import MAIN\nlen(MAIN)\n",
    ),
    "a function that returns the type": (
        "class Tank:\n    def __len__(self) -> int: ...\ndef build() -> Tank: ...\n",
        ("__len__", "size"),
        "from kit import build\nlen(build())\n",
    ),
    "an alias in a signature": (
        "Miles = int\ndef burn(miles: Miles) -> None: ...\n",
        ("= int", "= str"),
        "from kit import burn\nburn(1)\n",
    ),
}


@pytest.mark.parametrize(("kit", "change", "user"), CASES.values(), ids=CASES)
def test_the_broken_file_is_named(jade, kit, change, user):
    j = jade({"kit.py": kit, "user.py": user, "fuel.py": BURN, "wood.py": BURN.replace("()", "(logs: int)")})
    reply = j.call("replace_text", path="kit.py", oldText=change[0], newText=change[1])
    assert f"\nuser.py:{user.count(chr(10))}: " in reply


@pytest.mark.parametrize(
    "change", [("return 1", "return 2"), ("# Fuel", "# burn"), ("import os", "import os\nimport re"), ("'a'", "'b'")]
)
def test_an_edit_that_no_other_file_can_see_checks_none(jade, change):
    kit = f"# Fuel\nimport os\n{BURN}def show():\n    print('a')\n"
    j = jade({"kit.py": kit, "user.py": "import os, re\nfrom kit import burn, show\n"})
    assert "may use" not in j.call("replace_text", path="kit.py", oldText=change[0], newText=change[1])


def test_a_star_import_removed_from_outside_leaves_no_stale_report(jade):
    j = jade({"kit.py": "from fuel import *\n", "user.py": "from kit import burn\n", "fuel.py": BURN})
    assert j.call("diagnostics", path="user.py").startswith("no problems")
    j.write("kit.py", "")
    assert j.call("diagnostics", path="user.py").startswith("1 error")
