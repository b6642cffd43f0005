from pathlib import Path

import pytest

from jade_mcp.platform.paths import is_under


@pytest.mark.parametrize(
    ("path", "folder", "expected"),
    [
        ("src/a", "src", True),
        ("src", "src", True),
        ("src2/a", "src", False),
        ("src", "src/a", False),
        ("a", "", True),
        (Path("a"), Path(), True),
        (Path("/work/app/a"), Path("/work/app"), True),
        (Path("/work/app2"), "/work/app", False),
        (Path("/work"), Path("/"), True),
    ],
)
def test_a_folder_holds_itself_and_what_is_below_it(path, folder, expected):
    assert is_under(path, "elsewhere", folder) == expected
