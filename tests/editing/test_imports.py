"""The op `imports`, and the imports that `diagnostics` and an edit's reply offer."""

import json
import re

import pytest

from jade_mcp.editing.draft import Draft

SHOP = {
    "shop/__init__.py": "",
    "shop/prices.py": "def tax(net):\n    return net\n",
    "shop/pay.py": "from . import prices\n",
}


def mended(project, path):
    """By the rules alone, with no check after it."""
    draft = Draft(project.worktree.workspace)
    notes = project.worktree.editing.importer.plan(draft, path, None)
    return draft.source(path).text, notes


@pytest.mark.parametrize(
    ("code", "imports"),
    [
        ("re.escape('')", "import re"),
        ("datetime.now()", "from datetime import datetime"),
        ("datetime.date.today()", "import datetime"),
        ("urllib.parse.quote('')", "import urllib.parse"),
        ("logging.getLogger()", "import logging"),
        (
            "x: 'Sequence[Path]' = copy(1)",
            "from collections.abc import Sequence\nfrom copy import copy\nfrom pathlib import Path",
        ),
        ("np.array(tax(os.sep))", "import os\n\nimport numpy as np\n\nfrom .prices import tax"),
        ("prices.tax(1)", "from . import prices"),
    ],
)
def test_a_name_gets_the_import_that_a_person_would_write(jade, code, imports):
    habit = "import numpy as np\nfrom asyncio.base_events import re\nfrom .pay import prices as p\n"
    project = jade(SHOP | {"shop/a.py": f'"""A shop."""\n\n{code}\n', "shop/b.py": habit})
    assert mended(project, "shop/a.py")[0] == f'"""A shop."""\n\n{imports}\n\n{code}\n'


def test_a_string_that_is_a_value_needs_no_import(jade):
    code = "from typing import Annotated, Literal\n\n"
    code += "a: Literal['re']\nb: Annotated[int, 'Path']\nc: \"Literal['a b']\"\n"
    assert mended(jade({"a.py": code}), "a.py") == (code, ["no import of a.py is missing or unused"])


def test_code_inside_other_files_keeps_what_is_around_it(jade):
    cells = [
        {"cell_type": "markdown", "metadata": {}, "source": ["Notes"]},
        {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None, "source": ["re.escape('')"]},
    ]
    component = "<script setup>\nimport A from './A.vue'\nimport MyB from './B.vue'\n</script>\n"
    component += "<template><my-b /></template>\n"
    project = jade({"a.ipynb": json.dumps({"cells": cells, "metadata": {}, "nbformat": 4}), "C.vue": component})
    before = project.worktree.workspace.read("a.ipynb").text
    assert mended(project, "a.ipynb")[0] == before.replace("re.escape", "import re\nre.escape")
    assert mended(project, "C.vue")[0] == component.replace("import A from './A.vue'\n", "")


def test_an_open_choice_is_listed_and_not_made(jade):
    project = jade({"a.py": "print(Path, lost)\n", "b.py": "class Path: ...\n"})
    assert mended(project, "a.py") == (
        "print(Path, lost)\n",
        ["choose for Path: from b import Path | from pathlib import Path", "no import found for lost"],
    )


def test_only_imports_that_nothing_needs_are_dropped(jade):
    kept = (
        "from __future__ import annotations\nimport json as json\nimport io  # noqa: F401\nimport shop.prices\n"
        "from os import sep, linesep\nfrom typing import List, Any\n"
        "try:\n    import yaml\nexcept ImportError:\n    pass\n"
        "__all__ = ['sep']\nx = []  # type: List\ny: 'Any'\n"
    )
    unused = (
        "import sys, re\nfrom typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import abc\ndef f(re): return re\n"
    )
    project = jade(SHOP | {"a.py": kept + unused, "b.py": "from a import linesep\n"})
    assert mended(project, "a.py")[0] == kept + "def f(re): return re\n"
    assert mended(project, "shop/pay.py")[1] == ["imports of shop/pay.py: dropped prices"]


def test_what_cannot_be_read_is_refused(jade):
    project = jade({"a.py": "import os\nprint(os.\ndef (\n", "a.txt": "words\n"})
    assert "syntax error at a.py" in project.refusal("apply", edits=[{"op": "imports", "path": "a.py"}])
    assert "a.txt" in project.refusal("apply", edits=[{"op": "imports", "path": "a.txt"}])


def test_an_edit_and_diagnostics_offer_the_import(jade):
    before = b"import os\r\nimport sys\r\n\r\nprint(os.sep, sys.platform)\r\n"
    project = jade({"a.py": before})
    edit = {"op": "replace_text", "path": "a.py", "oldText": "os.sep", "newText": "re.escape('.')"}
    for dry_run in (True, False):
        reply = project.call("apply", edits=[edit], dryRun=dry_run)
        assert "fix: op imports on a.py adds import re" in reply and "now unused in a.py: os" in reply

    reply = project.call("diagnostics", path="a.py")
    assert "unused imports: a.py:1 os" in reply
    ((fix, title),) = re.findall(r"(fix-\w+): (.*)", reply)
    assert title == "import re"
    assert "no new errors" in project.call("apply", edits=[{"op": "fix", "path": "a.py", "id": fix}])

    project.call("revert", checkpointId="r1")
    reply = project.call("apply", edits=[edit, {"op": "imports", "path": "a.py"}])
    assert "added import re · dropped os" in reply and "no new errors" in reply
    assert project.bytes("a.py") == before.replace(b"os.sep", b"re.escape('.')").replace(b"os", b"re")


def test_in_a_very_large_file_only_diagnostics_offers_the_import(jade):
    project = jade({"a.py": "x = 1\n" + f"# {'padding ' * 10}\n" * 3100})
    reply = project.call("replace_text", path="a.py", oldText="x = 1", newText="x = re.escape('.')")
    assert "`re`" in reply and "fix:" not in reply
    assert ": import re" in project.call("diagnostics", path="a.py")
