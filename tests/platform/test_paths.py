from pathlib import Path

import pytest

from jade_mcp.platform import paths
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


def test_paths_and_addresses_as_windows_writes_them(monkeypatch):
    monkeypatch.setattr(paths, "WINDOWS", True)
    for uri in ("file:///c%3A/My%20Code/a.py", "file:///C:/My Code/a.py", "file://c:/My%20Code/a.py"):
        assert paths.path_of_uri(uri) == "C:/My Code/a.py"
    assert paths.path_of_uri("file://server/share/a.py") == "//server/share/a.py"
    assert paths.is_under(r"c:\code\App\a.py", "C:/Code") and not paths.is_under(r"C:\Codes", "C:/Code")
    assert paths.relative(r"c:\code\App\a.py", "C:/Code") == "App/a.py"
    assert paths.relative(r"D:\a.py", "C:/Code") == "D:/a.py"
    assert paths.joined("src", r"..\tests\a.py") == "tests/a.py"
    deep = "/".join(["folder"] * 50)
    assert paths.for_system(f"C:/{deep}") == "\\\\?\\C:\\" + deep.replace("/", "\\")
    for whole in (f"C:/{deep}", f"//server/share/{deep}"):
        assert paths.slashed(paths.for_system(whole)) == whole
