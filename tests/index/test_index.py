import pytest

from jade_mcp.index import index as index_module
from jade_mcp.index.index import Index
from jade_mcp.index.worker import Worker

FEW = {f"m{number}.py": f"def job{number}():\n    return {number}\n" for number in range(5)}
MANY = {f"m{number}.py": f"def job{number}():\n    return {number}\n" for number in range(80)}


@pytest.fixture
def parsed(monkeypatch):
    """The files parsed in this process."""
    paths, real = [], index_module.parse
    monkeypatch.setattr(index_module, "parse", lambda path, text: paths.append(path) or real(path, text))
    return paths


def test_a_cold_find_parses_only_the_files_that_hold_the_name(jade, parsed, monkeypatch):
    monkeypatch.setattr(Index, "_build", lambda self: None)
    reply = jade(MANY).call("find", query="job77")
    assert "complete\ndef job77" in reply and parsed == ["m77.py"]


def test_an_answer_from_a_partial_index_says_so(jade, monkeypatch):
    monkeypatch.setattr(Index, "_build", lambda self: None)
    monkeypatch.setattr("jade_mcp.limits.INDEX_WAIT_SECONDS", 0)
    j = jade(MANY)
    for reply in (
        j.call("trace", path="m1.py"),
        j.call("retrieve", query="job"),
        j.call("workspace_tree", depth="files"),
    ):
        assert "may be incomplete" in reply and "still building" in reply


def test_the_worker_builds_it_and_one_change_costs_one_parse(jade, parsed):
    j = jade(MANY)
    assert j.worktree.reading.index.wait(120) and len(j.worktree.reading.index.names()) == 80
    j.restart()
    j.write("m3.py", "def renewed():\n    pass\n")
    assert "m3.py::renewed" in j.call("retrieve", query="renewed")
    assert j.worktree.reading.index.declaring("job3") == [] and j.worktree.reading.index.declaring("job4") == ["m4.py"]
    assert parsed == ["m3.py"]


@pytest.mark.parametrize(
    "damage", [lambda data: b"junk" * 99, lambda data: data[:5000], lambda data: data.replace(b"job", b"\xffob")]
)
def test_a_damaged_cache_is_rebuilt(jade, damage):
    j = jade(FEW)
    j.call("retrieve", query="job")
    cache = j.worktree.workspace.cache
    j.close()
    (database,) = cache.glob("index-*.db")
    database.write_bytes(damage(database.read_bytes()))
    j.restart()
    assert "return 2" in j.call("find", query="job2") and "m2.py::job2" in j.call("retrieve", query="job2")


def test_the_files_after_a_dead_worker_go_to_a_new_one(jade):
    j = jade(FEW)
    worker = Worker(j.worktree.children, str(j.root), "jade_mcp.scopes.indexer")
    list(worker.parse(["m0.py"]))
    worker._child.kill()
    worker._child.wait()
    assert [each.record.names for each in worker.parse(["m1.py", "m2.py"])] == ["job1", "job2"]
    worker.close()


def test_it_is_built_even_if_no_worker_starts(jade, monkeypatch):
    monkeypatch.setattr("sys.executable", "/usr/bin/true")
    index = jade(MANY).worktree.reading.index
    assert index.wait(120) and index.declaring("job79") == ["m79.py"]
