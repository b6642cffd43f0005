"""Each watcher sees what was written just before a call, and one that fails gives way to a sweep."""

import os
import shutil
import sys
import threading

import pytest

from jade_mcp.platform import portable_watcher
from jade_mcp.platform.watching import open_watcher
from jade_mcp.workspace import files

KINDS = ["native", "portable", "sweep"] if sys.platform == "linux" else ["portable", "sweep"]


@pytest.fixture
def portable(tmp_path, monkeypatch):
    monkeypatch.setenv("JADE_WATCHER", "portable")
    root = tmp_path.resolve() / "root"
    for folder in ("src", "ignored"):
        (root / folder).mkdir(parents=True)
    watcher = open_watcher(root)
    watcher.watch(["", "src"])
    # As a workspace does. Wine reports changes only in the folders that have been opened.
    assert len(list(os.walk(root))) == 3
    watcher.drain()
    yield watcher, root
    watcher.close()


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_written_just_before_a_call_is_seen(jade, monkeypatch, kind):
    monkeypatch.setenv("JADE_WATCHER", kind)
    project = jade({"a.txt": "word0\n"}, git=False)
    assert f"watcher: {kind}" in project.call("capabilities")
    for number in range(1, 30):
        path = ["a.txt", f"new{number}.txt", f"deep{number}/er/b.txt"][number % 3]
        project.write(path, f"word{number}\n")
        assert f"{path}:1: word{number}" in project.call("grep", query=f"word{number}")
    (project.root / "deep2").rename(project.root / "moved")
    project.write("moved/er/b.txt", "afterwards\n")
    assert "moved/er/b.txt:1" in project.call("grep", query="afterwards")


def test_without_a_watcher_a_call_sweeps_once(jade, monkeypatch):
    monkeypatch.setenv("JADE_WATCHER", "sweep")
    monkeypatch.setattr(files, "_STEADY_SECONDS", 600)
    project = jade({"a.txt": "one\n"}, git=False)
    for _ in range(2):
        project.call("grep", query="one")
    sweep, sweeps = files.FileSet._sweep, []
    monkeypatch.setattr(files.FileSet, "_sweep", lambda *it: (sweeps.append(threading.current_thread()), sweep(*it)))
    edit = {"path": "a.txt", "oldText": "one", "newText": "two"}
    for tool, arguments in (("replace_text", edit), ("grep", {"query": "two"}), ("workspace_tree", {})):
        sweeps.clear()
        assert "a.txt" in project.call(tool, arguments)
        assert sweeps.count(threading.current_thread()) == 1, tool


def test_an_unknown_watcher_is_named(jade, monkeypatch):
    monkeypatch.setenv("JADE_WATCHER", "fsevents")
    assert "watcher: sweep · JADE_WATCHER is 'fsevents'" in jade({"a.txt": ""}, git=False).call("capabilities")


def test_each_drain_holds_the_write_before_it_and_leaves_the_tree_alone(portable):
    watcher, root = portable
    untouched = os.stat(root).st_mtime_ns
    for number in range(200):
        (root / f"src/{number}.txt").write_bytes(b"x")
        (root / f"ignored/{number}.txt").write_bytes(b"x")
        drained = watcher.drain()
        assert f"src/{number}.txt" in drained and all(path.startswith("src/") for path in drained)
    assert os.stat(root).st_mtime_ns == untouched


def test_a_burst_that_may_have_overflowed_asks_for_a_sweep(portable):
    watcher, root = portable
    for number in range(300):
        (root / f"ignored/{number}.txt").write_bytes(b"x")
    assert watcher.drain() is None
    assert watcher.drain() is not None


@pytest.mark.skipif(sys.platform == "win32", reason="a watched folder cannot be replaced")
def test_a_root_that_is_made_anew_is_watched_anew(portable):
    watcher, root = portable
    shutil.rmtree(root)
    root.mkdir()
    assert watcher.drain() is None
    (root / "a.txt").write_bytes(b"x")
    assert "a.txt" in watcher.drain()


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
@pytest.mark.parametrize("remove", [lambda link: link.unlink(), lambda link: shutil.rmtree(link.parent)])
def test_a_folder_stays_watched_when_a_link_to_it_goes(portable, remove):
    watcher, root = portable
    (root.parent / "modules").mkdir()
    (root.parent / "modules/own").symlink_to(root / "src")
    (root.parent / "modules").rename(root / "ignored/modules")
    watcher.drain()
    remove(root / "ignored/modules/own")
    watcher.drain()
    (root / "src/a.txt").write_bytes(b"x")
    assert "src/a.txt" in watcher.drain()


def test_a_lost_marker_folder_costs_one_sweep(portable):
    watcher, root = portable
    watcher._marker_folder, watcher._marker = f"{watcher._marker_folder}-gone", ""
    assert watcher.drain() is None
    (root / "a.txt").write_bytes(b"x")
    assert "a.txt" in watcher.drain()


def test_a_watcher_that_stays_silent_is_given_up(portable, monkeypatch):
    watcher, _ = portable
    monkeypatch.setattr(portable_watcher, "_MARKER_SECONDS", -1)
    assert [watcher.drain() for _ in range(3)] == [None] * 3
    assert "keeps failing" in watcher.problem
